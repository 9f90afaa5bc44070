"""Which cluster of a cut a new row belongs to, by the rule that built the tree."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey.blocks import MemoryBlocks
from covey.compute.jit import inline, kernel
from covey.compute.rows import Array
from covey.hierarchy.layout import Layout
from covey.hierarchy.linkages import COMPLETE, MEAN, SINGLE, WARD, Linkage, ward_factor
from covey.hierarchy.metrics import Leaves
from covey.hierarchy.pairs import SQUARED, Pairs, as_pairs, flat, map_lines
from covey.hierarchy.tree import Tree
from covey.kmeans.seeding import partition_means


class _Nodes(NamedTuple):
    weights: Array
    shares: Array  # of the cluster that the node is in
    spreads: Array  # mean squared distance from the centre, for a linkage that has centres


class _Clusters(NamedTuple):
    """Those that have weight, from left to right, as runs of the leaves that have weight."""

    numbers: Array
    weights: Array
    spreads: Array
    starts: Array  # of their runs
    leaves: Array
    shares: Array  # by leaf


@dataclass(frozen=True, eq=False)
class Gate:
    """Takes a new row as a cluster of weight 1, and measures to each cluster of a cut as `linkage` does.

    The row joins the nearest. Or, if `from_the_top`, it goes to the nearer side of one split after another.
    Nothing is computed before the first row comes.
    """

    tree: Tree
    n_clusters: int
    leaves: Leaves
    linkage: Linkage
    from_the_top: bool

    def admit(self, coordinates: Array, n_threads: int) -> Array:
        """The cluster number of each row."""
        if not self.linkage.needs_centres:
            return _by_blocks(self.leaves.paired_with(self._clusters.leaves), coordinates, self._by_lines, n_threads)
        pairs = as_pairs(SQUARED, self._centres, self._centres.shape[1], np.arange(len(self._centres)))
        return _by_blocks(pairs, coordinates, self._choose, n_threads)

    def admit_given(self, to_leaves: Array) -> Array:
        """The same, from each new row's dissimilarities to all the leaves."""
        return self._by_lines(to_leaves[:, self._clusters.leaves])

    @cached_property
    def _clusters(self) -> _Clusters:
        tree, tops, starts = self.tree, self.tree.cut_nodes(self.n_clusters), self.tree.layout.starts
        nodes = _Nodes(*np.zeros((3, len(starts))))
        nodes.weights[: tree.n_leaves], nodes.shares[tops] = tree.weights, 1
        _weigh(tree.layout, self.linkage, nodes)
        numbers = np.argsort(starts[tops])
        numbers = numbers[nodes.weights[tops[numbers]] > 0]
        tops, places = tops[numbers], np.flatnonzero(nodes.weights[tree.leaf_order])
        runs, leaves = np.searchsorted(places, starts[tops]), tree.leaf_order[places]
        return _Clusters(numbers, nodes.weights[tops], nodes.spreads[tops], runs, leaves, nodes.shares[leaves])

    @cached_property
    def _splits(self) -> list[tuple[int, int]]:
        """The fusions above the cut, with the clusters numbered from the left and each fusion after them."""
        if not self.from_the_top:
            return []
        n_leaves, tops = self.tree.n_leaves, self.tree.cut_nodes(self.n_clusters)[self._clusters.numbers]
        n_made = n_leaves - self.n_clusters
        numbers = {node: number for number, node in enumerate([*tops, *range(n_leaves + n_made, 2 * n_leaves)])}
        return [(numbers[left], numbers[right]) for left, right in self.tree.layout.children[n_made:]]

    @cached_property
    def _centres(self) -> Array:
        clusters, values = self._clusters, self.leaves.values
        labels, shares = np.zeros(len(values), np.int32), np.zeros(len(values))
        counts = np.diff(clusters.starts, append=len(clusters.leaves))
        labels[clusters.leaves], shares[clusters.leaves] = np.arange(len(counts)).repeat(counts), clusters.shares
        return self._with_ancestors(partition_means(MemoryBlocks(values, shares), labels, len(counts)))

    def _by_lines(self, lines: Array) -> Array:
        clusters, formula = self._clusters, self.linkage.formula
        if formula in (SINGLE, COMPLETE):
            gaps = (np.minimum if formula == SINGLE else np.maximum).reduceat(lines, clusters.starts, axis=1)
        elif formula == MEAN:
            gaps = np.add.reduceat(lines * clusters.shares, clusters.starts, axis=1)
        else:  # the mean squared distance to a cluster's rows is that to its centre, plus its spread
            gaps = np.add.reduceat(lines * lines * clusters.shares, clusters.starts, axis=1) - clusters.spreads
        return self._choose(self._with_ancestors(gaps.T).T)

    def _choose(self, gaps: Array) -> Array:
        numbers = self._clusters.numbers
        if not self.from_the_top:
            gaps = gaps * ward_factor(1, self._clusters.weights) if self.linkage.formula == WARD else gaps
            by_number = np.argsort(numbers)
            return numbers[by_number][gaps[:, by_number].argmin(axis=1)]
        reached = np.full(len(gaps), gaps.shape[1] - 1)
        for node, (left, right) in reversed(list(enumerate(self._splits, len(numbers)))):
            here = reached == node
            reached[here] = np.where(gaps[here, left] <= gaps[here, right], left, right)
        return numbers[reached]

    def _with_ancestors(self, means: Array) -> Array:
        """One line for each cluster, and then its weighted mean for each split above them."""
        if not self._splits:
            return means
        lines, weights = list(means), self._clusters.weights.tolist()
        for left, right in self._splits:
            weights.append(weights[left] + weights[right])
            lines.append(lines[left] + (lines[right] - lines[left]) * (weights[right] / weights[-1]))
        return np.array(lines)


def _by_blocks(pairs: Pairs, coordinates: Array, choose: Callable[[Array], Array], n_threads: int) -> Array:
    from_new = pairs._replace(values=flat(coordinates))
    return np.concatenate(map_lines(from_new, np.arange(len(coordinates)), lambda _, lines: choose(lines), n_threads))


@kernel
def _weigh(layout: Layout, linkage: Linkage, nodes: _Nodes) -> None:
    weights, shares, spreads = nodes
    n_leaves = len(layout.heights) + 1
    for fusion in range(n_leaves - 1):
        left, right, node = layout.children[fusion, 0], layout.children[fusion, 1], n_leaves + fusion
        weights[node] = weights[left] + weights[right]
        are_both = weights[left] > 0 and weights[right] > 0
        between = layout.heights[fusion] ** 2
        if are_both and linkage.formula == WARD:
            between /= ward_factor(weights[left], weights[right])
        share = _share(linkage, weights, right, left)
        spreads[node] = (1 - share) * spreads[left] + share * spreads[right] + share * (1 - share) * between
    for fusion in range(n_leaves - 2, -1, -1):
        left, right, node = layout.children[fusion, 0], layout.children[fusion, 1], n_leaves + fusion
        if shares[node]:
            shares[left] = shares[node] * _share(linkage, weights, left, right)
            shares[right] = shares[node] * _share(linkage, weights, right, left)


@inline
def _share(linkage: Linkage, weights: Array, part: int, other: int) -> float:
    if not weights[part] or not weights[other]:
        return 1.0 if weights[part] else 0.0
    return 0.5 if linkage.halves else weights[part] / (weights[part] + weights[other])
