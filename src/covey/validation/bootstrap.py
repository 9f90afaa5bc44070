"""Hennig's bootstrap stability: how well each cluster comes back when other rows are drawn."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing, get_tags, indexable

from covey import progress
from covey.compute.rows import Array
from covey.errors import InputError, TooFewRowsError
from covey.estimator import as_generator, require_count
from covey.hierarchy.precomputed import looks_precomputed
from covey.summary import LabelledTable, Summarised, Summary
from covey.text import counted
from covey.validation.clusterers import Clusterer, as_clusterer, labels_from, n_rows_of, partitions
from covey.validation.inputs import distinct_labels

STABLE, DOUBTFUL = 0.75, 0.6  # Hennig's marks for the mean Jaccard index
_DISSOLVED = 0.5


@dataclass(frozen=True, repr=False, eq=False)
class Stability(Summarised):
    """How well each cluster comes back in bootstrap samples. `stability` returns it.

    Attributes
    ----------
    clusters : the clusterer's labels, numbers or text, in sorted order and without −1
    sizes : the number of rows in each
    draws : resamples × clusters: the Jaccard index with the best match, or NaN if none of the cluster's rows was drawn
    """

    clusters: Annotated[Array | NDArray[np.object_], "clusters"]
    sizes: Annotated[Array, "clusters"]
    draws: Annotated[Array, "draws", "clusters"]

    @property
    def jaccard(self) -> Array:
        """The mean index of each cluster: from 0.75 it is stable, and under 0.6 it is not to be trusted."""
        return np.nansum(self.draws, axis=0) / self._n_seen

    @property
    def dissolved(self) -> Array:
        """The share of the resamples in which the cluster's index was at most 0.5."""
        return (self.draws <= _DISSOLVED).sum(axis=0) / self._n_seen

    def summary(self) -> Summary:
        """The table "clusters": the size, mean Jaccard index and dissolved share of each."""
        values = np.column_stack([self.sizes, self.jaccard, self.dissolved])
        names, formats = [str(cluster) for cluster in self.clusters.tolist()], {"Jaccard": ".2f", "dissolved": ".0%"}
        n_stable = np.count_nonzero(self.jaccard >= STABLE)
        return Summary(
            f"{n_stable} of {counted(len(names), 'cluster')} are stable over {counted(len(self.draws), 'resample')}.",
            {"clusters": LabelledTable("Clusters", names, ["size", *formats], values, formats)},
            ["Stable does not mean natural: slices of one long cloud are stable too. choose_k tests for groups."],
        )

    @property
    def _n_seen(self) -> Array:
        return np.maximum(np.isfinite(self.draws).sum(axis=0), 1)


def stability(
    X: Any, clusterer: Any = None, *, n_clusters: int | None = None, n_draws: int = 100, random_state: Any = 0
) -> Stability:
    """Cluster bootstrap samples afresh, and match each cluster of `X` with the most similar one, as R's `clusterboot`.

    Parameters
    ----------
    X : whatever the clusterer takes, in memory
        Of a square matrix of dissimilarities, the rows and the columns are drawn together.
    clusterer : an estimator with `fit_predict`, or a function of the rows and `n_clusters`; by default k-means
        Rows that it labels −1 are in no cluster.
    n_clusters : int or None
        None keeps the estimator's own setting.
    n_draws : int
        The number of bootstrap samples.
    random_state : int, numpy.random.Generator or None
        It also seeds an estimator that has no seed.

    Returns
    -------
    Stability
    """
    generator, n_draws = as_generator(random_state), require_count("n_draws", n_draws)
    if clusterer is None and n_clusters is None:
        raise InputError("Give a clusterer, or n_clusters for k-means.")
    n_clusters = None if n_clusters is None else require_count("n_clusters", n_clusters)
    if (is_square := _holds_dissimilarities(X, clusterer)) and clusterer is None:
        raise InputError(
            "X is square and symmetric with zeros on its diagonal, as dissimilarities are, but k-means needs rows; "
            "give a clusterer such as AgglomerativeClustering(metric='precomputed')."
        )
    clusterer = as_clusterer(clusterer, X, int(generator.integers(2**31)))
    labels = labels_from(clusterer, X, n_clusters)
    return bootstrap(indexable(X)[0], clusterer, {n_clusters: labels}, n_draws, generator, is_square=is_square)[0]


def bootstrap(
    X: Any,
    clusterer: Clusterer,
    labelled: Mapping[Any, Array],
    n_draws: int,
    generator: np.random.Generator,
    *,
    is_square: bool = False,
) -> list[Stability]:
    """For each partition of `X`, by its number of clusters, or by None for the estimator's own setting."""
    found = {count: distinct_labels(labels[labels != -1])[::2] for count, labels in labelled.items()}
    draws = {count: np.zeros((n_draws, len(clusters))) for count, (clusters, _) in found.items()}
    n_rows = n_rows_of(X)
    for number in range(n_draws):
        with progress.stage(f"resample {number + 1} of {n_draws}"):
            # A row that is drawn twice counts once, or its copies would look like a cluster to some methods.
            rows = np.flatnonzero(np.bincount(generator.integers(n_rows, size=n_rows)))
            drawn = _among(X, rows) if is_square else _safe_indexing(X, rows)
            for count, labels in _reclustered(clusterer, drawn, list(labelled)).items():
                draws[count][number] = best_jaccard(labelled[count][rows], labels, found[count][0])
    return [Stability(*found[count], draws[count]) for count in labelled]


def best_jaccard(labels: Array, others: Array, clusters: Array) -> Array:
    """For each of the `clusters` in `labels`, its largest overlap over union with a cluster in `others`."""
    names, codes, other_sizes = distinct_labels(others)
    is_in = labels != -1
    cells = np.searchsorted(clusters, labels[is_in]) * len(names) + codes[is_in]
    both = np.bincount(cells, minlength=len(clusters) * len(names)).reshape(-1, len(names))
    sizes = both.sum(axis=1)
    indices = np.where(names != -1, both / (sizes[:, None] + other_sizes - both), 0)
    return np.where(sizes > 0, indices.max(axis=1), np.nan)


def _holds_dissimilarities(X: Any, clusterer: Any) -> bool:
    """Functions have no tags to say so, and some of scikit-learn's estimators do not set theirs."""
    if isinstance(clusterer, BaseEstimator) and get_tags(clusterer).input_tags.pairwise:
        return True
    shape: Any = (len(X), np.size(X[0])) if isinstance(X, list) and X else getattr(X, "shape", ())
    if issparse(X) or len(shape) != 2 or shape[0] != shape[1]:
        return False
    return (cells := np.asarray(X)).dtype.kind in "iuf" and looks_precomputed(cells)


def _among(square: Any, rows: Array) -> Any:
    """The dissimilarities of some rows to one another. A line at a time, so that Ctrl-C gets through."""
    if issparse(square):
        return square[rows][:, rows]
    cells = np.asarray(square)
    return np.fromiter((cells[row, rows] for row in rows), (cells.dtype, rows.shape), len(rows))


def _reclustered(clusterer: Clusterer, drawn: Any, counts: list[Any]) -> Mapping[Any, Array]:
    """A resample that has too few rows for a number of clusters does not bring them back."""
    if (n_rows := n_rows_of(drawn)) < 2:
        return {}
    if counts != [None]:
        return partitions(clusterer, drawn, [count for count in counts if count <= n_rows])
    try:
        return {None: labels_from(clusterer, drawn, None)}
    except TooFewRowsError:
        return {}
