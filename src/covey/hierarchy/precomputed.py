"""Checks on dissimilarities that the caller has computed."""

import math
from typing import Any

import numpy as np

from covey.compute.memory import require_room
from covey.compute.rows import Array
from covey.errors import InputError, RowsError
from covey.tables.arrays import as_matrix

_SIDE = 256  # of the squares in which a matrix is compared with its transpose
_LARGEST = 1e140


def as_given(X: Any) -> tuple[Array, int]:
    """A condensed vector or a square matrix in float64, and the number of rows that it compares."""
    is_condensed = np.ndim(X) == 1
    values = as_matrix(np.asanyarray(X)[:, None] if is_condensed else X)[0]
    n_rows = (1 + math.isqrt(1 + 8 * len(values))) // 2 if is_condensed else len(values)
    if is_condensed and len(values) != n_rows * (n_rows - 1) // 2:
        raise InputError(
            f"A 1-D X holds one dissimilarity for each pair of rows, and no number of rows has {len(values):,} pairs; "
            "to cluster the values themselves, pass X.reshape(-1, 1)."
        )
    if not is_condensed and values.shape[1] != n_rows:
        raise InputError(
            f"Precomputed dissimilarities must form a square matrix, not {n_rows:,} × {values.shape[1]:,}."
        )
    slack = _require_dissimilarities(values, n_rows, is_condensed)
    if not is_condensed:
        if len(rows := np.flatnonzero(values.diagonal() > slack)):
            raise RowsError("The diagonal is not 0 in {}; turn similarities into dissimilarities first.", rows.tolist())
        if pair := _first_asymmetry(values, slack):
            raise RowsError("The matrix is not symmetric: it gives {} two different dissimilarities.", pair)
        values = values.T if values.flags.f_contiguous else values
    if values.dtype != np.float64 or not values.flags.c_contiguous:
        require_room(values.size, "A float64 copy of the dissimilarities")
    return np.require(values[:, 0] if is_condensed else values, np.float64, ["C", "A"]), n_rows


def as_given_lines(X: Any) -> Array:
    """Dissimilarities from new rows to the rows of a fit."""
    lines = as_matrix(X)[0]
    lows, highs = lines.min(axis=1), lines.max(axis=1)
    if len(rows := np.flatnonzero(~((lows >= -_slack(lines, 1) * highs) & (highs <= _LARGEST)))):
        raise RowsError("A dissimilarity is negative, NaN, infinite or too large to square in {}.", rows.tolist())
    return np.maximum(lines, 0, dtype=np.float64)


def looks_precomputed(matrix: Array) -> bool:
    if len(matrix) != matrix.shape[1] or len(matrix) < 3:
        return False
    slack = _slack(matrix, largest := matrix.max())
    is_hollow = largest > 0 and (np.abs(matrix.diagonal()) <= slack).all()
    return bool(is_hollow and matrix.min() >= -slack) and not _first_asymmetry(matrix, slack)


def refuse_dissimilarities(matrix: Array) -> None:
    """Where rows of data are expected."""
    if looks_precomputed(matrix):
        raise InputError(
            "X is square and symmetric with zeros on its diagonal, as dissimilarities are. If it holds those, use "
            "the metric 'precomputed'; if its lines are rows of data, do so with covey.dissimilarities(X)."
        )


def _slack(values: Array, largest: float) -> float:
    """How far from 0, or from its mirror image, rounding may have left a value such as 1 − r."""
    return max(0.0, float(largest)) * (1e-5 if values.dtype == np.float32 else 1e-7)


def _require_dissimilarities(values: Array, n_rows: int, is_condensed: bool) -> float:
    least, largest = float(values.min()), float(values.max())
    slack = _slack(values, largest)
    if not (least >= -slack and largest < np.inf):
        is_negative = np.isfinite([least, largest]).all()
        index = int(values.argmin() if is_negative or least == -np.inf else values.argmax())
        if is_condensed:
            starts = np.cumsum(np.arange(n_rows, 0, -1)) - n_rows
            row = int(np.searchsorted(starts, index, "right")) - 1
            pair = row, index - int(starts[row]) + row + 1
        else:
            pair = divmod(index, n_rows)
        what = "Negative values in data are no dissimilarities: see" if is_negative else "There is NaN or infinity for"
        raise RowsError(f"{what} the pair of {{}}.", pair)
    if largest > _LARGEST or 0 < largest < 1 / _LARGEST:
        raise InputError("The dissimilarities are too large or too small to square; multiply them by a constant.")
    return slack


def _first_asymmetry(matrix: Array, slack: float) -> tuple[int, int] | None:
    for top in range(0, len(matrix), _SIDE):
        for left in range(top, len(matrix), _SIDE):
            rows, columns = slice(top, top + _SIDE), slice(left, left + _SIDE)
            gaps = np.abs(matrix[rows, columns] - matrix[columns, rows].T)
            if gaps.max() > slack:
                row, column = divmod(int(gaps.argmax()), gaps.shape[1])
                return top + row, left + column
    return None
