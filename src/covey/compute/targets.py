"""The points that the distance tile measures to, laid out for the kind of rows that it will meet.

The tile computes ‖x‖² + ‖t‖² − 2 x·t, which is fast and cancels badly. So rows and targets are first moved
near the origin, and `lower` and `upper` bracket each true distance. Where the bracket is too wide for its
purpose, a caller falls back on `distance_to`.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from covey.compute.cpu import SHAPE
from covey.compute.jit import by_type, inline, kernel
from covey.compute.memory import NO_MEMORY, aligned
from covey.compute.registers import LANES, PICKED, panel_width
from covey.compute.rows import Array, Rows, squared_distance
from covey.compute.sparse import SparseRows, sparse_entry
from covey.compute.vector import Lanes, two_sum

_MOST_FLOAT32_TERMS = 100_000  # in one sum; the error bound needs terms × rounding unit ≪ 1


class Targets(NamedTuple):
    """For a tile with one row in each lane. A point x has the tile coordinates (x − origin) × scale[0]."""

    points: Array  # in float64; `place_targets` must follow a change
    origin: Array
    scale: Array
    factors: Array  # −2 × tile coordinates, padded with zeros
    norms: Array  # squared lengths in tile coordinates, padded
    lengths: Array  # only for sparse rows: the squares of each point added up, and what rounding took from that
    rounding: float  # error ≤ rounding × (‖x‖ + ‖t‖)², in tile coordinates
    underflow: float


class WideTargets(Targets):
    """For a tile with one column in each lane. It needs at least LANES columns."""


class SparseTargets(Targets):
    """For a tile with one target in each lane. factors[i, j] holds column j of the i-th LANES targets."""


def typical_row(matrix: Array) -> Array:
    """The median of a few rows. One far row would pull a mean away from all the others."""
    sample = np.sort(matrix[:: -(-len(matrix) // 9)], axis=0)
    return sample[len(sample) // 2].copy()


def as_targets(points: Array, precision: DTypeLike, origin: Array | None = None, *, wide: bool = False) -> Targets:
    """For a tile that computes in float32 or float64. Float32 rows are measured sooner from a float32 `origin`."""
    points = np.array(points, np.float64, order="C")
    n_points, n_columns = points.shape
    dtype = _precision(precision, n_columns)
    origin = typical_row(points) if origin is None else origin.astype(np.promote_types(origin.dtype, dtype), copy=False)
    if not wide:
        factors = np.zeros((n_points + panel_width(dtype.itemsize), n_columns), dtype)
        return _placed(Targets, points, origin, factors, len(factors), n_columns)
    factors = aligned(n_points * padded(n_columns), dtype).reshape(n_points, -1)
    factors[:, n_columns:] = 0
    origin, given = aligned(n_columns, origin.dtype), origin
    origin[:] = given
    # Each lane adds up its own share of the columns.
    n_terms = padded(n_columns) * dtype.itemsize // SHAPE.register_bytes + 6
    return _placed(WideTargets, points, origin, factors, n_points + PICKED, n_terms)


def as_sparse_targets(points: Array, precision: DTypeLike, most_entries: int) -> Targets:
    """For sparse rows, which stay sparse only about the origin 0."""
    points = np.array(points, np.float64, order="C")
    n_lanes, n_columns = padded(len(points)), points.shape[1]
    factors = aligned(n_lanes * n_columns, _precision(precision, most_entries)).reshape(-1, n_columns, LANES)
    factors[-1] = 0
    return _placed(SparseTargets, points, np.zeros(n_columns), factors, n_lanes, most_entries)


def padded(count: int) -> int:
    return -(-count // LANES) * LANES


def _precision(wanted: DTypeLike, n_terms: int) -> np.dtype[Any]:
    return np.dtype(wanted if n_terms <= _MOST_FLOAT32_TERMS else np.float64)


def _placed(kind: type[Targets], points: Array, origin: Array, factors: Array, n_lines: int, n_terms: int) -> Targets:
    info, lengths = np.finfo(factors.dtype), np.empty(2 * len(points)) if kind is SparseTargets else NO_MEMORY
    rounding, underflow = (n_terms + 8) * float(info.eps) / 2, 16 * len(origin) * float(info.tiny)
    targets = kind(points, origin, np.empty(1), factors, np.zeros(n_lines, info.dtype), lengths, rounding, underflow)
    place_targets(targets)
    return targets


@kernel
def unit_scale(longest: float) -> float:
    """A power of two scales without rounding, and keeps float32 clear of overflow and underflow."""
    return math.ldexp(1.0, -max(-500, min(math.frexp(longest)[1], 500)))


@kernel
def place_targets(targets: Targets) -> None:
    longest = 0.0
    for point in range(len(targets.points)):
        for column in range(len(targets.origin)):
            longest = max(longest, abs(targets.points[point, column] - targets.origin[column]))
    targets.scale[0] = unit_scale(longest)
    _place_all(targets)


@by_type
def _place_all(targets: Targets) -> None:
    for point in range(len(targets.points)):
        place_target(targets, point)


@inline
def place_target(targets: Targets, point: int) -> None:
    """One point, at the scale that the others have."""
    norm, scale = 0.0, targets.scale[0]
    for column in range(len(targets.origin)):
        coordinate = (targets.points[point, column] - targets.origin[column]) * scale
        targets.factors[point, column] = -2 * coordinate
        norm += coordinate * coordinate
    targets.norms[point] = norm


@_place_all.register(SparseTargets)
def _place_for_sparse_rows(targets: Targets) -> None:
    points, lengths, scale = targets.points, targets.lengths, targets.scale[0]
    for index in range(len(lengths)):
        lengths[index] = 0
    for panel in range(len(targets.factors)):
        for column in range(points.shape[1]):
            for lane in range(min(LANES, len(points) - panel * LANES)):
                point = np.uintp(panel * LANES + lane)
                value, at = points[point, column], np.uintp(2) * point
                targets.factors[panel, column, lane] = -2 * value * scale
                lengths[at], lost = two_sum(lengths[at], value * value)
                lengths[at + np.uintp(1)] += lost
    for index in range(len(points)):
        targets.norms[index] = lengths[2 * index] * scale * scale


@by_type
def distance_to(targets: Targets, target: int, rows: Rows, row: int) -> float:
    """Squared, by direct differences in float64."""
    return squared_distance(rows, row, targets.points, target)


@distance_to.register(SparseTargets)
def _distance_from_sparse_row(targets: Targets, target: int, rows: SparseRows, row: int) -> float:
    """The row's zeros meet what is left of the target's length. Twice the digits keep that difference right."""
    result = met = met_lost = 0.0
    for place in range(rows.starts[row], rows.starts[row + 1]):
        column, value = sparse_entry(rows, place)
        coordinate = targets.points[np.uintp(target), np.uintp(column)]
        result += (value - coordinate) ** 2
        met, lost = two_sum(met, coordinate * coordinate)
        met_lost += lost
    return result + abs((targets.lengths[2 * target] - met) + (targets.lengths[2 * target + 1] - met_lost))


# With d the true distance, ‖t‖ ≤ ‖x‖ + d, so error ≤ rounding × (2‖x‖ + d)² ≤ rounding × (6‖x‖² + 3d²).
# The factors 7 and 4 leave room for the rounding of the bounds and of their roots. All serve vectors and scalars.


@inline
def error_floor(norm: Lanes, targets: Targets) -> Lanes:
    """The part of a row's error that does not grow with the distance, from its squared length in tile coordinates."""
    return norm * (7 * targets.rounding) + targets.underflow


@inline
def lower(distance: Lanes, floor: Lanes, targets: Targets) -> Lanes:
    """The least that a squared distance from the tile can truly be."""
    return distance * (1 - 4 * targets.rounding) - floor


@inline
def upper(distance: Lanes, floor: Lanes, targets: Targets) -> Lanes:
    """The most that a squared distance from the tile can truly be."""
    return distance * (1 + 4 * targets.rounding) + floor
