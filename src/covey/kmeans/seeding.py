"""Starting centres.

Rows are drawn in an order that their values define. So a shuffled table gets the same centres, and for
k-means++ a row with weight 3 is the same as three copies of it.
"""

import math
import operator
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey import progress
from covey.blocks import Block, Blocks, MemoryBlocks
from covey.compute.jit import inline, kernel
from covey.compute.registers import LANES
from covey.compute.rows import SPAN, Array, Rows, entries, entry, squared_distance, whole_spans
from covey.compute.tile import Targets, Tile, as_targets, lower, measure, new_tile, pack, typical_row
from covey.compute.vector import Lanes, full, load, store, total, where_less
from covey.errors import InputError
from covey.kmeans.lloyd import too_few_rows
from covey.kmeans.totals import means, totals_of

_MOST_CANDIDATES = 16  # one bit each
_MOST_STRETCHES = 1024


class _Masses(NamedTuple):
    """What k-means++ knows of each row."""

    values: Array  # weight × squared distance to the nearest centre so far
    nearer: Array  # bit j is set if candidate j may be nearer than that centre
    stretches: Array  # which stretch of the drawing order the row is in

    def of(self, block: Block) -> "_Masses":
        return _Masses(self.values[block.span], self.nearer[block.span], self.stretches[block.span])


class Seeder:
    """Draws any number of starts for one table."""

    def __init__(self, blocks: MemoryBlocks, n_clusters: int, generator: np.random.Generator) -> None:
        self._blocks, self._n_clusters, self._generator = blocks, n_clusters, generator
        self._stretch_length = -(-blocks.n_rows // min(_MOST_STRETCHES, math.isqrt(blocks.n_rows)))
        self._n_stretches = -(-blocks.n_rows // self._stretch_length)

    def plus_plus(self, *, may_be_fewer: bool = False) -> Array:
        """Greedy k-means++: of a few rows drawn in proportion to their mass, keep the one that removes the most."""
        n_rows = self._blocks.n_rows
        n_candidates = min(2 + int(math.log(self._n_clusters)), _MOST_CANDIDATES)
        candidates = self._draw(np.array(self._blocks.weights), self._stretch_weights, 1)
        masses = _Masses(np.full(n_rows, np.inf), np.ones(n_rows, np.uint16), self._stretches)
        centres, winner = [candidates[0]], 0
        while len(centres) < self._n_clusters:
            progress.step(f"seeding centre {len(centres) + 1} of {self._n_clusters}")
            by_stretch = self._adopt(masses, candidates, winner)
            self._blocks.require_finite(by_stretch.sum())
            if not by_stretch.any():
                self._blocks.require_measurable(0)
                if may_be_fewer:
                    break
                raise too_few_rows(self._n_clusters, len(centres))
            candidates = self._draw(masses.values, by_stretch, n_candidates)
            gains = self._gains(masses, candidates)
            # The first of near ties, since rounding would choose between them by the order of the rows.
            winner = int(np.argmax(gains >= gains.max() * (1 - 1e-6)))
            centres.append(candidates[winner])
        return np.array(centres)

    def random_rows(self) -> Array:
        """Different rows, drawn in proportion to their weights (Forgy)."""
        weights = self._blocks.weights[self._order]
        drawn = self._generator.choice(self._order, self._n_clusters, replace=False, p=weights / weights.sum())
        return self._blocks.take(drawn)

    def random_partition(self) -> Array:
        return partition_means(self._blocks, self.random_labels(), self._n_clusters)

    def random_labels(self) -> Array:
        """Clusters of equal size, dealt at random."""
        counted = self._order[self._blocks.weights[self._order] > 0]
        labels = np.zeros(self._blocks.n_rows, np.int32)
        labels[counted] = self._generator.permutation(len(counted)) % self._n_clusters
        return labels

    @cached_property
    def _order(self) -> Array:
        """The rows along one fixed direction that has no special relation to any table."""
        direction = np.random.default_rng(0).uniform(1, 2, self._blocks.n_columns)
        positions = np.empty(self._blocks.n_rows)
        # Measured from a typical row, or one column far from zero would drown the others.
        origin = typical_row(self._blocks.matrix)
        self._blocks.map(lambda block: _project(block.rows, origin, direction, positions[block.span]))
        self._blocks.require_finite(positions)
        return np.argsort(positions)

    @cached_property
    def _stretches(self) -> Array:
        """Sums by stretch let a draw walk one stretch of the order, not all of it."""
        stretches = np.empty(self._blocks.n_rows, np.uint16)
        numbers = np.arange(self._n_stretches, dtype=np.uint16)
        stretches[self._order] = numbers.repeat(self._stretch_length)[: len(stretches)]
        return stretches

    @cached_property
    def _stretch_weights(self) -> Array:
        return np.bincount(self._stretches, self._blocks.weights)

    def _draw(self, masses: Array, by_stretch: Array, count: int) -> Array:
        drawn = np.empty(count, np.intp)
        _invert(self._generator.random(count), by_stretch, masses, self._order, self._stretch_length, drawn)
        return np.array(self._blocks.take(drawn), np.float64, order="C")

    def _adopt(self, masses: _Masses, candidates: Array, winner: int) -> Array:
        def summarise(block: Block) -> Array:
            marked, by_stretch = np.empty(block.rows.n_rows, np.int32), np.zeros(self._n_stretches)
            _lower_masses(block.rows, block.weights, candidates, winner, masses.of(block), marked, by_stretch)
            return by_stretch

        return self._blocks.reduce(summarise, operator.iadd)

    def _gains(self, masses: _Masses, candidates: Array) -> Array:
        targets = as_targets(candidates, np.float32)

        def summarise(block: Block) -> Array:
            gains, lanes = np.zeros((len(candidates), LANES)), np.empty(LANES)
            tile = new_tile(targets)
            _try_candidates(block.rows, block.every_row, block.weights, targets, tile, masses.of(block), lanes, gains)
            return gains

        return self._blocks.reduce(summarise, operator.iadd).sum(axis=1)


RULES: dict[str, Callable[[Seeder], Array]] = {
    "k-means++": Seeder.plus_plus,
    "random": Seeder.random_rows,
    "random-partition": Seeder.random_partition,
}


def affordable_starts(shape: tuple[int, ...], n_clusters: int) -> int:
    """From 10 to 1,000: as many starts as take about a second. Small tables often need hundreds."""
    return min(max(10, 10**7 // ((math.prod(shape) + 1000) * n_clusters)), 1000)


def partition_means(blocks: Blocks, labels: Array, n_clusters: int) -> Array:
    totals = totals_of(blocks, labels, n_clusters)
    if not totals.counts.all():
        raise InputError(f"init gives cluster {totals.counts.argmin()} no rows.")
    centres = means(totals)
    blocks.require_finite(centres)
    return centres


@kernel
def _project(rows: Rows, origin: Array, direction: Array, out: Array) -> None:
    spanned = whole_spans(rows)
    for row in range(rows.n_rows):
        sums = full(direction, 0, SPAN)
        for column in range(0, spanned, SPAN):
            sums += (entries(rows, row, column) - load(origin, column, SPAN)) * load(direction, column, SPAN)
        position = total(sums)
        for column in range(spanned, rows.n_columns):
            position += (entry(rows, row, column) - origin[column]) * direction[column]
        out[row] = position


@kernel
def _invert(shares: Array, by_stretch: Array, masses: Array, order: Array, length: int, out: Array) -> None:
    """The rows at which the running mass passes each share of the whole. A row without mass is never chosen."""
    whole = 0.0
    for mass in by_stretch:
        whole += mass
    for draw in range(len(shares)):
        left, stretch = shares[draw] * whole, 0
        for index in range(len(by_stretch)):
            if by_stretch[index] > 0:
                stretch = index
                if left < by_stretch[index]:
                    break
                left -= by_stretch[index]
        for row in order[stretch * length : (stretch + 1) * length]:
            if masses[row] > 0:
                out[draw] = row
                if left < masses[row]:
                    break
                left -= masses[row]


@kernel
def _lower_masses(
    rows: Rows, weights: Array, points: Array, winner: int, masses: _Masses, marked: Array, by_stretch: Array
) -> None:
    # Listing the marked rows first, without a branch, lets the CPU fetch several of them at once.
    count = 0
    for row in range(rows.n_rows):
        marked[np.uintp(count)] = row
        count += masses.nearer[row] >> winner & 1
    for row in marked[:count]:
        at = np.uintp(row)
        masses.values[at] = min(masses.values[at], weights[at] * squared_distance(rows, row, points, winner))
    for row in range(rows.n_rows):
        by_stretch[masses.stretches[row]] += masses.values[row]


@kernel
def _try_candidates(
    rows: Rows, chosen: Array, weights: Array, targets: Targets, tile: Tile, masses: _Masses, lanes: Array, gains: Array
) -> None:
    """Add up the mass that each candidate would remove, and mark the rows that it may be nearer to."""
    for first in range(0, rows.n_rows, LANES):
        count = pack(tile, rows, chosen, first, targets)
        measure(tile, targets)
        mass = _load_some(masses.values, first, count, lanes)
        factor = _load_some(weights, first, count, lanes) * (1 / targets.scale**2)
        floors, bits = load(tile.floors, 0, LANES), full(lanes, 0, LANES)
        for candidate in range(len(gains)):
            distance = load(tile.distances, candidate * LANES, LANES)
            gain = mass - where_less(distance, 0, 0, distance) * factor
            store(gains, candidate * LANES, load(gains, candidate * LANES, LANES) + where_less(0, gain, gain, 0))
            bits += where_less(mass, lower(distance, floors, targets) * factor, 0, 1 << candidate)
        store(lanes, 0, bits)
        for lane in range(count):
            masses.nearer[np.uintp(first + lane)] = np.int32(lanes[lane])


@inline
def _load_some(values: Array, first: int, count: int, spare: Array) -> Lanes:
    """values[first : first + count], and zeros in the other lanes."""
    if count == LANES:
        return load(values, first, LANES)
    for lane in range(LANES):
        spare[lane] = values[first + lane] if lane < count else 0
    return load(spare, 0, LANES)
