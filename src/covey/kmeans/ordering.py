"""An order of the rows that their values define, so that drawing from it does not depend on where they stand."""

import functools

import numpy as np

from covey.blocks import MemoryBlocks
from covey.compute.jit import kernel
from covey.compute.rows import SPAN, Array, Rows, entries, entry, whole_spans
from covey.compute.vector import full, load, total


def positions_of(blocks: MemoryBlocks) -> Array:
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
