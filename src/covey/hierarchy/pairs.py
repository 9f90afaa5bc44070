"""Dissimilarities on demand, a line at a time: from one row to a list of target rows.

They come from direct differences, column after column, so they round as R's do, and the same on every CPU.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey import progress
from covey.compute.jit import inline, kernel
from covey.compute.lanes import in_lane
from covey.compute.memory import aligned, large_array
from covey.compute.pool import run_all
from covey.compute.registers import LANES
from covey.compute.rows import Array
from covey.compute.vector import Lanes, absolute, full, load, prefetch, sqrt, store, where_less

EUCLIDEAN, SQUARED, HALF_SQUARED, MANHATTAN, UNSIGNED_COSINE, GOWER, CONDENSED, SQUARE = range(8)
LIKE_EUCLIDEAN = EUCLIDEAN, SQUARED, HALF_SQUARED  # these rank pairs as the Euclidean distance does
GIVEN = CONDENSED, SQUARE

LINES_AT_ONCE = 16  # that many rows meet the same targets while those are in the fastest cache
_FASTEST_CACHE = 2048  # floats
_AHEAD = 48  # pairs, by which fetching runs ahead of reading
_ROUNDING = 2.0**-52
_BLOCK = 2**17  # dissimilarities that a thread takes at a time


class Pairs(NamedTuple):
    kind: int
    values: Array  # flat: the rows' coordinates, or the given dissimilarities
    width: int  # columns in a row; for given dissimilarities, the number of rows
    targets: Array  # the row at each position of a line
    packed: Array  # the targets' coordinates, LANES targets side by side


def as_pairs(kind: int, values: Array, width: int, targets: Array) -> Pairs:
    packed = aligned(0 if kind in GIVEN else -(-len(targets) // LANES) * LANES * width)
    packed[-LANES * width :] = 0
    pairs = Pairs(kind, flat(values), width, np.array(targets, np.intp), packed)
    _place_all(pairs)
    return pairs


def columns_measured(pairs: Pairs) -> int:
    """For each dissimilarity."""
    return 0 if pairs.kind in GIVEN else pairs.width


def flat(values: Array) -> Array:
    """Read-only whether `values` is or not, so that kernels compile once."""
    view = values.reshape(-1)
    view.flags.writeable = False
    return view


def map_lines[Result](
    pairs: Pairs, rows: Array, use: Callable[[int, Array], Result], n_threads: int, *, upper: bool = False
) -> list[Result]:
    """Call `use(first, lines)` with the lines of each block of rows[first:]. If `upper`, lines start at `first`."""
    step = max(LINES_AT_ONCE, _BLOCK // len(pairs.targets))

    def work(first: int) -> Result:
        progress.step(f"row {first:,} of {len(rows):,}")
        some, start = rows[first : first + step], first if upper else 0
        lines = np.empty((len(some), len(pairs.targets) - start))
        fill_lines(pairs, some, start, lines.reshape(-1))
        return use(first, lines)

    return run_all(work, range(0, len(rows), step), n_threads)


def empty_condensed(n_rows: int) -> Array:
    n_pairs = n_rows * (n_rows - 1) // 2
    return large_array((n_pairs,), f"The {n_pairs:,} pairs of {n_rows:,} rows")


def condensed(pairs: Pairs, out: Array, n_threads: int) -> Array:
    """Fill `out` with the pairs (0, 1), (0, 2), …, (1, 2), … of the targets."""
    map_lines(pairs, pairs.targets, lambda first, lines: _copy_upper(lines, first, out), n_threads, upper=True)
    return out


@inline
def condensed_start(row: int, n_rows: int) -> int:
    """The pair (row, other) stands at this index + other, if row < other."""
    return (row * (2 * n_rows - row - 3) >> 1) - 1


@inline
def copy_line(source: Array, destination: Array) -> None:
    """To the front of `destination`. Assigning to a slice would allocate, in case the two overlap."""
    for index in range(len(source)):
        destination[index] = source[index]


@inline
def place(pairs: Pairs, position: int, row: int) -> None:
    """Make `row` the target at `position`."""
    pairs.targets[position] = row
    if pairs.kind not in GIVEN:
        lane = position % LANES
        start = (position - lane) * pairs.width + lane
        for column in range(pairs.width):
            pairs.packed[np.uintp(start + column * LANES)] = pairs.values[np.uintp(row * pairs.width + column)]


@kernel
def fill_lines(pairs: Pairs, rows: Array, start: int, lines: Array) -> None:
    """The lines of `rows` to the targets from position `start` on, one after another in the flat array `lines`."""
    step = (_FASTEST_CACHE // (pairs.width * LANES) + 1) * LANES if pairs.kind not in GIVEN else _FASTEST_CACHE // 2
    step = step if len(rows) > 1 else len(pairs.targets) + LANES
    stop = len(pairs.targets)
    for first in range(start - start % LANES, stop, step):
        low, high = max(first, start), min(first + step, stop)
        for index in range(len(rows)):
            offset = index * (stop - start) - start
            fill_line(pairs, rows[index], low, lines[offset + low : offset + high])


@kernel
def fill_line(pairs: Pairs, row: int, start: int, line: Array) -> None:
    """line[j] = the dissimilarity of `row` and the target at position start + j."""
    stop = start + len(line)
    if pairs.kind in GIVEN:
        _look_up(pairs, row, pairs.targets[start:stop], line)
        return
    for first in range(start - start % LANES, stop, LANES):
        some = _measure(pairs, row, first)
        if start <= first <= stop - LANES:
            store(line, first - start, some)
        else:
            for position in range(max(first, start), min(first + LANES, stop)):
                line[position - start] = in_lane(some, position - first)


@inline
def _look_up(pairs: Pairs, row: int, targets: Array, line: Array) -> None:
    """The pairs with later rows lie side by side; those with earlier rows lie down a column, far apart."""
    n_strays = 0
    for index in range(len(line)):
        n_strays += targets[index] != targets[0] + index
    if n_strays or not len(line):
        for index in range(len(line)):
            # First where each pair is, as a vector loop; a float holds that exactly.
            line[index] = _index(pairs, row, targets[index]) if targets[index] != row else -1
        for index in range(len(line)):
            if index + _AHEAD < len(line):
                prefetch(pairs.values, int(line[index + _AHEAD]))
            line[index] = pairs.values[np.uintp(int(line[index]))] if line[index] >= 0 else 0
    else:
        first = targets[0]
        n_earlier = max(0, min(row - first, len(line)))
        at, step = _index(pairs, first, row), pairs.width if pairs.kind == SQUARE else pairs.width - first - 2
        for index in range(n_earlier):
            prefetch(pairs.values, at + _AHEAD * step - (pairs.kind == CONDENSED) * (_AHEAD * (_AHEAD - 1) // 2))
            line[index] = pairs.values[np.uintp(at)]
            at, step = at + step, step - (pairs.kind == CONDENSED)
        n_done = n_earlier + (first <= row < first + len(line))
        line[n_earlier:n_done] = 0
        later = _index(pairs, row, first + n_done)
        copy_line(pairs.values[later : later + len(line) - n_done], line[n_done:])
    for index in range(len(line)):
        line[index] = line[index] if line[index] > 0 else 0  # rounding may have left 1 − r just below


@inline
def _index(pairs: Pairs, row: int, other: int) -> int:
    low = min(row, other)
    return (low * pairs.width if pairs.kind == SQUARE else condensed_start(low, pairs.width)) + max(row, other)


@inline
def _measure(pairs: Pairs, row: int, first: int) -> Lanes:
    """To the LANES targets from position `first` on."""
    own, start = pairs.values[row * pairs.width : (row + 1) * pairs.width], first * pairs.width
    sums = counts = full(pairs.packed, 0, LANES)
    if pairs.kind in LIKE_EUCLIDEAN:
        for column in range(len(own)):
            differences = load(pairs.packed, start + column * LANES, LANES) - own[column]
            sums += differences * differences
        return sqrt(sums) if pairs.kind == EUCLIDEAN else sums * (1.0 if pairs.kind == SQUARED else 0.5)
    if pairs.kind == MANHATTAN:
        for column in range(len(own)):
            sums += absolute(load(pairs.packed, start + column * LANES, LANES) - own[column])
        return sums
    if pairs.kind == UNSIGNED_COSINE:
        for column in range(len(own)):
            sums += load(pairs.packed, start + column * LANES, LANES) * own[column]
        gaps = 1 - absolute(sums)
        return where_less(gaps, (len(own) + 2) * _ROUNDING, 0, gaps)  # so that copies of a row are at 0
    # Gower. Numbers span at most 1 and the codes of levels differ by at least 1; NaN is a missing cell.
    for column in range(len(own)):
        gaps = absolute(load(pairs.packed, start + column * LANES, LANES) - own[column])
        sums = where_less(-1, gaps, sums + where_less(gaps, 1, gaps, 1), sums)
        counts = where_less(-1, gaps, counts + 1, counts)
    return sums / counts


@kernel
def _place_all(pairs: Pairs) -> None:
    for position in range(len(pairs.targets)):
        place(pairs, position, pairs.targets[position])


@kernel
def _copy_upper(lines: Array, first: int, out: Array) -> None:
    for index in range(len(lines)):
        row = first + index
        copy_line(lines[index, index + 1 :], out[condensed_start(row, first + lines.shape[1]) + row + 1 :])
