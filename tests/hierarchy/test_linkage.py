import naive
import numpy as np
import pytest
import seaborn
from answers import by_first_row, col
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from covey import InputError, Tree, dissimilarities, linkage
from covey.compute import memory
from covey.hierarchy import merging
from covey.hierarchy.linkages import LINKAGES

ANY_METRIC = ["single", "complete", "average", "weighted"]


@st.composite
def tables(draw, least_columns=1):
    """Few distinct values make ties and duplicates."""
    generator = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = draw(st.integers(2, 20)), draw(st.sampled_from([least_columns, 3, 4, 9]))
    n_values = draw(st.sampled_from([2, 4, 10**6]))
    X = generator.integers(n_values, size=shape) * draw(st.sampled_from([1, 0.1]))
    return X + draw(st.sampled_from([0.5, 1.7e9])), generator


@pytest.mark.parametrize("method", LINKAGES)
@settings(max_examples=20)
@given(table=tables(), weighted=st.booleans())
def test_every_fusion_is_a_closest_pair(route, method, table, weighted):
    X, generator = table
    weights = generator.integers(1, 5, len(X)) / 2 if weighted else None
    for given_X in X, pdist(X):
        matrix = linkage(given_X, method, sample_weight=weights)
        assert hierarchy.is_valid_linkage(matrix)
        naive.assert_fuses_closest_pairs(matrix, method, X, squareform(pdist(X)), weights)


@pytest.mark.parametrize(
    "metric", ["sqeuclidean", "manhattan", "cosine", "correlation", "absolute_correlation", "gower"]
)
@settings(max_examples=15)
@given(table=tables(least_columns=3), method=st.sampled_from(ANY_METRIC))
def test_with_every_metric(route, metric, table, method):
    X = table[0] - table[0].min() + np.arange(table[0].shape[1]) * 1.37
    naive.assert_fuses_closest_pairs(linkage(X, method, metric), method, X, squareform(dissimilarities(X, metric)))


@settings(max_examples=20)
@given(seed=st.integers(0, 10**6), n_columns=st.integers(1, 9))
def test_ties_go_to_the_first_rows(route, seed, n_columns):
    X = np.random.default_rng(seed).integers(3, size=(22, n_columns)).astype(float)
    assert_array_equal(linkage(X, "complete"), naive.complete_linkage(squareform(pdist(X))))


def test_single_linkage_takes_in_tied_neighbours_by_their_first_rows(route):
    assert Tree(linkage(col(range(6)), "single")).cut(3).tolist() == [0, 0, 0, 0, 1, 2]
    # As cutree(hclust(dist(x), "single"), 2) in R.
    assert Tree(linkage(col([0, 1, 4, -3]), "single")).cut(2).tolist() == [0, 0, 0, 1]


def large_tables():
    generator = np.random.default_rng(0)
    normal = generator.normal(size=(2500, 12))
    return {
        "few columns": normal[:, :3],
        "many columns": generator.normal(size=(1300, 70)),
        "a flat sheet": generator.normal(size=(4100, 2)) @ generator.normal(size=(2, 5)),
        "heavy tails": normal * np.exp(generator.normal(size=(2500, 1))),
        "tight groups far apart": normal * 1e-3 + 1e9 * generator.integers(2, size=(2500, 1)),
        "the same in few columns": normal[:, :2] * 1e-3 + 1e9 * generator.integers(2, size=(2500, 1)),
        "a huge outlier": np.vstack([normal, np.full(12, 1e60)]),
        "tiny": normal * 1e-100,
        "a chain": col(1.02 ** np.arange(2000)),
    }


@pytest.mark.parametrize("kind", large_tables())
def test_large_tables_give_the_trees_of_scipy(kind):
    X = large_tables()[kind]
    distances = pdist(X)
    for method in LINKAGES:
        ours, theirs = linkage(X, method, n_jobs=3), hierarchy.linkage(distances, method)
        assert_allclose(ours[:, 2], theirs[:, 2], rtol=1e-9)
        assert_array_equal(Tree(ours).cut(7), Tree(theirs).cut(7))
        assert_array_equal(ours, linkage(X, method, n_jobs=1))


@pytest.mark.parametrize("method", LINKAGES)
def test_large_given_dissimilarities(method):
    distances = pdist(np.random.default_rng(1).normal(size=(1100, 5)))
    expected, square = hierarchy.linkage(distances, method), squareform(distances)
    distances.flags.writeable = False
    assert_allclose(linkage(distances, method), expected)
    assert_allclose(linkage(np.asfortranarray(square), method, "precomputed"), expected)


@pytest.mark.parametrize("shape", [(45, 45), (4, 4, 4, 4, 4, 2)])
@pytest.mark.parametrize("method", ["single", "complete", "ward", "centroid"])
def test_the_ties_of_a_grid_do_not_depend_on_the_threads(shape, method):
    X = np.indices(shape).reshape(len(shape), -1).T
    matrix = linkage(X, method, n_jobs=1)
    assert all(np.array_equal(matrix, linkage(X, method, n_jobs=n_jobs)) for n_jobs in (2, 4))
    assert (matrix[: len(X) // 3, 2] == 1).all()


@pytest.mark.parametrize("kind", ["chain", "grid", "star"])
def test_rounds_search_each_cluster_a_bounded_number_of_times(kind, monkeypatch):
    n, searches, in_parts = 1024, [], merging.in_parts
    X = {
        "chain": col(np.arange(n) ** 2),
        "grid": np.indices((32, 32)).reshape(2, -1).T,
        "star": np.diag(np.r_[0, 1 + np.arange(1, n) / n]) + 1,
    }[kind]
    monkeypatch.setattr(merging, "in_parts", lambda *given: (searches.append(len(given[2])), in_parts(*given)))
    assert len(linkage(X, "ward")) == n - 1
    assert n <= sum(searches) < 32 * n
    assert len(searches) < 50


@pytest.mark.parametrize(
    ("method", "driver"), [("ward", "_follow"), ("average", "_follow"), ("centroid", "_fuse_winners")]
)
def test_lone_searches_stay_few_around_a_heavy_hub(method, driver, monkeypatch):
    X, calls, kernel = np.vstack([np.zeros((150, 150)), np.eye(150)]), [], getattr(merging, driver)
    monkeypatch.setattr(merging, driver, lambda *given: calls.append(kernel(*given[:-1], 1)))  # one search a call
    for given_X in X, pdist(X):
        calls.clear()
        assert_allclose(linkage(given_X, method)[:, 2], hierarchy.linkage(pdist(X), method)[:, 2])
        assert 100 < len(calls) < 4 * len(X)


@pytest.mark.parametrize("method", LINKAGES)
def test_mass_duplicates(method):
    labels = np.random.default_rng(0).integers(3, size=200_000)
    matrix = linkage(col([0, 1, 5])[labels], method)
    assert np.count_nonzero(matrix[:, 2]) == 2
    assert Tree(matrix).cut(3).tolist() == by_first_row(labels)


@pytest.mark.parametrize("method", LINKAGES)
def test_a_weight_counts_its_row_that_many_times(method):
    generator = np.random.default_rng(3)
    X, weights = generator.normal(size=(40, 3)), generator.integers(4, size=40)
    expected = hierarchy.linkage(X.repeat(weights, axis=0), method)[:, 2]
    for given_X in X, pdist(X):
        heights = linkage(given_X, method, sample_weight=weights)[:, 2]
        assert_allclose(heights[heights > 0], expected[expected > 0])


def test_weights_of_any_size():
    X = np.random.default_rng(0).normal(size=(30, 6))
    for factor in 1e-280, 1e280:
        assert_allclose(linkage(X, "ward", sample_weight=factor)[:, 2], linkage(X, "ward")[:, 2] * factor**0.5)
    with pytest.raises(InputError, match="weights are less than"):
        linkage(X, "ward", sample_weight=[1e-20] + [1] * 29)


def test_wards_heights():
    assert_allclose(linkage(col([0, 1, 5]), "ward")[:, 2], [1, 27**0.5])


@pytest.mark.parametrize("method", LINKAGES)
def test_far_from_zero(method):
    X = col([0, 1, 10, 11, 13.5])
    assert_allclose(linkage(X + 1.7e9, method), hierarchy.linkage(X, method), rtol=1e-14)
    assert_allclose(linkage((X + 1e4).astype(np.float32), method), hierarchy.linkage(X, method), rtol=1e-14)


def test_a_matrix_is_not_read_as_data():
    matrix = [[0, 1, 5], [1, 0, 4], [5, 4, 0]]
    assert linkage(matrix, "single", "precomputed")[:, 2].tolist() == [1, 4]
    with pytest.raises(InputError, match="precomputed"):
        linkage(matrix, "single")
    assert_allclose(linkage(dissimilarities(matrix), "single"), hierarchy.linkage(pdist(matrix), "single"))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # seaborn's own calls to Matplotlib
def test_seaborn_takes_the_result():
    X = np.random.default_rng(0).normal(size=(12, 4))
    rows, columns = linkage(X, "ward"), linkage(X.T, "average", "correlation")
    picture = seaborn.clustermap(X, row_linkage=rows, col_linkage=columns)
    pyplot.close(picture.figure)
    assert_array_equal(picture.data2d, X[Tree(rows).leaf_order][:, Tree(columns).leaf_order])


def test_scipy_takes_the_result():
    X = np.random.default_rng(0).normal(size=(30, 3))
    matrix = linkage(X, "average")
    assert hierarchy.dendrogram(matrix, no_plot=True)["leaves"] == Tree(matrix).leaf_order.tolist()
    assert by_first_row(hierarchy.fcluster(Tree(matrix), 4, "maxclust")) == Tree(matrix).cut(4).tolist()


@pytest.mark.parametrize(
    ("X", "method", "metric", "message"),
    [
        (np.eye(4), "centroid", "manhattan", "Centroid linkage measures between the centres.*'manhattan'"),
        (np.eye(4), "ward", "sqeuclidean", "plain Euclidean"),
        (np.eye(4), "ward.D2", "euclidean", "'ward' here"),
        (np.eye(4), ["ward"], "euclidean", "must be one of"),
        (np.eye(4), "single", "hamming", "metric must be one of"),
        (np.eye(4)[:, :2], "average", "correlation", "at least 3"),
        ([[1, 2]], "single", "euclidean", "at least 2"),
        ([[1, 2], [3, np.nan]], "single", "cosine", r"Column 1 has a missing value \(NaN\) in row 1"),
        ([[1, "a"], [3, "b"]], "single", "euclidean", "the text 'a'"),
        (col([0, 1, 1e200]), "ward", "euclidean", "too large"),
        (col([0, 1e-200]), "ward", "euclidean", "too small"),
        ([1, 2, 3, 4], "single", "euclidean", r"4 pairs.*reshape"),
        ([1, 2, 3, 4, np.nan, 6], "single", "euclidean", "NaN.*rows 1 and 3"),
        ([1, 2, -3], "single", "euclidean", "Negative.*rows 1 and 2"),
        (np.ones((2, 3)), "single", "precomputed", "square"),
        (np.ones((3, 3)), "single", "precomputed", "diagonal.*similarities"),
        ([[0, 1, 2], [1, 0, 3], [2, 4, 0]], "single", "precomputed", "not symmetric.*rows 1 and 2"),
    ],
)
def test_refusals(X, method, metric, message):
    with pytest.raises(InputError, match=message):
        linkage(X, method, metric)


def test_rounding_in_a_given_matrix_is_forgiven():
    X = np.random.default_rng(0).normal(size=(9, 5))[[*range(9), 0]]
    assert_allclose(
        linkage(1 - np.corrcoef(X), "average", "precomputed"), linkage(X, "average", "correlation"), atol=1e-14
    )


def test_what_cannot_fit_is_refused_with_its_size(monkeypatch):
    monkeypatch.setattr(memory, "free_bytes", lambda: 10**8)
    X = col(np.arange(65_537))
    with pytest.raises(InputError, match=r"2,147,516,416 pairs of 65,537 rows would take 17\.2 GB.*100 MB is free"):
        dissimilarities(X)
    with pytest.raises(MemoryError, match="65,537 rows would take 136 MB"):
        linkage(X, "average")
    with pytest.raises(InputError, match="2,147,516,416 pairs"):
        Tree(linkage(X, "single")).cophenetic_distances()
