"""Speech analysis that measures what stays the same across speakers.

Each command of the ``isophone`` program is a function here, with its flags as keyword arguments.
"""

from importlib import import_module
from typing import TYPE_CHECKING

# Names load on first use, so that the command never waits for NumPy, nor anyone for scikit-learn.
if TYPE_CHECKING:
    from isophone import tube
    from isophone._blocks import (
        RATE,
        bhattacharyya,
        dtw,
        dtw_distances,
        dtw_path,
        hidden_states,
        nearest_neighbors,
        read_audio,
    )
    from isophone._commands import (
        align,
        analyze,
        assess,
        demo,
        evaluate,
        fit,
        recognize,
        search,
        serve,
        spectrogram,
        train,
        utterance,
    )
    from isophone._errors import (
        DataError,
        FileError,
        FileWarning,
        FormatError,
        IsophoneError,
        MissingFileError,
        ModelError,
        SettingError,
        WorkerError,
    )
    from isophone._estimators import IntrinsicBasis, LaplacianEigenmaps
    from isophone._figure import Figure
    from isophone._native import VERSION as __version__
    from isophone._results import (
        AcousticModel,
        Alignment,
        Analysis,
        Assessment,
        Basis,
        Evaluation,
        Hits,
        Manifold,
        Recognition,
        Result,
        Spectrograms,
        Utterances,
    )
    from isophone._structure import Structure, structure
else:

    def __getattr__(name: str) -> object:
        if name == "tube":
            return import_module("isophone.tube")
        if name == "__version__":
            return import_module("isophone._native").VERSION
        if name in __all__:
            for module in ("_errors", "_blocks", "_structure", "_results", "_commands", "_estimators"):
                names = vars(import_module(f"isophone.{module}"))
                if name in names:
                    return globals().setdefault(name, names[name])
        raise AttributeError(f"module 'isophone' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


__all__ = [
    "RATE",
    "AcousticModel",
    "Alignment",
    "Analysis",
    "Assessment",
    "Basis",
    "DataError",
    "Evaluation",
    "Figure",
    "FileError",
    "FileWarning",
    "FormatError",
    "Hits",
    "IntrinsicBasis",
    "IsophoneError",
    "LaplacianEigenmaps",
    "Manifold",
    "MissingFileError",
    "ModelError",
    "Recognition",
    "Result",
    "SettingError",
    "Spectrograms",
    "Structure",
    "Utterances",
    "WorkerError",
    "__version__",
    "align",
    "analyze",
    "assess",
    "bhattacharyya",
    "demo",
    "dtw",
    "dtw_distances",
    "dtw_path",
    "evaluate",
    "fit",
    "hidden_states",
    "nearest_neighbors",
    "read_audio",
    "recognize",
    "search",
    "serve",
    "spectrogram",
    "structure",
    "train",
    "tube",
    "utterance",
]
