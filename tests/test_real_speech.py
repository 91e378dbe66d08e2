"""The accuracy that docs/results.md reports for structures, held to its limits."""

import pytest

from benchmarks.accuracy import contrasts, structure


def test_distance_to_the_natives_follows_the_experts_and_not_the_amount_of_speech(data, tmp_path):
    figures = structure.accent(data, tmp_path)
    assert figures["r"] <= -0.80
    assert abs(figures["drift to natives"]) < 0.3


@pytest.mark.parametrize(("change", "limit"), [("equaliser", 0.10), ("speed × 1.2", 0.30)])
def test_structure_ignores_the_voice_and_microphone(data, tmp_path, change, limit):
    assert structure.invariance(data, tmp_path, change, step=4)["structure"] <= limit


@pytest.fixture(scope="module")
def speakers(data):
    return contrasts.unseen_speakers(data)


@pytest.mark.parametrize("size", [5, 10, 30])
def test_the_test_and_the_intervals_keep_their_promises(speakers, tmp_path, size):
    figures = contrasts.calibration(speakers, size, tmp_path)
    for split in ("random", "word"):
        assert figures[f"false alarms, {split} split"] <= 0.07
        assert figures[f"median distance, {split} split"] < 0.15
    assert 0.92 <= figures["coverage"] <= 0.98
    assert size < 30 or figures["IY–IH found"] >= 0.95
