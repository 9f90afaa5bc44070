"""A matrix as kernels see it, and the exact distance from one of its rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from covey.compute.jit import by_type, inline
from covey.compute.vector import Lanes, full, load, load_strided, total, widen

Array = NDArray[Any]

# Columns that exact arithmetic takes at a time. It is the same on every CPU, so that sums round the same.
SPAN = 8


class Rows(NamedTuple):
    """Entry (i, j) is values[i * row_step + j * column_step]: one compiled type for every memory layout."""

    values: Array
    n_rows: int
    n_columns: int
    row_step: int
    column_step: int


def as_rows(matrix: Array) -> Rows:
    """A read-only view of a float matrix. Only a reversed or misaligned matrix is copied."""
    if not matrix.flags.aligned or any(stride < 0 or stride % matrix.itemsize for stride in matrix.strides):
        matrix = matrix.copy()
    n_rows, n_columns = matrix.shape
    row_step, column_step = (stride // matrix.itemsize for stride in matrix.strides)
    extent = (n_rows - 1) * row_step + (n_columns - 1) * column_step + 1 if matrix.size else 0
    if matrix.flags.forc:  # several times sooner, which counts for a small table
        values = matrix.ravel("K")
        values.flags.writeable = False
    else:
        values = as_strided(matrix, (extent,), (matrix.itemsize,), writeable=False)
    return Rows(values, n_rows, n_columns, row_step, column_step)


@inline
def entry(rows: Rows, row: int, column: int) -> float:
    return rows.values[np.uintp(row * rows.row_step + column * rows.column_step)]


@inline
def entries(rows: Rows, row: int, column: int) -> Lanes:
    """SPAN entries of a row, from `column` on, in float64."""
    start = row * rows.row_step + column * rows.column_step
    if rows.column_step == 1:
        return widen(load(rows.values, start, SPAN))
    return widen(load_strided(rows.values, start, rows.column_step, SPAN))


@by_type
def copy_row(rows: Rows, row: int, out: Array) -> None:
    for column in range(rows.n_columns):
        out[column] = entry(rows, row, column)


@inline
def whole_spans(rows: Rows) -> int:
    """The columns before this one go SPAN at a time, the others singly."""
    return rows.n_columns // SPAN * SPAN


@inline
def squared_distance(rows: Rows, row: int, points: Array, point: int) -> float:
    """By direct differences in float64. This defines the distance; the tile only finds it sooner."""
    spanned = whole_spans(rows)
    result = 0.0
    if spanned:
        sums = full(points, 0, SPAN)
        for column in range(0, spanned, SPAN):
            differences = entries(rows, row, column) - load(points, point * rows.n_columns + column, SPAN)
            sums += differences * differences
        result = total(sums)
    for column in range(spanned, rows.n_columns):
        difference = entry(rows, row, column) - points[point, column]
        result += difference * difference
    return result
