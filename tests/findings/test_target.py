import numpy as np
import pandas as pd
import pytest
from answers import PENGUINS
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from covey import analyze

FRAME = pd.read_csv(PENGUINS)


def test_the_species_are_found_without_their_column():
    result = analyze(PENGUINS, target="species")
    assert (result.verdict, result.n_clusters) == ("groups", 3)
    assert adjusted_rand_score(FRAME.species, result.labels) > 0.93
    assert_array_equal(result.labels, analyze(FRAME.drop(columns="species")).labels)
    for line in result.findings.target.lines:
        for segment, estimate in enumerate(line.by_segment):
            own = FRAME.species[result.labels == segment] == line.level
            interval = stats.binomtest(own.sum(), len(own)).proportion_ci(method="wilson")
            assert_allclose(estimate, [own.mean(), *interval], atol=1e-7)


def test_a_numeric_target_gets_intervals_and_a_regression():
    result = analyze(PENGUINS, target="body_mass_g")
    target, parts = result.findings.target, [part.dropna() for _, part in FRAME.body_mass_g.groupby(result.labels)]
    for part, estimate in zip(parts, target.lines[0].by_segment, strict=True):
        assert_allclose(estimate, [part.mean(), *stats.ttest_1samp(part, 0).confidence_interval()])
    ratio = stats.f_oneway(*parts).statistic * (len(parts) - 1) / (342 - len(parts))
    assert (target.explained, target.n_missing) == (pytest.approx(ratio / (1 + ratio)), 2)
    assert 0.8 < target.regression.held_out_r2 < 0.88  # least squares reaches 0.87 on the rows that it is fitted to
    assert "Predicting body_mass_g" in result._repr_html_()
    assert_array_equal(result.assign(FRAME.drop(columns="body_mass_g"))["cluster"], result.labels)


@pytest.mark.parametrize(
    "values",
    [np.random.default_rng(0).normal(size=344), np.arange(344) % 2, [f"level {n % 20}" for n in range(344)]],
    ids=["numbers", "yes or no", "many levels"],
)
def test_an_unrelated_target_is_not_said_to_differ(values):
    result = analyze(FRAME.assign(y=values), target="y")
    assert "do not differ in y by more than chance" in str(result)
    assert "y, by segment" in result._repr_html_()


def test_a_target_with_few_values():
    result = analyze(FRAME.assign(y=[1.5, 2.5, 4] + [np.nan] * 341), target="y")
    assert result.findings.target.lines[0].by_segment.count(None) == result.n_clusters - 1
    assert "Too few rows have a value" in result._repr_html_()


def test_effects_are_per_standard_deviation_and_per_level():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"x": generator.normal(50, 5, 500), "member": generator.choice(["no", "yes"], 500, p=[0.8, 0.2])}
    )
    frame["y"] = 2 * frame.x + 30 * (frame.member == "yes") + generator.normal(0, 0.1, 500)
    effects = dict(analyze(frame, target="y").findings.target.regression.effects)
    assert effects == pytest.approx({"member = yes": 30, "x": 2 * frame.x.std()}, rel=0.01)


def test_a_yes_or_no_is_one_rate():
    result = analyze(FRAME.drop(columns="species").assign(big=(FRAME.species == "Gentoo").astype(int)), target="big")
    assert [line.level for line in result.findings.target.lines] == ["1"]
    assert "its rate runs from 0% in segment 0 to 100% in segment 1" in str(result)
