"""How `align` copes when text and audio disagree, on readers that its model never met."""

import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks.accuracy.folds import Bench, transcript, write
from benchmarks.harness import built_once, recordings, table

RATE = 16_000


@dataclass
class Edit:
    """A transcript, with each word's place in the clean one, or -1 if it was never said."""

    text: str
    places: list[int]


def edit_of(lines: list[list[str]], missing: range = range(0), extra: list[str] | None = None) -> Edit:
    """Without some lines, and with extra words after the third."""
    words, places, start = [], [], 0
    for number, line in enumerate(lines):
        if number not in missing:
            words += line
            places += range(start, start + len(line))
        if number == 2 and extra:
            words += extra
            places += [-1] * len(extra)
        start += len(line)
    return Edit(" ".join(words), places)


def with_markup(lines: list[list[str]]) -> Edit:
    forms = ["Interviewer: {}", "Interviewer: {} (pause 0.5)", "Interviewer: (laughs) {}"]
    text = "\n".join(forms[number % 3].format(" ".join(line)) for number, line in enumerate(lines))
    return Edit(text, list(range(sum(map(len, lines)))))


EDITS: dict[str, Callable[[list[list[str]], list[str]], Edit]] = {
    "clean": lambda lines, _: edit_of(lines),
    "a sentence missing": lambda lines, _: edit_of(lines, missing=range(3, 4)),
    "the first half missing": lambda lines, _: edit_of(lines, missing=range(len(lines) // 2)),
    "5 extra words": lambda lines, other: edit_of(lines, extra=other[:5]),
    "100 extra words": lambda lines, other: edit_of(lines, extra=other[:100]),
    "2,000 extra words": lambda lines, other: edit_of(lines, extra=other[:2000]),
    "100 words in place of two sentences": lambda lines, other: edit_of(lines, range(3, 5), other[:100]),
    "markup on every line": lambda lines, _: with_markup(lines),
}


def joined(files: list[Path], folder: Path) -> None:
    soundfile.write(folder / "all.wav", np.concatenate([soundfile.read(file)[0] for file in files]), RATE)


def passages(bench: Bench, corpus: str, readers: int) -> None:
    """Each speaker's sentences end to end, with one transcript."""
    fold, generator = bench.folds[0], random.Random(0)
    others = [transcript(audio) for audio in recordings(bench.speakers("natives", fold, seen=True)).values()]
    folder, edits = bench.work / f"passages-{corpus}", {}
    shutil.rmtree(folder, ignore_errors=True)
    for speaker in sorted(bench.speakers(corpus, fold, seen=False).iterdir())[:readers]:
        files = sorted(speaker.glob("*.ogg"))
        audio = built_once(
            bench.work / f"joined/{corpus}-{speaker.name}", lambda to, files=files: joined(files, to)
        )
        lines = [transcript(file).lower().split() for file in files]
        for number, (name, edit) in enumerate(EDITS.items()):
            file = f"{speaker.name}/{number}"
            edits[name, file] = edit(lines, " ".join(generator.sample(others, 100)).lower().split())
            write(folder / f"{file}.txt", edits[name, file].text)
            (folder / f"{file}.wav").symlink_to(audio / "all.wav")
    output = bench.run("align", "passages-aligned", folder, "--model", bench.model(fold))
    found = table(output / "alignment.csv")
    found = dict(list(found[~found.word.astype(str).str.contains(r"[(\[]")].groupby("file")))
    rows = []
    for (name, file), edit in edits.items():
        clean, places = found[f"{file.split('/')[0]}/0"].start.to_numpy(), np.array(edit.places)
        words = found.get(
            file, pd.DataFrame({"word": "", "start": np.nan, "status": "refused"}, index=places)
        )
        # Markup that was taken for a word counts as a said word in the wrong place.
        strays = words[words.word == "interviewer"] if len(words) > len(places) else words[:0]
        rows.append(strays.assign(edit=name, said=True, near=False))
        words = words.drop(strays.index)
        shift = np.abs(words.start.to_numpy() - clean[places])
        rows.append(words.assign(edit=name, said=places >= 0, near=shift <= 0.1 + 1e-9))
    words = pd.concat(rows).assign(unsaid=lambda words: words.status == "unsaid")
    said, unsaid = (words[words.said == was].groupby("edit", sort=False) for was in (True, False))
    figures = {
        "start within 0.1 s": said.near.mean(),
        "said, reported unsaid": said.unsaid.mean(),
        "unsaid, reported": unsaid.unsaid.mean(),
    }
    print(f"{corpus}, %:\n{(100 * pd.DataFrame(figures)).loc[list(EDITS)].round(2).to_string()}")


if __name__ == "__main__":
    bench = Bench.from_arguments(__doc__)
    passages(bench, "natives", 8)
    passages(bench, "learners", 14)
