import numpy as np
import pytest

from covey.errors import InputError
from covey.plots import choice_of_k, gap_curve
from covey.validation.gap import GapStatistic


@pytest.mark.parametrize(("measure", "field"), [("silhouette", "silhouettes"), ("explained", "explained")])
def test_the_curve_runs_over_the_range_of_the_tables_without_groups(ax, choice, shown, measure, field):
    result = choice()
    assert choice_of_k(result, measure=measure, ax=ax) is ax
    scores, references = getattr(result, field), getattr(result, f"reference_{field}")
    curve, marker, _ = ax.lines
    np.testing.assert_array_equal(curve.get_xydata(), np.c_[result.ks, scores])
    assert marker.get_xydata().tolist() == [[3, scores[1]]]
    band = set(map(tuple, ax.collections[0].get_paths()[0].vertices))
    assert band == {
        *zip(result.ks, references.min(axis=0), strict=True),
        *zip(result.ks, references.max(axis=0), strict=True),
    }
    assert ax.get_ylim()[0] == 0
    assert not any("No natural groups" in text for text in shown())


def test_stability_is_drawn_against_its_mark(ax, choice, shown):
    choice_of_k(choice(), measure="stability", chosen=5, noun="$ band $", ax=ax)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), choice().jaccard)
    assert ax.lines[1].get_ydata()[0] == 0.75
    assert {"Chosen: 5", "Number of $ band $s", "Least stable $ band $"} <= set(shown())


@pytest.mark.parametrize("verdict", ["continuum", "none"])
def test_a_verdict_of_no_groups_is_written_on_the_plot(ax, choice, shown, verdict):
    choice_of_k(choice(verdict, 2, most=2), ax=ax)
    assert any(text.startswith("No natural groups") for text in shown())
    assert np.ptp(ax.collections[0].get_paths()[0].vertices[:, 0]) > 0


def test_a_number_that_was_not_scored_gets_a_note_and_no_mark(ax, choice, shown):
    choice_of_k(choice(), chosen=15, ax=ax)
    assert len(ax.lines) == 1
    assert "The chosen number, 15, was not scored." in shown()


@pytest.mark.parametrize(
    ("gaps", "words"),
    [([1, 3, 2], "Chosen: 2"), ([3, 2, 1], "No groups"), ([1], "No groups"), ([1, 2, 3], "there may be more")],
)
def test_the_gap_has_error_bars_and_its_choice(ax, shown, gaps, words):
    gap = GapStatistic(np.zeros(len(gaps)), np.add.outer([-0.1, 0.1], gaps), "firstSEmax")
    assert gap_curve(gap, ax=ax) is ax
    np.testing.assert_allclose(ax.lines[0].get_ydata(), gaps)
    ends = np.array(ax.collections[0].get_segments())[..., 1]
    np.testing.assert_allclose(ends, np.c_[gaps - gap.standard_errors, gaps + gap.standard_errors])
    assert any(words in text for text in shown())


def test_bad_input(ax, choice):
    with pytest.raises(InputError, match="choose_k returns, not a dict"):
        choice_of_k({2: 0.5}, ax=ax)
    with pytest.raises(InputError, match="measure must be"):
        choice_of_k(choice(), measure="gap", ax=ax)
    with pytest.raises(InputError, match="chosen must be a whole number"):
        choice_of_k(choice(), chosen=2.5, ax=ax)
    with pytest.raises(InputError, match="gap_statistic returns, not a ChoiceOfK"):
        gap_curve(choice(), ax=ax)
    assert not ax.has_data()
