"""Euclidean distances from the tile, each right to about ten digits however short it is."""

import math

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.registers import LANES
from covey.compute.rows import Array, Rows
from covey.compute.targets import Targets, distance_to
from covey.compute.tile import Tile, measure
from covey.compute.vector import full, load, sqrt, store, total, where_less

_RELATIVE_ERROR = 1e-10


@inline
def measure_distances(rows: Rows, chosen: Array, first: int, targets: Targets, tile: Tile) -> int:
    """As `measure` on a float64 tile, but the distances are unsquared and in the rows' own units."""
    count, unscale = measure(targets, tile, rows, chosen, first), 1 / targets.scale[0]
    trusted_from = load(tile.floors, 0, LANES) * (1 / _RELATIVE_ERROR)
    doubts = full(tile.distances, 0, LANES)
    for target in range(len(targets.points)):
        squared = load(tile.distances, target * LANES, LANES)
        doubts = where_less(trusted_from, squared, doubts, 1)
        distances = where_less(trusted_from, squared, sqrt(squared) * unscale, -1)
        store(tile.distances, target * LANES, distances)
    if total(doubts):
        store(tile.results, 0, doubts)
        for lane in range(count):
            for target in range(len(targets.points) if tile.results[lane] else 0):
                if tile.distances[target * LANES + lane] < 0:
                    exact = distance_to(targets, target, rows, tile.rows[lane])
                    tile.distances[target * LANES + lane] = math.sqrt(exact)
    return count


@kernel
def fill_distances(rows: Rows, chosen: Array, targets: Targets, tile: Tile, out: Array) -> None:
    """out[i, j] = the distance from row chosen[i] to target j."""
    for first in range(0, len(chosen), LANES):
        for lane in range(measure_distances(rows, chosen, first, targets, tile)):
            line = out[first + lane]
            for target in range(len(line)):
                line[target] = tile.distances[np.uintp(target * LANES + lane)]
