"""Which cluster of a cut a new row belongs to, by the rule that built the tree."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.rows import Array
from covey.hierarchy.layout import Layout
from covey.hierarchy.linkages import COMPLETE, MEAN, SINGLE, WARD, Linkage, ward_factor
from covey.hierarchy.metrics import Leaves
from covey.hierarchy.pairs import SQUARED, Pairs, as_pairs, flat, map_lines
from covey.hierarchy.tree import Tree


class _Nodes(NamedTuple):
    weights: Array
    shares: Array  # of the cluster that the node is in
    spreads: Array  # mean squared distance from the centre, for a linkage that has centres


class Gate:
    """Takes a new row as a cluster of weight 1, and measures to each cluster of a cut as `linkage` does.

    The row joins the nearest. Or, if `from_the_top`, it goes to the nearer side of one split after another.
    """

    def __init__(self, tree: Tree, tops: Array, leaves: Leaves, linkage: Linkage, *, from_the_top: bool) -> None:
        assert tree.weights is not None
        self._leaves, self._formula = leaves, linkage.formula
        nodes = _Nodes(
            np.zeros(2 * tree.n_leaves - 1), np.zeros(2 * tree.n_leaves - 1), np.zeros(2 * tree.n_leaves - 1)
        )
        nodes.weights[: tree.n_leaves], nodes.shares[tops] = tree.weights, 1
        _weigh(tree.layout, linkage, nodes)

        # The clusters that have weight, from left to right, as runs of the leaves that have weight.
        numbers = np.argsort(tree.layout.starts[tops])
        self._numbers = numbers[nodes.weights[tops[numbers]] > 0]
        tops = tops[self._numbers]
        places = np.flatnonzero(tree.weights[tree.leaf_order])
        self._targets, self._starts = tree.leaf_order[places], np.searchsorted(places, tree.layout.starts[tops])
        self._shares, self._weights, self._spreads = (
            nodes.shares[self._targets],
            nodes.weights[tops],
            nodes.spreads[tops],
        )
        self._splits = _splits_above(tree, tops) if from_the_top else None

        self._centres = None
        if linkage.needs_centres and not leaves.are_given:
            rows = leaves.values.take(self._targets, axis=0)
            origins = rows[self._starts]
            rows -= origins.repeat(np.diff(self._starts, append=len(rows)), axis=0)
            rows *= self._shares[:, None]
            self._centres = self._with_ancestors(origins + np.add.reduceat(rows, self._starts))

    def admit(self, coordinates: Array, n_threads: int) -> Array:
        """The cluster number of each row."""
        if self._centres is None:
            return _by_blocks(self._leaves.paired_with(self._targets), coordinates, self._admit_by_lines, n_threads)
        pairs = as_pairs(SQUARED, self._centres, self._centres.shape[1], np.arange(len(self._centres)))
        return _by_blocks(pairs, coordinates, self._choose, n_threads)

    def admit_given(self, to_leaves: Array) -> Array:
        """The same, from each new row's dissimilarities to all the leaves."""
        return self._admit_by_lines(to_leaves[:, self._targets])

    def _admit_by_lines(self, lines: Array) -> Array:
        if self._formula in (SINGLE, COMPLETE):
            gaps = (np.minimum if self._formula == SINGLE else np.maximum).reduceat(lines, self._starts, axis=1)
        elif self._formula == MEAN:
            gaps = np.add.reduceat(lines * self._shares, self._starts, axis=1)
        else:  # the mean squared distance to a cluster's rows is that to its centre, plus its spread
            gaps = np.add.reduceat(lines * lines * self._shares, self._starts, axis=1) - self._spreads
        return self._choose(self._with_ancestors(gaps.T).T)

    def _choose(self, gaps: Array) -> Array:
        if self._splits is None:
            gaps = gaps * ward_factor(1, self._weights) if self._formula == WARD else gaps
            by_number = np.argsort(self._numbers)
            return self._numbers[by_number][gaps[:, by_number].argmin(axis=1)]
        reached = np.full(len(gaps), gaps.shape[1] - 1)
        for node, (left, right) in reversed(list(enumerate(self._splits, len(self._numbers)))):
            here = reached == node
            reached[here] = np.where(gaps[here, left] <= gaps[here, right], left, right)
        return self._numbers[reached]

    def _with_ancestors(self, means: Array) -> Array:
        """One line for each cluster, and then its weighted mean for each split above them."""
        if not self._splits:
            return means
        lines, weights = list(means), self._weights.tolist()
        for left, right in self._splits:
            weights.append(weights[left] + weights[right])
            lines.append(lines[left] + (lines[right] - lines[left]) * (weights[right] / weights[-1]))
        return np.array(lines)


def _by_blocks(pairs: Pairs, coordinates: Array, choose: Callable[[Array], Array], n_threads: int) -> Array:
    from_new = pairs._replace(values=flat(coordinates))
    return np.concatenate(map_lines(from_new, np.arange(len(coordinates)), lambda _, lines: choose(lines), n_threads))


def _splits_above(tree: Tree, tops: Array) -> list[tuple[int, int]]:
    """The last fusions, with the clusters numbered from 0 and each fusion after them."""
    n_made = tree.n_leaves - len(tops)
    numbers = {node: number for number, node in enumerate([*tops, *range(tree.n_leaves + n_made, 2 * tree.n_leaves)])}
    return [(numbers[left], numbers[right]) for left, right in tree.layout.children[n_made:]]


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
