"""Users' arrays in the one layout that the Rust code takes."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isophone._errors import DataError

_Float = TypeVar("_Float", np.float32, np.float64)


def floats(values: ArrayLike, name: str, axes: tuple[str, ...], dtype: type[_Float]) -> NDArray[_Float]:
    """A C-ordered array with these axes, copied only if it must be. Rust checks that it is finite."""
    array = np.asarray(values)
    if array.dtype.kind not in "biufO":
        raise DataError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim != len(axes) or array.size == 0:
        raise DataError(f"{name} has shape {array.shape}, but must be ({', '.join(axes)}) and not empty")
    with np.errstate(over="ignore"):
        return np.require(array, dtype=dtype, requirements=["C", "A"])


def signal(samples: ArrayLike, rate: float | None) -> tuple[NDArray[np.float32], int]:
    """Mono samples at full scale ±1, and their rate. Integers are PCM, as ``scipy.io.wavfile`` gives them."""
    array: NDArray[Any] = np.asarray(samples)
    if array.ndim == 2:
        raise DataError(
            f"samples has shape {array.shape}, but must have one axis; pick a channel, or take their mean"
        )
    converted = floats(array, "samples", ("samples",), np.float32)
    if rate is None:
        raise DataError("samples need their rate in Hz, as in rate=16000")
    if not (0 < rate < 2**32 and rate == int(rate)):
        raise DataError(f"rate is {rate}, but must be a whole number of Hz")
    if array.dtype.kind in "iu":
        if array.dtype.itemsize > 4:
            raise DataError(
                f"{array.dtype} samples have no usual full scale; give int16, or floats within ±1"
            )
        half_range = 2.0 ** (8 * array.dtype.itemsize - 1)
        converted *= np.float32(1 / half_range)
        if array.dtype.kind == "u":
            converted -= 1
    return converted, int(rate)
