"""Every job from files to files, through the command line and Python, on small and large inputs."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import soundfile

from benchmarks import harness
from benchmarks.accuracy.align import pocketsphinx_decoder, pocketsphinx_phones
from benchmarks.speed.inputs import NO_INPUT, inputs

OUTPUT = harness.WORK / "output"
# Otherwise glibc hands NumPy's temporaries back to the system, and page faults double the peers' time.
KEEP_MEMORY = dict.fromkeys(["MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"], "1000000000")
PYTHON_CALL = """
import isophone, pathlib
from benchmarks.harness import writing_seconds
call = lambda: isophone.{function}(*{inputs!r}, output={output!r}, threads=1, quiet=True, **{options!r})
print(writing_seconds(call, pathlib.Path({folder!r})))
"""
# The jobs in peers.py.
PEERS = {"NumPy": "numpy", "librosa": "librosa", "NumPy structures": "analyze"}
MOST_ROUNDS = 7
# No further round starts after this many seconds on one row.
PATIENCE_WITH_PEER, PATIENCE_ALONE = 60, 8


def command_cost(*command: str | Path, env: dict[str, str] | None = None) -> harness.Cost:
    """The command's last argument is added: where to write."""
    return harness.measure(*command, harness.clear(OUTPUT), env=env)


def printed_seconds(*arguments: str | Path, env: dict[str, str]) -> float:
    command = [sys.executable, *arguments]
    return float(subprocess.check_output(command, env=os.environ | env, cwd=harness.REPOSITORY, text=True))


def duration(files: list[Path]) -> float:
    return sum(soundfile.info(audio).duration for audio in files)


@cache
def pocketsphinx_pace(data: Path) -> float:
    """CPU seconds to align a second of speech, on 100 WAV sentences. Loading the model is not counted."""
    files = list(harness.recordings(harness.wav_copy(data / "learners")).values())
    decoder, sample = pocketsphinx_decoder(), files[:: max(1, len(files) // 100)]
    start = time.process_time()
    for audio in sample:
        pocketsphinx_phones(decoder, audio)
    return (time.process_time() - start) / duration(sample)


def peer_seconds(peer: str, folder: Path, data: Path) -> tuple[float, float]:
    """Beside our command, and beside our Python call. Its start-up counts only where it is most of the time."""
    files = list(harness.recordings(folder).values())
    if peer == "pocketsphinx":
        return (pocketsphinx_pace(data) * duration(files),) * 2
    arguments = ["-m", "benchmarks.peers", PEERS[peer], folder]
    warm = printed_seconds(*arguments, OUTPUT, env=harness.ONE_THREAD | KEEP_MEMORY)
    if warm > 1:
        return warm, warm
    return command_cost(
        sys.executable, *arguments[:2], "--once", *arguments[2:], env=harness.ONE_THREAD
    ).seconds, warm


@dataclass
class Job:
    command: str
    # A regular expression for the inputs that it can work on.
    suits: str
    options: dict[str, str | int] = field(default_factory=dict)
    peers: tuple[str, ...] = ()

    def name(self) -> str:
        return " ".join(
            [self.command, *(f"--{name} {Path(str(value)).name}" for name, value in self.options.items())]
        )

    def rows(self, work: str, folders: list[Path], data: Path) -> Iterator[harness.Row]:
        flags = [word for name, value in self.options.items() for word in (f"--{name}", str(value))]
        command = [harness.ISOPHONE, *self.command.split(), *folders, *flags, "-q", "--threads"]
        call = PYTHON_CALL.format(
            function=self.command.replace(" ", "."),
            inputs=list(map(str, folders)),
            # Other jobs return their results to Python, and write nothing unless asked.
            output=str(OUTPUT) if self.command in ("spectrogram", "demo") else None,
            options=self.options,
            folder=str(OUTPUT),
        )
        # librosa is never the fastest peer, so one corpus is enough for it.
        peers = [peer for peer in self.peers if peer != "librosa" or ": learners" in work]
        deadline = time.monotonic() + (PATIENCE_WITH_PEER if peers else PATIENCE_ALONE)
        # Every side takes its turn in each round, so that a slow spell of the machine favours none.
        ours, theirs = [], {peer: [] for peer in peers}
        while len(ours) < MOST_ROUNDS and time.monotonic() < deadline:
            one, two = (command_cost(*command, threads, "-o") for threads in "12")
            from_python = printed_seconds("-c", call, env=harness.ONE_THREAD)
            ours.append((one.seconds, two.seconds, from_python, two.megabytes))
            for peer, seconds in theirs.items():
                seconds.append(peer_seconds(peer, folders[0], data))
        one_core, two_cores, from_python, megabytes = zip(*ours, strict=True)
        row = harness.Row(
            work,
            min(one_core),
            megabytes=max(megabytes),
            two_core_seconds=min(two_cores),
            python_seconds=min(from_python),
        )
        if not peers:
            yield row
        for peer, seconds in theirs.items():
            whole, warm = map(min, zip(*seconds, strict=True))
            yield replace(row, peer=peer, peer_seconds=whole, warm_peer_seconds=warm)


def warm_cache(folder: Path) -> None:
    for path in folder.glob("*/*"):
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass


def rows(data: Path) -> Iterator[harness.Row]:
    speech = "sentence|learners|3 h"
    jobs = [
        Job("spectrogram", speech, {"kind": "mfcc"}, ("NumPy", "librosa")),
        Job("analyze", "learners|3 h", peers=("NumPy structures",)),
        # One sentence has too few tokens for the contrasts that the peer computes.
        Job("analyze", "sentence"),
        Job("spectrogram", speech, {"kind": "intrinsic"}),
        Job("fit", "learners|3 h"),
        Job("evaluate", "learners"),
        Job("align", speech, peers=("pocketsphinx",)),
        Job("assess", speech, peers=("pocketsphinx",)),
        Job("train", "^learners, WAV", {"epochs": 1}),
        Job("recognize", "sentence|digits", {"examples": str(data / "digits")}),
        Job("utterance", "sentence|digits"),
        Job("demo", NO_INPUT),
        Job("tube manifold", NO_INPUT),
    ]
    only = harness.arguments().only
    for job in jobs:
        for name, make in inputs(data).items():
            work = f"`{job.name()}`: {name}"
            if re.search(job.suits, name) and re.search(only, work):
                folders = [make()] if make else []
                for folder in folders:
                    warm_cache(folder)
                yield from job.rows(work, folders, data)


if __name__ == "__main__":
    harness.main(rows)
