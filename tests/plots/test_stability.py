import numpy as np
import pytest
from matplotlib.colors import to_hex

from covey.errors import InputError
from covey.plots import cluster_colour, stability_by_cluster
from covey.validation.bootstrap import Stability


def test_bars_are_the_means_and_lines_the_middle_of_the_resamples(ax, shown):
    draws = np.column_stack([np.linspace(0.5, 1, 11), [np.nan, *[0.4] * 10], np.full(11, np.nan)])
    assert stability_by_cluster(Stability(np.array([1, 4, 5]), np.ones(3), draws), group_title="$a$", ax=ax) is ax
    bars, spreads = ax.collections
    np.testing.assert_allclose([bar.vertices[:, 1].max() for bar in bars.get_paths()], [0.75, 0.4, 0])
    assert [to_hex(colour) for colour in bars.get_facecolor()] == [cluster_colour(number) for number in (1, 4, 5)]
    np.testing.assert_allclose(np.array(spreads.get_segments())[..., 1], [[0.55, 0.95], [0.4, 0.4]])
    assert [line.get_ydata()[0] for line in ax.lines] == [0.6, 0.75]
    assert {"Stable", "Uncertain", "Unreliable", "$a$", "4", "0.40"} <= set(shown())


def test_clusters_may_have_names(ax, shown):
    stability_by_cluster(Stability(np.array(["$5-$9", "_b"]), np.ones(2), np.ones((3, 2))), ax=ax)
    assert {"$5-$9", "_b"} <= set(shown())


def test_bad_input(ax):
    with pytest.raises(InputError, match="stability returns, not a list"):
        stability_by_cluster([0.9, 0.8], ax=ax)
    with pytest.raises(InputError, match="no row in a cluster"):
        stability_by_cluster(Stability(np.ones(0), np.ones(0), np.ones((3, 0))), ax=ax)
