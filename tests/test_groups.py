"""The statistics of groups, against statsmodels and a plain PERMANOVA, and their findings on real accents."""

import subprocess

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import CompareMeans

from benchmarks import harness
from benchmarks.accuracy import accents
from benchmarks.accuracy.structure import distances


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Eighteen speakers in three towns, in which /e/ has moved by different amounts."""
    folder, random = tmp_path_factory.mktemp("groups"), np.random.default_rng(0)
    speakers = pd.DataFrame({"speaker": [f"s{n:02}" for n in range(18)], "town": list("abc") * 6})
    speakers["age"] = random.integers(18, 80, 18)
    rows = [
        (name, vowel, *random.normal([f1, f2 + (vowel == "e") * (40 * (n % 3) + shift)], [30, 80]))
        for n, (name, shift) in enumerate(zip(speakers.speaker, random.normal(0, 40, 18), strict=True))
        for vowel, f1, f2 in [("i", 300, 2200), ("e", 420, 1900), ("a", 700, 1300), ("u", 330, 900)] * 15
    ]
    pd.DataFrame(rows, columns=["speaker", "vowel", "F1", "F2"]).to_csv(folder / "formants.csv", index=False)
    speakers.to_csv(folder / "speakers.csv", index=False)
    output = harness.run("analyze", folder / "formants.csv", "--covariates", "age", output=folder / "out")
    return speakers.set_index("speaker"), output


def test_permanova_agrees_with_hat_matrices(study):
    speakers, output = study
    squares = distances(output).loc[speakers.index, speakers.index].fillna(0).to_numpy() ** 2
    ages = sm.add_constant(speakers.age).to_numpy(float)
    both = np.c_[ages, pd.get_dummies(speakers.town, drop_first=True).to_numpy(float)]
    mean, small, large = (design @ np.linalg.pinv(design) for design in (ages[:, :1], ages, both))
    gower, residual = (-0.5 * (np.eye(18) - hat) @ squares @ (np.eye(18) - hat) for hat in (mean, small))

    def ratio(matrix):
        return np.trace((large - small) @ matrix) / 2 / (np.trace((np.eye(18) - large) @ matrix) / 14)

    orders = np.random.default_rng(0).permuted(np.tile(np.arange(18), (4000, 1)), axis=1)
    found = harness.table(output / "group_tests.csv").set_index("column").loc["town"]
    assert found.r_squared == pytest.approx(np.trace((large - small) @ gower) / np.trace(gower), rel=1e-6)
    assert found.pseudo_f == pytest.approx(ratio(gower), rel=1e-6)
    plain = np.mean([ratio(residual[np.ix_(order, order)]) >= ratio(gower) for order in orders])
    assert found.p_value == pytest.approx(plain, abs=0.04)


def test_differences_agree_with_statsmodels(study):
    speakers, output = study
    vowels = harness.table(output / "vowels.csv")
    values = vowels[vowels.phone == "e"].groupby("speaker").F2_lobanov.mean()
    table = harness.table(output / "group_vowels.csv")
    rows = table.query("phone == 'e' and measure == 'F2'")

    town = rows.query("group_a == 'a' and group_b == 'c'").iloc[0]
    welch = CompareMeans.from_data(values[speakers.town == "a"], values[speakers.town == "c"])
    expected = [*welch.tconfint_diff(usevar="unequal"), welch.ttest_ind(usevar="unequal")[1]]
    assert [town.difference_low, town.difference_high, town.p_value] == pytest.approx(expected, rel=1e-4)

    age, line = rows.query("column == 'age'").iloc[0], sm.OLS(values, sm.add_constant(speakers.age)).fit()
    years = float(age.group_a) - float(age.group_b)
    assert [age.difference, age.p_value] == pytest.approx(
        [years * line.params.age, line.pvalues.age], rel=1e-4
    )

    family = table.query("column == 'town'").dropna(subset="p_value")
    np.testing.assert_allclose(
        family.p_adjusted, multipletests(family.p_value, method="fdr_by")[1], rtol=1e-6
    )


def test_a_group_of_contrasts_is_the_root_of_its_mean_square(study):
    speakers, output = study
    squares = (
        harness.table(output / "contrasts.csv")
        .query("phone_a == 'e' and phone_b == 'i'")
        .set_index("speaker")
        .distance_squared
    )
    first, second = (squares[speakers.town == town] for town in "ab")
    row = (
        harness.table(output / "group_contrasts.csv")
        .query("phone_a == 'e' and phone_b == 'i' and group_a == 'a'")
        .iloc[0]
    )
    expected = [first.mean() ** 0.5, CompareMeans.from_data(first, second).ttest_ind(usevar="unequal")[1]]
    assert [row.mean_a, row.p_value] == pytest.approx(expected, rel=1e-5)


def test_real_accents_are_found_and_described_as_in_the_textbooks(data, isophone, tmp_path):
    printed = subprocess.run(
        [isophone, "analyze", data / "accents", "-q", "-o", tmp_path],
        capture_output=True,
        check=False,
        encoding="utf-8",
    ).stdout
    lacking = next(line for line in printed.splitlines() if "lack /r/" in line).split("lack /r/")[0]
    assert "english-uk" in lacking and "english-australia" in lacking and "english-usa" not in lacking
    tests = harness.table(tmp_path / "group_tests.csv").set_index("column")
    assert tests.index[0] == "accent" and tests.r_squared.accent > 5 * tests.r_squared.sex
    named = accents.naming(data, tmp_path)
    lead = named.loc["distance"] - named.loc["ACCDIST"]
    assert lead["all"] > 5 and lead["held out"] > 0
