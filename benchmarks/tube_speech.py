"""Speech from the tube model, whose pitch, voicing and formants are known."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

from isophone import tube

RATE = 16_000
HOP = 160
VOWELS = ["iy", "ih", "ey", "eh", "ae", "aa", "ao", "ow", "uh", "uw", "ah", "schwa"]
# The ranges of tract length in cm and of usual pitch in Hz.
VOICES = {
    "man": ((16.0, 19.0), (75, 150)),
    "woman": ((13.8, 15.8), (160, 260)),
    "child": ((11.0, 13.8), (220, 380)),
}
RESPONSE_LENGTH = 1024


@dataclass
class Utterance:
    samples: np.ndarray
    # At each 10 ms frame, and NaN where there is no vowel: the pitch, and F1 to F3.
    pitch: np.ndarray
    formants: np.ndarray


def glottal_source(pitch: np.ndarray, random: np.random.Generator, open_share: float, breath: float):
    """The slope of the glottal flow, with 1% of jitter and 5% of shimmer."""
    cycle = np.cumsum(pitch / RATE).astype(int)
    turns = np.cumsum(pitch * (1 + 0.01 * random.normal(size=cycle[-1] + 1))[cycle] / RATE)
    opening = np.minimum(turns % 1 / open_share, 1)
    strength = (1 + 0.05 * random.normal(size=int(turns[-1]) + 1))[turns.astype(int)]
    flow = strength * 6.75 * opening**2 * (1 - opening)
    slope = np.diff(flow, prepend=0) * open_share * RATE / (6.75 * pitch)
    return slope + breath * (0.5 + flow) * random.normal(size=len(flow))


def through_tract(source: np.ndarray, vowel: str, length: float) -> np.ndarray:
    # The losses are not quite causal, so the response is delayed while it is applied.
    delay = 16
    hertz = np.fft.rfftfreq(RESPONSE_LENGTH, 1 / RATE)
    response = np.roll(
        np.fft.irfft(tube.response(hertz, preset=vowel, length=length, tissue_losses=True)), delay
    )
    return signal.fftconvolve(source, response)[delay:][: len(source)]


def utterance(voice: str, random: np.random.Generator, syllables: int = 12) -> Utterance:
    """Vowels with gliding pitch and varied loudness, between hisses and pauses."""
    length, usual = (random.uniform(*limits) for limits in VOICES[voice])
    open_share, breath = random.uniform(0.4, 0.8), random.uniform(0.005, 0.05)
    sounds, pitches, formants = [], [], []
    for vowel in random.choice(VOWELS, syllables):
        gap, frames = random.integers(5, 20), random.integers(8, 30)
        band = signal.butter(2, [random.uniform(500, 3500), 7000], "bandpass", fs=RATE)
        sounds.append(random.choice([0, 0.03]) * signal.lfilter(*band, random.normal(size=gap * HOP)))
        start = usual * 2 ** random.uniform(-0.3, 0.4)
        pitch = np.geomspace(start, start * 2 ** (random.uniform(-2, 2) * frames / 100), frames * HOP)
        sound = through_tract(glottal_source(pitch, random, open_share, breath), vowel, length)
        fade = signal.windows.tukey(len(sound), 2 / frames)
        sounds.append(0.1 * 10 ** random.uniform(-0.6, 0) * fade * sound / sound.std())
        known = tube.formants(preset=vowel, length=length, tissue_losses=True, highest=7000).frequency.iloc[
            :3
        ]
        pitches += [np.full(gap, np.nan), pitch[HOP // 2 :: HOP]]
        formants += [np.full((gap, 3), np.nan), np.tile(known, (frames, 1))]
    pause = np.full((10, 3), np.nan)
    return Utterance(
        np.concatenate([*sounds, np.zeros(len(pause) * HOP)]),
        np.concatenate([*pitches, pause[:, 0]]),
        np.concatenate([*formants, pause]),
    )


def with_noise(samples: np.ndarray, decibels: float, random: np.random.Generator, pink: bool = False):
    """Adds noise at this many decibels below the signal."""
    spectrum = np.fft.rfft(random.normal(size=len(samples)))
    if pink:
        spectrum /= np.sqrt(np.maximum(np.fft.rfftfreq(len(samples), 1 / RATE), 50))
    noise = np.fft.irfft(spectrum, len(samples))
    return samples + noise * samples.std() / noise.std() * 10 ** (-decibels / 20)


def by_telephone(samples: np.ndarray) -> np.ndarray:
    """Keeps 300 to 3400 Hz."""
    return signal.sosfiltfilt(signal.butter(8, [300, 3400], "bandpass", fs=RATE, output="sos"), samples)
