"""Recordings, tables and models in memory give what their files give, and touch no file."""

import tempfile

import numpy as np
import pytest

import isophone


@pytest.fixture(scope="module")
def recordings(corpus):
    paths = sorted(corpus.rglob("*.wav"))[:3]
    return {path.relative_to(corpus).with_suffix("").as_posix(): isophone.read_audio(path) for path in paths}


@pytest.fixture(autouse=True)
def no_temporary_files(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))


def test_arrays_by_id_are_a_corpus(recordings, corpus):
    speakers = [name.split("/")[0] for name in recordings]
    basis = isophone.fit(recordings, rate=16000, method="paper", dimensions=4, quiet=True)
    assert basis.speakers == len(set(speakers))
    in_memory = isophone.spectrogram(recordings, 16000, basis=basis, quiet=True)
    on_disk = isophone.spectrogram(corpus, speakers=speakers, basis=basis, quiet=True)
    for name in recordings:
        np.testing.assert_array_equal(in_memory[name], on_disk[name])


def test_an_output_folder_changes_no_result(recordings, tmp_path):
    plain, written = (
        isophone.utterance(recordings, rate=16000, seconds=1, output=output, quiet=True)
        for output in (None, tmp_path / "out")
    )
    assert plain.edges.equals(written.edges)
    assert plain.figures == written.figures


def test_the_record_of_a_run_only_names_a_model_in_memory(recordings, tmp_path):
    basis = isophone.fit(recordings, rate=16000, method="paper", dimensions=4, quiet=True)
    isophone.spectrogram(recordings, 16000, basis=basis, output=tmp_path / "out", quiet=True)
    assert '"basis": "(in memory)"' in (tmp_path / "out/run.json").read_text()
