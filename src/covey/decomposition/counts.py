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
from covey.estimator import labels_of
from covey.tables.arrays import as_csr, as_matrix
from covey.text import MISSING, quoted

_TOTAL = re.compile(r"(?i)\b(all|sum|summe|(sub)?totals?|totale|gesamt)\b")
_AMOUNT = re.compile(r"[\d.,\s]+")
_THOUSANDS = re.compile(r"\s*[1-9]\d{0,2}([,\s]\d{3})+\s*")


class Counts(NamedTuple):
    cells: Any  # a float64 array, dense or CSR
    names: Sequence[str] | None  # of the columns
    row_names: list[str] | None
    naming: str | None  # the column that holds those, unless it is typed as categories
    source: Any  # X without its column of row names

    @classmethod
    def of(cls, X: Any) -> Self:
        """The rows are named by a first column of text, or by a pandas index."""
        X, row_names, naming = _without_row_names(X)
        cells, names = (as_csr(X), None) if issparse(X) else as_matrix(X)
        cells = cells.astype(np.float64, copy=False)
        if not issparse(cells) and not (cells.min() >= 0 and cells.max() < np.inf):
            _refuse_cells(np.isnan(cells), names, "has a missing value (NaN) in {}; write 0 where nothing was counted.")
            MemoryBlocks(cells, names=names).require_finite(cells)
        if cells.min() < 0:
            _refuse_cells(cells < 0, names, "is negative in {}. Negative values in data cannot be counts.")
        return cls(cells, names, row_names, naming, X)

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
        """Which rows and which columns are totals of others."""
        return _is_total(self.cells, self.row_names), _is_total(self.cells.T, labels_of(self.names))

    def refuse_counts_as_names(self) -> None:
        """Years and codes may name rows. But a separator of thousands is what turns a column of counts into text."""
        names = self.row_names if self.naming and self.row_names else []
        if (example := next(filter(_THOUSANDS.fullmatch, names), None)) and _are_amounts(names):
            raise InputError(
                f"Column {self.naming!r} holds numbers as text, such as {example!r}; "
                "convert it to numbers, or to the categorical type if it names the rows."
            )

    def doubts(self, rows: Sequence[str], columns: Sequence[str], totals: Array) -> list[str]:
        """Notes on the `rows` and `columns` that are used, where they may not be counts."""
        notes = []
        labels = [*(rows if self.row_names else ()), *columns]
        if named := [name for name in labels if _TOTAL.search(name) or name.lower() in ("n", "base")]:
            notes.append(f"Named like totals, but not sums of the others, so analysed with them: {quoted(named)}.")
        if np.abs(totals - 100).max() <= min(3, len(columns) / 2):
            notes.append("Each row adds up to about 100. If these are percentages, the χ² test does not hold.")
        if self.naming and _are_amounts(rows):
            notes.append(f"Column {self.naming!r} holds numbers as text, and was taken as the names of the rows.")
        return notes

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


def _without_row_names(X: Any) -> tuple[Any, list[str] | None, str | None]:
    if isinstance(X, np.ndarray) or not nw.dependencies.is_into_dataframe(X) or X.shape[1] == 0:
        return X, None, None
    is_pandas = nw.dependencies.is_pandas_dataframe(X)
    frame = nw.from_native(X.iloc[:, :1] if is_pandas else X, eager_only=True)
    first = frame[:, 0]
    if X.shape[1] > 1 and first.dtype in (nw.String, nw.Categorical, nw.Enum):
        is_polars = nw.dependencies.is_polars_dataframe(X)  # which takes a name such as * for a pattern
        others = X.iloc[:, 1:] if is_pandas else X[:, 1:] if is_polars else frame.drop(first.name).to_native()
        names = first.to_list()
        if set(map(type, names)) != {str}:
            names = _with_gaps(list(map(str, names)), first.alias("").is_null().to_numpy())
        return others, names, first.name if first.dtype == nw.String else None
    labels = labels_of(X.index.tolist(), is_named=any(X.index.names)) if is_pandas else None
    return X, _with_gaps(labels, X.index.isna()) if labels and X.index.nlevels == 1 else labels, None


def _with_gaps(names: list[str], is_missing: Array) -> list[str]:
    for place in np.flatnonzero(is_missing):
        names[place] = MISSING
    return names


def _are_amounts(names: Sequence[str]) -> bool:
    return 2 * sum(bool(_AMOUNT.fullmatch(name)) for name in names) > len(names)


def _refuse_cells(is_bad: Any, names: Sequence[str] | None, problem: str) -> None:
    rows, columns = is_bad.nonzero()
    if len(rows):
        name = names[columns[0]] if names else int(columns[0])
        raise RowsError.in_column(name, problem, rows[columns == columns[0]].tolist())


def _is_total(cells: Any, names: Sequence[str] | None) -> Array:
    """A total is named as one and is about the sum of other lines, or comes last and is the exact sum of several."""
    is_total = np.zeros(cells.shape[0], bool)
    if not names or len(names) < 3:
        return is_total
    is_named = np.array([bool(_TOTAL.search(name)) for name in names])
    # A subtotal is that of the lines since the last one, or up to the next.
    edges = [-1, *np.flatnonzero(is_named), len(names)]
    for before, line, after in zip(edges, edges[1:], edges[2:], strict=False):
        parts = (cells[lines] for lines in (slice(before + 1, line), slice(line + 1, after), ~is_named))
        sums = (part.sum(axis=0) for part in parts if len(part) > 1)
        is_total[line] = any(np.allclose(cells[line], part, rtol=0.03, atol=0.01 * part.mean()) for part in sums)
    if len(names) > 3 and not is_total.any() and cells[-1].any():
        is_total[-1] = np.allclose(2 * cells[-1], cells.sum(axis=0), rtol=1e-9, atol=0)
    return is_total
