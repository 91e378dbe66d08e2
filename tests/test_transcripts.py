"""The audio chooses among a transcript's readings, and markup moves no word."""

import random
import shutil
import subprocess

import pytest

from benchmarks import harness
from benchmarks.accuracy import transcripts

# What is written, and what is said.
READINGS = [
    ("We met in 2013 at home", "we met in two thousand and thirteen at home"),
    ("We met in 2013 at home", "we met in twenty thirteen at home"),
    ("Take bus 402 to town", "take bus four oh two to town"),
    ("It cost $3 million then", "it cost three million dollars then"),
    ("They crowned George VI there", "they crowned george the sixth there"),
    ("She left (with her brother) on Monday", "she left with her brother on monday"),
    ("She left (looks at the window) on Monday", "she left on monday"),
    ("Warning: the floor is wet", "warning the floor is wet"),
    ("Margaret: the floor is wet", "the floor is wet"),
    ("9:30 is when we leave", "nine thirty is when we leave"),
]


def speak(folder, texts):
    if shutil.which("espeak-ng") is None:
        pytest.skip("needs espeak-ng on PATH")
    folder.mkdir(parents=True)
    for number, (written, said) in enumerate(texts):
        voice = ["-v", "en-us", "-s", str(150 + number)]
        subprocess.run(["espeak-ng", *voice, "-w", folder / f"{number}.wav", said], check=True)
        (folder / f"{number}.txt").write_text(written)


def test_the_audio_chooses_the_reading(tmp_path):
    speak(tmp_path / "in/ann", READINGS)
    output = harness.run("align", tmp_path / "in", output=tmp_path / "out")
    tiers = [harness.read_tiers(output / f"ann/{number}.TextGrid") for number in range(len(READINGS))]
    assert [" ".join(word[2] for word in found["words"]) for found in tiers] == [said for _, said in READINGS]


def test_a_word_list_in_another_language_is_refused(tmp_path):
    speak(tmp_path / "in/ann", [(word, word) for word in ["ada", "ukpa", "egbi", "ama", "isama", "odo"]])
    speak(tmp_path / "in/bo", [(word, word) for word in ["heed", "hod", "hayed", "blick"]])
    output = harness.run("align", tmp_path / "in", output=tmp_path / "out")
    problems = harness.table(output / "problems.csv")
    assert list(problems.file) == [f"ann/{number}" for number in range(6)]
    assert "another language" in problems.problem[0]
    assert '"0.txt" begins "ada"' in problems.problem[0]


def test_markup_on_every_line_moves_no_word(data, tmp_path):
    random.seed(0)
    (tmp_path / "natives").mkdir()
    for speaker in harness.speakers_of(data / "natives")[:3]:
        (tmp_path / "natives" / speaker).symlink_to(data / "natives" / speaker)
    joined = transcripts.join(tmp_path / "natives", tmp_path / "audio")
    clean, marked = (
        transcripts.aligned_words(tmp_path / "audio", joined, style) for style in ("clean", "all three")
    )
    near, added = transcripts.count_near(clean, marked)
    assert near >= 0.98 * sum(map(len, clean.values())) > 200
    assert added <= 2
