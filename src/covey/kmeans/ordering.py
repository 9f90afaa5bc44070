"""An order of the rows that their values define, so that drawing from it does not depend on where they stand."""

import functools

import numpy as np

from covey.blocks import Block, MemoryBlocks, SparseBlocks
from covey.compute.jit import kernel
from covey.compute.rows import SPAN, Array, Rows, entries, entry, whole_spans
from covey.compute.vector import full, load, total
from covey.compute.waiting import interruptible

_CELLS_AT_ONCE = 2**15


@interruptible(lambda blocks: blocks.n_rows > 2_000_000)
def order_of(blocks: MemoryBlocks) -> tuple[Array, Array]:
    """The rows that have weight, in order, and whether each differs from the one before it."""
    positions = _positions(blocks)
    order = np.argsort(positions)
    if blocks.n_counted < blocks.n_rows:
        order = order[blocks.weights[order] > 0]
    is_new = _differs(positions[order])
    if is_new.all():
        return order, is_new
    # Beside a huge column, rows that differ in the others may have the same position.
    digests = _digests(blocks)[order]
    if (_differs(digests) > is_new).any():
        again = np.lexsort([digests, is_new.cumsum()])
        return order[again], is_new | _differs(digests[again])
    return order, is_new


def _differs(values: Array) -> Array:
    return np.append(True, values[1:] != values[:-1])


def _digests(blocks: MemoryBlocks) -> Array:
    """A hash of each row, to which zeros add nothing."""
    factors = fixed_direction(blocks.n_columns).view(np.uint64) * np.uint64(2**13) + np.uint64(1)  # random and odd

    def folded(values: Array) -> Array:
        bits = np.add(values, 0.0, dtype=np.float64).view(np.uint64)  # adding 0 turns −0 into 0
        return bits ^ (bits >> np.uint64(32))

    if isinstance(blocks, SparseBlocks):
        running: Array = np.append(np.uint64(0), (folded(blocks.matrix.data) * factors[blocks.matrix.indices]).cumsum())
        return np.diff(running[blocks.matrix.indptr])
    digests, step = np.empty(blocks.n_rows, np.uint64), 1 + _CELLS_AT_ONCE // blocks.n_columns

    def fill(block: Block) -> None:
        for first in range(0, block.rows.n_rows, step):
            digests[block.span][first : first + step] = folded(block.matrix[first : first + step]) @ factors

    blocks.map(fill)
    return digests


def _positions(blocks: MemoryBlocks) -> Array:
    """Of the rows along one fixed direction that has no special relation to any table."""
    direction = fixed_direction(blocks.n_columns)
    if isinstance(blocks.rows, Rows):
        # Measured from a typical row, or one column far from zero would drown the others.
        positions, origin = np.empty(blocks.n_rows), blocks.origin.astype(np.float64)
        blocks.map(lambda block: _project(block.rows, origin, direction, positions[block.span]))
    else:
        positions = blocks.matrix @ direction
    blocks.require_finite(positions)
    return positions


@functools.lru_cache(1)
def fixed_direction(n_columns: int) -> Array:
    return np.random.default_rng(0).uniform(1, 2, n_columns)


@kernel
def _project(rows: Rows, origin: Array, direction: Array, out: Array) -> None:
    spanned = whole_spans(rows)
    for row in range(rows.n_rows):
        sums = full(direction, 0, SPAN)
        for column in range(0, spanned, SPAN):
            sums += (entries(rows, row, column) - load(origin, column, SPAN)) * load(direction, column, SPAN)
        position = total(sums)
        for column in range(spanned, rows.n_columns):
            position += (entry(rows, row, column) - origin[column]) * direction[column]
        out[row] = position
