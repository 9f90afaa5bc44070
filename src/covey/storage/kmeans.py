"""The records of k-means."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from scipy.sparse import issparse

from covey.compute.rows import Array
from covey.kmeans.centres import CentreModel, in_column_order
from covey.storage.estimators import SavedEstimator
from covey.storage.fields import Count, Floats, NonNegative, require


@dataclass(frozen=True)
class _SavedCentres(SavedEstimator):
    cluster_centers_: Annotated[Array, "clusters", "columns"]
    labels_: Annotated[Array, "rows"] | None  # none for a stream
    inertia_: float

    @classmethod
    def of(cls, model: CentreModel) -> Self:
        require(model.__sklearn_is_fitted__(), "it has not been fitted")
        record = super().of(model)
        return record if isinstance(record.labels_, np.ndarray) else replace(record, labels_=None)

    @classmethod
    def _parameters(cls, model: Any) -> dict[str, Any]:
        # A frame becomes an array, whose columns go by position.
        init = model.init.toarray() if issparse(model.init) else in_column_order(model.init, model._column_names())
        return super()._parameters(model) | {"init": init}

    @classmethod
    def _state(cls, model: CentreModel) -> dict[str, Any]:
        return {}

    def _restore_state(self, model: CentreModel) -> None:
        centres, labels = self.cluster_centers_, self.labels_
        require(centres.dtype in (np.float32, np.float64) and np.isfinite(centres).all(), "a centre is not a point")
        require(len(centres), "it has no centres")
        if labels is not None:
            are_numbers = labels.dtype.kind == "i" and len(labels)
            require(are_numbers and 0 <= labels.min() <= labels.max() < len(centres), "a label names no cluster")


@dataclass(frozen=True)
class SavedKMeans(_SavedCentres):
    n_samples_: Count
    cluster_sizes_: Annotated[Floats, "clusters"]
    within_ss_: Annotated[Floats, "clusters"]
    pairwise_variation_: Annotated[Floats, "clusters"]
    total_ss_: float
    start_inertias_: Annotated[Floats, "starts"]
    n_iter_: Count
    converged_: bool


@dataclass(frozen=True)
class SavedOnlineKMeans(_SavedCentres):
    counts_: Annotated[NonNegative, "clusters", np.any]
    n_steps_: Count
    n_iter_: Count | None
    converged_: bool | None

    def _restore_state(self, model: CentreModel) -> None:
        super()._restore_state(model)
        require(len(np.unique(self.cluster_centers_, axis=0)) == len(self.counts_), "two centres are the same")
