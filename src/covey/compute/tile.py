"""The distance tile: squared distances from LANES rows to many targets, with a bound on their rounding error.

The type of the targets chooses what the lanes of a vector run over while the products are added up: rows (`narrow`),
columns (`wide`) or targets (for sparse rows). The result is the same tile.
"""

from typing import NamedTuple

import numpy as np

from covey.compute.jit import by_type, inline
from covey.compute.memory import aligned
from covey.compute.narrow import measure_packed, pack
from covey.compute.registers import GROUP, LANES, SQUARE, TWO_TILES
from covey.compute.rows import Array, Rows
from covey.compute.sparse import SparseRows, sparse_entry
from covey.compute.targets import SparseTargets, Targets, WideTargets, error_floor, padded
from covey.compute.vector import full, load, store
from covey.compute.wide import measure_group, take_row


class Tile(NamedTuple):
    """One thread's working memory. The last axis of each float array runs over the rows."""

    rows: Array  # the row in each lane, then the rows that come next
    picks: Array  # the target in each line of `distances`: all in their order, unless a caller picks fewer
    square: Array
    columns: Array  # tile coordinates of the rows
    floors: Array  # see `error_floor`
    distances: Array  # squared, in tile coordinates
    results: Array  # two lines for the caller


def new_tile(targets: Targets) -> Tile:
    """Working memory for measuring to `targets`."""
    n_columns = len(targets.origin)
    packed = {Targets: n_columns, WideTargets: GROUP * padded(n_columns) // LANES, SparseTargets: 0}[type(targets)]
    lines = (SQUARE * SQUARE // LANES, packed, 1, len(targets.norms), 2)
    memory, start = aligned(sum(lines) * LANES, targets.factors.dtype), 0
    memory.fill(0)  # idle lanes must hold nothing that is slow to compute with
    parts = []
    for count in lines:
        parts.append(memory[start : start + count * LANES])
        start += count * LANES
    picks = np.arange(len(targets.norms))
    picks[len(targets.points) :] = 0
    return Tile(np.empty(TWO_TILES, np.intp), picks, *parts)


@inline
def _choose(tile: Tile, chosen: Array, first: int) -> int:
    """Spare lanes repeat the last row."""
    if first + TWO_TILES <= len(chosen):
        store(tile.rows, 0, load(chosen, first, TWO_TILES))
    else:
        for lane in range(TWO_TILES):
            tile.rows[lane] = chosen[min(first + lane, len(chosen) - 1)]
    return min(LANES, len(chosen) - first)


@by_type
def measure(targets: Targets, tile: Tile, rows: Rows, chosen: Array, first: int) -> int:
    """Fill `tile.distances` and `tile.floors` for the ascending rows chosen[first : first + LANES], and count those."""
    count = _choose(tile, chosen, first)
    pack(tile, rows, targets, count)
    measure_packed(tile, targets)
    return count


@measure.register(WideTargets)
def _measure_wide_rows(targets: Targets, tile: Tile, rows: Rows, chosen: Array, first: int) -> int:
    count = _choose(tile, chosen, first)
    for first_lane in range(0, count, GROUP):
        for lane in range(first_lane, first_lane + GROUP):
            take_row(tile, targets, rows, lane)
        measure_group(tile, targets, rows, first_lane, len(targets.points))
    return count


@measure.register(SparseTargets)
def _measure_sparse_rows(targets: Targets, tile: Tile, rows: SparseRows, chosen: Array, first: int) -> int:
    count, scale = _choose(tile, chosen, first), targets.scale[0]
    for panel in range(len(targets.factors)):
        for lane in range(count):
            row, norm, sums = tile.rows[lane], 0.0, full(targets.factors, 0, LANES)
            for place in range(rows.starts[row], rows.starts[row + 1]):
                column, value = sparse_entry(rows, place)
                sums += load(targets.factors, (panel * rows.n_columns + column) * LANES, LANES) * (value * scale)
                norm += (value * scale) ** 2
            store(tile.results, 0, sums + (load(targets.norms, panel * LANES, LANES) + norm))
            for target in range(LANES):
                tile.distances[np.uintp((panel * LANES + target) * LANES + lane)] = tile.results[target]
            tile.floors[lane] = norm
    store(tile.floors, 0, error_floor(load(tile.floors, 0, LANES), targets))
    return count
