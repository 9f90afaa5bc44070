"""How sums of squares become variances, and what the columns are divided by."""

from collections.abc import Callable

import numpy as np

from covey.blocks import MemoryBlocks
from covey.compute.rows import Array
from covey.decomposition.centring import Columns, columns_of

# It gives the divisor of the sums of squares, and the scale of each column.
Scaling = Callable[[Columns], tuple[float, Array]]


def sample_scaling(columns: Columns, *, scale: bool) -> tuple[float, Array]:
    """As R's `var` and `scale`, for repeated rows."""
    divisor = columns.mean.weight - columns.mean.weight / columns.n_rows or 1.0
    return divisor, deviations(columns.squares / divisor) if scale else np.ones(len(columns.squares))


def deviations(variances: Array) -> Array:
    """What to divide the columns by. A constant column is left as it is."""
    return np.sqrt(np.where(variances > 0, variances, 1))


def ratio(numerator: Array, denominator: Array) -> Array:
    """0 where there is nothing to divide by."""
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator > 0)


def standardise(matrix: Array, weights: Array | None) -> tuple[Array, Array, Array]:
    """The z-scores of R's `scale`, with the means and standard deviations."""
    columns = columns_of(MemoryBlocks(matrix, weights), float(np.finfo(matrix.dtype).eps))
    _, scales = sample_scaling(columns, scale=True)
    return (matrix - columns.mean.value) / scales, columns.mean.value, scales
