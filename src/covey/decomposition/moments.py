"""The summary behind PCA: the weighted mean and the sums of centred products."""

import operator
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from covey.blocks import Block, Blocks
from covey.compute.rows import Array
from covey.decomposition.centring import Mean, block_mean, centred_chunks, merge_means


@dataclass(frozen=True)
class Moments:
    mean: Mean
    scatter: Array  # Σ weight × (row − mean)(row − mean)ᵀ
    n_counted: int  # rows whose weight is not zero
    rounding: float  # of the products
    noise: float  # of the input; see `input_noise`


def input_noise(dtype: DTypeLike) -> float:
    """The share of the columns' variance that is left when they cancel but for the rounding of their values."""
    return (10 * float(np.finfo(dtype).eps)) ** 2


def moments_of(blocks: Blocks, precision: DTypeLike) -> Moments:
    """One pass. Each chunk is multiplied in `precision`; chunks add up in float64."""

    def summarise(block: Block) -> Moments:
        mean, spread = block_mean(block)
        # Powers of two bring every column near 1 without rounding, so that no float32 product overflows.
        units = np.ldexp(1.0, np.frexp(spread * np.sqrt(mean.weight / len(block.weights)))[1].clip(-500, 500))
        scatter = _products(block, mean, 1 / units, precision)
        scatter *= units
        scatter *= units[:, None]
        n_counted = int(np.count_nonzero(block.weights))
        return Moments(mean, scatter, n_counted, float(np.finfo(precision).eps), input_noise(blocks.dtype))

    with np.errstate(invalid="ignore", over="ignore"):
        moments = blocks.reduce(summarise, merge_moments)
    blocks.require_finite(moments.scatter)
    blocks.require_measurable(moments.scatter.trace())
    return moments


def merge_moments(left: Moments, right: Moments) -> Moments:
    """Chan, Golub and LeVeque's update. It reuses the memory of `left`."""
    mean, scatter = merge_means(left.mean, right.mean), left.scatter
    gap = left.mean.distance_to(right.mean) * np.sqrt(left.mean.weight / (mean.weight or 1) * right.mean.weight)
    scatter += right.scatter
    scatter += np.outer(gap, gap)
    rounding, noise = max(left.rounding, right.rounding), max(left.noise, right.noise)
    return Moments(mean, scatter, left.n_counted + right.n_counted, rounding, noise)


def scatter_along(blocks: Blocks, moments: Moments, axes: Array) -> Array:
    """axesᵀ × scatter × axes, measured afresh from the rows: far more exact where the rows hardly vary."""
    ones = np.ones(blocks.n_columns)
    return blocks.reduce(lambda block: _products(block, moments.mean, ones, np.float64, axes), operator.iadd)


def _products(block: Block, mean: Mean, factors: Array, precision: DTypeLike, axes: Array | None = None) -> Array:
    size = len(factors) if axes is None else axes.shape[1]
    scatter, product = np.zeros((size, size)), np.empty((size, size), precision)
    for _, chunk in centred_chunks(block, mean, factors, precision):
        scores = chunk if axes is None else chunk @ axes
        scatter += np.matmul(scores.T, scores, out=product)
    return scatter
