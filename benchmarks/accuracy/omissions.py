"""Whether `assess` notices words that were not read, and texts that are not the recording's, for unseen speakers."""

import random
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks.accuracy.folds import Bench, relabel, transcript, write
from benchmarks.harness import read_tiers, recordings, table


def with_words_cut(files: dict[str, Path], folder: Path) -> set[tuple[str, int]]:
    """Copies the recordings with about one word in twelve cut out. Returns the file and place of each."""
    generator, cut = random.Random(0), set()
    shutil.rmtree(folder, ignore_errors=True)
    for name, audio in files.items():
        if not audio.with_suffix(".TextGrid").exists():
            continue
        words = read_tiers(audio.with_suffix(".TextGrid"))["words"]
        if len(words) != len(transcript(audio).split()) or len(words) < 4:
            continue
        samples, rate = soundfile.read(audio)
        places = range(generator.randrange(min(12, len(words))), len(words), 12)
        spans = [np.arange(round(words[at][0] * rate), round(words[at][1] * rate)) for at in places]
        write(folder / f"{name}.lab", transcript(audio))
        soundfile.write(
            folder / f"{name}.wav", samples[~np.isin(np.arange(len(samples)), np.concatenate(spans))], rate
        )
        cut |= {(name, place) for place in places}
    return cut


def words_of(output: Path) -> pd.DataFrame:
    phones = table(output / "phone_scores.csv").assign(missing=lambda rows: rows.mark == "missing")
    return phones.groupby(["file", "word_index"]).missing.agg(["all", "size"])


def cut_words(bench: Bench, corpus: str) -> None:
    model, whole = bench.model(bench.folds[0]), bench.speakers(corpus, bench.folds[0], seen=False)
    cut = with_words_cut(recordings(whole), bench.work / "cut")
    words = words_of(bench.run("assess", "cut-scores", bench.work / "cut", "--model", model))
    words = words[words.index.isin(cut)]
    read = words_of(bench.run("assess", "whole-scores", whole, "--model", model))
    print(
        f"{corpus}: {words['all'].mean():.1%} of {len(words)} cut words are missing"
        f" ({words['all'][words['size'] > 2].mean():.1%} of those with three phones or more),"
        f" and {read['all'].mean():.2%} of {len(read)} that were read"
    )


def other_texts(bench: Bench) -> None:
    model, corpus = bench.model(bench.folds[0]), bench.speakers("learners", bench.folds[0], seen=False)
    files = recordings(corpus)
    texts = [transcript(audio) for audio in files.values()]
    shuffled = dict(zip(files, random.Random(0).sample(texts, len(texts)), strict=True))
    wrong = relabel(
        bench.work / "wrong",
        files,
        {name: text for name, text in shuffled.items() if text != transcript(files[name])},
    )
    own, other = (
        table(bench.run("assess", "text-scores", folder, "--model", model) / "utterance_scores.csv")
        for folder in (corpus, wrong)
    )
    weak = own.file.map(table(bench.data / "learner-scores/utterances.csv").set_index("file").total) <= 4
    print(
        f"{(other.status == 'ok').mean():.1%} of sentences get a score with another text; with their own,"
        f" {(own.status != 'ok').mean():.1%} are refused, and {(own.status[weak] != 'ok').mean():.1%}"
        f" of the {weak.sum()} rated 4 or less"
    )


if __name__ == "__main__":
    bench = Bench.from_arguments(__doc__)
    cut_words(bench, "natives")
    cut_words(bench, "learners")
    other_texts(bench)
