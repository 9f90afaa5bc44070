"""Means, and centred rows a cache-sized chunk at a time. Centring before any product keeps it exact far from 0."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from covey.blocks import Block, Blocks
from covey.compute.jit import inline, kernel
from covey.compute.rows import SPAN, Array, Rows, entries, entry, whole_spans
from covey.compute.vector import Lanes, load, store, where_less

_CHUNK_BYTES = 2**19


class Mean(NamedTuple):
    """origin + offset. Kept apart, the two lose no digits far from zero, and a constant column's offset is 0."""

    origin: Array
    offset: Array
    weight: float

    @classmethod
    def rounded(cls, origin: Array, offset: Array, weight: float) -> Mean:
        """The same mean, measured from its nearest float. A row as the origin would end up in saved models."""
        value = origin + offset
        return cls(value, (origin - value) + offset, weight)

    @property
    def value(self) -> Array:
        return self.origin + self.offset

    def distance_to(self, other: Mean) -> Array:
        return (other.origin - self.origin) + (other.offset - self.offset)

    def gap_to(self, other: Mean) -> Array:
        """Its products are what two groups of rows have together beyond their own (Chan, Golub and LeVeque)."""
        return self.distance_to(other) * np.sqrt(self.weight / (self.weight + other.weight or 1) * other.weight)


class Centring(NamedTuple):
    """Turns a row into (row − mean) × factors."""

    mean: Mean
    factors: Array

    def at(self, columns: slice | Array) -> Centring:
        mean = self.mean
        return Centring(Mean(mean.origin[columns], mean.offset[columns], mean.weight), self.factors[columns])


class Columns(NamedTuple):
    mean: Mean
    squares: Array  # Σ weight × (row − mean)²
    n_counted: int  # rows whose weight is not zero
    precision: float | Array  # the rounding unit of the cells as they were given, or that of each column

    @property
    def n_rows(self) -> float:
        """As for repeated rows. Weights too small to be counts are taken to have a mean of 1."""
        return max(self.mean.weight, self.n_counted)

    def noise(self) -> Array:
        """The part of each sum of squares that the rounding of the cells may leave, where columns cancel.

        Rounding grows with the distance from zero, and in a wide table that of many columns lines up. But a
        column that varies by little more than its last digit is taken at its word.
        """
        lining_up = (1 + math.sqrt(len(self.squares) / self.n_counted)) ** 2
        with np.errstate(over="ignore"):
            from_mean = np.square(self.precision * self.mean.value) * (self.mean.weight * lining_up / 4)
        return (10 * self.precision) ** 2 * self.squares + np.minimum(from_mean, 1e-3 * self.squares)


def columns_of(blocks: Blocks, precision: float | Array) -> Columns:
    def summarise(block: Block) -> Columns:
        mean, squares = block_mean(block)[0], np.zeros(block.rows.n_columns)
        _add_squares(block.rows, block.weights, mean, squares)
        return Columns(mean, squares, int(np.count_nonzero(block.weights)), precision)

    with np.errstate(invalid="ignore", over="ignore"):
        columns = blocks.reduce(summarise, merge_columns)
        blocks.require_finite(total := columns.squares.sum())
    blocks.require_measurable(total)
    return columns


def merge_columns(left: Columns, right: Columns) -> Columns:
    squares = left.squares + right.squares + left.mean.gap_to(right.mean) ** 2
    return Columns(merge_means(left.mean, right.mean), squares, left.n_counted + right.n_counted, left.precision)


def block_mean(block: Block) -> tuple[Mean, Array]:
    """The weighted mean, and each column's mean absolute distance from one of the rows."""
    origin = np.array(block.matrix[block.weights.argmax()], np.float64)
    sums = np.zeros((2, len(origin)))
    _add_deviations(block.rows, block.weights, origin, sums[0], sums[1])
    weight = float(block.weights.sum())
    offset, spread = sums / (weight or 1)
    return Mean.rounded(origin, offset, weight), spread


def merge_means(left: Mean, right: Mean) -> Mean:
    if left.weight < right.weight:
        left, right = right, left
    weight = left.weight + right.weight
    return Mean.rounded(left.origin, left.offset + left.distance_to(right) * (right.weight / (weight or 1)), weight)


def centred_chunks(
    block: Block, centring: Centring, dtype: DTypeLike, n_axes: int | None = None
) -> Iterator[tuple[slice, Array]]:
    """√weight × (row − mean) × factors, with the chunk's place in the table. Each chunk overwrites the last.

    A product is quick only if the chunk is long beside the number of axes, by default one for each column.
    Given axes need only one read of a chunk, so theirs may be larger.
    """
    n_rows, n_columns = block.matrix.shape
    n_bytes, n_axes = (_CHUNK_BYTES, n_columns) if n_axes is None else (4 * _CHUNK_BYTES, n_axes)
    length = max(min(4096, 64 + 4 * n_axes), n_bytes // (n_columns * np.dtype(dtype).itemsize))
    length = math.ceil(n_rows / math.ceil(n_rows / length))
    buffer = np.empty((length, n_columns), dtype)
    for first in range(0, n_rows, length):
        chunk = buffer[: n_rows - first]
        centre_rows(block.rows, block.weights, first, centring, chunk)
        start = block.span.start + first
        yield slice(start, start + len(chunk)), chunk


@kernel
def _add_deviations(rows: Rows, weights: Array, origin: Array, sums: Array, absolute_sums: Array) -> None:
    spanned = whole_spans(rows)
    for row in range(rows.n_rows):
        weight = weights[row]
        for column in range(0, spanned, SPAN):
            values = (entries(rows, row, column) - load(origin, column, SPAN)) * weight
            store(sums, column, load(sums, column, SPAN) + values)
            store(absolute_sums, column, load(absolute_sums, column, SPAN) + where_less(values, 0, 0 - values, values))
        for column in range(spanned, rows.n_columns):
            value = (entry(rows, row, column) - origin[column]) * weight
            sums[column] += value
            absolute_sums[column] += abs(value)


@kernel
def _add_squares(rows: Rows, weights: Array, mean: Mean, sums: Array) -> None:
    spanned = whole_spans(rows)
    for row in range(rows.n_rows):
        for column in range(0, spanned, SPAN):
            values = _deviations(rows, row, column, mean)
            store(sums, column, load(sums, column, SPAN) + values * weights[row] * values)
        for column in range(spanned, rows.n_columns):
            value = _deviation(rows, row, column, mean)
            sums[column] += value * weights[row] * value


@kernel
def centre_rows(rows: Rows, weights: Array, first: int, centring: Centring, out: Array) -> None:
    """Fill `out` with √weight × (row − mean) × factors, from row `first` on."""
    spanned, (mean, factors) = whole_spans(rows), centring
    for line in range(len(out)):
        row = first + line
        root = math.sqrt(weights[row])
        for column in range(0, spanned, SPAN):
            values = _deviations(rows, row, column, mean)
            store(out, line * rows.n_columns + column, values * load(factors, column, SPAN) * root)
        for column in range(spanned, rows.n_columns):
            out[line, column] = _deviation(rows, row, column, mean) * factors[column] * root


@inline
def _deviations(rows: Rows, row: int, column: int, mean: Mean) -> Lanes:
    return (entries(rows, row, column) - load(mean.origin, column, SPAN)) - load(mean.offset, column, SPAN)


@inline
def _deviation(rows: Rows, row: int, column: int, mean: Mean) -> float:
    return (entry(rows, row, column) - mean.origin[column]) - mean.offset[column]
