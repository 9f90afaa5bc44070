"""Zᵀ × Z × axes for a few axes, reading each row from memory only once."""

import numpy as np

from covey.blocks import Block
from covey.compute.jit import kernel
from covey.compute.memory import aligned
from covey.compute.registers import add_outer
from covey.compute.rows import SPAN, Array, Rows
from covey.compute.vector import full, load, prefetch, store
from covey.decomposition.centring import Centring, centre_rows

_HALF_SPAN = SPAN // 2


def sweep(block: Block, centring: Centring, axes: Array) -> Array:
    """The block's part of the result, transposed. `axes` is contiguous and has SPAN columns."""
    n_columns = len(axes)
    chunk, result = (aligned(SPAN * n_columns).reshape(SPAN, n_columns) for _ in range(2))
    result[:] = 0
    _sweep(block.rows, block.weights, centring, axes, chunk, np.empty((SPAN, SPAN)), result)
    return result


@kernel
def _sweep(
    rows: Rows, weights: Array, centring: Centring, axes: Array, chunk: Array, scores: Array, out: Array
) -> None:
    n_columns = rows.n_columns
    spanned = n_columns // SPAN * SPAN
    zero = full(axes, 0, SPAN)
    for first in range(0, rows.n_rows, SPAN):
        count = min(SPAN, rows.n_rows - first)
        centre_rows(rows, weights, first, centring, chunk[:count])
        # Each of the two products fetches half of the next rows.
        upcoming = (first + SPAN) * rows.row_step

        by_row = (zero, zero, zero, zero, zero, zero, zero, zero)
        for column in range(n_columns):
            prefetch(rows.values, upcoming + column * _HALF_SPAN)
            by_row = add_outer(by_row, load(axes, column * SPAN, SPAN), chunk, column, n_columns)
        for line in range(SPAN):
            store(scores, line * SPAN, by_row[line])

        for column in range(0, spanned, SPAN):
            by_axis = (zero, zero, zero, zero, zero, zero, zero, zero)
            for line in range(count):
                prefetch(rows.values, upcoming + (n_columns + column + line) * _HALF_SPAN)
                by_axis = add_outer(by_axis, load(chunk, line * n_columns + column, SPAN), scores, line * SPAN, 1)
            for axis in range(SPAN):
                place = axis * n_columns + column
                store(out, place, load(out, place, SPAN) + by_axis[axis])
        for column in range(spanned, n_columns):
            for line in range(count):
                for axis in range(SPAN):
                    out[axis, column] += scores[line, axis] * chunk[line, column]
