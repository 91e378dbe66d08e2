"""The experiments behind docs/papers.md. Each part tests a claim of one of the two papers."""

import json
from collections.abc import Callable
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.fft import dct
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score

import isophone
from benchmarks.harness import WORK, run, selected, speakers_of

Array = NDArray[np.float64]
Phones = dict[str, list[Array]]
CLASSES = {
    "vowels": "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW",
    "sibilants": "S Z SH ZH CH JH",
    "nasals": "M N NG",
    "stops": "P T K B D G",
    "AE": "AE",
}
FIVE_VOWELS = ["AA", "IY", "UW", "EH", "OW"]
# The pairs that Minematsu finds close in a Japanese learner's tree.
CONFUSED = [("L", "R"), ("S", "TH"), ("DH", "Z"), ("F", "HH"), ("IH", "IY"), ("B", "V")]
HERTZ = np.linspace(0, 8000, 257)
MEL_AXIS = 700 * np.expm1(np.linspace(*np.log1p(np.array([60, 6400]) / 700), 256))
LINEAR_AXIS = np.linspace(60, 6400, 256)


@cache
def tokens() -> pd.DataFrame:
    output = run("analyze", data / "natives", output=WORK / "natives")
    table = pd.read_csv(output / "tokens.csv", dtype={"speaker": str}, keep_default_na=False)
    return table.assign(phone=table.phone.str.rstrip("012"))


def features(name: str, speakers: list[str], *flags: str) -> Callable[[str], Array]:
    output = run(
        "spectrogram", data / "natives", "--speakers", ",".join(speakers), *flags, output=WORK / name
    )
    return lambda file: np.load(output / f"{file}.npy")


def labelled(speaker: str, frames_of: Callable[[str], Array]) -> Phones:
    """The frames of each token of each phone."""
    phones: Phones = {}
    for file, rows in tokens().query("speaker == @speaker").groupby("file"):
        frames = frames_of(str(file))
        for phone, start, end in zip(rows.phone, rows.start, rows.end, strict=True):
            phones.setdefault(phone, []).append(frames[round(100 * start) : round(100 * end)].astype(float))
    return phones


@cache
def readers() -> list[str]:
    """Twelve readers who have enough of every common phone."""
    return list(tokens().speaker.value_counts().index[:12])


@cache
def spectra() -> Callable[[str], Array]:
    return features("fourier", readers(), "--kind", "fourier")


def cepstra(axis: Array, count: int = 12) -> list[Phones]:
    """Each reader's cepstra from c1, of the log spectrum sampled along `axis` (Hz)."""
    resampling = np.array([np.interp(axis, HERTZ, unit) for unit in np.eye(len(HERTZ))])
    matrix = dct(resampling, norm="ortho")[:, 1 : count + 1].astype(np.float32)
    return [labelled(reader, lambda file: spectra()(file) @ matrix) for reader in readers()]


def common(speakers: list[Phones], frames: int = 150) -> list[str]:
    enough = [
        {phone for phone, own in speaker.items() if sum(map(len, own)) >= frames} for speaker in speakers
    ]
    return sorted(set.intersection(*enough))


def gaussians(speaker: Phones, phones: list[str]) -> tuple[Array, Array]:
    frames = [np.concatenate(speaker[phone]) for phone in phones]
    return np.array([own.mean(0) for own in frames]), np.array([np.cov(own.T) for own in frames])


def structure(speaker: Phones, phones: list[str]) -> Array:
    return isophone.bhattacharyya(*gaussians(speaker, phones))


def equation_4(first: Array, second: Array) -> float:
    return float(np.sqrt(np.sum(np.triu(first - second) ** 2)) / len(first))


def manifold() -> None:
    for sections in "123":
        found = json.loads(
            (
                run("tube", "manifold", "--sections", sections, output=WORK / "tube") / "manifold.json"
            ).read_text()
        )
        print(
            f"{sections} tubes: dimension {found['dimension']:.2f}, {found['tangent_rank']} tangents,",
            end=" ",
        )
        print(f"span {found['linear_span']}, L1 turns {found['parameters'][0]['turn_degrees']:.0f}°")


def components() -> None:
    """Bases from twelve readers, scored on the others."""
    training = ",".join(name for name in speakers_of(data / "natives") if name not in readers())
    flags = {"mel": ["--kind", "mel", "--dimensions", "50"]}
    for method in ["paper", "pairs"]:
        basis = run(
            "fit",
            data / "natives",
            "--speakers",
            training,
            "--method",
            method,
            output=WORK / f"{method}.basis",
        )
        flags[method] = ["--basis", str(basis)]
    for name, own_flags in flags.items():
        frames_of, parts, labels = features(name, readers(), *own_flags), [], []
        for reader in readers():
            middles = [
                (phone, t[len(t) // 2]) for phone, own in labelled(reader, frames_of).items() for t in own
            ]
            parts.append(np.array([frame for _, frame in middles]))
            labels += [phone for phone, _ in middles]
        frames = np.concatenate([part - part.mean(0) for part in parts])
        variances, principal = np.sort(frames.var(0))[::-1], np.linalg.eigvalsh(np.cov(frames.T))[::-1]
        first = frames.var(0)[:10] if name != "mel" else variances[:10]
        print(
            f"{name}: ten of {len(variances)} hold {first.sum() / variances.sum():.0%} of the variance",
            end=" ",
        )
        print(f"(ten principal components: {principal[:10].sum() / principal.sum():.0%})")
        for group, members in CLASSES.items():
            inside = np.isin(labels, members.split())
            areas = 0.5 + abs(np.array([roc_auc_score(inside, column) for column in frames.T]) - 0.5)
            print(f"  {group}: number {areas.argmax() + 1}, AUC {areas.max():.2f}")


def dimensions() -> None:
    flags = ("--dimensions", "4,13,40", "--features", "intrinsic,paper,mfcc-vtln,mfcc,pca,mel")
    table = pd.read_csv(
        run("evaluate", data / "natives", *flags, output=WORK / "evaluate") / "discrimination.csv"
    )
    print((100 * table.pivot(index=["measure", "features"], columns="dimensions", values="value")).round(1))


def invariance() -> None:
    speaker, random = cepstra(MEL_AXIS)[0], np.random.default_rng(0)
    labels, parts = zip(
        *[(phone, token) for phone in common([speaker]) for token in speaker[phone]], strict=True
    )
    matrix, shift = np.eye(12) + 0.3 * random.normal(size=(12, 12)), 10 * random.normal(size=12)
    for mixtures in [1, 3]:
        before, after = (
            isophone.structure(frames, labels, method="paper", mixtures=mixtures).edges.to_numpy()
            for frames in [parts, [part @ matrix + shift for part in parts]]
        )
        print(
            f"up to {mixtures} Gaussians a phone: the largest change of an edge is {abs(after - before).max():.0e}"
        )


def after_adaptation(source: tuple[Array, Array], target: tuple[Array, Array]) -> Array:
    """Each phone's Bhattacharyya distance to its counterpart, under the A and b that minimise their mean."""
    (means, covariances), size = source, source[0].shape[1]

    def distances(values: Array) -> tuple[Array, Array]:
        matrix, shift = values[size:].reshape(size, size), values[:size]
        half = matrix @ covariances
        pooled, gaps = (half @ matrix.T + target[1]) / 2, means @ matrix.T + shift - target[0]
        inverse = np.linalg.inv(pooled)
        pulls = np.einsum("pij,pj->pi", inverse, gaps)
        volumes = [np.linalg.slogdet(each)[1] for each in (pooled, half @ matrix.T, target[1])]
        spread = (inverse / 2 - np.einsum("pi,pj->pij", pulls, pulls) / 8) @ half
        slope = pulls.T @ means / (4 * len(means)) + spread.mean(0) - np.linalg.inv(matrix).T / 2
        each = (gaps * pulls).sum(1) / 8 + volumes[0] / 2 - (volumes[1] + volumes[2]) / 4
        return each, np.r_[pulls.mean(0) / 4, slope.ravel()]

    def objective(values: Array) -> tuple[float, Array]:
        each, slope = distances(values)
        return each.mean(), slope

    start = np.r_[target[0].mean(0) - means.mean(0), np.eye(size).ravel()]
    return distances(minimize(objective, start, jac=True, method="L-BFGS-B").x)[0]


def adaptation() -> None:
    speakers = cepstra(MEL_AXIS)
    phones = common(speakers)
    rows = []
    for first, second in combinations([gaussians(speaker, phones) for speaker in speakers], 2):
        edges = isophone.bhattacharyya(*first), isophone.bhattacharyya(*second)
        rows.append((equation_4(*edges), after_adaptation(first, second).mean()))
    structural, left = np.array(rows).T
    print(
        f"{len(rows)} pairs, {len(phones)} phones: D {structural.mean():.2f}, left {left.mean():.2f},",
        end=" ",
    )
    print(f"r = {np.corrcoef(structural, left)[0, 1]:.2f}")


def speakers() -> None:
    """Alternate tokens make two halves of each reader."""
    whole = cepstra(MEL_AXIS)
    halves = [[{phone: own[first::2] for phone, own in one.items()} for one in whole] for first in (0, 1)]
    for phones in [FIVE_VOWELS, common(whole)]:
        first, second = (
            [(structure(one, phones), gaussians(one, phones)[0]) for one in half] for half in halves
        )
        gaps = np.array(
            [[(equation_4(a[0], b[0]), np.linalg.norm(a[1] - b[1])) for b in second] for a in first]
        )
        same = np.eye(len(whole), dtype=bool)
        ratios = gaps[~same].mean(0) / gaps[same].mean(0)
        print(
            f"{len(phones)} phones: between / within is {ratios[0]:.1f} for structure, {ratios[1]:.1f} for means"
        )


def learners() -> None:
    output = run("analyze", data / "natives", data / "learners", output=WORK / "learners")
    table = pd.read_csv(output / "contrasts.csv", dtype={"speaker": str}).query(
        "tokens_a >= 3 and tokens_b >= 3"
    )
    native = table.speaker.str.removeprefix("natives/").isin(speakers_of(data / "natives"))
    edges = table.groupby(["phone_a", "phone_b", native]).distance.mean().unstack().dropna()
    ratios = edges[False] / edges[True]
    print(f"learners' edges over natives': median {ratios.median():.2f};", end=" ")
    print(", ".join(f"{a}–{b} {ratios[a, b]:.2f}" for a, b in CONFUSED))
    print(f"trees are in {output / 'figures/speakers'}")


def moved(before: list[Phones], after: list[Phones]) -> str:
    phones = common(before)
    first, second = ([structure(speaker, phones) for speaker in speakers] for speakers in (before, after))
    change = np.mean([equation_4(a, b) for a, b in zip(first, second, strict=True)])
    between = np.mean([equation_4(a, b) for a, b in combinations(first, 2)])
    upper = np.triu_indices(len(phones), 1)
    correlation = np.mean([np.corrcoef(a[upper], b[upper])[0, 1] for a, b in zip(first, second, strict=True)])
    return (
        f"the structure moves {change / between:.2f} of the distance between speakers (r = {correlation:.2f})"
    )


def mel() -> None:
    for count in [12, 24]:
        print(
            f"mel against linear, {count} cepstra: {moved(cepstra(MEL_AXIS, count), cepstra(LINEAR_AXIS, count))}"
        )


def deltas() -> None:
    plain = cepstra(MEL_AXIS)
    for factor in [1.1, 1.2]:
        shorter = cepstra(MEL_AXIS / factor)
        first, second = (
            np.concatenate(
                [token[4:] - token[:-4] for one in speakers for own in one.values() for token in own]
            )
            for speakers in (plain, shorter)
        )
        cosines = (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)
        print(
            f"formants × {factor}: deltas turn by {np.degrees(np.arccos(np.nanmedian(cosines))):.0f}°;",
            end=" ",
        )
        print(moved(plain, shorter))


PARTS = {
    part.__name__: part
    for part in [manifold, components, dimensions, invariance, adaptation, speakers, learners, mel, deltas]
}

if __name__ == "__main__":
    data, parts = selected(__doc__, PARTS)
    for name in parts:
        print(f"\n{name}", flush=True)
        PARTS[name]()
