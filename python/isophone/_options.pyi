"""Types of each command's keyword arguments. Their defaults and help come from the Rust settings."""

from collections.abc import Iterable
from os import PathLike
from typing import Literal, TypeAlias, TypedDict

from isophone._results import AcousticModel, Basis

_Path: TypeAlias = str | PathLike[str]
_Names: TypeAlias = str | Iterable[str]
_Band: TypeAlias = Literal["wide", "telephone"]
_Ranges: TypeAlias = str | Iterable[float | str | tuple[float, float]]

class Running(TypedDict, total=False):
    threads: int | None
    seed: int
    quiet: bool

class _Corpus(Running, total=False):
    speaker_from: str | None
    speakers: _Names
    labels: _Path | None
    tier: str | int | None
    word_tier: str | int | None
    channel: int | None
    text: str | None
    prompts: _Path | None

class _Basis(TypedDict, total=False):
    basis: _Path | Basis | None
    band: _Band | None

class _Encoder(TypedDict, total=False):
    encoder: _Path | None

class _Model(TypedDict, total=False):
    model: _Path | AcousticModel | None
    dictionary: _Path | None

class Analyze(_Corpus, _Basis, _Model, total=False):
    method: Literal["default", "paper"]
    mixtures: int
    features: _Path
    frame_rate: float
    dimensions: int | None
    phones: _Names
    contexts: Literal["matched", "pooled"] | None
    stressed_only: bool
    keep_stress: bool
    recode: _Path | None
    speaker_column: str | None
    phone_column: str | None
    columns: _Names
    token_column: str | None
    word_column: str | None
    group_by: str | None
    covariates: _Names
    split_by: str | None
    show: _Names
    with_audio: bool
    all_figures: bool
    figure_width: float | None
    chart_units: Literal["hz", "lobanov", "nearey"] | None
    ipa: bool

class Features(Running, _Basis, _Encoder, total=False):
    kind: Literal["intrinsic", "fourier", "mel", "mfcc", "formants", "pitch"]
    dimensions: int | None

class Spectrogram(Features, _Corpus, total=False):
    format: Literal["npy", "csv"]
    plot: bool
    plot_start: float
    plot_seconds: float
    figure_width: float | None

class Fit(_Corpus, _Encoder, total=False):
    layers: int | Iterable[int]
    teacher: _Path | Basis | None
    method: Literal["pairs", "paper"]
    kernel: Literal["gaussian", "linear"] | None
    smoothness: float | None
    neighbours: int | None
    landmarks: int | None
    dimensions: int | None
    band: _Band | None

class Evaluate(_Corpus, _Basis, _Encoder, total=False):
    layers: int | Iterable[int]
    dimensions: int | Iterable[int]
    features: _Names

class Align(_Corpus, _Model, total=False):
    same_vowels: bool
    force: bool

class Train(_Corpus, total=False):
    dictionary: _Path | None
    spelling: bool
    scores: _Path | None
    epochs: float

class Assess(_Corpus, _Model, total=False):
    reference: _Path | None
    with_audio: bool

class Recognize(_Corpus, _Basis, _Encoder, total=False):
    examples: _Path | Iterable[_Path]
    example_speakers: _Names
    method: Literal["dtw", "structure", "paper"]
    save_examples: _Path | None
    force: bool

class Search(_Corpus, _Basis, _Encoder, total=False):
    examples: _Path | Iterable[_Path]
    hits: int
    min_score: float

class Utterance(_Corpus, total=False):
    events: int
    start: float
    seconds: float

class _Tract(Running, total=False):
    lengths: float | Iterable[float]
    areas: float | Iterable[float]
    preset: str | None
    length: float | None

class TubeFormants(_Tract, total=False):
    no_radiation: bool
    tissue_losses: bool
    highest: float

class TubeSay(_Tract, total=False):
    pitch: float
    seconds: float

class TubeManifold(Running, total=False):
    lengths: _Ranges
    areas: _Ranges
    sections: int | None
    samples: int
    no_radiation: bool
