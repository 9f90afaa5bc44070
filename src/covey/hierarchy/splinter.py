"""DIANA, the divisive analysis of Kaufman and Rousseeuw, in time n² and without a matrix.

The row that is on average farthest from the others starts a splinter group. While a row is on average nearer to
that group than to the rest, the one for which this is most so moves over. A split's height is the diameter.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from covey import progress
from covey.compute.jit import inline, kernel
from covey.compute.lanes import first_smallest
from covey.compute.rows import Array
from covey.errors import TooLargeError
from covey.hierarchy.metrics import Leaves
from covey.hierarchy.pairs import Pairs, columns_measured, fill_line, map_lines, place
from covey.hierarchy.splits import Splits, as_linkage, no_splits, record_split, scatter

MOST_ROWS = 100_000
_WORK_AT_ONCE = 2**26
_TIE = 1e-12  # of the largest mean dissimilarity; of tied rows, the first moves
_MOST_SHRINKAGE = 64  # of a total by subtraction, before it is added up afresh

_ROW = np.dtype(
    [
        ("total", np.float64),  # of its dissimilarities within its cluster
        ("surveyed_total", np.float64),
    ]
)
_STATUS = np.dtype([("start", np.intp), ("n_checked", np.intp), ("n_moved", np.intp), ("largest", np.float64)])


class _Division(NamedTuple):
    """Clusters are split from left to right. The arrays after `status` are by position in the current one."""

    splits: Splits
    rows: Array
    status: Array  # one record
    line: Array
    to_rest: Array
    to_splinter: Array
    barriers: Array  # infinite for a row that has moved, or else 0
    order: Array


def splinter_tree(leaves: Leaves) -> Array:
    """The linkage matrix."""
    if (n_rows := leaves.count) > MOST_ROWS:
        raise TooLargeError(
            f"DIANA takes at most {MOST_ROWS:,} rows, and {n_rows:,} make {n_rows * (n_rows - 1) // 2:,} pairs; "
            "bisecting k-means has no limit: DivisiveClustering(method='kmeans'), or --bisect."
        )
    pairs = leaves.paired_with(np.arange(n_rows))
    rows, status = np.zeros(n_rows, _ROW), np.zeros(1, _STATUS)
    rows["surveyed_total"] = np.inf
    line, to_rest, to_splinter, barriers = np.empty((4, n_rows))
    division = _Division(no_splits(n_rows), rows, status, line, to_rest, to_splinter, barriers, np.arange(n_rows))
    while (n_done := int(status["start"][0])) < n_rows:
        progress.step(f"{n_done:,} of {n_rows:,} rows split off")
        _divide(pairs, division, _WORK_AT_ONCE * 8 // (8 + columns_measured(pairs)))
    with progress.stage("diameters"):
        map_lines(pairs, pairs.targets, partial(_span_splits, division.splits), 1, upper=True)
    return as_linkage(division.splits, pairs.targets)


@kernel
def _divide(pairs: Pairs, division: _Division, work: int) -> None:
    """Each pass through the loop measures at most one line, so that the caller can interrupt at any point."""
    status = division.status[0]
    while status.start < len(pairs.targets) and work > 0:
        members = pairs.targets[status.start : division.splits.stops[status.start]]
        if len(members) == 1:
            status.start += 1
            continue
        row = -1 if status.n_moved else _in_doubt(division, members)
        if row >= 0:
            _survey(pairs, division, members, row)
        elif not status.largest:
            scatter(division.splits, status.start)
            status.n_checked = 0
        elif not _move_one(pairs, division, members):
            _separate(pairs, division, members)
        work -= len(members)


@inline
def _in_doubt(division: _Division, members: Array) -> int:
    """A row whose total must be added up afresh; or −1, once the largest total is known."""
    rows, status = division.rows, division.status[0]
    while status.n_checked < len(members):
        own = rows[members[status.n_checked]]
        status.n_checked += 1
        if own.total < own.surveyed_total / _MOST_SHRINKAGE:
            return members[status.n_checked - 1]
    status.largest = 0
    for row in members:
        status.largest = max(status.largest, rows[row].total)
    return -1


@inline
def _survey(pairs: Pairs, division: _Division, members: Array, row: int) -> None:
    line, own = division.line[: len(members)], division.rows[row]
    fill_line(pairs, row, division.status[0].start, line)
    own.total = own.surveyed_total = line.sum()


@inline
def _move_one(pairs: Pairs, division: _Division, members: Array) -> bool:
    status, line = division.status[0], division.line[: len(members)]
    to_rest, to_splinter, barriers = division.to_rest, division.to_splinter, division.barriers
    n_moved = status.n_moved
    if n_moved == len(members) - 1:
        return False
    if not n_moved:
        for position in range(len(members)):
            to_rest[position], to_splinter[position], barriers[position] = division.rows[members[position]].total, 0, 0
    per_moved, per_other = 1 / max(n_moved, 1), 1 / (len(members) - n_moved - 1)
    for position in range(len(line)):
        line[position] = to_splinter[position] * per_moved - to_rest[position] * per_other + barriers[position]
    least, tie, mover = line[first_smallest(line)], _TIE * status.largest / (len(members) - 1), 0
    if n_moved and least >= -tie:
        return False
    while line[mover] > least + tie:
        mover += 1
    fill_line(pairs, members[mover], status.start, line)
    for position in range(len(line)):
        to_rest[position] -= line[position]
        to_splinter[position] += line[position]
    barriers[mover], status.n_moved = np.inf, n_moved + 1
    return True


@inline
def _separate(pairs: Pairs, division: _Division, members: Array) -> None:
    """The rest, then the splinter group, each in the order of its rows."""
    status, n_rest = division.status[0], len(members) - division.status[0].n_moved
    next_rest, next_moved = 0, n_rest
    for position in range(len(members)):
        row, own = members[position], division.rows[members[position]]
        if division.barriers[position]:
            own.total = division.to_splinter[position]
            division.order[next_moved], next_moved = row, next_moved + 1
        else:
            own.total = division.to_rest[position]
            division.order[next_rest], next_rest = row, next_rest + 1
    for position in range(len(members)):
        if members[position] != division.order[position]:
            place(pairs, status.start + position, division.order[position])
    record_split(division.splits, status.start, status.start + n_rest, 0.0)
    status.n_checked = status.n_moved = 0


@kernel
def _span_splits(splits: Splits, first: int, lines: Array) -> None:
    """Raise each split to the largest dissimilarity across it, from the rows at `first` on to those after them."""
    for index in range(len(lines)):
        edge = first + index + 1
        while edge < len(splits.stops):
            stop, height = splits.ranges[edge, 1], splits.heights[edge]
            for gap in lines[index, edge - first : stop - first]:
                height = max(height, gap)
            splits.heights[edge], edge = height, stop
