"""Whether the verdicts, the test and the intervals keep their promises on real speech.

Every second reader of `natives` is used, with their `natives-unaligned` speech. The constants were set on the others.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth

import isophone
from benchmarks import harness, peer_contrasts, peers
from benchmarks.accuracy import structure

# The weak ones are there because few others have 80 tokens.
SPLIT_VOWELS = ("IY", "IH", "EH", "AE", "EY", "AY", "AH", "OW", "AA", "UW", "AH0", "IH+weak", "IY+weak")
FOLLOWING = {
    "sonorant": {"R", "L", "M", "N", "NG"},
    "coronal": {"T", "D", "S", "Z", "TH", "DH"},
    "labial": {"P", "B", "F", "V"},
    "velar": {"K", "G"},
}
# The share of tokens on the other side of a split by context.
STRAYS = 0.15
KNOWN_PAIRS = ("AW AY", "AE AY", "AA AY", "CH SH", "AE EH", "IH IY", "K P", "AA AO", "EH+N IH+N")
# Pairs that some variety of English merges. Before /r/, /l/ and nasals, many more are.
MERGED_SOMEWHERE = {"AA AO", "AH UH", "F TH", "DH V", "T TH", "D DH", "UH UW"}


def unseen_readers(data: Path, first: int = 1) -> Path:
    """A corpus in which all their recordings have TextGrids."""
    names = harness.speakers_of(data / "natives")[first::2]

    def gather(corpus: Path) -> None:
        unaligned = data / "natives-unaligned"
        present = [name for name in names if (unaligned / name).exists()]
        harness.run("align", unaligned, "--same-vowels", "--speakers", ",".join(present), output=corpus)
        for name in names:
            (corpus / name).mkdir(exist_ok=True)
            aligned = [unaligned / name / f"{grid.stem}.ogg" for grid in (corpus / name).glob("*.TextGrid")]
            for path in [*(data / "natives" / name).iterdir(), *aligned]:
                (corpus / name / path.name).symlink_to(path)

    return harness.wav_copy(harness.built_once(harness.WORK / f"readers-{first}", gather))


def analysed(corpus: Path, work: Path, *options: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The contrasts and the tokens."""
    output = harness.run("analyze", corpus, *options, output=work)
    contrasts = harness.table(output / "contrasts.csv")
    return contrasts.assign(pair=contrasts.phone_a + " " + contrasts.phone_b), harness.table(
        output / "tokens.csv"
    )


def verdicts(contrasts: pd.DataFrame) -> dict[str, float]:
    enough = contrasts[contrasts.verdict.notna() & (contrasts[["tokens_a", "tokens_b"]].min(axis=1) >= 10)]
    apart = enough[~enough.pair.isin(MERGED_SOMEWHERE) & ~enough.pair.str.contains("+", regex=False)]
    medians = contrasts.groupby("pair").distance.median()
    return {
        "pairs kept apart everywhere": len(apart),
        **{f"of those, {name}": (apart.verdict == name).mean() for name in ("merged", "distinct")},
        **{f"median, {pair}": medians[pair] for pair in KNOWN_PAIRS},
    }


def vowel_tokens(corpus: Path, tokens: pd.DataFrame) -> list[pd.DataFrame]:
    """Each speaker's vowels, each with two frames that have its level and slope."""
    vowels = tokens[tokens.phone.str[0].isin(list("AEIOU"))].copy()
    frames = {}
    for file, rows in vowels.groupby("file"):
        cepstra = peers.STRUCTURE_CEPSTRA(peers.read_audio(corpus / f"{file}.wav")).astype(float)
        cepstra[:, 0] -= np.quantile(cepstra[:, 0], 0.9)
        paths = peer_contrasts.paths(cepstra, 100 * rows.start.to_numpy(), 100 * rows.end.to_numpy())
        frames |= dict(zip(rows.index, [[1, 1], [1, -1]] @ paths.reshape(len(rows), 2, -1), strict=True))
    return [rows for _, rows in vowels.assign(frames=pd.Series(frames)).groupby("speaker")]


def measured(tokens: pd.DataFrame, labels: pd.Series, *, in_context: bool = True) -> pd.DataFrame:
    context = {"words": tokens.word, "previous": tokens.previous, "next": tokens.next} if in_context else {}
    return isophone.structure(list(tokens.frames), labels, durations=tokens.duration, **context).contrasts


def halves(tokens: pd.DataFrame, vowel: str, kind: str, random: np.random.Generator) -> list[pd.Index]:
    """One vowel's tokens in two shuffled parts."""
    is_stressed = (tokens.phone == vowel) & ~tokens.category.str.contains("weak|0")
    own = tokens[is_stressed if kind == "sonorant" else tokens.category == vowel].sample(
        frac=1, random_state=random
    )
    if kind == "random":
        first = np.arange(len(own)) % 2 == 0
    elif kind == "word":
        first = own.word.isin([word for word in sorted(set(own.word)) if random.random() < 0.5]).to_numpy()
    else:
        first = own.next.isin(FOLLOWING[kind]).to_numpy() ^ (random.random(len(own)) < STRAYS)
    return [own.index[first], own.index[~first]]


def false_contrasts(speakers: list[pd.DataFrame], kind: str, size: int, draws: int = 1) -> pd.DataFrame:
    """Contrasts between two names for one vowel, with `size` tokens each."""
    random, found = np.random.default_rng(size), []
    for tokens in speakers * draws:
        labels = tokens.category.copy()
        for vowel in SPLIT_VOWELS:
            first, second = halves(tokens, vowel, kind, random)
            if min(len(first), len(second)) >= size:
                labels[first[:size]], labels[second[:size]] = f"{vowel} a", f"{vowel} b"
        rows = measured(tokens, labels)
        found.append(rows[rows.phone_a.str.endswith(" a") & (rows.phone_b == rows.phone_a.str[:-1] + "b")])
    return pd.concat(found)


def samples(speakers: list[pd.DataFrame], size: int, least: int, draws: int = 1) -> Iterator[pd.DataFrame]:
    """Contrasts on `size` tokens of each vowel that has `least`, with the `truth` on all its tokens."""
    random = np.random.default_rng(size)
    for tokens in speakers:
        whole = measured(tokens, tokens.category).set_index(["phone_a", "phone_b"]).distance.rename("truth")
        frequent = [vowel for vowel in SPLIT_VOWELS if (tokens.category == vowel).sum() >= least]
        for _ in range(draws):
            shuffled = tokens.sample(frac=1, random_state=random)
            kept = shuffled[
                ~shuffled.category.isin(frequent) | (shuffled.groupby("category").cumcount() < size)
            ]
            rows = measured(kept, kept.category).join(whole, on=["phone_a", "phone_b"])
            yield rows[rows.phone_a.isin(frequent) & rows.phone_b.isin(frequent)]


def calibration(speakers: list[pd.DataFrame], size: int, draws: int = 1) -> dict[str, float]:
    figures = {}
    for kind in ("random", "word", *FOLLOWING):
        rows = false_contrasts(speakers, kind, size, draws)
        figures[f"splits, {kind}"] = len(rows)
        figures[f"p < 0.05, {kind}"] = (rows.p_value < 0.05).mean()
        if kind in ("random", "word"):
            figures |= {f"{name}, {kind}": (rows.verdict == name).mean() for name in ("merged", "distinct")}
    rows, high_front = (pd.concat(samples(speakers, size, times * size, draws)) for times in (3, 1))
    covered = rows.truth.between(rows.distance_low, rows.distance_high)
    return figures | {
        "IY–IH found": (high_front.query("phone_a == 'IH' and phone_b == 'IY'").p_value < 0.05).mean(),
        "coverage": covered.mean(),
        "bias": (rows.distance - rows.truth).mean(),
        "interval width": (rows.distance_high - rows.distance_low).mean(),
    }


def formant_scores(corpus: Path, tokens: pd.DataFrame, pair: str, sexes: pd.Series) -> pd.Series:
    """Each reader's Pillai trace on Praat's F1 and F2, two fifths into the same tokens."""
    chosen, formants = tokens[tokens.category.isin(pair.split())], {}
    for (speaker, file), rows in chosen.groupby(["speaker", "file"]):
        audio = peers.read_audio(corpus / f"{file}.wav").astype(float)
        for row in rows.itertuples():
            middle = int(peers.RATE * (0.6 * row.start + 0.4 * row.end))
            sound = parselmouth.Sound(audio[max(0, middle - 800) : middle + 800], peers.RATE)
            track = sound.to_formant_burg(maximum_formant=5500 if sexes[speaker] == "f" else 5000)
            formants[row.Index] = [track.get_value_at_time(number, 0.05) for number in (1, 2)]
    logs = np.log(pd.DataFrame(formants).T.dropna())

    def pillai(rows: pd.DataFrame) -> float:
        sides = [side.to_numpy() for _, side in rows.groupby(chosen.category)]
        if len(sides) < 2 or min(map(len, sides)) < 10:
            return np.nan
        # Tracking errors, which a phonetician would correct.
        off = [np.abs(side - np.median(side, axis=0)) for side in sides]
        a, b = (
            side[(far < 6 * np.median(far, axis=0)).all(axis=1)] for side, far in zip(sides, off, strict=True)
        )
        gap, within = (
            a.mean(axis=0) - b.mean(axis=0),
            sum(np.cov(side.T) * (len(side) - 1) for side in (a, b)),
        )
        ratio = gap @ np.linalg.solve(within, gap) / (1 / len(a) + 1 / len(b))
        return ratio / (1 + ratio)

    return pd.Series({speaker: pillai(rows) for speaker, rows in logs.groupby(chosen.speaker)}).dropna()


def degraded(corpus: Path, change: str, work: Path) -> pd.DataFrame:
    copy = structure.changed_copy(
        corpus, harness.speakers_of(corpus), structure.CHANGES[change], work / "copy"
    )
    return analysed(copy, work / "degraded")[0]


if __name__ == "__main__":
    data, work = harness.data_folder(__doc__), harness.WORK / "contrasts"
    corpus = unseen_readers(data)
    contrasts, tokens = analysed(corpus, work / "clean")
    changed = {name: degraded(corpus, name, work) for name in ("noise at 20 dB", "echo of 0.6 s", "clipping")}
    print(
        pd.DataFrame({name: verdicts(rows) for name, rows in ({"clean": contrasts} | changed).items()}).round(
            3
        )
    )
    speakers = vowel_tokens(corpus, tokens)
    print(pd.DataFrame({size: calibration(speakers, size, draws=2) for size in (10, 20, 40)}).round(3))
    sexes = harness.table(data / "natives/speakers.csv").set_index("speaker").iloc[:, 0]
    for pair in ("AA AO", "EH+N IH+N"):
        scores = formant_scores(corpus, tokens, pair, sexes)
        ours = contrasts[contrasts.pair == pair].set_index("speaker").distance
        print(f"{pair}: r = {ours.corr(scores):.2f} with Pillai on formants, over {len(scores)} readers")
