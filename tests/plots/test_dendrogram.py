from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.colors import to_hex
from scipy.cluster import hierarchy

from covey import KMeans
from covey.errors import InputError
from covey.hierarchy import Tree
from covey.plots import cluster_colour, dendrogram
from covey.plots._colours import NEUTRAL

INVERTED = [[0, 1, 2, 2], [2, 4, 1, 3], [3, 5, 4, 4]]


@pytest.fixture
def tree(arrests):
    return Tree(hierarchy.linkage(arrests, "complete"), names=arrests.index)


def labels(ax):
    ax.figure.draw_without_rendering()
    return [label.get_text() for label in ax.get_xticklabels()]


def segments(ax):
    lines = ax.collections[0]
    return np.array(lines.get_segments()), np.array([to_hex(colour) for colour in lines.get_colors()])


def cut_lines(ax):
    return [line.get_ydata()[0] for line in ax.lines if line.is_dashed()]


def key(ax):
    legend = ax.get_legend()
    entries = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text(): to_hex(patch.get_facecolor()) for text, patch in entries if text.get_text()[:1].isdigit()}


@pytest.mark.parametrize("method", ["single", "ward", "centroid"])
@pytest.mark.parametrize("max_leaves", [60, 12])
def test_fusions_are_where_scipy_draws_them(ax, arrests, method, max_leaves):
    matrix = hierarchy.linkage(arrests, method)
    assert dendrogram(matrix, max_leaves=max_leaves, ax=ax) is ax
    expected = hierarchy.dendrogram(matrix, max_leaves, "lastp", no_plot=True)
    x, y = (np.array(expected["icoord"]) - 5) / 10, np.array(expected["dcoord"])
    bars = segments(ax)[0][::3].reshape(-1, 4)
    np.testing.assert_allclose(sorted(bars.tolist()), sorted(np.c_[x[:, 1], y[:, 1], x[:, 2], y[:, 2]].tolist()))
    assert labels(ax) == expected["ivl"]


@pytest.mark.parametrize("k", [1, 4, 20, 50])
def test_colours_follow_the_estimators_labels(ax, tree, k):
    tree = Tree(tree, names=tree.names, weights=np.arange(50.0))  # Weights renumber the clusters.
    dendrogram(SimpleNamespace(tree_=tree, n_clusters_=k, distance_threshold=None), ax=ax)
    clusters = tree.cut(k)
    assert labels(ax) == [tree.names[leaf] for leaf in tree.leaf_order]
    ends, colours = segments(ax)
    stems = ends[:, 0, 1] == 0
    assert colours[stems][np.argsort(ends[stems, 0, 0])].tolist() == list(
        map(cluster_colour, clusters[tree.leaf_order])
    )
    assert cut_lines(ax) == ([] if k == 1 else [pytest.approx(np.append(0, tree.heights)[50 - k : 52 - k].mean())])
    np.testing.assert_array_equal(colours == NEUTRAL, ends[..., 1].max(axis=1) > min(cut_lines(ax), default=np.inf))
    if k <= 20:
        sizes = enumerate(np.bincount(clusters))
        assert key(ax) == {f"{i}: {size} row{'s' * int(size > 1)}": cluster_colour(i) for i, size in sizes}
    else:
        assert ax.get_legend() is None


def test_the_line_is_at_the_threshold_unless_another_cut_is_asked_for(ax, tree):
    model = SimpleNamespace(tree_=tree, n_clusters_=4, distance_threshold=4.0)
    assert cut_lines(dendrogram(model, ax=ax)) == [4]
    ax.clear()
    assert cut_lines(dendrogram(model, height=5, ax=ax)) == [5]
    assert len(key(ax)) == 2


@pytest.mark.parametrize("height", [1e6, np.inf])
def test_a_cut_far_above_does_not_squash_the_tree(ax, tree, height):
    dendrogram(tree, height=height, ax=ax)
    assert ax.get_ylim()[1] < 1.1 * tree.heights.max()
    assert "off the scale" in ax.get_xlabel()


@pytest.mark.parametrize("matrix", [INVERTED, *(hierarchy.linkage(np.c_[x]) for x in ([0, 1, 2, 3], [0, 0, 0, 0]))])
def test_no_line_is_drawn_where_none_gives_the_cut(ax, matrix):
    dendrogram(matrix, n_clusters=3, ax=ax)
    assert len(labels(ax)) == 4
    assert cut_lines(ax) == []
    assert "No level line cuts into these 3 clusters" in ax.get_xlabel()
    assert len(key(ax)) == 3


def test_inversions_are_marked_and_explained(ax):
    dendrogram(INVERTED, height=1.5, ax=ax)
    (marks,) = (line for line in ax.lines if line.get_marker() == "D")
    assert marks.get_xydata().tolist() == [[1.75, 1]]
    assert "inversion" in ax.get_xlabel()
    assert "under the line are undone" in ax.get_xlabel()
    ax.clear()
    assert "hide 1 inversion." in dendrogram(INVERTED, max_leaves=2, ax=ax).get_xlabel()


def test_two_leaves(ax):
    assert labels(dendrogram([[0, 1, 3, 2]], n_clusters=2, ax=ax)) == ["0", "1"]
    assert cut_lines(ax) == [1.5]


@pytest.mark.parametrize(("width", "step"), [(12, 1), (7, 1), (5.5, 1), (4, 2)])
def test_names_fit_the_size_at_which_they_are_drawn(ax, tree, width, step):
    dendrogram(tree, ax=ax).figure.set_figwidth(width)
    assert labels(ax) == [tree.names[leaf] for leaf in tree.leaf_order[::step]]
    assert ("One in 2 is named." in ax.get_xlabel()) == (step == 2)
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert all(left.x1 <= right.x0 for left, right in pairwise(boxes))


def test_names_notes_and_key_are_stacked_inside_the_figure(ax, tree):
    labels(dendrogram(tree, n_clusters=12, ax=ax))
    notes, legend = ax.xaxis.label.get_window_extent(), ax.get_legend().get_window_extent()
    assert 0 <= legend.y0 < legend.y1 < notes.y0
    assert notes.y1 < min(label.get_window_extent().y0 for label in ax.get_xticklabels())
    assert 0 <= legend.x0 < legend.x1 <= ax.figure.bbox.x1


@pytest.mark.parametrize("kind", [list, iter, np.array, pl.Series, lambda names: pd.Series(names, [3, 2, 1, 0])])
def test_names_are_shown_as_typed(ax, shown, kind):
    names = ["$5-$10", "<none>", "_a", "東京"]
    dendrogram(INVERTED, names=kind(names), ax=ax)
    assert [text for text in shown() if text in names] == [names[leaf] for leaf in Tree(INVERTED).leaf_order]


def test_a_deep_tree_can_be_drawn_whole(ax):
    dendrogram(hierarchy.linkage(np.c_[np.arange(1500) ** 2]), max_leaves=1500, ax=ax)
    assert len(segments(ax)[0]) == 3 * 1499
    assert 20 < len(labels(ax)) < 80


def test_the_top_of_a_long_chain_fills_the_axes(ax, chain):
    dendrogram(chain(200_000), n_clusters=3, ax=ax)
    assert labels(ax) == [*map(str, range(199_999, 199_940, -1)), "(199,941)"]
    assert np.ptp(ax.get_ylim()) < 100
    for note in "The top 59 of 199,999 fusions.", "does not start at 0", "at height 199,997.5.":
        assert note in ax.get_xlabel()


def test_a_wedge_of_several_clusters_is_grey(ax, tree):
    dendrogram(tree, n_clusters=30, max_leaves=4, ax=ax)
    assert {to_hex(colour) for colour in ax.collections[1].get_edgecolor()} == {NEUTRAL}
    assert sum(int(label.strip("()")) for label in labels(ax)) == 50
    assert "more than one cluster" in ax.get_xlabel()


@pytest.mark.parametrize(("n_strays", "colour"), [(0, cluster_colour(7)), (2, cluster_colour(7)), (3, NEUTRAL)])
def test_a_branch_takes_the_colour_of_a_group_that_has_most_of_its_rows(ax, shown, n_strays, colour):
    matrix = hierarchy.linkage(np.c_[np.r_[0:10, 100:110]], "ward")
    groups = np.repeat([2, 7], [10 + n_strays, 10 - n_strays])
    dendrogram(matrix, n_clusters=2, max_leaves=2, groups=groups, group_title="$a$", ax=ax)
    assert [to_hex(edge) for edge in ax.collections[1].get_edgecolor()] == [cluster_colour(2), colour]
    assert segments(ax)[1].tolist() == [NEUTRAL, cluster_colour(2), colour]
    assert key(ax) == {"2": cluster_colour(2), "7": cluster_colour(7)}
    assert len(cut_lines(ax)) == 1
    assert "$a$" in shown()


def test_leaves_take_the_colours_of_their_groups_without_any_cut(ax, tree):
    groups = np.arange(50) % 4 - 1
    dendrogram(tree, groups=pl.Series(groups), ax=ax)
    expected = [cluster_colour(group) if group >= 0 else NEUTRAL for group in groups[tree.leaf_order]]
    assert [to_hex(dot) for dot in ax.collections[-1].get_facecolor()] == expected
    assert len(key(ax)) == 3


def test_truncation_shows_the_cut_when_fusions_are_not_in_order_of_height(ax):
    matrix = [[0, 1, 5, 2], [2, 3, 1, 2], [4, 5, 6, 4]]
    assert labels(dendrogram(matrix, height=2, max_leaves=3, ax=ax)) == ["0", "1", "(2)"]


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (KMeans(), {}, "needs a fitted hierarchical clustering"),
        (np.eye(3), {}, "linkage matrix"),
        (INVERTED, {"n_clusters": 2, "height": 1}, "not both"),
        (INVERTED, {"n_clusters": 5}, "5 clusters from only 4 rows"),
        (INVERTED, {"names": ["a"]}, "1 value for 4 rows"),
        (INVERTED, {"names": "abcd"}, "flat sequence"),
        (INVERTED, {"groups": [0, 1]}, "groups has 2 values for 4 rows"),
        (INVERTED, {"groups": list("abab")}, "whole numbers"),
        (INVERTED, {"max_leaves": 1}, "max_leaves"),
    ],
)
def test_bad_input(ax, given, options, message):
    with pytest.raises(InputError, match=message):
        dendrogram(given, ax=ax, **options)
