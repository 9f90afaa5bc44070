"""Three orders in which to fuse clusters. Each gives the tree of the textbook rule, "fuse the closest pair".

Rounds and the chain need a reducible linkage: one in which a fusion brings no cluster nearer to a third.
Then two clusters that are each other's nearest stay so, and can be fused at once.
"""

from typing import NamedTuple

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.rows import Array
from covey.hierarchy.forest import (
    MOST_WORK,
    NONE,
    UNKNOWN,
    Forest,
    Space,
    comes_first,
    in_parts,
    in_row_order,
    is_stale,
)

_FEW = 256  # clusters, for which a round costs more in calls than it saves
_POOR_ROUND = 31 / 32  # of the clusters are left after it


class _Chain(NamedTuple):
    links: Array  # each cluster's nearest is the next
    is_link: Array
    length: Array  # one number


def merge_reducible(space: Space, forest: Forest, n_threads: int) -> None:
    """Each pass through the loop takes away a fixed share of the clusters, so the whole is O(n²) on any input."""
    clusters = np.arange(len(forest.clusters))
    while (before := len(clusters)) > _FEW:
        clusters = merge_round(space, forest, clusters, n_threads)
        if len(clusters) > _POOR_ROUND * before:
            merge_along_chain(space, forest, len(clusters) * 2 // 3)
            clusters = forest.among(clusters)
    merge_along_chain(space, forest, 1)


def merge_round(space: Space, forest: Forest, clusters: Array, n_threads: int) -> Array:
    """Search in parallel, fuse all mutual neighbours, and return those of `clusters` that are left."""
    stale = np.empty_like(clusters)
    search_all(space, forest, stale[: _list_stale(forest, clusters, stale)], n_threads)
    return clusters[: _fuse_mutual(space, forest, clusters)]


def merge_along_chain(space: Space, forest: Forest, goal: int) -> None:
    """Follow nearest neighbours until two are mutual. That takes at most three searches for each fusion."""
    n_leaves = len(forest.clusters)
    chain = _Chain(np.empty(n_leaves, np.intp), np.zeros(n_leaves, np.bool_), np.zeros(1, np.intp))
    while forest.n_left > goal:
        forest.report()
        _follow(space, forest, chain, n_leaves - goal, _affordable_searches(space, forest))


def merge_closest_first(space: Space, forest: Forest, n_threads: int) -> None:
    """For centroid and median linkage, which are not reducible.

    A cluster searches only those that are no younger, which can vanish but never come nearer. So a stale gap is
    a lower bound, and needs a new search only once it is the least. One that keeps growing makes no other stale.
    """
    n_leaves = len(forest.clusters)
    search_all(space, forest, np.arange(n_leaves), n_threads)
    # A knock-out tournament: match i is played by the winners of 2i and 2i + 1.
    winners = np.arange(-n_leaves, n_leaves)
    _play_all(forest, winners)
    while forest.n_left > 1:
        forest.report()
        _fuse_winners(space, forest, winners, _affordable_searches(space, forest))


def search_all(space: Space, forest: Forest, clusters: Array, n_threads: int) -> None:
    in_parts(space, forest, clusters, search_afresh, n_threads)


def _affordable_searches(space: Space, forest: Forest) -> int:
    return 1 + int(MOST_WORK / 8 / space.search_work(forest))  # a lone search runs at the pace of the memory


@kernel
def search_afresh(space: Space, forest: Forest, clusters: Array) -> None:
    for cluster in clusters:
        own = forest.clusters[cluster]
        own.neighbour, own.gap, own.searched = NONE, UNKNOWN, forest.made[0]
    space.search(forest, clusters)


@inline
def _fuse(space: Space, forest: Forest, cluster: int) -> int:
    """With its neighbour. Returns the new cluster."""
    kept, absorbed = in_row_order(forest, cluster, forest.clusters[cluster].neighbour)
    space.join(forest, kept, absorbed, forest.clusters[cluster].gap)
    return kept


@kernel
def _list_stale(forest: Forest, clusters: Array, stale: Array) -> int:
    count = 0
    for cluster in clusters:
        stale[count] = cluster
        count += is_stale(forest, cluster)
    return count


@kernel
def _fuse_mutual(space: Space, forest: Forest, clusters: Array) -> int:
    """Moves the clusters that are left to the front, and returns their count."""
    for cluster in clusters:
        neighbour = forest.clusters[cluster].neighbour
        if cluster < neighbour and forest.clusters[neighbour].neighbour == cluster:
            _fuse(space, forest, cluster)
    count = 0
    for cluster in clusters:
        clusters[count] = cluster
        count += forest.clusters[cluster].weight > 0
    return count


@kernel
def _follow(space: Space, forest: Forest, chain: _Chain, n_fusions: int, n_searches: int) -> None:
    links, is_link, length = chain.links, chain.is_link, chain.length[0]
    while forest.made[0] < n_fusions and n_searches:
        following = forest.fusions[forest.made[0] - 1].kept if forest.made[0] else 0
        if length:
            if is_stale(forest, links[length - 1]):
                search_afresh(space, forest, links[length - 1 : length])
                n_searches -= 1
            following = forest.clusters[links[length - 1]].neighbour
        if is_link[following]:
            # If that is not the link before the last, then all the gaps since it differ only by rounding.
            length -= 2
            is_link[links[length]] = is_link[links[length + 1]] = False
            _fuse(space, forest, links[length])
        else:
            links[length], is_link[following] = following, True
            length += 1
    chain.length[0] = length


@inline
def _play(forest: Forest, winners: Array, match: int) -> None:
    left, right = winners[2 * match], winners[2 * match + 1]
    winners[match] = right if comes_first(forest, right, left) else left


@kernel
def _play_all(forest: Forest, winners: Array) -> None:
    for match in range(len(forest.clusters) - 1, 0, -1):
        _play(forest, winners, match)


@inline
def _replay(forest: Forest, winners: Array, cluster: int) -> None:
    match = len(forest.clusters) + cluster
    while match > 1:
        match //= 2
        _play(forest, winners, match)


@kernel
def _fuse_winners(space: Space, forest: Forest, winners: Array, n_searches: int) -> None:
    for _ in range(n_searches):
        cluster = winners[1]
        if not is_stale(forest, cluster):
            cluster = _fuse(space, forest, cluster)
            if forest.made[0] == len(forest.fusions):
                return
            absorbed = forest.fusions[forest.made[0] - 1].absorbed
            forest.clusters[absorbed].gap = np.inf
            _replay(forest, winners, absorbed)
        place = len(forest.clusters) + cluster
        search_afresh(space, forest, winners[place : place + 1])
        if forest.clusters[cluster].neighbour == NONE:
            forest.clusters[cluster].gap = np.inf
        _replay(forest, winners, cluster)
