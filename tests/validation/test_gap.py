import numpy as np
import pytest
from answers import from_r, standardised
from numpy.testing import assert_allclose
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from covey import AgglomerativeClustering, InputError, KMeans, gap_statistic

COMPLETE = AgglomerativeClustering(linkage="complete")
BLOBS = np.random.default_rng(0).normal(size=(90, 2)) + np.repeat([[0, 0], [12, 0], [6, 10]], 30, axis=0)


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize(("name", "clusterer"), [("complete", COMPLETE), ("kmeans", KMeans(n_init=300, tol=0))])
def test_log_w_is_rs(name, clusterer, power):
    frame, answer = from_r("usarrests_gap")
    # K-means at 6 has a second optimum next to R's.
    most = 6 if name == "complete" else 5
    gap = gap_statistic(standardised(frame), clusterer, max_clusters=most, n_references=2, power=power)
    assert_allclose(gap.log_w, answer["partitions"][name][f"logW_d_power_{power}"][:most], atol=1e-10)


@pytest.mark.parametrize("rule", ["firstSEmax", "Tibs2001SEmax"])
def test_the_simulated_part_and_the_choice_are_rs(rule):
    frame, answer = from_r("usarrests_resampled")
    gap = gap_statistic(standardised(frame), COMPLETE, max_clusters=6, n_references=300, rule=rule)
    assert_allclose(gap.expected_log_w, answer["expected_log_w"], atol=0.008)
    assert_allclose(gap.standard_errors, answer["standard_errors"], rtol=0.15)
    assert gap.n_clusters == answer[rule]


@pytest.mark.parametrize(
    "clusterer",
    [None, GaussianMixture(), make_pipeline(StandardScaler(), KMeans()), lambda X, k: KMeans(k).fit_predict(X)],
    ids=["default", "mixture", "pipeline", "function"],
)
def test_any_clusterer_and_the_same_answer_each_time(clusterer):
    first, second = (
        gap_statistic(BLOBS + 1e9 * (clusterer is None), clusterer, max_clusters=5, n_references=8) for _ in "12"
    )
    assert first.n_clusters == 3
    assert repr(first) == repr(second)


def test_a_long_float32_table_spread_evenly_has_no_gap():
    rows = np.float32(1e4 + np.random.default_rng(0).random((200_000, 2)) * [4, 1])
    gap = gap_statistic(rows, lambda X, k: X[:, 0] > 1e4 + 2, max_clusters=2, n_references=2, power=2)
    assert_allclose(gap.log_w, np.log(200_000 * np.array([16 + 1, 4 + 1]) / 12 / 2), atol=0.01)
    assert_allclose(gap.gap, 0, atol=0.02)


def test_no_elbow():
    assert "no groups" in gap_statistic(np.eye(12), max_clusters=8, n_references=5)._repr_html_()


def test_no_groups():
    gap = gap_statistic(np.random.default_rng(0).random((200, 3)), max_clusters=4, n_references=10)
    assert (gap.n_clusters, "no groups" in repr(gap)) == (1, True)


def test_it_stops_short_of_one_cluster_for_each_distinct_row():
    gap = gap_statistic(np.repeat(BLOBS[:4], 5, axis=0), n_references=3)
    assert gap.ks.tolist() == [1, 2, 3]
    assert np.isfinite(gap.gap).all()


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((KMeans(), BLOBS), {}, "table comes first"),
        ((BLOBS, KMeans), {}, "estimator with fit_predict"),
        ((BLOBS, lambda X, k: [0, 1]), {}, "one label per row"),
        ((BLOBS,), {"power": 3}, "power"),
        ((BLOBS,), {"rule": "best"}, "rule must be one of"),
        ((BLOBS,), {"max_clusters": 1}, "2 or more"),
        ((BLOBS,), {"n_references": 1}, "2 or more"),
        ((np.ones((5, 2)),), {}, "the same"),
        (([[1, 2], [np.nan, 0], [3, 4]],), {}, "row 1"),
    ],
)
def test_bad_input(arguments, options, cause):
    with pytest.raises(InputError, match=cause):
        gap_statistic(*arguments, **options)
