"""Each library's public call for the tasks of hierarchical clustering. A tree's answer is the sum of its heights."""

import subprocess
from functools import partial
from typing import Any

import numpy as np
from data import Table, Task, Timed, in_form, matrix, mixed_frame


def _heights(linkage_matrix: Any) -> float:
    return float(linkage_matrix[:, 2].sum())


def _linkage(method: str, metric: str, library: str, table: Table) -> Timed:
    values = matrix(table)
    X = in_form(values, table.form)
    if metric == "precomputed":
        from scipy.spatial.distance import pdist

        X, metric = pdist(values), "euclidean"
    if library == "quitefastmst":  # it stops at the spanning tree
        from quitefastmst import mst_euclid

        return lambda: mst_euclid(X), lambda tree: float(tree[0].sum())
    if library == "covey":
        from covey import linkage
    elif library == "scipy":
        from scipy.cluster.hierarchy import linkage
    elif library == "fastcluster":
        from fastcluster import linkage
    else:
        from fastcluster import linkage_vector as linkage
    return lambda: linkage(X, method, metric), _heights


def _estimator(library: str, table: Table) -> Timed:
    if library == "covey":
        from covey import AgglomerativeClustering
    else:
        from sklearn.cluster import AgglomerativeClustering
    X, model = in_form(matrix(table), table.form), AgglomerativeClustering(table.n_groups)
    return lambda: model.fit(X), lambda fitted: float(np.bincount(fitted.labels_).max())


def _distances(library: str, table: Table) -> Timed:
    if library == "covey":
        from covey import dissimilarities
    else:
        from scipy.spatial.distance import pdist as dissimilarities
    X = matrix(table)
    return lambda: dissimilarities(X), lambda distances: float(distances.sum())


def _gower(library: str, table: Table) -> Timed:
    """Average linkage of a mixed table."""
    frame = mixed_frame(table)
    if library == "R":
        return in_r(frame, 'hclust(daisy(x, "gower"), "average")$height')
    import covey

    return lambda: covey.linkage(frame, "average", "gower"), _heights


def _diana(library: str, table: Table) -> Timed:
    frame = in_form(matrix(table), "pandas")
    if library == "R":
        return in_r(frame, "diana(x, keep.diss = FALSE, keep.data = FALSE)$height")
    import covey

    return lambda: covey.diana(frame), _heights


def _bisecting(library: str, table: Table) -> Timed:
    """Covey builds the whole tree, and scikit-learn k clusters. The answer is their sum of squares."""
    X = matrix(table)
    if library == "covey":
        from covey import DivisiveClustering

        model = DivisiveClustering(table.n_groups, method="kmeans")
    else:
        from sklearn.cluster import BisectingKMeans

        model = BisectingKMeans(table.n_groups, random_state=0)

    def inertia(fitted: Any) -> float:
        clusters = (X[fitted.labels_ == label] for label in range(table.n_groups))
        return sum(len(rows) * rows.var(axis=0).sum() for rows in clusters)

    return lambda: model.fit(X), inertia


def in_r(frame: Any, heights: str) -> Timed:
    """One R process, which has read the table before the clock starts. It ends when its input does."""
    frame.to_csv("table.csv", index=False)
    process = subprocess.Popen(
        ["R", "--vanilla", "--no-echo"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )

    def ask(code: str) -> float:
        print(f'cat(format(sum({code}), digits = 17), "\\n")', file=process.stdin, flush=True)
        return float(process.stdout.readline())

    ask('{library(cluster); x <- read.csv("table.csv", na.strings = "", stringsAsFactors = TRUE); 0}')
    return partial(ask, heights), float


TREE_TASKS: dict[str, Task] = {
    **{
        f"{method}{suffix}": partial(_linkage, method, metric)
        for method in ("ward", "average", "complete", "centroid", "single")
        for metric, suffix in (("euclidean", ""), ("correlation", ", correlation"), ("precomputed", ", condensed"))
    },
    "AgglomerativeClustering": _estimator,
    "dissimilarities": _distances,
    "average, Gower": _gower,
    "DIANA": _diana,
    "bisecting": _bisecting,
}
