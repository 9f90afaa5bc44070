"""The summary behind the centres: each cluster's row count, weight and weighted sum.

Sums carry their own rounding error beside them, which gives about 32 digits. Rows can therefore be added and
taken away for any number of steps, and a centre is still the mean of its rows to the last bit.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from covey.blocks import Block, Blocks
from covey.compute.jit import by_type, inline, kernel
from covey.compute.rows import SPAN, Array, Rows, entries, entry, whole_spans
from covey.compute.sparse import SparseRows, sparse_entry
from covey.compute.vector import Lanes, exact_multiply_add, load, store, two_sum

Labels = Array | Callable[[Block], Array]  # of all the rows, or a way to find those of a block

_UNUSED = -1


class Totals(NamedTuple):
    """A cluster gets its line when first touched, so that a step in which few rows move costs little."""

    lines: Array  # by cluster
    counts: Array  # rows whose weight is not zero, by cluster
    changed: Array  # by cluster: whether rows have come or gone since its centre was last placed
    doubts: Array  # by cluster: its largest error when `is_sound` last looked
    tallies: Array  # lines in use; rows added
    sums: Array  # by line: the weighted sum of each column, then the weight
    errors: Array  # what rounding took from `sums`

    def renumbered(self, order: Array) -> Totals:
        return Totals(self.lines[order], self.counts[order], self.changed[order], self.doubts[order], *self[4:])

    @property
    def n_added(self) -> int:
        return int(self.tallies[1])

    @property
    def weights(self) -> Array:
        """By cluster, if none is empty."""
        return self.sums[self.lines, -1] + self.errors[self.lines, -1]


class Moved(NamedTuple):
    """The rows of a block that have changed cluster."""

    rows: Array
    sources: Array  # their old labels; the number of clusters for rows that had none


def no_moved(n_rows: int) -> Moved:
    return Moved(np.empty(n_rows, np.int32), np.empty(n_rows, np.int32))


def no_totals(n_clusters: int, n_columns: int) -> Totals:
    lines = np.empty(n_clusters, np.intp)
    lines.fill(_UNUSED)
    by_cluster = np.zeros(n_clusters, np.intp), np.zeros(n_clusters, bool), np.zeros(n_clusters)
    shape = (n_clusters, n_columns + 1)
    return Totals(lines, *by_cluster, np.zeros(2, np.intp), np.empty(shape), np.empty(shape))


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
    """For a change to the cluster."""
    at = np.uintp(cluster)
    totals.changed[at] = True
    if totals.lines[at] == _UNUSED:
        line = totals.lines[at] = totals.tallies[0]
        totals.tallies[0] += 1
        for column in range(totals.sums.shape[1]):
            totals.sums[line, column] = totals.errors[line, column] = 0
    return totals.lines[at]


@inline
def _add_product(sums: Lanes, errors: Lanes, values: Lanes, weight: float) -> tuple[Lanes, Lanes]:
    """The sums and errors after adding values × weight. For vectors and scalars."""
    products = values * weight
    sums, lost = two_sum(sums, products)
    if abs(weight) != 1:
        lost += exact_multiply_add(values, weight, 0 - products)
    return sums, errors + lost


@inline
def _add(totals: Totals, line: int, column: int, value: float, weight: float) -> None:
    at = np.uintp(line), np.uintp(column)
    totals.sums[at], totals.errors[at] = _add_product(totals.sums[at], totals.errors[at], value, weight)


@inline
def add_row(totals: Totals, cluster: Any, rows: Rows, row: Any, weight: float) -> None:
    """A negative weight takes the row away."""
    line = _line(totals, cluster)
    _add_cells(rows, row, weight, totals, line)
    _add(totals, line, rows.n_columns, weight, 1.0)
    totals.counts[np.uintp(cluster)] += (weight > 0) - (weight < 0)
    totals.tallies[1] += weight > 0


@by_type
def _add_cells(rows: Rows, row: int, weight: float, totals: Totals, line: int) -> None:
    spanned = whole_spans(rows)
    for column in range(0, spanned, SPAN):
        index = line * totals.sums.shape[1] + column
        sums, errors = load(totals.sums, index, SPAN), load(totals.errors, index, SPAN)
        sums, errors = _add_product(sums, errors, entries(rows, row, column), weight)
        store(totals.sums, index, sums)
        store(totals.errors, index, errors)
    for column in range(spanned, rows.n_columns):
        _add(totals, line, column, np.float64(entry(rows, row, column)), weight)


@_add_cells.register(SparseRows)
def _add_sparse_cells(rows: SparseRows, row: int, weight: float, totals: Totals, line: int) -> None:
    for place in range(rows.starts[row], rows.starts[row + 1]):
        column, value = sparse_entry(rows, place)
        _add(totals, line, column, value, weight)


@kernel
def add_rows(totals: Totals, labels: Array, rows: Rows, weights: Array) -> None:
    for row in range(len(weights)):
        add_row(totals, np.intp(labels[row]), rows, row, weights[row])


@kernel
def add_moved(totals: Totals, rows: Rows, weights: Array, labels: Array, moved: Moved, count: int) -> None:
    """The first `count` of the rows that moved leave their old clusters, and join those of their `labels`."""
    for index in range(count):
        row, source = np.intp(moved.rows[index]), np.intp(moved.sources[index])
        if source < len(totals.counts):
            add_row(totals, source, rows, row, -weights[np.uintp(row)])
        add_row(totals, np.intp(labels[np.uintp(row)]), rows, row, weights[np.uintp(row)])


@kernel
def add_totals(totals: Totals, other: Totals) -> None:
    totals.tallies[1] += other.tallies[1]
    for cluster in range(len(other.lines)):
        if other.lines[cluster] != _UNUSED:
            line, other_line = _line(totals, cluster), np.uintp(other.lines[cluster])
            totals.counts[cluster] += other.counts[cluster]
            for column in range(totals.sums.shape[1]):
                _add(totals, line, column, other.sums[other_line, column], 1.0)
                totals.errors[np.uintp(line), column] += other.errors[other_line, column]


@kernel
def is_sound(totals: Totals) -> bool:
    """False if, since the last call, a cluster has lost rows so huge that even 32 digits kept nothing of the others."""
    sound = True
    for cluster in range(len(totals.lines)):
        if totals.changed[cluster]:
            sums, errors = totals.sums[totals.lines[cluster]], totals.errors[totals.lines[cluster]]
            largest_error = largest_sum = 0.0
            for column in range(len(sums) - 1):  # the weight has another unit
                largest_error = max(largest_error, abs(errors[column]))
                largest_sum = max(largest_sum, abs(sums[column] + errors[column]))
            sound &= not totals.doubts[cluster] > largest_sum
            totals.doubts[cluster] = largest_error
    return sound


def means(totals: Totals) -> Array:
    """The centre of each cluster, if none is empty."""
    result = np.empty((len(totals.lines), totals.sums.shape[1] - 1))
    _divide(totals, result)
    return result


@kernel
def _divide(totals: Totals, out: Array) -> None:
    for cluster in range(len(out)):
        place_mean(totals, cluster, out[cluster])


@inline
def place_mean(totals: Totals, cluster: int, out: Array) -> None:
    sums, errors = totals.sums[totals.lines[cluster]], totals.errors[totals.lines[cluster]]
    weight, lost_weight = two_sum(sums[-1], errors[-1])
    for column in range(len(out)):
        # Dividing the remainder too makes the mean of equal rows equal to them.
        quotient = (sums[column] + errors[column]) / weight
        remainder = exact_multiply_add(-quotient, weight, sums[column]) + errors[column] - quotient * lost_weight
        out[column] = quotient + remainder / weight
