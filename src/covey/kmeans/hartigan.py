"""Hartigan's moves: a row changes cluster if that lowers the inertia once both centres have followed it.

They get further than Lloyd's steps where clusters have few rows, since a row pulls its own centre towards itself.
"""

from typing import Any

import numpy as np

from covey.blocks import MemoryBlocks
from covey.compute.jit import inline, kernel
from covey.compute.nearest import rank
from covey.compute.registers import LANES
from covey.compute.rows import Array, Rows, entry
from covey.compute.targets import Targets, distance_to, place_target
from covey.compute.tile import Tile, measure, new_tile
from covey.compute.vector import load, store
from covey.kmeans.totals import means, totals_of

_CLEAR = 1 - 1e-9  # a gain within rounding could be made back and forth for ever


def after_single_moves(blocks: MemoryBlocks, labels: Array, n_clusters: int, most_sweeps: int) -> tuple[Array, int]:
    """The centres once no row gains by moving, and the number of sweeps that moved any. The rows are one block."""
    block, totals = blocks.first_block, totals_of(blocks, labels, n_clusters)
    centres, labels = blocks.aim_at(means(totals)), labels.copy()
    state = block.rows, block.every_row, block.weights, centres, new_tile(centres), labels, totals.weights
    return centres.points, _sweep(*state, most_sweeps)


@kernel
def _sweep(
    rows: Rows, every_row: Array, weights: Array, centres: Targets, tile: Tile, labels: Array, sizes: Array, most: int
) -> int:
    usual_weight = 0.0
    for size in sizes:
        usual_weight += size / len(labels)
    for n_sweeps in range(most):
        any_moved = False
        for first in range(0, len(labels), LANES):
            # The tile only proposes where a row might go, so it can be a few moves out of date.
            count = measure(centres, tile, rows, every_row, first)
            for lane in range(count):
                tile.distances[labels[first + lane] * LANES + lane] = np.inf
            for cluster in range(len(sizes)):
                cost = load(tile.distances, cluster * LANES, LANES) * (sizes[cluster] / (sizes[cluster] + usual_weight))
                store(tile.distances, cluster * LANES, cost)
            rank(tile, centres, len(sizes))
            for lane in range(count):
                row = first + lane
                own, other, weight = np.intp(labels[row]), int(tile.results[lane]), weights[row]
                if own != other and weight < sizes[own] * _CLEAR:
                    saving = distance_to(centres, own, rows, row) * (sizes[own] / (sizes[own] - weight))
                    if distance_to(centres, other, rows, row) * sizes[other] < saving * _CLEAR * (
                        sizes[other] + weight
                    ):
                        _join(centres, sizes, own, rows, row, -weight)
                        _join(centres, sizes, other, rows, row, weight)
                        labels[row], any_moved = other, True
        if not any_moved:
            return n_sweeps
    return most


@inline
def _join(centres: Targets, sizes: Array, cluster: Any, rows: Rows, row: int, weight: float) -> None:
    sizes[cluster] += weight
    point, share = centres.points[cluster], weight / sizes[cluster]
    for column in range(len(point)):
        point[column] += share * (entry(rows, row, column) - point[column])
    place_target(centres, cluster)
