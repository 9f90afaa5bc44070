import html

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from answers import MARKUP, PENGUINS, from_r, standardised
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import coo_array
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import DBSCAN

from covey import AgglomerativeClustering, InputError, load, save, stability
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


def test_dissimilarities_for_a_function_or_an_estimator_without_the_tag():
    theirs = sklearn.cluster.AgglomerativeClustering(metric="precomputed", linkage="average")
    expected = stability(BLOBS, AgglomerativeClustering(5, linkage="average"), n_draws=3).jaccard
    for clusterer in theirs, lambda X, k: theirs.set_params(n_clusters=k).fit_predict(X):
        found = stability(squareform(pdist(BLOBS)), clusterer, n_clusters=5, n_draws=3).jaccard
        assert_allclose(np.sort(found), np.sort(expected))


def test_sparse_rows():
    assert stability(coo_array(BLOBS), n_clusters=3, n_draws=3).jaccard.tolist() == [1, 1, 1]


def test_labels_that_are_text_are_shown_as_typed_and_saved(tmp_path):
    result = stability(np.arange(70)[:, None], lambda X, k: np.take(MARKUP, X[:, 0] % k), n_clusters=7, n_draws=3)
    save(result, tmp_path / "saved")
    loaded = load(tmp_path / "saved")
    assert (loaded.clusters.tolist(), loaded.jaccard.tolist()) == (sorted(MARKUP), [1] * 7)
    assert all(level in repr(loaded) and f"<th>{html.escape(level)}<" in loaded._repr_html_() for level in MARKUP)


@pytest.mark.parametrize(
    ("clusterer", "options", "cause"),
    [
        (None, {}, "or n_clusters"),
        (DBSCAN(), {"n_clusters": 2}, "DBSCAN cannot"),
        (lambda X, k: 0, {}, "needs n_clusters"),
        (lambda X, k: ["a", None] * 45, {"n_clusters": 2}, "missing values"),
    ],
)
def test_bad_input(clusterer, options, cause):
    with pytest.raises(InputError, match=cause):
        stability(BLOBS, clusterer, **options)
