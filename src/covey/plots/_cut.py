"""From an estimator, a tree or a linkage matrix to the tree and the cut that a picture shows."""

from typing import Any, NamedTuple

import numpy as np

from covey.compute.rows import Array
from covey.hierarchy import Tree
from covey.plots._arguments import require_fitted


class Cut(NamedTuple):
    clusters: Array  # The cluster number at each place in the leaf order.
    sizes: Array  # In leaves, by cluster number.
    is_undone: Array  # By fusion.
    line: float | None  # The height to mark, if any.
    is_level: bool  # Whether the line has every undone fusion over it, and every other one under it.


def tree_and_cut(given: Any, n_clusters: int | None = None, height: float | None = None) -> tuple[Tree, Cut | None]:
    """The cut is the one asked for, or else the estimator's own."""
    line = height
    if hasattr(given, "fit") or hasattr(given, "tree_"):
        require_fitted(given, "tree_", "hierarchical clustering")
        if n_clusters is None and height is None:
            # By count even where there is a threshold, since that is how the estimator's labels are defined.
            n_clusters, line = given.n_clusters_, getattr(given, "distance_threshold", None)
        given = given.tree_
    tree = given if isinstance(given, Tree) else Tree(given)
    if n_clusters is None and height is None:
        return tree, None
    return tree, _describe(tree, tree.cut_nodes(n_clusters, height=height), line)


def _describe(tree: Tree, nodes: Array, line: float | None) -> Cut:
    layout = tree.layout
    sizes, numbers = layout.counts[nodes], np.argsort(layout.starts[nodes])
    clusters = numbers.repeat(sizes[numbers])
    starts, counts = layout.starts[tree.n_leaves :], layout.counts[tree.n_leaves :]
    is_undone = clusters[starts] != clusters[starts + counts - 1]
    under = float(layout.heights.max(where=~is_undone, initial=0))
    over = float(layout.heights.min(where=is_undone, initial=np.inf))
    if line is not None:
        return Cut(clusters, sizes, is_undone, float(line), under <= line <= over)
    middle = (under + over) / 2 if under < over < np.inf else None
    return Cut(clusters, sizes, is_undone, middle, under < over)
