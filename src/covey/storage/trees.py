"""The records of a tree, and of the estimators that cut one."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np

from covey.compute.rows import Array
from covey.hierarchy.estimators import TreeClusterer
from covey.hierarchy.gower import GowerCoding, Range
from covey.hierarchy.metrics import metric_named
from covey.hierarchy.tree import Tree
from covey.storage.estimators import SavedEstimator
from covey.storage.fields import Count, Floats, require


@dataclass(frozen=True)
class SavedTree:
    """`Tree` checks these as it would a caller's."""

    linkage_matrix: Floats
    names: list[str] | None
    weights: Floats | None
    metric: str
    is_approximate: bool

    @classmethod
    def of(cls, tree: Tree) -> Self:
        return cls(tree.linkage_matrix, tree.names, tree.weights, tree.metric, tree.is_approximate)

    def restore(self, cls: type[Tree]) -> Tree:
        options = {name: value for name, value in vars(self).items() if name != "linkage_matrix"}
        return cls(self.linkage_matrix, **options)


@dataclass(frozen=True)
class _Range:
    low: float
    length: float


@dataclass(frozen=True)
class SavedCut(SavedEstimator):
    tree: Tree
    method: str  # that of the fit, whatever the parameters have been set to since
    n_clusters_: Count
    coordinates: Annotated[Floats, "rows", "columns"] | None  # none for given dissimilarities
    gower_columns: Annotated[list[_Range | list[str]], "columns"] | None
    leaf_of_row: Annotated[Array, "compressed rows", len] | None  # with micro-clusters, unless the rows were a stream

    @classmethod
    def _state(cls, model: TreeClusterer) -> dict[str, Any]:
        leaves = model._leaves
        return {
            "tree": model.tree_,
            "method": model._fitted_method,
            "leaf_of_row": model._compressed if isinstance(model._compressed, np.ndarray) else None,
            "coordinates": None if leaves.are_given else leaves.values,
            "gower_columns": leaves.coding
            and [_Range(c.low, c.length) if isinstance(c, Range) else c for c in leaves.coding.columns],
        }

    def _restore_state(self, model: TreeClusterer) -> None:
        tree, rows = self.tree, self.coordinates
        require(metric_named(tree.metric) == tree.metric, "its metric is unknown")
        require((rows is None) == (tree.metric == "precomputed"), "its rows do not suit its metric")
        require((self.gower_columns is None) != (tree.metric == "gower"), "its columns do not suit its metric")
        require(tree.n_leaves == (self.n_features_in_ if rows is None else len(rows)), "its rows are not its leaves")
        require(rows is None or tree.metric == "gower" or np.isfinite(rows).all(), "a row is not a point")
        require(tree.weights is not None and (tree.weights.all() or not model._is_divisive), "its leaves lack weights")
        coding = GowerCoding(list(map(_gower_column, self.gower_columns))) if self.gower_columns else None
        model._keep(tree, self.method, rows, coding)
        require(not tree.is_approximate or tree.metric == "euclidean", "its micro-clusters have no centres")
        if (leaves := self.leaf_of_row) is not None:
            are_leaves = leaves.dtype.kind == "i" and 0 <= leaves.min() <= leaves.max() < tree.n_leaves
            require(tree.is_approximate and are_leaves, "a row is in no micro-cluster")
            model._compressed = leaves
        model._cut(self.n_clusters_)


def _gower_column(column: _Range | list[str]) -> Range | list[str]:
    if isinstance(column, _Range):
        require(column.length != 0, "a column has no range")
        return Range(column.low, column.length)
    require(len(set(column)) == len(column), "a column has a level twice")
    return column
