"""What `PCA.partial_fit` keeps of the rows that it has seen."""

from typing import NamedTuple

import numpy as np

from covey.compute.rows import Array
from covey.compute.waiting import interruptible
from covey.decomposition.dense import DenseTable
from covey.decomposition.eigen import LONG_SIDE
from covey.decomposition.moments import Moments, merge_moments
from covey.decomposition.table import Table


class HeldRows(NamedTuple):
    """The rows themselves, for as long as they are smaller than their moments."""

    matrix: Array
    weights: Array
    precision: float | Array

    @classmethod
    def none(cls, n_columns: int) -> HeldRows:
        return cls(np.empty((0, n_columns)), np.empty(0), 0.0)

    def table(self, n_jobs: int | None) -> DenseTable:
        return DenseTable(self.matrix, self.weights, precision=self.precision, n_jobs=n_jobs)


@interruptible(lambda seen: (seen.scatter if isinstance(seen, Moments) else seen.matrix).shape[1] >= LONG_SIDE)
def with_batch(seen: Moments | HeldRows, batch: Table) -> Moments | HeldRows:
    # Float64 products whatever the input, since these rows cannot be read again to refine faint components.
    if isinstance(seen, Moments):
        return merge_moments(batch.moments(np.float64), seen)
    if len(seen.matrix) + batch.n_counted <= batch.n_columns:
        batch.columns()  # for its check of the cells
        batch = batch.counted()
        weights = np.ones(batch.n_rows) if batch.weights is None else batch.weights
        return HeldRows(
            np.vstack([seen.matrix, batch.take(slice(None))]),
            np.append(seen.weights, weights),
            np.maximum(seen.precision, batch.precision),
        )
    if not len(seen.matrix):
        return batch.moments(np.float64)
    return with_batch(seen.table(batch.n_jobs).moments(np.float64), batch)
