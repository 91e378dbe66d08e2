"""Neighbours, eigenmaps and DTW beside their fastest peers, and the cost of one more query to recognize."""

import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import faiss
import numpy as np
from dtaidistance import dtw_ndim
from numpy.typing import NDArray
from sklearn.manifold import SpectralEmbedding
from threadpoolctl import threadpool_limits

import isophone
from benchmarks import harness
from benchmarks.harness import ISOPHONE, WORK, Cost, Row, measure, recordings, speakers_of

POINTS = 50_000
COPIES = 10


def cpu_seconds(work: Callable[[], object]) -> float:
    with threadpool_limits(1):
        start = time.process_time()
        work()
        return time.process_time() - start


def speech_frames(data: Path) -> NDArray[np.float32]:
    """Standardised MFCCs with two orders of deltas, from many readers."""
    signals = map(isophone.read_audio, list(recordings(data / "natives").values())[::7])
    frames = np.concatenate([isophone.spectrogram(signal, rate=16000, kind="mfcc") for signal in signals])
    slopes = np.gradient(frames, axis=0)
    frames = np.hstack([frames, slopes, np.gradient(slopes, axis=0)])[:POINTS]
    assert frames.shape == (POINTS, 39)
    return (frames - frames.mean(0)) / frames.std(0)


def kernels(data: Path) -> Iterator[Row]:
    points = speech_frames(data)
    index = faiss.IndexFlatL2(39)
    index.add(points)
    ours = cpu_seconds(lambda: isophone.nearest_neighbors(points, 10, threads=1))
    work = f"10 neighbours of 50,000 × 39 ({POINTS**2 * 39 / ours / 1e9:.0f} GFLOP/s, each pair once)"
    yield Row(work, ours, "faiss", cpu_seconds(lambda: index.search(points, 11)))

    eigenmaps = isophone.LaplacianEigenmaps(13, n_neighbors=10, n_jobs=1)
    peer = SpectralEmbedding(13, n_neighbors=10, eigen_solver="lobpcg", random_state=0)
    ours, theirs = cpu_seconds(lambda: eigenmaps.fit_transform(points)), cpu_seconds(lambda: peer.fit(points))
    yield Row("13 eigenmap coordinates of those", ours, "scikit-learn, LOBPCG", theirs)

    words = points[:25_000, :13].reshape(500, 50, 13).astype(float)
    ours = cpu_seconds(lambda: isophone.dtw_distances(words, metric="euclidean", threads=1))
    theirs = cpu_seconds(lambda: dtw_ndim.distance_matrix(words, use_c=True, parallel=False))
    yield Row("DTW between 500 sequences of 50 × 13", ours, "dtaidistance", theirs)


def job(command: str, *arguments: str | Path) -> Cost:
    return measure(ISOPHONE, command, *arguments, "-q", "--threads", "1", "-o", WORK / f"speed-{command}")


def jobs(data: Path) -> Iterator[Row]:
    first, *others = speakers_of(data / "digits")
    paths = [path for name, path in recordings(data / "digits").items() if name.startswith(f"{first}/")]

    def copy_queries(folder: Path) -> None:
        for number, path in enumerate(paths * COPIES):
            shutil.copyfile(path, folder / f"{number}{path.suffix}")

    flags = ("--examples", data / "digits", "--example-speakers", ",".join(others))
    one, many = (
        job("recognize", some, *flags) for some in (paths[0], harness.built_once(WORK / "lone", copy_queries))
    )
    yield Row(
        "`recognize`, each further query against 500 examples",
        (many.cpu_seconds - one.cpu_seconds) / (COPIES * len(paths) - 1),
    )


def rows(data: Path) -> Iterator[Row]:
    yield from kernels(data)
    yield from jobs(data)


if __name__ == "__main__":
    harness.main(rows)
