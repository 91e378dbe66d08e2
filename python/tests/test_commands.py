"""The command functions give what the command line gives."""

import inspect
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
import urllib.request

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

import isophone

TABLES = ["contrasts", "speaker_distances", "speaker_summary", "tokens"]


def test_analyze_matches_the_command_line(corpus, command, assert_matches_csv):
    result = isophone.analyze(corpus, phones=["ɑ", "o", "i"], speakers="man1,child2", threads=1)
    written = command("analyze", corpus, "--phones", "ɑ,o,i", "--speakers", "man1,child2")
    for name in TABLES:
        assert_matches_csv(getattr(result, name), written / f"{name}.csv")


def test_spectrogram_matches_the_command_line(corpus, command, tmp_path):
    path = corpus / "man1/vowels.wav"
    written = np.load(command("spectrogram", path) / "vowels.npy")
    np.testing.assert_array_equal(isophone.spectrogram(path), written)
    np.testing.assert_array_equal(isophone.spectrogram(isophone.read_audio(path), rate=16000), written)
    for format in ("npy", "csv"):
        saved = isophone.spectrogram(path, output=tmp_path / format, format=format)
        np.testing.assert_array_equal(saved["vowels"], written)


def test_fit_and_evaluate_match_the_command_line(corpus, command, assert_matches_csv, tmp_path):
    speakers = ["man1", "child1", "woman1"]
    basis = isophone.fit(corpus, method="paper", speakers=speakers, seed=3)
    written = command("fit", corpus, "--method", "paper", "--speakers", ",".join(speakers), "--seed", 3)
    assert basis.contents in [path.read_bytes() for path in written.iterdir()]
    result = isophone.evaluate(corpus, basis=basis, speakers=speakers, dimensions=4)
    flags = ["--basis", basis.save(tmp_path / "basis"), "--speakers", ",".join(speakers), "--dimensions", 4]
    assert_matches_csv(result.discrimination, command("evaluate", corpus, *flags) / "discrimination.csv")


def test_assess_and_align_match_the_command_line(sentences, command, assert_matches_csv, tmp_path):
    result, written = isophone.assess(sentences), command("assess", sentences)
    for name in ["phone_scores", "word_scores", "utterance_scores", "speaker_scores"]:
        assert_matches_csv(getattr(result, name), written / f"{name}.csv")
    aligned, written = isophone.align(sentences, output=tmp_path / "aligned"), command("align", sentences)
    for file, words in aligned.words.groupby("file"):
        assert (aligned.output / f"{file}.TextGrid").read_bytes() == (
            written / f"{file}.TextGrid"
        ).read_bytes()
        assert " ".join(words.word).upper() == (sentences / f"{file}.lab").read_text().strip()
    assert aligned.words.file.nunique() == 12


def test_an_array_is_assessed_like_its_file(sentences):
    path = min(sentences.glob("*/*.ogg"))
    from_array = isophone.assess(
        isophone.read_audio(path), rate=16000, text=path.with_suffix(".lab").read_text()
    )
    np.testing.assert_array_equal(from_array.phone_scores.score, isophone.assess(path).phone_scores.score)


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    for length in (14, 15, 16, 17):
        for take, word in enumerate(["iuo", "oiu", "uoi"] * 2):
            sounds = [isophone.tube.say(preset=v, length=length, seconds=0.25, seed=take) for v in word]
            path = folder / str(length) / f"{take}.wav"
            path.parent.mkdir(exist_ok=True)
            wavfile.write(path, 16000, np.concatenate([np.zeros(1600, "f4"), *sounds, np.zeros(1600, "f4")]))
            path.with_suffix(".lab").write_text(word)
    return folder


def test_recognize_names_synthetic_words(words):
    result = isophone.recognize(words / "15", examples=[words / "14", words / "16"], speaker_from="folder")
    assert result.matches.label.tolist() == ["iuo", "oiu", "uoi"] * 2
    assert result.accuracy == 1
    assert len(isophone.utterance(words / "15/0.wav", events=4).edges) == 6


def test_a_trained_model_aligns(words):
    model = pickle.loads(pickle.dumps(isophone.train(words, spelling=True, epochs=2)))
    assert isophone.align(words / "15/1.wav", model=model).phones.phone.tolist() == ["o", "i", "u"]


def test_a_data_frame_is_analysed_and_labels_stay_text():
    rng = np.random.default_rng(0)
    phones = np.tile(np.repeat(["NA", "=1+1", "<script>"], 12), 2)
    table = pd.DataFrame(
        {"speaker": np.repeat(["007", "-x"], 36), "phone": phones, "F1": 500.0, "F2": 1500.0}
    )
    table[["F1", "F2"]] += rng.normal(0, 50, (72, 2)) + 200 * pd.factorize(phones)[0][:, None]
    result = isophone.analyze(table)
    assert set(result.contrasts.speaker) == {"007", "-x"}
    assert set(result.tokens.phone) == {"NA", "=1+1", "<script>"}
    assert "<script>" not in result._repr_html_()
    own = table[table.speaker == "007"]
    np.testing.assert_allclose(
        isophone.structure(own[["F1", "F2"]], own.phone).edges, result.structure("007").edges
    )


def test_results_pickle_and_display(demo, tmp_path):
    copy = pickle.loads(pickle.dumps(demo))
    pd.testing.assert_frame_equal(copy.contrasts, demo.contrasts)
    assert copy.findings == demo.findings and copy.figures == demo.figures
    assert "<img" in copy._repr_html_() and "contrasts=<DataFrame" in repr(copy)
    figure = copy.speaker_figures("man1")["tree"]
    figure.save(tmp_path / "tree.png")
    assert figure._repr_svg_().startswith("<svg") and (tmp_path / "tree.png").read_bytes().startswith(
        b"\x89PNG"
    )
    distances = demo.speaker_distances.set_index(["speaker_a", "speaker_b"]).structure_distance
    assert copy.structure("man1").distance(copy.structure("man2")) == pytest.approx(distances["man1", "man2"])


def test_a_bad_file_is_a_warning_and_the_rest_is_done(corpus, tmp_path, capsys):
    shutil.copytree(corpus / "man1", tmp_path / "man1")
    (tmp_path / "man1/bad.wav").write_text("not audio")
    with pytest.warns(isophone.FileWarning, match="man1/bad"):
        result = isophone.spectrogram(tmp_path, kind="mel")
    assert list(result) == ["man1/vowels"] and result.problems.file.tolist() == ["man1/bad"]
    assert "2 recordings" in capsys.readouterr().err


def test_mistakes_raise_specific_exceptions(corpus, tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        isophone.analyze("nowhere")
    with pytest.raises(TypeError, match="did you mean 'phones'"):
        isophone.analyze(corpus, phone=["i"])
    with pytest.raises(isophone.SettingError, match="kind=.*mfcc"):
        isophone.spectrogram(corpus, kind="cepstrum")
    with pytest.raises(isophone.ModelError, match="vowels.wav"):
        isophone.spectrogram(corpus, basis=corpus / "man1/vowels.wav")
    for name in "ab":
        shutil.copy(corpus / "man1/vowels.wav", tmp_path / f"{name}.wav")
    with pytest.raises(isophone.DataError, match="speaker_from='folder'"):
        isophone.analyze(tmp_path)


def test_options_are_in_the_signature_and_the_help():
    assert inspect.signature(isophone.analyze).parameters["mixtures"].default == 1
    assert "stressed_only\n    Leave out unstressed vowels" in isophone.analyze.__doc__


def test_ctrl_c_stops_a_job_that_left_other_threads_running(words, tmp_path, request):
    def interrupt():
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGINT)

    # A shell that runs the tests in the background has them ignore the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    # This thread can only wake if the job has released the interpreter lock.
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        isophone.train(words, spelling=True, epochs=1000, output=tmp_path / "never.model")
    assert not (tmp_path / "never.model").exists()


def test_serve_prints_its_address_and_ends_when_interrupted():
    script = "import isophone, signal; signal.signal(signal.SIGINT, signal.default_int_handler); isophone.serve(port=0)"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as caller:
        try:
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert direct.open(caller.stdout.readline().strip()).status == 200
        finally:
            caller.send_signal(signal.SIGINT)
    assert caller.returncode == 0
