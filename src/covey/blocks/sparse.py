"""Blocks of a SciPy sparse table. They have `rows` for kernels, and no `matrix`."""

from functools import cached_property
from typing import Any, final

import numpy as np
from numpy.typing import DTypeLike

from covey.blocks.memory import MemoryBlocks
from covey.compute.rows import Array
from covey.compute.sparse import SparseRows
from covey.compute.targets import Targets, as_sparse_targets


@final
class SparseBlocks(MemoryBlocks):
    """`matrix` comes from `as_csr`."""

    matrix: Any

    @property
    def row_length(self) -> float:
        return self.matrix.nnz / self.n_rows

    @cached_property
    def rows(self) -> Any:
        return SparseRows.of(self.matrix)

    def take(self, rows: Array) -> Array:
        return self.matrix[rows].toarray()

    def aim_at(self, points: Array, precision: DTypeLike = np.float32, *, few_at_once: bool = False) -> Targets:
        return as_sparse_targets(points, precision, int(np.diff(self.matrix.indptr).max()))

    def require_finite_cells(self) -> None:
        """`as_csr` has looked."""

    def _spread(self) -> float:
        return float((self.matrix.max(axis=0) - self.matrix.min(axis=0)).max())

    def _part(self, span: slice) -> tuple[Any, Any]:
        return None, self.rows.part(span)
