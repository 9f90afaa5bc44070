"""Missing cells, filled by regularised iterative PCA (Josse and Husson)."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from covey import progress
from covey.blocks import Block, MemoryBlocks
from covey.compute.jit import inline, kernel
from covey.compute.rows import Array
from covey.decomposition.dense import DenseTable
from covey.decomposition.solvers import Decomposition, Request, decompose
from covey.decomposition.standardising import Scaling
from covey.errors import InputError
from covey.text import quoted

_MOST_ROUNDS = 1000
_TOLERANCE = 1e-9  # standard deviations that a filled cell may still move in a round
_MOST_CHOSEN_RANK = 50


class Imputer(NamedTuple):
    """A missing cell gets the value that the shrunken components give back for the completed row."""

    mean: Array
    scale: Array
    deviations: Array  # of the columns, in their own units
    axes: Array  # as columns, times √(1 − noise)
    noise: Array  # the share of each component's variance that is taken for noise

    def filled(self, table: DenseTable) -> DenseTable:
        gaps = np.ascontiguousarray(np.isnan(table.matrix))
        if not gaps.any():
            return table
        table = table.with_rows(_zeroed(table.matrix, gaps, table.names), table.weights)
        self.fill(table, gaps)
        return table

    def fill(self, table: DenseTable, gaps: Array) -> float:
        """In place. Returns the longest move of a cell, in standard deviations."""

        def work(block: Block) -> float:
            vectors, places = np.empty((4, len(self.noise))), np.empty(len(self.mean), np.intp)
            return _fill_rows(self, block.matrix, gaps[block.span], block.weights, vectors, places)

        return table.blocks(64).reduce(work, max)


def mean_filled(matrix: Array, weights: Array | None, names: Sequence[str] | None) -> tuple[Array, Array]:
    """A copy in which each gap has the mean of its column, and those means; 0 for a column without values."""
    gaps = np.isnan(matrix)
    filled = _zeroed(matrix, gaps, names).astype(np.float64, copy=False)
    shares = ~gaps * (1.0 if weights is None else weights[:, None])
    origin = filled[shares.argmax(axis=0), range(matrix.shape[1])]  # so that a constant column stays constant
    totals = shares.sum(axis=0)
    means = origin + np.einsum("ij,ij->j", filled - origin, shares) / np.where(totals > 0, totals, 1)
    np.copyto(filled, means, where=gaps)
    return filled, means


def fit_imputer(table: DenseTable, scaling: Scaling, rank: int | None) -> Imputer:
    """Fill and decompose in turns until nothing moves. Without a `rank`, generalised cross-validation gives one."""
    gaps = np.ascontiguousarray(np.isnan(table.matrix))
    if len(empty := np.flatnonzero((gaps if table.weights is None else gaps[table.weights > 0]).all(axis=0))):
        names = quoted([table.names[column] if table.names else f"x{column}" for column in empty.tolist()])
        raise InputError(f"Every value is missing in {names}, so there is nothing to impute from.")
    filled, origin = mean_filled(table.matrix, table.weights, table.names)
    filled -= origin  # or far from zero, rounding alone would keep the cells moving
    table, most = table.with_rows(filled, table.weights), min(table.n_counted - 1, table.n_columns)

    result = decompose(table, Request(scaling, min(most, (rank or _MOST_CHOSEN_RANK) + 1)))
    rank = max(0, min(rank or _cross_validated_rank(result), len(result.axes) - 1, _n_varying(result) - 1))
    for number in range(_MOST_ROUNDS):
        progress.step(f"imputing, round {number + 1}")
        imputer = _imputer(result, rank)
        if (move := imputer.fill(table, gaps)) <= _TOLERANCE:
            break
        result = decompose(table, Request(scaling, rank + 1))
    else:
        message = f"After {_MOST_ROUNDS:,} rounds, imputed cells still move by {move:.0e} standard deviations a round."
        warnings.warn(f"{message} Fewer components settle sooner.", ConvergenceWarning, stacklevel=3)
    return imputer._replace(mean=imputer.mean + origin)


def _zeroed(matrix: Array, gaps: Array, names: Sequence[str] | None) -> Array:
    copy = np.array(matrix, order="C")
    np.copyto(copy, 0, where=gaps)
    if not np.isfinite(copy).all():
        MemoryBlocks(copy, names=names).require_finite(np.inf)
    return copy


def _n_varying(result: Decomposition) -> int:
    return int(np.count_nonzero(result.columns.spreads))


def _free_cells(result: Decomposition, rank: int) -> float:
    """The degrees of freedom that `rank` components leave."""
    return (_n_rows(result) - 1 - rank) * (_n_varying(result) - rank)


def _n_rows(result: Decomposition) -> float:
    return max(result.columns.mean.weight, result.columns.n_counted)


def _cross_validated_rank(result: Decomposition) -> int:
    """The first minimum, from 1 up, of the variance left over the square of the degrees of freedom left."""
    ranks = range(1, min(len(result.axes), _n_varying(result)))
    errors = [result.first(rank).variance_left / _free_cells(result, rank) ** 2 for rank in ranks]
    return 1 + int(np.append(np.diff(errors) >= 0, True).argmax())


def _imputer(result: Decomposition, rank: int) -> Imputer:
    columns, kept, n_rows, n_columns = result.columns, result.first(rank), _n_rows(result), _n_varying(result)
    noise = rank and kept.variance_left * n_rows * n_columns / min(n_columns, n_rows - 1) / _free_cells(result, rank)
    noise = min(noise, result.variances[rank])
    shares = np.divide(noise, kept.variances, out=np.ones(rank), where=kept.variances > 0)
    axes = np.ascontiguousarray(kept.axes.T * np.sqrt(1 - shares) * (columns.spreads > 0)[:, None])
    return Imputer(columns.mean.value, columns.scale, np.sqrt(columns.spreads) * columns.scale, axes, shares)


@kernel
def _fill_rows(imputer: Imputer, matrix: Array, gaps: Array, weights: Array, vectors: Array, places: Array) -> float:
    n_columns, rank = imputer.axes.shape
    longest = 0.0
    for row in range(len(matrix)):
        # The places of the gaps from the front, and those of the values from the back.
        n_gaps = 0
        for column in range(n_columns):
            places[n_gaps if gaps[row, column] else n_columns - 1 - column + n_gaps] = column
            n_gaps += gaps[row, column]
        if n_gaps == 0:
            continue
        for axis in range(rank):
            vectors[_RESIDUAL, axis] = 0
        for column in places[n_gaps:]:
            value = (matrix[row, column] - imputer.mean[column]) / imputer.scale[column]
            for axis in range(rank):
                vectors[_RESIDUAL, axis] += value * imputer.axes[column, axis]
        _solve_scores(imputer, places, n_gaps, vectors)
        for column in places[:n_gaps]:
            value = imputer.mean[column] + imputer.scale[column] * _dot(imputer.axes, column, vectors, _SCORES)
            if weights[row] > 0 and imputer.deviations[column] > 0:
                longest = max(longest, abs(value - matrix[row, column]) / imputer.deviations[column])
            matrix[row, column] = value
    return longest


_SCORES, _RESIDUAL, _DIRECTION, _PRODUCT = range(4)


@inline
def _solve_scores(imputer: Imputer, places: Array, n_gaps: int, vectors: Array) -> None:
    """Conjugate gradients for (diag(noise) + Σ aaᵀ over the values) × scores = residual, with a a line of the axes.

    The matrix is also I − Σ aaᵀ over the gaps. That is quicker for few gaps, but cancels where there is little noise.
    """
    rank = len(imputer.noise)
    by_gaps = rank > 0 and 2 * n_gaps < len(places) and imputer.noise[0] > 1e-4
    first, stop, sign = (0, n_gaps, -1.0) if by_gaps else (n_gaps, len(places), 1.0)
    for axis in range(rank):
        vectors[_SCORES, axis], vectors[_DIRECTION, axis] = 0, vectors[_RESIDUAL, axis]
    size = initial = _dot(vectors, _RESIDUAL, vectors, _RESIDUAL)
    for _ in range(4 * rank):
        if size <= 1e-28 * initial:
            break
        for axis in range(rank):
            vectors[_PRODUCT, axis] = vectors[_DIRECTION, axis] * (1.0 if by_gaps else imputer.noise[axis])
        for place in range(first, stop):
            along = sign * _dot(imputer.axes, places[place], vectors, _DIRECTION)
            for axis in range(rank):
                vectors[_PRODUCT, axis] += along * imputer.axes[places[place], axis]
        curvature = _dot(vectors, _DIRECTION, vectors, _PRODUCT)
        if curvature <= 1e-24 * size:  # the values say nothing about this direction
            break
        for axis in range(rank):
            vectors[_SCORES, axis] += size / curvature * vectors[_DIRECTION, axis]
            vectors[_RESIDUAL, axis] -= size / curvature * vectors[_PRODUCT, axis]
        before, size = size, _dot(vectors, _RESIDUAL, vectors, _RESIDUAL)
        for axis in range(rank):
            vectors[_DIRECTION, axis] = vectors[_RESIDUAL, axis] + size / before * vectors[_DIRECTION, axis]


@inline
def _dot(left: Array, left_line: int, right: Array, right_line: int) -> float:
    total = 0.0
    for place in range(left.shape[1]):
        total += left[left_line, place] * right[right_line, place]
    return total
