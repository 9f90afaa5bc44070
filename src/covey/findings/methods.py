"""The clustering methods of an analysis, as functions of the rows and the number of segments."""

from collections.abc import Callable
from typing import Any

import numpy as np

from covey.blocks import MemoryBlocks
from covey.compute.rows import Array
from covey.hierarchy import Tree, linkage
from covey.hierarchy.linkages import LINKAGES
from covey.kmeans import KMeans
from covey.kmeans.assignment import nearest_centres
from covey.kmeans.lloyd import too_few_rows
from covey.validation.clusterers import Clusterer, quick_kmeans
from covey.validation.groups import smallest_group

METHODS = ("kmeans", *LINKAGES)
MOST_STEPS = 1000


class TreeCutter:
    """Cuts a tree deep enough to get the wanted number of sizeable branches, so that no outlier is a segment.

    The rows of the twigs that fall off join the segment of the nearest other row.
    """

    def __init__(self, method: str) -> None:
        self._method = method
        self._last: tuple[Any, Tree] | None = None

    def tree(self, rows: Array) -> Tree:
        if self._last is None or self._last[0] is not rows:
            self._last = rows, Tree(linkage(rows, self._method))
        return self._last[1]

    def depth(self, rows: Array, count: int) -> int:
        """Into how many branches, of any size, the tree is cut."""
        tree, least = self.tree(rows), min(smallest_group(len(rows)), len(rows) // (2 * count)) or 1
        smaller_sides = np.where(tree.heights > 0, tree.layout.counts[tree.layout.children].min(axis=1), 0)[::-1]
        if (n_distinct := 1 + int(np.count_nonzero(smaller_sides))) < count:
            raise too_few_rows(count, n_distinct)
        least = min(least, np.sort(smaller_sides)[1 - count])
        return 2 + int(np.flatnonzero(smaller_sides >= least)[count - 2])

    def __call__(self, rows: Array, count: int) -> Array:
        branches = self.tree(rows).cut(self.depth(rows, count))
        numbers = np.argsort(np.argsort(-np.bincount(branches), kind="stable"))
        labels = numbers[branches]
        if (is_twig := labels >= count).any():
            blocks = MemoryBlocks(rows[is_twig], width=len(rows))
            labels[is_twig] = labels[~is_twig][nearest_centres(blocks, rows[~is_twig])]
        return labels


def continuing(centres: Array, segments: Array) -> Callable[[Array, int], Array]:
    """K-means that goes on from the centres of some parts, and labels rows by the parts' `segments`."""
    return lambda rows, _: segments[KMeans(len(centres), init=centres, max_iter=MOST_STEPS, tol=1e-6).fit_predict(rows)]


def clusterer_for(method: str, seed: int) -> Clusterer:
    return quick_kmeans(seed) if method == "kmeans" else TreeCutter(method)
