"""The summary behind the centres: each cluster's row count, weight and weighted sum.

Sums carry their own rounding error beside them, which gives about 32 digits. Rows can therefore be added and
taken away for any number of steps, and a centre is still the mean of its rows to the last bit.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey.blocks import Block, Blocks
from covey.compute.jit import inline, kernel
from covey.compute.rows import SPAN, Array, Rows, entries, entry, whole_spans
from covey.compute.vector import Lanes, exact_multiply_add, load, store

Labels = Array | Callable[[Block], Array]  # of all the rows, or a way to find those of a block

_UNUSED = -1


class Totals(NamedTuple):
    """A cluster gets its line when first touched, so that a step in which few rows move costs little."""

    lines: Array  # by cluster
    counts: Array  # rows whose weight is not zero, by cluster
    tallies: Array  # lines in use; rows added
    sums: Array  # by line: the weighted sum of each column, then the weight
    errors: Array  # what rounding took from `sums`

    @property
    def n_added(self) -> int:
        return int(self.tallies[1])

    @property
    def used_sums(self) -> Array:
        return self.sums[: self.tallies[0]]

    @property
    def weights(self) -> Array:
        """By cluster, if none is empty."""
        return self.sums[self.lines, -1] + self.errors[self.lines, -1]


def no_totals(n_clusters: int, n_columns: int) -> Totals:
    lines = np.empty(n_clusters, np.intp)
    lines.fill(_UNUSED)
    shape = (n_clusters, n_columns + 1)
    return Totals(lines, np.zeros(n_clusters, np.intp), np.zeros(2, np.intp), np.empty(shape), np.empty(shape))


def merge_totals(left: Totals, right: Totals) -> Totals:
    add_totals(left, right)
    return left


def labels_in(block: Block, labels: Labels) -> Array:
    return labels(block) if callable(labels) else labels[block.span]


def totals_of(blocks: Blocks, labels: Labels, n_clusters: int) -> Totals:
    def summarise(block: Block) -> Totals:
        totals = no_totals(n_clusters, block.rows.n_columns)
        add_rows(totals, labels_in(block, labels), block.rows, block.weights)
        return totals

    return blocks.reduce(summarise, merge_totals)


@inline
def _line(totals: Totals, cluster: int) -> int:
    if totals.lines[cluster] == _UNUSED:
        line = totals.lines[cluster] = totals.tallies[0]
        totals.tallies[0] += 1
        for column in range(totals.sums.shape[1]):
            totals.sums[line, column] = totals.errors[line, column] = 0
    return totals.lines[cluster]


@inline
def _two_sum(left: Lanes, right: Lanes) -> tuple[Lanes, Lanes]:
    """The rounded sum and exactly what the rounding lost (Knuth). For vectors and scalars."""
    result = left + right
    right_part = result - left
    return result, (left - (result - right_part)) + (right - right_part)


@inline
def _add_product(sums: Lanes, errors: Lanes, values: Lanes, weight: float) -> tuple[Lanes, Lanes]:
    """The sums and errors after adding values × weight. For vectors and scalars."""
    products = values * weight
    sums, lost = _two_sum(sums, products)
    if abs(weight) != 1:
        lost += exact_multiply_add(values, weight, 0 - products)
    return sums, errors + lost


@inline
def _add(totals: Totals, line: int, column: int, value: float, weight: float) -> None:
    at = np.uintp(line), np.uintp(column)
    totals.sums[at], totals.errors[at] = _add_product(totals.sums[at], totals.errors[at], value, weight)


@inline
def add_row(totals: Totals, cluster: int, rows: Rows, row: int, weight: float) -> None:
    """A negative weight takes the row away."""
    line, spanned = _line(totals, cluster), whole_spans(rows)
    for column in range(0, spanned, SPAN):
        index = line * totals.sums.shape[1] + column
        sums, errors = load(totals.sums, index, SPAN), load(totals.errors, index, SPAN)
        sums, errors = _add_product(sums, errors, entries(rows, row, column), weight)
        store(totals.sums, index, sums)
        store(totals.errors, index, errors)
    for column in range(spanned, rows.n_columns):
        _add(totals, line, column, np.float64(entry(rows, row, column)), weight)
    _add(totals, line, rows.n_columns, weight, 1.0)
    totals.counts[cluster] += (weight > 0) - (weight < 0)
    totals.tallies[1] += weight > 0


@kernel
def add_rows(totals: Totals, labels: Array, rows: Rows, weights: Array) -> None:
    for row in range(rows.n_rows):
        add_row(totals, labels[row], rows, row, weights[row])


@kernel
def add_totals(totals: Totals, other: Totals) -> bool:
    """Returns False if a cluster has lost rows so huge that even 32 digits kept nothing of the others."""
    totals.tallies[1] += other.tallies[1]
    sound = True
    for cluster in range(len(other.lines)):
        if other.lines[cluster] != _UNUSED:
            line, other_line = _line(totals, cluster), np.uintp(other.lines[cluster])
            totals.counts[cluster] += other.counts[cluster]
            largest_error = largest_sum = 0.0
            for column in range(totals.sums.shape[1]):
                at = np.uintp(line), np.uintp(column)
                error = totals.errors[at]
                _add(totals, line, column, other.sums[other_line, column], 1.0)
                totals.errors[at] += other.errors[other_line, column]
                if column < totals.sums.shape[1] - 1:  # the weight has another unit
                    largest_error = max(largest_error, abs(error))
                    largest_sum = max(largest_sum, abs(totals.sums[at] + totals.errors[at]))
            sound &= largest_error <= largest_sum
    return sound


def means(totals: Totals) -> Array:
    """The centre of each cluster, if none is empty."""
    result = np.empty((len(totals.lines), totals.sums.shape[1] - 1))
    _divide(totals, result)
    return result


@kernel
def _divide(totals: Totals, out: Array) -> None:
    for cluster in range(len(out)):
        place_mean(totals, cluster, out)


@inline
def place_mean(totals: Totals, cluster: int, out: Array) -> None:
    sums, errors = totals.sums[totals.lines[cluster]], totals.errors[totals.lines[cluster]]
    weight, lost_weight = _two_sum(sums[-1], errors[-1])
    for column in range(out.shape[1]):
        # Dividing the remainder too makes the mean of equal rows equal to them.
        quotient = (sums[column] + errors[column]) / weight
        remainder = exact_multiply_add(-quotient, weight, sums[column]) + errors[column] - quotient * lost_weight
        out[cluster, column] = quotient + remainder / weight
