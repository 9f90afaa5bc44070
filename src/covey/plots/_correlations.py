"""Which columns a correlation map shows, in which order, and their correlations."""

import numpy as np
from scipy.cluster.hierarchy import average, leaves_list
from scipy.spatial.distance import squareform

from covey.compute.rows import Array

_COLUMNS_AT_ONCE, _ROWS_AT_ONCE = 256, 8192
_PRODUCTS_AT_ONCE = 2**34  # So that Ctrl-C gets through.
_FEWEST_SHARED = 3  # Any two rows correlate perfectly.


def varying(matrix: Array) -> Array:
    """The places of the columns that have two different values."""
    return np.flatnonzero(np.fmax.reduce(matrix, axis=0) > np.fmin.reduce(matrix, axis=0))


def most_correlated(matrix: Array, count: int) -> Array:
    """The places of the columns with the strongest correlation to any other, without holding all pairs at once.

    Missing cells count as average here, so that a few shared rows cannot win a place by chance.
    """
    if matrix.shape[1] <= count:
        return np.arange(matrix.shape[1])
    units = _as_units(matrix).astype(np.float32)
    strongest = np.zeros(matrix.shape[1], np.float32)
    step = int(np.clip(_PRODUCTS_AT_ONCE // units.size, 1, _COLUMNS_AT_ONCE))
    for start in range(0, len(strongest), step):
        block = slice(start, start + step)
        strengths = units[:, block].T @ units[:, start:]
        np.abs(strengths, out=strengths)
        np.fill_diagonal(strengths, 0)
        strongest[block] = np.maximum(strongest[block], strengths.max(axis=1))
        strongest[start:] = np.maximum(strongest[start:], strengths.max(axis=0))
    return np.sort(np.argsort(-strongest, kind="stable")[:count])


def pairwise_correlations(matrix: Array) -> Array:
    """Each over the rows that have both columns; NaN where those are too few, or one column does not vary in them."""
    units, totals = _as_units(matrix), np.zeros((3, matrix.shape[1], matrix.shape[1]))
    for first in range(0, len(matrix), _ROWS_AT_ONCE):
        some, is_known = units[first : first + _ROWS_AT_ONCE], np.isfinite(matrix[first : first + _ROWS_AT_ONCE]) * 1.0
        totals += [is_known.T @ is_known, some.T @ is_known, (some**2).T @ is_known]
    shared, sums, squares = totals
    means = sums / np.maximum(shared, 1)
    spreads = squares - sums * means
    is_sound = (shared >= min(_FEWEST_SHARED, len(matrix))) & (spreads > 1e-12 * squares)
    spreads = np.where(is_sound, spreads, np.nan)
    return np.clip((units.T @ units - sums * means.T) / np.sqrt(spreads * spreads.T), -1, 1)


def clustered_order(correlations: Array) -> Array:
    """By average linkage on 1 − |r|, where an unknown correlation counts as none."""
    upper = np.triu(1 - np.abs(np.nan_to_num(correlations)), 1)
    # For so few columns SciPy is as quick, and spares a first report the compiling of one more kind of tree.
    return leaves_list(average(squareform(upper + upper.T)))


def _as_units(matrix: Array) -> Array:
    """Columns with mean 0 and length 1, and 0 in the missing cells."""
    is_known = np.isfinite(matrix)
    low, high = np.fmin.reduce(matrix, axis=0), np.fmax.reduce(matrix, axis=0)
    units = np.subtract(matrix, low, dtype=float)
    units /= high.astype(float) - low  # First to a range of 1, so that no square overflows.
    units[~is_known] = 0
    units -= units.sum(axis=0) / is_known.sum(axis=0)
    units *= is_known
    units /= np.sqrt(np.einsum("ij,ij->j", units, units))
    return units
