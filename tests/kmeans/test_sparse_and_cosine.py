import tracemalloc
from functools import partial

import numpy as np
import polars as pl
import pytest
import sklearn.cluster
from dask.array import from_array
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import cosine_distances
from sklearn.preprocessing import normalize

from covey import InputError, KMeans, OnlineKMeans

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def documents(n_rows, n_words, n_topics):
    """Each has 20 words, of its own topic only."""
    generator, topics = np.random.default_rng(0), np.arange(n_rows) % n_topics
    words = generator.integers(30, size=(n_rows, 20)) + topics[:, None] * (n_words // n_topics)
    cells = generator.uniform(1, 2, words.size), (np.arange(n_rows, dtype="i4").repeat(20), words.ravel().astype("i4"))
    return sparse.csr_array(cells, (n_rows, n_words)), topics


@given(st.integers(0, 2**32), st.integers(1, 40), st.sampled_from([0.05, 0.5, 1]), st.sampled_from([0, 1e6]))
def test_a_sparse_table_gives_what_its_dense_copy_gives(seed, k, density, offset):
    generator = np.random.default_rng(seed)
    X = (generator.normal(size=(90, 13)) + offset) * (generator.random((90, 13)) < density)
    weights, start = generator.integers(0, 4, 90), generator.normal(size=(k, 13)) + X[generator.integers(90, size=k)]
    assume(len(np.unique(X[weights > 0], axis=0)) >= k)
    ours, dense = (KMeans(k, init=start, tol=0).fit(rows, sample_weight=weights) for rows in (sparse.csr_array(X), X))
    assert_array_equal(ours.labels_, dense.labels_)
    assert_array_equal(ours.cluster_centers_, dense.cluster_centers_)
    assert ours.inertia_ == pytest.approx(dense.inertia_, rel=1e-9, abs=1e-9)
    assert_array_equal(dense.predict(sparse.coo_matrix(X)), dense.labels_)
    assert_allclose(ours.transform(sparse.csc_array(X)), dense.transform(X), rtol=1e-8, atol=1e-7)


def test_many_sparse_blocks_agree_with_scikit_learn():
    X = sparse.random_array((30_000, 400), density=0.05, rng=0, format="csr")
    ours, theirs = (kind(20, init=X[:20].toarray(), max_iter=8).fit(X) for kind in (KMeans, sklearn.cluster.KMeans))
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-3)  # rows that share no column with a centre tie
    assert_array_equal(ours.labels_, ours.predict(X.toarray()))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("n_rows", [600, 30_000])
def test_the_default_finds_topics_without_a_dense_table(n_rows, metric):
    X, topics = documents(n_rows, 20_000, 6)
    before, model = X.copy(), KMeans(6, metric=metric).fit(X[:60])
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert adjusted_rand_score(model.labels_, topics) == 1
    assert peak < 60e6
    assert (before != X).nnz == 0


@pytest.mark.parametrize("init", ["random", "random-partition", "k-means++"])
def test_every_rule_starts_on_a_sparse_table(init):
    X = documents(200, 300, 4)[0]
    found, expected = (KMeans(4, init=init, n_init=2).fit(rows) for rows in (X, X.toarray()))
    assert_array_equal(found.labels_, expected.labels_)


def test_sparse_tables_that_cannot_be_used():
    with pytest.raises(InputError, match="2 clusters from only 1 distinct row"):
        KMeans(2).fit(sparse.csr_array((5, 3)))
    with pytest.raises(InputError, match=r"Column 1 has a missing value .* row 0"):
        KMeans(2).fit(sparse.csr_array([[0, np.nan], [1, 0]]))
    with pytest.raises(TypeError, match="parse"):
        OnlineKMeans(2).fit(sparse.eye_array(3))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pl.DataFrame, partial(from_array, chunks=(70, 9))])
def test_cosine_agrees_with_a_naive_version(form):
    generator = np.random.default_rng(0)
    X = (generator.normal(size=(400, 9)) + 0.5) * generator.lognormal(0, 3, (400, 1))
    centres = X[:6]
    for _ in range(99):
        labels = cosine_distances(X, centres).argmin(axis=1)
        centres = normalize([normalize(X)[labels == cluster].sum(axis=0) for cluster in range(6)])
    model = KMeans(6, init=X[:6], metric="cosine", tol=0).fit(form(X))
    assert_allclose(model.cluster_centers_, centres, atol=1e-12)
    distances = cosine_distances(X, centres)
    assert_allclose(model.within_ss_, np.bincount(labels, distances.min(axis=1)))
    assert model.total_ss_ == pytest.approx(cosine_distances(X, normalize(X).mean(axis=0)[None]).sum())
    assert model.pairwise_variation_[0] == pytest.approx(cosine_distances(X[labels == 0]).sum() / (labels == 0).sum())
    assert model.score(form(X)) == pytest.approx(-model.inertia_)
    assert_array_equal(np.asarray(model.predict(form(X))), labels)
    assert_allclose(np.asarray(model.transform(form(X))), distances, atol=1e-12)
    assert "by cosine" in model.summary().headline


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_cosine_ignores_the_length_of_a_row(dtype):
    generator, groups = np.random.default_rng(0), np.arange(900) % 9
    X = (generator.normal(size=(9, 30))[groups] + generator.normal(size=(900, 30)) / 5).astype(dtype)
    largest = np.finfo(dtype).maxexp - 30
    stretched = np.ldexp(X, generator.integers(-largest, largest, (900, 1)))
    model = KMeans(9, metric="cosine").fit(stretched)
    assert adjusted_rand_score(model.labels_, groups) == 1
    assert_array_equal(model.labels_, model.predict(X))
    assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1, rtol=1e-6)


def test_directions_that_cancel_keep_a_centre():
    model = KMeans(1, metric="cosine").fit([[2.0, 0], [-3, 0]])
    assert np.abs(model.cluster_centers_).tolist() == [[1, 0]]
    assert model.inertia_ == model.total_ss_ == 2


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({}, [[1, 2], [0, 0], [3, 1]], "All values are 0 in row 1"),
        ({}, sparse.csr_array([[1, 2], [3, 1], [0, 0]]), "All values are 0 in row 2"),
        ({}, [[1, 2], [np.inf, 0], [3, 1]], "infinite value in row 1"),
        ({}, [[1, 2], [2, 4], [4, 8]], "only 1 distinct"),
        ({"init": [[0, 0], [1, 1]]}, [[1, 2], [3, 1]], "init is all 0"),
        ({"metric": "manhattan"}, [[1, 2], [3, 1]], "metric must be one of 'euclidean', 'cosine'"),
    ],
)
def test_what_cosine_refuses(options, X, message):
    with pytest.raises(InputError, match=message):
        KMeans(2, **{"metric": "cosine"} | options).fit(X)


def test_empty_columns_change_nothing():
    X = sparse.random_array((300, 40), density=0.3, format="csr", rng=0)
    wide = sparse.csr_array((X.data, X.indices * 1000, X.indptr), (300, 40_000))
    model, expected = KMeans(4, tol=0).fit(wide), KMeans(4, tol=0).fit(X)
    assert_array_equal(model.labels_, expected.labels_)
    assert_allclose(model.cluster_centers_[:, ::1000], expected.cluster_centers_)


def test_a_start_whose_rows_cancel_out_gives_centres_of_length_one():
    model = KMeans(2, metric="cosine", init=np.array([0, 0, 1, 1])).fit([[1, 0], [-1, 0], [0, 1.0], [0.1, 1]])
    assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)


def test_multiples_of_a_row_are_one_direction():
    with pytest.raises(InputError, match="2 clusters from only 1 direction"):
        KMeans(2, metric="cosine").fit([[1, 1], [2, 2], [3, 3]])
