"""Each cluster's dissimilarities to all the others, for any metric, in as much memory as there is to spare.

A line is brought up to date only when it is read, by replaying the fusions that it missed. So no column of the
matrix is ever walked. A line that has been dropped, or was never made, is computed from the cluster's leaves.
"""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from covey import progress
from covey.compute.jit import inline, kernel
from covey.compute.lanes import first_smallest
from covey.compute.memory import CACHE_LINE, free_bytes, large_array, require_room
from covey.compute.pool import run_all
from covey.compute.rows import Array
from covey.compute.vector import prefetch
from covey.hierarchy.cluster_lines import Listed, blend, fill_cluster_lines, list_clusters
from covey.hierarchy.forest import NONE, Forest, record_fusion
from covey.hierarchy.linkages import CENTRE, Linkage, updated
from covey.hierarchy.metrics import Leaves
from covey.hierarchy.pairs import LINES_AT_ONCE, columns_measured, copy_line

_USUAL_FLOATS = 2**28
# The smallest cluster loses its line first. With a line for every so many leaves, none that is larger ever does.
_LEAVES_PER_LINE = 256
_BLOCK = 2**24  # multiply-adds that a thread takes at a time
_SQUARE = 32
_FREE, _PINNED = -1.0, np.inf

_ENTRY = np.dtype([("position", np.intp), ("line", np.intp), ("replayed", np.intp)])


class LineCache(NamedTuple):
    listed: Listed
    clusters: Array  # those that a line has a position for, in the order of their rows
    weights: Array  # by position
    entries: Array  # by cluster
    lines: Array  # NaN for the cluster itself, and for those that were absorbed
    n_listed: int  # fusions that had been made when the clusters were listed
    fused: Array  # for each fusion since, the positions of the kept and the absorbed cluster
    owners: Array
    worth: Array  # of each line: its cluster's leaves, plus a fraction that grows with the time of its last use

    def search(self, forest: Forest, clusters: Array) -> None:
        for cluster in clusters:
            line, own = self.lines[_fetch(self, forest, cluster)], forest.clusters[cluster]
            position = first_smallest(line)
            if forest.formula == CENTRE and forest.clusters[self.clusters[position]].changed > own.changed:
                older = self.listed.to_targets[: len(line)]  # see `merge_closest_first`
                copy_line(line, older)
                for younger in self.fused[own.changed : forest.made[0], 0]:
                    older[younger] = np.nan
                line, position = older, first_smallest(older)
            if line[position] < np.inf:
                own.neighbour, own.gap = self.clusters[position], line[position]

    def join(self, forest: Forest, kept: int, absorbed: int, height: float) -> None:
        left, right = self.entries[kept], self.entries[absorbed]
        to_kept = self.lines[_fetch(self, forest, kept)]
        self.worth[left.line] = _PINNED
        to_absorbed = self.lines[_fetch(self, forest, absorbed)]
        made = forest.made[0]
        self.fused[made, 0], self.fused[made, 1] = left.position, right.position
        share, weight = record_fusion(forest, kept, absorbed, height), forest.clusters[kept].weight
        blend(forest.formula, to_kept, to_absorbed, height, share, self.weights, weight)
        self.weights[left.position] = weight
        to_kept[right.position] = np.nan
        self.worth[left.line], self.worth[right.line] = forest.members[kept].count, _FREE
        self.owners[right.line] = NONE
        left.replayed, right.line = forest.made[0], NONE

    def for_thread(self) -> Self:
        return self._replace(listed=self.listed.for_thread())

    def search_work(self, forest: Forest) -> float:
        return len(self.entries) * (40.0 + 4 * columns_measured(self.listed.pairs))


def require_room_for_lines(linkage: Linkage, n_leaves: int) -> None:
    advice = "; single linkage needs next to none, as does Ward's on Euclidean rows"
    require_room(_fewest_lines(linkage, n_leaves) * n_leaves, f"This linkage of {n_leaves:,} rows", advice)


def line_work(n_leaves: int, n_clusters: int, n_columns: int) -> float:
    """About how many multiply-adds one cluster more or less is worth. It is more if lines must be made again."""
    return 1600.0 * n_clusters + n_leaves * (100 if n_clusters**2 <= _USUAL_FLOATS else 300 + 25 * n_columns)


def new_line_cache(leaves: Leaves, forest: Forest, *, fill_with_threads: int = 0) -> LineCache:
    """For the clusters that are left. Lines are made when first needed, unless threads are given to do it now."""
    n_leaves, rows = len(forest.clusters), forest.clusters["row"]
    clusters = forest.among(np.arange(n_leaves))
    clusters = clusters[np.argsort(rows[clusters])]
    n_floats = len(clusters) ** 2
    if n_floats > _BLOCK:
        n_floats = min(n_floats, _USUAL_FLOATS, free_bytes() // 16)
    fewest = _fewest_lines(Linkage(forest.formula), n_leaves)
    n_lines = min(len(clusters), max(n_floats // len(clusters), fewest))
    lines = large_array((n_lines, len(clusters)), f"This linkage of {n_leaves:,} rows")

    entries = np.empty(n_leaves, _ENTRY)
    entries["position"][clusters], entries["line"] = np.arange(len(clusters)), NONE
    forest.clusters["searched"] = NONE
    cache = LineCache(
        listed=list_clusters(leaves, forest, clusters),
        clusters=clusters,
        weights=forest.clusters["weight"][clusters],
        entries=entries,
        lines=lines,
        n_listed=int(forest.made[0]),
        fused=np.empty((n_leaves, 2), np.uint32),
        owners=np.full(n_lines, NONE),
        worth=np.full(n_lines, _FREE),
    )
    if fill_with_threads:
        _fill(cache, forest, fill_with_threads)
    return cache


def _fewest_lines(linkage: Linkage, n_leaves: int) -> int:
    # The line of a centre cannot be made again from its leaves, so only single leaves may lose theirs.
    return 3 + n_leaves // (2 if linkage.needs_centres else _LEAVES_PER_LINE)


def _fill(cache: LineCache, forest: Forest, n_threads: int) -> None:
    """Give the lines to the largest clusters. If all get one, each pair is measured once and then mirrored."""
    counts = forest.members["count"][cache.clusters]
    largest = np.sort(np.argsort(-counts, kind="stable")[: len(cache.lines)])
    cache.owners[:], cache.worth[:] = cache.clusters[largest], counts[largest]
    cache.entries["line"][cache.owners], cache.entries["replayed"] = np.arange(len(largest)), cache.n_listed
    leaves_in_part = max(4 * LINES_AT_ONCE, _BLOCK // int(cache.search_work(forest) / 8))
    edges = 1 + np.flatnonzero(np.diff(np.cumsum(counts[largest]) // leaves_in_part))
    parts, is_whole = list(pairwise([0, *edges.tolist(), len(largest)])), len(largest) == len(cache.clusters)

    def fill(part: tuple[int, int]) -> None:
        progress.step(f"measuring from cluster {part[0]:,} of {len(largest):,}")
        some = slice(*part)
        fill_cluster_lines(cache.listed.for_thread(), forest, cache.owners[some], part[0] * is_whole, cache.lines[some])

    run_all(fill, parts, n_threads)
    if is_whole and len(parts) > 1:
        run_all(lambda part: _mirror(cache.lines, *part), parts, n_threads)


@kernel
def _mirror(lines: Array, start: int, stop: int) -> None:
    """Fill lines[start:stop, :start], in squares that stay in the cache."""
    for left in range(0, start, _SQUARE):
        for line in range(start, stop):
            for position in range(left, min(left + _SQUARE, start)):
                lines[np.uintp(line), np.uintp(position)] = lines[np.uintp(position), np.uintp(line)]


@inline
def _fetch(cache: LineCache, forest: Forest, cluster: int) -> int:
    """Which line is the cluster's. It is now up to date."""
    entry = cache.entries[cluster]
    if entry.line == NONE:
        entry.line, entry.replayed = first_smallest(cache.worth), cache.n_listed
        if cache.owners[entry.line] != NONE:
            cache.entries[cache.owners[entry.line]].line = NONE
        cache.owners[entry.line], own = cluster, slice(entry.line, entry.line + 1)
        fill_cluster_lines(cache.listed, forest, cache.owners[own], 0, cache.lines[own])
    line, weight, missed = (
        cache.lines[entry.line],
        forest.clusters[cluster].weight,
        slice(entry.replayed, forest.made[0]),
    )
    fusions, fused = forest.fusions[missed], cache.fused[missed]
    if 64 * len(fusions) > len(line):  # memory delivers in order far faster than at random
        for position in range(0, len(line), CACHE_LINE // 8):
            prefetch(line, position)
    for index in range(len(fusions)):
        fusion, kept, absorbed = fusions[index], fused[index, 0], fused[index, 1]
        step = updated(forest.formula, line[kept], line[absorbed], fusion.height, fusion.share, weight, fusion.weight)
        line[kept], line[absorbed] = step, np.nan
    line[entry.position], entry.replayed = np.nan, forest.made[0]
    cache.worth[entry.line] = forest.members[cluster].count + forest.made[0] / len(forest.clusters)
    return entry.line
