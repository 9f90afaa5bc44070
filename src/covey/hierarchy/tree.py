"""What can be asked of a finished tree."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from covey.compute.pool import thread_count
from covey.compute.rows import Array
from covey.errors import InputError, TooFewRowsError
from covey.estimator import require_count, require_number
from covey.hierarchy.cophenetic import cophenetic_correlation, cophenetic_distances
from covey.hierarchy.layout import as_linkage_matrix, lay_out
from covey.hierarchy.metrics import as_leaves
from covey.hierarchy.newick import as_newick
from covey.tables.arrays import as_weights
from covey.text import counted, format_number


class Tree:
    """A hierarchy of clusters, from a linkage matrix in SciPy's format. NumPy and SciPy take it for that matrix.

    Leaves are the nodes 0 to n − 1, and fusion i, which is row i of the matrix, makes node n + i.

    Parameters
    ----------
    linkage_matrix : (n − 1) × 4 array
    names : one per leaf, for Newick text and pictures
    weights : one per leaf. With weights, a cut numbers its clusters from the heaviest down; without,
        in the order of their first rows, as R's `cutree` does.
    metric : what the tree was built with, and so the default of `cophenetic_correlation`
    is_approximate : whether the leaves are micro-clusters, each of which stands for many rows

    Attributes
    ----------
    linkage_matrix, n_leaves, names, weights, metric, is_approximate
    leaf_order : the leaves from left to right, as R and SciPy draw them
    layout : by fusion, `children` and `heights`; by node, `counts` of leaves and `starts` in `leaf_order`
    """

    def __init__(
        self,
        linkage_matrix: Any,
        *,
        names: Iterable[object] | None = None,
        weights: Any = None,
        metric: str = "euclidean",
        is_approximate: bool = False,
    ) -> None:
        self.metric, self.is_approximate = metric, is_approximate
        self.linkage_matrix = as_linkage_matrix(linkage_matrix)
        self.layout = lay_out(self.linkage_matrix)
        self.n_leaves = len(self.linkage_matrix) + 1
        self.names = None if names is None else self.leaf_names(names)
        self.weights = as_weights(weights, self.n_leaves)
        self.leaf_order = np.empty(self.n_leaves, np.intp)
        self.leaf_order[self.layout.starts[: self.n_leaves]] = np.arange(self.n_leaves)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.linkage_matrix, dtype, copy=copy)

    def __repr__(self) -> str:
        leaves = "micro-clusters, approximate" if self.is_approximate else "leaves"
        return f"Tree({self.n_leaves:,} {leaves}, height {format_number(self.layout.peaks[-1])})"

    @property
    def heights(self) -> Array:
        """Of the fusions, in their order."""
        return self.linkage_matrix[:, 2]

    @property
    def inversions(self) -> Array:
        """The fusions that are lower than one of the two clusters that they join."""
        by_node = np.append(np.zeros(self.n_leaves), self.layout.heights)
        return np.flatnonzero(self.layout.heights < np.maximum(*by_node[self.layout.children.T]))

    @property
    def coefficient(self) -> float:
        """R's agglomerative or divisive coefficient: the mean of 1 − a leaf's first height / the tree's height."""
        first_heights, top = self.layout.heights[self.layout.parents[: self.n_leaves]], self.layout.peaks[-1]
        return float(1 - np.average(first_heights, weights=self.weights) / top) if top else 0.0

    def cut(self, n_clusters: int | None = None, *, height: float | None = None) -> Array:
        """A cluster number for each leaf.

        `n_clusters` undoes the last n_clusters − 1 fusions. `height` keeps each fusion that is at most that high,
        and has none higher under it.
        """
        nodes = self.cut_nodes(n_clusters, height=height)
        numbers = np.argsort(self.layout.starts[nodes])
        return numbers.repeat(self.layout.counts[nodes[numbers]])[self.layout.starts[: self.n_leaves]]

    def cut_nodes(self, n_clusters: int | None = None, *, height: float | None = None) -> Array:
        """The node at the top of each cluster of a cut, by cluster number."""
        is_split = np.append(np.zeros(self.n_leaves, bool), self._undone(n_clusters, height))
        nodes = self.layout.children[is_split[self.n_leaves :]].ravel()
        nodes = nodes[~is_split[nodes]] if len(nodes) else np.array([len(is_split) - 1])
        nodes = nodes[np.argsort(self.layout.starts[nodes])]
        starts = self.layout.starts[nodes]
        keys = [np.minimum.reduceat(self.leaf_order, starts)]
        if self.weights is not None:
            keys.append(-np.add.reduceat(self.weights[self.leaf_order], starts))
        return nodes[np.lexsort(keys)]

    def cophenetic_distances(self, *, n_jobs: int | None = None) -> Array:
        """For each pair of leaves, the height at which they meet, as a condensed vector."""
        return cophenetic_distances(self.layout, thread_count(n_jobs))

    def cophenetic_correlation(self, X: Any, metric: str | None = None, *, n_jobs: int | None = None) -> float:
        """How well the heights keep the dissimilarities of `X`, given as to `linkage`. NaN if either are all equal."""
        leaves = as_leaves(X, metric or self.metric, self.weights)
        if leaves.count != self.n_leaves:
            raise InputError(f"X has {counted(leaves.count, 'row')}, but the tree has {self.n_leaves:,} leaves.")
        weights = np.ones(self.n_leaves) if self.weights is None else self.weights[self.leaf_order] / self.weights.max()
        return cophenetic_correlation(self.layout, leaves.paired_with(self.leaf_order), weights, thread_count(n_jobs))

    def newick(self, names: Iterable[object] | None = None) -> str:
        """The tree in Newick format. A branch is as long as the difference in height between its ends."""
        return as_newick(self.layout, self.leaf_names(names))

    def leaf_names(self, names: Iterable[object] | None = None) -> list[str]:
        """The given names as text; or the tree's own; or the leaves' numbers."""
        texts = [str(name) for name in (self.names or range(self.n_leaves) if names is None else names)]
        if len(texts) != self.n_leaves:
            raise InputError(f"The tree has {self.n_leaves:,} leaves, but {counted(len(texts), 'name')} were given.")
        return texts

    def _undone(self, n_clusters: int | None, height: float | None) -> Array:
        if (n_clusters is None) == (height is None):
            raise InputError("A cut needs either n_clusters or height, and not both.")
        if n_clusters is None:
            return self.layout.peaks > require_number("height", height)
        return np.arange(self.n_leaves - 1, 0, -1) < require_cut(n_clusters, self.n_leaves)


def require_cut(n_clusters: Any, n_leaves: int) -> int:
    if require_count("n_clusters", n_clusters) > n_leaves:
        raise TooFewRowsError(f"Cannot make {n_clusters:,} clusters from only {counted(n_leaves, 'row')}.")
    return int(n_clusters)
