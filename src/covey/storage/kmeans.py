"""The record of k-means."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from covey.compute.rows import Array
from covey.kmeans.estimator import KMeans, in_column_order
from covey.storage.estimators import SavedEstimator
from covey.storage.fields import Count, Floats, require


@dataclass(frozen=True)
class SavedKMeans(SavedEstimator):
    cluster_centers_: Annotated[Array, "clusters", "columns"]
    labels_: Annotated[Array, "rows"]
    cluster_sizes_: Annotated[Floats, "clusters"]
    within_ss_: Annotated[Floats, "clusters"]
    pairwise_variation_: Annotated[Floats, "clusters"]
    inertia_: float
    total_ss_: float
    start_inertias_: Annotated[Floats, "starts"]
    n_iter_: Count
    converged_: bool

    @classmethod
    def _parameters(cls, model: KMeans) -> dict[str, Any]:
        # A frame becomes an array, whose columns go by position.
        return super()._parameters(model) | {"init": in_column_order(model.init, model._column_names())}

    @classmethod
    def _state(cls, model: KMeans) -> dict[str, Any]:
        return {}

    def _restore_state(self, model: KMeans) -> None:
        centres, labels = self.cluster_centers_, self.labels_
        require(centres.dtype in (np.float32, np.float64) and np.isfinite(centres).all(), "a centre is not a point")
        are_clusters = labels.dtype.kind == "i" and len(labels) and 0 <= labels.min() <= labels.max() < len(centres)
        require(are_clusters, "a label names no cluster")
