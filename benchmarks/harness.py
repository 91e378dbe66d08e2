"""What the benchmarks share: running and timing the command, and reading the corpora."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import soundfile

REPOSITORY = Path(__file__).parents[1]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target"))
ISOPHONE = Path(os.environ.get("ISOPHONE", TARGET / "release/isophone"))
WORK = Path(os.environ.get("ISOPHONE_WORK", TARGET / "benchmarks"))
AUDIO = {".wav", ".flac", ".ogg"}
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")

Interval = tuple[float, float, str]


def arguments(description: str | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument(
        "--only", default="", help="a regular expression for the rows of the job matrix to time"
    )
    return parser.parse_args()


def data_folder(description: str | None = None) -> Path:
    return arguments(description).data.resolve()


def selected(description: str | None, parts: Iterable[str]) -> tuple[Path, list[str]]:
    """The folder of corpora, and the parts that --only picks."""
    given = arguments(description)
    return given.data.resolve(), [part for part in parts if re.search(given.only, part)]


def speakers_of(corpus: Path) -> list[str]:
    return sorted(path.name for path in corpus.iterdir() if path.is_dir())


def run(command: str, *arguments: str | Path, output: Path) -> Path:
    """Runs a job into `output`. Files that fail are part of what is measured."""
    done = subprocess.run(
        [ISOPHONE, command, *arguments, "-q", "-o", output], capture_output=True, text=True, check=False
    )
    if done.returncode not in (0, 1):
        raise RuntimeError(done.stderr)
    return output


def table(path: Path) -> pd.DataFrame:
    text = dict.fromkeys(["speaker", "speaker_a", "speaker_b", "file"], str)
    return pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(*command: str | Path, env: dict[str, str] | None = None) -> Cost:
    start = time.perf_counter()
    # Through GNU time, since a child of this process would start with its peak memory.
    timed = ["time", "--format", "%U %S %M", *command]
    done = subprocess.run(timed, capture_output=True, text=True, check=False, env=os.environ | (env or {}))
    seconds = time.perf_counter() - start
    if done.returncode not in (0, 1):
        raise RuntimeError(done.stderr)
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return Cost(seconds, user + system, kilobytes / 1024)


def quickest(work: Callable[[], object], repeats: int = 3) -> float:
    """Seconds for the quickest of some calls."""
    return min(timeit.repeat(work, repeat=repeats, number=1))


def clear(output: Path) -> Path:
    """Removes an earlier run's files, and waits for the disk, so that the next run does not pay for them."""
    shutil.rmtree(output, ignore_errors=True)
    os.sync()
    return output


def writing_seconds(work: Callable[[], object], output: Path) -> float:
    """The time of a call that may write to `output`. A short call is repeated, so that it is timed warm."""
    seconds: list[float] = []
    while len(seconds) < 20 and sum(seconds) < 0.3:
        clear(output)
        seconds.append(quickest(work, repeats=1))
    return min(seconds)


@dataclass
class Row:
    """One timing at one thread, beside a peer's if there is one."""

    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    megabytes: float | None = None
    two_core_seconds: float | None = None
    # Of a job that is also called from Python: our seconds there, and the peer's without its start-up.
    python_seconds: float | None = None
    warm_peer_seconds: float | None = None

    def __str__(self) -> str:
        def ratio(slower: float | None, faster: float | None, digits: int = 1) -> str:
            return f"{slower / faster:.{digits}f} ×" if slower and faster else ""

        cells = [
            self.work,
            f"{self.seconds:.3g}",
            self.peer,
            ratio(self.peer_seconds, self.seconds),
            ratio(self.seconds, self.two_core_seconds, 2),
            f"{self.megabytes:.0f}" if self.megabytes else "",
            f"{self.python_seconds:.3g}" if self.python_seconds else "",
            ratio(self.warm_peer_seconds, self.python_seconds),
        ]
        return f"| {' | '.join(cells)} |"


def main(rows: Callable[[Path], Iterable[Row]]) -> None:
    data = data_folder(sys.modules["__main__"].__doc__)
    print("| Work | Seconds | Peer | Lead | Second core | Peak MB | Seconds from Python | Lead from Python |")
    print("| --- | ---: | --- | ---: | ---: | ---: | ---: | ---: |")
    for row in rows(data):
        print(row, flush=True)


def recordings(corpus: Path) -> dict[str, Path]:
    """Each recording's ID and audio file."""
    files = (path for path in sorted(corpus.glob("*/*")) if path.suffix in AUDIO)
    return {f"{path.parent.name}/{path.stem}": path for path in files}


def built_once(folder: Path, build: Callable[[Path], object]) -> Path:
    """A folder that `build` fills, kept between runs."""
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        build(partial)
        partial.rename(folder)
    return folder


def wav_copy(corpus: Path) -> Path:
    """The corpus with its audio as 16-bit WAV."""

    def convert(copy: Path) -> None:
        for path in (path for path in corpus.rglob("*") if path.is_file()):
            target = copy / path.relative_to(corpus)
            target.parent.mkdir(exist_ok=True)
            if path.suffix in AUDIO:
                samples, rate = soundfile.read(path, dtype="float32")
                soundfile.write(target.with_suffix(".wav"), samples, rate, subtype="PCM_16")
            else:
                shutil.copyfile(path, target)

    return built_once(WORK / "wav" / corpus.name, convert)


def read_tiers(path: Path) -> dict[str, list[Interval]]:
    """The labelled intervals of a long or short TextGrid in UTF-8."""
    found = re.findall(r'"([^"]*)"|(?<![\[\w.])(\d[\d.e+-]*)', path.read_text(encoding="utf-8"))
    fields: Iterator[str] = (number or text for text, number in found[5:])
    tiers = {}
    for _ in fields:
        name, _, _, count = (next(fields) for _ in range(4))
        intervals = [(float(next(fields)), float(next(fields)), next(fields)) for _ in range(int(count))]
        tiers[name] = [interval for interval in intervals if interval[2]]
    return tiers


def write_tiers(path: Path, tiers: dict[str, list[Interval]]) -> None:
    """Writes a short TextGrid, with gaps where nothing is labelled."""
    end = max(interval[1] for tier in tiers.values() for interval in tier)
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, end, "<exists>", len(tiers)]
    for name, tier in tiers.items():
        lines += ['"IntervalTier"', f'"{name}"', 0, end, len(tier)]
        lines += [f'{start:.6f}\n{stop:.6f}\n"{label}"' for start, stop, label in tier]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def expert_accuracy(data: Path) -> pd.Series:
    """Each learner's accuracy, averaged over their sentences and the five experts."""
    ratings = table(data / "learner-scores/by-rater.csv")
    return ratings.groupby(ratings.file.str.split("/").str[0]).accuracy.mean()
