"""What PCA, CA, MCA and FAMD share: fitted axes, and the place of any row on them."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from sklearn.utils.validation import check_is_fitted

from covey.blocks.lazy import row_by_row
from covey.compute.memory import require_room
from covey.compute.pool import single_threaded_blas, thread_count
from covey.compute.rows import Array
from covey.decomposition.centring import Centring
from covey.decomposition.notes import component_names
from covey.decomposition.solvers import FEWER_COMPONENTS, Decomposition
from covey.decomposition.standardising import ratio
from covey.decomposition.supplementary import place_columns, require_same_index
from covey.decomposition.table import Table
from covey.estimator import Transformer
from covey.summary import Summary
from covey.tables.arrays import as_weights


class Projection(Transformer, ABC):
    """Rows that were not in the fit get the same treatment as those that were: they are supplementary rows."""

    components_: Array
    _prefix = "Dim"

    @row_by_row
    def transform(self, X: Any) -> Any:
        """The coordinates of the rows of `X`. Those of one row never depend on the others."""
        table = self._new_rows(X)
        return self._scores(table, self._score_units(), table.dtype)

    @row_by_row
    def row_cos2(self, X: Any) -> Any:
        """For each row of `X`, the share of its squared distance from the centre that lies along each component."""
        table = self._new_rows(X)
        return self._cos2(self._scores(table), self._residuals(table))

    @row_by_row
    def row_contributions(self, X: Any, sample_weight: Any = None) -> Any:
        """For each row of `X`, its part of each component's variance, in percent.

        With the rows and the `sample_weight` of the fit, they add up to 100.
        """
        scores = self._scores(self._new_rows(X))
        return self._shares_of(scores, self._row_weights(X, sample_weight, len(scores)))

    @row_by_row
    def score_distances(self, X: Any) -> Any:
        """For each row of `X`, its distance from the centre within the components, in their standard deviations."""
        return np.sqrt(ratio(np.square(self._scores(self._new_rows(X))), self._variances).sum(axis=1))

    @row_by_row
    def residual_distances(self, X: Any) -> Any:
        """For each row of `X`, its distance from its reconstruction, after any scaling."""
        return np.sqrt(self._residuals(self._new_rows(X)))

    def supplementary(self, X: Any, columns: Any, sample_weight: Any = None) -> Summary:
        """Place further `columns` of the rows `X`, which took no part in the fit.

        The table "correlations" has those of numbers with the components, and "categories" the place of each level.
        `sample_weight` counts each row that many times.
        """
        require_same_index(X, columns)
        scores = self._scores(self._new_rows(X))
        weights = self._row_weights(X, sample_weight, len(scores))
        return place_columns(
            scores, weights, columns, self._category_stretch(), self._names(), thread_count(self.n_jobs)
        )

    @property
    def explained_variance_ratio_(self) -> Array:
        return self._variances / (self._columns.spreads.sum() or 1)

    @property
    def known_variance_ratio_(self) -> Array:
        """The shares of the kept components, and of the next ones that have any, as far as the fit computed them."""
        count = max(self.n_components_, int(np.count_nonzero(self._known_variances)))
        return self._known_variances[:count] / (self._columns.spreads.sum() or 1)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    @abstractmethod
    def _rows(self, X: Any) -> Table:
        """`X`, checked and coded as in the fit, without weights."""

    def _new_rows(self, X: Any) -> Table:
        check_is_fitted(self)
        return self._rows(X)

    def _keep(self, result: Decomposition) -> None:
        self.components_, self.n_components_ = result.axes, len(result.axes)
        self._columns, self._variances = result.columns, result.variances
        self._known_variances = result.known_variances
        self._centring = Centring(result.columns.mean, 1 / result.columns.scale)

    def _names(self) -> list[str]:
        return component_names(self.n_components_, self._prefix)

    def _score_units(self) -> Array | None:
        return None

    def _category_stretch(self) -> Array:
        """From the mean of a category's rows to its place."""
        return np.ones(self.n_components_)

    def _row_weights(self, X: Any, sample_weight: Any, n_rows: int) -> Array:
        weights = as_weights(sample_weight, n_rows)
        return np.ones(n_rows) if weights is None else weights

    def _scores(self, table: Table, units: Array | None = None, dtype: DTypeLike = np.float64) -> Array:
        if table.is_sparse:  # they can be far larger than the table
            require_room(table.n_rows * self.n_components_, "The rows' coordinates", FEWER_COMPONENTS)
        axes = self.components_.T if units is None else ratio(self.components_.T, units)
        with single_threaded_blas():
            return table.times(self._centring, axes, dtype)

    def _residuals(self, table: Table) -> Array:
        with single_threaded_blas():
            return table.residuals(self._centring, self.components_.T)

    def _cos2(self, scores: Array, residuals: Array) -> Array:
        squares = np.square(scores)
        return ratio(squares, (squares.sum(axis=1) + residuals)[:, None])

    def _shares_of(self, scores: Array, weights: Array) -> Array:
        return ratio(np.square(scores) * (weights * (100 / self._columns.divisor))[:, None], self._variances)

    def _correlations(self) -> Array:
        """Of each coded column with each component. Their squares are the columns' cos²."""
        return ratio(self.components_.T * np.sqrt(self._variances), np.sqrt(self._columns.spreads)[:, None])

    def _contributions(self) -> Array:
        return 100 * np.square(self.components_.T)
