"""Greedy k-means++: of a few rows drawn in proportion to their mass, keep the one that removes the most."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from covey.blocks import Block, MemoryBlocks
from covey.compute.jit import inline, kernel, kernel_method, shared
from covey.compute.registers import LANES
from covey.compute.rows import Array, Rows, copy_row
from covey.compute.targets import Targets, distance_to, lower, place_targets
from covey.compute.tile import Tile, measure, new_tile
from covey.compute.vector import Lanes, full, load, store, total, where_less

MOST_CANDIDATES = 16  # one bit each


class Masses(NamedTuple):
    """What k-means++ knows of each row."""

    values: Array  # weight × squared distance to the nearest centre so far
    nearer: Array  # bit j is set if candidate j may be nearer than that centre
    stretches: Array  # which stretch of the drawing order the row is in

    def of(self, block: Block) -> Masses:
        return Masses(self.values[block.span], self.nearer[block.span], self.stretches[block.span])


class Urn(NamedTuple):
    """Sums by stretch let a draw walk one stretch of the order, not all of it."""

    rows: Rows
    order: Array
    stretch_length: int
    masses: Array
    by_stretch: Array
    gains: Array  # of the candidates that were drawn last


class Passes(Protocol):
    """Over all the rows."""

    @kernel_method
    def weigh(self, candidates: Targets, gains: Array) -> None:
        """Find the mass that each candidate would remove, spread over LANES lanes."""

    @kernel_method
    def adopt(self, candidates: Targets, winner: int, by_stretch: Array) -> None:
        """Remove that candidate's mass, and add up what is left."""


class OneBlock(NamedTuple):
    """Passes that a kernel can make."""

    rows: Rows
    every_row: Array
    weights: Array
    masses: Masses
    tile: Tile
    marked: Array
    lanes: Array

    @classmethod
    def of(cls, block: Block, masses: Masses, candidates: Targets) -> OneBlock:
        memory = np.empty(block.rows.n_rows, np.int32), np.empty(LANES)
        return cls(block.rows, block.every_row, block.weights, masses.of(block), new_tile(candidates), *memory)

    def weigh(self, candidates: Targets, gains: Array) -> None:
        _try_candidates(self, candidates, gains)

    def adopt(self, candidates: Targets, winner: int, by_stretch: Array) -> None:
        _lower_masses(self, candidates, winner, by_stretch)


class ManyBlocks:
    """Passes on the pool."""

    def __init__(self, blocks: MemoryBlocks, masses: Masses, candidates: Targets) -> None:
        self._blocks = blocks
        self._parts: dict[int, OneBlock] = {}
        blocks.map(lambda block: self._parts.update({block.span.start: OneBlock.of(block, masses, candidates)}))

    def weigh(self, candidates: Targets, gains: Array) -> None:
        self._add_up(lambda part, out: part.weigh(candidates, out), gains)

    def adopt(self, candidates: Targets, winner: int, by_stretch: Array) -> None:
        self._add_up(lambda part, out: part.adopt(candidates, winner, out), by_stretch)

    def _add_up(self, fill: Callable[[OneBlock, Array], None], out: Array) -> None:
        def summarise(block: Block) -> Array:
            fill(self._parts[block.span.start], sums := np.empty_like(out))
            return sums

        out[:] = self._blocks.reduce(summarise, operator.iadd)


@shared
def add_centres(passes: Passes, urn: Urn, candidates: Targets, shares: Array, centres: Array, span: Any) -> int:
    """Fill centres[span[0] : span[1]] while any mass is left, and return how many there are. `shares` are the luck."""
    for number in range(span[0], span[1]):
        if not _draw(urn, shares[number], candidates, number == 0):
            return number
        if number:  # the first candidates are all one row
            passes.weigh(candidates, urn.gains)
        winner = _keep_best(urn.gains, candidates, centres[number])
        if number < len(centres) - 1:
            passes.adopt(candidates, winner, urn.by_stretch)
    return span[1]


@kernel
def add_centres_at_once(passes: Any, urn: Urn, candidates: Targets, shares: Array, centres: Array, span: Any) -> int:
    return add_centres(passes, urn, candidates, shares, centres, span)


@kernel
def _draw(urn: Urn, shares: Array, candidates: Targets, is_first: bool) -> bool:
    """The rows at which the running mass passes each share of the whole, if that is finite and not 0.

    The first centre is drawn by weight, and every row is then infinitely far from those before it.
    """
    whole = 0.0
    for mass in urn.by_stretch:
        whole += mass
    if not 0 < whole < np.inf:
        return False
    for number in range(len(shares)):
        left, stretch, drawn = shares[number] * whole, 0, 0
        for index in range(len(urn.by_stretch)):
            if urn.by_stretch[index] > 0:
                stretch = index
                if left < urn.by_stretch[index]:
                    break
                left -= urn.by_stretch[index]
        for row in urn.order[stretch * urn.stretch_length : (stretch + 1) * urn.stretch_length]:
            if urn.masses[row] > 0:
                drawn = row
                if left < urn.masses[row]:
                    break
                left -= urn.masses[row]
        copy_row(urn.rows, drawn, candidates.points[number])
    place_targets(candidates)
    for row in range(len(urn.masses) if is_first else 0):
        urn.masses[row] = np.inf
    return True


@kernel
def _keep_best(gains: Array, candidates: Targets, centre: Array) -> int:
    """The first of near ties, since rounding would choose between them by the order of the rows."""
    most, winner = 0.0, 0
    for candidate in range(len(gains) // LANES):
        most = max(most, total(load(gains, candidate * LANES, LANES)))
    while most and total(load(gains, winner * LANES, LANES)) < most * (1 - 1e-6):
        winner += 1
    for column in range(len(centre)):
        centre[column] = candidates.points[winner, column]
    return winner


@kernel
def _lower_masses(block: OneBlock, candidates: Targets, winner: int, by_stretch: Array) -> None:
    # Listing the marked rows first, without a branch, lets the CPU fetch several of them at once.
    (values, nearer, stretches), count = block.masses, 0
    for row in range(len(values)):
        block.marked[np.uintp(count)] = row
        count += nearer[row] >> winner & 1
    for row in block.marked[:count]:
        at = np.uintp(row)
        values[at] = min(values[at], block.weights[at] * distance_to(candidates, winner, block.rows, np.intp(row)))
    for stretch in range(len(by_stretch)):
        by_stretch[stretch] = 0
    for row in range(len(values)):
        by_stretch[stretches[row]] += values[row]


@kernel
def _try_candidates(block: OneBlock, candidates: Targets, gains: Array) -> None:
    """Add up the mass that each candidate would remove, and mark the rows that it may be nearer to."""
    tile, lanes, unscale = block.tile, block.lanes, 1 / candidates.scale[0] ** 2
    for index in range(len(gains)):
        gains[index] = 0
    for first in range(0, len(block.weights), LANES):
        count = measure(candidates, tile, block.rows, block.every_row, first)
        mass = _load_some(block.masses.values, first, count, lanes)
        factor = _load_some(block.weights, first, count, lanes) * unscale
        floors, bits = load(tile.floors, 0, LANES), full(lanes, 0, LANES)
        for candidate in range(len(candidates.points)):
            distance = load(tile.distances, candidate * LANES, LANES)
            gain = mass - where_less(distance, 0, 0, distance) * factor
            store(gains, candidate * LANES, load(gains, candidate * LANES, LANES) + where_less(0, gain, gain, 0))
            bits += where_less(mass, lower(distance, floors, candidates) * factor, 0, 1 << candidate)
        store(lanes, 0, bits)
        for lane in range(count):
            block.masses.nearer[np.uintp(first + lane)] = np.int32(lanes[lane])


@inline
def _load_some(values: Array, first: int, count: int, spare: Array) -> Lanes:
    """values[first : first + count], and zeros in the other lanes."""
    if count == LANES:
        return load(values, first, LANES)
    for lane in range(LANES):
        spare[lane] = values[first + lane] if lane < count else 0
    return load(spare, 0, LANES)
