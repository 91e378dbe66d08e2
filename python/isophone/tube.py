"""The vocal tract as a chain of tubes. Lengths are in cm and areas in cm², glottis first."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from isophone import _native
from isophone._arrays import floats
from isophone._call import call, settings_json, takes_options
from isophone._results import Manifold

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    from isophone import _options
    from isophone._call import StrPath

__all__ = ["formants", "manifold", "response", "say"]


@takes_options("tube formants")
def formants(**options: Unpack[_options.TubeFormants]) -> pd.DataFrame:
    """A tract's resonances: ``frequency`` and ``bandwidth`` in Hz, one row for each from F1 up.

    Examples
    --------
    >>> formants(lengths=[17.7], areas=[4], no_radiation=True).frequency.round().tolist()[:3]
    [500.0, 1500.0, 2500.0]
    """
    table: pd.DataFrame = call("tube formants", options)["formants"]
    return table.set_axis([f"F{number + 1}" for number in range(len(table))])


@takes_options("tube formants")
def response(frequencies: ArrayLike, **options: Unpack[_options.TubeFormants]) -> NDArray[np.complex128]:
    """Flow at the lips over flow at the glottis, at each of ``frequencies`` in Hz. Its peaks are the formants."""
    settings = settings_json("tube formants", options)
    return _native.tube_response(floats(frequencies, "frequencies", ("n",), np.float64), settings)


@takes_options("tube say")
def say(*, output: StrPath | None = None, **options: Unpack[_options.TubeSay]) -> NDArray[np.float32]:
    """Speak a vowel: samples at 16 kHz, with full scale at ±1. ``output`` names a new WAV file for them.

    Examples
    --------
    >>> say(preset="i", length=14, pitch=220, seconds=0.5).shape
    (8000,)
    """
    samples: NDArray[np.float32] = call("tube say", options, output=output)["samples"]
    return samples


@takes_options("tube manifold")
def manifold(*, output: StrPath | None = None, **options: Unpack[_options.TubeManifold]) -> Manifold:
    """Measure how few dimensions the spectra of a family of tracts have. A range is a pair, as ``(7, 9)``."""
    return Manifold(**call("tube manifold", options, output=output))
