import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from matplotlib.text import Annotation, Text

from covey import FAMD, PCA, PCR
from covey.errors import InputError
from covey.plots import biplot, cluster_colour


def point_sets(ax):
    return [line for line in ax.lines if line.get_linestyle() == "None"]


def labels(ax):
    return [text for text in ax.texts if isinstance(text, Annotation)]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("whiten", [False, True])
def test_points_are_the_scores(ax, arrests, whiten):
    pca = PCA(whiten=whiten).set_output(transform="polars").fit(arrests)
    assert biplot(pca, arrests, components=(3, 1), ax=ax) is ax
    np.testing.assert_allclose(point_sets(ax)[0].get_xydata(), pca.transform(arrests).to_numpy()[:, [2, 0]])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("PC3 (9% of variance)", "PC1 (62% of variance)")


def test_arrows_read_as_loadings_on_the_top_and_right_axes_at_true_angles(ax, arrests):
    pca = PCA().fit(arrests)
    biplot(pca, arrests, ax=ax).figure.canvas.draw()
    (arrows,), (top, right) = ax.collections, ax.child_axes
    tips = np.column_stack([arrows.U, arrows.V])
    np.testing.assert_allclose([label.xy for label in labels(ax)[:4]], tips)
    loadings = pd.DataFrame(pca.components_[:2].T, arrests.columns).loc[[t.get_text() for t in labels(ax)[:4]]]

    pixels = ax.transData.transform(tips)
    np.testing.assert_allclose(top.transData.inverted().transform(pixels)[:, 0], loadings[0])
    np.testing.assert_allclose(right.transData.inverted().transform(pixels)[:, 1], loadings[1])
    across, up = (pixels - ax.transData.transform((0, 0))).T
    # Matplotlib lets an equal aspect be off by half a per cent.
    np.testing.assert_allclose(np.arctan2(up, across), np.arctan2(loadings[1], loadings[0]), atol=0.005)


def test_only_the_longest_arrows_are_drawn_and_a_note_says_so(ax, hitters, shown):
    pca = PCA().fit(hitters)
    biplot(pca, hitters, max_arrows=5, ax=ax)
    lengths = pd.Series(np.hypot(*pca.components_[:2]), hitters.columns)
    assert [label.get_text() for label in labels(ax)] == list(lengths.nlargest(5).index)
    assert "Arrows: the longest 5 of 20 columns." in shown()


def test_no_arrows_means_no_loading_axes(ax, hitters, shown):
    biplot(PCA().fit(hitters), hitters, max_arrows=0, ax=ax)
    assert not any("Arrows" in text for text in shown())


@pytest.mark.parametrize(("table", "size"), [("hitters", (7, 5)), ("hitters", (5, 4)), ("arrests", (7, 5))])
def test_labels_stay_inside_the_frame_and_apart(ax, request, table, size):
    X = request.getfixturevalue(table)
    X = X.assign(copy_of_the_first=X.iloc[:, 0], another_copy_of_the_first=X.iloc[:, 0])
    biplot(PCA().fit(X), X, max_arrows=22, ax=ax)
    ax.figure.set_size_inches(size)
    ax.figure.canvas.draw()
    boxes = [Text.get_window_extent(label) for label in labels(ax)]
    assert len(boxes) == {"hitters": 22, "arrests": 56}[table]
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_rows_are_named_from_a_text_index_only(ax, arrests):
    pca = PCA().fit(arrests)
    named = {label.get_text(): label.xy for label in labels(biplot(pca, arrests, ax=ax))}
    np.testing.assert_allclose([named[state] for state in arrests.index], pca.transform(arrests)[:, :2])
    ax.clear()
    assert len(labels(biplot(pca, arrests.reset_index(drop=True), ax=ax))) == 4


def test_cluster_numbers_keep_their_colours_and_the_legend_hides_nothing(ax, arrests):
    pca, groups = PCA().fit(arrests), np.resize([10, 2, -1, 5], 50)
    biplot(pca, arrests, groups=groups, ax=ax).figure.canvas.draw()
    assert legend(ax) == ["-1", "2", "5", "10"]
    for points, number in zip(point_sets(ax)[1:], [2, 5, 10], strict=True):
        assert points.get_color() == cluster_colour(number)
        np.testing.assert_allclose(points.get_xydata(), pca.transform(arrests)[groups == number, :2])
    assert len({points.get_marker() for points in point_sets(ax)}) == 4
    box = ax.get_legend().get_window_extent()
    assert ax.child_axes[1].get_tightbbox().x1 < box.x0 < box.x1 <= ax.figure.bbox.x1


@pytest.mark.parametrize("column", [list, pl.Series, pd.Series, lambda values: pd.Series(values, dtype="string")])
def test_text_groups_take_colours_in_sorted_order_and_missing_ones_are_kept(ax, arrests, column):
    biplot(PCA().fit(arrests), arrests, groups=column(["b", None, "a", "b", ""] * 10), ax=ax)
    assert legend(ax) == ["a", "b", "(missing)"]
    assert [points.get_color() for points in point_sets(ax)[:2]] == [cluster_colour(0), cluster_colour(1)]
    assert [len(points.get_xdata()) for points in point_sets(ax)] == [10, 20, 20]


def test_cluster_numbers_with_gaps_keep_their_colours(ax, arrests):
    biplot(PCA().fit(arrests), arrests, groups=pd.Series([3, None] * 25), ax=ax)
    assert (legend(ax), point_sets(ax)[0].get_color()) == (["3", "(missing)"], cluster_colour(3))


def test_the_smallest_of_many_groups_are_pooled(ax, arrests):
    biplot(PCA().fit(arrests), arrests, groups=[*range(40), *[39] * 10], ax=ax)
    assert legend(ax)[-2:] == ["39", "(10 more)"]
    assert sum(len(points.get_xdata()) for points in point_sets(ax)) == 50


@pytest.mark.parametrize("table", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_a_large_table_is_sampled_before_it_is_transformed(ax, svg, monkeypatch, table):
    values = np.random.default_rng(0).normal(size=(100_000, 3)) * [5, 2, 1]
    X = table(values)
    pca = PCA().fit(X[:1000])
    sizes, transform = [], pca.transform
    groups = (np.asarray(transform(X))[:, 0] > 0).astype(int)
    monkeypatch.setattr(pca, "transform", lambda rows: sizes.append(len(rows)) or transform(rows))

    left, right = (points.get_xdata() for points in point_sets(biplot(pca, X, groups=groups, ax=ax)))
    assert sizes == [len(left) + len(right)] == [1500]
    assert left.max() <= 0 < right.min()
    page = svg()
    assert "Points: a random 1,500 of 100,000 rows." in page
    assert len(page) < 250_000
    ax.clear()
    np.testing.assert_array_equal(point_sets(biplot(pca, X, groups=groups, ax=ax))[0].get_xdata(), left)


def test_a_single_row_at_the_origin_can_be_drawn(ax, arrests, shown):
    X = arrests.to_numpy()
    pca = PCA().fit(X)
    biplot(pca, [pca.mean_.tolist()], row_names=["centre"], ax=ax)
    assert {"centre", "x0", "x3"} <= set(shown())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *[({"components": bad}, "two different numbers from 1 to 4") for bad in [(0, 1), (1, 5), (2, 2), (1, 2.5), 2]],
        ({"max_arrows": -1}, "max_arrows must be"),
        ({"groups": [0, 1]}, "groups has 2 values for 50 rows"),
        ({"groups": "State"}, "groups must be a flat sequence"),
        ({"row_names": np.zeros((50, 1))}, "row_names must be a flat sequence"),
        ({"X": np.zeros((5, 3))}, "rows of 4 columns"),
        ({"pca": PCA()}, "needs a fitted PCA"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_drawn(ax, arrests, options, message):
    with pytest.raises(InputError, match=message):
        biplot(**{"pca": PCA().fit(arrests), "X": arrests, "ax": ax, **options})
    assert not ax.has_data()


def test_one_component_is_too_few(ax, arrests):
    with pytest.raises(InputError, match="needs two components"):
        biplot(PCA(1).fit(arrests), arrests, ax=ax)


def test_rows_with_missing_cells_are_drawn_where_the_pca_imputes_them(ax, arrests):
    X = arrests.mask(np.random.default_rng(0).random(arrests.shape) < 0.1)
    pca = PCA(2, missing="impute").fit(X)
    points = point_sets(biplot(pca, X, ax=ax))[0].get_xydata()
    assert np.isfinite(points).all()
    np.testing.assert_allclose(points, pca.transform(X))


@pytest.mark.parametrize("n_rows", [40, 20_000])
@pytest.mark.parametrize("form", ["csr_array", "csc_matrix", "coo_array", "coo_matrix"])
def test_a_sparse_table_stays_sparse(ax, form, n_rows):
    X = getattr(scipy.sparse, form)(
        scipy.sparse.random(n_rows, 3000, density=0.002, random_state=np.random.default_rng(0))
    )
    pca = PCA(2).fit(X)
    scores = pca.transform(X)
    tracemalloc.start()
    points = point_sets(biplot(pca, X, ax=ax))[0].get_xydata()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15e6
    assert len(points) == min(n_rows, 1500)
    assert np.isin(points.round(9), scores.round(9)).all()


def test_models_that_give_no_principal_component_scores_are_refused(ax, arrests):
    for model, message in [
        (PCA.from_covariance(arrests.cov()), "Scores need the columns' means"),
        (FAMD().fit(arrests), "with category_map"),
        (PCR(2).fit(arrests, arrests.Murder), "needs a fitted PCA"),
    ]:
        with pytest.raises(InputError, match=message):
            biplot(model, arrests, ax=ax)
    assert not ax.has_data()


@pytest.mark.parametrize("whiten", [False, True])
def test_supplementary_categories_lie_at_the_mean_of_their_rows(ax, whiten):
    X, kinds = np.random.default_rng(0).normal(size=(40, 3)), pd.Series(["a", "b"] * 20, name="kind")
    model = PCA(whiten=whiten).fit(X)
    biplot(model, X, groups=kinds, supplementary=model.supplementary(X, kinds), ax=ax)
    (squares,) = (line for line in ax.lines if line.get_markerfacecolor() == "none")
    np.testing.assert_allclose(squares.get_xydata(), model.transform(X)[:, :2].reshape(20, 2, 2).mean(axis=0))
    assert ax.get_legend().get_title().get_text() == "kind"
