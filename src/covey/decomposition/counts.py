"""A table of counts: its checks, its margins and its row profiles."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse

from covey.blocks import MemoryBlocks
from covey.compute.rows import Array
from covey.decomposition.dense import DenseTable
from covey.decomposition.sparse import SparseTable
from covey.decomposition.table import Table
from covey.errors import InputError, RowsError
from covey.tables.arrays import as_csr, as_matrix

_TOTAL = re.compile(r"(?i)\b(all|sum|summe|totals?|totale|gesamt)\b")


class Counts(NamedTuple):
    cells: Any  # a float64 array, dense or CSR
    names: Sequence[str] | None  # of the columns
    row_names: list[str] | None
    source: Any  # X without its column of row names

    @classmethod
    def of(cls, X: Any) -> Self:
        """The rows are named by a first column of text, or by a pandas index."""
        X, row_names = _without_row_names(X)
        cells, names = (as_csr(X), None) if issparse(X) else as_matrix(X)
        cells = cells.astype(np.float64, copy=False)
        if not issparse(cells) and not (cells.min() >= 0 and cells.max() < np.inf):
            _refuse_cells(np.isnan(cells), names, "has a missing value (NaN) in {}; write 0 where nothing was counted.")
            MemoryBlocks(cells, names=names).require_finite(cells)
        if cells.min() < 0:
            _refuse_cells(cells < 0, names, "is negative in {}. Negative values in data cannot be counts.")
        return cls(cells, names, row_names, X)

    @property
    def n_columns(self) -> int:
        return self.cells.shape[1]

    def totals(self, columns: Array) -> Array:
        """Of each row, over the `columns` that are marked."""
        return self.cells @ columns.astype(np.float64)

    def are_whole(self) -> bool:
        values = self.cells.data if issparse(self.cells) else self.cells
        return np.array_equal(values, np.floor(values))

    def margins(self) -> tuple[Array, Array]:
        """Which rows and which columns are named as totals, and are the sum of the others."""
        return _is_total(self.cells, self.row_names), _is_total(self.cells.T, self.names)

    def profiles(self, columns: Array, weights: Array | None, n_jobs: int | None) -> Table:
        """Each row's shares of the marked `columns`. A row without counts has zeros."""
        totals = self.totals(columns)
        if not np.isfinite(totals.sum()):
            raise InputError("The counts are too large to add up; divide the table by a constant.")
        cells, divisors = self.cells if columns.all() else self.cells[:, columns], np.where(totals > 0, totals, 1)
        if issparse(cells):
            shares = cells.copy()
            shares.data /= np.repeat(divisors, np.diff(shares.indptr))
            return SparseTable.of(shares, weights, n_jobs=n_jobs)
        return DenseTable(cells / divisors[:, None], weights, n_jobs=n_jobs)


def _without_row_names(X: Any) -> tuple[Any, list[str] | None]:
    if isinstance(X, np.ndarray) or not nw.dependencies.is_into_dataframe(X):
        return X, None
    frame = nw.from_native(X, eager_only=True)
    if len(frame.columns) > 1 and frame.schema[first := frame.columns[0]] in (nw.String, nw.Categorical, nw.Enum):
        return frame.drop(first).to_native(), [str(name) for name in frame.get_column(first).to_list()]
    index = nw.maybe_get_index(frame)
    if index is None or (not any(index.names) and index.tolist() == list(range(len(frame)))):
        return X, None
    return X, [", ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in index]


def _refuse_cells(is_bad: Any, names: Sequence[str] | None, problem: str) -> None:
    rows, columns = is_bad.nonzero()
    if len(rows):
        name = repr(names[columns[0]] if names else int(columns[0])).replace("{", "{{").replace("}", "}}")
        raise RowsError(f"Column {name} {problem}", rows[columns == columns[0]].tolist())


def _is_total(cells: Any, names: Sequence[str] | None) -> Array:
    is_total = np.zeros(cells.shape[0], bool)
    for line in {0, len(names) - 1} if names and len(names) > 2 else ():
        if _TOTAL.search(str(names[line])):  # type: ignore[index]
            is_total[line] = np.allclose(2 * cells[line], cells.sum(axis=0), rtol=1e-3, atol=0)
    return is_total
