"""Every job from files to files, through the command line and Python, on small and large inputs."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import harness
from benchmarks.speed.inputs import inputs

OUTPUT = harness.WORK / "output"
# Otherwise glibc hands NumPy's temporaries back to the system, and page faults double the peers' time.
KEEP_MEMORY = dict.fromkeys(["MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"], "1000000000")
PYTHON_CALL = """
import time, isophone, pandas
isophone.{command}
start = time.perf_counter()
isophone.{command}({inputs!r}, output={output!r}, threads=1, quiet=True, **{options!r})
print(time.perf_counter() - start)
"""


@dataclass
class Job:
    command: str
    options: dict[str, str] = field(default_factory=dict)
    # Each peer's name, and its job in peers.py. The peer of `align` is in speed/align.py.
    peers: dict[str, str] = field(default_factory=dict)
    # The inputs that it can work on.
    suits: str = ""

    def name(self) -> str:
        return " ".join([self.command, *(value for value in self.options.values() if "/" not in value)])

    def cost(self, folder: Path, threads: int, repeats: int) -> harness.Cost:
        flags = [word for name, value in self.options.items() for word in (f"--{name}", value)]
        command = [harness.ISOPHONE, self.command, folder, *flags, "--threads", str(threads), "-q", "-o"]
        return min(
            (harness.measure(*command, fresh_output()) for _ in range(repeats)), key=lambda cost: cost.seconds
        )


def fresh_output() -> Path:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    return OUTPUT


def printed_seconds(*arguments: str | Path) -> float:
    fresh_output()
    environment = {"PYTHONPATH": str(harness.REPOSITORY), **harness.ONE_THREAD}
    environment |= KEEP_MEMORY if "benchmarks.peers" in arguments else {}
    return float(subprocess.check_output([sys.executable, *arguments], env=environment, text=True))


def rows(data: Path) -> Iterator[harness.Row]:
    jobs = [
        Job("spectrogram", {"kind": "mfcc"}, {"NumPy": "numpy", "librosa": "librosa"}),
        Job("analyze", peers={"NumPy": "analyze"}),
        Job("spectrogram", {"kind": "intrinsic"}),
        Job("fit", suits="learners|3 h"),
        Job("evaluate", suits="^learners"),
        Job("align"),
        Job("assess"),
        Job("recognize", {"examples": str(data / "digits")}, suits="one sentence"),
    ]
    only = harness.arguments().only
    for job in jobs:
        for name, make in inputs(data).items():
            work = f"{job.name()}: {name}"
            if not (re.search(job.suits, name) and re.search(only, work)):
                continue
            folder, repeats = make(), 3 if "sentence" in name or name == "learners, WAV" else 1
            one, two = (job.cost(folder, threads, repeats) for threads in (1, 2))
            peers = {
                peer: min(
                    printed_seconds("-m", "benchmarks.peers", task, folder, OUTPUT) for _ in range(repeats)
                )
                for peer, task in job.peers.items()
                if peer != "librosa" or name.startswith("learners")
            }
            for peer, seconds in peers.items() or [("", None)]:
                if peer and "sentence" in name:
                    # Both are mostly start-up, so both are timed as whole commands.
                    whole = [sys.executable, "-m", "benchmarks.peers", job.peers[peer], folder, OUTPUT]
                    seconds = harness.measure(*whole, repeats=repeats, env=harness.ONE_THREAD).seconds
                yield harness.Row(work, one.seconds, peer, seconds, two.megabytes, two.seconds)
            output = str(OUTPUT) if job.command == "spectrogram" else None
            call = PYTHON_CALL.format(
                command=job.command, inputs=str(folder), output=output, options=job.options
            )
            seconds = min(printed_seconds("-c", call) for _ in range(repeats))
            yield harness.Row(f"{work}, from Python", seconds, *next(iter(peers.items()), ("", None)))
    if re.search(only, "demo"):
        one, two = (
            harness.measure(harness.ISOPHONE, "demo", "--threads", n, "-o", fresh_output()) for n in "12"
        )
        yield harness.Row("demo", one.seconds, megabytes=two.megabytes, two_core_seconds=two.seconds)


if __name__ == "__main__":
    harness.main(rows)
