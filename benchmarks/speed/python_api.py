"""The Python package beside librosa and NumPy, all on one thread."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import librosa
import numpy as np
from threadpoolctl import threadpool_limits

import isophone
from benchmarks import harness, peers

SECONDS = 600


def race(
    work: str, ours: Callable[[int], object], peer: str, theirs: Callable[[], object], repeats: int = 5
) -> harness.Row:
    """`ours` takes the number of threads."""
    with threadpool_limits(1):
        peer_seconds = harness.quickest(theirs, repeats)
    one, two = harness.quickest(lambda: ours(1), repeats), harness.quickest(lambda: ours(2), repeats)
    return harness.Row(work, one, peer, peer_seconds, two_core_seconds=two)


def mfcc(signals: list[np.ndarray], threads: int) -> list[np.ndarray]:
    return [isophone.spectrogram(signal, rate=16_000, kind="mfcc", threads=threads) for signal in signals]


def librosa_mfcc(signals: list[np.ndarray]) -> list[np.ndarray]:
    settings = {
        "n_mfcc": 13,
        "n_fft": 512,
        "win_length": 400,
        "hop_length": 160,
        "n_mels": 40,
        "window": "hamming",
    }
    return [librosa.feature.mfcc(y=signal, sr=16_000, **settings) for signal in signals]


def import_seconds(statement: str) -> float:
    script = f"import time; start = time.perf_counter(); {statement}; print(time.perf_counter() - start)"
    return min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5))


def rows(data: Path) -> Iterator[harness.Row]:
    files = list(harness.recordings(data / "natives").values())[::4]
    speech = np.concatenate([isophone.read_audio(path) for path in files])[: SECONDS * 16_000]
    long, clips = [speech], np.split(speech, SECONDS)
    yield race(
        "Python: MFCCs of a 10 min array", lambda n: mfcc(long, n), "librosa", lambda: librosa_mfcc(long)
    )
    yield race(
        "Python: MFCCs of 600 1 s arrays", lambda n: mfcc(clips, n), "librosa", lambda: librosa_mfcc(clips)
    )

    frames = mfcc(long, 1)[0]
    parts = np.split(frames[:, 1:].astype(float), 400)
    means, covariances = (
        np.array([part.mean(axis=0) for part in parts]),
        np.array([np.cov(part.T) for part in parts]),
    )
    for count in (40, 400):
        gaussians = means[:count], covariances[:count]
        yield race(
            f"Python: `bhattacharyya`, {count} Gaussians of 12",
            lambda n, gaussians=gaussians: isophone.bhattacharyya(*gaussians, threads=n),
            "batched NumPy",
            lambda gaussians=gaussians: peers.bhattacharyya(*gaussians),
        )

    for statement in ("import isophone", "from isophone import analyze"):
        yield harness.Row(f"Python: `{statement}`", import_seconds(statement))


if __name__ == "__main__":
    harness.main(rows)
