"""The state of a top-down tree: the rows in an order in which every cluster so far is one run."""

from typing import NamedTuple

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.rows import Array
from covey.hierarchy.links import Links, linkage_matrix


class Splits(NamedTuple):
    """By position in the order."""

    stops: Array  # of the cluster that starts there
    heights: Array  # of the split that was made just before it
    ranges: Array  # the start and stop of the cluster that was split there


def no_splits(n_rows: int) -> Splits:
    return Splits(np.full(n_rows, n_rows), np.zeros(n_rows), np.zeros((n_rows, 2), np.intp))


def as_linkage(splits: Splits, order: Array) -> Array:
    """The highest split comes last. Among equals so does that of the larger cluster, which may hold the other."""
    sizes = splits.ranges[:, 1] - splits.ranges[:, 0]
    _lift_parents(splits, sizes, np.argsort(sizes)[1:-1])
    return linkage_matrix(Links(order[:-1], order[1:], splits.heights[1:]).in_order(sizes[1:]))


@kernel
def _lift_parents(splits: Splits, sizes: Array, smallest_first: Array) -> None:
    """Make each split as high as those within it. Of the splits at a cluster's two ends, the smaller made it."""
    for edge in smallest_first:
        start, stop = splits.ranges[edge, 0], splits.ranges[edge, 1]
        parent = start if start and (stop == len(sizes) or sizes[start] < sizes[stop]) else stop
        splits.heights[parent] = max(splits.heights[parent], splits.heights[edge])


@inline
def record_split(splits: Splits, start: int, edge: int, height: float) -> None:
    stop = splits.stops[start]
    splits.stops[start], splits.stops[edge] = edge, stop
    splits.heights[edge], splits.ranges[edge, 0], splits.ranges[edge, 1] = height, start, stop


@inline
def scatter(splits: Splits, start: int) -> None:
    """Split a cluster of identical rows into single ones."""
    for edge in range(splits.stops[start] - 1, start, -1):
        record_split(splits, start, edge, 0.0)
