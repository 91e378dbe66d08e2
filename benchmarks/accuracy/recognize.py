"""Words named from other speakers' examples, by each method and by DTW on MFCCs."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import isophone
from benchmarks.harness import WORK, run, selected, speakers_of

# A corpus, and the first letters of the speakers who give the queries and the examples.
SETS = {
    "digits": ("digits", "", ""),
    "arabic-words": ("arabic-words", "", ""),
    "women": ("vowels", "w", "m"),
    "children": ("vowels", "bg", "m"),
}


def hits(output: Path, folder: Path) -> list[bool]:
    """A query that was not named counts as wrong."""
    named = pd.read_csv(output / "matches.csv", dtype=str).set_index("file").label
    transcripts = {
        path.relative_to(folder).with_suffix("").as_posix(): path for path in folder.rglob("*.lab")
    }
    return [named.get(file) == path.read_text().strip() for file, path in transcripts.items()]


def copied(data: Path, corpus: str, speakers: list[str], *, loose: bool) -> Path:
    """Loose files are each their own speaker, so no query can draw on another."""
    folder = WORK / "queries"
    shutil.rmtree(folder, ignore_errors=True)
    for path in (path for speaker in speakers for path in (data / corpus / speaker).iterdir()):
        copy = folder / f"{path.parent.name}{'-' if loose else '/'}{path.name}"
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    return folder


def together(data: Path, corpus: str, queries: list[str], examples: list[str], *, method: str) -> list[bool]:
    folder = copied(data, corpus, queries, loose=False)
    flags = ("--examples", data / corpus, "--example-speakers", ",".join(examples), "--method", method)
    return hits(run("recognize", folder, *flags, "--force", output=WORK / "recognize"), folder)


def alone(data: Path, corpus: str, queries: list[str], examples: list[str]) -> list[bool]:
    """Not even the fitted basis hears anything else by the query's speaker."""
    found = []
    for part in [[speaker] for speaker in queries] if queries == examples else [queries]:
        folder = copied(data, corpus, part, loose=True)
        others = ",".join(speaker for speaker in examples if speaker not in part)
        flags = ("--examples", data / corpus, "--example-speakers", others)
        found += hits(run("recognize", folder, *flags, "--force", output=WORK / "recognize"), folder)
    return found


def mfcc_dtw(data: Path, corpus: str, queries: list[str], examples: list[str]) -> list[bool]:
    """13 MFCCs, trimmed and normalised per speaker. A label scores the mean of its three nearest examples."""
    band = "telephone" if corpus == "digits" else "wide"
    output = run(
        "spectrogram", data / corpus, "--kind", "mfcc", "--band", band, output=WORK / f"{corpus}-mfcc"
    )
    words, rows = [], []
    for speaker in sorted({*queries, *examples}):
        own = []
        for path in sorted((output / speaker).glob("*.npy")):
            frames = np.load(path)
            decibels = frames[:, 0] / np.sqrt(40) * 10 / np.log(10)
            loud = np.flatnonzero(decibels > decibels.max() - 35)
            own.append(frames[loud[0] : loud[-1] + 1])
            rows.append((speaker, (data / corpus / speaker / f"{path.stem}.lab").read_text().strip()))
        pooled = np.concatenate(own)
        words += [(word - pooled.mean(0)) / pooled.std(0) for word in own]
    speakers, labels = np.array(rows).T
    distances, names, found = isophone.dtw_distances(words), np.unique(labels), []
    for speaker in queries:
        usable = np.isin(speakers, examples) & (speakers != speaker)
        nearest = [
            np.sort(distances[speakers == speaker][:, usable & (labels == name)])[:, :3] for name in names
        ]
        found += list(names[np.mean(nearest, axis=2).argmin(0)] == labels[speakers == speaker])
    return found


METHODS: dict[str, Callable[[Path, str, list[str], list[str]], list[bool]]] = {
    "mfcc": mfcc_dtw,
    **{method: partial(together, method=method) for method in ["dtw", "structure", "paper"]},
    "alone": alone,
}

if __name__ == "__main__":
    data, methods = selected(__doc__, METHODS)
    print(f"{'Right, %':<10}", *(f"{name:>13}" for name in SETS))
    for method in methods:
        shares = []
        for corpus, *letters in SETS.values():
            everyone = speakers_of(data / corpus)
            speakers = [[name for name in everyone if not first or name[0] in first] for first in letters]
            shares.append(np.mean(METHODS[method](data, corpus, *speakers)))
        print(f"{method:<10}", *(f"{100 * share:>13.1f}" for share in shares), flush=True)
