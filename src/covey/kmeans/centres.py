"""What the k-means estimators share: fitted centres, and the place of any row among them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import ClusterMixin

from covey.blocks import Blocks, StreamedBlocks
from covey.blocks.lazy import row_by_row, without_streams
from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import Transformer, blocks_of, require_number
from covey.kmeans.assignment import centre_distances, nearest_centres, sums_of_squares
from covey.kmeans.lloyd import Clustering, too_few_rows
from covey.kmeans.membership import Nearest
from covey.summary import LabelledTable


class CentreModel(ClusterMixin, Transformer):
    cluster_centers_: Array
    labels_: Any
    tol: float

    @row_by_row
    def predict(self, X: Any) -> Any:
        """The nearest centre of each row; of equally near ones, the first."""
        return nearest_centres(self._new_blocks(X), self.cluster_centers_)

    @row_by_row
    def transform(self, X: Any) -> Any:
        """The distance from each row to each centre."""
        distances = centre_distances(blocks := self._new_blocks(X), self.cluster_centers_)
        if blocks.on_sphere:
            distances *= distances
            distances /= 2
        return distances

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit, and return `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of the rows about their nearest centres."""
        centres = (blocks := self._new_blocks(X, sample_weight)).aim_at(self.cluster_centers_)
        return -float(sums_of_squares(blocks, centres, Nearest(centres)).sum()) / (2 if blocks.on_sphere else 1)

    def __getstate__(self) -> dict[str, Any]:
        return without_streams(super().__getstate__())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cluster_centers_")

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _blocks(self, X: Any, sample_weight: Any = None, *, width: int | None = None) -> Any:
        return blocks_of(X, sample_weight, width or 1, self.n_jobs)

    def _new_blocks(self, X: Any, sample_weight: Any = None) -> Any:
        blocks = super()._new_blocks(X, sample_weight)
        # Programs set the centres by hand, and kernels check no bounds.
        if np.shape(self.cluster_centers_)[1:] != (blocks.n_columns,) or not len(self.cluster_centers_):
            shape = np.shape(self.cluster_centers_)
            raise InputError(f"cluster_centers_ has shape {shape}, but the rows have {blocks.n_columns:,} columns.")
        return blocks

    def _blocks_to_fit(self, X: Any, sample_weight: Any, n_clusters: int) -> Blocks:
        require_number("tol", self.tol)
        blocks = self._blocks(X, sample_weight, width=n_clusters)
        if n_clusters > blocks.n_counted:
            raise too_few_rows(n_clusters, blocks.n_counted, "row" if sample_weight is None else "weighted row")
        return blocks

    def _keep(self, X: Any, blocks: Blocks, result: Clustering) -> None:
        self._check_columns(X, blocks, reset=True)
        self.cluster_centers_, self.inertia_ = result.centres, float(result.variation.within.sum())
        self.labels_ = (
            self.predict(blocks.stream.without_fields()) if isinstance(blocks, StreamedBlocks) else result.labels
        )

    def _centres_table(self) -> LabelledTable:
        numbers = list(map(str, range(self._n_features_out)))
        return LabelledTable("Centres", self._column_names(), numbers, self.cluster_centers_.T)


def in_column_order(init: Any, names: Sequence[str] | None) -> Any:
    """A frame of centres with its columns in the order of `names`. Anything else stays as it is."""
    columns = list(getattr(init, "columns", ()))
    return init[list(names)] if columns and names is not None and set(columns) == set(names) else init


def require_finite_centres(centres: Array, blocks: Blocks) -> None:
    if not (np.abs(centres) <= np.finfo(blocks.dtype).max).all():
        raise InputError("The centres in init have a missing or infinite value.")
    if blocks.on_sphere and not centres.any(axis=1).all():
        raise InputError("A centre in init is all 0, so no cosine is defined.")
