"""The tile with one column in each lane: a GROUP of rows meets any choice of targets, and nothing is transposed.

Each sum ends with adding up its lanes, which pays if the rows are long.
"""

from __future__ import annotations  # Numba reads them at once, and Tile is not yet defined

from typing import TYPE_CHECKING

import numpy as np

from covey.compute.cpu import SHAPE
from covey.compute.jit import inline
from covey.compute.registers import GROUP, LANES, PICKED, add_products, group_totals, zero_products
from covey.compute.rows import Rows
from covey.compute.targets import Targets, error_floor
from covey.compute.vector import Lanes, full, load, load_strided, prefetch, store, total

if TYPE_CHECKING:
    from covey.compute.tile import Tile

_REGISTER_BYTES = SHAPE.register_bytes


@inline
def take_row(tile: Tile, targets: Targets, rows: Rows, lane: int) -> None:
    """Put a row's tile coordinates in its line of `tile.columns`, and its squared length in `tile.square`."""
    line, row, scale = lane % GROUP * targets.factors.shape[1], tile.rows[lane], targets.scale[0]
    whole, norms = rows.n_columns // LANES * LANES, full(tile.columns, 0, LANES)
    # The last of the next rows is fetched here, a share with each row, and the others in `measure_group`.
    upcoming = tile.rows[lane // GROUP * GROUP + 2 * GROUP - 1] * rows.row_step + lane % GROUP * whole // GROUP
    for column in range(0, whole, LANES):
        prefetch(rows.values, upcoming + column // GROUP)
        store(tile.columns, line + column, _from_origin(rows, row, column, targets) * scale)
        values = load(tile.columns, line + column, LANES)
        norms += values * values
    if whole < rows.n_columns:
        last = rows.n_columns - LANES
        store(tile.columns, line + last, _from_origin(rows, row, last, targets) * scale)
        values = load(tile.columns, line + whole, LANES)
        norms += values * values
    tile.square[lane % GROUP] = total(norms)
    tile.floors[lane] = error_floor(tile.square[lane % GROUP], targets)


@inline
def _from_origin(rows: Rows, row: int, column: int, targets: Targets) -> Lanes:
    start, origin = row * rows.row_step + column * rows.column_step, load(targets.origin, column, LANES)
    if rows.column_step == 1:
        return load(rows.values, start, LANES) - origin
    return load_strided(rows.values, start, rows.column_step, LANES) - origin


@inline
def measure_one(tile: Tile, targets: Targets, lane: int, target: int) -> float:
    """The squared distance from a row that was taken to one target, in tile coordinates."""
    length, sums = targets.factors.shape[1], full(tile.columns, 0, LANES)
    for column in range(0, length, LANES):
        values = load(tile.columns, lane % GROUP * length + column, LANES)
        sums += values * load(targets.factors, target * length + column, LANES)
    return total(sums) + (tile.square[lane % GROUP] + targets.norms[target])


@inline
def measure_group(tile: Tile, targets: Targets, rows: Rows, first_lane: int, n_picks: int) -> None:
    """From the rows that were taken to the first `n_picks` of `tile.picks`. Meanwhile fetch the next rows."""
    norms, step = load(tile.square, 0, GROUP), _REGISTER_BYTES // tile.columns.itemsize
    for first in range(0, n_picks, PICKED):
        upcoming = tile.rows[np.uintp(first_lane + GROUP + min(first // PICKED, GROUP - 1))] * rows.row_step
        sums, picks = zero_products(tile.columns), load(tile.picks, first, PICKED)
        for column in range(0, rows.n_columns, step):
            prefetch(rows.values, upcoming + column)
            sums = add_products(sums, tile.columns, targets.factors, picks, column)
        products = group_totals(sums)
        for j in range(PICKED):
            distances = products[j] + (norms + targets.norms[np.uintp(tile.picks[np.uintp(first + j)])])
            store(tile.distances, (first + j) * LANES + first_lane, distances)
