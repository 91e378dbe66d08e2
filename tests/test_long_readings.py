"""One transcript for a long recording gives what its sentences give one by one."""

import numpy as np
import pytest
import soundfile

from benchmarks import harness

MINUTES = 21


@pytest.fixture(scope="module")
def reading(examples, tmp_path_factory):
    """The recording, and the sentences that it repeats with their lengths in seconds."""
    files = sorted((examples / "corpus/m3").glob("*.wav"))
    rate = soundfile.info(files[0]).samplerate
    parts = [np.pad(soundfile.read(path, dtype="int16")[0], (0, rate // 2)) for path in files]
    repeats = MINUTES * 60 * rate // sum(map(len, parts))
    path = tmp_path_factory.mktemp("long") / "long.wav"
    soundfile.write(path, np.tile(np.concatenate(parts), repeats), rate)
    path.with_suffix(".lab").write_text(
        "".join(file.with_suffix(".lab").read_text() for file in files) * repeats
    )
    return path, [(file, len(part) / rate) for file, part in zip(files, parts, strict=True)] * repeats


def test_words_are_placed_as_in_their_own_sentence_on_any_threads(reading, tmp_path):
    path, sentences = reading
    alone = harness.run("align", sentences[0][0].parent, output=tmp_path / "alone")
    expected, offset = [], 0
    for file, seconds in sentences:
        words = harness.read_tiers(alone / f"{file.stem}.TextGrid")["words"]
        expected += [offset + (start + end) / 2 for start, end, _ in words]
        offset += seconds
    one, three = (
        harness.run("align", path, "--threads", threads, output=tmp_path / threads) / "long.TextGrid"
        for threads in "13"
    )
    assert one.read_bytes() == three.read_bytes()
    found = [(start + end) / 2 for start, end, _ in harness.read_tiers(one)["words"]]
    np.testing.assert_allclose(found, expected, atol=0.1, rtol=0)


def test_a_very_long_reading_is_assessed_in_stretches(reading, tmp_path):
    path, sentences = reading
    output = harness.run("assess", path, output=tmp_path / "long")
    stretches, words = (harness.table(output / f"{kind}_scores.csv") for kind in ("utterance", "word"))
    alone = harness.run("assess", sentences[0][0].parent, output=tmp_path / "alone")
    assert set(stretches.status) == {"ok"} and (stretches.end - stretches.start).between(15, 35).all()
    assert stretches.start[1:].tolist() == stretches.end[:-1].tolist()
    assert len(words) == len(path.with_suffix(".lab").read_text().split())
    assert stretches.total.mean() == pytest.approx(
        harness.table(alone / "utterance_scores.csv").total.mean(), abs=0.7
    )
