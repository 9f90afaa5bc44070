"""The distance tile: squared distances from LANES rows to many targets, with a bound on their rounding error.

The tile computes ‖x‖² + ‖t‖² − 2 x·t, which is fast and cancels badly. So rows and targets are first moved
near the origin, and `lower` and `upper` bracket each true distance. Where the bracket is too wide for its
purpose, a caller falls back on `rows.squared_distance`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from covey.compute.jit import inline, kernel
from covey.compute.memory import CACHE_LINE, aligned
from covey.compute.registers import LANES, SQUARE, add_outer, panel_width, transpose, zero_panel
from covey.compute.rows import Array, Rows
from covey.compute.vector import Lanes, full, gather, load, prefetch, store, widen

_TWO_TILES = 2 * LANES
_WIDEST_FLOAT32 = 100_000  # columns; the error bound needs columns × rounding unit ≪ 1


class Targets(NamedTuple):
    """The points to measure to. A point x has the tile coordinates (x − origin) × scale."""

    points: Array  # as given, in float64
    origin: Array
    scale: float
    factors: Array  # −2 × tile coordinates, padded with a panel of zero rows
    norms: Array  # squared lengths in tile coordinates
    rounding: float  # error ≤ rounding × (‖x‖ + ‖t‖)², in tile coordinates
    underflow: float


class Tile(NamedTuple):
    """One thread's working memory. The last axis of each array runs over the lanes."""

    rows: Array  # the row in each lane, then the rows that come next
    square: Array
    columns: Array  # tile coordinates of the rows
    floors: Array  # the part of each row's error that does not grow with the distance
    distances: Array  # squared, in tile coordinates; one line for each target
    results: Array  # two lines for the caller


def typical_row(matrix: Array) -> Array:
    """The median of a few rows, in float64. One far row would pull a mean away from all the others."""
    sample = np.sort(matrix[:: -(-len(matrix) // 9)], axis=0)
    return np.array(sample[len(sample) // 2], np.float64)


def as_targets(points: Array, precision: DTypeLike) -> Targets:
    """Prepare `points` for a tile that computes in float32 or float64."""
    points = np.array(points, np.float64, order="C")
    n_points, n_columns = points.shape
    info = np.finfo(precision if n_columns <= _WIDEST_FLOAT32 else np.float64)
    origin = typical_row(points)
    factors = np.zeros((n_points + panel_width(info.dtype.itemsize), n_columns), info.dtype)
    norms = np.zeros(len(factors), info.dtype)
    scale = _place_targets(points, origin, factors, norms)
    rounding = (n_columns + 8) * float(info.eps) / 2
    return Targets(points, origin, scale, factors, norms, rounding, 16 * n_columns * float(info.tiny))


@kernel
def unit_scale(longest: float) -> float:
    """A power of two scales without rounding, and keeps float32 clear of overflow and underflow."""
    return math.ldexp(1.0, -max(-500, min(math.frexp(longest)[1], 500)))


@kernel
def _place_targets(points: Array, origin: Array, factors: Array, norms: Array) -> float:
    longest = 0.0
    for point in range(len(points)):
        for column in range(points.shape[1]):
            longest = max(longest, abs(points[point, column] - origin[column]))
    scale = unit_scale(longest)
    for point in range(len(points)):
        place_target(points, point, origin, scale, factors, norms)
    return scale


@inline
def place_target(points: Array, point: int, origin: Array, scale: float, factors: Array, norms: Array) -> None:
    norm = 0.0
    for column in range(points.shape[1]):
        coordinate = (points[point, column] - origin[column]) * scale
        factors[point, column] = -2 * coordinate
        norm += coordinate * coordinate
    norms[point] = norm


def new_tile(targets: Targets) -> Tile:
    """Working memory for measuring to `targets`."""
    lines = (SQUARE * SQUARE // LANES, len(targets.origin), 1, len(targets.factors), 2)
    memory, start = aligned(sum(lines) * LANES, targets.factors.dtype), 0
    parts = []
    for count in lines:
        parts.append(memory[start : start + count * LANES])
        start += count * LANES
    return Tile(np.empty(_TWO_TILES, np.intp), *parts)


@inline
def pack(tile: Tile, rows: Rows, chosen: Array, first: int, targets: Targets) -> int:
    """Load the ascending rows chosen[first : first + LANES] and return their count. Spare lanes repeat the last."""
    if first + _TWO_TILES <= len(chosen):
        store(tile.rows, 0, load(chosen, first, _TWO_TILES))
    else:
        for lane in range(_TWO_TILES):
            tile.rows[lane] = chosen[min(first + lane, len(chosen) - 1)]
    squared_off = rows.n_columns // SQUARE * SQUARE if rows.column_step == 1 else 0
    _pack_squares(tile, rows, targets, squared_off)
    count = min(LANES, len(chosen) - first)
    _pack_columns(tile, rows, targets, squared_off, count)
    return count


@inline
def _pack_squares(tile: Tile, rows: Rows, targets: Targets, stop: int) -> None:
    """Read along the rows, and transpose. Meanwhile fetch the next rows one after another, as memory likes best."""
    next_lane, next_column = LANES, 0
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
                store(tile.square, line * SQUARE, (values - origin) * targets.scale)
            transpose(tile.square, tile.columns, column * LANES + first_lane)


@inline
def _pack_columns(tile: Tile, rows: Rows, targets: Targets, start: int, count: int) -> None:
    """Read down the columns."""
    adjacent = rows.row_step == 1 and count == LANES and tile.rows[LANES - 1] - tile.rows[0] == LANES - 1
    if rows.column_step == 1 and start < rows.n_columns:
        for lane in range(LANES, _TWO_TILES):
            prefetch(rows.values, tile.rows[lane] * rows.row_step + rows.n_columns - 1)
    for column in range(start, rows.n_columns):
        top = column * rows.column_step
        if rows.row_step == 1:
            for lane in range(LANES, _TWO_TILES, CACHE_LINE // 8):
                prefetch(rows.values, top + tile.rows[lane])
        if adjacent:
            values = load(rows.values, top + tile.rows[0], LANES)
        else:
            values = gather(rows.values, top, tile.rows, rows.row_step, LANES)
        store(tile.columns, column * LANES, (widen(values) - targets.origin[np.uintp(column)]) * targets.scale)


@inline
def measure(tile: Tile, targets: Targets) -> None:
    """Fill `tile.distances` and `tile.floors` for the packed rows."""
    n_targets, n_columns = targets.points.shape
    norms = full(tile.columns, 0, LANES)
    for column in range(n_columns):
        values = load(tile.columns, column * LANES, LANES)
        norms += values * values
    store(tile.floors, 0, norms * (7 * targets.rounding) + targets.underflow)

    wide, narrow = zero_panel(tile.columns, 1), zero_panel(tile.columns, 2)
    first = 0
    while n_targets - first > len(narrow):
        first += _measure_panel(tile, targets, first, norms, wide)
    if first < n_targets:
        _measure_panel(tile, targets, first, norms, narrow)


@inline
def _measure_panel(tile: Tile, targets: Targets, first: int, norms: Lanes, panel: Lanes) -> int:
    n_columns = targets.factors.shape[1]
    for column in range(n_columns):
        values = load(tile.columns, column * LANES, LANES)
        panel = add_outer(panel, values, targets.factors, first * n_columns + column, n_columns)
    for j in range(len(panel)):
        store(tile.distances, (first + j) * LANES, panel[j] + (norms + targets.norms[np.uintp(first + j)]))
    return len(panel)


# With d the true distance, ‖t‖ ≤ ‖x‖ + d, so error ≤ rounding × (2‖x‖ + d)² ≤ rounding × (6‖x‖² + 3d²).
# The factors 7 (in the floor) and 4 (here) leave room for the rounding of the bounds and of their roots.


@inline
def lower(distance: Lanes, floor: Lanes, targets: Targets) -> Lanes:
    """The least that a squared distance from the tile can truly be. For vectors and scalars."""
    return distance * (1 - 4 * targets.rounding) - floor


@inline
def upper(distance: Lanes, floor: Lanes, targets: Targets) -> Lanes:
    """The most that a squared distance from the tile can truly be. For vectors and scalars."""
    return distance * (1 + 4 * targets.rounding) + floor
