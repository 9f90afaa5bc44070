"""A search through nested boxes, for few columns. The leaves must be in k-d order."""

from typing import NamedTuple, Self

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.lanes import first_lane, lanes_at_most, smallest, with_lane
from covey.compute.memory import NO_MEMORY, aligned
from covey.compute.nearest import DISTANCE_ROUNDING
from covey.compute.rows import Array
from covey.compute.vector import Lanes, full, load, store, where_less
from covey.hierarchy.forest import Forest
from covey.hierarchy.linkages import CENTRE, SINGLE, WARD
from covey.hierarchy.points import Points, consider, join_points, sure_spread

FAN = 8  # boxes in a node, one in each lane
_DEEPEST = 22
_CENTRE_ROUNDING = 2.0**-51


class Boxes(NamedTuple):
    """Node i holds the boxes FAN × i + 1 to FAN × i + FAN. From `first_cluster` on, each box is one cluster.

    A node's lines are, for each column, the low ends and the negated high ends, and then two for the linkage:
    the groups and −1 − groups for single linkage; otherwise the spreads, or for centres the times of the last change,
    and −1 / weights. So in every line a box is the least of the boxes within it.
    """

    points: Points
    lines: Array  # node, line, lane
    first_cluster: int
    opened: Array  # how many boxes each cluster has opened
    stack: Array = NO_MEMORY  # working memory

    def search(self, forest: Forest, clusters: Array) -> None:
        for cluster in clusters:
            # Outwards from its own box, because a near neighbour found early rules out the most.
            box = self.first_cluster + cluster
            while box:
                box, lane = _place(box)
                _search_within(self, forest, cluster, box, lane)

    def join(self, forest: Forest, kept: int, absorbed: int, height: float) -> None:
        join_points(self.points, forest, kept, absorbed, height)
        for cluster in (absorbed, kept):
            _write(self, forest, cluster, 0)
            node = _place(self.first_cluster + cluster)[0]
            while node and _enclose(self, node, 0):
                node = _place(node)[0]

    def for_thread(self) -> Self:
        return self._replace(stack=aligned(_DEEPEST * FAN))

    def search_work(self, forest: Forest) -> float:
        return min(forest.n_left * 50.0, 5_000 * 1.7**self.points.rows.n_columns) + 10_000

    def regroup(self, forest: Forest) -> None:
        """Take in new groups."""
        _write_all(self, forest, self.lines.shape[1] - 2)


def new_boxes(points: Points, forest: Forest) -> Boxes:
    n_leaves, n_columns = points.leaves.shape
    n_upper = 0
    while (FAN - 1) * n_upper + 1 < n_leaves / FAN:
        n_upper = FAN * n_upper + 1
    shape = n_upper - (-n_leaves // FAN), 2 * n_columns + 2, FAN
    lines = aligned(shape[0] * shape[1] * FAN).reshape(shape)
    lines[:n_upper, :-1] = lines[-1, :-1] = np.inf
    lines[:n_upper, -1] = lines[-1, -1] = 0
    boxes = Boxes(points, lines, FAN * n_upper + 1, np.zeros(n_leaves, np.intp)).for_thread()
    _write_all(boxes, forest, 0)
    return boxes


@inline
def _place(box: int) -> tuple[int, int]:
    """The node that holds the box, and its lane there."""
    return (box - 1) // FAN, (box - 1) % FAN


@inline
def _write(boxes: Boxes, forest: Forest, cluster: int, first_line: int) -> None:
    own, (node, lane) = forest.clusters[cluster], _place(boxes.first_cluster + cluster)
    box = boxes.lines[node, :, lane]
    for column in range(first_line // 2, len(box) // 2 - 1):
        centre = boxes.points.leaves[cluster, column] + boxes.points.offsets[cluster, column]
        # An absorbed cluster's box is empty.
        slack = abs(centre) * _CENTRE_ROUNDING if own.weight else -np.inf
        box[2 * column], box[2 * column + 1] = centre - slack, -centre - slack
    if forest.formula == SINGLE:
        box[-2], box[-1] = own.group, -1 - own.group
    elif own.weight:
        box[-2], box[-1] = own.changed if forest.formula == CENTRE else sure_spread(forest, cluster), -1 / own.weight
    else:
        box[-2], box[-1] = np.inf, 0


@inline
def _enclose(boxes: Boxes, node: int, first_line: int) -> bool:
    """Fit the node's own box to the boxes in it, and return whether it changed."""
    (parent, lane), n_lines, changed = _place(node), boxes.lines.shape[1], False
    box = boxes.lines[parent, :, lane]
    for line in range(first_line, n_lines):
        least = smallest(load(boxes.lines, (node * n_lines + line) * FAN, FAN))
        changed |= least != box[line]
        box[line] = least
    return changed


@kernel
def _write_all(boxes: Boxes, forest: Forest, first_line: int) -> None:
    for cluster in range(len(forest.clusters)):
        _write(boxes, forest, cluster, first_line)
    for node in range(len(boxes.lines) - 1, 0, -1):
        _enclose(boxes, node, first_line)


@inline
def _least_gaps(boxes: Boxes, forest: Forest, cluster: int, node: int) -> Lanes:
    """The bound of `points`, from the cluster to anything in each box of the node."""
    lines, n_lines = boxes.lines, boxes.lines.shape[1]
    home, lane = _place(boxes.first_cluster + cluster)
    own, start = lines[np.uintp(home), :, np.uintp(lane)], node * n_lines * FAN
    squared = full(lines, 0, FAN)
    for line in range(0, n_lines - 2, 2):
        above = load(lines, start + line * FAN, FAN) + own[np.uintp(line + 1)]
        below = load(lines, start + (line + 1) * FAN, FAN) + own[np.uintp(line)]
        gaps = where_less(above, below, below, above)
        gaps = where_less(gaps, 0, 0, gaps)
        squared += gaps * gaps
    first, second = load(lines, start + (n_lines - 2) * FAN, FAN), load(lines, start + (n_lines - 1) * FAN, FAN)
    if forest.formula == SINGLE:
        squared = where_less(first, own[-2], squared, where_less(second, own[-1], squared, np.inf))
    elif forest.formula == CENTRE:
        squared = where_less(own[-2], first, np.inf, squared)
    elif forest.formula == WARD:
        squared *= -2 / (second + own[-1])
    else:
        squared += first + own[-2]
    return squared * (1 - DISTANCE_ROUNDING)


@inline
def _search_within(boxes: Boxes, forest: Forest, cluster: int, node: int, done_lane: int) -> None:
    """Depth first, and the nearest box first."""
    own, depth = forest.clusters[cluster], 0
    gaps = with_lane(_least_gaps(boxes, forest, cluster, node), done_lane, np.inf)
    while True:
        if lanes_at_most(gaps, own.gap):
            lane = first_lane(lanes_at_most(gaps, smallest(gaps)))
            box, gaps = FAN * node + 1 + lane, with_lane(gaps, lane, np.inf)
            if box >= boxes.first_cluster:
                consider(boxes.points, forest, cluster, box - boxes.first_cluster)
            else:
                store(boxes.stack, depth * FAN, gaps)
                node, depth = box, depth + 1
                gaps = _least_gaps(boxes, forest, cluster, node)
                boxes.opened[cluster] += 1
        elif depth:
            node, depth = _place(node)[0], depth - 1
            gaps = load(boxes.stack, depth * FAN, FAN)
        else:
            return
