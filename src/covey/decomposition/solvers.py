"""Exact principal axes: from the columns' products for a tall table, from the rows' products for a wide one."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.linalg

from covey.blocks import Blocks, MemoryBlocks
from covey.compute.rows import Array
from covey.decomposition.centring import Mean
from covey.decomposition.moments import Moments, input_noise, moments_of, scatter_along
from covey.decomposition.standardising import divisor_for, scales_for, weighted_copy

# From the variances of all components, largest first, to how many to keep.
Chooser = Callable[[Array], int]

_EPSILON = float(np.finfo(np.float64).eps)
_NEGLIGIBLE = 1e-24  # of the largest variance: what rounding leaves in an empty direction


@dataclass(frozen=True)
class Decomposition:
    mean: Mean
    n_counted: int
    divisor: float  # from sums of squares to variances
    column_variances: Array  # before scaling
    scale: Array
    variances: Array  # of the kept components; 0 beyond the rank
    variance_left: float
    axes: Array  # as rows
    moments: Moments | None = None  # of a tall table


def decompose_tall(
    moments: Moments, blocks: Blocks | None, *, scale: bool, choose: Chooser, most: int | None
) -> Decomposition:
    """`blocks` are the rows behind `moments`, if they can be read again. `most` is what `choose` will say, if known."""
    divisor = divisor_for(moments.mean.weight, moments.n_counted)
    column_variances = np.diag(moments.scatter) / divisor
    scales = scales_for(column_variances, scale)
    factors = 1 / (scales * np.sqrt(divisor))
    varying = np.flatnonzero(column_variances)

    def covariance_along(axes: Array) -> Array:
        axes = axes * factors[:, None]
        return axes.T @ moments.scatter @ axes if blocks is None else scatter_along(blocks, moments, axes)

    # A constant column is an axis by itself, after all the others.
    variances, axes = np.zeros(len(scales)), np.zeros_like(moments.scatter)
    covariance = (moments.scatter * factors * factors[:, None])[varying][:, varying]
    values, vectors = _leading_eigen(covariance, most, moments.rounding)
    variances[: len(values)], axes[varying, : len(values)] = values, vectors
    axes[column_variances == 0, range(len(varying), len(scales))] = 1

    # Eigenvalues are exact only beside the largest. So decompose the faint directions again, on their own.
    # The first dropped one is needed too, for the variance that is left over.
    first, needed, floor = 0, min(choose(variances) + 1, len(varying)), _NEGLIGIBLE * variances[0]
    while first < needed and (largest := variances[first]) > floor:
        first += _n_resolved(variances[first:], moments.rounding)
        if first >= needed:
            break
        if blocks is not None and moments.rounding > _EPSILON:
            return decompose_tall(moments_of(blocks, np.float64), blocks, scale=scale, choose=choose, most=most)
        # This much of the last resolved component may have leaked into the faint directions.
        floor = max(floor, (30 * _EPSILON) ** 2 * largest * (largest / variances[first - 1]))
        faint = slice(first, len(varying))
        variances[faint], rotation = _eigen(covariance_along(axes[:, faint]))
        axes[:, faint] = axes[:, faint] @ rotation

    noise = max(moments.noise, 100 * moments.rounding if blocks is None else 0)
    variances, order = _ranked(variances, axes.T, column_variances / scales**2, noise, floor)
    kept, dropped = np.split(order, [choose(variances[order])])
    left = variances[dropped].sum() if len(values) == len(varying) else covariance.trace() - variances[kept].sum()
    axes = _with_fixed_signs(axes.T[kept], moments.rounding)
    return Decomposition(
        moments.mean, moments.n_counted, divisor, column_variances, scales, variances[kept], left, axes, moments
    )


def decompose_wide(blocks: Blocks, *, scale: bool, choose: Chooser, n_jobs: int | None) -> Decomposition:
    """For at most as many rows as columns. It needs a float64 copy of the table, but no p × p matrix."""
    centred, mean, column_variances, scales = weighted_copy(blocks, scale=scale)
    divisor = divisor_for(mean.weight, blocks.n_counted)
    columns = MemoryBlocks(centred.T, width=len(centred), n_jobs=n_jobs)
    squares, row_axes = _eigen(columns.reduce(lambda block: block.matrix.T @ block.matrix, operator.iadd))
    variances = squares[:-1] / divisor  # centring uses up one dimension
    n_kept = choose(variances)
    if variances[0] > 0 and _n_resolved(variances, _EPSILON) >= n_kept:
        axes, recipe = np.empty((n_kept, blocks.n_columns)), (row_axes[:, :n_kept] / np.sqrt(squares[:n_kept])).T
        columns.map(lambda block: np.matmul(recipe, block.matrix.T, out=axes[:, block.span]))
    else:
        vectors, singular_values, _ = np.linalg.svd(centred.T, full_matrices=False)
        variances, axes = singular_values[:-1] ** 2 / divisor, vectors.T[:-1]
        noise, floor = input_noise(blocks.dtype), _NEGLIGIBLE * variances[0]
        variances, order = _ranked(variances, axes, column_variances / scales**2, noise, floor)
        variances = variances[order]
        axes = axes[order[: choose(variances)]]
    axes = _with_fixed_signs(axes, _EPSILON)
    variances, dropped = np.split(variances, [len(axes)])
    return Decomposition(mean, blocks.n_counted, divisor, column_variances, scales, variances, dropped.sum(), axes)


def _eigen(symmetric: Array) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(symmetric)
    return np.maximum(values[::-1], 0), vectors[:, ::-1]


def _leading_eigen(covariance: Array, most: int | None, rounding: float) -> tuple[Array, Array]:
    """Only `most` + 1 eigenpairs, where that saves time and they need no refining; otherwise all."""
    size = len(covariance)
    if most is not None and size >= 20 * (most + 1):
        values, vectors = scipy.linalg.eigh(covariance, subset_by_index=(size - most - 1, size - 1))
        if len(values) > most and _n_resolved(values[::-1], rounding) > most:
            return values[::-1], vectors[:, ::-1]
    return _eigen(covariance)


def _n_resolved(variances: Array, rounding: float) -> int:
    """How many keep 60% of their digits beside the first."""
    return int(np.count_nonzero(variances >= variances[0] * rounding**0.4))


def _ranked(variances: Array, axes: Array, spreads: Array, noise: float, floor: float) -> tuple[Array, Array]:
    """The variances, with 0 for those that rounding alone could have made, and their order from the largest down."""
    variances = np.where(variances <= np.maximum(floor, noise * np.square(axes) @ spreads), 0, variances)
    return variances, np.argsort(-variances, kind="stable")


def _with_fixed_signs(axes: Array, rounding: float) -> Array:
    """Make each axis's largest loading positive; of loadings that tie but for rounding, the first."""
    largest = np.maximum(axes.max(axis=1), -axes.min(axis=1))[:, None] * (1 - rounding**0.5)
    leaders = ((axes >= largest) | (axes <= -largest)).argmax(axis=1)
    axes *= np.sign(axes[range(len(axes)), leaders])[:, None]
    return axes
