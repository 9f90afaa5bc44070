"""Any clusterer, asked for any number of clusters."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from covey.compute.rows import Array
from covey.errors import InputError, TooFewRowsError
from covey.kmeans import KMeans

_N_STARTS = 10

Clusterer = Any  # an estimator, or a function of the rows and the number of clusters


def as_clusterer(clusterer: Any, X: Any, seed: int) -> Clusterer:
    """By default k-means. An estimator without a seed gets `seed`, so that the same input gives the same answer."""
    if isinstance(X, BaseEstimator):
        raise InputError("The table comes first, and the clusterer second.")
    if clusterer is None:
        return KMeans(n_init=_N_STARTS, random_state=seed)
    if isinstance(clusterer, BaseEstimator) and hasattr(clusterer, "fit_predict"):
        given = clusterer.get_params().items()
        changes = {name: seed for name, value in given if name.endswith("random_state") and value is None}
        # One start would measure the luck of k-means, not the rows.
        changes |= {name: _N_STARTS for name, value in given if name.endswith("n_init") and value == "auto"}
        return clone(clusterer).set_params(**changes)
    if isinstance(clusterer, type) or not callable(clusterer):
        raise InputError(
            "clusterer must be an estimator with fit_predict, such as KMeans(), or a function of the rows and the "
            f"number of clusters, not {clusterer!r:.60}."
        )
    return clusterer


def quick_kmeans(seed: int) -> KMeans:
    """For the hundreds of fits behind the curves."""
    return KMeans(n_init=4, tol=1e-3, random_state=seed)


def labels_from(clusterer: Clusterer, X: Any, n_clusters: int | None) -> Array:
    """Without `n_clusters`, an estimator goes by its own parameters."""
    if isinstance(clusterer, BaseEstimator):
        labels = _sized(clusterer, n_clusters).fit_predict(X)
    elif n_clusters is None:
        raise InputError("A function that clusters needs n_clusters.")
    else:
        labels = clusterer(X, n_clusters)
    if np.shape(labels) != (n_rows_of(X),):
        raise InputError(f"The clusterer must give one label per row, not a result of shape {np.shape(labels)}.")
    return np.asarray(labels)


def partitions(clusterer: Clusterer, X: Any, counts: Iterable[int]) -> dict[int, Array]:
    """Labels for each number of clusters that the rows allow. A tree is built once."""
    tree = _sized(clusterer, 1).fit(X) if hasattr(clusterer, "recut") else None
    found = {}
    for count in counts:
        try:
            if count == 1:
                found[count] = np.zeros(n_rows_of(X), np.intp)
            else:
                found[count] = labels_from(clusterer, X, count) if tree is None else tree._labels_at(count)
        except TooFewRowsError:
            break
    return found


def n_rows_of(X: Any) -> int:
    return X.shape[0] if issparse(X) else len(X)


def _sized(estimator: Any, n_clusters: int | None) -> Any:
    estimator = clone(estimator)
    if n_clusters is not None:
        last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
        parameters = last.get_params(deep=False)
        name = next((name for name in ("n_clusters", "n_components") if name in parameters), None)
        if name is None:
            raise InputError(f"{type(last).__name__} cannot be asked for a number of clusters.")
        last.set_params(
            **{name: n_clusters}, **({"distance_threshold": None} if "distance_threshold" in parameters else {})
        )
    return estimator
