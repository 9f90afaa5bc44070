"""The exact nearest target of each row: screened on the tile, with near ties settled by direct differences."""

import math
from collections.abc import Callable

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.registers import GROUP, LANES
from covey.compute.rows import Array, Rows
from covey.compute.targets import Targets, distance_to, lower, upper
from covey.compute.tile import Tile, measure
from covey.compute.vector import full, load, sqrt, store, where_less

# More than the relative error of any distance in float64.
DISTANCE_ROUNDING = 1e-9


@kernel
def find_nearest(rows: Rows, chosen: Array, targets: Targets, tile: Tile, labels: Array, margins: Array) -> int:
    """Put the nearest target of row chosen[i] in labels[i]; of equally near ones, the first.

    margins[i] is a lower bound on how much farther the runner-up is. It is NaN if no distance is finite.
    Returns the number of rows that the tile could not settle.
    """
    n_unsettled, unscale = 0, 1 / targets.scale[0]
    for first in range(0, len(chosen), LANES):
        count = measure(targets, tile, rows, chosen, first)
        rank(tile, targets, len(targets.points))
        for lane in range(count):
            label, margin = int(tile.results[lane]), tile.results[LANES + lane] * unscale
            if not margin > 0:
                label, margin = settle(rows, targets, tile, len(targets.points), lane)
                n_unsettled += 1
            labels[np.uintp(first + lane)], margins[np.uintp(first + lane)] = label, margin
    return n_unsettled


def _ranking(n_lanes: int) -> Callable[[Tile, Targets, int], None]:
    @inline
    def rank(tile: Tile, targets: Targets, n_picks: int) -> None:
        """Put the line of each lane's apparent winner, and its certain lead, in `tile.results`."""
        best = second = full(tile.distances, np.inf, n_lanes)
        winner = number = full(tile.distances, 0, n_lanes)
        for line in range(n_picks):
            distance = load(tile.distances, line * LANES, n_lanes)
            loser = where_less(distance, best, best, distance)
            second = where_less(loser, second, loser, second)
            winner = where_less(distance, best, number, winner)
            best = where_less(distance, best, distance, best)
            number += 1
        floors = load(tile.floors, 0, n_lanes)
        store(tile.results, 0, winner)
        store(tile.results, LANES, sqrt(lower(second, floors, targets)) - sqrt(upper(best, floors, targets)))

    return rank


rank, rank_group = _ranking(LANES), _ranking(GROUP)


@inline
def settle(rows: Rows, targets: Targets, tile: Tile, n_picks: int, lane: int) -> tuple[int, float]:
    """The true winner's line and its lead, by measuring exactly to every target that `rank` could not rule out."""
    winner, floor, unscale = int(tile.results[lane]), tile.floors[lane], 1 / targets.scale[0] ** 2
    limit = upper(tile.distances[winner * LANES + lane], floor, targets)
    best = second = np.inf
    for line in range(n_picks):
        least = lower(tile.distances[np.uintp(line * LANES + lane)], floor, targets)
        distance = least * unscale if least > limit else distance_to(targets, tile.picks[line], rows, tile.rows[lane])
        if distance < best:
            winner, best, second = line, distance, best
        elif distance < second:
            second = distance
    return winner, math.sqrt(second) * (1 - DISTANCE_ROUNDING) - math.sqrt(best)
