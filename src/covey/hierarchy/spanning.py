"""Single linkage, which is the minimum spanning tree with its links in order."""

from typing import NamedTuple

import numpy as np

from covey import progress
from covey.compute.jit import kernel
from covey.compute.lanes import first_smallest
from covey.compute.rows import Array
from covey.hierarchy.boxes import Boxes
from covey.hierarchy.forest import NONE, UNKNOWN, Forest, Space, comes_first, in_parts
from covey.hierarchy.links import Links, find_root
from covey.hierarchy.pairs import Pairs, columns_measured, fill_line, place
from covey.hierarchy.screen import BATCH, Screen

_PRIM_WORK = 2**28


class _Groups(NamedTuple):
    """The pieces of the tree so far, each under the number of one of its leaves."""

    parents: Array
    sizes: Array
    limits: Array  # the shortest link out of each that is known so far
    shortest: Array  # the leaf at which that link starts


def span_in_rounds(space: Boxes | Screen, forest: Forest, n_threads: int) -> Links:
    """Borůvka's algorithm: each group but the largest takes its shortest link out. Heights are squared."""
    n_leaves = len(forest.clusters)
    groups = _Groups(np.arange(n_leaves), np.ones(n_leaves, np.intp), np.empty(n_leaves), np.empty(n_leaves, np.intp))
    links, leaves = _no_links(n_leaves), np.empty(n_leaves, np.intp)
    n_links, largest, at_once = 0, NONE, 1 if isinstance(space, Boxes) else BATCH
    while True:
        with progress.stage(f"{n_leaves - n_links:,} clusters left"):
            searchers = leaves[: _list_searchers(forest, groups, largest, leaves)]
            in_parts(space, forest, searchers, _search_outside, n_threads, groups.limits, at_once)
        n_links, largest = _link_groups(forest, groups, largest, links, n_links)
        if n_links == n_leaves - 1:
            return links
        space.regroup(forest)


def span_leaf_by_leaf(pairs: Pairs) -> Links:
    """Prim's algorithm, for any metric: it meets each pair once. The targets of `pairs` are used up."""
    n_leaves = len(pairs.targets)
    # The rows outside the tree are the first targets, and links[i] is the shortest from the tree to the one at i.
    links = _no_links(n_leaves)
    links.heights[:] = np.inf
    step = 1 + _PRIM_WORK // (n_leaves * (16 + columns_measured(pairs)))
    for n_outside in range(n_leaves - 1, 0, -step):
        progress.step(f"{n_outside + 1:,} clusters left")
        _grow(pairs, links, n_outside, max(0, n_outside - step), np.empty(n_outside))
    links.rights[:] = pairs.targets[:-1]
    return links


def _no_links(n_leaves: int) -> Links:
    return Links(np.empty(n_leaves - 1, np.intp), np.empty(n_leaves - 1, np.intp), np.empty(n_leaves - 1))


@kernel
def _list_searchers(forest: Forest, groups: _Groups, largest: int, leaves: Array) -> int:
    """A leaf whose neighbour is still in another group need not search. The others' gaps stay as lower bounds."""
    for group in range(len(leaves)):
        groups.limits[group], groups.shortest[group] = UNKNOWN, NONE
    count = 0
    for leaf in range(len(leaves)):
        own = forest.clusters[leaf]
        if own.neighbour != NONE and forest.clusters[own.neighbour].group != own.group:
            groups.limits[own.group] = min(groups.limits[own.group], own.gap)
        else:
            own.neighbour, leaves[count] = NONE, leaf
            count += own.group != largest
    return count


@kernel
def _search_outside(space: Space, forest: Forest, leaves: Array, limits: Array, at_once: int) -> None:
    """Threads share `limits` without a lock: whichever value wins is a link that exists, and only saves work."""
    start = 0
    while start < len(leaves):
        count, batch = 0, leaves[start:]
        while start < len(leaves) and count < at_once:
            leaf, start = leaves[start], start + 1
            own = forest.clusters[leaf]
            limit = limits[own.group]
            if own.gap <= limit:
                own.gap, batch[count], count = limit, leaf, count + 1
        space.search(forest, batch[:count])
        for leaf in batch[:count]:
            own = forest.clusters[leaf]
            if own.gap < limits[own.group]:
                limits[own.group] = own.gap


@kernel
def _link_groups(forest: Forest, groups: _Groups, largest: int, links: Links, n_links: int) -> tuple[int, int]:
    """Returns the number of links, and the group that is now the largest."""
    clusters, parents, sizes, shortest = forest.clusters, groups.parents, groups.sizes, groups.shortest
    for leaf in range(len(clusters)):
        group = clusters[leaf].group
        has_link = clusters[leaf].neighbour != NONE and group != largest
        if has_link and (shortest[group] == NONE or comes_first(forest, leaf, shortest[group])):
            shortest[group] = leaf
    for leaf in shortest:
        if leaf != NONE:
            own = clusters[leaf]
            left, right = find_root(parents, own.group), find_root(parents, clusters[own.neighbour].group)
            if left != right:
                left, right = (left, right) if sizes[left] >= sizes[right] else (right, left)
                parents[right], sizes[left] = left, sizes[left] + sizes[right]
                links.lefts[n_links], links.rights[n_links] = own.row, clusters[own.neighbour].row
                links.heights[n_links], n_links = own.gap, n_links + 1
                largest = left if largest == NONE or sizes[left] > sizes[largest] else largest
    for own in clusters:
        own.group = find_root(parents, own.group)
    return n_links, largest


@kernel
def _grow(pairs: Pairs, links: Links, n_outside: int, goal: int, line: Array) -> None:
    sources, gaps = links.lefts, links.heights
    while n_outside > goal:
        newest = pairs.targets[n_outside]
        fill_line(pairs, newest, 0, line[:n_outside])
        for position in range(n_outside):
            if line[position] < gaps[position]:
                sources[position], gaps[position] = newest, line[position]
        nearest, last = first_smallest(gaps[:n_outside]), n_outside - 1
        row, pairs.targets[last] = pairs.targets[last], pairs.targets[nearest]
        if nearest != last:
            place(pairs, nearest, row)
        sources[nearest], sources[last] = sources[last], sources[nearest]
        gaps[nearest], gaps[last] = gaps[last], gaps[nearest]
        n_outside = last
