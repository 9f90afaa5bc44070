"""Which cluster each row is in during a run: remembered for a table in memory, and found anew for a stream."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, final

import numpy as np

from covey.blocks import Block, Blocks, MemoryBlocks
from covey.compute.jit import kernel, shared
from covey.compute.rows import Array, Rows
from covey.compute.targets import Targets, padded, place_targets
from covey.compute.tile import Tile, new_tile
from covey.kmeans.assignment import FarRows, nearest_in, own_distances, sums_of_squares
from covey.kmeans.elkan import Gaps, new_waiting, padded_moves, reassign_wide
from covey.kmeans.hamerly import Batch, Leads, add_drift, new_batch, reassign
from covey.kmeans.placement import Centres, move_to_means, new_centres
from covey.kmeans.totals import (
    Moved,
    Totals,
    add_moved,
    add_rows,
    add_totals,
    is_sound,
    merge_totals,
    no_moved,
    no_totals,
    totals_of,
)

_MANY_COLUMNS, _MANY_CENTRES, _MANY_CELLS = 128, 16, 2**15  # of the centres, for a bound per centre to pay
_MOST_STEPS_AT_ONCE, _MOST_CELLS_AT_ONCE = 200, 2 * 10**7  # of centres placed; more would keep Ctrl-C waiting


class Steps(NamedTuple):
    """Some steps of Lloyd's algorithm, and what the last one did."""

    number: int
    shift: float  # the sum of the centres' squared moves
    any_moved: bool


@shared
def has_converged(shift: float, any_moved: bool, shift_limit: float) -> bool:
    return shift <= shift_limit or not any_moved


@dataclass(frozen=True)
class Nearest:
    """Labels that are stored nowhere: each row has its nearest target, apart from a few that were moved."""

    targets: Targets
    moved: tuple[tuple[int, int], ...] = ()  # rows and their labels

    def __call__(self, block: Block) -> Array:
        labels = np.empty(block.rows.n_rows, np.int32)
        nearest_in(block, self.targets, labels)
        for row, label in self.moved:
            if block.span.start <= row < block.span.stop:
                labels[row - block.span.start] = label
        return labels


class Membership(ABC):
    labels: Any
    totals: Totals

    def __init__(self, blocks: Blocks, targets: Targets) -> None:
        self.blocks, self.centres, self.n_clusters = blocks, new_centres(blocks, targets), len(targets.points)

    def clear(self) -> None:
        """No row has a cluster."""
        self.totals = no_totals(self.n_clusters, self.blocks.n_columns)

    @abstractmethod
    def assign(self) -> bool:
        """Give each row its nearest centre, and return whether any moved."""

    def step(self, most: int, shift: float, shift_limit: float) -> Steps:
        """At least one step, whose shift starts from `shift`. No cluster may be empty."""
        return Steps(1, shift + move_to_means(self.centres, self.totals), self.assign())

    def within(self) -> Array:
        return sums_of_squares(self.blocks, self.centres.targets, self.labels)

    def move(self, far: FarRows, clusters: Array) -> None:
        """Put these rows in those clusters."""
        leaving_and_joining = MemoryBlocks(np.vstack([far.matrix] * 2), np.append(-far.weights, far.weights))
        add_totals(self.totals, totals_of(leaving_and_joining, np.append(far.labels, clusters), self.n_clusters))
        self._keep_sound(is_sound(self.totals))

    def renumber(self, order: Array) -> None:
        """Cluster order[c] becomes cluster c. `assign` must follow."""
        points = self.centres.targets.points
        points[:], self.totals = points[order], self.totals.renumbered(order)

    def _keep_sound(self, sound: bool) -> None:
        if not sound:
            self.totals = totals_of(self.blocks, self.labels, self.n_clusters)
            is_sound(self.totals)


class _Remembered(Membership):
    """With a label and bounds for each row, most distances need not be measured."""

    labels: Array

    def __init__(self, blocks: MemoryBlocks, targets: Targets) -> None:
        super().__init__(blocks, targets)
        self.labels = np.empty(blocks.n_rows, np.int32)
        # Totals of its own would cost a short block more than its rows do.
        self._has_long_blocks = blocks.n_rows * blocks.row_length > 8 * len(blocks) * targets.points.size

    def clear(self) -> None:
        super().clear()
        self.labels.fill(self.n_clusters)
        self._forget(slice(None))

    def assign(self) -> bool:
        place_targets(self.centres.targets)
        self._take_up_moves()
        n_added = self.totals.n_added

        def summarise(block: Block) -> Any:
            moved = no_moved(block.rows.n_rows)
            facts = block.rows, block.weights, self.labels[block.span], moved, self._reassign(block, moved)
            if not self._has_long_blocks:
                return lambda: add_moved(self.totals, *facts)
            changes = no_totals(self.n_clusters, self.blocks.n_columns)
            add_moved(changes, *facts)
            return lambda: add_totals(self.totals, changes)

        self.blocks.in_order(summarise)  # type: ignore[attr-defined]
        any_moved = self.totals.n_added > n_added  # totals that are made anew forget it
        self._keep_sound(is_sound(self.totals))
        return any_moved

    def move(self, far: FarRows, clusters: Array) -> None:
        self.labels[far.rows] = clusters
        self._forget(far.rows)
        super().move(far, clusters)

    def renumber(self, order: Array) -> None:
        super().renumber(order)
        self.labels[:] = np.argsort(order).astype(np.int32)[self.labels]

    @abstractmethod
    def _forget(self, rows: Array | slice) -> None:
        """Drop their bounds."""

    @abstractmethod
    def _take_up_moves(self) -> None: ...

    @abstractmethod
    def _reassign(self, block: Block, moved: Moved) -> int: ...


class _OneBound(_Remembered):
    def __init__(self, blocks: MemoryBlocks, targets: Targets) -> None:
        super().__init__(blocks, targets)
        self._leads = Leads(self.labels, np.empty(blocks.n_rows), np.zeros(self.n_clusters + 1))

    def clear(self) -> None:
        super().clear()
        self._leads.drift.fill(0)

    def renumber(self, order: Array) -> None:
        super().renumber(order)
        self._leads.drift[:-1] = self._leads.drift[order]

    def _forget(self, rows: Array | slice) -> None:
        self._leads.expiry[rows] = 0

    def _take_up_moves(self) -> None:
        add_drift(self._leads.drift, self.centres.moves)

    def _reassign(self, block: Block, moved: Moved) -> int:
        targets, (labels, expiry, drift) = self.centres.targets, self._leads
        leads = Leads(labels[block.span], expiry[block.span], drift)
        return reassign(block.rows, targets, new_tile(targets), new_batch(), leads, moved)


@final
class _OneBlock(_OneBound):
    """A small table takes many steps in one call, since a step would be shorter than the calls that it needs."""

    def __init__(self, blocks: MemoryBlocks, targets: Targets) -> None:
        super().__init__(blocks, targets)
        memory = new_tile(targets), new_batch(), self._leads, no_moved(blocks.n_rows)
        self._most_steps = min(_MOST_STEPS_AT_ONCE, 1 + _MOST_CELLS_AT_ONCE // targets.points.size)
        self._state = blocks.rows, blocks.first_block.weights, self.centres, *memory

    def assign(self) -> bool:
        return self.step(0, 0.0, 0.0).any_moved

    def step(self, most: int, shift: float, shift_limit: float) -> Steps:
        *steps, sound = _take_steps(*self._state, self.totals, min(most, self._most_steps), shift, shift_limit)
        self._keep_sound(sound)
        return Steps(*steps)


@kernel
def _take_steps(
    rows: Rows,
    weights: Array,
    centres: Centres,
    tile: Tile,
    batch: Batch,
    leads: Leads,
    moved: Moved,
    totals: Totals,
    most: int,
    shift: float,
    shift_limit: float,
) -> Any:
    """Until something needs the caller. With `most` 0 it only assigns."""
    n_steps = 0
    while True:
        if most:
            n_steps, shift = n_steps + 1, shift + move_to_means(centres, totals)
        place_targets(centres.targets)
        add_drift(leads.drift, centres.moves)
        n_added = totals.tallies[1]
        add_moved(
            totals, rows, weights, leads.labels, moved, reassign(rows, centres.targets, tile, batch, leads, moved)
        )
        any_moved, sound, fewest = totals.tallies[1] > n_added, is_sound(totals), 1
        for count in totals.counts:
            fewest = min(fewest, count)
        if n_steps == most or has_converged(shift, any_moved, shift_limit) or not (sound and fewest):
            return n_steps, shift, any_moved, sound
        shift = 0.0


@final
class _BoundPerCentre(_Remembered):
    def __init__(self, blocks: MemoryBlocks, targets: Targets) -> None:
        super().__init__(blocks, targets)
        gaps = np.empty((blocks.n_rows, padded(self.n_clusters)), np.uint16)
        self._gaps = Gaps(self.labels, np.empty(blocks.n_rows, np.float32), gaps, np.empty(0), targets.scale[0])

    def renumber(self, order: Array) -> None:
        super().renumber(order)
        gaps = self._gaps.gaps[:, : len(order)]
        self.blocks.map(lambda block: np.copyto(gaps[block.span], gaps[block.span].take(order, axis=1)))

    def _forget(self, rows: Array | slice) -> None:
        self._gaps.gaps[rows] = self._gaps.reach[rows] = 0

    def _take_up_moves(self) -> None:
        self._gaps = self._gaps._replace(moves=padded_moves(self.centres.moves, self._gaps.unit))
        self.centres.moves.fill(0)

    def _reassign(self, block: Block, moved: Moved) -> int:
        targets, (labels, reach, gaps, moves, unit) = self.centres.targets, self._gaps
        own = Gaps(labels[block.span], reach[block.span], gaps[block.span], moves, unit)
        return reassign_wide(block.rows, targets, new_tile(targets), new_waiting(own), own, moved)


@final
class _Recomputed(Membership):
    """Nothing is kept for a row, so a pass can be run anywhere, and run again. It measures all that a step needs."""

    labels: Nearest
    _within: Array | None = None

    def assign(self) -> bool:
        """Totals that stay the same give the same centres, and so stand for labels that stay the same."""
        nearest, before = Nearest(self.blocks.aim_at(self.centres.targets.points)), self.totals

        def summarise(block: Block) -> tuple[Totals, Array]:
            labels, totals = nearest(block), no_totals(*nearest.targets.points.shape)
            add_rows(totals, labels, block.rows, block.weights)
            return totals, own_distances(block, nearest.targets, labels)[1]

        def merge(left: tuple[Totals, Array], right: tuple[Totals, Array]) -> tuple[Totals, Array]:
            return merge_totals(left[0], right[0]), left[1] + right[1]

        self.labels, (self.totals, self._within) = nearest, self.blocks.reduce(summarise, merge)
        self.blocks.require_finite(self._within)
        is_sound(self.totals)
        if not (np.array_equal(before.counts, self.totals.counts) and before.counts.all()):
            return True
        old, new = (each.sums[each.lines] + each.errors[each.lines] for each in (before, self.totals))
        return not np.array_equal(old, new)

    def within(self) -> Array:
        return super().within() if self._within is None else self._within

    def move(self, far: FarRows, clusters: Array) -> None:
        moved = (*self.labels.moved, *zip(far.rows.tolist(), clusters.tolist(), strict=True))
        self.labels, self._within = replace(self.labels, moved=moved), None
        super().move(far, clusters)


def membership_for(blocks: Blocks, centres: Array) -> Membership:
    """The bookkeeping that suits the table. All give the same labels."""
    if not isinstance(blocks, MemoryBlocks):
        return _Recomputed(blocks, blocks.aim_at(centres))
    n_clusters, n_columns = centres.shape
    bounds_pay = n_columns >= _MANY_COLUMNS and n_clusters >= _MANY_CENTRES and centres.size >= _MANY_CELLS
    bounds_fit = 2 * n_clusters <= 0.75 * n_columns * blocks.dtype.itemsize  # in less memory than a copy would take
    if isinstance(blocks.rows, Rows) and bounds_pay and bounds_fit:
        return _BoundPerCentre(blocks, blocks.aim_at(centres, few_at_once=True))
    return (_OneBlock if len(blocks) == 1 else _OneBound)(blocks, blocks.aim_at(centres))
