import datetime

import naive
import numpy as np
import pandas as pd
import polars as pl
import pytest
from answers import col
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

from covey import InputError, dissimilarities


@pytest.mark.parametrize("shape", [(2, 3), (33, 4), (500, 7), (70, 130)])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock", "cosine", "correlation"])
def test_as_scipy(shape, metric):
    X = np.random.default_rng(0).normal(size=shape)
    for rows in X, np.asfortranarray(X), pl.DataFrame(X, orient="row"):
        assert_allclose(dissimilarities(rows, metric), pdist(X, metric), rtol=1e-12, atol=1e-15)


def test_absolute_correlation():
    X = np.random.default_rng(0).normal(size=(40, 5))
    assert_allclose(squareform(dissimilarities(X, "absolute_correlation")), 1 - np.abs(np.corrcoef(X)), atol=1e-15)


def test_a_correlation_depends_on_neither_the_level_nor_the_size_of_a_row():
    X = np.random.default_rng(0).integers(100, size=(4, 6)).astype(float)
    moved = X * col([1, 1e200, 1e-200, 1]) + col([1.7e15, 0, 0, 0])
    assert_allclose(dissimilarities(moved, "correlation"), pdist(X, "correlation"))


def test_a_square_matrix_is_condensed():
    distances = pdist(np.random.default_rng(0).normal(size=(400, 2)))
    assert_array_equal(dissimilarities(squareform(distances), "precomputed"), distances)


def test_rows_without_a_direction_are_named():
    with pytest.raises(InputError, match="same in rows 1 and 2"):
        dissimilarities([[1, 2, 4], [0.1, 0.1, 0.1], [0.7, 0.7, 0.7]], "correlation")
    with pytest.raises(InputError, match="0 in row 1 "):
        dissimilarities([[1, 2], [0, 0]], "cosine")


def test_gower_by_hand():
    assert dissimilarities(col([-8, -6, -4]), "gower").tolist() == [0.5, 1, 0.5]
    assert dissimilarities([[0, "a"], [np.nan, "b"], [10, "a"]], "gower").tolist() == [1, 0.5, 1]


def test_gower_on_mixed_columns():
    generator = np.random.default_rng(0)
    columns = {"x": generator.normal(size=70), "same": 3.0, "level": generator.choice(["a", "None", "NA"], 70)}
    frame = pd.DataFrame(columns).mask(generator.random((70, 3)) < 0.3).assign(count=generator.integers(9, size=70))
    expected = naive.gower(frame.astype({"level": object}))
    for X in (
        frame,
        frame.astype({"level": "category"}),
        frame.set_index(np.arange(70)[::-1]),
        frame.to_numpy().tolist(),
    ):
        assert_allclose(squareform(dissimilarities(X, "gower")), expected, atol=1e-15)


def test_gower_knows_every_kind_of_missing_cell_and_measures_dates():
    cells = [[0, "a", True], [1, None, False], [2, np.nan, None], [4, pd.NA, True]]
    assert dissimilarities(cells, "gower").tolist() == [0.625, 0.5, 0.5, 0.25, 0.875, 0.5]
    days = [datetime.date(2020, 1, day) for day in (1, 2, 5)]
    stamps = pd.to_datetime(days)
    frames = [pd.DataFrame({"day": form}) for form in (days, stamps, stamps.astype(object), stamps.to_period("D"))]
    for X in pl.DataFrame({"day": days}), *frames, [[day] for day in days], np.array(days, "M8[ns]")[:, None]:
        assert_allclose(dissimilarities(X, "gower"), [0.25, 1, 0.75])


def test_gower_takes_numbers_of_mixed_types_and_digits_as_levels():
    assert dissimilarities([[np.int64(1)], [1.5], [2]], "gower").tolist() == [0.5, 1, 0.5]
    for levels in ["1", "2", "9"], pd.Categorical([0.5, 1, 9]):
        assert dissimilarities(pd.DataFrame({"level": levels}), "gower").tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, "a"], [2, None], [None, "b"]], "rows 1 and 2 .*no column has a value for both"),
        ([[1, "a"], [None, None]], "Every cell is missing in row 1"),
        (pd.DataFrame({"{x}": [1, np.inf]}), "Column '{x}' has an infinite value in row 1"),
        (np.array([[0, "a"], [np.nan, "b"]]), "Column 0 holds numbers as text"),
        (pl.DataFrame({"x": [[1], [2]]}), "neither numbers nor text"),
        (pd.DataFrame({"x": ["1.5", "?", "2"]}), r"'x' holds numbers as text, beside '\?'"),
        ([[1, "a"], [2]], "same number of cells"),
    ],
)
def test_gowers_refusals(X, message):
    with pytest.raises(InputError, match=message):
        dissimilarities(X, "gower")
