"""`align` and `assess` when the text is not what was said, and in other languages."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import soundfile

from benchmarks import harness
from benchmarks.accuracy import diagnosis, languages
from benchmarks.accuracy.folds import Bench

FIRST, SECOND = "The children walked along the river", "Nobody expected such heavy rain in June"


def say(path, speech, text, voice="en-us"):
    if shutil.which("espeak-ng") is None:
        pytest.skip("needs espeak-ng on PATH")
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["espeak-ng", "-v", voice, "-s", "150", "-w", path.with_suffix(".wav"), speech], check=True
    )
    path.with_suffix(".txt").write_text(text)


def results(command, folder, name):
    return harness.table(harness.run(command, folder / "in", output=folder / "out") / name)


def test_unsaid_text_and_unwritten_speech_move_no_word(tmp_path):
    speech = f"{FIRST}. {SECOND}. {FIRST} again."
    texts = {
        "clean": speech,
        "less": f"{FIRST}. {FIRST} again.",
        "more": speech.replace("Nobody", "Six purple fish swim past. Nobody"),
    }
    for name, text in texts.items():
        say(tmp_path / "in/s" / name, speech, text)
    clean, less, more = (rows for _, rows in results("align", tmp_path, "alignment.csv").groupby("file"))
    assert " ".join(more.word[more.status == "unsaid"]) == "six purple fish swim past"
    assert np.allclose(more.start.dropna(), clean.start, atol=0.05)
    assert np.allclose(less.start, clean.start.iloc[np.r_[:6, 13:20]], atol=0.05)
    doubts = harness.read_tiers(tmp_path / "out/s/less.TextGrid")["doubtful"]
    ((start, end),) = [doubt[:2] for doubt in doubts if doubt[2] == "unwritten speech"]
    assert (start, end) == pytest.approx((clean.start.iloc[6], clean.end.iloc[12]), abs=0.2)


def test_each_speaker_of_a_dialogue_gets_their_own_words(tmp_path):
    say(tmp_path / "in/a", f"{FIRST}. {SECOND}. Thank you.", f"Ann: {FIRST}.\nBo: {SECOND}.\nAnn: Thank you.")
    words = results("align", tmp_path, "alignment.csv").groupby("speaker").word.agg(" ".join)
    assert dict(words) == {"Ann": f"{FIRST.lower()} thank you", "Bo": SECOND.lower()}


def test_a_hurried_word_that_is_cut_out_tightly_aligns(tmp_path):
    say(tmp_path / "in/a", "probably", "probably{P R AA1 B AH0 B L IY0}")
    samples, rate = soundfile.read(tmp_path / "in/a.wav")
    loud = np.flatnonzero(np.abs(samples) > 0.02)
    soundfile.write(tmp_path / "slow.wav", samples[loud[0] : loud[-1]], rate)
    tempo = str((loud[-1] - loud[0]) / rate / 0.22)
    subprocess.run(
        ["sox", "-V1", tmp_path / "slow.wav", tmp_path / "in/a.wav", "tempo", "-s", tempo], check=True
    )
    harness.run("align", tmp_path / "in", output=tmp_path / "out")
    assert len(harness.read_tiers(tmp_path / "out/a.TextGrid")["phones"]) == 8


def test_unread_words_are_missing_and_lower_the_total(tmp_path):
    for name, speech in {"a": SECOND, "b": SECOND.replace("heavy ", ""), "c": "Good morning"}.items():
        say(tmp_path / "in/s" / name, speech, SECOND)
    whole, short, other = results("assess", tmp_path, "utterance_scores.csv").itertuples()
    assert (whole.completeness, short.completeness) == pytest.approx((10, 60 / 7), abs=0.01)
    assert short.total < whole.total - 0.5 and other.status == "mismatch"
    heavy = harness.table(tmp_path / "out/phone_scores.csv").query("file == 's/b' and word == 'heavy'")
    assert set(heavy.mark) == {"missing"} and set(heavy.score) == {0}


def test_changed_sounds_are_named_and_a_native_is_left_alone(data, tmp_path):
    bench, corpus = Bench(data, [0], tmp_path), tmp_path / "reader"
    shutil.copytree(data / "natives/1088", corpus / "1088")
    phones = diagnosis.phones_of(bench, corpus)
    assert phones.marked.mean() < 0.035
    assert diagnosis.changed_texts(bench, corpus, phones, diagnosis.TYPICAL).right.mean() > 0.6


def test_a_british_reader_gets_no_r_in_store_and_an_american_does(data, tmp_path):
    speakers = harness.table(data / "accents/speakers.csv").groupby("accent").speaker
    for accent, rhotic in (("english-australia", False), ("english-canada", True)):
        inputs = [data / "accents" / name for name in speakers.get_group(accent)[:4]]
        for path in harness.run("align", *inputs, output=tmp_path / accent).rglob("*.TextGrid"):
            tiers = harness.read_tiers(path)
            ((start, end, _),) = [word for word in tiers["words"] if word[2] == "store"]
            said = [label for at, _, label in tiers["phones"] if start <= at < end]
            assert said == ["S", "T", "AO1", "R"][: 3 + rhotic]


def test_degema_aligns_from_its_ipa_and_keeps_its_labels(data, tmp_path):
    folder, truth = languages.word_list(Bench(data, [0], tmp_path), data / "fieldwork/deg")
    output = harness.run(
        "align", folder, "--dictionary", folder.with_suffix(".dict"), output=tmp_path / "out"
    )
    figures = languages.measure(output, truth)
    assert figures["refused"] == 0 and figures["near"] > 0.75 * figures["boundaries"]
    for name, phones in truth.items():
        found = harness.read_tiers(output / f"speaker/{name}.TextGrid")["phones"]
        assert [phone[2] for phone in found] == [phone[2] for phone in phones]


def test_analyze_cuts_ipa_words_where_align_does(data, tmp_path):
    folder, _ = languages.word_list(Bench(data, [0], tmp_path), data / "fieldwork/deg")
    options = ("--dictionary", folder.with_suffix(".dict"))
    aligned = harness.run("align", folder, *options, output=tmp_path / "aligned")
    analysed = harness.run("analyze", folder, *options, output=tmp_path / "analysed")
    phones = [harness.read_tiers(path)["phones"] for path in aligned.rglob("*.TextGrid")]
    spans = {(round(start, 3), round(end, 3)) for word in phones for start, end, _ in word}
    tokens = pd.read_csv(analysed / "tokens.csv").round(3)
    assert len(tokens) > 20 and set(zip(tokens.start, tokens.end, strict=True)) <= spans


def test_a_long_halting_reading_is_cut_into_sentences_that_keep_their_words(data, tmp_path):
    paths = sorted((data / "learners").glob("*/*.ogg"))[:420]
    samples = np.concatenate([soundfile.read(path, dtype="int16")[0] for path in paths])
    text = " ".join(path.with_suffix(".lab").read_text().strip() for path in paths)
    assert len(samples) > 20 * 60 * 16000
    (tmp_path / "in/s").mkdir(parents=True)
    soundfile.write(tmp_path / "in/s/long.wav", samples, 16000)
    (tmp_path / "in/s/long.txt").write_text(text)
    words = results("assess", tmp_path, "word_scores.csv")
    assert len(words) > 0.95 * len(text.split()) and (words.end > words.start).mean() > 0.95
