import datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from covey import InputError
from covey.tables.choices import Choices
from covey.tables.frames import as_frame
from covey.tables.preparation import prepare
from covey.tables.roles import column_roles, role_of

N = 200
GENERATOR = np.random.default_rng(0)
SCATTERED = GENERATOR.choice(10**6, N, replace=False)


def prepared(choices=None, **columns):
    frame, choices = as_frame(pl.DataFrame(columns)), Choices(**choices or {})
    preparation = prepare(frame, column_roles(frame, choices), choices)
    matrix = preparation.capped(preparation.encode([frame.get_column(recipe.name) for recipe in preparation.recipes]))
    return SimpleNamespace(matrix=matrix, names=preparation.names, recipes=preparation.recipes)


@pytest.mark.parametrize(
    ("name", "values", "kind", "reason"),
    [
        ("price", SCATTERED, "numeric", ""),
        ("paid", SCATTERED, "numeric", ""),
        ("number of visits", SCATTERED % 9, "numeric", ""),
        ("Orders by phone", SCATTERED % 90, "numeric", ""),
        ("revenue", SCATTERED * 1000 + 10**9, "numeric", ""),
        ("store_number", SCATTERED % 90, "id", "code"),
        ("custid", SCATTERED, "id", "identifier"),
        ("joined", 20240101 + SCATTERED % 28, "ignored", "dates"),
        ("x", GENERATOR.permutation(N) + 500, "id", "identifier"),
        ("x", np.arange(N) * 1.0, "id", "identifier"),
        ("x", SCATTERED + 4 * 10**11, "id", "identifier"),
        ("CustomerID", SCATTERED, "id", "identifier"),
        ("order_no", SCATTERED, "id", "identifier"),
        ("zip", SCATTERED % 90 + 10_000, "id", "code"),
        ("store_id", SCATTERED % 5, "categorical", ""),
        ("flag", SCATTERED % 2, "categorical", ""),
        ("flag", SCATTERED % 2 == 0, "categorical", ""),
        ("flag", ["yes", None] * 100, "categorical", ""),
        ("x", [f"C{number}" for number in SCATTERED], "id", "identifier"),
        ("x", [f"the parcel came {number} days late" for number in SCATTERED], "ignored", "free text"),
        ("x", [f"{number:,}.50" for number in SCATTERED], "ignored", "stored as text"),
        ("x", [f"2020-01-{number % 9 + 1:02}" for number in SCATTERED], "ignored", "dates"),
        ("x", [f"{number % 9 + 1} March 2020" for number in SCATTERED], "ignored", "dates"),
        ("x", [datetime.date(2020, 1, 1)] * N, "ignored", "dates"),
        ("x", [0.1] * N, "ignored", "the same"),
        ("x", ["a"] * N, "ignored", "the same"),
        ("x", [None] * N, "ignored", "empty"),
        ("x", [[1, 2]] * N, "ignored", "neither"),
    ],
)
def test_roles(name, values, kind, reason):
    role = role_of(pl.Series(name, values))
    assert role.kind == kind
    assert reason in role.reason


def test_a_plain_column_becomes_z_scores_whatever_its_unit_and_offset():
    values = GENERATOR.normal(size=N)
    for column in values, values * 1e-9, values + 1.7e9:
        scores = prepared(x=column).matrix[:, 0]
        assert_allclose(scores - scores.mean(), (values - values.mean()) / values.std(), atol=0.02)


def test_skew_is_logged_outliers_are_capped_and_gaps_stay_unknown():
    normal = GENERATOR.normal(size=N)
    result = prepared(skewed=np.exp(2 * normal), wild=np.r_[1e9, normal[1:]], gappy=np.r_[np.nan, normal[1:]])
    assert np.corrcoef(result.matrix[:, 0], normal)[0, 1] > 0.999
    assert result.matrix[0, 1] == 4
    assert result.matrix[1:, 1].std() == pytest.approx(1, abs=0.1)
    assert np.isnan(result.matrix[0, 2])


def test_each_decision_can_be_overridden():
    normal = GENERATOR.normal(size=N)
    columns = {
        "skewed": np.exp(normal),
        "even": 9 + normal,
        "wild": np.r_[50, normal[1:]],
        "gappy": np.r_[[np.nan] * 40, normal[40:]],
    }
    columns |= {"rare": ["a"] * 198 + ["b", "c"], "tier": SCATTERED % 3}
    assert prepared(**columns).names[3:] == ["gappy", "gappy = (missing)", "rare = a", "rare = (other)", "tier"]
    choices = {"no_log": ["skewed"], "log": ["even"], "no_cap": ["wild", "skewed"], "fill": {"gappy": 0}}
    result = prepared(choices | {"no_pool": ["rare"], "categorical": ["tier"]}, **columns)
    assert result.names[4:7] == ["rare = a", "rare = b", "rare = c"]
    assert sorted(result.names[7:]) == ["tier = 0", "tier = 1", "tier = 2"]
    expected = [np.exp(normal), np.log(9 + normal), columns["wild"], np.nan_to_num(columns["gappy"])]
    assert_allclose([np.corrcoef(*pair)[0, 1] for pair in zip(result.matrix.T, expected, strict=False)], 1, atol=1e-5)


def test_levels_are_matched_as_another_file_may_type_them():
    (recipe,) = prepared(x=["Male"] * 100 + ["007"] * 50 + [None] * 48 + ["c", "d"]).recipes
    assert recipe.codes(pl.Series(["male ", "MALE", "7", "n/a", None, "c", "e"])).tolist() == [0, 0, 1, 2, 2, 3, -1]
    assert recipe.codes(pl.Series([7.0, None])).tolist() == [1, 2]
    (recipe,) = prepared(x=["Aa"] * 6 + ["AA"] * 4).recipes
    assert recipe.codes(pl.Series(["AA", "Aa", "aa"])).tolist() == [1, 0, -1]


def test_a_negative_value_does_not_turn_the_logarithm_off():
    normal = GENERATOR.normal(size=N)
    assert np.corrcoef(prepared(x=np.r_[-5, np.exp(6 + 2 * normal[1:])]).matrix[1:, 0], normal[1:])[0, 1] > 0.999


def test_a_sparse_column_keeps_its_few_values():
    result = prepared(claims=np.r_[np.zeros(N - 3), 5, 70, 900])
    assert (np.diff(result.matrix[-4:, 0]) > 0).all()


def test_rare_levels_are_pooled_and_missing_is_a_level():
    result = prepared(x=["a"] * 100 + ["b"] * 60 + [None] * 38 + ["c", "d"])
    assert result.names == ["x = a", "x = b", "x = (missing)", "x = (other)"]
    assert result.matrix.sum(axis=0).tolist() == [100, 60, 38, 2]


def test_shared_level_names_get_distinct_keys():
    columns = {"a": ["b = c", "no"] * 5, "a = b": ["c", "no"] * 5, "z": ["(missing)", None] * 5}
    result = prepared(**columns)
    assert len(set(result.names)) == result.matrix.shape[1] == 6
    assert (result.matrix.sum(axis=0) == 5).all()


def test_every_kind_of_missing_value_in_pandas_is_null():
    frame = as_frame(
        pd.DataFrame(
            {
                "text": pd.Series(["NA", None, np.nan, pd.NA], dtype=object),
                "whole": pd.array([2**60 + 1, None, 2, 3]),
                "mixed": [1, 2.5, None, pd.NA],
                "coded": pd.Categorical([1, 2, None, 1]),
                "day": pd.to_datetime(["2020-01-01", None, None, None]),
            }
        ).set_axis(list("wxyz"))
    )
    assert frame.null_count().row(0) == (0, 3, 1, 2, 1, 3)
    assert frame.row(0) == ("w", "NA", 2**60 + 1, 1.0, "1", datetime.datetime(2020, 1, 1))
    assert frame["mixed"][1] == 2.5


def test_an_infinite_value_and_a_table_with_nothing_to_use_are_refused():
    with pytest.raises(InputError, match="Column 'x' has an infinite value in row 2"):
        prepared(x=[1.0, np.inf, 3.0])
    with pytest.raises(InputError, match=r"No column is left to analyse: 'x' \(the same in every row\)"):
        prepared(x=[1, 1, 1])
