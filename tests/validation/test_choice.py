import multiprocessing
import os
from functools import partial

import numpy as np
import pytest
import sklearn.cluster
import sklearn.metrics
from answers import col
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr
from sklearn.exceptions import ConvergenceWarning

from covey import AgglomerativeClustering, DivisiveClustering, InputError, KMeans, choose_k, gap_statistic, stability
from covey.validation.columns import category_numbers, steps
from covey.validation.groups import natural_groups
from covey.validation.inputs import count_distinct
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


JUDGES = {
    "choose_k": partial(choose_k, max_clusters=3),
    "gap_statistic": partial(gap_statistic, max_clusters=3, n_references=3),
    "stability": partial(stability, n_clusters=3, n_draws=3),
}
every_judge = pytest.mark.parametrize("judge", JUDGES.values(), ids=JUDGES)
BLOBS = (np.random.default_rng(0).normal(size=(45, 2)) + 12 * np.eye(3, 2)[np.arange(45) % 3]) * 8 // 1 / 8


def figures(result):
    return np.asarray(*result.summary().tables.values())


@every_judge
def test_the_origin_the_unit_and_a_constant_column_change_nothing(judge):
    # The gap's own column, since log W moves with the unit.
    scores = slice(2, 3) if judge.func is gap_statistic else slice(None)
    expected = figures(judge(BLOBS))[:, scores]
    for table in BLOBS + 1e9, np.float32(BLOBS + 1e4), BLOBS * 1e-20:
        assert_allclose(figures(judge(table))[:, scores], expected, atol=0.01)
    assert_allclose(figures(judge(np.c_[BLOBS, np.full(45, 0.1)]))[:, 0], figures(judge(BLOBS))[:, 0])


def test_two_distinct_rows():
    rows = col([0.1] * 5 + [0.7] * 5)
    assert choose_k(rows).ks.tolist() == [2]
    for name in "gap_statistic", "stability":
        with pytest.raises(InputError, match="only 2 distinct rows"):
            JUDGES[name](rows)


def test_distinct_rows_are_counted_as_far_as_needed():
    rows = np.array([[0.0, 1], [-0.0, 1], [1, 0], [0, 1], [2, 2]])
    assert [count_distinct(rows, enough) for enough in (2, 3, 9)] == [2, 3, 3]


@every_judge
def test_a_matrix_of_dissimilarities_is_not_taken_for_rows(judge):
    with pytest.raises(InputError, match="precomputed"):
        judge([[0, 1, 5], [1, 0, 4], [5, 4, 0]])


@every_judge
def test_constant_rows_are_named_by_their_places_in_the_table(judge, monkeypatch):
    monkeypatch.setattr("covey.validation.choice.SEARCHED_ROWS", 25)
    monkeypatch.setattr("covey.validation.choice.SCORED_ROWS", 20)
    rows = np.random.default_rng(0).normal(size=(40, 3))
    rows[30:] = 0.1
    with pytest.raises(InputError, match="no correlation") as caught:
        judge(rows, AgglomerativeClustering(linkage="average", metric="correlation"))
    assert min(caught.value.rows) >= 30


def test_a_made_up_row_that_is_constant_is_not_blamed_on_the_table():
    ratings = np.random.default_rng(0).integers(3, size=(60, 3))
    ratings = ratings[np.ptp(ratings, axis=1) > 0]
    choice = choose_k(ratings, AgglomerativeClustering(linkage="average", metric="correlation"), max_clusters=2)
    assert (choice.n_rows, choice.reference_silhouettes.shape) == (len(ratings), (10, 1))


@every_judge
def test_a_clusterer_that_stops_early_says_so(judge):
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        judge(col(np.arange(40) ** 2), KMeans(init="random", n_init=1, max_iter=1))


@pytest.mark.parametrize(
    ("rows", "clusterer", "clusters"),
    [
        (col([0] * 6 + [10, 11, 21]), DivisiveClustering(), [[0] * 6, [10, 11], [21]]),
        (col([0, 1, 3, 7]), AgglomerativeClustering(linkage="single"), [[0, 1], [3], [7]]),
        (
            np.array([[0, 0], [2, 0], [1, 1.8], [20, 0]]),
            AgglomerativeClustering(linkage="centroid"),
            [[[0, 0], [2, 0]], [[1, 1.8]], [[20, 0]]],
        ),
    ],
    ids=["identical rows", "nearly a cluster for each row", "inversion"],
)
def test_awkward_trees_are_cut_as_the_estimator_cuts_them(rows, clusterer, clusters):
    assert JUDGES["stability"](rows, clusterer).sizes.tolist() == list(map(len, clusters))
    squares = sum(np.square(part - np.mean(part, axis=0)).sum() for part in clusters)
    assert JUDGES["gap_statistic"](rows, clusterer, power=2).log_w[2] == pytest.approx(np.log(squares / 2))


def test_ties_give_the_number_of_clusters_that_was_asked_for():
    assert len(JUDGES["stability"](col(range(6)), AgglomerativeClustering(linkage="single")).sizes) == 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_forked_child_with_one_thread_gives_the_same_bits():
    def results():
        return [figures(judge(np.indices((24, 24)).reshape(2, -1).T)).tobytes() for judge in JUDGES.values()]

    def compare():
        os.environ["OMP_NUM_THREADS"] = "1"
        os._exit(results() != expected)

    expected, child = results(), multiprocessing.get_context("fork").Process(target=compare, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_wide_reference_tables_keep_the_covariances():
    X = np.random.default_rng(0).normal(size=(6, 8))
    tables = without_groups(X, category_numbers(X), np.random.default_rng(0), is_normal=True)
    drawn = np.vstack([next(tables) for _ in range(1000)])
    assert_allclose(np.cov(drawn.T), np.cov(X.T, ddof=0), atol=0.1)
