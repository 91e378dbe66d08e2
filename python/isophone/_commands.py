"""One function for each command. A command's flags are the function's keyword arguments."""

from __future__ import annotations

import contextlib
import functools
import subprocess
import sys
from typing import TYPE_CHECKING, Any, overload

from isophone import _arrays, _native
from isophone._call import call, is_samples, settings_json, takes_options
from isophone._errors import SettingError
from isophone._results import (
    AcousticModel,
    Alignment,
    Analysis,
    Assessment,
    Basis,
    Evaluation,
    Hits,
    Model,
    Recognition,
    Spectrograms,
    Utterances,
)

if TYPE_CHECKING:
    from collections.abc import Mapping

    import numpy as np
    from distributed import Client
    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from isophone import _options
    from isophone._call import Inputs, Paths, Recordings, StrPath


@takes_options("analyze")
def analyze(
    inputs: Inputs,
    *,
    output: StrPath | None = None,
    client: Client | None = None,
    rate: float | None = None,
    **options: Unpack[_options.Analyze],
) -> Analysis:
    """Each speaker's phone structure, and the distances between speakers.

    Parameters
    ----------
    inputs : path, paths, DataFrame, array of shape (samples,), or mapping from ID to array
        Folders of recordings with labels or transcripts, or tables of measurements. An array needs
        ``rate`` in Hz and ``text``.
    output : path, optional
        A folder for the tables, figures and ``report.html``. Without it, nothing is written.
    client : dask.distributed.Client, optional
        Analyses each speaker on a worker that sees the same files.

    Examples
    --------
    >>> result = analyze("corpus/", phones=["ɑ", "o"])
    >>> result.contrasts[["speaker", "distance", "p_value"]].shape
    (18, 3)
    """
    return Analysis(**call("analyze", options, inputs, rate=rate, output=output, client=client))


@takes_options("demo")
def demo(output: StrPath = "isophone-demo", **options: Unpack[_options.Running]) -> Analysis:
    """Synthesise a small vowel corpus into ``output/corpus``, and analyse it into ``output``."""
    return Analysis(**call("demo", options, output=output))


@overload
def spectrogram(
    inputs: NDArray[Any], rate: float, **options: Unpack[_options.Features]
) -> NDArray[np.float32]: ...
@overload
def spectrogram(
    inputs: Paths | Mapping[str, NDArray[Any]],
    rate: float | None = None,
    *,
    output: StrPath | None = None,
    client: Client | None = None,
    **options: Unpack[_options.Spectrogram],
) -> Spectrograms: ...
@takes_options("spectrogram")
def spectrogram(
    inputs: Any,
    rate: float | None = None,
    *,
    output: StrPath | None = None,
    client: Client | None = None,
    **options: Any,
) -> NDArray[np.float32] | Spectrograms:
    """Frame features: intrinsic, Fourier, mel or MFCC. Frame i is centred on (i + ½) × 10 ms.

    Parameters
    ----------
    inputs : array of shape (samples,), path, paths, or mapping from ID to array
        Floats have full scale at ±1, and int16 at ±32768. Intrinsic features are normalised with all of
        a speaker's recordings, so a folder gives better ones than a lone clip.
    rate : float
        The array's sample rate in Hz.
    output : path, optional
        A folder for one file for each recording.
    client : dask.distributed.Client, optional
        Does each speaker's work on a worker that sees the same files.

    Returns
    -------
    ndarray of shape (frames, dimensions), or Spectrograms
        float32. For paths, a mapping from each recording's ID to its array.

    Examples
    --------
    >>> spectrogram(np.zeros(16000), rate=16000, kind="mfcc").shape
    (100, 13)
    """
    if not is_samples(inputs):
        results = call("spectrogram", options, inputs, rate=rate, output=output, client=client)
        return Spectrograms(**results, _format=options.get("format") or "npy")
    given = {"output": output, "client": client, **options}
    if unused := [name for name, value in given.items() if value is not None and name not in _FOR_ARRAYS]:
        raise TypeError(f"spectrogram() of an array does not take {', '.join(unused)}")
    samples, rate = _arrays.signal(inputs, rate)
    features = [(name, options.get(name)) for name in ("kind", "dimensions", "band", "basis", "encoder")]
    # Files may change between calls, so only the built-in bases are remembered.
    is_built_in = options.get("basis") is None and options.get("encoder") is None
    extractor = _remembered_extractor(*features) if is_built_in else _extractor(*features)
    return extractor.frames(samples, rate, options.get("threads"))


_FOR_ARRAYS = ("kind", "dimensions", "band", "basis", "encoder", "threads", "seed", "quiet")


def _extractor(*options: tuple[str, object]) -> _native.Extractor:
    return _native.Extractor(settings_json("spectrogram", dict(options)))


_remembered_extractor = functools.lru_cache(maxsize=16)(_extractor)


@takes_options("fit")
def fit(
    inputs: Recordings,
    *,
    output: StrPath | None = None,
    client: Client | None = None,
    rate: float | None = None,
    **options: Unpack[_options.Fit],
) -> Basis:
    """Learn an intrinsic basis from unlabelled speech, best from several speakers.

    Parameters
    ----------
    inputs : path, paths, or mapping from ID to array
        Arrays need ``rate`` in Hz.
    output : path, optional
        The basis file, or a folder for it.
    client : dask.distributed.Client, optional
        Runs the encoder on workers.

    Examples
    --------
    >>> basis = fit("corpus/", method="paper", dimensions=8)
    >>> spectrogram("corpus/man1/vowels.wav", basis=basis)["vowels"].shape[1]
    8
    """
    return Basis(**call("fit", options, inputs, rate=rate, output=output, client=client))


@takes_options("evaluate")
def evaluate(
    inputs: Recordings,
    *,
    output: StrPath | None = None,
    client: Client | None = None,
    rate: float | None = None,
    **options: Unpack[_options.Evaluate],
) -> Evaluation:
    """How well a basis separates words and phones across speakers, beside mel bands, PCA and MFCCs.

    Parameters
    ----------
    inputs : path, paths, or mapping from ID to array
        Arrays need ``rate`` in Hz.
        Recordings of single words with transcripts, or recordings with word or phone times.
    output : path, optional
        A folder for ``discrimination.csv`` and the figure.
    client : dask.distributed.Client, optional
        Runs the encoder on workers.
    """
    return Evaluation(**call("evaluate", options, inputs, rate=rate, output=output, client=client))


@takes_options("align")
def align(
    inputs: Recordings,
    *,
    output: StrPath | None = None,
    client: Client | None = None,
    rate: float | None = None,
    **options: Unpack[_options.Align],
) -> Alignment:
    """Word and phone times from transcripts.

    Parameters
    ----------
    inputs : path, paths, array of shape (samples,), or mapping from ID to array
        An array needs ``rate`` in Hz and ``text``.
    output : path, optional
        A folder for one TextGrid for each recording.
    client : dask.distributed.Client, optional
        Aligns each speaker on a worker that sees the same files.
    """
    return Alignment(**call("align", options, inputs, rate=rate, output=output, client=client))


@takes_options("train")
def train(
    inputs: Recordings,
    *,
    output: StrPath | None = None,
    rate: float | None = None,
    **options: Unpack[_options.Train],
) -> AcousticModel:
    """Train an acoustic model for any language, from recordings and transcripts.

    Parameters
    ----------
    inputs : path, paths, or mapping from ID to array
        Arrays need ``rate`` in Hz.
    output : path, optional
        The model file, or a folder for it.
    """
    return AcousticModel(**call("train", options, inputs, rate=rate, output=output))


@takes_options("assess")
def assess(
    inputs: Recordings,
    *,
    output: StrPath | None = None,
    client: Client | None = None,
    rate: float | None = None,
    **options: Unpack[_options.Assess],
) -> Assessment:
    """Pronunciation scores for phones, words, sentences and speakers, and what to practise.

    Parameters
    ----------
    inputs : path, paths, array of shape (samples,), or mapping from ID to array
        An array needs ``rate`` in Hz and ``text``.
    output : path, optional
        A folder for the tables and ``report.html``.
    client : dask.distributed.Client, optional
        Assesses each speaker on a worker that sees the same files.
    """
    return Assessment(**call("assess", options, inputs, rate=rate, output=output, client=client))


@takes_options("recognize")
def recognize(
    inputs: Recordings,
    *,
    output: StrPath | None = None,
    client: Client | None = None,
    rate: float | None = None,
    **options: Unpack[_options.Recognize],
) -> Recognition:
    """Name each spoken word, from ``examples`` by other speakers.

    Parameters
    ----------
    inputs : path, paths, array of shape (samples,), or mapping from ID to array
        One word in each recording. An array needs ``rate`` in Hz.
    output : path, optional
        A folder for ``matches.csv``.
    client : dask.distributed.Client, optional
        Reads each speaker, and runs any encoder, on a worker that sees the same files.
    """
    return Recognition(**call("recognize", options, inputs, rate=rate, output=output, client=client))


@takes_options("search")
def search(
    inputs: Recordings,
    *,
    output: StrPath | None = None,
    client: Client | None = None,
    rate: float | None = None,
    **options: Unpack[_options.Search],
) -> Hits:
    """Find where spoken ``examples`` occur in long recordings by other speakers.

    Parameters
    ----------
    inputs : path, paths, array of shape (samples,), or mapping from ID to array
        The recordings to search, which need no transcripts. An array needs ``rate`` in Hz.
    output : path, optional
        A folder for ``hits.csv`` and a TextGrid for each recording with hits.
    client : dask.distributed.Client, optional
        Reads each speaker, and runs any encoder, on a worker that sees the same files.
    """
    return Hits(**call("search", options, inputs, rate=rate, output=output, client=client))


@takes_options("utterance")
def utterance(
    inputs: Recordings,
    *,
    output: StrPath | None = None,
    rate: float | None = None,
    **options: Unpack[_options.Utterance],
) -> Utterances:
    """Merge each recording's frames into a few sounds, and give the structure that they form.

    Parameters
    ----------
    inputs : path, paths, array of shape (samples,), or mapping from ID to array
        An array needs ``rate`` in Hz.
    output : path, optional
        A folder for ``edges.csv`` and the figures.
    """
    return Utterances(**call("utterance", options, inputs, rate=rate, output=output))


def serve(
    *,
    port: int | None = None,
    sentences: StrPath | None = None,
    progress: StrPath | None = None,
    model: StrPath | Model | None = None,
    dictionary: StrPath | None = None,
    threads: int | None = None,
) -> None:
    """Print the address of a local page that assesses what you read aloud, and serve it until interrupted.

    Parameters
    ----------
    port : int, optional
        0 takes any free one.
    sentences : path, optional
        Sentences to offer, one on each line.
    progress : path, optional
        Folder that keeps the learners' scores. By default, ``.isophone/progress`` in the home folder.
    model, dictionary, threads
        As for :func:`assess`.
    """
    contents, model = (model.contents, "-") if isinstance(model, Model) else (b"", model)
    flags = {
        "port": port,
        "sentences": sentences,
        "progress": progress,
        "model": model,
        "dictionary": dictionary,
        "threads": threads,
    }
    command = [sys.executable, "-m", "isophone", "serve", "--quiet"]
    command += [f"--{name}={value}" for name, value in flags.items() if value is not None]
    # In a process of its own, the server and its port end with this call.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as server:
        try:
            assert server.stdin and server.stdout and server.stderr
            with contextlib.suppress(BrokenPipeError), server.stdin:
                server.stdin.write(contents)
            print(server.stdout.readline().decode(), end="", flush=True)
            raise SettingError(server.stderr.read().decode().strip().removeprefix("error: "))
        except KeyboardInterrupt:
            pass
        finally:
            server.terminate()
