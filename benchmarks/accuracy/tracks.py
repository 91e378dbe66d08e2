"""Formants and pitch beside Praat's: on Hillenbrand's vowels, on tube speech and on connected speech.

The trackers' constants were set on every third speaker of `vowels` and `natives`, from the first, and on tube
speech from another seed. Only the other speakers are reported.
"""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
import soundfile

import isophone
from benchmarks import harness, tube_speech

FORMANTS = ["F1", "F2", "F3"]
CEILINGS = {"man": 5000, "woman": 5500, "boy": 6500, "girl": 6500, "child": 6500}
# The ranges that Praat's manual suggests for each voice.
PITCH_RANGES = {
    "man": (75, 300),
    "woman": (100, 500),
    "boy": (100, 600),
    "girl": (100, 600),
    "child": (100, 600),
}
# Praat is timed on one recording in this many, already decoded.
SPEED_STEP = 10
PERCENTS = [20, 50, 80]
# A vowel's pitch was measured at its steady state, whose time is not given.
STEADY_PERCENTS = [20, 30, 40, 50, 60]


def unseen(corpus: Path) -> list[str]:
    return [name for place, name in enumerate(harness.speakers_of(corpus)) if place % 3]


def analysed(corpus: Path, name: str, table: str) -> pd.DataFrame:
    output = harness.WORK / "tracks" / name
    harness.run("analyze", corpus, "--speakers", ",".join(unseen(corpus)), output=output)
    return harness.table(output / table)


def praat_formants(
    sound: parselmouth.Sound, ceiling: float, times: np.ndarray, count: float = 5
) -> np.ndarray:
    track = sound.to_formant_burg(maximum_formant=ceiling, max_number_of_formants=count)
    inside = np.clip(times, track.x1, track.xs()[-1])
    return np.array([[track.get_value_at_time(number, moment) for number in (1, 2, 3)] for moment in inside])


def praat_pitch(
    sound: parselmouth.Sound, times: np.ndarray, limits: tuple[int, int] = (75, 600)
) -> np.ndarray:
    track = sound.to_pitch_ac(time_step=0.01, pitch_floor=limits[0], pitch_ceiling=limits[1])
    hertz = track.selected_array["frequency"]
    nearest = np.clip(np.round((times - track.x1) / track.dx).astype(int), 0, len(hertz) - 1)
    return np.where(hertz > 0, hertz, np.nan)[nearest]


def missed(found: np.ndarray, known: np.ndarray, share: float) -> np.ndarray:
    """100 where a value is missing or off by over this share, and NaN where the right one is unknown."""
    return np.where(np.isnan(known), np.nan, 100.0 * ~(np.abs(found / known - 1) <= share))


def vowel_tokens(data: Path, corpus: Path) -> Iterator[tuple[str, str, parselmouth.Sound, float, float]]:
    """Each unseen speaker's tokens: its file, the group, the sound, and the vowel's start and length."""
    groups = harness.table(data / "vowels/speakers.csv").set_index("speaker").group
    for file, path in harness.recordings(corpus).items():
        if path.parent.name in unseen(corpus):
            start, end, _ = harness.read_tiers(path.with_suffix(".TextGrid"))["phones"][0]
            yield file, groups[path.parent.name], parselmouth.Sound(str(path)), start, end - start


def vowel_errors(data: Path) -> tuple[pd.DataFrame, pd.Series]:
    """By method, in per cent: formants that are off by over 10%, and wrong pitches."""
    tracks = (
        analysed(data / "vowels", "vowels", "vowel_tracks.csv").set_index(["file", "percent"]).sort_index()
    )
    known = harness.table(data / "vowel-formants.csv").set_index(["token", "percent"])[FORMANTS]
    known = known.apply(pd.to_numeric, errors="coerce").sort_index()
    steady = harness.table(data / "vowel-pitch.csv").set_index("token").f0
    formants, pitches = [], []
    for file, group, sound, start, length in vowel_tokens(data, data / "vowels"):
        token, times = Path(file).name, start + length * np.array(PERCENTS) / 100
        alone = isophone.spectrogram(sound.values[0], rate=16_000, kind="formants")
        methods = {
            "isophone": tracks.loc[file].loc[PERCENTS, FORMANTS].to_numpy(),
            "isophone, each word alone": np.asarray(alone)[(100 * times).astype(int)],
            "Praat, told the group": praat_formants(sound, CEILINGS[group], times),
        }
        right = known.loc[token].loc[PERCENTS].to_numpy()
        formants += [
            (name, group, *row) for name, found in methods.items() for row in missed(found, right, 0.1)
        ]
        times = start + length * np.array(STEADY_PERCENTS) / 100
        alone = isophone.spectrogram(sound.values[0], rate=16_000, kind="pitch")
        methods = {
            "isophone": tracks.loc[file].loc[STEADY_PERCENTS, "f0"].to_numpy(),
            "isophone, each word alone": np.asarray(alone)[(100 * times).astype(int), 0],
            "Praat": praat_pitch(sound, times),
            "Praat, told the group": praat_pitch(sound, times, PITCH_RANGES[group]),
        }
        pitches += [
            (name, missed(found, steady.get(token, np.nan), 0.2).mean()) for name, found in methods.items()
        ]
    errors = pd.DataFrame(formants, columns=["method", "group", *FORMANTS])
    errors["all"] = errors[FORMANTS].mean(axis=1)
    by_group = errors.pivot_table("all", "method", "group")
    overall = errors.groupby("method").mean(numeric_only=True)
    return overall.join(by_group), pd.DataFrame(pitches).groupby(0)[1].mean()


def on_vowels(data: Path) -> None:
    formants, pitches = vowel_errors(data)
    print("Formants off by over 10% (%)", formants.round(2), "Wrong pitch (%)", pitches.round(2), sep="\n")


def on_tube_speech(_: Path) -> None:
    random, rows = np.random.default_rng(1), []
    for voice in list(tube_speech.VOICES) * 10:
        spoken = tube_speech.utterance(voice, random)
        times, is_voiced = (np.arange(len(spoken.pitch)) + 0.5) / 100, ~np.isnan(spoken.pitch)
        is_inside = is_voiced & np.roll(is_voiced, 2) & np.roll(is_voiced, -2)
        conditions = {
            "clean": tube_speech.with_noise(spoken.samples, 40, random),
            "white noise, 10 dB": tube_speech.with_noise(spoken.samples, 10, random),
            "pink noise, 10 dB": tube_speech.with_noise(spoken.samples, 10, random, pink=True),
            "pink noise, 0 dB": tube_speech.with_noise(spoken.samples, 0, random, pink=True),
            "telephone": tube_speech.by_telephone(tube_speech.with_noise(spoken.samples, 25, random)),
        }
        for condition, samples in conditions.items():
            sound = parselmouth.Sound(samples, tube_speech.RATE)
            ours = [
                np.asarray(isophone.spectrogram(samples, rate=16_000, kind=kind))
                for kind in ("pitch", "formants")
            ]
            praats = [praat_pitch(sound, times), praat_formants(sound, CEILINGS[voice], times)]
            for method, (pitch, formants) in {"isophone": ours, "Praat": praats}.items():
                wrong = np.where(
                    is_voiced, missed(pitch.ravel(), spoken.pitch, 0.2), 100 * ~np.isnan(pitch.ravel())
                )
                off = missed(formants, spoken.formants, 0.1)[is_inside].mean(axis=0)
                rows.append((condition, method, wrong.mean(), *off))
    errors = pd.DataFrame(rows, columns=["condition", "method", "pitch", *FORMANTS])
    print(
        "Tube speech: wrong frames (%)",
        errors.groupby(["condition", "method"], sort=False).mean().round(1),
        sep="\n",
    )


def on_telephone(data: Path) -> None:
    def narrow(copy: Path) -> None:
        for path in harness.recordings(data / "vowels").values():
            (copy / path.parent.name).mkdir(exist_ok=True)
            target = copy / path.parent.name / f"{path.stem}.wav"
            soundfile.write(
                target, tube_speech.by_telephone(soundfile.read(path)[0])[::2], 8000, subtype="ULAW"
            )
            target.with_suffix(".TextGrid").write_bytes(path.with_suffix(".TextGrid").read_bytes())

    corpus = harness.built_once(harness.WORK / "telephone-vowels", narrow)
    found = analysed(corpus, "telephone", "vowels.csv").set_index("file")[FORMANTS]
    known = harness.table(data / "vowel-formants.csv").query("percent == 50").set_index("token")[FORMANTS]
    known, rows = known.apply(pd.to_numeric, errors="coerce"), []
    for file, group, sound, start, length in vowel_tokens(data, corpus):
        praat = praat_formants(
            sound, 4000, np.array([start + length / 2]), 5 * 4000 / CEILINGS[group] // 0.5 / 2
        )
        for method, hertz in {
            "isophone": found.loc[file].to_numpy(),
            "Praat, told the group": praat[0],
        }.items():
            rows.append((method, *missed(hertz, known.loc[Path(file).name].to_numpy(), 0.1)[:2]))
    print(
        "Telephone: off by over 10% (%)",
        pd.DataFrame(rows, columns=["method", "F1", "F2"]).groupby("method").mean().round(1),
    )


def speed(data: Path) -> None:
    for corpus in (data / "natives", harness.wav_copy(data / "natives")):
        command = [harness.ISOPHONE, "analyze", corpus, "--threads", "1", "-q", "-o"]
        ours = min(
            harness.measure(*command, harness.clear(harness.WORK / "tracks/speed")).cpu_seconds
            for _ in range(3)
        )
        paths = list(harness.recordings(corpus).values())
        sounds = [parselmouth.Sound(*soundfile.read(path)) for path in paths[::SPEED_STEP]]
        start = time.process_time()
        for sound in sounds:
            sound.to_formant_burg()
            sound.to_pitch_ac()
        share = sum(sound.duration for sound in sounds) / sum(soundfile.info(path).duration for path in paths)
        praat = (time.process_time() - start) / share
        print(
            f"{paths[0].suffix}: analyze {ours:.2f} s, Praat's tracks {praat:.0f} s of processor time: {praat / ours:.1f} ×"
        )


def on_connected_speech(data: Path) -> None:
    vowels = analysed(data / "natives", "natives", "vowels.csv")
    print(f"Suspect tokens: {100 * vowels.suspect.mean():.1f}%")
    plain, paths = vowels[vowels.category == vowels.phone].copy(), harness.recordings(data / "natives")
    is_low = vowels.groupby("speaker").f0.median() < 160
    for file, tokens in plain.groupby("file"):
        ceiling = CEILINGS["man" if is_low[tokens.speaker.iloc[0]] else "woman"]
        samples, rate = soundfile.read(paths[file])
        times = ((tokens.start + tokens.end) / 2).to_numpy()
        plain.loc[tokens.index, ["P1", "P2", "P3"]] = praat_formants(
            parselmouth.Sound(samples, rate), ceiling, times
        )
    common = plain.groupby(["speaker", "category"]).filter(lambda tokens: len(tokens) >= 10)
    medians = common.groupby(["speaker", "category"])[[*FORMANTS, "P1", "P2", "P3"]].median()
    for ours, praats in zip(FORMANTS, ["P1", "P2", "P3"], strict=True):
        gaps = 100 * (medians[ours] / medians[praats] - 1).abs()
        print(
            f"{ours} of {len(gaps)} vowels: {gaps.median():.1f}% from Praat's median; {100 * (gaps < 10).mean():.0f}% within 10%"
        )


PARTS = {
    "vowels": on_vowels,
    "tube": on_tube_speech,
    "telephone": on_telephone,
    "natives": on_connected_speech,
    "speed": speed,
}

if __name__ == "__main__":
    folder, parts = harness.selected(__doc__, PARTS)
    for part in parts:
        PARTS[part](folder)
