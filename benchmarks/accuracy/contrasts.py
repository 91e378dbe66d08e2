"""Whether the test and the intervals keep their promises on the real tokens of `natives`.

Samples of each speaker's frequent phones are added to their table as new phones, and analysed with the rest.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import harness, peers

Token = tuple[str, np.ndarray]
FREQUENT = 60
COLUMNS = [f"c{order}" for order in range(1, 13)]


def samples(phones: dict[str, list[Token]], size: int, random: np.random.Generator) -> dict[str, list[Token]]:
    """New phones named `kind:phone:draw:side`."""
    drawn = {}
    for phone, tokens in phones.items():
        for draw in range(2 if len(tokens) >= FREQUENT else 0):
            shuffled = [tokens[index] for index in random.permutation(len(tokens))]
            sides = {word: random.integers(2) for word in sorted({word for word, _ in tokens})}
            for side in (0, 1):
                drawn[f"random:{phone}:{draw}:{side}"] = shuffled[side * size :][:size]
                drawn[f"word:{phone}:{draw}:{side}"] = [
                    token for token in shuffled if sides[token[0]] == side
                ][:size]
                if phone in ("IY", "IH"):
                    drawn[f"power:{phone}:{draw}:{side}"] = drawn[f"random:{phone}:{draw}:{side}"]
            drawn[f"resampled:{phone}:{draw}:0"] = [
                tokens[index] for index in random.integers(len(tokens), size=size)
            ]
    return {name: tokens for name, tokens in drawn.items() if len(tokens) == size}


def as_rows(speaker: str, phones: dict[str, list[Token]]) -> pd.DataFrame:
    listed = [(phone, word, frames) for phone, tokens in phones.items() for word, frames in tokens]
    labels = pd.DataFrame(
        [(speaker, phone, word) for phone, word, _ in listed], columns=["speaker", "phone", "word"]
    )
    rows = labels.loc[labels.index.repeat([len(frames) for _, _, frames in listed])].reset_index(
        names="token"
    )
    rows[COLUMNS] = (1000 * np.concatenate([frames for _, _, frames in listed])).astype(int)
    return rows


def true_distances(phones: dict[str, list[Token]]) -> dict[tuple[str, str], float]:
    """Between the frames that are resampled, with no shrinkage."""
    frequent = sorted(phone for phone in phones if len(phones[phone]) >= FREQUENT)
    frames = [np.concatenate([frames for _, frames in phones[phone]], dtype=float) for phone in frequent]
    means, covariances = [rows.mean(axis=0) for rows in frames], [np.cov(rows.T, ddof=0) for rows in frames]
    pairs = [(frequent[a], frequent[b]) for a, b in zip(*np.triu_indices(len(frequent), 1), strict=True)]
    return dict(zip(pairs, np.sqrt(peers.bhattacharyya(np.array(means), np.array(covariances))), strict=True))


def unseen_speakers(data: Path) -> dict[str, dict[str, list[Token]]]:
    """Every second reader: the estimator's constants were set on the others."""
    folders = sorted(path for path in harness.wav_copy(data / "natives").iterdir() if path.is_dir())[1::2]
    speakers = {folder.name: peers.tokens(sorted(folder.glob("*.wav"))) for folder in folders}
    return {name: phones for name, phones in speakers.items() if len(phones.get("IY", [])) >= FREQUENT}


def calibration(speakers: dict[str, dict[str, list[Token]]], size: int, work: Path) -> dict[str, float]:
    random = np.random.default_rng(size)
    work.mkdir(parents=True, exist_ok=True)
    rows = pd.concat(
        as_rows(name, phones | samples(phones, size, random)) for name, phones in speakers.items()
    )
    rows.to_csv(work / "frames.csv", index=False)
    options = ["--columns", ",".join(COLUMNS), "--token-column", "token"]
    found = harness.table(
        harness.run("analyze", work / "frames.csv", *options, output=work / "out") / "contrasts.csv"
    )
    found = found[found.phone_a.str.contains(":") & found.phone_b.str.contains(":")]
    a, b = (found[column].str.split(":", expand=True) for column in ("phone_a", "phone_b"))
    figures = {}
    for kind in ("random", "word"):
        split = found[(a[0] == kind) & (a[[0, 1, 2]] == b[[0, 1, 2]]).all(axis=1)]
        figures[f"false alarms, {kind} split"] = (split.p_value < 0.05).mean()
        figures[f"median distance, {kind} split"] = split.distance.median()
    different = (a[0] == b[0]) & (a[1] != b[1])
    figures["IY–IH found"] = (found[different & (a[0] == "power")].p_value < 0.05).mean()

    resampled, truths = (
        found[different & (a[0] == "resampled")],
        {name: true_distances(phones) for name, phones in speakers.items()},
    )
    truth = [
        truths[row.speaker][tuple(sorted((a[1][row.Index], b[1][row.Index])))]
        for row in resampled.itertuples()
    ]
    figures["coverage"] = ((resampled.distance_low <= truth) & (truth <= resampled.distance_high)).mean()
    figures["bias"] = (resampled.distance - truth).mean()
    figures["interval width"] = (resampled.distance_high - resampled.distance_low).mean()
    split = found[(a[0] == "random") & (a[[0, 1, 2]] == b[[0, 1, 2]]).all(axis=1)]
    figures["median upper end, random split"] = split.distance_high.median()
    return figures


if __name__ == "__main__":
    speakers = unseen_speakers(harness.data_folder(__doc__))
    print(
        pd.DataFrame(
            {size: calibration(speakers, size, harness.WORK / "contrasts") for size in (5, 10, 30)}
        ).round(3)
    )
