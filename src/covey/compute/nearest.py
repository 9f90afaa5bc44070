"""The exact nearest target of each row: screened on the tile, with near ties settled by direct differences."""

import math

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.registers import LANES
from covey.compute.rows import Array, Rows, squared_distance
from covey.compute.tile import Targets, Tile, lower, measure, pack, upper
from covey.compute.vector import full, load, sqrt, store, where_less

# More than the relative error of any distance in float64.
DISTANCE_ROUNDING = 1e-9


@kernel
def find_nearest(rows: Rows, chosen: Array, targets: Targets, tile: Tile, labels: Array, margins: Array) -> int:
    """Put the nearest target of row chosen[i] in labels[i]; of equally near ones, the first.

    margins[i] is a lower bound on how much farther the runner-up is. It is NaN if no distance is finite.
    Returns the number of rows that the tile could not settle.
    """
    n_unsettled, unscale = 0, 1 / targets.scale
    for first in range(0, len(chosen), LANES):
        count = pack(tile, rows, chosen, first, targets)
        measure(tile, targets)
        _rank(tile, targets)
        for lane in range(count):
            label, margin = int(tile.results[lane]), tile.results[LANES + lane] * unscale
            if not margin > 0:
                label, margin = _settle(rows, targets, tile, lane, label)
                n_unsettled += 1
            labels[np.uintp(first + lane)], margins[np.uintp(first + lane)] = label, margin
    return n_unsettled


@inline
def _rank(tile: Tile, targets: Targets) -> None:
    """Put each lane's apparent winner and its certain lead in `tile.results`."""
    best = second = full(tile.distances, np.inf, LANES)
    label = number = full(tile.distances, 0, LANES)
    for target in range(len(targets.points)):
        distance = load(tile.distances, target * LANES, LANES)
        loser = where_less(distance, best, best, distance)
        second = where_less(loser, second, loser, second)
        label = where_less(distance, best, number, label)
        best = where_less(distance, best, distance, best)
        number += 1
    floors = load(tile.floors, 0, LANES)
    store(tile.results, 0, label)
    store(tile.results, LANES, sqrt(lower(second, floors, targets)) - sqrt(upper(best, floors, targets)))


@inline
def _settle(rows: Rows, targets: Targets, tile: Tile, lane: int, label: int) -> tuple[int, float]:
    """Measure exactly to every target that the tile cannot rule out."""
    floor, unscale = tile.floors[lane], 1 / targets.scale**2
    limit = upper(tile.distances[label * LANES + lane], floor, targets)
    best = second = np.inf
    for target in range(len(targets.points)):
        least = lower(tile.distances[np.uintp(target * LANES + lane)], floor, targets)
        distance = least * unscale if least > limit else squared_distance(rows, tile.rows[lane], targets.points, target)
        if distance < best:
            label, best, second = target, distance, best
        elif distance < second:
            second = distance
    return label, math.sqrt(second) * (1 - DISTANCE_ROUNDING) - math.sqrt(best)
