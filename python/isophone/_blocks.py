"""The building blocks of the commands, as functions of arrays."""

from __future__ import annotations

import math
import operator
import os
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

import numpy as np

from isophone import _arrays, _native
from isophone._arrays import floats
from isophone._errors import FileWarning, SettingError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from isophone._call import StrPath

Metric = Literal["cosine", "euclidean"]

RATE = 16_000
"""The sample rate, in Hz, of :func:`read_audio` and :func:`isophone.tube.say`."""


def read_audio(
    path: StrPath, *, start: float = 0.0, end: float = math.inf, channel: int | None = None
) -> NDArray[np.float32]:
    """Read a recording in any format as the commands hear it: mono, at 16 kHz, with full scale at ±1.

    Parameters
    ----------
    start, end : float
        The part to read, in seconds.
    channel : int, optional
        One channel, counted from 1. By default they are mixed.
    """
    if not 0 <= start < end:
        raise SettingError(f"start is {start} and end is {end}, but they must rise from 0")
    if channel is not None and channel < 1:
        raise SettingError(f"channel is {channel}, but counts from 1")
    index = None if channel is None else channel - 1
    samples, messages = _native.read_audio(os.path.expanduser(path), (start, end), index)
    for message in messages:
        warnings.warn(f"{path}: {message}", FileWarning, stacklevel=2)
    return samples


def hidden_states(
    samples: ArrayLike, encoder: StrPath, layers: int | Iterable[int] = (), *, threads: int | None = None
) -> NDArray[np.float32]:
    """The outputs of some layers of Whisper's encoder, side by side, with frame i centred on 20 i ms.

    Parameters
    ----------
    samples : array of shape (samples,)
        Up to 30 s at 16 kHz, as from :func:`read_audio`. They are not scaled or padded.
    encoder : {"whisper-base", "whisper-small", "whisper-tiny"} or path
        A named one is downloaded once.
    layers : int or ints, optional
        Counted from 1. By default, the two that a basis reads.
    """
    signal, _ = _arrays.signal(samples, RATE)
    chosen = [operator.index(layer) for layer in (layers if isinstance(layers, Iterable) else [layers])]
    if any(layer < 1 for layer in chosen):
        raise SettingError(f"layers is {chosen}, but they count from 1")
    return _native.hidden_states(signal, os.path.expanduser(encoder), chosen, threads)


def bhattacharyya(
    means: ArrayLike, covariances: ArrayLike, *, threads: int | None = None
) -> NDArray[np.float64]:
    """The Bhattacharyya distance between every two of n Gaussians, in nats.

    It is unchanged when one invertible affine map is applied to all of them.

    Parameters
    ----------
    means : array of shape (n, d)
    covariances : array of shape (n, d, d)
        Each symmetric and positive definite.

    Returns
    -------
    ndarray of shape (n, n)

    Examples
    --------
    >>> bhattacharyya([[0.0], [2.0]], [[[1.0]], [[1.0]]])
    array([[0. , 0.5],
           [0.5, 0. ]])
    """
    return _native.bhattacharyya(
        floats(means, "means", ("n", "d"), np.float64),
        floats(covariances, "covariances", ("n", "d", "d"), np.float64),
        threads,
    )


def _frames(values: ArrayLike, name: str) -> NDArray[np.float32]:
    return floats(values, name, ("frames", "dimensions"), np.float32)


def dtw(first: ArrayLike, second: ArrayLike, *, metric: Metric = "cosine") -> float:
    """The distance between two sequences of shape (frames, dimensions), by dynamic time warping.

    Parameters
    ----------
    metric : {"cosine", "euclidean"}
        ``"cosine"`` sums 1 − cos along the best path, and divides by the sum of the two lengths.
        ``"euclidean"`` is the square root of the summed squared distances.

    Examples
    --------
    >>> dtw([[0.0], [1.0], [4.0]], [[0.0], [0.0], [1.0], [7.0]], metric="euclidean")
    3.0
    """
    return float(
        _native.dtw_distances([_frames(first, "first")], [_frames(second, "second")], metric, 1)[0, 0]
    )


def dtw_path(first: ArrayLike, second: ArrayLike, *, metric: Metric = "cosine") -> NDArray[np.intp]:
    """The best path of :func:`dtw`, of shape (steps, 2): a frame of ``first`` and a frame of ``second``."""
    return np.array(_native.dtw_path(_frames(first, "first"), _frames(second, "second"), metric), np.intp)


def dtw_distances(
    sequences: Iterable[ArrayLike],
    others: Iterable[ArrayLike] | None = None,
    *,
    metric: Metric = "cosine",
    threads: int | None = None,
) -> NDArray[np.float32]:
    """:func:`dtw` from each of n ``sequences`` to each of m ``others``, or to each other: shape (n, m).

    It warps many pairs at once, and is far quicker than a loop.
    """
    rows = [_frames(sequence, f"sequences[{index}]") for index, sequence in enumerate(sequences)]
    columns = (
        None if others is None else [_frames(other, f"others[{index}]") for index, other in enumerate(others)]
    )
    return _native.dtw_distances(rows, columns, metric, threads)


def nearest_neighbors(
    points: ArrayLike, n_neighbors: int = 10, *, queries: ArrayLike | None = None, threads: int | None = None
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The exact nearest ``points`` to each of ``queries`` or, without them, to each other.

    Parameters
    ----------
    points : array of shape (n, d)
    queries : array of shape (m, d), optional

    Returns
    -------
    distances, indices : ndarray of shape (m, n_neighbors)
        Euclidean, nearest first. Without ``queries``, a point is not its own neighbour.
    """
    if operator.index(n_neighbors) < 1:
        raise SettingError(f"n_neighbors is {n_neighbors}, but must be at least 1")
    asked = None if queries is None else floats(queries, "queries", ("m", "d"), np.float32)
    return _native.neighbours(floats(points, "points", ("n", "d"), np.float32), asked, n_neighbors, threads)
