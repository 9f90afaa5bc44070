"""What the solvers ask of a table, whether its rows are dense, sparse or streamed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from covey.compute.rows import Array
from covey.decomposition.centring import Centring, Columns
from covey.decomposition.moments import Moments

_AXES_AT_ONCE = 64


class Table(ABC):
    """Products with Z = √weight × (row − mean) × factors, for a given centring. No table stores its Z."""

    n_rows: int
    n_columns: int
    n_counted: int  # rows whose weight is not zero
    dtype: np.dtype[Any]
    precision: float | Array  # as in `Columns`
    names: Sequence[str] | None
    weights: Array | None
    n_jobs: int | None
    is_sparse: bool

    @abstractmethod
    def columns(self) -> Columns:
        """The means and sums of squares. A cell that is not finite is an error."""

    @abstractmethod
    def moments(self, dtype: DTypeLike) -> Moments:
        """Likewise, with the products of all pairs of columns."""

    @abstractmethod
    def counted(self) -> Self:
        """Without the rows whose weight is zero."""

    @abstractmethod
    def take(self, rows: slice) -> Array:
        """These rows as they are, with their zeros."""

    @abstractmethod
    def times(self, centring: Centring, axes: Array, dtype: DTypeLike = np.float64) -> Array:
        """Z × axes"""

    @abstractmethod
    def combine(self, centring: Centring, recipe: Array) -> Array:
        """recipe × Z"""

    @abstractmethod
    def row_products(self, centring: Centring) -> Array:
        """Z × Zᵀ"""

    @abstractmethod
    def residuals(self, centring: Centring, axes: Array) -> Array:
        """The squared distance of each row of Z from the span of the orthonormal `axes`."""

    def reduce[Result](self, summarise: Callable[[Any], Result], merge: Callable[[Result, Result], Result]) -> Result:
        """Over the parts of the table, each of which is a table in memory."""
        return summarise(self)

    def total_residual(self, centring: Centring, axes: Array) -> float:
        return float(self.residuals(centring, axes).sum())

    def for_many_passes(self) -> Self:
        """The same table, laid out for `scatter_times`."""
        return self

    def scatter_times(self, centring: Centring, axes: Array) -> Array:
        """Zᵀ × Z × axes"""
        return self.combine(centring, self.times(centring, axes).T).T

    def scatter_along(self, centring: Centring, axes: Array) -> Array:
        """axesᵀ × Zᵀ × Z × axes, measured afresh from the rows: far more exact where the rows hardly vary."""
        firsts = range(0, axes.shape[1], _AXES_AT_ONCE)
        return np.hstack([axes.T @ self.scatter_times(centring, axes[:, j : j + _AXES_AT_ONCE]) for j in firsts])
