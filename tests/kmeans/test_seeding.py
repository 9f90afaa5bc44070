import numpy as np
import pytest
from answers import from_r, standardised
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import kmeans_plusplus
from sklearn.metrics import adjusted_rand_score, pairwise_distances

from covey import KMeans
from covey.blocks import MemoryBlocks
from covey.kmeans.seeding import Seeder

INITS = ["k-means++", "random", "random-partition"]


@pytest.mark.parametrize("k", [2, 3, 4, 5])
def test_restarts_find_the_best_partition_that_r_found(k):
    frame, answer = from_r("usarrests_kmeans")
    best = answer["by_k"][str(k)]
    model = KMeans(k, n_init=1000).fit(standardised(frame))
    assert model.inertia_ == pytest.approx(best["tot_withinss"], rel=1e-12)
    assert model.inertia_ == pytest.approx(model.start_inertias_.min(), rel=1e-12)
    assert model.total_ss_ == pytest.approx(answer["totss"])
    assert adjusted_rand_score(model.labels_, best["labels"]) == 1


@pytest.mark.parametrize("init", INITS)
def test_the_order_of_the_rows_does_not_matter_but_the_seed_does(init):
    generator = np.random.default_rng(0)
    X, order = generator.normal(size=(3000, 5)), generator.permutation(3000)
    model, shuffled = (KMeans(12, init=init, n_init=2).fit(rows) for rows in (X, X[order]))
    assert_array_equal(shuffled.labels_, model.labels_[order])
    assert KMeans(12, init=init, n_init=2, random_state=1).fit(X).inertia_ != model.inertia_


@pytest.mark.parametrize("init", INITS)
def test_ties_and_a_column_far_from_zero_do_not_let_the_order_in(init):
    for seed in range(40):
        generator = np.random.default_rng(seed)
        X = np.column_stack([generator.integers(0, 4, (40, 2)), np.full(40, 1.7e18)])
        first, second = (KMeans(5, init=init, n_init=1).fit(rows) for rows in (X, generator.permutation(X)))
        assert_array_equal(first.cluster_centers_, second.cluster_centers_)


@pytest.mark.parametrize("n_init", [1, "auto"])
@pytest.mark.parametrize("n_rows", [500, 40_000])
def test_a_weight_is_a_repeated_row(n_rows, n_init):
    generator = np.random.default_rng(0)
    X, weights = generator.normal(size=(n_rows, 3)), generator.integers(0, 5, n_rows)
    weighted = KMeans(9, n_init=n_init).fit(X, sample_weight=weights)
    repeated = KMeans(9, n_init=n_init).fit(np.repeat(X, weights, axis=0))
    assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_, rtol=1e-12)
    assert_array_equal(weighted.cluster_sizes_, repeated.cluster_sizes_)


@pytest.mark.parametrize("rule", [Seeder.plus_plus, Seeder.random_rows])
def test_the_first_row_is_drawn_in_proportion_to_its_weight(rule):
    weights = np.array([0, 1, 2, 0, 3, 4, 0, 10, 0.0])
    seeder = Seeder(MemoryBlocks(np.arange(9.0)[:, None], weights), 1, np.random.default_rng(0))
    counts = np.bincount([int(rule(seeder)[0, 0]) for _ in range(4000)], minlength=9)
    assert_allclose(counts / 4000, weights / 20, atol=0.02)
    assert not counts[weights == 0].any()


def test_plus_plus_seeds_as_well_as_scikit_learn():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(2000, 2)) + 30 * generator.random((25, 2))[generator.integers(25, size=2000)]
    seeder = Seeder(MemoryBlocks(X), 25, generator)

    def potential(centres):
        return pairwise_distances(X, centres, "sqeuclidean").min(axis=1).sum()

    ours = np.mean([potential(seeder.plus_plus()) for _ in range(60)])
    theirs = np.mean([potential(kmeans_plusplus(X, 25, random_state=seed)[0]) for seed in range(60)])
    assert ours == pytest.approx(theirs, rel=0.04)


def test_plus_plus_finds_a_few_far_rows_among_many():
    X = np.random.default_rng(0).normal(size=(200_000, 2))
    X[[5, 150_000]] = [[1e6, 0], [0, -1e6]]
    assert KMeans(3).fit(X).cluster_sizes_.tolist() == [199_998, 1, 1]
