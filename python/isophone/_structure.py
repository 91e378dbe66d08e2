"""One speaker's structure, from any labelled frames or measurements."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from isophone import _native
from isophone._arrays import floats
from isophone._errors import DataError, SettingError

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

    from isophone._figure import Figure


@dataclass(frozen=True, repr=False)
class Structure:
    """The distances between one speaker's phones. No invertible affine map of the frames changes them.

    Make one with :func:`structure`.
    """

    _packed: bytes
    _system: bytes | None = None

    @property
    def phones(self) -> list[str]:
        """In sorted order."""
        return _native.structure_parts(self._packed)[0]

    @property
    def tokens(self) -> dict[str, int]:
        """The number of tokens of each phone."""
        phones, tokens, _ = _native.structure_parts(self._packed)
        return dict(zip(phones, tokens, strict=True))

    @property
    def edges(self) -> pd.DataFrame:
        """Phones × phones: the ``distance`` of ``contrasts.csv``, or NaN where it cannot be estimated."""
        import pandas as pd

        phones, _, edges = _native.structure_parts(self._packed)
        return pd.DataFrame(edges, index=phones, columns=phones)

    @property
    def contrasts(self) -> pd.DataFrame:
        """The speaker's rows of ``contrasts.csv``: each pair's distance, interval, test and verdict."""
        if self._system is None:
            raise DataError("a group's mean has edges, but no contrasts")
        return _native.system_contrasts(self._system)

    def distance(self, other: Structure) -> float:
        """The RMS difference of the edges that both have, less what sampling explains. NaN if there are none."""
        return _native.compare_structures(self._packed, other._packed)[0]

    def correlation(self, other: Structure) -> float:
        """The weighted correlation of the edges that both have."""
        return _native.compare_structures(self._packed, other._packed)[1]

    def tree(self) -> Figure:
        """The phones' tree, by Ward linkage."""
        return _native.structure_tree(self._packed)

    @staticmethod
    def mean(members: Iterable[Structure]) -> Structure:
        """A group's structure: each edge's mean, weighted by the tokens behind it."""
        packed = [member._packed for member in members]
        if not packed:
            raise DataError("a group needs at least one member")
        return Structure(_native.mean_structure(packed))

    def __repr__(self) -> str:
        return f"<Structure of {len(self.phones)} phones and {sum(self.tokens.values())} tokens>"

    def _repr_html_(self) -> str:
        return self.edges.to_html(float_format="{:.2f}".format, na_rep="")


def structure(
    tokens: ArrayLike | Iterable[ArrayLike],
    phones: Iterable[str],
    *,
    durations: ArrayLike | None = None,
    words: Iterable[object] | None = None,
    previous: Iterable[object] | None = None,
    next: Iterable[object] | None = None,
    method: Literal["default", "paper"] = "default",
    mixtures: int = 1,
) -> Structure:
    """One speaker's structure from their tokens, as :func:`analyze` computes it.

    Parameters
    ----------
    tokens : array of shape (n, d), or n arrays of shape (frames, d)
        One row of measurements for each token, or each token's frames in order of time.
    phones : n labels
        Each label stays whole. To compare like with like, pass the ``category`` column of ``tokens.csv``.
    durations : n positive numbers, optional
        In any unit. By default, each token's number of frames.
    words, previous, next : n labels, optional
        Each token's word and neighbouring phones, whose effects are then allowed for.
    method : {"default", "paper"}
        ``"default"`` removes the bias of small samples. ``"paper"`` is Minematsu's recipe as published.
    mixtures : int
        Above 1, the most Gaussians with which each phone's frames are modelled.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> formants = np.repeat([[300, 2300], [700, 1200], [320, 900]], 20, axis=0) + rng.normal(0, 50, (60, 2))
    >>> phones = np.repeat(["i", "a", "u"], 20)
    >>> adult, child = structure(formants, phones), structure(1.3 * formants + 40, phones)
    >>> np.allclose(adult.edges, child.edges)
    True
    """
    if method not in ("default", "paper"):
        raise SettingError(f"method is {method!r}, but must be 'default' or 'paper'")
    listed = np.asarray(tokens) if hasattr(tokens, "__array__") else tokens
    if not isinstance(listed, Iterable) or getattr(listed, "ndim", 2) < 2:
        raise DataError("tokens must have shape (n, d), or be n arrays of shape (frames, d)")
    parts = [
        floats(np.atleast_2d(token), f"tokens[{index}]", ("frames", "d"), np.float64)
        for index, token in enumerate(listed)
    ]
    labels = [str(phone) for phone in phones]
    if len(parts) != len(labels) or not parts:
        raise DataError(f"there are {len(parts)} tokens and {len(labels)} phones; each token needs one")
    if len(widths := {part.shape[1] for part in parts}) > 1:
        raise DataError(f"the tokens differ in their dimensions: {sorted(widths)}")
    lengths = [len(part) for part in parts]
    times = np.asarray(lengths if durations is None else durations, np.float64)
    if times.shape != (len(parts),) or not (np.isfinite(times) & (times > 0)).all():
        raise DataError(f"durations must be {len(parts)} positive numbers, one for each token")
    context = {"previous": previous, "next": next, "words": words}
    texts = zip(labels, *(_labels(name, given, len(parts)) for name, given in context.items()), strict=True)
    described = list(zip(lengths, times.tolist(), texts, strict=True))
    return Structure(*_native.structure_of(np.concatenate(parts), described, method == "paper", mixtures))


def _labels(name: str, given: Iterable[object] | None, count: int) -> list[str]:
    """A missing label, which pandas reads as NaN, is empty."""
    listed = [None] * count if given is None else list(given)
    labels = [
        "" if str(label) in ("None", "nan", "<NA>") and not isinstance(label, str) else str(label)
        for label in listed
    ]
    if len(labels) != count:
        raise DataError(f"there are {count} tokens and {len(labels)} of {name}; each token needs one")
    return labels
