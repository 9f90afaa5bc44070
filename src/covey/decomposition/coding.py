"""A mixed table as numbers beside sparse indicators of its levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse

from covey.blocks import Stream, streamed
from covey.compute.pool import run_all, thread_count
from covey.compute.rows import Array
from covey.compute.sparse import SparseRows
from covey.decomposition.sparse import SparseTable
from covey.errors import InputError
from covey.tables.arrays import as_matrix
from covey.tables.categories import Categories, Level, Numbers, as_categories, read_columns, threads_for, warn_of_unseen


class MixedCells(NamedTuple):
    columns: list[Numbers | Categories]
    names: Sequence[str] | None  # if the table came with them
    n_threads: int

    @classmethod
    def of(cls, X: Any, n_jobs: int | None) -> Self:
        X = stream.collect() if isinstance(stream := streamed(X), Stream) else X
        is_frame = nw.dependencies.is_into_dataframe(X)
        if issparse(X) or (isinstance(X, np.ndarray) and X.dtype.kind in "iufc"):
            X = as_matrix(X)[0]  # for its refusals
        columns, names = (
            read_columns(X, n_threads := thread_count(n_jobs)),
            np.asarray(X.columns, object).tolist() if is_frame else None,
        )
        return cls(columns, names, threads_for(len(columns[0][1]), n_threads))

    @property
    def n_columns(self) -> int:
        return len(self.columns)

    @property
    def n_rows(self) -> int:
        return len(self.columns[0][1])


@dataclass(frozen=True)
class Coding:
    """The numeric columns come first, then one indicator for each level of the others.

    A missing number is its column's mean. A missing level is a level of its own, if the fit saw one.
    """

    numeric: list[int]  # places in the table
    means: Array
    levels: dict[int, list[Level]]  # by place, for each column that has more than one

    @property
    def firsts(self) -> list[int]:
        """Where each categorical column's indicators start, and where the last ones end."""
        return np.cumsum([len(self.numeric), *map(len, self.levels.values())]).tolist()

    def without_rows(self, n_jobs: int | None) -> SparseTable:
        rows, n_numeric = SparseRows.marking(np.empty((0, 0), np.int32), self.firsts[-1]), len(self.numeric)
        return SparseTable(rows, np.empty((0, n_numeric)), np.arange(n_numeric), n_jobs=n_jobs)

    def table(self, cells: MixedCells, weights: Array | None, n_jobs: int | None) -> SparseTable:
        """A level that the fit did not see matches none, and is counted in a warning."""
        firsts, numbers = self.firsts, np.empty((len(self.numeric), cells.n_rows))
        for line, place, mean in zip(numbers, self.numeric, self.means, strict=True):
            line[:] = _numbers(cells.columns[place])
            line[np.isnan(line)] = mean

        def places(task: tuple[int, int]) -> Array:
            return as_categories(cells.columns[task[0]]).places(self.levels[task[0]], task[1])

        codes = run_all(places, list(zip(self.levels, firsts, strict=False)), cells.n_threads)
        for place, column in zip(self.levels, codes, strict=True):
            if column.min() < 0:
                warn_of_unseen(
                    cells.columns[place].name,
                    int(np.count_nonzero(column[slice(None) if weights is None else weights > 0] < 0)),
                )
        rows = SparseRows.marking(_side_by_side(codes, cells.n_rows), firsts[-1])
        names = [cells.columns[place].name for place in self.numeric]
        return SparseTable(rows, numbers.T, np.arange(len(numbers)), weights, dense_names=names, n_jobs=n_jobs)


def _numbers(column: Numbers | Categories) -> Array:
    if isinstance(column, Numbers):
        return column.values
    if column.present(None) != [None]:
        raise InputError(f"Column {column.name!r} held numbers in the fit, and now text or categories.")
    return np.full(len(column.codes), np.nan)


def _side_by_side(columns: list[Array], n_rows: int) -> Array:
    """A few rows at a time, so that each line of the result is written while it is in the cache."""
    result = np.empty((n_rows, len(columns)), np.int32)
    for first in range(0, n_rows if columns else 0, 2**12):
        result[first : first + 2**12] = np.array([column[first : first + 2**12] for column in columns]).T
    return result
