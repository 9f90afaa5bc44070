"""Hennig's bootstrap stability: how well each cluster comes back when other rows are drawn."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing, get_tags

from covey import progress
from covey.compute.rows import Array
from covey.errors import InputError, TooFewRowsError
from covey.estimator import as_generator, require_count
from covey.summary import LabelledTable, Summary
from covey.text import counted
from covey.validation.clusterers import Clusterer, as_clusterer, labels_from, partitions

STABLE, DOUBTFUL = 0.75, 0.6  # Hennig's marks for the mean Jaccard index
_DISSOLVED = 0.5


@dataclass(frozen=True, repr=False, eq=False)
class Stability:
    """`draws` holds each cluster's Jaccard index in each resample, or NaN if none of its rows was drawn."""

    clusters: Annotated[Array, "clusters"]
    sizes: Annotated[Array, "clusters"]
    draws: Annotated[Array, "draws", "clusters"]

    @property
    def jaccard(self) -> Array:
        """The mean for each cluster."""
        return np.nansum(self.draws, axis=0) / self._n_seen

    @property
    def dissolved(self) -> Array:
        """The share of the resamples in which the cluster's index was at most 0.5."""
        return (self.draws <= _DISSOLVED).sum(axis=0) / self._n_seen

    def summary(self) -> Summary:
        """The table "clusters"."""
        values = np.column_stack([self.sizes, self.jaccard, self.dissolved])
        names, formats = [str(cluster) for cluster in self.clusters.tolist()], {"Jaccard": ".2f", "dissolved": ".0%"}
        n_stable = np.count_nonzero(self.jaccard >= STABLE)
        return Summary(
            f"{n_stable} of {counted(len(names), 'cluster')} are stable over {counted(len(self.draws), 'resample')}.",
            {"clusters": LabelledTable("Clusters", names, ["size", *formats], values, formats)},
            ["Stable does not mean natural: slices of one long cloud are stable too. choose_k tests for groups."],
        )

    def __repr__(self) -> str:
        return repr(self.summary())

    @property
    def _n_seen(self) -> Array:
        return np.maximum(np.isfinite(self.draws).sum(axis=0), 1)


def stability(
    X: Any, clusterer: Any = None, *, n_clusters: int | None = None, n_draws: int = 100, random_state: Any = 0
) -> Stability:
    """Cluster bootstrap samples afresh, and match each cluster of `X` with the most similar one, as R's `clusterboot`.

    Parameters
    ----------
    X : whatever the clusterer takes
    clusterer : an estimator with `fit_predict`, or a function of the rows and `n_clusters`; by default k-means
        Rows that it labels −1 are in no cluster.
    n_clusters : int or None
        None keeps the estimator's own setting.
    n_draws : int
    random_state : int, numpy.random.Generator or None
    """
    generator, n_draws = as_generator(random_state), require_count("n_draws", n_draws)
    if clusterer is None and n_clusters is None:
        raise InputError("Give a clusterer, or n_clusters for k-means.")
    n_clusters = None if n_clusters is None else require_count("n_clusters", n_clusters)
    clusterer = as_clusterer(clusterer, X, int(generator.integers(2**31)))
    labels = labels_from(clusterer, X, n_clusters)
    return bootstrap(X, clusterer, {n_clusters: labels}, n_draws, generator)[0]


def bootstrap(
    X: Any, clusterer: Clusterer, labelled: Mapping[Any, Array], n_draws: int, generator: np.random.Generator
) -> list[Stability]:
    """For each partition of `X`, by its number of clusters, or by None for the estimator's own setting."""
    is_square = isinstance(clusterer, BaseEstimator) and get_tags(clusterer).input_tags.pairwise
    found = {count: np.unique(labels[labels != -1], return_counts=True) for count, labels in labelled.items()}
    draws = {count: np.zeros((n_draws, len(clusters))) for count, (clusters, _) in found.items()}
    for number in range(n_draws):
        with progress.stage(f"resample {number + 1} of {n_draws}"):
            # A row that is drawn twice counts once, or its copies would look like a cluster to some methods.
            rows = np.unique(generator.integers(len(X), size=len(X)))
            drawn = np.asarray(X)[np.ix_(rows, rows)] if is_square else _safe_indexing(X, rows)
            for count, labels in _reclustered(clusterer, drawn, list(labelled)).items():
                draws[count][number] = best_jaccard(labelled[count][rows], labels, found[count][0])
    return [Stability(*found[count], draws[count]) for count in labelled]


def best_jaccard(labels: Array, others: Array, clusters: Array) -> Array:
    """For each of the `clusters` in `labels`, its largest overlap over union with a cluster in `others`."""
    names, codes = np.unique(others, return_inverse=True)
    is_in = labels != -1
    cells = np.searchsorted(clusters, labels[is_in]) * len(names) + codes[is_in]
    both = np.bincount(cells, minlength=len(clusters) * len(names)).reshape(-1, len(names))
    sizes = both.sum(axis=1)
    indices = np.where(names != -1, both / (sizes[:, None] + np.bincount(codes) - both), 0)
    return np.where(sizes > 0, indices.max(axis=1), np.nan)


def _reclustered(clusterer: Clusterer, drawn: Any, counts: list[Any]) -> Mapping[Any, Array]:
    """A resample that has too few rows for a number of clusters does not bring them back."""
    if counts != [None]:
        return partitions(clusterer, drawn, [count for count in counts if count <= len(drawn)])
    try:
        return {None: labels_from(clusterer, drawn, None)}
    except TooFewRowsError:
        return {}
