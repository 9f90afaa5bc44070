import numpy as np
import pandas as pd
import pytest
from answers import PENGUINS, from_r, standardised
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import DBSCAN

from covey import AgglomerativeClustering, InputError, stability
from covey.validation.bootstrap import best_jaccard

BLOBS = np.random.default_rng(0).normal(size=(90, 2)) + np.repeat([[0, 0], [20, 0], [10, 20]], 30, axis=0)


def test_agrees_with_rs_clusterboot():
    frame, answer = from_r("usarrests_resampled")
    result = stability(standardised(frame), AgglomerativeClustering(4, linkage="complete"), n_draws=1000)
    order = np.argsort(answer["sizes"])[::-1]
    assert result.sizes.tolist() == sorted(answer["sizes"], reverse=True)
    assert_allclose(result.jaccard, np.take(answer["jaccard"], order), atol=0.025)
    assert_allclose(result.dissolved, np.take(answer["dissolved"], order), atol=0.05)


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3)), min_size=1, max_size=30))
def test_jaccard_indices_are_those_of_sets(pairs):
    labels, others = np.transpose(pairs)
    ours, theirs = ([set(np.flatnonzero(these == c)) for c in range(4)] for these in (labels, others))
    expected = [max(len(a & b) / len(a | b) for b in theirs) if a else np.nan for a in ours]
    assert_allclose(best_jaccard(labels, others, np.arange(4)), expected)


def test_real_clusters_come_back_and_arbitrary_ones_do_not():
    assert stability(BLOBS, n_clusters=3, n_draws=10).jaccard.tolist() == [1, 1, 1]
    assert stability(np.random.default_rng(0).normal(size=(200, 8)), n_clusters=4, n_draws=10).jaccard.max() < 0.6


def test_noise_is_no_cluster():
    result = stability(np.vstack([BLOBS, [[99, 99]]]), DBSCAN(4), n_draws=5)
    assert (result.clusters.tolist(), result.sizes.tolist(), result.jaccard.min()) == ([0, 1, 2], [30] * 3, 1)


def test_given_dissimilarities_and_mixed_frames():
    rows, square = AgglomerativeClustering(5), AgglomerativeClustering(5, metric="precomputed")
    assert_allclose(
        stability(squareform(pdist(BLOBS)), square, n_draws=5).draws, stability(BLOBS, rows, n_draws=5).draws
    )
    gower = AgglomerativeClustering(2, linkage="average", metric="gower")
    assert stability(pd.read_csv(PENGUINS).dropna(), gower, n_draws=5).jaccard.min() > 0.95


@pytest.mark.parametrize(
    ("clusterer", "options", "cause"),
    [
        (None, {}, "or n_clusters"),
        (DBSCAN(), {"n_clusters": 2}, "DBSCAN cannot"),
        (lambda X, k: 0, {}, "needs n_clusters"),
    ],
)
def test_bad_input(clusterer, options, cause):
    with pytest.raises(InputError, match=cause):
        stability(BLOBS, clusterer, **options)
