"""Inputs that break other tools, through every way of clustering. Each family's own tests have the rest."""

import multiprocessing
import os

import numpy as np
import pytest
from answers import by_first_row, col
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import covey
from covey import AgglomerativeClustering as Agglomerative
from covey import DivisiveClustering as Divisive
from covey import InputError, KMeans, OnlineKMeans

LINKAGES = "ward", "single", "complete", "average", "weighted", "centroid", "median"
CENTRES = [KMeans(), KMeans(init="random"), KMeans(init="random-partition"), OnlineKMeans()]
EXACT_TREES = [*(Agglomerative(linkage=linkage) for linkage in LINKAGES), Divisive(), Divisive(method="kmeans")]
MICRO = Agglomerative(n_micro_clusters=50)
ANY_METRIC = [Agglomerative(linkage="single"), Agglomerative(linkage="average"), Divisive()]


def each(*models):
    return pytest.mark.parametrize("model", models, ids=repr)


def fit(model, X, n_clusters, **options):
    return clone(model).set_params(n_clusters=n_clusters, **options).fit(X)


@each(*CENTRES, *EXACT_TREES, MICRO)
@pytest.mark.parametrize(("shift", "dtype"), [(1.7e9, np.float64), (1e4, np.float32)])
def test_far_from_zero(model, shift, dtype):
    X = (shift + col([0, 1, 10, 11])).astype(dtype)
    model = fit(model, X, 2)
    assert by_first_row(model.labels_) == [0, 0, 1, 1]
    assert_array_equal(model.predict(X), model.labels_)
    assert_allclose(model.distances_[:2] if hasattr(model, "tree_") else model.inertia_, 1)


@each(KMeans(), OnlineKMeans(), MICRO)
def test_long_float32_sums(model):
    X = np.full((2_000_001, 1), 0.1, np.float32)
    X[-1] = 5
    model = fit(model, X, 2)
    assert_allclose((model.micro_centers_ if hasattr(model, "tree_") else model.cluster_centers_).min(), 0.1, atol=1e-7)
    assert getattr(model, "inertia_", 0) == 0


@each(*CENTRES, *EXACT_TREES, MICRO)
def test_too_few_distinct_rows(model):
    """An exact tree can still be cut into k clusters."""
    is_exact = any(model is other for other in EXACT_TREES)
    with pytest.warns(match="only 2 distinct rows") if is_exact else pytest.raises(InputError, match="2 distinct rows"):
        fit(model, col([0.1] * 5 + [0.7] * 5), 3)


@each(*EXACT_TREES, MICRO)
def test_identical_rows_stay_together(model):
    assert by_first_row(fit(model, col([0] * 6 + [10, 11, 20]), 4).labels_) == [0] * 6 + [1, 2, 3]


@each(*EXACT_TREES)
def test_ties_and_the_edges_of_a_cut_give_exactly_k_clusters(model):
    for k in range(1, 7):
        assert len(set(fit(model, col(range(6)), k).labels_)) == k


@each(*EXACT_TREES)
def test_a_deep_tree(model, tmp_path):
    X = col(1.1 ** np.arange(1500))
    covey.save(fit(model, X, 3), tmp_path / "model.covey")
    tree = covey.load(tmp_path / "model.covey").tree_
    assert tree.newick().count("(") == 1499
    assert sorted(tree.leaf_order) == list(range(1500))


@each(*ANY_METRIC)
def test_a_constant_row_has_no_correlation(model):
    with pytest.raises(InputError, match="rows 1 and 2"):
        fit(model, [[1, 2, 4], [0.1, 0.1, 0.1], [0.7, 0.7, 0.7]], 2, metric="correlation")


@each(*ANY_METRIC)
def test_a_matrix_is_not_read_as_data(model):
    matrix = [[0, 1, 5], [1, 0, 4], [5, 4, 0]]
    assert fit(model, matrix, 2, metric="precomputed").labels_.tolist() == [0, 0, 1]
    with pytest.raises(InputError, match="precomputed"):
        fit(model, matrix, 2)


def test_pairs_past_32_bits_are_counted_and_refused_with_their_size(monkeypatch):
    monkeypatch.setattr("covey.compute.memory.free_bytes", lambda: 8e9)
    X = col(range(65_537))
    for work in lambda: covey.dissimilarities(X), covey.Tree(covey.linkage(X, "ward")).cophenetic_distances:
        with pytest.raises(MemoryError, match=r"2,147,516,416 pairs.*17\.2 GB"):
            work()


def on_the_grid(n_jobs):
    grid = np.indices((64, 64)).reshape(2, -1).T
    models = [fit(model, grid, 4, n_jobs=n_jobs) for model in (*CENTRES, *EXACT_TREES, MICRO)]
    widths = covey.silhouette_samples(grid, models[0].labels_, n_jobs=n_jobs)
    return np.concatenate([widths, *(model.labels_ for model in models)]).tobytes()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_grid_is_the_same_on_any_threads_and_in_a_forked_child():
    expected = on_the_grid(1)
    assert on_the_grid(2) == on_the_grid(4) == expected
    context = multiprocessing.get_context("fork")
    child = context.Process(target=lambda: os._exit(on_the_grid(2) != expected), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
