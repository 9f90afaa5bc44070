"""A bound for each row and centre, after Elkan. In many columns one bound lasts hardly a step, but most of these do.

A bound is kept in two bytes, as the gap by which the centre is at least farther than the row's own. The arithmetic
is in float32, in a `unit` near the size of the table, and always rounds towards measuring again.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.lanes import first_lane, lanes_below
from covey.compute.nearest import rank_group, settle
from covey.compute.registers import GROUP, LANES
from covey.compute.rows import Array, Rows
from covey.compute.targets import Targets, lower, padded, upper
from covey.compute.tile import Tile
from covey.compute.vector import full, load, load_short, sqrt, store, store_short, where_less
from covey.compute.wide import measure_group, measure_one, take_row
from covey.kmeans.totals import Moved

_UP, _DOWN, _TINY, _FAR = 1 + 2.0**-21, 1 - 2.0**-21, 1e-30, 1e30
_EVERY_LANE = 2**LANES - 1


class Gaps(NamedTuple):
    labels: Array
    reach: Array  # at least the distance to the row's own centre
    gaps: Array  # by row and padded centre; zeros mean that nothing is known
    moves: Array  # of the centres in this step, from `padded_moves`
    unit: float  # distances are multiplied by it


class Waiting(NamedTuple):
    """Working memory for a GROUP of rows."""

    floors: Array  # by row and padded centre: the least that the distance can be
    doubts: Array  # by LANES centres: the set of those that one of the rows must be measured to


def padded_moves(moves: Array, unit: float) -> Array:
    """The padding moves away without end, so it is never in doubt."""
    result = np.full(padded(len(moves)), -np.inf, np.float32)
    with np.errstate(over="ignore"):
        result[: len(moves)] = moves * (unit * _UP) + _TINY * (moves > 0)
    return result


def new_waiting(gaps: Gaps) -> Waiting:
    return Waiting(np.empty(GROUP * len(gaps.moves), np.float32), np.zeros(len(gaps.moves) // LANES, np.int64))


@kernel
def reassign_wide(rows: Rows, targets: Targets, tile: Tile, waiting: Waiting, gaps: Gaps, moved: Moved) -> int:
    """Give each row its nearest centre, list those that moved, and count them."""
    n_waiting = n_moved = 0
    for row in range(rows.n_rows):
        tile.rows[n_waiting], tile.rows[GROUP + n_waiting] = row, min(row + GROUP, rows.n_rows - 1)
        n_waiting += _is_in_doubt(rows, targets, tile, waiting, gaps, n_waiting)
        if n_waiting == GROUP or (n_waiting and row == rows.n_rows - 1):
            n_picks = _pick(waiting.doubts, len(targets.points), tile.picks)
            measure_group(tile, targets, rows, 0, n_picks)
            rank_group(tile, targets, n_picks)
            for lane in range(n_waiting):
                line = int(tile.results[lane])
                if not tile.results[LANES + lane] > 0:
                    line = settle(rows, targets, tile, n_picks, lane)[0]
                at, label = tile.rows[lane], tile.picks[line]
                moved.rows[n_moved], moved.sources[n_moved] = at, gaps.labels[at]
                n_moved += label != gaps.labels[at]
                gaps.labels[at] = label
                tile.square[lane] = tile.distances[line * LANES + lane]
            _renew(targets, tile, waiting, gaps, n_picks, n_waiting)
            n_waiting = 0
    return n_moved


@inline
def _is_in_doubt(rows: Rows, targets: Targets, tile: Tile, waiting: Waiting, gaps: Gaps, lane: int) -> bool:
    """Let the centres' moves wear down the row's bounds, and keep those if they still hold."""
    row, width = tile.rows[lane], len(gaps.moves)
    label, reach, least = gaps.labels[row], gaps.reach[row] * 1.0, full(gaps.moves, _FAR, LANES)
    for first in range(0, width, LANES):
        floors = (load_short(gaps.gaps, row * width + first, LANES) + reach) * _DOWN - load(gaps.moves, first, LANES)
        store(waiting.floors, lane * width + first, floors)
        least = where_less(floors, least, floors, least)
    has_label = label < len(targets.points)
    own_move = gaps.moves[label] if has_label else 0.0
    reach = (reach + own_move) * _UP
    if lanes_below(reach, least) != _EVERY_LANE:
        take_row(tile, targets, rows, lane)
        if own_move:
            reach = _reach(measure_one(tile, targets, lane, label), tile, targets, lane, gaps.unit)
        if lanes_below(reach, least) != _EVERY_LANE:
            for first in range(0, width, LANES):
                are_farther = lanes_below(reach, load(waiting.floors, lane * width + first, LANES))
                waiting.doubts[first // LANES] |= are_farther ^ _EVERY_LANE
            if has_label:
                waiting.doubts[label // LANES] |= 1 << (label % LANES)
            return True
    _keep(waiting, gaps, lane, row, reach)
    return False


@inline
def _pick(doubts: Array, n_targets: int, picks: Array) -> int:
    count = 0
    for index in range(len(doubts)):
        while doubts[index]:
            target = index * LANES + first_lane(doubts[index])
            if target < n_targets:
                picks[np.uintp(count)] = target
                count += 1
            doubts[index] &= doubts[index] - 1
    return count


@inline
def _renew(targets: Targets, tile: Tile, waiting: Waiting, gaps: Gaps, n_picks: int, n_rows: int) -> None:
    """From the distances just measured. `tile.square` has each row's to its own centre."""
    width, errors, factor = len(gaps.moves), load(tile.floors, 0, GROUP), gaps.unit / targets.scale[0]
    for line in range(n_picks):
        least = lower(load(tile.distances, line * LANES, GROUP), errors, targets)
        store(tile.results, 0, sqrt(where_less(0, least, least, 0)) * factor)
        for lane in range(GROUP):
            waiting.floors[np.uintp(lane * width + tile.picks[line])] = tile.results[lane]
    for lane in range(n_rows):
        row = tile.rows[lane]
        waiting.floors[lane * width + gaps.labels[row]] = _FAR
        _keep(waiting, gaps, lane, row, _reach(tile.square[lane], tile, targets, lane, gaps.unit))


@inline
def _reach(squared: float, tile: Tile, targets: Targets, lane: int, unit: float) -> float:
    return math.sqrt(upper(squared, tile.floors[lane], targets)) * (unit / targets.scale[0] * _UP) + _TINY


@inline
def _keep(waiting: Waiting, gaps: Gaps, lane: int, row: int, reach: float) -> None:
    width, gaps.reach[row] = len(gaps.moves), reach if reach < _FAR else 0
    for first in range(0, width, LANES):
        gap = (load(waiting.floors, lane * width + first, LANES) - reach) * _DOWN
        store_short(gaps.gaps, row * width + first, where_less(0, gap, where_less(gap, _FAR, gap, _FAR), -_FAR))
