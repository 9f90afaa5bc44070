import numpy as np
import pytest
import sklearn.metrics
from answers import from_r, standardised
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

from covey import InputError, silhouette_samples, silhouette_score


def test_agrees_with_r():
    frame, answer = from_r("usarrests_silhouette")
    for partition in (partition for by_k in answer["partitions"].values() for partition in by_k.values()):
        assert_allclose(silhouette_samples(standardised(frame), partition["labels"]), partition["widths"], atol=1e-10)
        assert silhouette_score(standardised(frame), partition["labels"]) == pytest.approx(partition["mean_width"])


def test_agrees_with_scikit_learn_over_many_blocks_with_text_labels_and_a_lone_row():
    generator = np.random.default_rng(0)
    X, labels = generator.normal(size=(2500, 19)), generator.choice(["a", "b", "c"], 2500)
    labels[77] = "z"
    assert_allclose(silhouette_samples(X, labels), sklearn.metrics.silhouette_samples(X, labels), atol=1e-10)


def test_far_from_zero():
    widths = silhouette_samples(1.7e9 + np.array([[0], [1], [10], [11]]), [0, 0, 1, 1])
    assert_allclose(widths, [0.9048, 0.8947, 0.8947, 0.9048], atol=5e-5)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([0, 1], "X has 3 rows"),
        ([1, 1, 1], "at least 2 clusters"),
        ([0, 1, np.nan], "missing"),
        (["a", None, "b"], "missing"),
    ],
)
def test_bad_labels(labels, cause):
    with pytest.raises(InputError, match=cause):
        silhouette_samples(np.eye(3), labels)


@pytest.mark.parametrize("sizes", [[256, 256, 1], [255, 2, 700, 67], [1] * 300 + [3] * 100, [2500, 1700]])
def test_clusters_may_end_anywhere_among_the_parts(sizes):
    generator = np.random.default_rng(0)
    labels = generator.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = generator.normal(size=(len(labels), 3))
    assert_allclose(silhouette_samples(X, labels), sklearn.metrics.silhouette_samples(X, labels), atol=1e-10)


@pytest.mark.parametrize("metric", ["cosine", "manhattan", "correlation", "precomputed"])
def test_other_metrics_agree_with_scikit_learn(metric):
    generator = np.random.default_rng(0)
    X, labels = generator.normal(size=(700, 5)), np.append(9, generator.integers(4, size=699))
    X = squareform(pdist(X, "chebyshev")) if metric == "precomputed" else X
    expected = sklearn.metrics.silhouette_samples(X, labels, metric=metric)
    assert_allclose(silhouette_samples(X, labels, metric=metric), expected, atol=1e-10)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_sample_is_compared_within_itself(metric):
    X, labels = np.random.default_rng(0).normal(size=(500, 3)), np.arange(500) % 3
    rows = np.random.default_rng(7).permutation(500)[:100]
    expected = sklearn.metrics.silhouette_score(X[rows], labels[rows], metric=metric)
    assert silhouette_score(X, labels, metric=metric, sample_size=100, random_state=7) == pytest.approx(expected)


def test_a_matrix_is_not_read_as_data():
    matrix = [[0, 1, 5], [1, 0, 4], [5, 4, 0]]
    assert_allclose(silhouette_samples(matrix, [0, 0, 1], metric="precomputed"), [0.8, 0.75, 0])
    with pytest.raises(InputError, match="precomputed"):
        silhouette_samples(matrix, [0, 0, 1])
