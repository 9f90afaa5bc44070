"""An order of the rows in which every aligned run of 2ᵏ is a cell of a k-d tree."""

from functools import partial

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.pool import run_all
from covey.compute.rows import Array
from covey.hierarchy.pairs import flat

_OWN_CELL = 2**13  # rows, which one thread orders to the end
_SAMPLE = 16


def kd_order(values: Array, rows: Array, smallest: int, n_threads: int) -> Array:
    """`rows` of the matrix `values`, reordered down to cells of `smallest`."""
    order, keys, values = rows.copy(), np.empty(len(rows)), flat(values).reshape(values.shape)

    def split(size: int, last_size: int, start: int) -> None:
        _split(values, order[start : start + size], keys[start : start + size], size, last_size)

    size = 1 << (len(rows) - 1).bit_length()
    while size > smallest:
        last_size = size // 2 if size > _OWN_CELL else smallest
        run_all(partial(split, size, last_size), range(0, len(rows), size), n_threads)
        size = last_size
    return order


@kernel
def _split(values: Array, order: Array, keys: Array, size: int, last_size: int) -> None:
    while size > last_size:
        for start in range(0, len(order) - size // 2, size):
            cell, cell_keys = order[start : start + size], keys[start : start + size]
            column = np.uintp(_widest_column(values, cell))
            for index in range(len(cell)):
                cell_keys[index] = values[np.uintp(cell[index]), column]
            _select(cell_keys, cell, size // 2)
        size //= 2


@inline
def _widest_column(values: Array, cell: Array) -> int:
    widest, width, step = 0, 0.0, len(cell) // _SAMPLE | 1
    for column in range(values.shape[1]):
        low, high = np.inf, -np.inf
        for index in range(0, len(cell), step):
            value = values[np.uintp(cell[np.uintp(index)]), np.uintp(column)]
            low, high = min(low, value), max(high, value)
        if high - low > width:
            widest, width = column, high - low
    return widest


@inline
def _select(keys: Array, cell: Array, count: int) -> None:
    """Bring the `count` least keys to the front."""
    low, high, draw = 0, len(keys), len(keys)
    while low < count < high:
        # The median of three scattered keys, since rows often come sorted or in a pattern.
        draw = (draw * 48271 + 11) % 2**31
        first = keys[low + (draw * (high - low) >> 31)]
        second, third = keys[(low + high) // 2], keys[high - 1]
        pivot = max(min(first, second), min(max(first, second), third))
        edge = _partition(keys, cell, low, high, pivot)
        if edge == low:
            edge = _partition(keys, cell, low, high, np.nextafter(pivot, np.inf))
            if edge >= count:
                return
        low, high = (edge, high) if edge <= count else (low, edge)


@inline
def _partition(keys: Array, cell: Array, low: int, high: int, pivot: float) -> int:
    """Swaps whether or not a key is below the pivot, which is quicker than a branch that cannot be predicted."""
    for index in range(low, high):
        here, edge = np.uintp(index), np.uintp(low)
        key, row = keys[here], cell[here]
        keys[here], cell[here] = keys[edge], cell[edge]
        keys[edge], cell[edge] = key, row
        low += key < pivot
    return low
