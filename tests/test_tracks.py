"""Formants and pitch against other tools, and the accuracy that docs/results.md reports."""

import pytest
from statsmodels.multivariate.manova import MANOVA

import isophone
from benchmarks.accuracy import tracks


def test_the_trackers_make_fewer_errors_than_praat(data):
    formants, pitches = tracks.vowel_errors(data)
    ours, praats = formants.loc["isophone"], formants.loc["Praat, told the group"]
    assert ours["all"] <= 0.6 * praats["all"]
    assert (ours <= praats).all()
    assert pitches["isophone"] <= pitches["Praat"]


def test_pillai_on_formants_is_a_manova_on_the_table_of_vowels(tmp_path):
    result = isophone.demo(output=tmp_path / "demo")
    assert result.vowels.suspect.dtype == bool and len(result.vowel_tracks) == 9 * len(result.vowels)
    for pair in result.contrasts.query("speaker == 'woman1'").itertuples():
        tokens = result.vowels.query(
            "speaker == @pair.speaker and category in [@pair.phone_a, @pair.phone_b]"
        )
        test = MANOVA.from_formula("F1 + F2 ~ category", tokens.astype({"category": object})).mv_test()
        assert pair.pillai_formants == pytest.approx(test["category"]["stat"].Value["Pillai's trace"])
