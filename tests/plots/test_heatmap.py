from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from matplotlib.colors import to_hex
from scipy.cluster.hierarchy import linkage

from covey import AgglomerativeClustering, KMeans
from covey.errors import InputError
from covey.hierarchy import Tree
from covey.plots import cluster_colour, clustered_heatmap

PAIR = [[1, 0, 1, 2]]


def parts(ax):
    ax.figure.draw_without_rendering()
    return {part.get_label(): part for part in ax.child_axes}


def texts(labels):
    return [label.get_text() for label in labels]


def test_cells_names_strips_and_trees_line_up(ax, arrests):
    ax.figure.set_size_inches(8, 6)
    rows, columns = Tree(linkage(arrests, "complete")), Tree(linkage(arrests.T, "average"))
    model = SimpleNamespace(tree_=columns, n_clusters_=2, distance_threshold=None)
    assert clustered_heatmap(rows, arrests, column_tree=model, n_clusters=4, ax=ax) is ax
    drawn = parts(ax)
    cells, expected = drawn["cells"], arrests.iloc[rows.leaf_order, columns.leaf_order]
    np.testing.assert_array_equal(cells.images[0].get_array(), expected)
    assert texts(cells.get_yticklabels()) == list(expected.index)
    assert texts(cells.get_xticklabels()) == list(expected.columns)
    for side, tree, k, along in ("row", rows, 4, 1), ("column", columns, 2, 0):
        colours = [cluster_colour(number) for number in tree.cut(k)[tree.leaf_order]]
        strip, crown = drawn[f"{side} clusters"], drawn[f"{side} tree"]
        assert [to_hex(colour) for colour in np.reshape(strip.images[0].get_array(), (-1, 3)).tolist()] == colours
        feet = np.array([foot for foot, _ in crown.collections[0].get_segments() if foot[1 - along] == 0])
        edges = np.linspace(*cells.images[0].get_window_extent().get_points()[:, along], tree.n_leaves + 1)
        np.testing.assert_allclose(np.sort(crown.transData.transform(feet)[:, along]), (edges[1:] + edges[:-1]) / 2)
        assert strip.viewLim.get_points()[:, along].tolist() == cells.viewLim.get_points()[:, along].tolist()
    assert ax.figure.axes == [ax]
    assert all(ax.figure.bbox.contains(*corner) for corner in ax.get_tightbbox().get_points())


def test_columns_alone_with_names_as_typed(ax, shown):
    frame = pl.DataFrame({"$5-$10": [1.0, None], "東京": [2, 3]})
    clustered_heatmap(None, frame, column_tree=Tree(PAIR, names="ab"), names=["_a", "<none>"], ax=ax)
    assert {"$5-$10", "東京", "_a", "<none>", "Grey cells are missing."} <= set(shown())
    assert set(parts(ax)) == {"cells", "colour bar", "column tree"}
    assert parts(ax)["cells"].images[0].get_array().tolist() == [[2, 1], [3, None]]


def test_names_come_from_the_trees_of_an_array(ax):
    clustered_heatmap(Tree(PAIR, names="ab"), np.eye(2), column_tree=Tree(PAIR, names="cd"), ax=ax)
    cells = parts(ax)["cells"]
    assert texts([*cells.get_yticklabels(), *cells.get_xticklabels()]) == list("badc")


@pytest.mark.parametrize("tall", [True, False])
def test_more_than_there_are_pixels_are_averaged_in_leaf_order(ax, svg, chain, tall):
    tree = chain(20_000)
    X = np.random.default_rng(0).normal(size=(20_000, 2))
    X[::7, 0] = np.nan
    clustered_heatmap(*((tree, X) if tall else (None, X.T)), column_tree=None if tall else tree, ax=ax)
    panel = parts(ax)["cells"]
    cells = panel.images[0].get_array() if tall else panel.images[0].get_array().T
    assert 200 < len(cells) <= (panel.bbox.height if tall else panel.bbox.width)
    runs = np.split(X[tree.leaf_order], np.arange(1, len(cells)) * 20_000 // len(cells))
    np.testing.assert_allclose(cells, [np.nanmean(run, axis=0) for run in runs])
    assert not (panel.get_yticklabels() if tall else panel.get_xticklabels())
    (wedge,) = parts(ax)["row tree" if tall else "column tree"].collections[1].get_paths()
    assert wedge.vertices[:, int(tall)].max() == 20_000 - 0.5
    page = svg()
    assert f"20,000 {'rows' if tall else 'columns'}, averaged in runs of" in page
    assert len(page) < 300_000


@pytest.mark.parametrize(
    ("values", "colours", "limits", "beyond"),
    [
        (range(1, 21), "viridis", (1, 20), "neither"),
        ([*range(1, 20), 1e6], "viridis", (1, 19), "max"),
        ([*range(-5, 14), -1e6], "RdBu_r", (-13, 13), "min"),
        ([*range(1, 20), np.inf], "viridis", (1, 19), "neither"),
        ([0] * 990 + [1] * 9 + [1e6], "viridis", (0, 1), "max"),
        ([0] * 19 + [5], "viridis", (0, 5), "neither"),
        ([3, 3], "viridis", (0, 3), "neither"),
        ([np.nan, np.nan], "viridis", (0, 1), "neither"),
    ],
)
def test_the_colour_scale_suits_the_bulk_of_the_cells(ax, chain, values, colours, limits, beyond):
    X = np.reshape(values, (-1, 2 if len(values) < 100 else 10)).T
    (image,) = parts(clustered_heatmap(chain(len(X)), X, ax=ax))["cells"].images
    assert (image.cmap.name, image.get_clim(), image.colorbar.extend) == (colours, limits, beyond)


@pytest.mark.parametrize(
    ("tree", "X", "options", "message"),
    [
        (None, np.eye(2), {}, "needs a tree"),
        (KMeans(), np.eye(2), {}, "needs a fitted"),
        (PAIR, np.eye(3), {}, "3 rows, but tree has 2 leaves"),
        (None, np.eye(3), {"column_tree": PAIR}, "3 columns, but column_tree has 2 leaves"),
        (None, np.eye(2), {"column_tree": PAIR, "n_clusters": 2}, "tree is None"),
        (PAIR, np.eye(2), {"n_clusters": 2, "height": 1}, "not both"),
        (PAIR, np.eye(2), {"names": ["a"]}, "1 value for 2 rows"),
        (PAIR, pl.DataFrame({"town": ["a", "b"]}), {}, "'town' has the text"),
    ],
)
def test_bad_input(ax, tree, X, options, message):
    with pytest.raises(InputError, match=message):
        clustered_heatmap(tree, X, ax=ax, **options)


def test_a_table_that_was_sorted_after_the_fit_is_refused(ax, arrests):
    model = AgglomerativeClustering(3).fit(arrests)
    with pytest.raises(InputError, match="rows of X are in another order"):
        clustered_heatmap(model, arrests.iloc[::-1], ax=ax)
    assert "Ohio" in texts(parts(clustered_heatmap(model, arrests, ax=ax))["cells"].get_yticklabels())


def test_one_negative_cell_does_not_make_the_scale_diverge(ax):
    X = np.r_[-0.1, np.linspace(1, 9, 199)].reshape(50, 4)
    assert parts(clustered_heatmap(linkage(X), X, ax=ax))["cells"].images[0].norm.vmin > -1
