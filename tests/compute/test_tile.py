import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from covey.compute.distances import fill_distances
from covey.compute.nearest import find_nearest
from covey.compute.registers import LANES
from covey.compute.rows import as_rows
from covey.compute.sparse import SparseRows
from covey.compute.targets import as_sparse_targets, as_targets
from covey.compute.tile import new_tile

LAYOUTS = {
    "C": np.ascontiguousarray,
    "F": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::3],
    "padded": lambda X: np.hstack([X, np.full_like(X, np.nan)])[:, : X.shape[1]],
    "reversed": lambda X: X[::-1].copy()[::-1],
}
KINDS = ["narrow", "wide", "sparse"]


def prepared(X, points, precision, kind):
    if kind == "sparse":
        return SparseRows.of(csr_array(X)), as_sparse_targets(points, precision, X.shape[1])
    return as_rows(X), as_targets(points, precision, wide=kind == "wide" and X.shape[1] >= LANES)


def nearest(X, points, chosen=None, precision=np.float32, kind="narrow"):
    chosen = np.arange(len(X)) if chosen is None else chosen
    rows, targets = prepared(X, points, precision, kind)
    labels, margins = np.empty(len(chosen), np.int32), np.empty(len(chosen))
    n_unsettled = find_nearest(rows, chosen, targets, new_tile(targets), labels, margins)
    return labels, margins, n_unsettled


@st.composite
def searches(draw):
    generator = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, p, k = draw(st.integers(1, 150)), draw(st.integers(1, 70)), draw(st.integers(1, 30))
    dtype, unit = draw(
        st.sampled_from([("f4", 1), ("f4", 1e-25), ("f4", 1e25), ("f8", 1), ("f8", 1e-99), ("f8", 1e99)])
    )
    far = draw(st.sampled_from([0, 1e3, 1e6])) * generator.integers(-1, 2, (n + k, 1))
    values = (generator.normal(size=(n + k, p)) + far + draw(st.sampled_from([0, 1e5]))) * unit
    values[:n] *= generator.random((n, p)) < draw(st.sampled_from([0.2, 1, 1]))
    chosen = np.flatnonzero(generator.random(n) < draw(st.sampled_from([0.2, 0.95, 1])))
    return LAYOUTS[draw(st.sampled_from(list(LAYOUTS)))](values[:n].astype(dtype)), values[n:], chosen


@pytest.mark.parametrize("kind", KINDS)
@given(searches())
def test_the_nearest_target_is_exact_and_its_margin_is_a_lower_bound(kind, search):
    X, points, chosen = search
    labels, margins, _ = nearest(X, points, chosen, kind=kind)
    distances = np.sqrt(naive.squared_distances(X[chosen], points))
    assert (distances[range(len(chosen)), labels] <= distances.min(axis=1) * (1 + 1e-14)).all()
    if len(points) > 1:
        distances.sort(axis=1)
        assert (margins <= distances[:, 1] - distances[:, 0]).all()


@pytest.mark.parametrize("kind", KINDS)
@given(searches())
def test_distances_have_ten_digits(kind, search):
    X, points, chosen = search
    points = np.vstack([points, X[:2]])
    (rows, targets), out = prepared(X, points, np.float64, kind), np.empty((len(chosen), len(points)))
    fill_distances(rows, chosen, targets, new_tile(targets), out)
    np.testing.assert_allclose(out, np.sqrt(naive.squared_distances(X[chosen], points)), rtol=1e-10)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("n_columns", [1, 5, 40])
def test_near_ties_go_to_the_nearer_target_and_ties_to_the_first(n_columns, precision):
    points, X = np.full((2, n_columns), 1e9), np.full((201, n_columns), 1e9)
    points[:, 0] += [-1000, 1000]
    X[:, 0] += np.arange(-100, 101) * np.spacing(1e9)
    assert nearest(X, points, precision=precision)[0].tolist() == [0] * 101 + [1] * 100


def test_the_tile_settles_ordinary_rows_even_far_from_zero_and_beside_a_stray_target():
    X = np.random.default_rng(0).normal(size=(5000, 20)) + 1e9
    assert nearest(X, np.vstack([np.full(20, -1e9), X[:30]]))[2] < 50


def test_two_rows_a_tile_apart_are_not_taken_for_a_run():
    X = np.asfortranarray(np.arange(140.0).reshape(70, 2))
    for gap in range(1, 70):
        assert nearest(X, X, np.array([0, gap]))[0].tolist() == [0, gap]


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_row_that_is_not_finite_gets_no_margin_and_spoils_no_other(value):
    X = np.arange(20.0).reshape(10, 2)
    points = X[[0, 9]].copy()
    X[3, 1] = value
    assert np.flatnonzero(np.isnan(nearest(X, points)[1])).tolist() == [3]
