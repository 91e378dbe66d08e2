"""How well structures follow accent and ignore the voice, on `learners` and `natives`."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.signal
import soundfile

from benchmarks import harness

Change = Callable[[np.ndarray], np.ndarray]


def distances(output: Path, column: str = "distance") -> pd.DataFrame:
    pairs = harness.table(output / "speaker_distances.csv").pivot(
        index="speaker_a", columns="speaker_b", values=column
    )
    return pairs.combine_first(pairs.T)


def names(corpus: Path) -> list[str]:
    return sorted(path.name for path in corpus.iterdir() if path.is_dir())


def first_sentences(corpus: Path, count: int, copy: Path) -> Path:
    for speaker in names(corpus):
        (copy / speaker).mkdir(parents=True, exist_ok=True)
        for grid in sorted((corpus / speaker).glob("*.TextGrid"))[:count]:
            for path in (grid, grid.with_suffix(".wav")):
                if not (copy / speaker / path.name).exists():
                    (copy / speaker / path.name).symlink_to(path)
    return copy


def accent(data: Path, work: Path, *options: str, column: str = "distance") -> dict[str, float]:
    """Agreement with the experts, and drift in SD when each learner has 5 sentences in place of 20."""
    learners, natives = harness.wav_copy(data / "learners"), harness.wav_copy(data / "natives")
    scarce = first_sentences(learners, 5, work / "five")
    full, few = (
        distances(harness.run("analyze", corpus, natives, *options, output=work / "accent"), column)
        for corpus in (learners, scarce)
    )
    to_natives = [matrix.loc[names(learners), names(natives)].mean(axis=1) for matrix in (full, few)]
    among = [matrix.loc[names(learners), names(learners)].stack() for matrix in (full, few)]
    experts, groups = (
        harness.expert_accuracy(data),
        harness.table(learners / "speakers.csv").set_index("speaker").group,
    )
    return {
        "r": to_natives[0].corr(experts),
        # The distance by accent was chosen on every second learner, starting with the first.
        "r, held out": to_natives[0].iloc[1::2].corr(experts),
        **{f"r, {group}": part.corr(experts) for group, part in to_natives[0].groupby(groups)},
        "r, 5 sentences": to_natives[1].corr(experts),
        "drift to natives": (to_natives[1] - to_natives[0]).mean() / to_natives[0].std(),
        "drift among learners": (among[1] - among[0]).mean() / among[0].std(),
    }


def changed_copy(corpus: Path, speakers: list[str], change: Change, copy: Path) -> Path:
    for speaker in speakers:
        for path in sorted((corpus / speaker).glob("*.wav")):
            samples = soundfile.read(path, dtype="float32")[0]
            changed = change(samples)
            stretch, target = len(changed) / len(samples), copy / f"{speaker}-copy" / path.name
            tiers = harness.read_tiers(path.with_suffix(".TextGrid"))
            stretched = {
                name: [(a * stretch, b * stretch, label) for a, b, label in tier]
                for name, tier in tiers.items()
            }
            harness.write_tiers(target.with_suffix(".TextGrid"), stretched)
            soundfile.write(target, changed, 16_000, subtype="FLOAT")
    return copy


def with_noise(samples: np.ndarray) -> np.ndarray:
    return samples + 0.1 * samples.std() * np.random.default_rng(0).normal(size=len(samples))


def with_echo(samples: np.ndarray) -> np.ndarray:
    """A tail that falls by 60 dB in 0.6 s, and is as strong as the direct sound."""
    tail = np.random.default_rng(0).normal(size=9600) * np.logspace(0, -3, 9600)
    return (samples + scipy.signal.oaconvolve(samples, tail / np.linalg.norm(tail))[: len(samples)]) / 2


def telephone(samples: np.ndarray) -> np.ndarray:
    return scipy.signal.sosfilt(
        scipy.signal.ellip(6, 0.5, 70, [300, 3400], "bandpass", fs=16_000, output="sos"), samples
    )


CHANGES: dict[str, Change] = {
    # A tilt, and a broad peak of about 10 dB near 2 kHz.
    "equaliser": lambda samples: scipy.signal.lfilter([0.3, -0.15], [1, -1.0, 0.5], samples),
    "speed × 1.2": lambda samples: scipy.signal.resample_poly(samples, 5, 6),
    "noise at 20 dB": with_noise,
    "telephone": telephone,
    "echo of 0.6 s": with_echo,
    "clipping": lambda samples: np.clip(8 * samples / np.abs(samples).max(), -1, 1),
}


def invariance(data: Path, work: Path, change: str, step: int = 1) -> dict[str, float]:
    """How far a change moves a native's edges, as a share of the difference between two natives."""
    natives = harness.wav_copy(data / "natives")
    speakers = names(natives)[::step]
    copies = changed_copy(natives, speakers, CHANGES[change], work / change)
    output = harness.run("analyze", natives, copies, output=work / "invariance")
    contrasts = harness.table(output / "contrasts.csv")
    features = harness.table(output / "tokens.csv").set_index(["speaker", "phone"]).filter(regex=r"^c\d")
    by_speaker = features.groupby("speaker")
    normalised = (features - by_speaker.transform("mean")) / by_speaker.transform("std")

    def share(rows: pd.DataFrame) -> float:
        def apart(a: str, b: str) -> float:
            return np.sqrt(((rows.loc[a] - rows.loc[b]) ** 2).mean())

        between = [apart(a, b) for a in speakers for b in names(natives) if a != b]
        return np.mean([apart(speaker, f"{speaker}-copy") for speaker in speakers]) / np.mean(between)

    nearest = distances(output, "structure_distance")[names(natives)].idxmin(axis=1)
    return {
        "structure": share(
            contrasts.pivot(index="speaker", columns=["phone_a", "phone_b"], values="distance")
        ),
        "normalised phone means": share(normalised.groupby(["speaker", "phone"]).mean().unstack()),
        "copy nearest its original": np.mean([nearest[f"{speaker}-copy"] == speaker for speaker in speakers]),
    }


if __name__ == "__main__":
    data, work = harness.data_folder(__doc__), harness.WORK / "structure"
    recipes = {
        "distance": accent(data, work),
        "structure_distance": accent(data, work, column="structure_distance"),
        "paper": accent(data, work, "--method", "paper"),
    }
    print(pd.DataFrame(recipes).round(2))
    print(pd.DataFrame({change: invariance(data, work, change) for change in CHANGES}).round(2))
