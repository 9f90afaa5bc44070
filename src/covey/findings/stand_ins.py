"""Stand-ins for unknown cells, for the steps that need whole rows."""

import numpy as np

from covey.compute.rows import Array

_ROWS_AT_ONCE = 512


def with_donors(matrix: Array, capped: Array) -> Array:
    """Each gap takes the value of the most similar row that has one.

    Medians would pile rows up between real groups, where they look like a group of their own.
    """
    is_known = ~np.isnan(matrix)
    filled, known, values = np.nan_to_num(matrix), is_known.astype(np.float32), np.nan_to_num(capped).astype(np.float32)
    squares, gappy = np.square(values), np.flatnonzero(~is_known.all(axis=1))
    for first in range(0, len(gappy), _ROWS_AT_ONCE):
        rows = gappy[first : first + _ROWS_AT_ONCE]
        sums = squares[rows] @ known.T + known[rows] @ squares.T - 2 * values[rows] @ values.T
        # A cell that the donor lacks counts as a usual difference, or the emptiest rows would be the most similar.
        distances = sums + 2 * known[rows] @ (1 - known).T
        for column in np.flatnonzero(~is_known[rows].all(axis=0) & is_known.any(axis=0)):
            takers = np.flatnonzero(~is_known[rows, column])
            donors = np.where(is_known[:, column], distances[takers], np.inf).argmin(axis=1)
            filled[rows[takers], column] = matrix[donors, column]
    return filled


def known_means(matrix: Array, labels: Array, fallback: Array) -> Array:
    """For each label, the mean of each column's known cells, or the `fallback` where it has none."""
    members, is_known = (labels == np.arange(len(fallback))[:, None]).astype(np.float64), ~np.isnan(matrix)
    counts = members @ is_known
    return np.where(counts > 0, members @ np.where(is_known, matrix, 0) / np.maximum(counts, 1), fallback)
