"""What a matrix's columns are like: which are the indicators of one category, and how coarse their values are."""

import math

import numpy as np

from covey.compute.rows import Array
from covey.tables.scaling import bulk_centre_and_spread

_SOFT_CAP = 5  # standard deviations, beyond which values hardly count further
_HEAP = 0.04  # the share of the rows from which one repeated value is a heap


def category_numbers(matrix: Array) -> Array:
    """For each column, the number of the category that it is an indicator of, or −1 if it has over two values.

    Neighbouring two-valued columns are of one category as long as no row is high in two of them.
    """
    is_high = matrix == matrix.max(axis=0)
    numbers, taken = np.full(matrix.shape[1], -1), np.zeros(len(matrix), bool)
    for column in np.flatnonzero((is_high | (matrix == matrix.min(axis=0))).all(axis=0)):
        high = is_high[:, column] & ~is_high[:, column].all()
        if column and numbers[column - 1] >= 0 and not (taken & high).any():
            numbers[column], taken = numbers[column - 1], taken | high
        else:
            numbers[column], taken = column, high
    return numbers


def comparable(matrix: Array, categories: Array) -> Array:
    """Centred columns: z-scores beside 0/1 indicators. Far values are drawn in smoothly; a cap would heap them."""
    centres, spreads = bulk_centre_and_spread(np.sort(matrix, axis=0))
    spreads = np.where(categories < 0, spreads, np.ptp(matrix, axis=0))
    scores = (matrix - centres) / np.where(spreads > 0, spreads, 1)
    scores = _SOFT_CAP * np.arcsinh(np.arcsinh(scores / _SOFT_CAP))
    return scores - scores.mean(axis=0)


def steps(ordered: Array) -> Array:
    """For sorted columns, how far their heaps of equal values lie from the rows beside them; 0 without a heap.

    That is 1 for counts and indicators, and the way from 0 to a usual amount in a column of many zeros.
    """
    count, least = len(ordered), max(3, math.ceil(_HEAP * len(ordered)))
    result = np.zeros(ordered.shape[1])
    for column in np.flatnonzero((ordered[least - 1 :] == ordered[: 1 - least]).any(axis=0)):
        values = ordered[:, column]
        heaps = np.unique(values[least - 1 :][values[least - 1 :] == values[: 1 - least]])
        first, end = np.searchsorted(values, heaps), np.searchsorted(values, heaps, "right")
        below = heaps - values[first - 1 - np.minimum(end - first, first // 2)]
        above = values[np.minimum(end + np.minimum(end - first, (count - end) // 2), count - 1)] - heaps
        result[column] = np.where(first == 0, above, np.where(end == count, below, np.minimum(below, above))).max()
    return result
