"""A linkage matrix, checked and laid out so that every node covers a run of the leaf order."""

from typing import Any, NamedTuple

import numpy as np

from covey.compute.jit import kernel
from covey.compute.rows import Array
from covey.errors import InputError


class Layout(NamedTuple):
    """Leaves are the nodes 0 to n − 1, and fusion i makes node n + i."""

    children: Array  # by fusion
    heights: Array
    peaks: Array  # the greatest height at or under each fusion
    counts: Array  # leaves, by node
    starts: Array  # where in the leaf order each node begins
    parents: Array  # the fusion that takes each node in


def as_linkage_matrix(given: Any) -> Array:
    """A copy whose nodes form one tree, so that kernels can trust them as indices."""
    try:
        matrix = np.array(given, np.float64, order="C")
    except TypeError, ValueError:
        raise InputError("A linkage matrix holds only numbers.") from None
    if matrix.ndim != 2 or matrix.shape[1] != 4 or not len(matrix):
        raise InputError(f"A linkage matrix has n − 1 rows of 4 numbers, not the shape {matrix.shape}.")
    n_leaves = len(matrix) + 1
    for nodes in matrix[:, 0], matrix[:, 1]:
        exist = (nodes >= 0) & (nodes < np.arange(n_leaves, 2 * n_leaves - 1)) & (nodes == np.floor(nodes))
        _require(exist, "joins a cluster that does not exist by then")
    _require((matrix[:, 2] >= 0) & (matrix[:, 2] < np.inf), "has a height that is negative, NaN or infinite")
    uses = np.bincount(matrix[:, :2].astype(np.intp).ravel())
    if uses.max() > 1:
        raise InputError(f"The linkage matrix joins cluster {uses.argmax()} more than once.")
    return matrix


def lay_out(matrix: Array) -> Layout:
    n_nodes, heights = 2 * len(matrix) + 1, matrix[:, 2].copy()
    by_node = np.ones(n_nodes, np.intp), np.zeros(n_nodes, np.intp), np.zeros(n_nodes, np.intp)
    layout = Layout(matrix[:, :2].astype(np.intp), heights, heights.copy(), *by_node)
    _fill(layout)
    _require(matrix[:, 3] == layout.counts[len(matrix) + 1 :], "gives the wrong number of leaves")
    return layout


def _require(is_sound: Array, problem: str) -> None:
    if not is_sound.all():
        raise InputError(f"Row {is_sound.argmin()} of the linkage matrix (counting from 0) {problem}.")


@kernel
def _fill(layout: Layout) -> None:
    children, _, peaks, counts, starts, parents = layout
    n_leaves = len(children) + 1
    for fusion in range(n_leaves - 1):
        left, right = children[fusion, 0], children[fusion, 1]
        counts[n_leaves + fusion] = counts[left] + counts[right]
        for child in (left, right):
            parents[child] = fusion
            if child >= n_leaves:
                peaks[fusion] = max(peaks[fusion], peaks[child - n_leaves])
    for fusion in range(n_leaves - 2, -1, -1):
        left, right = children[fusion, 0], children[fusion, 1]
        starts[left] = starts[n_leaves + fusion]
        starts[right] = starts[left] + counts[left]
