"""The inputs that jobs are timed on, nearly all made from `learners`."""

import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import soundfile
import soxr

from benchmarks import harness

LONG_SECONDS, LONG_RATE = 3 * 3600, 48_000
NO_INPUT = "no input"


def link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.symlink_to(os.path.realpath(source))


def one_file(corpus: Path, folder: Path) -> None:
    audio = next(iter(harness.recordings(corpus).values()))
    for path in audio.parent.glob(f"{audio.stem}.*"):
        link(path, folder / "speaker" / path.name)


def tenfold(corpus: Path, folder: Path) -> None:
    """Copies, since links to one recording count once."""
    for copy in range(10):
        for path in corpus.glob("*/*"):
            speaker = folder / f"{path.parent.name}-{copy}"
            speaker.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, speaker / f"{copy}-{path.name}")


def long_file(corpus: Path, suffix: str, folder: Path) -> None:
    """Sentences end to end for three hours, with their labels and one transcript."""
    (folder / "speaker").mkdir()
    path, files = folder / f"speaker/long{suffix}", list(harness.recordings(corpus).values())
    tiers: dict[str, list[harness.Interval]] = {"words": [], "phones": []}
    with soundfile.SoundFile(path, "w", LONG_RATE, 1, "PCM_16") as long:
        for audio in 2 * files:
            offset = long.frames / LONG_RATE
            if offset >= LONG_SECONDS:
                break
            samples, rate = soundfile.read(audio, dtype="float32")
            long.write(soxr.resample(samples, rate, LONG_RATE).clip(-1, 1))
            for name, tier in harness.read_tiers(audio.with_suffix(".TextGrid")).items():
                tiers[name] += [(start + offset, end + offset, label) for start, end, label in tier]
    harness.write_tiers(path.with_suffix(".TextGrid"), tiers)
    path.with_suffix(".lab").write_text(" ".join(word for _, _, word in tiers["words"]))


def inputs(data: Path) -> dict[str, Callable[[], Path] | None]:
    """Each input's name, and a function that makes it if need be."""
    vorbis, wav = data / "learners", harness.wav_copy(data / "learners")

    def made(name: str, build: Callable[[Path], None]) -> Callable[[], Path]:
        return partial(harness.built_once, harness.WORK / "inputs" / name, build)

    return {
        "one sentence, WAV": made("short-wav", partial(one_file, wav)),
        "one sentence, Vorbis": made("short-vorbis", partial(one_file, vorbis)),
        "learners, WAV": lambda: wav,
        "learners, Vorbis": lambda: vorbis,
        "3 h at 48 kHz, WAV": made("long-wav", partial(long_file, wav, ".wav")),
        "3 h at 48 kHz, FLAC": made("long-flac", partial(long_file, wav, ".flac")),
        "10 × learners, WAV": made("tenfold-wav", partial(tenfold, wav)),
        "10 × learners, Vorbis": made("tenfold-vorbis", partial(tenfold, vorbis)),
        "digits": lambda: data / "digits",
        NO_INPUT: None,
    }
