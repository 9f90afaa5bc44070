"""Rows that are mostly zero, as kernels see them, and their products."""

import math
from typing import Any, NamedTuple

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.rows import SPAN, Array, copy_row
from covey.compute.vector import full, load, store


class SparseRows(NamedTuple):
    """Row i has its entries at the places starts[i] : starts[i + 1], and no column twice."""

    starts: Array
    columns: Array
    values: Array
    value_step: int  # 0 if all entries share one value
    n_columns: int

    @classmethod
    def of(cls, csr: Any) -> SparseRows:
        """From a SciPy matrix whose indices have been checked."""
        arrays = zip((csr.indptr, csr.indices, csr.data), (np.int64, np.int32, np.float64), strict=True)
        starts, columns, values = (np.require(array, dtype, ["C", "W"]) for array, dtype in arrays)
        return cls(starts, columns, values, 1, csr.shape[1])

    @classmethod
    def marking(cls, codes: Array, n_columns: int) -> SparseRows:
        """A 1 in each column that a row of the int32 `codes` names. A negative code names none."""
        if codes.min(initial=0) >= 0:
            return cls(np.arange(len(codes) + 1) * codes.shape[1], codes.ravel(), np.ones(1), 0, n_columns)
        named = codes >= 0
        return cls(np.append(0, named.sum(axis=1).cumsum()), codes[named], np.ones(1), 0, n_columns)

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        places = slice(self.starts[0], self.starts[-1])
        values = self.values[places] if self.value_step else np.full(places.stop - places.start, self.values[0])
        return csr_array((values, self.columns[places], self.starts - places.start), (self.n_rows, self.n_columns))

    def part(self, span: slice) -> SparseRows:
        return self._replace(starts=self.starts[span.start : span.stop + 1])


@inline
def sparse_entry(rows: SparseRows, place: int) -> tuple[int, float]:
    return np.intp(rows.columns[np.uintp(place)]), rows.values[np.uintp(place * rows.value_step)]  # type: ignore[return-value]


@copy_row.register(SparseRows)
def _copy_sparse_row(rows: SparseRows, row: int, out: Array) -> None:
    for column in range(rows.n_columns):
        out[column] = 0
    for place in range(rows.starts[row], rows.starts[row + 1]):
        column, value = sparse_entry(rows, place)
        out[column] = value


@kernel
def add_column_sums(rows: SparseRows, weights: Array, out: Array) -> None:
    """For each column: the weight of the rows that have an entry, and the weighted sum of values and of squares."""
    for row in range(len(weights)):
        weight = weights[row]
        for place in range(rows.starts[row], rows.starts[row + 1]):
            column, value = sparse_entry(rows, place)
            out[np.uintp(column), 0] += weight
            out[np.uintp(column), 1] += weight * value
            out[np.uintp(column), 2] += weight * value * value


@kernel
def add_pair_products(rows: SparseRows, weights: Array, out: Array) -> None:
    """Add half of rowsᵀ × weights × rows: the whole is `out` plus its transpose."""
    for row in range(len(weights)):
        stop = rows.starts[row + 1]
        for place in range(rows.starts[row], stop):
            column, value = sparse_entry(rows, place)
            weighted, line = weights[row] * value, np.uintp(column)
            out[line, line] += weighted * value / 2
            for later in range(place + 1, stop):
                other_column, other = sparse_entry(rows, later)
                out[line, np.uintp(other_column)] += weighted * other


@kernel
def multiply(rows: SparseRows, weights: Array, axes: Array, shift: Array, spare: Array, out: Array) -> None:
    """out = √weights × (rows × axes − shift). `axes` and `shift` are padded to whole spans; `spare` is one span."""
    width, padded = out.shape[1], len(shift)
    for row in range(len(out)):
        root = math.sqrt(weights[row])
        for first in range(0, width, SPAN):
            sums = full(axes, 0, SPAN)
            for place in range(rows.starts[row], rows.starts[row + 1]):
                column, value = sparse_entry(rows, place)
                sums += load(axes, column * padded + first, SPAN) * value
            sums = (sums - load(shift, first, SPAN)) * root
            if first + SPAN <= width:
                store(out, row * width + first, sums)
            else:
                store(spare, 0, sums)
                for lane in range(width - first):
                    out[row, first + lane] = spare[lane]


@kernel
def add_transposed(rows: SparseRows, weights: Array, scores: Array, out: Array) -> None:
    """Add rowsᵀ × √weights × scores."""
    width = scores.shape[1]
    spanned = width // SPAN * SPAN
    for row in range(len(scores)):
        root = math.sqrt(weights[row])
        for place in range(rows.starts[row], rows.starts[row + 1]):
            column, value = sparse_entry(rows, place)
            for first in range(0, spanned, SPAN):
                target = column * width + first
                store(out, target, load(out, target, SPAN) + load(scores, row * width + first, SPAN) * (root * value))
            for last in range(spanned, width):
                out[np.uintp(column), np.uintp(last)] += scores[row, np.uintp(last)] * (root * value)


@kernel
def split_columns(rows: SparseRows, places: Array, dense: Array, others: SparseRows) -> None:
    """Copy each entry to its column's place in `dense`, or if that is negative, to `others`."""
    count = 0
    for row in range(len(dense)):
        others.starts[row] = count
        for place in range(rows.starts[row], rows.starts[row + 1]):
            column, value = sparse_entry(rows, place)
            if places[column] >= 0:
                dense[row, places[column]] = value
            else:
                others.columns[count], others.values[count] = column, value
                count += 1
    others.starts[len(dense)] = count
