"""Bisecting k-means, down to single rows. A split's height is √(2 × the cluster's sum of squares).

So the cluster with the most variation is split first, and two rows part at their distance. With two centres,
the nearer one is a side of a plane, and a million small clusters cannot each afford a call to `KMeans`.
"""

import math
from typing import NamedTuple

import numpy as np

from covey import progress
from covey.compute.jit import inline, kernel
from covey.compute.pool import run_all
from covey.compute.rows import SPAN, Array
from covey.compute.vector import full, load, store, total
from covey.compute.waiting import interruptible
from covey.hierarchy.splits import Splits, as_linkage, no_splits, record_split, scatter

_OWN_CLUSTER = 2**18  # cells, which one thread splits to the end
_MOST_STEPS = 100
_SETTLED = 1e-4  # a step that takes less than this share off the sum of squares is the last


class _Table(NamedTuple):
    """By position in the order."""

    values: Array  # padded with zeros to whole spans
    order: Array
    sides: Array


class _Vectors(NamedTuple):
    """One thread's working memory. All but the mean are measured from the mean."""

    mean: Array
    total: Array  # of the rows on side 1; those on side 0 add up to its negative
    normal: Array


@interruptible(lambda values: values.size > 10_000_000)
def bisecting_tree(values: Array, n_threads: int) -> Array:
    """The linkage matrix."""
    n_rows, n_columns = values.shape
    padded = np.zeros((n_rows, -(-n_columns // SPAN) * SPAN))
    padded[:, :n_columns] = values
    table, splits = _Table(padded, np.arange(n_rows), np.zeros(n_rows, np.bool_)), no_splits(n_rows)

    def split(start: int) -> list[int]:
        stop, vectors = int(splits.stops[start]), _Vectors(*np.empty((3, padded.shape[1])))
        is_small = (stop - start) * padded.shape[1] <= _OWN_CLUSTER
        _split_run(table, splits, vectors, start, stop if is_small else start + 1, is_small)
        edge = int(splits.stops[start])
        return [part for part in (start, edge) if not is_small and splits.stops[part] - part > 1]

    starts, depth = [0], 0
    while starts:
        progress.step(f"level {(depth := depth + 1)}")
        starts = [part for parts in run_all(split, starts, n_threads) for part in parts]
    return as_linkage(splits, table.order)


@kernel
def _split_run(table: _Table, splits: Splits, vectors: _Vectors, start: int, stop: int, to_the_end: bool) -> None:
    while start < stop:
        if splits.stops[start] == start + 1:
            start += 1
            continue
        _bisect(table, splits, vectors, start, splits.stops[start])
        if not to_the_end:
            return


@inline
def _bisect(table: _Table, splits: Splits, vectors: _Vectors, start: int, stop: int) -> None:
    """The first plane goes through the mean, and faces the row that is farthest from it."""
    values, sides = table.values, table.sides
    mean, side_total, normal = vectors
    side_total[:] = 0
    for row in range(start, stop):
        _add(side_total, values, row, values[start], 1.0)
    for column in range(len(mean)):
        mean[column] = values[start, column] + side_total[column] / (stop - start)
    squares, reach, farthest = 0.0, 0.0, start
    for row in range(start, stop):
        squared = _squared_length(values, row, mean)
        squares, sides[row] = squares + squared, False
        if squared > reach:
            reach, farthest = squared, row
    if not reach:
        scatter(splits, start)
        return
    for column in range(len(mean)):
        normal[column], side_total[column] = values[farthest, column] - mean[column], 0

    threshold, count, between = 0.0, 0, 0.0
    for _ in range(_MOST_STEPS):
        for row in range(start, stop):
            side = _along(values, row, mean, normal) > threshold
            if side != sides[row]:
                _add(side_total, values, row, mean, 1.0 if side else -1.0)
                sides[row], count = side, count + (1 if side else -1)
        if count == 0 or count == stop - start:  # the rows differ in their last digits, and the mean is rounded
            for row in range(start, stop):
                sides[row] = _squared_length(values, row, values[farthest]) == 0
            break
        # The two centres are total / count and −total / (the others' count).
        length = 0.0
        for column in range(len(mean)):
            normal[column] = side_total[column] / count
            length += normal[column] ** 2
        ratio, before = count / (stop - start - count), between
        threshold, between = length * (1 - ratio) / 2, length * count * (1 + ratio)
        if between - before <= _SETTLED * squares:
            break
    edge = _separate(table, start, stop)
    record_split(splits, start, min(max(edge, start + 1), stop - 1), math.sqrt(2 * squares))


@inline
def _separate(table: _Table, low: int, high: int) -> int:
    """Side 0, then side 1. Returns where they meet."""
    values, order, sides = table
    while low < high:
        if not sides[low]:
            low += 1
        elif sides[high - 1]:
            high -= 1
        else:
            high -= 1
            order[low], order[high] = order[high], order[low]
            for column in range(0, values.shape[1], SPAN):
                first, second = low * values.shape[1] + column, high * values.shape[1] + column
                held = load(values, first, SPAN)
                store(values, first, load(values, second, SPAN))
                store(values, second, held)
            low += 1
    return low


@inline
def _add(sums: Array, values: Array, row: int, origin: Array, sign: float) -> None:
    for column in range(0, len(sums), SPAN):
        offsets = load(values, row * len(sums) + column, SPAN) - load(origin, column, SPAN)
        store(sums, column, load(sums, column, SPAN) + offsets * sign)


@inline
def _along(values: Array, row: int, origin: Array, direction: Array) -> float:
    sums = full(values, 0, SPAN)
    for column in range(0, len(origin), SPAN):
        offsets = load(values, row * len(origin) + column, SPAN) - load(origin, column, SPAN)
        sums += offsets * load(direction, column, SPAN)
    return total(sums)


@inline
def _squared_length(values: Array, row: int, origin: Array) -> float:
    sums = full(values, 0, SPAN)
    for column in range(0, len(origin), SPAN):
        offsets = load(values, row * len(origin) + column, SPAN) - load(origin, column, SPAN)
        sums += offsets * offsets
    return total(sums)
