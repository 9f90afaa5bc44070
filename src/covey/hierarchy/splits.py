"""The state of a top-down tree: the rows in an order in which every cluster so far is one run."""

from typing import NamedTuple

import numpy as np

from covey.compute.jit import inline
from covey.compute.rows import Array
from covey.hierarchy.links import Links, linkage_matrix


class Splits(NamedTuple):
    """By position in the order."""

    stops: Array  # of the cluster that starts there
    heights: Array  # of the split that was made just before it
    sizes: Array  # of the cluster that was split there


def no_splits(n_rows: int) -> Splits:
    return Splits(np.full(n_rows, n_rows), np.zeros(n_rows), np.zeros(n_rows, np.intp))


def as_linkage(splits: Splits, order: Array) -> Array:
    """The highest split comes last. Among equals so does that of the larger cluster, which may hold the other."""
    return linkage_matrix(Links(order[:-1], order[1:], splits.heights[1:]).in_order(splits.sizes[1:]))


@inline
def record_split(splits: Splits, start: int, edge: int, height: float) -> None:
    stop = splits.stops[start]
    # The parent was split at one of the two ends, and rounding must not lift its part above it.
    for end in (start, stop):
        if 0 < end < len(splits.stops):
            height = min(height, splits.heights[end])
    splits.stops[start], splits.stops[edge] = edge, stop
    splits.heights[edge], splits.sizes[edge] = height, stop - start


@inline
def scatter(splits: Splits, start: int) -> None:
    """Split a cluster of identical rows into single ones."""
    for edge in range(splits.stops[start] - 1, start, -1):
        record_split(splits, start, edge, 0.0)
