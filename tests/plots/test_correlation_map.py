import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from covey.errors import InputError
from covey.plots import correlation_map


def names(ax):
    return [text.get_text().replace("\n", " ") for text in ax.texts if text.get_transform() is ax.transData]


def tiles(ax):
    return ax.collections[0].get_array().filled(np.nan)


@pytest.mark.parametrize("missing", [0, 0.3])
def test_tiles_are_pairwise_correlations_in_the_order_of_average_linkage(ax, hitters, missing):
    X = hitters.mask(np.random.default_rng(0).random(hitters.shape) < missing) + 1e4
    assert correlation_map(X, ax=ax) is ax
    expected = X.corr()
    order = hierarchy.leaves_list(hierarchy.linkage(squareform(1 - expected.abs(), checks=False), "average"))
    assert names(ax) == list(X.columns[order])
    rows, columns = np.tril_indices(20, -1)
    np.testing.assert_allclose(tiles(ax), expected.to_numpy()[order[rows], order[columns]], atol=1e-9)
    centres = [tile.vertices[:4].mean(axis=0) for tile in ax.collections[0].get_paths()]
    np.testing.assert_array_equal(centres, np.c_[columns, rows])
    assert ax.collections[0].get_clim() == (-1, 1)


@pytest.mark.parametrize(("width", "is_written"), [(7, True), (2, False)])
def test_values_are_written_if_they_fit(ax, hitters, shown, width, is_written):
    correlation_map(hitters.iloc[:, :8], ax=ax).figure.set_figwidth(width)
    assert (f"{hitters.iloc[:, :2].corr().iloc[0, 1]:.2f}" in shown()) == is_written


def test_a_wide_table_shows_the_columns_most_correlated_with_another(ax, shown):
    X = np.random.default_rng(0).normal(size=(100, 5000))
    X[:, [4999, 300, 11]] += [3, -3, 3] * X[:, [0, 2000, 10]]
    X[:, 5], X[0, 300] = 1, np.nan
    correlation_map(X, max_columns=6, ax=ax)
    assert set(names(ax)) == {"x0", "x4999", "x300", "x2000", "x10", "x11"}
    assert {"The 6 of 4,999 columns most correlated with another.", "Left out: 1 constant column."} <= set(shown())


def test_pairs_with_too_little_in_common_are_grey(ax, shown):
    gap = [None] * 3
    X = pl.DataFrame({"a": [1, 2, 4, *gap], "b": [*gap, 1, 3, 2], "c": [0.1, 0.1, 0.1, 1, 3, 2], "d": [None] * 6})
    correlation_map(X.cast(float), ax=ax)
    np.testing.assert_allclose(np.sort(tiles(ax)), [1, np.nan, np.nan])
    assert any(text.startswith("Grey") for text in shown())


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_do_not_matter(ax, scale):
    np.testing.assert_allclose(tiles(correlation_map(scale * np.array([[1, 3], [2, 1], [3, 2]]), ax=ax)), [-0.5])


def test_names_are_shown_as_typed(ax, arrests, shown):
    typed = ["$5-$10", "<none>", "_a", "東京"]
    correlation_map(arrests, names=iter(typed), ax=ax)
    assert set(typed) <= set(shown())


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.eye(3), {"names": ["a"]}, "1 value for 3 columns"),
        (np.eye(3), {"max_columns": 1}, "max_columns"),
        ([[1, 0.5, -0.2], [0.5, 1, 0], [-0.2, 0, 1]], {}, "precomputed correlations"),
        ([[1, 2], [1, 3]], {}, "2 columns that vary, but X has 1"),
        (pd.DataFrame({"a": [1, 2], "b": [1, np.inf]}), {}, "'b' has an infinite value in row 1"),
        (pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), {}, "not a number"),
    ],
)
def test_bad_input(ax, X, options, message):
    with pytest.raises(InputError, match=message):
        correlation_map(X, ax=ax, **options)
