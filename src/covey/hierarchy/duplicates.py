"""Rows that take no part in the building of a tree, because another row stands for them."""

import numpy as np

from covey.compute.jit import kernel
from covey.compute.rows import Array
from covey.hierarchy.metrics import Leaves
from covey.hierarchy.pairs import flat, map_lines

_SCRAMBLE = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio


def stand_ins(leaves: Leaves, weights: Array, n_threads: int) -> Array:
    """For each row, its first copy; or if it has no weight, the nearest row that has."""
    result = np.arange(leaves.count)
    counted = np.flatnonzero(weights)
    if not leaves.are_given:
        table = np.full(1 << (2 * len(counted)).bit_length(), -1)
        _find_first_copies(flat(leaves.values).view(np.uint64), leaves.values.shape[1], counted, table, result)
    if len(counted) < leaves.count:
        idle, targets = np.flatnonzero(weights == 0), np.unique(result[counted])
        nearest = map_lines(leaves.paired_with(targets), idle, lambda _, lines: lines.argmin(axis=1), n_threads)
        result[idle] = targets[np.concatenate(nearest)]
    return result


@kernel
def _find_first_copies(bits: Array, n_columns: int, rows: Array, table: Array, first_copies: Array) -> None:
    """`table` is a hash table, whose length is a power of two."""
    for row in rows:
        cells, digest = bits[row * n_columns : (row + 1) * n_columns], np.uint64(0)
        for cell in cells:
            digest = (digest ^ cell ^ (cell >> np.uint64(32))) * np.uint64(_SCRAMBLE)
            digest ^= digest >> np.uint64(32)
        slot = np.intp(digest & np.uint64(len(table) - 1))
        while table[slot] >= 0:
            column, start = 0, table[slot] * n_columns
            while column < n_columns and bits[start + column] == cells[column]:
                column += 1
            if column == n_columns:
                break
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot] = row
        first_copies[row] = table[slot]
