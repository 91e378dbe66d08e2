"""How well the built-in model places the boundaries of other languages, from their IPA alone."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
from parselmouth.praat import call

from benchmarks.accuracy.folds import Bench, write
from benchmarks.harness import Interval, read_tiers

# The constants were set on these languages only.
TUNED_ON = ["ces", "eus", "hil", "run"]


def true_phones(path: Path) -> list[Interval]:
    """Praat reads them, as some are in UTF-16."""
    grid = parselmouth.read(str(path))
    intervals = (
        tuple(call(grid, f"Get {what} of interval", 2, index) for what in ("start time", "end time", "label"))
        for index in range(1, call(grid, "Get number of intervals", 2) + 1)
    )
    return [interval for interval in intervals if interval[2].strip()]


def boundaries(phones: list[Interval]) -> np.ndarray:
    return np.array([start for start, _, _ in phones] + [phones[-1][1]])


def word_list(bench: Bench, language: Path) -> tuple[Path, dict[str, list[Interval]]]:
    """The recordings with plain transcripts and a dictionary, and the true phones of each."""
    folder, truth = bench.work / "fieldwork" / language.name, {}
    shutil.rmtree(folder, ignore_errors=True)
    entries = []
    for audio in sorted(language.glob("*.flac")):
        phones = truth[audio.stem] = true_phones(audio.with_suffix(".TextGrid"))
        word = "".join(label for _, _, label in phones)
        entries.append(f"{word}\t{' '.join(label for _, _, label in phones)}\n")
        write(folder / f"speaker/{audio.stem}.txt", word)
        (folder / "speaker" / audio.name).symlink_to(audio)
    write(folder.with_suffix(".dict"), "".join(entries))
    return folder, truth


def measure(aligned: Path, truth: dict[str, list[Interval]]) -> dict[str, float]:
    """Every boundary of a word that is refused counts as a miss."""
    errors, refused = [], 0
    for name, phones in truth.items():
        path = aligned / f"speaker/{name}.TextGrid"
        found = read_tiers(path)["phones"] if path.exists() else []
        fits = len(found) == len(phones)
        refused += not fits
        errors += (
            list(np.abs(boundaries(found) - boundaries(phones))) if fits else [np.inf] * (len(phones) + 1)
        )
    return {
        "boundaries": len(errors),
        "near": sum(e <= 0.02 + 1e-9 for e in errors),
        "words": len(truth),
        "refused": refused,
    }


if __name__ == "__main__":
    bench, rows = Bench.from_arguments(__doc__), {}
    for language in sorted((bench.data / "fieldwork").iterdir()):
        folder, truth = word_list(bench, language)
        options = ("--dictionary", folder.with_suffix(".dict"), "--model", bench.model(0))
        rows[language.name] = measure(bench.run("align", "fieldwork-aligned", folder, *options), truth)
    counts = pd.DataFrame(rows).T
    counts.loc["tuned on"], counts.loc["others"] = counts.loc[TUNED_ON].sum(), counts.drop(TUNED_ON).sum()
    shares = {"within 20 ms": counts.near / counts.boundaries, "refused": counts.refused / counts.words}
    print((100 * pd.DataFrame(shares)).round(1))
