"""Centred and scaled copies of a table."""

from typing import NamedTuple

import numpy as np

from covey.blocks import Block, Blocks, MemoryBlocks
from covey.compute.rows import Array
from covey.decomposition.centring import Mean, block_mean, centre_rows, merge_means


class Standardised(NamedTuple):
    rows: Array  # √weight × (row − mean) / scale, in float64, without the rows whose weight is zero
    mean: Mean
    column_variances: Array
    scale: Array


def divisor_for(weight: float, n_counted: int) -> float:
    """Total weight − 1, as for repeated rows. Weights too small to be counts are first scaled to a mean of 1."""
    return weight - weight / max(weight, n_counted)


def scales_for(column_variances: Array, scale: bool) -> Array:
    """What to divide the columns by. A constant column is left as it is."""
    return np.sqrt(np.where(scale & (column_variances > 0), column_variances, 1))


def weighted_copy(blocks: Blocks, *, scale: bool) -> Standardised:
    with np.errstate(invalid="ignore", over="ignore"):
        mean = blocks.reduce(lambda block: block_mean(block)[0], merge_means)
    blocks.require_finite(mean.offset)
    rows, ones = np.empty((blocks.n_rows, blocks.n_columns)), np.ones(blocks.n_columns)

    def fill(block: Block) -> Array:
        centre_rows(block.rows, block.weights, 0, mean, ones, rows[block.span])
        return block.weights > 0

    counted = blocks.reduce(fill, np.append)
    rows = rows if counted.all() else rows[counted]
    column_variances = np.einsum("ij,ij->j", rows, rows) / (divisor_for(mean.weight, blocks.n_counted) or 1)
    blocks.require_finite(column_variances)
    blocks.require_measurable(column_variances.sum())
    scales = scales_for(column_variances, scale)
    if scale:
        rows /= scales
    return Standardised(rows, mean, column_variances, scales)


def standardise(matrix: Array, weights: Array | None) -> tuple[Array, Array, Array]:
    """The z-scores of R's `scale`, with the means and standard deviations."""
    _, mean, _, scales = weighted_copy(MemoryBlocks(matrix, weights), scale=True)
    return (matrix - mean.value) / scales, mean.value, scales
