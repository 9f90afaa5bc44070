import numpy as np
import pytest
from matplotlib.colors import to_hex

from covey.plots import cluster_colour, separation

NORMAL = np.random.default_rng(0).normal(size=4000)


def heights(ax):
    return ax.patches[-1].get_data().values


def test_clusters_are_stacked_in_their_colours(ax, shown):
    labels = np.where(NORMAL > 0.3, 5, 2)
    assert separation(NORMAL, labels, group_title="$a$", ax=ax) is ax
    for patch, label in zip(ax.patches, [2, 5], strict=True):
        tops, edges, floors = patch.get_data()
        np.testing.assert_array_equal(tops - floors, np.histogram(NORMAL[labels == label], edges)[0])
        assert to_hex(patch.get_facecolor()) == cluster_colour(label)
    assert len(ax.get_xticks()) == 0
    assert {"$a$", "2", "5"} <= set(shown())


def test_far_outliers_are_counted_and_do_not_squash_the_rest(ax, shown):
    positions = np.append(NORMAL[:60], [1e6, 1e5, -1e9])
    separation(positions, 1 * (positions > 0), ax=ax)
    assert np.ptp(ax.get_xlim()) < 8
    assert heights(ax).sum() == 60
    assert "Off the scale: 3 rows." in shown()


def test_a_small_cluster_far_away_stays_in_view(ax):
    labels = 1 * (np.arange(4000) < 20)
    assert heights(separation(NORMAL + 50 * labels, labels, ax=ax))[-3:].sum() == 20


@pytest.mark.parametrize("steps_per_unit", [0.8, 2, 5, 9, 14])
def test_one_hill_of_rounded_values_has_no_false_gaps(ax, steps_per_unit):
    hill = np.random.default_rng(0).triangular(-2, 0, 2, 200_000)
    positions = 0.37 * np.round(hill * steps_per_unit) + 1e-4 * (hill > 0)
    counts = heights(separation(positions, 1 * (hill > 0), ax=ax))
    assert counts.sum() == len(hill)
    assert (np.diff(counts[: counts.argmax() + 1]) > 0).all()
    assert (np.diff(counts[counts.argmax() :]) < 0).all()


@pytest.mark.parametrize(
    ("values", "expected"), [([0, 1], [30, *[0] * 9, 30]), ([0, 1, 5, 6], [30, 30, 0, 0, 0, 30, 30])]
)
def test_real_gaps_between_heaps_stay(ax, values, expected):
    positions = np.repeat(values, 30)
    assert heights(separation(positions, 1 * (positions > np.mean(values)), ax=ax)).tolist() == expected


@pytest.mark.parametrize("value", [0, 1e20, -3])
def test_equal_positions_make_one_bar(ax, value):
    assert sorted(heights(separation([value] * 4, [0, 0, 1, 1], ax=ax)))[-2:] == [0, 4]
