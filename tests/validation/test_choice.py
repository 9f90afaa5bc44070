import numpy as np
import pytest
import sklearn.cluster
import sklearn.metrics
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr

from covey import AgglomerativeClustering, InputError, choose_k
from covey.validation.columns import category_numbers, steps
from covey.validation.groups import natural_groups
from covey.validation.references import without_groups


def cloud(rng, n=600, p=5):
    return 0.8 * rng.normal(size=(n, 1)) + 0.6 * rng.normal(size=(n, p))


def indicators(codes):
    return np.hstack([np.eye(codes.max() + 1)[column] for column in codes.T])


WITHOUT = {
    "Gaussian": cloud,
    "uniform": lambda rng: rng.random((600, 2)),
    "skewed": lambda rng: np.exp(cloud(rng)),
    "heavy-tailed": lambda rng: cloud(rng) / np.sqrt(rng.chisquare(2, (600, 1))),
    "counts": lambda rng: rng.poisson(np.exp(cloud(rng) / 2)),
    "zero-heavy": lambda rng: np.where(cloud(rng) > 0.3, rng.normal(6, 1, (600, 5)), 0),
    "a yes or no": lambda rng: np.column_stack([cloud(rng), rng.random(600) < 0.5]),
    "one category twice": lambda rng: np.hstack([cloud(rng), indicators(rng.integers(3, size=(600, 1)).repeat(2, 1))]),
    "a clump of outliers": lambda rng: cloud(rng) + 30 * (np.arange(600) < 8)[:, None],
    "wide": lambda rng: rng.normal(size=(60, 800)),
}


def in_one_column(rng, groups):
    return np.column_stack([cloud(rng, len(groups), 12), 7 * groups + rng.normal(size=len(groups))])


def side_by_side(rng, groups):
    along, across = 20 * rng.normal(size=len(groups)), 7 * groups + rng.normal(size=len(groups))
    return np.column_stack([along + across, along - across])


def classes(rng, groups):
    return indicators(
        np.where(rng.random((len(groups), 9)) < 0.85, groups[:, None], rng.integers(3, size=(len(groups), 9)))
    )


WITH = {
    "round": lambda rng, groups: 6 * np.eye(3)[groups] + rng.normal(size=(len(groups), 3)) + 1e9,
    "nested": lambda rng, groups: np.array([[0, 0], [500, 0], [508, 0]])[groups] + rng.normal(size=(len(groups), 2)),
    "in one column": in_one_column,
    "side by side": side_by_side,
    "categories": classes,
    "wide": lambda rng, groups: rng.normal(size=(3, 300))[groups] + rng.normal(size=(len(groups), 300)),
}


@pytest.mark.parametrize("name", WITHOUT)
def test_tables_without_groups(name):
    assert not any(
        natural_groups(WITHOUT[name](np.random.default_rng(seed)).astype(float), 0).any() for seed in range(3)
    )


@pytest.mark.parametrize("name", WITH)
def test_tables_with_groups(name):
    groups = np.repeat([0, 1, 2], [300, 150, 50])
    found = natural_groups(WITH[name](np.random.default_rng(0), groups), 0)
    assert found.max() == 2
    assert np.mean(found == groups) > 0.97


@pytest.mark.parametrize("clusterer", [None, AgglomerativeClustering(), sklearn.cluster.KMeans(n_init=2)])
def test_the_three_verdicts_with_any_clusterer(clusterer):
    rng = np.random.default_rng(0)
    tables = (
        WITH["round"](rng, np.arange(150) % 3) - 1e9,
        cloud(rng, 150) + 3 * rng.random((150, 1)),
        rng.normal(size=(150, 6)),
    )
    groups, continuum, none = (choose_k(table, clusterer, max_clusters=4) for table in tables)
    assert (groups.verdict, groups.n_clusters, groups.n_segments, groups.has_groups) == ("groups", 3, 3, True)
    assert groups.silhouettes[1] > groups.reference_silhouettes[:, 1].max() + 0.2
    assert (continuum.verdict, continuum.n_clusters, continuum.has_groups) == ("continuum", 1, False)
    assert continuum.jaccard[continuum.ks == continuum.n_segments] >= 0.75
    assert (none.verdict, none.n_clusters) == ("none", 1)


def test_the_curves_are_those_of_the_partitions():
    X = cloud(np.random.default_rng(0), 80)
    choice = choose_k(X, AgglomerativeClustering(), max_clusters=4)
    for k, silhouette, explained in zip(choice.ks, choice.silhouettes, choice.explained, strict=True):
        labels = sklearn.cluster.AgglomerativeClustering(k).fit_predict(X)
        ratio = sklearn.metrics.calinski_harabasz_score(X, labels) * (k - 1) / (80 - k)
        assert_allclose([silhouette, explained], [sklearn.metrics.silhouette_score(X, labels), ratio / (1 + ratio)])


def test_no_elbow():
    assert "no k stands out" in repr(choose_k(np.eye(12), max_clusters=8))


def test_more_groups_than_the_curves_were_to_show():
    rng = np.random.default_rng(0)
    choice = choose_k(12 * np.indices((4, 3)).reshape(2, -1).T.repeat(50, axis=0) + rng.normal(size=(600, 2)))
    assert (choice.n_clusters, choice.ks[-1]) == (12, 13)


def test_reference_tables_keep_each_columns_values_and_the_rank_correlations():
    rng = np.random.default_rng(0)
    latent = cloud(rng, 2000, 3)
    X = np.column_stack([np.exp(latent[:, :2]), np.eye(3)[np.digitize(latent[:, 2], [-0.5, 0.5])]])
    table = next(without_groups(X, category_numbers(X), rng, is_normal=False))
    assert_array_equal(np.sort(table, axis=0), np.sort(X, axis=0))
    assert (table[:, 2:].sum(axis=1) == 1).all()
    assert_allclose(spearmanr(table)[0], spearmanr(X)[0], atol=0.1)


def test_categories_and_steps():
    rng = np.random.default_rng(0)
    numbers = [rng.normal(size=1000), rng.poisson(3, 1000), np.where(np.arange(1000) < 600, 0, rng.normal(50, 1, 1000))]
    X = np.column_stack([*numbers, indicators(rng.integers(3, size=(1000, 2)))])
    assert category_numbers(X).tolist() == [-1, -1, -1, 3, 3, 3, 6, 6, 6]
    assert_allclose(steps(np.sort(X, axis=0))[:4], [0, 1, 50, 1], atol=0.2)


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        (np.ones((9, 2)), {}, "the same"),
        (np.eye(2), {}, "at least 3 rows"),
        (np.eye(9), {"max_clusters": 1}, "2 or more"),
    ],
)
def test_bad_input(X, options, cause):
    with pytest.raises(InputError, match=cause):
        choose_k(X, **options)
