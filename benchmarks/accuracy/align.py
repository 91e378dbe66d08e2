"""How well `align` places boundaries, on speakers that its model never met."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pocketsphinx
import soundfile

from benchmarks.accuracy.folds import Bench, relabel, transcript, write
from benchmarks.harness import Interval, expert_accuracy, read_tiers, recordings, table

# Four of the h-V-d words are not in CMUdict. pocketsphinx is given them; isophone guesses.
NONCE_WORDS = {"hod": "HH AA D", "hawed": "HH AO D", "hayed": "HH EY D", "hoed": "HH OW D"}


def pocketsphinx_phones(decoder: pocketsphinx.Decoder, audio: Path) -> list[Interval]:
    """Empty if the file cannot be aligned."""
    samples = soundfile.read(audio, dtype="int16")[0].tobytes()
    try:
        for prepare in (lambda: decoder.set_align_text(transcript(audio).lower()), decoder.set_alignment):
            prepare()
            decoder.start_utt()
            decoder.process_raw(samples, full_utt=True)
            decoder.end_utt()
    except RuntimeError:
        return []
    phones = (phone for word in decoder.get_alignment() for phone in word)
    return [(phone.start / 100, (phone.start + phone.duration) / 100, phone.name) for phone in phones]


def pocketsphinx_decoder() -> pocketsphinx.Decoder:
    decoder = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")
    for word, phones in NONCE_WORDS.items():
        if decoder.lookup_word(word) is None:
            decoder.add_word(word, phones)
    return decoder


def vowel_span(phones: list[Interval]) -> tuple[float, float]:
    vowels = [phone for phone in phones if phone[2][0] in "AEIOU"]
    return (vowels[0][0], vowels[-1][1]) if vowels else (np.nan, np.nan)


def vowel_boundaries(bench: Bench) -> None:
    """The built-in model against boundaries that people measured. A file that fails counts as two misses."""
    decoder = pocketsphinx_decoder()
    files = recordings(bench.data / "vowels")
    aligned = bench.run("align", "vowels", bench.data / "vowels")

    def ours(name: str) -> tuple[float, float]:
        path = aligned / f"{name}.TextGrid"
        return vowel_span(read_tiers(path)["phones"] if path.exists() else [])

    truth = np.array(
        [read_tiers(audio.with_suffix(".TextGrid"))["phones"][0][:2] for audio in files.values()]
    )
    speakers = sorted({name.split("/")[0] for name in files})
    # Every third speaker was looked at while the second pass was designed.
    fresh = np.array([speakers.index(name.split("/")[0]) % 3 != 1 for name in files])
    theirs = [vowel_span(pocketsphinx_phones(decoder, audio)) for audio in files.values()]
    for aligner, found in (("isophone", [ours(name) for name in files]), ("pocketsphinx", theirs)):
        errors = np.abs(np.array(found) - truth)
        near = errors <= 0.02 + 1e-9
        print(
            f"{aligner}: {near.mean():.1%} of vowel boundaries within 20 ms ({near[fresh].mean():.1%} on fresh"
            f" speakers; starts {near[:, 0].mean():.1%}, ends {near[:, 1].mean():.1%}),"
            f" {(errors <= 0.01 + 1e-9).mean():.1%} within 10 ms, {np.isnan(errors[:, 0]).sum()} files failed"
        )


def distances_to_natives(bench: Bench, name: str, *arguments: str | Path) -> pd.Series:
    pairs = table(bench.run("analyze", name, *arguments) / "speaker_distances.csv")
    natives = {path.name for path in (bench.data / "natives").iterdir()}
    first, second = (pairs[side].str.split("/").str[-1] for side in ("speaker_a", "speaker_b"))
    learner = second.where(first.isin(natives), first)
    return pairs.distance[first.isin(natives) != second.isin(natives)].groupby(learner).mean()


def learners(bench: Bench) -> None:
    """How many align, and whether their structures tell as much as with the supplied TextGrids."""
    aligned, total, ours, supplied = 0, 0, [], []
    for fold in bench.folds:
        unseen = [bench.speakers(corpus, fold, seen=False) for corpus in ("learners", "natives")]
        output = bench.run("align", f"aligned{fold}", unseen[0], "--model", bench.model(fold))
        aligned += len(list(output.glob("*/*.TextGrid")))
        total += len(recordings(unseen[0]))
        files = recordings(unseen[0]) | recordings(unseen[1])
        bare = relabel(bench.work / "bare", files, {name: transcript(audio) for name, audio in files.items()})
        ours.append(distances_to_natives(bench, "ours", bare, "--model", bench.model(fold)))
        supplied.append(distances_to_natives(bench, "supplied", *unseen))
    print(f"{aligned} of {total} learners' sentences aligned ({aligned / total:.1%})")
    experts = expert_accuracy(bench.data)
    for labels, distances in (("isophone's alignments", ours), ("the supplied TextGrids", supplied)):
        # Each fold has its own natives, so its distances have their own level.
        centred = pd.concat([part - part.mean() for part in distances])
        print(f"distance to the natives against the experts, with {labels}: r = {centred.corr(experts):.3f}")


def an_hour(bench: Bench) -> None:
    """Unseen readers end to end with one transcript, against the same sentences aligned one by one."""
    fold = bench.folds[0]
    model, files, words, offset = bench.model(fold), [], [], 0.0
    for corpus in ("natives", "natives-unaligned"):
        folder = bench.speakers(corpus, fold, seen=False)
        parts = bench.run("align", f"parts-{corpus}", folder, "--model", model)
        for name, audio in recordings(folder).items():
            if (textgrid := parts / f"{name}.TextGrid").exists():
                words += [
                    (start + offset, end + offset, word) for start, end, word in read_tiers(textgrid)["words"]
                ]
                files.append(audio)
                offset += soundfile.info(audio).duration
    write(bench.work / "hour/all.lab", " ".join(word for _, _, word in words))
    subprocess.run(["sox", *files, bench.work / "hour/all.wav"], check=True)
    whole = bench.run("align", "hour-aligned", bench.work / "hour", "--model", model) / "all.TextGrid"
    shifts = np.abs(
        np.array([word[:2] for word in read_tiers(whole)["words"]]) - [word[:2] for word in words]
    )
    near = shifts <= 0.05 + 1e-9
    print(
        f"{offset / 60:.0f} minutes with one transcript: {near[:, 0].mean():.1%} of words start within 50 ms,"
        f" and {near.all(axis=1).mean():.1%} both start and end so"
    )


if __name__ == "__main__":
    bench = Bench.from_arguments(__doc__)
    vowel_boundaries(bench)
    an_hour(bench)
    learners(bench)
