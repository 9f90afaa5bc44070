"""What CA, MCA and FAMD share beyond PCA: eigenvalues, and categories as points on the map."""

from abc import abstractmethod
from typing import Any

import numpy as np

from covey.compute.pool import single_threaded_blas
from covey.compute.rows import Array
from covey.decomposition import notes
from covey.decomposition.projection import Projection
from covey.decomposition.solvers import Decomposition, Request, decompose
from covey.decomposition.standardising import ratio
from covey.decomposition.table import Table
from covey.summary import LabelledTable, Summary

_NEGLIGIBLE = 1e-28  # eigenvalues are of the order of 1, and this is what rounding makes of 0


class Correspondence(Projection):
    """FactoMineR's conventions: variances divide by the total weight, and coordinates are principal coordinates."""

    category_names_: Array
    category_masses_: Array
    category_coordinates_: Array
    category_contributions_: Array
    category_cos2_: Array

    def __init__(self, n_components: float | None = None, *, n_jobs: int | None = None) -> None:
        self.n_components = n_components
        self.n_jobs = n_jobs

    @abstractmethod
    def summary(self) -> Summary:
        """Labelled tables, with notes."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags

    def _decompose(self, table: Table, request: Request) -> Decomposition:
        with single_threaded_blas():
            result = decompose(table, request)
        result.variances[result.variances < _NEGLIGIBLE] = 0
        result.axes[result.variances == 0] = 0  # no row has any extent along these
        if isinstance(request.wanted, int):
            return result
        return result.first(max(1, int(np.count_nonzero(result.variances))))

    def _keep(self, result: Decomposition) -> None:
        super()._keep(result)
        self.eigenvalues_, self.total_inertia_ = result.variances, float(result.columns.spreads.sum())

    def _category_stretch(self) -> Array:
        return ratio(np.ones(self.n_components_), np.sqrt(self._variances))

    def _principal_coordinates(self, axes: Array) -> Array:
        return axes * np.sqrt(self.eigenvalues_ / self.category_masses_[:, None])

    def _inertia_table(self) -> LabelledTable:
        return notes.inertia_table(self._names(), self.eigenvalues_, self.explained_variance_ratio_)

    def _category_table(self, title: str) -> LabelledTable:
        return notes.points_table(
            title,
            "coordinates",
            *(self.category_names_.tolist(), self._names(), self.category_coordinates_),
            *(self.category_contributions_, self.category_cos2_, self.category_masses_),
        )

    def _notes_on_ties(self) -> list[str]:
        return notes.notes_on_ties(self._known_variances, min(self.n_components_, 5), self._prefix)
