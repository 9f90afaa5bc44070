"""A cluster's dissimilarities to a fixed list of clusters, computed from the leaves of both."""

from typing import NamedTuple, Self

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.memory import NO_MEMORY
from covey.compute.rows import Array
from covey.hierarchy.forest import NONE, Forest
from covey.hierarchy.linkages import CENTRE, COMPLETE, WARD, updated, ward_factor
from covey.hierarchy.metrics import Leaves
from covey.hierarchy.pairs import LINES_AT_ONCE, Pairs, copy_line, fill_lines


class Listed(NamedTuple):
    """The clusters as they were when they were listed, each with a position in a line."""

    pairs: Pairs  # its targets are their leaves, cluster after cluster
    starts: Array  # by position: its first target
    weights: Array
    positions: Array  # by target
    shares: Array
    batch: Array = NO_MEMORY  # working memory: rows of the table, their leaves, and the lines that they go to
    to_targets: Array = NO_MEMORY  # working memory: a line for each of the batch, and one for their cluster

    def for_thread(self) -> Self:
        to_targets = np.empty((LINES_AT_ONCE + 1) * len(self.positions))
        return self._replace(batch=np.empty((3, LINES_AT_ONCE), np.intp), to_targets=to_targets)


def list_clusters(leaves: Leaves, forest: Forest, clusters: Array) -> Listed:
    counts, members = forest.members["count"][clusters], np.empty(len(forest.clusters), np.intp)
    _list_members(forest, clusters, members)
    return Listed(
        pairs=leaves.paired_with(forest.clusters["row"][members]),
        starts=np.cumsum(counts) - counts,
        weights=forest.clusters["weight"][clusters],
        positions=np.arange(len(clusters)).repeat(counts),
        shares=forest.members["share"][members],
    ).for_thread()


@kernel
def fill_cluster_lines(listed: Listed, forest: Forest, clusters: Array, first: int, lines: Array) -> None:
    """lines[i, first:] = from clusters[i] to the listed ones. Leaves are measured a batch at a time."""
    rows, leaves, numbers = listed.batch[0], listed.batch[1], listed.batch[2]
    start, count, covered = listed.starts[first], 0, 0.0
    width = len(listed.positions) - start
    so_far = listed.to_targets[LINES_AT_ONCE * width : (LINES_AT_ONCE + 1) * width]
    for number in range(len(clusters)):
        leaf = clusters[number]
        while leaf != NONE:
            rows[count], leaves[count], numbers[count] = forest.clusters[leaf].row, leaf, number
            count, leaf = count + 1, forest.members[leaf].next
            if count < LINES_AT_ONCE and (leaf != NONE or number < len(clusters) - 1):
                continue
            fill_lines(listed.pairs, rows[:count], start, listed.to_targets[: count * width])
            for index in range(count):
                member, line = forest.members[leaves[index]], listed.to_targets[index * width : (index + 1) * width]
                if leaves[index] != clusters[numbers[index]]:
                    covered += member.share
                    blend(forest.formula, so_far, line, 0.0, member.share / covered if covered else 1.0, line, 0.0)
                    line = so_far
                elif member.next != NONE:
                    covered = member.share
                    copy_line(line, so_far)
                if member.next == NONE:
                    _by_cluster(listed, forest, clusters[numbers[index]], line, first, lines[numbers[index]])
            count = 0


@inline
def blend(formula: int, line: Array, other: Array, between: float, share: float, weights: Array, both: float) -> None:
    """`updated`, along two lines."""
    for position in range(len(line)):
        line[position] = updated(formula, line[position], other[position], between, share, weights[position], both)


@inline
def _by_cluster(listed: Listed, forest: Forest, cluster: int, to_targets: Array, first: int, line: Array) -> None:
    rest, positions, shares = line[first:], listed.positions[-len(to_targets) :], listed.shares[-len(to_targets) :]
    if len(to_targets) == len(rest):
        copy_line(to_targets, rest)
    else:
        rest[:] = 0
        for target in range(len(to_targets)):
            at, gap = np.uintp(positions[target]), to_targets[target]
            line[at] = max(line[at], gap) if forest.formula == COMPLETE else line[at] + shares[target] * gap
    # With these linkages both sides are single leaves.
    if forest.formula in (CENTRE, WARD):
        for position in range(len(rest)):
            rest[position] *= rest[position]
    if forest.formula == WARD:
        own, weights = forest.clusters[cluster].weight, listed.weights[first:]
        for position in range(len(rest)):
            rest[position] *= ward_factor(own, weights[position])


@kernel
def _list_members(forest: Forest, clusters: Array, members: Array) -> None:
    count = 0
    for leaf in clusters:
        while leaf != NONE:
            members[count], count, leaf = leaf, count + 1, forest.members[leaf].next
