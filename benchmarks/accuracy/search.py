"""Finding words in other readers' running speech from one spoken example, beside DTW on MFCCs."""

from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from numpy.typing import NDArray

import isophone
from benchmarks.harness import WORK, built_once, read_tiers, recordings, run, selected, speakers_of, table

WORDS, LEAST_TOKENS, SHORTEST_SECONDS, HITS = 60, 3, 0.35, 100
METHODS = {"mfcc": None, "built-in": (), "whisper-base": ("--encoder", "whisper-base")}


def tokens(corpus: Path) -> pd.DataFrame:
    rows = [
        (file, file.split("/")[0], *word)
        for file, path in recordings(corpus).items()
        for word in read_tiers(path.with_suffix(".TextGrid"))["words"]
    ]
    return pd.DataFrame(rows, columns=["file", "speaker", "start", "end", "word"])


def draw(corpus: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One example of each of some words, by half of the readers, and all that the other half say."""
    words = tokens(corpus)
    is_example = words.speaker.isin(speakers_of(corpus)[::2])
    archive = words[~is_example]
    often = archive.word.value_counts().loc[lambda counts: counts >= LEAST_TOKENS].index
    usual_length = words.word.map((words.end - words.start).groupby(words.word).median())
    examples = words[is_example & words.word.isin(often) & (usual_length >= SHORTEST_SECONDS)]
    return examples.sample(frac=1, random_state=0).drop_duplicates("word").head(WORDS), archive


def cut(corpus: Path, examples: pd.DataFrame, folder: Path) -> None:
    """Loose files, so that no example has any other audio by its speaker."""
    paths = recordings(corpus)
    for one in examples.itertuples():
        samples = isophone.read_audio(paths[one.file], start=one.start, end=one.end)
        soundfile.write(folder / f"{one.word}.wav", samples, isophone.RATE)


def plain_search(query: NDArray[np.float32], frames: NDArray[np.float32]) -> NDArray[np.float32]:
    """The cost of the best match that ends at each frame, by the same steps as ours."""
    totals = np.zeros(len(frames) + 2, np.float32)
    for costs in 2 - 2 * query @ frames.T:
        totals[2:] = costs + np.minimum(totals[1:-1], np.minimum(totals[2:], totals[:-2]) + 0.2)
    return totals[2:] / len(query)


def mfcc_hits(corpus: Path, examples: pd.DataFrame, archive: pd.DataFrame) -> pd.DataFrame:
    """13 MFCCs normalised with all of each reader's speech, which our examples do not have."""
    cepstra = dict(isophone.spectrogram(corpus, kind="mfcc", quiet=True))
    for speaker in speakers_of(corpus):
        own = [file for file in cepstra if file.startswith(f"{speaker}/")]
        pooled = np.concatenate([cepstra[file] for file in own])
        for file in own:
            frames = (cepstra[file] - pooled.mean(0)) / pooled.std(0)
            cepstra[file] = frames / np.linalg.norm(frames, axis=1, keepdims=True)
    files = archive.file.unique()
    frames = np.concatenate([cepstra[file] for file in files])
    starts, rows = np.cumsum([0, *(len(cepstra[file]) for file in files)]), []
    for one in examples.itertuples():
        query = cepstra[one.file][round(100 * one.start) : round(100 * one.end)]
        costs = plain_search(query, frames)
        for _ in range(HITS):
            end = costs.argmin()
            at = np.searchsorted(starts, end, "right") - 1
            rows.append(
                (one.word, files[at], (end - starts[at] - len(query)) / 100, (end - starts[at]) / 100)
            )
            costs[max(0, end - len(query)) : end + len(query)] = np.inf
    return pd.DataFrame(rows, columns=["label", "file", "start", "end"])


def average_precision(hits: pd.DataFrame, truth: pd.DataFrame) -> float:
    """A hit is right if its middle lies in a token of the word that no better hit has found."""
    left, precisions = list(truth.itertuples()), []
    for rank, hit in enumerate(hits.itertuples(), 1):
        middle = (hit.start + hit.end) / 2
        for token in [one for one in left if one.file == hit.file and one.start <= middle < one.end]:
            left.remove(token)
            precisions.append((len(precisions) + 1) / rank)
    return sum(precisions) / len(truth)


def mean_precision(data: Path, method: str) -> float:
    corpus = data / "natives"
    examples, archive = draw(corpus)
    if METHODS[method] is None:
        hits = mfcc_hits(corpus, examples, archive)
    else:
        folder = built_once(WORK / "search-examples", lambda folder: cut(corpus, examples, folder))
        flags = ("--examples", folder, "--speakers", ",".join(archive.speaker.unique()), *METHODS[method])
        hits = table(run("search", corpus, *flags, output=WORK / "search") / "hits.csv")
    each = [
        average_precision(hits[hits.label == word], archive[archive.word == word]) for word in examples.word
    ]
    return 100 * float(np.mean(each))


if __name__ == "__main__":
    data, methods = selected(__doc__, METHODS)
    for method in methods:
        print(f"{method:<14}{mean_precision(data, method):5.1f}", flush=True)
