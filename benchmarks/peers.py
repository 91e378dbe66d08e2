"""The same work in well-written NumPy and SciPy, to race against and to check against."""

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

from benchmarks import harness, peer_contrasts

RATE, WINDOW, HOP = 16_000, 400, 160
TAPER = (32768 * np.hamming(WINDOW)).astype(np.float32)
FRAMES_PER_BLOCK = 512
PRIOR_FRAMES, PRIOR_TOKENS = 50, 10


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


STRUCTURE_CEPSTRA = Cepstra(24, 60, 7600, range(13))


def read_audio(path: Path) -> np.ndarray:
    with soundfile.SoundFile(path) as file:
        # libsndfile's own conversion to floats takes four times as long as NumPy's.
        is_pcm, rate = file.subtype == "PCM_16", file.samplerate
        samples = file.read(dtype="int16") * np.float32(1 / 32768) if is_pcm else file.read(dtype="float32")
    return samples if rate == RATE else soxr.resample(samples, rate, RATE)


def tokens(files: list[Path]) -> tuple[pd.DataFrame, np.ndarray]:
    """Each token's labels, and its path and the log of its duration."""
    rows, values = [], []
    for path in files:
        frames, tiers = STRUCTURE_CEPSTRA(read_audio(path)), harness.read_tiers(path.with_suffix(".TextGrid"))
        frames[:, 0] -= np.quantile(frames[:, 0], 0.9)
        starts, ends, labels = zip(*tiers["phones"], strict=True)
        starts, ends, labels = np.array(starts), np.array(ends), [label.rstrip("012") for label in labels]
        words = np.searchsorted([word[0] for word in tiers["words"]], (starts + ends) / 2) - 1
        rows += zip(
            labels,
            ["", *labels],
            [*labels[1:], ""],
            (tiers["words"][word][2] for word in words),
            strict=False,
        )
        values.append(np.c_[peer_contrasts.paths(frames, 100 * starts, 100 * ends), np.log(ends - starts)])
    table = pd.DataFrame(rows, columns=["category", "previous", "next", "word"])
    return table.assign(consonant=~table.category.str[0].isin(list("AEIOU"))), np.concatenate(values)


def bhattacharyya(means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Equation 2 for every pair, in the order of `np.triu_indices`."""
    a, b = np.triu_indices(len(means), 1)
    gaps, pooled = means[a] - means[b], (covariances[a] + covariances[b]) / 2
    own = np.linalg.slogdet(covariances)[1]
    of_means = np.einsum("pi,pi->p", gaps, np.linalg.solve(pooled, gaps[..., None])[..., 0]) / 8
    return of_means + np.linalg.slogdet(pooled)[1] / 2 - (own[a] + own[b]) / 4


class Phone:
    """The moments of one phone's frames, and of its tokens' means."""

    def __init__(self, frames: np.ndarray, lengths: np.ndarray) -> None:
        self.token_means = np.add.reduceat(frames, lengths.cumsum() - lengths) / lengths[:, None]
        self.frames, self.tokens, self.mean = len(frames), len(lengths), frames.mean(axis=0)
        self.concentration = lengths @ lengths / len(frames) ** 2
        centred, centred_means = frames - self.mean, self.token_means - self.token_means.mean(axis=0)
        self.scatter, self.token_scatter = centred.T @ centred, centred_means.T @ centred_means


def gaussian_edges(phones: list[Phone]) -> tuple[np.ndarray, np.ndarray]:
    """The corrected distance between every two Gaussians of frames, as docs/methods/structure.md defines it, and its cautious form."""
    frames, tokens, means, concentration, scatters, token_scatters = (
        np.array([getattr(phone, name) for phone in phones])
        for name in ("frames", "tokens", "mean", "concentration", "scatter", "token_scatter")
    )
    size, freedom, (a, b) = means.shape[1], max(1, (tokens - 1).sum()), np.triu_indices(len(phones), 1)
    pooled, token_pooled = scatters.sum(axis=0) / (frames - 1).sum(), token_scatters.sum(axis=0) / freedom
    covariances = (scatters + PRIOR_FRAMES * pooled) / (frames - 1 + PRIOR_FRAMES)[:, None, None]
    errors = (token_scatters + PRIOR_TOKENS * token_pooled) * (concentration / (tokens - 1 + PRIOR_TOKENS))[
        :, None, None
    ]

    gaps, metrics = means[a] - means[b], (covariances[a] + covariances[b]) / 2
    inverses, own = np.linalg.inv(metrics), np.linalg.slogdet(covariances)[1]
    of_means = np.einsum("pij,pij->p", inverses, gaps[:, None] * gaps[..., None] - errors[a] - errors[b]) / 8
    of_covariances = np.linalg.slogdet(metrics)[1] / 2 - (own[a] + own[b]) / 4

    precision = np.linalg.inv(pooled)
    coherence = min(1, (precision * token_pooled).sum() / size)
    weights = (frames - 1) / (frames - 1 + PRIOR_FRAMES)
    entry_noise = concentration * coherence**2 + (1 - coherence**2) / frames
    noise = weights**2 * (1 - concentration) * entry_noise
    own_noise, borrowed = (noise[a] + noise[b]) / 4, 1 - ((weights[a] + weights[b]) / 2) ** 2
    of_means /= 1 + (size + 1) * (own_noise + borrowed / freedom)
    cautious = np.maximum(0, of_means + of_covariances - size * (size + 1) * own_noise / 4)

    repeated = tokens > 1
    shape_freedom = (frames * (1 - concentration * coherence) - (1 - coherence))[repeated]
    unlike = precision @ scatters[repeated] / shape_freedom[:, None, None] - np.eye(size)
    trust, outside = ((1 - concentration) / entry_noise)[repeated], 1 - (tokens[repeated] - 1) / freedom
    excess = trust @ np.einsum("pij,pji->p", unlike, unlike) / size - (size + 1) * outside.sum()
    difference = max(0, excess / (1e-9 + trust @ outside))
    gain = 1 + 0.75 * difference / (difference + 0.05) * borrowed * (size / 12) ** 0.25
    return np.sqrt(gain * cautious), np.sqrt(cautious)


def analyze(corpus: Path, output: Path) -> None:
    """Contrasts, their tokens and the distances between speakers: no categories, intervals, checks or report."""
    speakers = defaultdict(list)
    for path in harness.recordings(corpus).values():
        speakers[path.parent.name].append(path)
    contrasts, token_means = [], []
    for speaker, files in speakers.items():
        labels, values = tokens(files)
        found, sizes = peer_contrasts.contrasts(labels, values), labels.category.value_counts()
        scarcity = 1 / found.phone_a.map(sizes) + 1 / found.phone_b.map(sizes) + 0.1
        contrasts.append(found.assign(speaker=speaker, scarcity=scarcity))
        means = pd.DataFrame(values[:, 1:13].astype(np.float32))
        token_means.append(means.assign(speaker=speaker, phone=labels.category))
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
    contrasts.drop(columns=["square", "scarcity"]).to_csv(output / "contrasts.csv", index=False)
    pd.concat(token_means).to_csv(output / "tokens.csv", index=False)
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
    *once, name, corpus, output = sys.argv[1:]
    work = partial(job(name), Path(corpus), Path(output))
    # The seconds of the work alone, so that start-up and imports count in the peer's favour.
    print(work() if once == ["--once"] else harness.writing_seconds(work, Path(output)))
