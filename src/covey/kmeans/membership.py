"""Which cluster each row is in during a run: remembered for a table in memory, and found anew for a stream."""

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from covey.blocks import Block, Blocks, MemoryBlocks
from covey.compute.rows import Array
from covey.compute.tile import Targets, as_targets
from covey.kmeans.assignment import Bounds, FarRows, nearest_in, no_bounds, own_distances, reassign, sums_of_squares
from covey.kmeans.totals import Totals, add_totals, merge_totals, no_totals, totals_of


@dataclass(frozen=True)
class Nearest:
    """Labels that are stored nowhere: each row has its nearest target, apart from a few that were moved."""

    targets: Targets
    moved: tuple[tuple[int, int], ...] = ()  # rows and their labels

    @classmethod
    def of(cls, centres: Array) -> "Nearest":
        return cls(as_targets(centres, np.float32))

    def __call__(self, block: Block) -> Array:
        labels = np.empty(block.rows.n_rows, np.int32)
        nearest_in(block, self.targets, labels)
        for row, label in self.moved:
            if block.span.start <= row < block.span.stop:
                labels[row - block.span.start] = label
        return labels


class _Membership:
    labels: Array | Nearest

    def __init__(self, blocks: Blocks, n_clusters: int) -> None:
        self.blocks, self.totals = blocks, no_totals(n_clusters, blocks.n_columns)
        self.drift = np.zeros(n_clusters + 1)  # as in `Bounds`

    def within(self, centres: Array) -> Array:
        return sums_of_squares(self.blocks, centres, self.labels)

    def move(self, far: FarRows, clusters: Array) -> None:
        """Put these rows in those clusters."""
        leaving_and_joining = MemoryBlocks(np.vstack([far.matrix] * 2), np.append(-far.weights, far.weights))
        self._apply(totals_of(leaving_and_joining, np.append(far.labels, clusters), len(self.totals.counts)))

    def renumber(self, order: Array) -> None:
        """Cluster order[c] becomes cluster c. `assign` must follow."""
        self.totals = self.totals._replace(lines=self.totals.lines[order], counts=self.totals.counts[order])

    def _apply(self, changes: Totals) -> None:
        if not add_totals(self.totals, changes):
            self.totals = totals_of(self.blocks, self.labels, len(changes.counts))


@final
class Remembered(_Membership):
    """With a label and a bound for each row, most rows can be skipped."""

    labels: Array

    def __init__(self, blocks: Blocks, n_clusters: int) -> None:
        super().__init__(blocks, n_clusters)
        self.labels, self._expiry, self.drift = no_bounds(blocks.n_rows, n_clusters)

    def assign(self, centres: Array) -> bool:
        """Give each row its nearest centre, and return whether any moved."""
        targets = as_targets(centres, np.float32)

        def summarise(block: Block) -> Totals:
            return reassign(block, targets, Bounds(self.labels[block.span], self._expiry[block.span], self.drift))

        changes = self.blocks.reduce(summarise, merge_totals)
        if not self.totals.n_added:
            self.blocks.require_finite(changes.used_sums)
        self._apply(changes)
        return changes.n_added > 0

    def move(self, far: FarRows, clusters: Array) -> None:
        self.labels[far.rows], self._expiry[far.rows] = clusters, 0
        super().move(far, clusters)

    def renumber(self, order: Array) -> None:
        super().renumber(order)
        self.drift[:-1], self.labels[:] = self.drift[order], np.argsort(order).astype(np.int32)[self.labels]


@final
class Recomputed(_Membership):
    """Nothing is kept for a row, so a pass can be run anywhere, and run again. It measures all that a step needs."""

    labels: Nearest
    _within: Array | None = None

    def assign(self, centres: Array) -> bool:
        """Totals that stay the same give the same centres, and so stand for labels that stay the same."""
        self.labels, before = Nearest.of(centres), self.totals
        targets = self.labels.targets

        def summarise(block: Block) -> tuple[Totals, Array]:
            bounds = no_bounds(block.rows.n_rows, len(targets.points))
            return reassign(block, targets, bounds), own_distances(block, targets.points, bounds.labels)[1]

        def merge(left: tuple[Totals, Array], right: tuple[Totals, Array]) -> tuple[Totals, Array]:
            return merge_totals(left[0], right[0]), left[1] + right[1]

        self.totals, self._within = self.blocks.reduce(summarise, merge)
        self.blocks.require_finite(self._within)
        if not (np.array_equal(before.counts, self.totals.counts) and before.counts.all()):
            return True
        old, new = (each.sums[each.lines] + each.errors[each.lines] for each in (before, self.totals))
        return not np.array_equal(old, new)

    def within(self, centres: Array) -> Array:
        return super().within(centres) if self._within is None else self._within

    def move(self, far: FarRows, clusters: Array) -> None:
        moved = (*self.labels.moved, *zip(far.rows.tolist(), clusters.tolist(), strict=True))
        self.labels, self._within = replace(self.labels, moved=moved), None
        super().move(far, clusters)


def no_members(blocks: Blocks, n_clusters: int) -> Remembered | Recomputed:
    return (Remembered if isinstance(blocks, MemoryBlocks) else Recomputed)(blocks, n_clusters)
