import naive
import numpy as np
import pytest
from answers import by_first_row, col
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from scipy.spatial.distance import pdist, squareform

from covey import DivisiveClustering, InputError, Tree, diana
from covey.hierarchy import splinter


def heights_by_cluster(matrix):
    members = [frozenset([row]) for row in range(len(matrix) + 1)]
    for a, b, _, _ in matrix:
        members.append(members[int(a)] | members[int(b)])
    return {rows: height for rows, height in zip(members[len(matrix) + 1 :], matrix[:, 2], strict=True) if height}


@given(
    st.integers(0, 10**6),
    st.integers(2, 70),
    st.sampled_from([2, 5, 10**6]),
    st.sampled_from(["euclidean", "cityblock"]),
)
def test_diana_is_the_naive_one(seed, n_rows, n_values, metric):
    X = np.random.default_rng(seed).integers(n_values, size=(n_rows, 4)) + 1.7e9
    for matrix in diana(X, metric), diana(pdist(X, metric)):
        assert is_valid_linkage(matrix)
        assert is_monotonic(matrix)
        assert heights_by_cluster(matrix) == pytest.approx(naive.diana(squareform(pdist(X, metric))))


def test_diana_keeps_its_digits_as_outliers_leave_and_may_stop_anywhere(monkeypatch):
    monkeypatch.setattr(splinter, "_WORK_AT_ONCE", 2)
    X = np.vstack([np.random.default_rng(0).normal(size=(60, 2)), 10.0 ** np.arange(40).reshape(20, 2)])
    assert heights_by_cluster(diana(X)) == pytest.approx(naive.diana(squareform(pdist(X))))


def test_diana_does_quadratic_work_when_rows_leave_one_by_one(monkeypatch):
    n, calls, divide = 400, [], splinter._divide
    monkeypatch.setattr(splinter, "_divide", lambda *given: calls.append(divide(*given[:-1], 10_000)))
    nested = np.maximum(*np.indices((n, n))) * (1 - np.eye(n))
    assert diana(nested, "precomputed")[:, 2].tolist() == list(range(1, n))
    assert len(calls) * 10_000 < 5 * n**2


@pytest.mark.parametrize("method", ["diana", "kmeans"])
def test_identical_rows_in_a_split(method):
    model = DivisiveClustering(4, method=method).fit(col([0, 0, 0, 0, 0, 0, 10, 11, 20]))
    assert model.labels_.tolist() == [0, 0, 0, 0, 0, 0, 1, 2, 3]
    assert DivisiveClustering(1, method=method).fit(np.full((50_000, 2), 0.1)).tree_.heights.max() == 0


def test_past_its_limit_diana_names_the_alternative():
    with pytest.raises(InputError, match=r"at most 100,000 rows.*method='kmeans'"):
        diana(col(np.arange(100_001)))


def test_bisecting_finds_planted_groups_on_any_number_of_threads():
    generator = np.random.default_rng(0)
    groups = generator.integers(5, size=60_000)
    X = 1e9 + 40 * generator.normal(size=(5, 11))[groups] + generator.normal(size=(60_000, 11))
    model = DivisiveClustering(5, method="kmeans", n_jobs=3).fit(X)
    assert by_first_row(model.labels_) == by_first_row(groups)
    assert_array_equal(model.predict(X), model.labels_)
    assert_array_equal(model.tree_, DivisiveClustering(method="kmeans", n_jobs=1).fit(X).tree_)


@given(st.integers(0, 10**6), st.integers(2, 60), st.integers(1, 10))
def test_each_bisection_is_a_fixed_point_of_lloyds_algorithm(seed, n_rows, n_columns):
    X = np.random.default_rng(seed).normal(size=(n_rows, n_columns))
    tree = DivisiveClustering(method="kmeans").fit(X).tree_
    for rows, height in heights_by_cluster(tree.linkage_matrix).items():
        assert_allclose(height**2, 2 * len(rows) * X[list(rows)].var(axis=0).sum())
    assert is_monotonic(tree.linkage_matrix)
    labels = tree.cut(2)
    assert_array_equal(naive.lloyd(X, [X[labels == side].mean(axis=0) for side in (0, 1)])[0], labels)


def test_bisecting_parts_rows_that_differ_in_their_last_digit():
    X = col([1, 1, np.nextafter(1, 2), 1, np.nextafter(1, 2), 1])
    assert Tree(DivisiveClustering(method="kmeans").fit(X).tree_).cut(2).tolist() == [0, 0, 1, 0, 1, 0]
