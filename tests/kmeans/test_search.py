import naive
import numpy as np
import pytest
import sklearn.cluster
from answers import from_r, standardised
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

from covey import KMeans
from covey.blocks import MemoryBlocks
from covey.kmeans.hartigan import after_single_moves
from covey.kmeans.seeding import Seeder
from covey.kmeans.thinning import Thinner


def groups(n_rows, n_columns, k):
    """Round groups on a grid, so far apart that they are the best partition."""
    generator = np.random.default_rng(0)
    labels = generator.choice(k, n_rows, p=(shares := generator.uniform(1, 3, k)) / shares.sum())
    X = generator.normal(size=(n_rows, n_columns))
    X[:, :2] += 12 * np.column_stack(np.divmod(labels, 8))
    return X, labels


@pytest.mark.parametrize("k", [2, 3, 4, 5, 6])
def test_the_default_finds_the_best_of_rs_thousand_starts(k):
    frame, answer = from_r("usarrests_kmeans")
    for seed in range(5):
        model = KMeans(k, random_state=seed).fit(standardised(frame))
        assert model.inertia_ == pytest.approx(answer["by_k"][str(k)]["tot_withinss"], rel=1e-12)


@pytest.mark.parametrize("shape", [(3000, 2), (60_000, 2), (30_000, 20)])
def test_the_default_finds_every_group_where_a_plain_start_does_not(shape):
    X, labels = groups(*shape, 64)
    for seed in range(3):
        assert adjusted_rand_score(KMeans(64, random_state=seed).fit_predict(X), labels) > 0.9999
    plain = (KMeans(64, n_init=1, random_state=seed).fit_predict(X) for seed in range(3))
    assert min(adjusted_rand_score(found, labels) for found in plain) < 0.995


def test_one_start_is_lloyds_algorithm_from_its_seeds():
    X = np.random.default_rng(0).normal(size=(300, 2))
    labels, _ = naive.lloyd(X, Seeder(MemoryBlocks(X), 9, np.random.default_rng(3)).plus_plus())
    assert adjusted_rand_score(KMeans(9, n_init=1, tol=0, random_state=3).fit_predict(X), labels) == 1


def test_a_few_far_rows_among_many_get_a_centre():
    X = np.random.default_rng(0).normal(size=(200_000, 3))
    X[:3] += 500
    X[3] -= 900
    for seed in range(5):
        assert KMeans(4, random_state=seed).fit(X).cluster_sizes_[2:].tolist() == [3, 1]


def test_a_long_table_ends_as_low_as_ten_of_scikit_learns_starts():
    X = np.random.default_rng(0).lognormal(size=(100_000, 3))
    assert KMeans(10).fit(X).inertia_ < 1.001 * sklearn.cluster.KMeans(10, n_init=10, random_state=0).fit(X).inertia_


@pytest.mark.parametrize("n_rows", [400, 150_000])
def test_neither_the_order_of_the_rows_nor_the_threads_matter(n_rows):
    generator = np.random.default_rng(0)
    X, order = generator.random((n_rows, 4)).round(2), generator.permutation(n_rows)
    model, shuffled = KMeans(12, n_jobs=1).fit(X), KMeans(12, n_jobs=3).fit(np.asfortranarray(X[order]))
    assert_array_equal(shuffled.labels_, model.labels_[order])
    assert model.start_inertias_.tolist() == [model.inertia_]


@given(st.integers(0, 2**32), st.integers(2, 14), st.integers(0, 3), st.sampled_from([1, 1e-99, 1e99]))
def test_almost_as_many_clusters_as_distinct_rows(seed, k, n_spare, unit):
    generator = np.random.default_rng(seed)
    X = generator.permutation(np.indices((5, 5)).reshape(2, -1).T)[: k + n_spare].repeat(3, axis=0) * unit
    model = KMeans(k, tol=0).fit(X, sample_weight=generator.lognormal(0, 9, len(X)))
    assert len(np.unique(model.labels_)) == k
    assert_array_equal(model.labels_, model.predict(X))
    assert (model.inertia_ == 0) == (n_spare == 0)


def test_rows_that_differ_only_below_a_huge_column_are_still_parted():
    X = np.column_stack([np.repeat([0, 1e30, 2e30], 4), np.tile([0, 0, 1, 1], 3)])
    assert KMeans(6).fit(X).inertia_ == 0


@given(st.integers(0, 2**32), st.integers(2, 6))
def test_no_single_move_gains_after_hartigans(seed, k):
    generator = np.random.default_rng(seed)
    X, start = generator.normal(size=(40, 3)), np.arange(40, dtype=np.int32) % k
    centres, n_sweeps = after_single_moves(MemoryBlocks(X), start, k, 99)
    assume(n_sweeps < 99)
    labels = naive.squared_distances(X, centres).argmin(axis=1)

    def inertia(labels):
        return sum(np.square(X[labels == c] - X[labels == c].mean(axis=0)).sum() for c in np.unique(labels))

    moves = (np.where(np.arange(40) == row, other, labels) for row in range(40) for other in range(k))
    assert min(map(inertia, moves)) >= inertia(labels) * (1 - 1e-6)


def test_a_sample_has_the_weight_and_the_error_of_the_table():
    generator = np.random.default_rng(0)
    X, weights = generator.standard_t(3, (100_000, 2)), generator.integers(0, 4, 100_000) * 1.0
    sample = Thinner(MemoryBlocks(X, weights), 5, generator).sample(4000)
    assert sample.n_rows <= 4000
    found, expected = (
        [w.sum(), w @ naive.squared_distances(rows, X[:5]).min(axis=1)]
        for rows, w in ((sample.matrix, sample.weights), (X, weights))
    )
    assert_allclose(found, expected, rtol=0.03)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_a_huge_column_does_not_make_rows_equal(form):
    generator = np.random.default_rng(0)
    rest = 10 * generator.normal(size=(10, 3))[generator.integers(10, size=2000)] + generator.normal(size=(2000, 3))
    X = np.column_stack([rest, np.arange(2000) % 2 * 1.7e18])
    model, order = KMeans(20).fit(form(X)), generator.permutation(2000)
    assert model.inertia_ <= KMeans(20, n_init=1).fit(X).inertia_
    assert_array_equal(KMeans(20).fit_predict(form(X[order])), model.labels_[order])
