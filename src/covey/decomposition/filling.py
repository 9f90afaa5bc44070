"""The gaps of each row, filled from given components."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.blocks import Block, MemoryBlocks
from covey.compute.jit import inline, kernel
from covey.compute.rows import SPAN, Array
from covey.compute.vector import full, load, store, total
from covey.decomposition.dense import DenseTable

_SCORES, _RESIDUAL, _DIRECTION, _PRODUCT = range(4)  # the lines of the kernel's working memory


class Imputer(NamedTuple):
    """A missing cell gets the value that the shrunken components give back for the completed row."""

    rank: int
    mean: Array
    scale: Array
    deviations: Array  # of the columns, in their own units
    axes: Array  # as columns, times √(1 − noise); padded with zeros to whole spans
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

        # A row takes up to about `rank` steps, each of which meets every axis.
        return table.blocks(64 + 8 * self.rank**2).reduce(work, max)


def mean_filled(matrix: Array, weights: Array | None, names: Sequence[str] | None) -> tuple[Array, Array]:
    """A copy in which each gap has the mean of its column, and those means; 0 for a column without values."""
    gaps = np.isnan(matrix)
    filled = _zeroed(matrix, gaps, names).astype(np.float64, copy=False)
    shares = ~gaps if weights is None else ~gaps * weights[:, None]
    origin = filled[shares.argmax(axis=0), range(matrix.shape[1])]  # so that a constant column stays constant
    totals = shares.sum(axis=0)
    means = origin + np.einsum("ij,ij->j", filled - origin, shares) / np.where(totals > 0, totals, 1)
    np.copyto(filled, means, where=gaps)
    return filled, means


def _zeroed(matrix: Array, gaps: Array, names: Sequence[str] | None) -> Array:
    copy = np.array(matrix, order="C")
    np.copyto(copy, 0, where=gaps)
    if not np.isfinite(copy).all():
        MemoryBlocks(copy, names=names).require_finite(np.inf)
    return copy


@kernel
def _fill_rows(imputer: Imputer, matrix: Array, gaps: Array, weights: Array, vectors: Array, places: Array) -> float:
    n_columns, width = imputer.axes.shape
    longest = 0.0
    for row in range(len(matrix)):
        # The places of the gaps from the front, and those of the values from the back.
        n_gaps = 0
        for column in range(n_columns):
            places[np.uintp(n_gaps if gaps[row, column] else n_columns - 1 - column + n_gaps)] = column
            n_gaps += gaps[row, column]
        if n_gaps == 0:
            continue
        for first in range(0, width, SPAN):
            sums = full(vectors, 0, SPAN)
            for column in range(n_columns):
                value = (matrix[row, column] - imputer.mean[column]) / imputer.scale[column] * (not gaps[row, column])
                sums += load(imputer.axes, column * width + first, SPAN) * value
            store(vectors, _RESIDUAL * width + first, sums)
        _solve_scores(imputer, places, n_gaps, vectors)
        for column in places[:n_gaps]:
            value = imputer.mean[column] + imputer.scale[column] * _dot(imputer.axes, column, vectors, _SCORES)
            if weights[row] > 0 and imputer.deviations[column] > 0:
                longest = max(longest, abs(value - matrix[row, column]) / imputer.deviations[column])
            matrix[row, column] = value
    return longest


@inline
def _solve_scores(imputer: Imputer, places: Array, n_gaps: int, vectors: Array) -> None:
    """Conjugate gradients for (diag(noise) + Σ aaᵀ over the values) × scores = residual, with a a line of the axes.

    The matrix is also I − Σ aaᵀ over the gaps. That is quicker for few gaps, but cancels where there is little noise.
    """
    width = len(imputer.noise)
    by_gaps = 2 * n_gaps < len(places) and imputer.noise[0] > 1e-4
    start, stop, sign = (0, n_gaps, -1.0) if by_gaps else (n_gaps, len(places), 1.0)
    for first in range(0, width, SPAN):
        store(vectors, _SCORES * width + first, full(vectors, 0, SPAN))
        store(vectors, _DIRECTION * width + first, load(vectors, _RESIDUAL * width + first, SPAN))
    size = initial = _dot(vectors, _RESIDUAL, vectors, _RESIDUAL)
    for _ in range(4 * imputer.rank):
        if size <= 1e-26 * initial:
            break
        for first in range(0, width, SPAN):
            diagonal = full(vectors, 1, SPAN) if by_gaps else load(imputer.noise, first, SPAN)
            store(vectors, _PRODUCT * width + first, load(vectors, _DIRECTION * width + first, SPAN) * diagonal)
        for column in places[start:stop]:
            _mix(vectors, _PRODUCT, 1.0, imputer.axes, column, sign * _dot(imputer.axes, column, vectors, _DIRECTION))
        curvature = _dot(vectors, _DIRECTION, vectors, _PRODUCT)
        if curvature <= 1e-24 * size:  # the values say nothing about this direction
            break
        _mix(vectors, _SCORES, 1.0, vectors, _DIRECTION, size / curvature)
        _mix(vectors, _RESIDUAL, 1.0, vectors, _PRODUCT, -size / curvature)
        before, size = size, _dot(vectors, _RESIDUAL, vectors, _RESIDUAL)
        _mix(vectors, _DIRECTION, size / before, vectors, _RESIDUAL, 1.0)


@inline
def _dot(left: Array, left_line: int, right: Array, right_line: int) -> float:
    width, sums = left.shape[1], full(left, 0, SPAN)
    for first in range(0, width, SPAN):
        sums += load(left, left_line * width + first, SPAN) * load(right, right_line * width + first, SPAN)
    return total(sums)


@inline
def _mix(target: Array, line: int, kept: float, source: Array, source_line: int, added: float) -> None:
    """target[line] = kept × target[line] + added × source[source_line]"""
    width = target.shape[1]
    for first in range(0, width, SPAN):
        old, new = load(target, line * width + first, SPAN), load(source, source_line * width + first, SPAN)
        store(target, line * width + first, old * kept + new * added)
