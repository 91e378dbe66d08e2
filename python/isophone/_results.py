"""What the commands return. Every result pickles, and shows itself in a notebook."""

from __future__ import annotations

import html
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from isophone import _native
from isophone._figure import Figure
from isophone._structure import Structure

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import DTypeLike, NDArray


def data_frame(columns: dict[str, Any]) -> pd.DataFrame:
    """A table from Rust, where a text column is its distinct values and an index into them for each row."""
    import pandas as pd

    def text(values: list[str], codes: NDArray[np.uint32]) -> Any:
        # An empty cell is missing, as it is when pandas reads the CSV file. "NA" and "007" stay text.
        return pd.Series([*(value or None for value in values), ""]).array.take(codes.astype(np.intp))

    cells = {name: text(*column) if isinstance(column, tuple) else column for name, column in columns.items()}
    return pd.DataFrame(cells, copy=False)


def _brief(value: object) -> str:
    shape = getattr(value, "shape", None)
    if shape is not None:
        return f"<{type(value).__name__} {' × '.join(map(str, shape))}>"
    if isinstance(value, bytes | list | dict):
        return f"<{type(value).__name__} of {len(value)}>"
    return repr(value)


@dataclass(kw_only=True, repr=False, eq=False)
class Result:
    """What every command returns, besides its own results.

    Attributes
    ----------
    problems : DataFrame
        ``file, problem``: the files that were left out, and why.
    notes : list of str
        What was found and assumed.
    output : Path or None
        Where files were written.
    """

    _problems: list[list[str]]
    notes: list[str]
    output: Path | None

    # The attributes that a notebook shows.
    _shown: ClassVar[tuple[str, ...]] = ()

    @cached_property
    def problems(self) -> pd.DataFrame:
        # Made on request, since importing pandas takes longer than most calls that return arrays.
        import pandas as pd

        return pd.DataFrame(self._problems, columns=["file", "problem"], dtype=str)

    def __repr__(self) -> str:
        names = ["problems", *(field.name for field in fields(self) if not field.name.startswith("_"))]
        return (
            f"{type(self).__name__}({', '.join(f'{name}={_brief(getattr(self, name))}' for name in names)})"
        )

    def _repr_html_(self) -> str:
        parts = [f"<pre style='white-space: pre-wrap'>{html.escape(repr(self))}</pre>"]
        for name in (*self._shown, "problems"):
            value = getattr(self, name)
            for item in list(value.values())[:2] if isinstance(value, dict) else [value]:
                if isinstance(item, Figure):
                    parts.append(item._repr_html_())
                elif isinstance(item, list):
                    parts.extend(f"<p>{html.escape(line)}</p>" for line in item)
                elif item is not None and len(item):
                    parts.append(f"<h4>{name}</h4>{item.to_html(max_rows=10, index=False, na_rep='')}")
        return "\n".join(parts)


@dataclass(kw_only=True, repr=False, eq=False)
class Spectrograms(Result, Mapping[str, "NDArray[np.float32]"]):
    """Each recording's features by its ID: float32, of shape (frames, dimensions).

    With ``output``, each array is read from its file when it is asked for. With one recording,
    ``numpy.asarray`` gives its array.

    Attributes
    ----------
    figures : dict of Figure
        With ``plot=True``.
    """

    figures: dict[str, Figure]
    _frames: dict[str, NDArray[np.float32] | None]
    _format: str
    _shown = ("figures",)

    def __getitem__(self, recording: str) -> NDArray[np.float32]:
        frames = self._frames[recording]
        if frames is not None:
            return frames
        path = f"{self.output}/{recording}.{self._format}"
        if self._format == "csv":
            return np.loadtxt(
                path,
                np.float32,
                delimiter=",",
                skiprows=1,
                ndmin=2,
                converters=lambda cell: float(cell or "nan"),
            )[:, 1:]
        return np.asarray(np.load(path))

    def __iter__(self) -> Iterator[str]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if len(self) != 1:
            raise ValueError(f"there are {len(self)} recordings; pick one by its ID")
        return np.array(self[next(iter(self))], dtype)

    def __repr__(self) -> str:
        return f"<Spectrograms of {len(self)} recording{'s' * (len(self) != 1)}, first {next(iter(self))!r}>"


@dataclass(kw_only=True, repr=False, eq=False)
class Model(Result):
    """A model that other calls can use as it is.

    Attributes
    ----------
    path : str or None
        Its file, if it was written to ``output``.
    seconds : float
        The speech that it learned from.
    """

    path: str | None
    seconds: float
    contents: bytes = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the model file, which the command line also reads."""
        _native.write_file(path, self.contents)
        return Path(path)


@dataclass(kw_only=True, repr=False, eq=False)
class Basis(Model):
    """An intrinsic basis for speech, to pass as ``basis=``."""

    dimensions: int
    speakers: int


@dataclass(kw_only=True, repr=False, eq=False)
class Evaluation(Result):
    """How well each kind of features tells words and phones apart across speakers.

    Attributes
    ----------
    discrimination : DataFrame
        ``features, dimensions, measure, value``.
    figure : Figure
    """

    discrimination: pd.DataFrame
    figure: Figure
    _shown = ("figure", "discrimination")


@dataclass(kw_only=True, repr=False, eq=False)
class Analysis(Result):
    """Each speaker's sound structure. The tables have the columns of the CSV files of the same name.

    Attributes
    ----------
    contrasts : DataFrame
        One row for each speaker and pair of phones: the distance, its 95% interval, a test and a verdict.
    speaker_distances : DataFrame
        One row for each pair of speakers.
    group_tests, group_contrasts, group_vowels, nearest_groups : DataFrame
        What the columns of ``speakers.csv`` explain. They have no rows without such columns.
    speaker_summary : DataFrame
        One row for each speaker, with the columns of ``speakers.csv``.
    tokens : DataFrame
        One row for each token: its context, its times in seconds, and its mean features.
    vowels : DataFrame
        One row for each vowel token: its pitch and formants in Hz, their normalised values, and ``suspect``.
    vowel_tracks : DataFrame
        Their pitch and formants at 10, 20, … 90% of each token.
    findings : list of str
        The main results in plain words, as the report opens with them.
    """

    contrasts: pd.DataFrame
    speaker_distances: pd.DataFrame
    speaker_summary: pd.DataFrame
    tokens: pd.DataFrame
    vowels: pd.DataFrame
    vowel_tracks: pd.DataFrame
    group_tests: pd.DataFrame
    group_contrasts: pd.DataFrame
    group_vowels: pd.DataFrame
    nearest_groups: pd.DataFrame
    findings: list[str]
    _overview: _native.Overview
    _shown = ("findings", "figures", "speaker_summary")

    def __post_init__(self) -> None:
        self.vowels["suspect"] = self.vowels["suspect"].isin(["TRUE", True])

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The figures that compare speakers, by name."""
        return self._overview.figures()

    def speaker_figures(self, speaker: str) -> dict[str, Figure]:
        """The figures of one speaker's phones, by name."""
        return self._overview.speaker_figures(speaker)

    def structure(self, speaker: str) -> Structure:
        """One speaker's structure, in their widest band."""
        return Structure(*self._overview.structure(speaker))


@dataclass(kw_only=True, repr=False, eq=False)
class Alignment(Result):
    """Word and phone times, in seconds. Pauses have no rows.

    Attributes
    ----------
    words, phones : DataFrame
        ``file, speaker, word`` or ``phone``, ``start, end``.
    alignment : DataFrame
        As ``alignment.csv``: every word of the transcripts, said or not, with its ``confidence`` and ``status``.
    unknown_words : DataFrame
        ``word, count, pronunciation``: words whose phones were guessed.
    """

    words: pd.DataFrame
    phones: pd.DataFrame
    alignment: pd.DataFrame
    unknown_words: pd.DataFrame
    _shown = ("words", "unknown_words")


@dataclass(kw_only=True, repr=False, eq=False)
class Assessment(Result):
    """Pronunciation scores. The tables have the columns of the CSV files of the same name.

    Attributes
    ----------
    phone_scores : DataFrame
        From 0 to 2, with the phone that each sounded most like.
    word_scores, utterance_scores, speaker_scores : DataFrame
        From 0 to 10. Only utterances whose ``status`` is ``ok`` have scores.
    unknown_words : DataFrame
        Words whose phones were guessed.
    """

    phone_scores: pd.DataFrame
    word_scores: pd.DataFrame
    utterance_scores: pd.DataFrame
    speaker_scores: pd.DataFrame
    unknown_words: pd.DataFrame
    _shown = ("speaker_scores", "utterance_scores", "unknown_words")


@dataclass(kw_only=True, repr=False, eq=False)
class AcousticModel(Model):
    """An acoustic model, to pass as ``model=``. With ``has_scorer``, :func:`assess` gives scores with it."""

    phones: list[str]
    has_scorer: bool
    unknown_words: pd.DataFrame
    _shown = ("unknown_words",)


@dataclass(kw_only=True, repr=False, eq=False)
class Hits(Result):
    """Where the examples' words seem to be said.

    Attributes
    ----------
    hits : DataFrame
        ``label, file, start, end, score, rank``, with times in seconds, and each word's best hits first.
    """

    hits: pd.DataFrame
    _shown = ("hits",)


@dataclass(kw_only=True, repr=False, eq=False)
class Recognition(Result):
    """The word in each recording.

    Attributes
    ----------
    matches : DataFrame
        ``file, label, score, runner_up, status``. A higher score is better. A query that matches no example
        has no label, and the status ``no_match``.
    accuracy : float or None
        The share named rightly, among the recordings that have transcripts.
    confusion : DataFrame or None
    """

    matches: pd.DataFrame
    accuracy: float | None
    confusion: pd.DataFrame | None
    _shown = ("matches",)


@dataclass(kw_only=True, repr=False, eq=False)
class Manifold(Result):
    """The shape of a family of tracts' spectra.

    Attributes
    ----------
    summary : dict
        What ``manifold.json`` holds, such as the estimated dimension.
    figure : Figure
    """

    summary: dict[str, Any]
    figure: Figure
    _shown = ("figure",)


@dataclass(kw_only=True, repr=False, eq=False)
class Utterances(Result):
    """The structure within each recording.

    Attributes
    ----------
    edges : DataFrame
        One row for each recording and pair of its sounds.
    figures : dict of Figure
        By recording.
    """

    edges: pd.DataFrame
    figures: dict[str, Figure]
    _shown = ("figures", "edges")
