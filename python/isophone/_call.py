"""What all the command functions share: inputs, keyword options, progress, and files that failed."""

from __future__ import annotations

import base64
import difflib
import functools
import inspect
import json
import os
import re
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

from isophone import _arrays, _native
from isophone._errors import DataError, FileWarning, IsophoneError, SettingError
from isophone._progress import Reporter, printable
from isophone._results import Model

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client
    from numpy.typing import NDArray

StrPath: TypeAlias = "str | os.PathLike[str]"
Paths: TypeAlias = "StrPath | Iterable[StrPath]"
Recordings: TypeAlias = "Paths | NDArray[Any] | Mapping[str, NDArray[Any]]"
Inputs: TypeAlias = "Recordings | pd.DataFrame"
_Function = TypeVar("_Function", bound=Callable[..., Any])

_RUNNING = {
    "threads": {"default": None, "help": "Threads to use; results do not depend on it [default: every core]"},
    "seed": {"default": 0, "help": "Seed of every random choice"},
    "quiet": {"default": False, "help": "Show no notes or progress"},
}
# Dask workers have their own working folders.
_READ_BY_WORKERS = ("basis", "dictionary", "encoder", "features", "model", "recode")


@functools.cache
def options_of(command: str) -> dict[str, dict[str, Any]]:
    """Each option's default and help, from the Rust settings."""
    return {**json.loads(_native.describe(command)), **_RUNNING}


def _in_python_terms(command: str, message: str) -> str:
    """``--speaker-from file`` in a message becomes ``speaker_from="file"``."""

    def keyword(match: re.Match[str]) -> str:
        name = (match["quoted"] or match["bare"]).replace("-", "_")
        if name not in options_of(command):
            return match[0]
        return f"`{name}={match['value'].strip(chr(39))!r}`" if match["quoted"] else f"`{name}`"

    flags = r"`--(?P<quoted>[a-z-]+) (?P<value>[^`]+)`|(?<![\w-])--(?P<bare>[a-z]+(-[a-z]+)*)"
    return re.sub(r"(?<= )-o\b", "`output`", re.sub(flags, keyword, message))


def takes_options(command: str) -> Callable[[_Function], _Function]:
    """Spell out ``**options`` in the function's signature and docstring, for ``help`` and tab completion."""

    def document(function: _Function) -> _Function:
        signature = inspect.signature(function)
        parameters = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        section = "\n\nOther Parameters\n----------------"
        for name, option in options_of(command).items():
            parameters.append(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option["default"])
            )
            choices = ", ".join(map(repr, option.get("choices", [])))
            text = _in_python_terms(command, option["help"]).replace(", comma-separated", "")
            section += f"\n{name}{f' : {{{choices}}}' if choices else ''}\n"
            section += textwrap.indent(textwrap.fill(text, 100), "    ")
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        description, heading, examples = inspect.cleandoc(function.__doc__ or "").partition("\n\nExamples\n")
        function.__doc__ = description + section + heading + examples
        return function

    return document


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"{type(value).__name__} cannot be an option's value")


def settings_json(command: str, options: Mapping[str, object], remote: bool = False) -> str:
    """``None`` leaves an option at its default, and one value may stand for a list of one."""
    known, settings = options_of(command), {}
    for name, value in options.items():
        if name not in known:
            hint = "".join(
                f"; did you mean {close!r}?" for close in difflib.get_close_matches(name, known, 1)
            )
            raise TypeError(
                f"{command.replace(' ', '.')}() got an unexpected keyword argument {name!r}{hint}"
            )
        if isinstance(value, Model):
            # Its file may have been replaced since, but a path spares every remote task a copy.
            value = (
                value.path
                if value.path and remote
                else {"contents": base64.b64encode(value.contents).decode()}
            )
        if (
            remote
            and name in _READ_BY_WORKERS
            and isinstance(value, str | os.PathLike)
            and os.path.exists(value)
        ):
            value = os.path.abspath(value)
        if isinstance(known[name]["default"], list) and value is not None:
            if isinstance(value, str) and "," in value and not os.path.exists(value):
                value = [part.strip() for part in value.split(",")]
            elif isinstance(value, str) or not isinstance(value, Iterable):
                value = [value]
        if value is not None:
            settings[name] = value
    try:
        return json.dumps(settings, default=_plain, allow_nan=False)
    except ValueError:
        raise SettingError(f"an option is NaN or infinite: {settings}") from None


def is_samples(inputs: object) -> bool:
    if isinstance(inputs, list | tuple):
        return len(inputs) > 0 and not isinstance(inputs[0], str | os.PathLike)
    return (
        not isinstance(inputs, Mapping)
        and hasattr(inputs, "__array__")
        and not _is_frame(inputs)
        and np.asarray(inputs).dtype.kind not in "OSUT"
    )


def _is_frame(inputs: object) -> bool:
    return "pandas" in sys.modules and isinstance(inputs, sys.modules["pandas"].DataFrame)


def _audio(name: str, samples: Any, rate: float | None) -> tuple[str, NDArray[np.float32], int]:
    samples, rate = _arrays.signal(samples, rate)
    if not np.isfinite(samples).all():
        raise DataError(f"{name} holds NaN or infinity, but every value must be finite")
    return name, samples, rate


def _inputs(inputs: Any, rate: float | None) -> list[_native.Input]:
    if isinstance(inputs, Mapping):
        return [_audio(name, samples, rate) for name, samples in inputs.items()]
    if is_samples(inputs):
        return [_audio("samples", inputs, rate)]
    if rate is not None:
        raise TypeError("rate is for an array of samples; a file states its own")
    if _is_frame(inputs):
        return [{"csv": inputs.to_csv(index=any(inputs.index.names))}]
    return [
        os.path.expanduser(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    ]


def call(
    command: str,
    options: Mapping[str, Any],
    inputs: Inputs = (),
    *,
    rate: float | None = None,
    output: StrPath | None = None,
    client: Client | None = None,
) -> dict[str, Any]:
    """Run a job, and return its results by name."""
    submit, options = None, dict(options)
    if client is not None:
        from isophone._dask import replies

        # A worker already runs one task for each of its threads.
        submit = functools.partial(replies, client, options.get("seed") or 0, options.get("threads") or 1)
    reporter = Reporter(bool(options.pop("quiet", False)), functools.partial(_in_python_terms, command))
    folder = None if output is None else os.path.expanduser(output)
    try:
        settings = settings_json(command, options, remote=client is not None)
        results = _native.run_job(command, _inputs(inputs, rate), settings, folder, reporter, submit)
    except IsophoneError as error:
        raise type(error)(_in_python_terms(command, str(error))) from None
    finally:
        reporter.clear()
    problems = results["_problems"]
    if problems:
        first = printable(_in_python_terms(command, ": ".join(problems[0])))
        more = f" (and {len(problems) - 1} more; see the result's `problems`)" if len(problems) > 1 else ""
        warnings.warn(first + more, FileWarning, stacklevel=3)
    return {**results, "output": None if folder is None else Path(folder)}
