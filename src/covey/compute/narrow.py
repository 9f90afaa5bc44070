"""The tile with one row in each lane. The rows are transposed first, which pays if they meet many targets."""

from __future__ import annotations  # Numba reads them at once, and Tile is not yet defined

from typing import TYPE_CHECKING

import numpy as np

from covey.compute.jit import inline
from covey.compute.memory import CACHE_LINE
from covey.compute.registers import LANES, SQUARE, TWO_TILES, add_outer, transpose, zero_panel
from covey.compute.rows import Rows
from covey.compute.targets import Targets, error_floor
from covey.compute.vector import Lanes, full, gather, load, prefetch, store

if TYPE_CHECKING:
    from covey.compute.tile import Tile


@inline
def pack(tile: Tile, rows: Rows, targets: Targets, count: int) -> None:
    """Put the tile coordinates of `count` rows in `tile.columns`."""
    squared_off = rows.n_columns // SQUARE * SQUARE if rows.column_step == 1 else 0
    _pack_squares(tile, rows, targets, squared_off)
    _pack_columns(tile, rows, targets, squared_off, count)


@inline
def _pack_squares(tile: Tile, rows: Rows, targets: Targets, stop: int) -> None:
    """Read along the rows, and transpose. Meanwhile fetch the next rows one after another, as memory likes best."""
    next_lane, next_column, scale = LANES, 0, targets.scale[0]
    for first_lane in range(0, LANES, SQUARE):
        for column in range(0, stop, SQUARE):
            origin = load(targets.origin, column, SQUARE)
            for line in range(SQUARE):
                lane = first_lane + line
                upcoming = tile.rows[np.uintp(next_lane)] * rows.row_step + next_column
                next_column += SQUARE
                if next_column == stop:
                    next_lane, next_column = next_lane + 1, 0
                for offset in range(0, SQUARE, CACHE_LINE // rows.values.itemsize):
                    prefetch(rows.values, upcoming + offset)
                values = load(rows.values, tile.rows[lane] * rows.row_step + column, SQUARE)
                store(tile.square, line * SQUARE, (values - origin) * scale)
            transpose(tile.square, tile.columns, column * LANES + first_lane)


@inline
def _pack_columns(tile: Tile, rows: Rows, targets: Targets, start: int, count: int) -> None:
    """Read down the columns."""
    adjacent = rows.row_step == 1 and count == LANES and tile.rows[LANES - 1] - tile.rows[0] == LANES - 1
    if rows.column_step == 1 and start < rows.n_columns:
        for lane in range(LANES, TWO_TILES):
            prefetch(rows.values, tile.rows[lane] * rows.row_step + rows.n_columns - 1)
    scale = targets.scale[0]
    for column in range(start, rows.n_columns):
        top = column * rows.column_step
        if rows.row_step == 1:
            for lane in range(LANES, TWO_TILES, CACHE_LINE // 8):
                prefetch(rows.values, top + tile.rows[lane])
        if adjacent:
            values = load(rows.values, top + tile.rows[0], LANES)
        else:
            values = gather(rows.values, top, tile.rows, rows.row_step, LANES)
        origin = full(targets.origin, targets.origin[np.uintp(column)], LANES)
        store(tile.columns, column * LANES, (values - origin) * scale)


@inline
def measure_packed(tile: Tile, targets: Targets) -> None:
    n_targets, n_columns = targets.points.shape
    norms = full(tile.columns, 0, LANES)
    for column in range(n_columns):
        values = load(tile.columns, column * LANES, LANES)
        norms += values * values
    store(tile.floors, 0, error_floor(norms, targets))

    whole, half = zero_panel(tile.columns, 1), zero_panel(tile.columns, 2)
    first = 0
    while n_targets - first > len(half):
        first += _measure_panel(tile, targets, first, norms, whole)
    if first < n_targets:
        _measure_panel(tile, targets, first, norms, half)


@inline
def _measure_panel(tile: Tile, targets: Targets, first: int, norms: Lanes, panel: Lanes) -> int:
    n_columns = targets.factors.shape[1]
    for column in range(n_columns):
        values = load(tile.columns, column * LANES, LANES)
        panel = add_outer(panel, values, targets.factors, first * n_columns + column, n_columns)
    for j in range(len(panel)):
        store(tile.distances, (first + j) * LANES, panel[j] + (norms + targets.norms[np.uintp(first + j)]))
    return len(panel)
