"""The state of an agglomeration: the clusters so far, what each knows of its nearest, and the fusions made.

A cluster goes by the number of the leaf that holds its first row. Ties go to the first row, as in R.
"""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from covey import progress
from covey.compute.jit import inline, kernel, kernel_method
from covey.compute.pool import run_all
from covey.compute.rows import Array
from covey.hierarchy.linkages import Linkage

NONE = -1
UNKNOWN = float(np.finfo(np.float64).max)  # beyond every dissimilarity, and short of the infinity of empty places

_CLUSTER = np.dtype(
    [
        ("row", np.intp),
        ("weight", np.float64),  # 0 once it is absorbed
        ("spread", np.float64),  # mean squared distance of its rows from its centre, where the linkage uses that
        ("group", np.intp),  # a search passes over the clusters of its own group
        ("neighbour", np.intp),
        ("gap", np.float64),  # to the neighbour
        ("searched", np.intp),  # how many fusions had been made by then
        ("changed", np.intp),
    ]
)
_MEMBER = np.dtype([("next", np.intp), ("last", np.intp), ("count", np.intp), ("share", np.float64)])
_FUSION = np.dtype(
    [("kept", np.intp), ("absorbed", np.intp), ("height", np.float64), ("share", np.float64), ("weight", np.float64)]
)

# Work is counted in multiply-adds, of which a core does about 10¹¹ a second.
_LEAST_WORK = 2e7
MOST_WORK = 1e10  # more would keep Ctrl-C waiting


class Forest(NamedTuple):
    formula: int
    halves: bool
    clusters: Array
    members: Array  # each cluster's leaves as a linked list; empty if no dissimilarity is taken from the leaves
    fusions: Array
    made: Array  # one number: the fusions so far

    @property
    def n_left(self) -> int:
        return len(self.clusters) - int(self.made[0])

    def among(self, clusters: Array) -> Array:
        """Those of `clusters` that have not been absorbed."""
        return clusters[self.clusters["weight"][clusters] > 0]

    def report(self) -> None:
        progress.step(f"{self.n_left:,} clusters left")


class Space(Protocol):
    """A way to find a cluster's nearest neighbour."""

    @kernel_method
    def search(self, forest: Forest, clusters: Array) -> None:
        """`offer` each of `clusters` every cluster of another group that may be within its gap."""

    @kernel_method
    def join(self, forest: Forest, kept: int, absorbed: int, height: float) -> None:
        """Call `record_fusion`, and follow it."""

    def for_thread(self) -> Self:
        """With working memory of its own."""

    def search_work(self, forest: Forest) -> float:
        """About how many multiply-adds one search is worth."""


def new_forest(linkage: Linkage, rows: Array, weights: Array, *, with_members: bool) -> Forest:
    members = np.empty(len(rows) * with_members, _MEMBER)
    fusions = np.empty(len(rows) - 1, _FUSION)
    forest = Forest(*linkage, np.zeros(len(rows), _CLUSTER), members, fusions, np.zeros(1, np.intp))
    _plant(forest, rows, weights)
    return forest


def in_parts(space: Space, forest: Forest, clusters: Array, search: Any, n_threads: int, *more: Any) -> None:
    """Call the kernel `search(space, forest, part, *more)` on parts of `clusters`, in parallel."""
    work = len(clusters) * space.search_work(forest)
    n_parts = max(1.0, min(4 * n_threads, work / _LEAST_WORK), work / MOST_WORK)
    step = -(-len(clusters) // int(n_parts) // 16) * 16 or 1

    def run(first: int) -> None:
        progress.step(f"{forest.n_left:,} clusters left", f"neighbour {first:,} of {len(clusters):,}")
        search(space.for_thread(), forest, clusters[first : first + step], *more)

    run_all(run, range(0, len(clusters), step), n_threads)


@inline
def offer(forest: Forest, cluster: int, other: int, gap: float) -> None:
    own = forest.clusters[cluster]
    if gap < own.gap or (
        gap == own.gap and (own.neighbour == NONE or forest.clusters[other].row < forest.clusters[own.neighbour].row)
    ):
        own.neighbour, own.gap = other, gap


@inline
def is_stale(forest: Forest, cluster: int) -> bool:
    """Whether the cluster or its neighbour has changed since its last search."""
    own = forest.clusters[cluster]
    return own.searched < own.changed or own.searched < forest.clusters[own.neighbour].changed


@inline
def in_row_order(forest: Forest, cluster: int, other: int) -> tuple[int, int]:
    return (cluster, other) if forest.clusters[cluster].row < forest.clusters[other].row else (other, cluster)


@inline
def comes_first(forest: Forest, cluster: int, rival: int) -> bool:
    """Whether the cluster and its neighbour are nearer than the rival and its, or as near and in earlier rows."""
    own, other = forest.clusters[cluster], forest.clusters[rival]
    if own.gap != other.gap or own.gap == np.inf:
        return own.gap < other.gap
    own_end, other_end = forest.clusters[own.neighbour].row, forest.clusters[other.neighbour].row
    own_first, other_first = min(own.row, own_end), min(other.row, other_end)
    return own_first < other_first or (own_first == other_first and own.row + own_end < other.row + other_end)


@inline
def record_fusion(forest: Forest, kept: int, absorbed: int, height: float) -> float:
    """Returns the absorbed cluster's share of the new one."""
    left, right, fusion = forest.clusters[kept], forest.clusters[absorbed], forest.fusions[forest.made[0]]
    weight = left.weight + right.weight
    share = 0.5 if forest.halves else right.weight / weight
    fusion.kept, fusion.absorbed, fusion.height, fusion.share, fusion.weight = kept, absorbed, height, share, weight
    if len(forest.members):
        _scale_shares(forest.members, kept, 0.5 if forest.halves else left.weight / weight)
        _scale_shares(forest.members, absorbed, share)
        head, tail = forest.members[kept], forest.members[absorbed]
        forest.members[head.last].next, head.last, head.count = absorbed, tail.last, head.count + tail.count
    forest.made[0] += 1
    left.weight, right.weight = weight, 0
    left.changed = right.changed = forest.made[0]
    return share


@inline
def _scale_shares(members: Array, leaf: int, factor: float) -> None:
    while leaf != NONE:
        members[leaf].share *= factor
        leaf = members[leaf].next


@kernel
def _plant(forest: Forest, rows: Array, weights: Array) -> None:
    for leaf in range(len(rows)):
        cluster = forest.clusters[leaf]
        cluster.row, cluster.weight, cluster.group = rows[leaf], weights[rows[leaf]], leaf
        cluster.neighbour = cluster.searched = NONE
    for leaf in range(len(forest.members)):
        member = forest.members[leaf]
        member.next, member.last, member.count, member.share = NONE, leaf, 1, 1
