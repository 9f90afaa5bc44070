"""The summary behind PCA: the weighted mean and the sums of centred products."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from covey.blocks import Block, Blocks
from covey.compute.memory import require_room
from covey.compute.rows import Array
from covey.decomposition.centring import Centring, Columns, Mean, block_mean, centred_chunks, merge_means

SQUARES_TO_DECOMPOSE = 6  # the products, their scaled copy, and what LAPACK takes for them


@dataclass(frozen=True)
class Moments:
    mean: Mean
    scatter: Array  # Σ weight × (row − mean)(row − mean)ᵀ
    n_counted: int  # rows whose weight is not zero
    rounding: float  # of the products
    precision: float | Array  # of the cells, as in `Columns`

    @property
    def columns(self) -> Columns:
        return Columns(self.mean, self.scatter.diagonal(), self.n_counted, self.precision)


def require_room_for_products(size: int, n_threads: int = 1, *, per_thread: int = 3, advice: str = "") -> None:
    """For square matrices of that `size`: while threads add them up, and then while their sum is decomposed."""
    n_squares = max(SQUARES_TO_DECOMPOSE, per_thread * n_threads)
    advice = "; use fewer threads (n_jobs)" if n_threads > 1 and n_squares > SQUARES_TO_DECOMPOSE else advice
    require_room(n_squares * size**2, f"Decomposing a {size:,} × {size:,} matrix of products", advice)


def moments_of(blocks: Blocks, dtype: DTypeLike, precision: float | Array) -> Moments:
    """One pass. Each chunk is multiplied in `dtype`; chunks add up in float64."""

    def summarise(block: Block) -> Moments:
        mean, spread = block_mean(block)
        # Powers of two bring every column near 1 without rounding, so that no float32 product overflows.
        units = np.ldexp(1.0, np.frexp(spread * np.sqrt(mean.weight / len(block.weights)))[1].clip(-500, 500))
        scatter = block_products(block, Centring(mean, 1 / units), dtype)
        scatter *= units
        scatter *= units[:, None]
        n_counted = int(np.count_nonzero(block.weights))
        return Moments(mean, scatter, n_counted, float(np.finfo(dtype).eps), precision)

    with np.errstate(invalid="ignore", over="ignore"):
        moments = blocks.reduce(summarise, merge_moments)
    blocks.require_finite(moments.scatter)
    blocks.require_measurable(moments.scatter.trace())
    return moments


def merge_moments(left: Moments, right: Moments) -> Moments:
    """It reuses the memory of `left`."""
    scatter, gap = left.scatter, left.mean.gap_to(right.mean)
    scatter += right.scatter
    scatter += np.outer(gap, gap)
    rounding, precision = max(left.rounding, right.rounding), np.maximum(left.precision, right.precision)
    return Moments(merge_means(left.mean, right.mean), scatter, left.n_counted + right.n_counted, rounding, precision)


def moments_without(whole: Moments, part: Moments) -> Moments | None:
    """Those of the other rows, unless the subtraction would cost more than four bits."""
    weight = whole.mean.weight - part.mean.weight
    if weight * 16 < whole.mean.weight:
        return None
    offset = whole.mean.offset - whole.mean.distance_to(part.mean) * (part.mean.weight / weight)
    mean = Mean(whole.mean.origin, offset, weight)
    gap = mean.gap_to(part.mean)
    scatter = whole.scatter - part.scatter - np.outer(gap, gap)
    if (scatter.diagonal() * 16 < whole.scatter.diagonal()).any():
        return None
    return Moments(mean, scatter, whole.n_counted - part.n_counted, whole.rounding, whole.precision)


def block_products(block: Block, centring: Centring, dtype: DTypeLike, axes: Array | None = None) -> Array:
    """Of the centred columns, or of their scores along `axes`."""
    size = len(centring.factors) if axes is None else axes.shape[1]
    scatter, product = np.zeros((size, size)), np.empty((size, size), dtype)
    for _, chunk in centred_chunks(block, centring, dtype):
        scores = chunk if axes is None else chunk @ axes
        scatter += np.matmul(scores.T, scores, out=product)
    return scatter
