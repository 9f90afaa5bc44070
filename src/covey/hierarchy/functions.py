"""Trees and dissimilarities as plain arrays, in SciPy's formats."""

from typing import Any

import numpy as np

from covey.compute.pool import thread_count
from covey.compute.rows import Array
from covey.hierarchy.agglomerative import agglomerate
from covey.hierarchy.linkages import linkage_named
from covey.hierarchy.metrics import as_leaves, leaves_of_table, metric_named
from covey.hierarchy.pairs import condensed, empty_condensed
from covey.hierarchy.splinter import splinter_tree
from covey.tables.arrays import as_weights


def linkage(
    X: Any, method: str, metric: str = "euclidean", *, sample_weight: Any = None, n_jobs: int | None = None
) -> Array:
    """Fuse the two least dissimilar clusters until one is left, as R's `hclust` does.

    Parameters
    ----------
    X : rows; a condensed vector of dissimilarities; or, with metric="precomputed", a square matrix of them
    method : "single", "complete", "average", "weighted", "centroid", "median" or "ward"
        The last three need Euclidean distances, unsquared.
    metric : one of those of `dissimilarities`, or "precomputed"
    sample_weight : counts each row that many times, which matters to "average", "centroid" and "ward"
    n_jobs : threads

    Returns
    -------
    SciPy's linkage matrix: for each fusion, its two clusters, its height and its number of rows.
    """
    rule, n_threads = linkage_named(method, metric_named(metric)), thread_count(n_jobs)
    leaves = as_leaves(X, metric, sample_weight)
    return agglomerate(leaves, rule, as_weights(sample_weight, leaves.count), n_threads)


def diana(X: Any, metric: str = "euclidean") -> Array:
    """Split the rows from the top down, as R's `cluster::diana` does. X, `metric` and the result are as in `linkage`.

    A split's height is the diameter of its cluster. `Tree(result).coefficient` is the divisive coefficient.
    """
    return splinter_tree(as_leaves(X, metric))


def dissimilarities(X: Any, metric: str = "euclidean", *, n_jobs: int | None = None) -> Array:
    """The condensed vector for the pairs of rows (0, 1), (0, 2), …, (1, 2), …

    `metric` is "euclidean", "sqeuclidean", "manhattan", "cosine", "correlation" (1 − r), "absolute_correlation"
    (1 − |r|) or "gower", which takes numbers, categories and missing cells.
    """
    leaves, n_threads = leaves_of_table(X, metric_named(metric), may_be_square=True), thread_count(n_jobs)
    out = empty_condensed(leaves.count)
    return condensed(leaves.paired_with(np.arange(leaves.count)), out, n_threads)
