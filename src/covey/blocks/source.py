"""What an algorithm may ask of a table, wherever its rows are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from covey.compute.rows import Array, Rows
from covey.compute.targets import Targets, as_targets, typical_row
from covey.errors import InputError

_TINY = 1e-140
TOO_LARGE_TO_SQUARE = "The values are too large to square; divide the largest columns by a constant."


class Block(NamedTuple):
    """A run of consecutive rows."""

    span: slice  # its place in the table, and in any array with one entry per row
    matrix: Array
    rows: Rows  # the matrix, for kernels
    weights: Array
    every_row: Array  # 0, 1, 2, …, for kernels that take a choice of rows


class Blocks(ABC):
    """A float table cut into blocks. The cuts and the order of merging do not depend on the thread count."""

    n_rows: int
    n_columns: int
    n_counted: int  # rows whose weight is not zero
    dtype: np.dtype[Any]
    names: Sequence[str] | None
    n_jobs: int | None
    on_sphere: bool  # every row has length 1, and stands for its direction

    @abstractmethod
    def reduce[Part](self, summarise: Callable[[Block], Part], merge: Callable[[Part, Part], Part]) -> Part:
        """Summarise every block and merge the summaries from first to last. `merge` may reuse its left operand.

        Both functions may be sent to another machine, with all that they refer to.
        """

    @abstractmethod
    def take(self, rows: Array) -> Array:
        """A copy of the given rows."""

    @abstractmethod
    def require_finite_cells(self) -> None:
        """Name a cell that is NaN or infinite, if there is one."""

    def aim_at(self, points: Array, precision: DTypeLike = np.float32) -> Targets:
        """`points`, prepared for measuring these rows to them."""
        with np.errstate(over="ignore"):
            return as_targets(points, precision, typical_row(points).astype(self.dtype))

    def map(self, work: Callable[[Block], object]) -> None:
        """Call `work` on every block, for what it writes at the block's span."""
        self.reduce(work, lambda left, right: None)

    def require_finite(self, result: Array | float) -> None:
        """Name the cell that made `result` NaN or infinite. Checking results, not cells, saves a pass."""
        if np.isfinite(result).all():
            return
        self.require_finite_cells()
        raise InputError(TOO_LARGE_TO_SQUARE)

    def require_measurable(self, sum_of_squares: float) -> None:
        """Refuse a table whose `sum_of_squares` is next to nothing only because the squares underflow."""
        if sum_of_squares < _TINY**2 and 0 < self._spread() < _TINY:
            raise InputError("The values are too small to square; multiply the table by a constant.")

    def _spread(self) -> float:
        first = self.take(np.zeros(1, np.intp))
        return self.reduce(lambda block: float(np.abs(block.matrix - first).max()), max)
