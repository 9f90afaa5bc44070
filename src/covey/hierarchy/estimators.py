"""The two estimators that build a tree and cut it: parameters, input checks and fitted attributes."""

import copy
import warnings
from abc import abstractmethod
from functools import partial
from numbers import Integral
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from covey.blocks import Stream, StreamedBlocks, streamed
from covey.blocks.lazy import row_by_row, without_streams
from covey.compute.pool import thread_count
from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import Estimator, Header, blocks_of, require_choice, require_count, require_number
from covey.hierarchy.agglomerative import agglomerate
from covey.hierarchy.bisecting import bisecting_tree
from covey.hierarchy.description import describe, tie_note
from covey.hierarchy.gower import GowerCoding
from covey.hierarchy.linkages import LINKAGES, Linkage, linkage_named
from covey.hierarchy.metrics import Leaves, in_words, leaves_of_table, metric_named
from covey.hierarchy.micro import clusters_of, compress
from covey.hierarchy.newcomers import Gate
from covey.hierarchy.precomputed import as_given_lines
from covey.hierarchy.splinter import splinter_tree
from covey.hierarchy.tree import Tree, require_cut
from covey.kmeans.lloyd import too_few_rows
from covey.summary import Summary
from covey.tables.arrays import as_weights


class TreeClusterer(ClusterMixin, Estimator):
    n_clusters: int | None
    distance_threshold: float | None
    metric: str
    _is_divisive: bool

    tree_: Tree
    labels_: Any
    n_clusters_: int
    n_leaves_: int
    children_: Array
    distances_: Array
    _compressed: Array | Stream | None = None  # with micro-clusters: the leaf of each row, or the stream of the rows

    @row_by_row
    def predict(self, X: Any) -> Any:
        """The cluster of each new row. With "precomputed", X holds their dissimilarities to the fitted rows."""
        check_is_fitted(self)
        if header := Header.of(X):
            self._check_columns(X, header, reset=False)
        if self.tree_.is_approximate:
            return clusters_of(self.micro_centers_, self.tree_.cut(self.n_clusters_), self.n_jobs, X)
        if self._leaves.are_given:
            return self._gate.admit_given(as_given_lines(X))
        return self._gate.admit(self._leaves.coordinates_of(X), thread_count(self.n_jobs))

    @property
    def micro_centers_(self) -> Array:
        if not self.tree_.is_approximate:
            raise AttributeError("Only a fit with n_micro_clusters has micro_centers_.")
        return self._leaves.values

    def recut(self, n_clusters: int | None = None, *, distance_threshold: float | None = None) -> Self:
        """A fitted copy with another cut of the same tree."""
        check_is_fitted(self)
        other = copy.copy(self).set_params(n_clusters=n_clusters, distance_threshold=distance_threshold)
        if self._compressed is not None:
            other._compressed = self._compressed  # a copy leaves out a stream
        other._require_cut(self.n_leaves_, self.tree_.weights)
        other._cut_as_asked()
        return other

    def _labels_at(self, n_clusters: int) -> Any:
        """The labels of another cut of the same tree."""
        by_leaf = self.tree_.cut(n_clusters)
        if isinstance(self._compressed, Stream):
            return self._compressed.lazily(partial(clusters_of, self.micro_centers_, by_leaf, self.n_jobs), ["cluster"])
        return by_leaf if self._compressed is None else by_leaf[self._compressed]

    def summary(self, *, noun: str = "row") -> Summary:
        """The tables "clusters" and "fusions", and notes on ties, inversions and trailing. `noun` names a leaf."""
        check_is_fitted(self)
        return describe(
            self.tree_, self.n_clusters_, self._title, is_single=self._rule == LINKAGES["single"], noun=noun
        )

    @abstractmethod
    def _method(self, method: str, metric: str) -> tuple[Linkage, str]:
        """How a row is measured to a cluster, and what the method is called."""

    @abstractmethod
    def _build(self, leaves: Leaves, rule: Linkage, weights: Array | None, n_threads: int) -> Array:
        """The linkage matrix."""

    def _fit(self, X: Any, method: str, sample_weight: Any) -> Self:
        if isinstance(streamed(X), Stream):
            raise InputError(
                "An exact tree needs all the rows in memory; for an approximate one, "
                "use AgglomerativeClustering with n_micro_clusters."
            )
        metric, n_threads = metric_named(self.metric), thread_count(self.n_jobs)
        (rule, _), leaves = self._method(method, metric), leaves_of_table(X, metric, sample_weight)
        weights = as_weights(sample_weight, leaves.count)
        self._require_cut(leaves.count, weights)
        matrix = self._build(leaves, rule, weights, n_threads)

        self._check_columns(X, Header.of(X) or Header(None, leaves.count), reset=True)  # or a condensed vector
        names = _row_names(X, leaves.count)
        tree = Tree(matrix, names=names, weights=1 if weights is None else weights, metric=metric)
        # Given dissimilarities are too large to keep.
        self._keep(tree, method, None if leaves.are_given else leaves.values, leaves.coding)
        self._cut_as_asked()
        return self

    def _keep(self, tree: Tree, method: str, coordinates: Array | None, coding: GowerCoding | None) -> None:
        self.__dict__.pop("_compressed", None)
        self.tree_, self.n_leaves_, self._fitted_method = tree, tree.n_leaves, method
        self.children_, self.distances_ = tree.layout.children.copy(), tree.heights.copy()
        self._leaves = Leaves.for_new_rows(tree.metric, coordinates, tree.n_leaves, coding)
        self._rule, name = self._method(method, tree.metric)
        self._title = f"{name} on {in_words(tree.metric)}"

    def _require_cut(self, n_rows: int, weights: Array | None) -> None:
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise InputError("Give either n_clusters or distance_threshold, and set the other to None.")
        if self.n_clusters is None:
            require_number("distance_threshold", self.distance_threshold)
        else:
            require_cut(self.n_clusters, n_rows if weights is None else int(np.count_nonzero(weights)))

    def _cut(self, n_clusters: int) -> None:
        self.n_clusters_ = n_clusters
        if not self.tree_.is_approximate:
            self._gate = Gate(self.tree_, n_clusters, self._leaves, self._rule, from_the_top=self._is_divisive)
        if not self.tree_.is_approximate or self._compressed is not None:  # a saved model does not keep a stream
            self.labels_ = self._labels_at(n_clusters)

    def _cut_as_asked(self) -> None:
        tree = self.tree_
        self._cut(int(self.n_clusters or 1 + np.count_nonzero(tree.layout.peaks >= self.distance_threshold)))
        if self.n_clusters_ > 1 and not tree.heights[1 - self.n_clusters_]:
            warnings.warn(tie_note(tree, self.n_clusters_), stacklevel=4)

    def __getstate__(self) -> dict[str, Any]:
        return without_streams(super().__getstate__())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = tags.input_tags.string = self.metric == "gower"
        return tags


class AgglomerativeClustering(TreeClusterer):
    """Fuses the two least dissimilar clusters until one is left, and cuts that tree.

    Clusters are numbered from the largest down. A new row goes to the cluster that the linkage would fuse it with.

    Parameters
    ----------
    n_clusters : int, or None with a `distance_threshold`
    linkage : "ward", "single", "complete", "average", "weighted", "centroid" or "median"
    metric : one of those of `dissimilarities`, or "precomputed"
    distance_threshold : float or None
        As in scikit-learn, fusions at or above this height are not made.
    n_micro_clusters : int or None
        Compress the rows to this many weighted centres, and build the tree on those. It is then approximate, and
        takes any number of Euclidean rows, also from a scan or a Dask collection.
    n_jobs : int or None
        Threads. None takes the CPUs that the process may use, at most OMP_NUM_THREADS.

    Attributes
    ----------
    labels_, n_clusters_, n_leaves_, children_, distances_, n_features_in_, feature_names_in_ : as in scikit-learn
    tree_ : the whole `Tree`
    micro_centers_ : with `n_micro_clusters`, the leaves; their weights are those of `tree_`
    """

    _is_divisive = False

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        linkage: str = "ward",
        metric: str = "euclidean",
        distance_threshold: float | None = None,
        n_micro_clusters: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.metric = metric
        self.distance_threshold = distance_threshold
        self.n_micro_clusters = n_micro_clusters
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Build the tree of the rows of `X`. A weight counts its row that many times."""
        if self.n_micro_clusters is None:
            return self._fit(X, self.linkage, sample_weight)
        count, metric = require_count("n_micro_clusters", self.n_micro_clusters), metric_named(self.metric)
        if metric != "euclidean":
            raise InputError(f"Micro-clusters need centres, and so Euclidean rows, not the metric {metric!r}.")
        rule, blocks = linkage_named(self.linkage, metric), blocks_of(X, sample_weight, count, self.n_jobs)
        if count < max(2, self.n_clusters if isinstance(self.n_clusters, Integral) else 2):
            raise InputError(f"n_micro_clusters must be at least 2, and at least n_clusters, not {count}.")
        self._require_cut(blocks.n_counted, None)
        micro = compress(blocks, count)
        if len(micro.centres) < max(2, self.n_clusters or 0):
            raise too_few_rows(max(2, self.n_clusters or 0), len(micro.centres))
        leaves = leaves_of_table(micro.centres.astype(np.float64), metric, micro.sizes)
        matrix = self._build(leaves, rule, micro.sizes, thread_count(self.n_jobs))

        stream = blocks.stream.without_fields() if isinstance(blocks, StreamedBlocks) else None
        self._check_columns(X, blocks, reset=True)
        self._keep(Tree(matrix, weights=micro.sizes, is_approximate=True), self.linkage, leaves.values, None)
        self._compressed = micro.labels if stream is None else stream
        self._cut_as_asked()
        return self

    def _method(self, method: str, metric: str) -> tuple[Linkage, str]:
        return linkage_named(method, metric), f"{method.title()} linkage"

    def _build(self, leaves: Leaves, rule: Linkage, weights: Array | None, n_threads: int) -> Array:
        return agglomerate(leaves, rule, weights, n_threads)


class DivisiveClustering(TreeClusterer):
    """Splits the rows from the top down, and cuts that tree. A new row goes to the nearer side of each split.

    Parameters
    ----------
    method : "diana" or "kmeans"
        R's DIANA, for up to 100,000 rows; or bisecting k-means, for any number of Euclidean rows.
    n_clusters, metric, distance_threshold, n_jobs : as in `AgglomerativeClustering`

    Attributes
    ----------
    divisive_coefficient_ : near 1 if rows stay in clusters that are small beside the whole; R's `dc`
    The others are those of `AgglomerativeClustering`.
    """

    _is_divisive = True

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        method: str = "diana",
        metric: str = "euclidean",
        distance_threshold: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.metric = metric
        self.distance_threshold = distance_threshold
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the tree of the rows of `X`."""
        return self._fit(X, self.method, None)

    @property
    def divisive_coefficient_(self) -> float:
        return self.tree_.coefficient

    def _method(self, method: str, metric: str) -> tuple[Linkage, str]:
        require_choice("method", method, ("diana", "kmeans"))
        if method == "diana":
            return LINKAGES["average"], "DIANA"
        if metric != "euclidean":
            raise InputError(f"Bisecting k-means needs centres, and so Euclidean rows, not the metric {metric!r}.")
        return LINKAGES["centroid"], "Bisecting k-means"

    def _build(self, leaves: Leaves, rule: Linkage, weights: Array | None, n_threads: int) -> Array:
        return splinter_tree(leaves) if self.method == "diana" else bisecting_tree(leaves.values, n_threads)


def _row_names(X: Any, n_leaves: int) -> list[Any] | None:
    """A pandas index that says more than the position."""
    if nw.dependencies.is_pandas_dataframe(X) and not np.array_equal(X.index, np.arange(n_leaves)):
        return list(X.index)
    return None
