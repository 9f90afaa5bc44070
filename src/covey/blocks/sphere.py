"""Rows of length 1. Between those, half the squared distance is 1 − cosine."""

import math
from typing import Any

import numpy as np
from scipy.sparse import issparse

from covey.compute.jit import inline, kernel
from covey.compute.pool import run_all, thread_count
from covey.compute.rows import SPAN, Array, Rows, as_rows, entries, entry, whole_spans
from covey.compute.targets import unit_scale
from covey.compute.vector import total
from covey.errors import RowsError

_CELLS_AT_ONCE = 2**20


def unit_slack(dtype: np.dtype[Any]) -> float:
    """A length this near 1 is left as it is, so that rescaling a row twice changes nothing."""
    return 3e-7 if dtype == np.float32 else 1e-13


def unit_rows(matrix: Any, n_jobs: int | None) -> Any:
    """A dense or CSR matrix with rows of length 1: itself if it has them, or else a copy. A bad cell stays bad."""
    n_rows, n_threads = matrix.shape[0], thread_count(n_jobs)
    lengths, step = np.empty(n_rows), max(1, _CELLS_AT_ONCE // matrix.shape[1])
    spans = [slice(first, first + step) for first in range(0, n_rows, step)]
    if issparse(matrix):
        _measure_runs(as_rows(matrix.data[None]), matrix.indptr.astype(np.intp), lengths)
    else:
        run_all(lambda span: _measure_rows(as_rows(matrix[span]), lengths[span]), spans, n_threads)
    if not lengths.all():
        problem = "All values are 0 in {}, so no cosine is defined; leave such rows out."
        raise RowsError(problem, np.flatnonzero(lengths == 0).tolist())
    lengths[~np.isfinite(lengths) | (np.abs(lengths - 1) <= unit_slack(matrix.dtype) / 2)] = 1
    if (lengths == 1).all():
        return matrix
    if issparse(matrix):
        values = (matrix.data / lengths.repeat(np.diff(matrix.indptr))).astype(matrix.dtype, copy=False)
        return type(matrix)((values, matrix.indices, matrix.indptr), matrix.shape)
    result = np.empty(matrix.shape, matrix.dtype)
    run_all(lambda span: np.divide(matrix[span], lengths[span, None], out=result[span]), spans, n_threads)
    return result


@kernel
def _measure_rows(rows: Rows, lengths: Array) -> None:
    for row in range(rows.n_rows):
        lengths[row] = _length(rows, row)


@kernel
def _measure_runs(line: Rows, starts: Array, lengths: Array) -> None:
    for row in range(len(lengths)):
        lengths[row] = _length(Rows(line.values[starts[row] :], 1, starts[row + 1] - starts[row], 0, 1), 0)


@inline
def _length(rows: Rows, row: int) -> float:
    squares = _squares(rows, row, 1.0)
    if 1e-250 < squares < np.inf:
        return math.sqrt(squares)
    largest = 0.0
    for column in range(rows.n_columns):
        largest = max(largest, abs(entry(rows, row, column)))
    return math.sqrt(_squares(rows, row, unit_scale(largest))) / unit_scale(largest)


@inline
def _squares(rows: Rows, row: int, scale: float) -> float:
    result = 0.0
    for column in range(0, whole_spans(rows), SPAN):
        values = entries(rows, row, column) * scale
        result += total(values * values)
    for column in range(whole_spans(rows), rows.n_columns):
        result += (entry(rows, row, column) * scale) ** 2
    return result
