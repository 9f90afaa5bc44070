"""Each cluster's dissimilarities to all the others, for any metric, in as much memory as there is to spare.

A line is brought up to date only when it is read, by replaying the fusions that it missed. So no column of the
matrix is ever walked. A line that has been dropped, or was never made, is computed from the cluster's leaves.
"""

from typing import NamedTuple, Self

import numpy as np

from covey import progress
from covey.compute.jit import inline, kernel
from covey.compute.lanes import first_smallest
from covey.compute.memory import CACHE_LINE, NO_MEMORY, free_bytes, large_array, require_room
from covey.compute.pool import run_all
from covey.compute.rows import Array
from covey.compute.vector import prefetch
from covey.hierarchy.forest import NONE, Forest, record_fusion
from covey.hierarchy.linkages import CENTRE, WARD, Linkage, updated, ward_factor
from covey.hierarchy.pairs import LINES_AT_ONCE, Pairs, columns_measured, copy_line, fill_lines

_USUAL_FLOATS = 2**28
# The smallest cluster loses its line first. With a line for every so many leaves, none that is larger ever does.
_LEAVES_PER_LINE = 256
_BLOCK = 2**24  # multiply-adds that a thread takes at a time
_FREE, _PINNED = -1.0, np.inf

_ENTRY = np.dtype([("position", np.intp), ("line", np.intp), ("replayed", np.intp)])


class LineCache(NamedTuple):
    pairs: Pairs  # its targets are the leaves
    clusters: Array  # those that a line has a position for, in the order of their rows
    is_by_leaf: bool  # whether those are simply all the leaves
    weights: Array  # by position
    leaf_weights: Array
    entries: Array  # by cluster
    lines: Array  # NaN for the cluster itself, and for those that were absorbed
    fused_leaves: Array  # for each fusion, the kept and the absorbed cluster
    fused_positions: Array  # the same as positions in a line
    owners: Array
    worth: Array  # of each line: its cluster's leaves, plus a fraction that grows with the time of its last use
    batch: Array = NO_MEMORY  # working memory: rows of the table, their leaves, and those leaves' clusters
    from_leaves: Array = (
        NO_MEMORY  # working memory: a line to every leaf for each of the batch, and one for their cluster
    )

    def search(self, forest: Forest, clusters: Array) -> None:
        for cluster in clusters:
            line, own = self.lines[_fetch(self, forest, cluster)], forest.clusters[cluster]
            position = first_smallest(line)
            if forest.formula == CENTRE and forest.clusters[self.clusters[position]].changed > own.changed:
                older = self.from_leaves[0, : len(line)]  # see `merge_closest_first`
                copy_line(line, older)
                for younger in self.fused_positions[own.changed : forest.made[0], 0]:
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
        self.fused_leaves[made, 0], self.fused_leaves[made, 1] = kept, absorbed
        self.fused_positions[made, 0], self.fused_positions[made, 1] = left.position, right.position
        share, weight = record_fusion(forest, kept, absorbed, height), forest.clusters[kept].weight
        _blend(forest.formula, to_kept, to_absorbed, height, share, self.weights, weight)
        self.weights[left.position] = weight
        to_kept[left.position] = to_kept[right.position] = np.nan
        self.worth[left.line], self.worth[right.line] = forest.members[kept].count, _FREE
        self.owners[right.line] = NONE
        left.replayed, right.line = forest.made[0], NONE

    def for_thread(self) -> Self:
        from_leaves = np.empty((LINES_AT_ONCE + 1, len(self.entries)))
        return self._replace(batch=np.empty((3, LINES_AT_ONCE), np.intp), from_leaves=from_leaves)

    def search_work(self, forest: Forest) -> float:
        return len(self.entries) * (40.0 + (4 * columns_measured(self.pairs)))


def require_room_for_lines(linkage: Linkage, n_leaves: int) -> None:
    advice = "; single linkage needs next to none, as does Ward's on Euclidean rows"
    require_room(_fewest_lines(linkage, n_leaves) * n_leaves, f"This linkage of {n_leaves:,} rows", advice)


def line_work(n_leaves: int, n_clusters: int, n_columns: int) -> float:
    """About how many multiply-adds one cluster more or less is worth. It is more if lines must be made again."""
    return 800.0 * n_clusters + n_leaves * (100 if n_clusters**2 <= _USUAL_FLOATS else 300 + 25 * n_columns)


def new_line_cache(pairs: Pairs, forest: Forest, *, fill_with_threads: int = 0) -> LineCache:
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
    weights = forest.clusters["weight"]
    fused = np.column_stack([forest.fusions["kept"], forest.fusions["absorbed"]]).astype(np.uint32)
    cache = LineCache(
        pairs=pairs,
        clusters=clusters,
        is_by_leaf=np.array_equal(clusters, np.arange(n_leaves)),
        weights=weights[clusters],
        leaf_weights=weights.copy(),
        entries=entries,
        lines=lines,
        fused_leaves=fused,
        fused_positions=fused.copy(),
        owners=np.full(n_lines, NONE),
        worth=np.full(n_lines, _FREE),
    ).for_thread()
    if fill_with_threads:
        _fill(cache, forest, fill_with_threads)
    return cache


def _fewest_lines(linkage: Linkage, n_leaves: int) -> int:
    # The line of a centre cannot be made again from its leaves, so only single leaves may lose theirs.
    return 3 + n_leaves // (2 if linkage.needs_centres else _LEAVES_PER_LINE)


def _fill(cache: LineCache, forest: Forest, n_threads: int) -> None:
    """Give the lines to the largest clusters."""
    counts = forest.members["count"][cache.clusters]
    largest = np.sort(np.argsort(-counts, kind="stable")[: len(cache.lines)])
    cache.owners[:], cache.worth[:] = cache.clusters[largest], counts[largest]
    cache.entries["line"][cache.owners] = np.arange(len(largest))
    leaves_in_part = max(4 * LINES_AT_ONCE, _BLOCK // int(cache.search_work(forest) / 8))
    parts = np.split(cache.owners, 1 + np.flatnonzero(np.diff(np.cumsum(counts[largest]) // leaves_in_part)))

    def fill(number: int) -> None:
        progress.step(f"measuring between {len(largest):,} clusters", f"part {number + 1} of {len(parts)}")
        _compute(cache.for_thread(), forest, parts[number])

    run_all(fill, range(len(parts)), n_threads)


@inline
def _fetch(cache: LineCache, forest: Forest, cluster: int) -> int:
    """Which line is the cluster's. It is now up to date."""
    entry = cache.entries[cluster]
    if entry.line == NONE:
        entry.line = first_smallest(cache.worth)
        if cache.owners[entry.line] != NONE:
            cache.entries[cache.owners[entry.line]].line = NONE
        cache.owners[entry.line] = cluster
        _compute(cache, forest, cache.owners[entry.line : entry.line + 1])
    line = cache.lines[entry.line]
    if 64 * (forest.made[0] - entry.replayed) > len(line):  # memory delivers in order far faster than at random
        for position in range(0, len(line), CACHE_LINE // 8):
            prefetch(line, position)
    _replay(forest, cluster, line, cache.fused_positions, entry.replayed)
    entry.replayed = forest.made[0]
    cache.worth[entry.line] = forest.members[cluster].count + forest.made[0] / len(forest.clusters)
    return entry.line


@inline
def _replay(forest: Forest, cluster: int, line: Array, fused: Array, first: int) -> None:
    """Apply the fusions from `first` on to the cluster's line."""
    weight, fusions = forest.clusters[cluster].weight, forest.fusions[first : forest.made[0]]
    fused = fused[first:]
    for index in range(len(fusions)):
        fusion, kept, absorbed = fusions[index], fused[index, 0], fused[index, 1]
        step = updated(forest.formula, line[kept], line[absorbed], fusion.height, fusion.share, weight, fusion.weight)
        line[kept], line[absorbed] = step, np.nan


@inline
def _blend(formula: int, line: Array, other: Array, between: float, share: float, weights: Array, both: float) -> None:
    for position in range(len(line)):
        line[position] = updated(formula, line[position], other[position], between, share, weights[position], both)


@kernel
def _compute(cache: LineCache, forest: Forest, clusters: Array) -> None:
    """Fill the lines of `clusters` from their leaves, which are measured a batch at a time."""
    rows, leaves, owners = cache.batch[0], cache.batch[1], cache.batch[2]
    count, covered = 0, 0.0
    for cluster in clusters:
        leaf = cluster
        while leaf != NONE:
            rows[count], leaves[count], owners[count] = cache.pairs.targets[leaf], leaf, cluster
            count, leaf = count + 1, forest.members[leaf].next
            if count == LINES_AT_ONCE or (leaf == NONE and cluster == clusters[-1]):
                fill_lines(cache.pairs, rows[:count], 0, cache.from_leaves[:count])
                for index in range(count):
                    covered = _take_in(cache, forest, owners[index], leaves[index], cache.from_leaves[index], covered)
                count = 0


@inline
def _take_in(cache: LineCache, forest: Forest, cluster: int, leaf: int, line: Array, covered: float) -> float:
    """Add a leaf's line to that of its cluster, of which the share `covered` is in. Returns the new share."""
    member, so_far = forest.members[leaf], cache.from_leaves[LINES_AT_ONCE]
    if leaf != cluster:
        covered += member.share
        _blend(forest.formula, so_far, line, 0.0, member.share / covered if covered else 1.0, line, 0.0)
        line = so_far
    elif member.next != NONE:
        covered = member.share
        copy_line(line, so_far)
    if member.next == NONE:
        _finish(cache, forest, cluster, line)
    return covered


@inline
def _finish(cache: LineCache, forest: Forest, cluster: int, to_leaves: Array) -> None:
    entry = cache.entries[cluster]
    if forest.formula in (CENTRE, WARD):
        for leaf in range(len(to_leaves)):
            to_leaves[leaf] *= to_leaves[leaf]
    if forest.formula == WARD:
        own = cache.leaf_weights[cluster]
        for leaf in range(len(to_leaves)):
            to_leaves[leaf] *= ward_factor(own, cache.leaf_weights[leaf])
    _replay(forest, cluster, to_leaves, cache.fused_leaves, 0)
    line = cache.lines[entry.line]
    if cache.is_by_leaf:
        copy_line(to_leaves, line)
    else:
        for position in range(len(line)):
            line[position] = to_leaves[np.uintp(cache.clusters[position])]
    line[entry.position], entry.replayed = np.nan, forest.made[0]
