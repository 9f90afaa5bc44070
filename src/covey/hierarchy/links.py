"""From links between rows to a linkage matrix. Every way of building a tree ends here."""

from typing import NamedTuple

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.rows import Array


class Links(NamedTuple):
    """Link i joins the cluster that holds row lefts[i] with the one that holds row rights[i]."""

    lefts: Array
    rights: Array
    heights: Array

    def in_order(self, ties: Array | None = None) -> Links:
        """By height, then by `ties`, then as they stand."""
        order = np.argsort(self.heights)
        ordered = self.heights[order]
        if (is_tied := ordered[1:] == ordered[:-1]).any():
            places = np.flatnonzero(np.append(is_tied, False) | np.append(False, is_tied))
            tied = np.sort(order[places])
            order[places] = tied[np.lexsort([key[tied] for key in (ties, self.heights) if key is not None])]
        return Links(self.lefts[order], self.rights[order], ordered)


def in_textbook_order(links: Links, n_rows: int) -> Links:
    """Sort the fusions of a reducible linkage. Each names its clusters' first rows, the earlier on the left."""
    ties = links.lefts * n_rows + links.rights  # R's order: by the earlier row, then by the later
    _keep_above_parts(links, ties, np.full(n_rows, -1))
    return links.in_order(ties)


def spanning_order(links: Links, n_rows: int) -> Links:
    """Sort the links of a spanning tree. At one height, the cluster with the first row grows first."""
    links = links.in_order()
    if (links.heights[1:] > links.heights[:-1]).all():
        return links
    ties = np.empty(len(links.heights), np.intp)
    _rank_ties(links, np.arange(n_rows), ties)
    return links.in_order(ties)


def linkage_matrix(links: Links) -> Array:
    """SciPy's format, from the n − 1 links of a tree in their final order."""
    matrix = np.empty((len(links.heights), 4))
    matrix[:, 2] = links.heights
    _number_nodes(links, np.arange(2 * len(matrix) + 1), matrix)
    return matrix


@inline
def find_root(parents: Array, node: int) -> int:
    while parents[np.uintp(node)] != node:
        grandparent = parents[np.uintp(parents[np.uintp(node)])]
        parents[np.uintp(node)], node = grandparent, grandparent
    return node


@kernel
def _keep_above_parts(links: Links, ties: Array, latest: Array) -> None:
    """Rounding can leave a fusion a hair lower than one of its parts, and it would then be sorted before it."""
    heights = links.heights
    for link in range(len(heights)):
        for part in (latest[links.lefts[link]], latest[links.rights[link]]):
            if part >= 0 and (heights[part], ties[part]) > (heights[link], ties[link]):
                heights[link], ties[link] = heights[part], ties[part]
        latest[links.lefts[link]] = link


@kernel
def _rank_ties(links: Links, first_rows: Array, ties: Array) -> None:
    """By the first row of the cluster that a height ends with, then by that of the later cluster that a link joins."""
    lefts, rights, heights = links
    start = 0
    for stop in range(1, len(heights) + 1):
        if stop == len(heights) or heights[stop] > heights[start]:
            for link in range(start, stop):
                ties[link] = max(find_root(first_rows, lefts[link]), find_root(first_rows, rights[link]))
            for link in range(start, stop):
                left, right = find_root(first_rows, lefts[link]), find_root(first_rows, rights[link])
                first_rows[max(left, right)] = min(left, right)
            for link in range(start, stop):
                ties[link] += find_root(first_rows, lefts[link]) * len(first_rows)
            start = stop


@kernel
def _number_nodes(links: Links, parents: Array, matrix: Array) -> None:
    n_rows = len(matrix) + 1
    for link in range(len(matrix)):
        left, right = find_root(parents, links.lefts[link]), find_root(parents, links.rights[link])
        parents[left] = parents[right] = n_rows + link
        count = 0.0
        for node in (left, right):
            count += 1 if node < n_rows else matrix[node - n_rows, 3]
        matrix[link, 0], matrix[link, 1], matrix[link, 3] = min(left, right), max(left, right), count
