"""Whether the distance between speakers finds accents, beside ACCDIST, and whether the group tests keep their level."""

from pathlib import Path

import numpy as np
import pandas as pd
import scipy.signal
import soundfile

from benchmarks import harness
from benchmarks.accuracy.structure import CHANGES, distances

NEIGHBOURS = 3
GROUP_SIZE = 6
DRAWS = 60
RUNS = 40
VOWELS = r"^(AA|AE|AH|AO|AW|AY|EH|ER|EY|IH|IY|OW|OY|UH|UW)"


def accdist(tokens: pd.DataFrame) -> pd.DataFrame:
    """Huckvale (2004): each word's vowel is a point in plain cepstra, and speakers' distance tables are correlated."""
    vowels = tokens[tokens.phone.str.match(VOWELS)].filter(regex=r"^(speaker|word|phone|c\d+)$")
    points = vowels.groupby(["speaker", "word", "phone"]).mean().unstack(["word", "phone"])
    cube = points.to_numpy().reshape(len(points), 12, -1)
    cube = cube[:, :, np.isfinite(cube[:, 0]).mean(axis=0) > 0.9]
    first, second = np.triu_indices(cube.shape[2], 1)
    tables = np.linalg.norm(cube[:, :, first] - cube[:, :, second], axis=1)
    return 1 - pd.DataFrame(tables.T, columns=points.index).corr()


def accuracy(matrix: pd.DataFrame, accents: pd.Series, queries: pd.Index) -> float:
    """Balanced accuracy of naming the accent whose three nearest members are nearest, among groups of equal size."""
    random, groups = np.random.default_rng(0), accents.groupby(accents).groups

    def right(speaker: str) -> float:
        apart = [
            matrix.loc[speaker, members.drop(speaker, errors="ignore")].to_numpy()
            for members in groups.values()
        ]
        drawn = [random.permuted(np.tile(row, (DRAWS, 1)), axis=1)[:, :GROUP_SIZE] for row in apart]
        nearest = np.argmin([np.sort(rows)[:, :NEIGHBOURS].mean(axis=1) for rows in drawn], axis=0)
        return np.mean(np.array(list(groups))[nearest] == accents[speaker])

    return 100 * queries.to_series().map(right).groupby(accents).mean().mean()


def naming(data: Path, output: Path) -> pd.DataFrame:
    """The recipe was chosen on every second speaker of each accent, starting with the first."""
    accents = harness.table(data / "accents/speakers.csv").set_index("speaker").accent.sort_index()
    held_out = accents.index[accents.groupby(accents).cumcount() % 2 == 1]
    matrices = {
        "distance": distances(output),
        "structure_distance": distances(output, "structure_distance"),
        "ACCDIST": accdist(harness.table(output / "tokens.csv")),
    }
    queries = {"held out": held_out, "all": accents.index}
    return pd.DataFrame(
        {
            part: {name: accuracy(matrix, accents, chosen) for name, matrix in matrices.items()}
            for part, chosen in queries.items()
        }
    )


def false_findings(data: Path, work: Path, change: str) -> dict[str, float]:
    """Each reader is there twice, once changed. Each of many columns takes a random half of them from each side."""
    corpus, labels = (
        work / change,
        harness.run("align", data / "accents", "--same-vowels", output=work / "labels"),
    )
    readers = harness.speakers_of(data / "accents")
    for reader in readers:
        samples, rate = soundfile.read(data / "accents" / reader / "passage.opus", dtype="float32")
        samples = scipy.signal.resample_poly(samples, 16_000, rate)
        tiers = harness.read_tiers(labels / reader / "passage.TextGrid")
        end = tiers["words"][len(tiers["words"]) // 3][1] if change == "a third of the speech" else np.inf
        changed = CHANGES["equaliser"](samples) if change == "equaliser" else samples
        for name, audio, last in [(reader, samples, np.inf), (f"{reader}-changed", changed, end)]:
            kept = {tier: [one for one in tiers[tier] if one[1] <= last] for tier in ("words", "phones")}
            harness.write_tiers(corpus / name / "passage.TextGrid", kept)
            soundfile.write(
                corpus / name / "passage.wav", audio[: int(16_000 * min(last + 0.1, 1e4))], 16_000, "FLOAT"
            )
    is_changed = np.random.default_rng(1).random((len(readers), RUNS)) < 0.5
    sides = np.r_[np.where(is_changed, "", "plain"), np.where(is_changed, "changed", "")]
    names = pd.Index([*readers, *(f"{reader}-changed" for reader in readers)], name="speaker")
    pd.DataFrame(sides, names).add_prefix("run").to_csv(corpus / "speakers.csv")
    output = harness.run("analyze", corpus, output=work / "false")
    rows = pd.concat(harness.table(output / f"group_{kind}.csv") for kind in ("contrasts", "vowels"))
    return {
        "p < 0.05": (harness.table(output / "group_tests.csv").p_value < 0.05).mean(),
        "any adjusted finding": (rows.groupby("column").p_adjusted.min() < 0.05).mean(),
    }


if __name__ == "__main__":
    data, work = harness.data_folder(__doc__), harness.WORK / "accents"
    print(naming(data, harness.run("analyze", data / "accents", output=work / "naming")).round(1))
    changes = ["none", "a third of the speech", "equaliser"]
    print(pd.DataFrame({change: false_findings(data, work, change) for change in changes}).round(3))
