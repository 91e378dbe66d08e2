"""The same work in well-written NumPy and SciPy, to race against and to check against."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.fft
import soundfile
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks import harness

RATE, WINDOW, HOP = 16_000, 400, 160
TAPER = (32768 * np.hamming(WINDOW)).astype(np.float32)
FRAMES_PER_BLOCK = 512
PRIOR_FRAMES = 50


class Cepstra:
    """Strided windows, a float32 FFT and two matrix products, in blocks that stay in the cache."""

    def __init__(
        self, bands: int = 40, low: float = 60, high: float = 7800, orders: range = range(13)
    ) -> None:
        edges = np.linspace(np.log1p(low / 700), np.log1p(high / 700), bands + 2)
        bins = np.log1p(np.fft.rfftfreq(512, 1 / RATE) / 700)[:, None]
        filters = np.maximum(0, np.minimum(bins - edges[:-2], edges[2:] - bins))
        self.filters = (filters / filters.sum(axis=0)).astype(np.float32)
        self.cosines = scipy.fft.dct(np.eye(bands, dtype=np.float32), norm="ortho")[:, orders]

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        count = (len(samples) + HOP // 2) // HOP
        padded = np.pad(samples, (121, WINDOW), mode="symmetric")
        frames = sliding_window_view(padded[1:] - np.float32(0.97) * padded[:-1], WINDOW)[::HOP][:count]
        cepstra = np.empty((count, self.cosines.shape[1]), np.float32)
        tapered = np.zeros((min(count, FRAMES_PER_BLOCK), 512), np.float32)
        for start in range(0, count, FRAMES_PER_BLOCK):
            block = frames[start : start + FRAMES_PER_BLOCK]
            np.multiply(block, TAPER, out=tapered[: len(block), :WINDOW])
            spectrum = scipy.fft.rfft(tapered[: len(block)])
            power = np.square(spectrum.real) + np.square(spectrum.imag)
            cepstra[start : start + len(block)] = np.log1p(power @ self.filters) @ self.cosines
        return cepstra


STRUCTURE_CEPSTRA = Cepstra(24, 60, 7600, range(1, 13))


def read_audio(path: Path) -> np.ndarray:
    with soundfile.SoundFile(path) as file:
        # libsndfile's own conversion to floats takes four times as long as NumPy's.
        is_pcm, rate = file.subtype == "PCM_16", file.samplerate
        samples = file.read(dtype="int16") * np.float32(1 / 32768) if is_pcm else file.read(dtype="float32")
    return samples if rate == RATE else soxr.resample(samples, rate, RATE)


def tokens(files: list[Path]) -> dict[str, list[tuple[str, np.ndarray]]]:
    """For each phone, the word and middle frames of its tokens."""
    phones = defaultdict(list)
    for path in files:
        frames, tiers = STRUCTURE_CEPSTRA(read_audio(path)), harness.read_tiers(path.with_suffix(".TextGrid"))
        starts, ends, labels = zip(*tiers["phones"], strict=True)
        starts, ends = 100 * np.array(starts), 100 * np.array(ends)
        firsts = np.ceil((3 * starts + ends) / 4 - 0.500001).astype(int)
        lasts = np.maximum(firsts, np.floor((starts + 3 * ends) / 4 - 0.499999).astype(int))
        words = np.searchsorted([word[0] for word in tiers["words"]], (starts + ends) / 200) - 1
        for label, word, first, last in zip(labels, words, firsts, lasts, strict=True):
            if first < len(frames):
                phones[re.sub(r"\d", "", label)].append((tiers["words"][word][2], frames[first : last + 1]))
    return phones


def bhattacharyya(means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Equation 2 for every pair, in the order of `np.triu_indices`."""
    a, b = np.triu_indices(len(means), 1)
    gaps, pooled = means[a] - means[b], (covariances[a] + covariances[b]) / 2
    own = np.linalg.slogdet(covariances)[1]
    of_means = np.einsum("pi,pi->p", gaps, np.linalg.solve(pooled, gaps[..., None])[..., 0]) / 8
    return of_means + np.linalg.slogdet(pooled)[1] / 2 - (own[a] + own[b]) / 4


def analyze(corpus: Path, output: Path) -> None:
    """Shrunken structures, their tokens and the distances between speakers: no tests, intervals or report."""
    speakers = defaultdict(list)
    for path in harness.recordings(corpus).values():
        speakers[path.parent.name].append(path)
    contrasts, token_means = [], []
    for speaker, files in speakers.items():
        phones = dict(sorted(tokens(files).items()))
        frames = [np.concatenate([token for _, token in phone], dtype=float) for phone in phones.values()]
        for (name, phone), rows in zip(phones.items(), frames, strict=True):
            lengths = np.array([len(token) for _, token in phone])
            sums = np.add.reduceat(rows, lengths.cumsum() - lengths)
            token_means.append(pd.DataFrame(sums / lengths[:, None], index=[f"{speaker} {name}"] * len(sums)))
        means, counts = (
            np.array([rows.mean(axis=0) for rows in frames]),
            np.array([len(rows) for rows in frames]),
        )
        scatters = np.array(
            [(rows - mean).T @ (rows - mean) for rows, mean in zip(frames, means, strict=True)]
        )
        shrunken = (scatters + PRIOR_FRAMES * scatters.sum(axis=0) / counts.sum()) / (counts + PRIOR_FRAMES)[
            :, None, None
        ]
        names, sizes = np.array(list(phones)), np.array([len(phone) for phone in phones.values()])
        a, b = np.triu_indices(len(names), 1)
        edges = {
            "distance": np.sqrt(bhattacharyya(means, shrunken)),
            "scarcity": 1 / sizes[a] + 1 / sizes[b] + 0.1,
        }
        contrasts.append(
            pd.DataFrame({"speaker": speaker, "phone_a": names[a], "phone_b": names[b], **edges})
        )
    contrasts = pd.concat(contrasts)
    wide = contrasts.pivot(index="speaker", columns=["phone_a", "phone_b"])
    edges, scarcities = wide.distance.fillna(0).to_numpy(), wide.scarcity.fillna(np.inf).to_numpy()
    distances = [np.empty(0)]
    for first in range(len(edges) - 1):
        weights = 1 / (scarcities[first] + scarcities[first + 1 :])
        distances.append(
            np.sqrt((weights * (edges[first] - edges[first + 1 :]) ** 2).sum(axis=1) / weights.sum(axis=1))
        )
    output.mkdir(parents=True, exist_ok=True)
    contrasts.to_csv(output / "contrasts.csv", index=False)
    pd.concat(token_means).astype(np.float32).to_csv(output / "tokens.csv")
    pd.Series(np.concatenate(distances)).to_csv(output / "speaker_distances.csv")


def cepstra(corpus: Path, output: Path, compute: Callable[[np.ndarray], np.ndarray]) -> None:
    for name, path in harness.recordings(corpus).items():
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(output / f"{name}.npy", compute(read_audio(path)))


def job(name: str) -> Callable[[Path, Path], None]:
    if name == "librosa":
        import librosa

        settings = {"n_mfcc": 13, "n_mels": 40, "n_fft": 512, "win_length": WINDOW, "hop_length": HOP}

        def with_librosa(samples: np.ndarray) -> np.ndarray:
            return librosa.feature.mfcc(y=samples, sr=RATE, window="hamming", **settings).T

        with_librosa(np.ones(RATE, np.float32))
        return partial(cepstra, compute=with_librosa)
    return analyze if name == "analyze" else partial(cepstra, compute=Cepstra())


if __name__ == "__main__":
    # Prints the seconds of the work alone, so that start-up and imports count in the peer's favour.
    work = job(sys.argv[1])
    print(harness.quickest(lambda: work(Path(sys.argv[2]), Path(sys.argv[3])), repeats=1))
