"""The accuracy that docs/results.md reports for structures, held to its limits."""

import pandas as pd
import pytest

from benchmarks import harness
from benchmarks.accuracy import contrasts, structure


def test_distance_to_the_natives_follows_the_experts_and_not_the_amount_of_speech(data, tmp_path):
    figures = structure.accent(data, tmp_path)
    assert figures["r, held out"] <= -0.86
    assert abs(figures["drift to natives"]) < 0.3


@pytest.mark.parametrize(("change", "limit"), [("equaliser", 0.10), ("speed × 1.2", 0.30)])
def test_structure_ignores_the_voice_and_microphone(data, tmp_path, change, limit):
    assert structure.invariance(data, tmp_path, change, step=4)["structure"] <= limit


@pytest.fixture(scope="module")
def readers(data, tmp_path_factory):
    corpus = contrasts.unseen_readers(data)
    return corpus, *contrasts.analysed(corpus, tmp_path_factory.mktemp("readers") / "out")


def test_pairs_that_english_keeps_apart_are_apart(readers):
    figures = contrasts.verdicts(readers[1])
    assert all(figures[f"median, {pair}"] > 0.8 for pair in ("AW AY", "AE AY", "AA AY", "CH SH"))
    assert figures["of those, merged"] < 0.01


def test_the_test_and_the_intervals_keep_their_promises(readers):
    speakers = contrasts.vowel_tokens(readers[0], readers[2])
    figures = contrasts.calibration(speakers, 20, draws=2)
    assert all(figures[f"p < 0.05, {split}"] <= 0.07 for split in ("random", "word", "sonorant", "coronal"))
    assert figures["IY–IH found"] >= 0.95
    scarce = pd.concat(contrasts.samples(speakers, 10, least=30, draws=2))
    assert 0.92 <= scarce.truth.between(scarce.distance_low, scarce.distance_high).mean() <= 0.98
    relabelled = contrasts.false_contrasts(speakers, "random", 40, draws=2).verdict
    assert (relabelled == "merged").mean() >= 0.8 and (relabelled == "distinct").mean() <= 0.02


def test_long_and_short_vowels_differ_in_rundi(data, tmp_path):
    found, _ = contrasts.analysed(data / "fieldwork/run", tmp_path / "out", "--speaker-from", "folder")
    assert found.set_index("pair").p_value["a aː"] < 0.01


def test_same_vowels_gives_each_word_one_set_of_vowels(data, tmp_path):
    def variants(*options):
        output = harness.run(
            "align", data / "natives-unaligned/19", *options, output=tmp_path / str(len(options))
        )
        said = set()
        for tiers in map(harness.read_tiers, output.rglob("*.TextGrid")):
            for start, end, word in tiers["words"]:
                within = (label for at, _, label in tiers["phones"] if start <= at < end)
                said.add((word, *(label[:2] for label in within if label[-1].isdigit())))
        return len(said) - len({word for word, *_ in said})

    assert variants("--same-vowels") == 0 < variants()
