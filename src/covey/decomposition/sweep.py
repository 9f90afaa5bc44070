"""The scatter matrix times a few axes, reading each row from memory only once."""

from covey.blocks import Block
from covey.compute.cpu import SHAPE
from covey.compute.jit import inline, kernel
from covey.compute.memory import aligned
from covey.compute.registers import add_outer, repeated
from covey.compute.rows import SPAN, Array, Rows, entry, whole_spans
from covey.compute.vector import full, load, prefetch, store, widen

_GROUP = 2 * SPAN  # rows that stay in the second-level cache between the two products
_TILE = 4 * SPAN  # columns that are centred at a time
_SUMS = (
    SPAN if SHAPE.accumulators * SHAPE.register_bytes >= 8 * SPAN**2 else SPAN // 2
)  # vectors that stay in registers


def sweep(block: Block, centre: Array, axes: Array) -> Array:
    """Σ weight × axesᵀ(row − centre)(row − centre)ᵀ. Rows and `axes` are contiguous, and there are SPAN axes."""
    result = aligned(axes.size).reshape(SPAN, -1)
    result[:] = 0
    _sweep(block.rows, block.weights, centre, axes, aligned(SPAN * _TILE), aligned(_GROUP * SPAN), result)
    return result


@kernel
def _sweep(rows: Rows, weights: Array, centre: Array, axes: Array, tile: Array, scores: Array, out: Array) -> None:
    for first in range(0, rows.n_rows, _GROUP):
        count = min(_GROUP, rows.n_rows - first)
        for line in range(0, count, _SUMS):
            _score(rows, weights, first + line, centre, axes, tile, scores, line)
        _add_rows(rows, first, count, centre, scores, out)


@inline
def _score(
    rows: Rows, weights: Array, first: int, centre: Array, axes: Array, tile: Array, scores: Array, place: int
) -> None:
    """The weighted scores of _SUMS rows, a line each from `place` on. Spare lines repeat the last row."""
    by_row, spanned, last = repeated(full(axes, 0, SPAN), _SUMS), whole_spans(rows), rows.n_rows - 1
    for start in range(0, rows.n_columns, _TILE):
        for line in range(_SUMS):
            row = min(first + line, last)
            if start + _TILE <= spanned:
                for column in range(0, _TILE, SPAN):
                    values = load(rows.values, row * rows.row_step + start + column, SPAN)
                    store(tile, line * _TILE + column, values - load(centre, start + column, SPAN))
            else:
                for column in range(start, rows.n_columns):
                    tile[line * _TILE + column - start] = entry(rows, row, column) - centre[column]
        for column in range(min(_TILE, rows.n_columns - start)):
            by_row = add_outer(by_row, load(axes, (start + column) * SPAN, SPAN), tile, column, _TILE)
    for line in range(_SUMS):
        store(scores, (place + line) * SPAN, by_row[line] * weights[min(first + line, last)])


@inline
def _add_rows(rows: Rows, first: int, count: int, centre: Array, scores: Array, out: Array) -> None:
    """Meanwhile fetch the next group of rows."""
    zero, spanned, upcoming = full(out, 0, SPAN), whole_spans(rows), (first + _GROUP) * rows.row_step
    for column in range(0, spanned, SPAN):
        for first_axis in range(0, SPAN, _SUMS):
            by_axis, middle = repeated(zero, _SUMS), load(centre, column, SPAN)
            for line in range(count):
                prefetch(rows.values, upcoming)
                upcoming += _SUMS
                values = widen(load(rows.values, (first + line) * rows.row_step + column, SPAN)) - middle
                by_axis = add_outer(by_axis, values, scores, line * SPAN + first_axis, 1)
            for axis in range(_SUMS):
                place = (first_axis + axis) * rows.n_columns + column
                store(out, place, load(out, place, SPAN) + by_axis[axis])
    for column in range(spanned, rows.n_columns):
        for line in range(count):
            for axis in range(SPAN):
                out[axis, column] += scores[line * SPAN + axis] * (entry(rows, first + line, column) - centre[column])
