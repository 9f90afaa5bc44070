"""A table that is mostly zeros. Its zeros stay zeros: the mean is taken off after each product."""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any, Self, final

import numpy as np
from numpy.typing import DTypeLike

from covey.blocks.source import TOO_LARGE_TO_SQUARE, Block
from covey.compute.pool import reduce_in_order, run_all, thread_count
from covey.compute.rows import SPAN, Array
from covey.compute.sparse import SparseRows, add_column_sums, add_pair_products, add_transposed, multiply, split_columns
from covey.decomposition.centring import Centring, Columns, Mean, centred_chunks
from covey.decomposition.dense import DenseTable
from covey.decomposition.eigen import EPSILON
from covey.decomposition.moments import Moments, require_room_for_products
from covey.decomposition.table import Table
from covey.errors import InputError

_FULL_SHARE = 1 / 4  # from here on, a column is quicker to multiply with its zeros
_LEAST_WORK = 2e5  # multiply-adds that are worth waking a thread for
_MOST_WORK = 2e9  # in one compiled call; more would keep Ctrl-C waiting
_MOST_PAIRS = 2e8  # likewise, for sums that lie all over a large matrix
_CELLS_AT_ONCE = 2**21


@final
class SparseTable(Table):
    """`rows` has a place for every column, and no entries at the `places` of those that are kept in `dense`.

    Taking the mean off afterwards loses at most one bit where half of a column is zero. Other columns may lie far
    from zero, so they belong in `dense`.
    """

    is_sparse, names = True, None
    weights: Array

    def __init__(
        self,
        rows: SparseRows,
        dense: Array,
        places: Array,
        weights: Array | None = None,
        *,
        dense_names: Sequence[str] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.rows, self.places, self.n_jobs, self.dtype = rows, places, n_jobs, dense.dtype
        self.dense = DenseTable(dense, weights, names=dense_names, n_jobs=n_jobs)
        self.n_rows, self.n_columns, self.n_counted = len(dense), rows.n_columns, self.dense.n_counted
        self.precision = self.dense.precision
        self.weights = np.ones(self.n_rows) if weights is None else weights

    @classmethod
    def of(
        cls, csr: Any, weights: Array | None = None, *, is_far: Array | None = None, n_jobs: int | None = None
    ) -> Self:
        """From a checked SciPy matrix. A fitted model knows which columns lie far from zero; a fit must look."""
        rows, (n_rows, n_columns) = SparseRows.of(csr), csr.shape
        table = cls(rows, np.empty((n_rows, 0), csr.dtype), np.empty(0, np.intp), weights, n_jobs=n_jobs)
        if is_far is None:
            shares = table._column_sums()[0] / table.weights.sum()
            counts = shares if weights is None else np.bincount(rows.columns, minlength=n_columns) / n_rows
            is_far = (shares > 1 / 2) | (counts > _FULL_SHARE)
        if not is_far.any():
            return table
        dense = np.zeros((n_rows, np.count_nonzero(is_far)), csr.dtype)
        others = SparseRows(
            np.empty_like(rows.starts), np.empty_like(rows.columns), np.empty_like(rows.values), 1, n_columns
        )
        split_columns(rows, np.where(is_far, is_far.cumsum() - 1, -1), dense, others)
        others = others._replace(columns=others.columns[: others.starts[-1]], values=others.values[: others.starts[-1]])
        return cls(others, dense, np.flatnonzero(is_far), weights, n_jobs=n_jobs)

    def columns(self) -> Columns:
        return self._with_dense(self.dense.columns() if len(self.places) else None)

    def moments(self, dtype: DTypeLike) -> Moments:
        require_room_for_products(self.n_columns)
        inner = self.dense.moments(np.float64) if len(self.places) else None
        columns, size = self._with_dense(inner.columns if inner else None), self.n_columns
        pairs = len(self.rows.columns) / self.n_rows / 2
        half = self._added(
            (size, size), pairs, lambda rows, span, out: add_pair_products(rows, self.weights[span], out)
        )
        scatter = half + half.T
        scatter -= np.outer(columns.mean.weight * columns.mean.offset, columns.mean.offset, out=half)
        if inner:
            cross = self._cross_products(inner.mean)
            cross[self.places] = inner.scatter
            scatter[:, self.places], scatter[self.places] = cross, cross.T
        np.fill_diagonal(scatter, columns.squares)
        return Moments(columns.mean, scatter, self.n_counted, EPSILON, self.precision)

    def counted(self) -> Self:
        if self.n_counted == self.n_rows:
            return self
        kept = np.flatnonzero(self.weights)
        rows, dense = SparseRows.of(self.rows.to_scipy()[kept]), self.dense.matrix[kept]
        return SparseTable(rows, dense, self.places, self.weights[kept], n_jobs=self.n_jobs)

    def take(self, rows: slice) -> Array:
        return self._with_zeros(self.rows.to_scipy(), rows)

    def times(self, centring: Centring, axes: Array, dtype: DTypeLike = np.float64) -> Array:
        scores = self._sparse_times(axes * centring.factors[:, None], self._shift(centring))
        if len(self.places):
            scores += self.dense.times(centring.at(self.places), axes[self.places])
        return scores.astype(dtype, copy=False)

    def combine(self, centring: Centring, recipe: Array) -> Array:
        scores, size = np.ascontiguousarray(recipe.T), (self.n_columns, len(recipe))

        def add(rows: SparseRows, span: slice, out: Array) -> None:
            add_transposed(rows, self.weights[span], scores[span], out)

        result = self._added(size, len(recipe), add)
        result -= np.outer(self._shift(centring), recipe @ np.sqrt(self.weights))
        result *= centring.factors[:, None]
        if len(self.places):
            result[self.places] = self.dense.combine(centring.at(self.places), recipe).T
        return result.T

    def row_products(self, centring: Centring) -> Array:
        shift, squares, roots = self._shift(centring), centring.factors**2, np.sqrt(self.weights)
        matrix, half = self.rows.to_scipy(), np.zeros((self.n_rows, self.n_rows))
        by_column = SparseRows.of(matrix.T.tocsr())
        pairs = np.cumsum(np.diff(by_column.starts) ** 2 / 2)
        edges = np.searchsorted(pairs, np.arange(0, pairs[-1], _MOST_PAIRS)).tolist()
        for span in itertools.starmap(slice, itertools.pairwise([*edges, self.n_columns])):
            add_pair_products(by_column.part(span), squares[span], half)
        half -= matrix @ (squares * shift) - squares @ shift**2 / 2
        products = (half + half.T) * roots * roots[:, None]
        return products + self.dense.row_products(centring.at(self.places)) if len(self.places) else products

    def residuals(self, centring: Centring, axes: Array) -> Array:
        shift, squares = self._shift(centring), centring.factors**2
        matrix = self.rows.to_scipy()
        lengths = (matrix.power(2) @ squares - matrix @ (2 * squares * shift) + squares @ shift**2) * self.weights
        if len(self.places):
            lengths += self.dense.residuals(centring.at(self.places), np.empty((len(self.places), 0)))
        residuals = lengths - np.square(self.times(centring, axes)).sum(axis=1)
        # Where the subtraction leaves too few digits, measure the rows with their zeros.
        unsure, step = np.flatnonzero(residuals < 1e-6 * np.abs(lengths)), max(16, _CELLS_AT_ONCE // self.n_columns)
        for rows in (unsure[first : first + step] for first in range(0, len(unsure), step)):
            table = DenseTable(self._with_zeros(matrix, rows), self.weights[rows], n_jobs=self.n_jobs)
            residuals[rows] = table.residuals(centring, axes)
        return residuals

    def scaled_products(self, centring: Centring) -> tuple[Any, Array, Array]:
        """Those of the sparse columns, uncentred and kept sparse; those with the dense ones; and what is uncentred."""
        factors, cross = centring.factors, np.empty((self.n_columns, 0))
        matrix = self.rows.to_scipy() * factors
        if len(self.places):
            cross = self._cross_products(centring.at(self.places).mean) * factors[self.places] * factors[:, None]
        return matrix.T @ (matrix * self.weights[:, None]), cross, self._shift(centring) * factors

    def _with_zeros(self, csr: Any, rows: slice | Array) -> Array:
        matrix = csr[rows].toarray()
        matrix[:, self.places] = self.dense.matrix[rows]
        return matrix

    def _shift(self, centring: Centring) -> Array:
        """What is still to be taken off the columns of `rows`."""
        shift = centring.mean.value
        shift[self.places] = 0
        return shift

    def _column_sums(self) -> Array:
        sums = self._added(
            (self.n_columns, 3), 3, lambda rows, span, out: add_column_sums(rows, self.weights[span], out)
        )
        if not np.isfinite(sums).all():
            raise InputError(TOO_LARGE_TO_SQUARE)
        return sums.T

    def _with_dense(self, inner: Columns | None) -> Columns:
        (_, sums, squares), weight = self._column_sums(), float(self.weights.sum())
        mean = Mean(np.zeros(self.n_columns), sums / weight, weight)
        squares = np.maximum(squares - sums * mean.offset, 0)
        if inner:
            mean.origin[self.places], mean.offset[self.places] = inner.mean.origin, inner.mean.offset
            squares[self.places] = inner.squares
        return Columns(mean, squares, self.n_counted, self.precision)

    def _cross_products(self, dense_mean: Mean) -> Array:
        """Of every column of `rows` with each dense one. Centring one side of a product is enough."""
        centring = Centring(dense_mean, np.ones(len(self.places)))

        def summarise(block: Block) -> Array:
            out = np.zeros((self.n_columns, len(self.places)))
            for span, chunk in centred_chunks(block, centring, np.float64):
                add_transposed(self.rows.part(span), self.weights[span], chunk, out)
            return out

        return self.dense.blocks(len(self.rows.columns) * 16 // self.n_rows, self.n_columns // 4).reduce(
            summarise, operator.iadd
        )

    def _sparse_times(self, axes: Array, shift: Array) -> Array:
        width = axes.shape[1]
        padded, scores = np.zeros((len(axes), -(-width // SPAN) * SPAN)), np.empty((self.n_rows, width))
        padded[:, :width] = axes
        offsets = shift @ padded

        def work(span: slice) -> None:
            multiply(self.rows.part(span), self.weights[span], padded, offsets, np.empty(SPAN), scores[span])

        run_all(work, self._spans(width, 0), thread_count(self.n_jobs))
        return scores

    def _added(self, shape: tuple[int, int], work: float, add: Callable[[SparseRows, slice, Array], None]) -> Array:
        """The sum of what `add` makes of each run of rows, at `work` multiply-adds for an entry."""

        def summarise(span: slice) -> Array:
            add(self.rows.part(span), span, out := np.zeros(shape))
            return out

        spans = self._spans(work, shape[0] * shape[1])
        return reduce_in_order(summarise, spans, operator.iadd, thread_count(self.n_jobs))

    def _spans(self, work: float, summary_size: int) -> list[slice]:
        """Runs of rows with about equally many entries. They do not depend on the thread count."""
        n_entries = len(self.rows.columns)
        worthwhile = int(np.clip(n_entries * work / (_LEAST_WORK + 8 * summary_size), 1, 16))
        count = max(1 << (worthwhile.bit_length() - 1), int(n_entries * work / _MOST_WORK))
        edges = np.searchsorted(self.rows.starts, np.arange(count) * n_entries // count).tolist()
        return list(itertools.starmap(slice, itertools.pairwise([*edges, self.n_rows])))


def covariance_norms(table: Table, centring: Centring) -> Array:
    """For each sparse column of a table or of its parts, the squared length of its line of ZᵀZ, which is not formed."""
    products, cross, shift = table.reduce(
        lambda part: part.scaled_products(centring),
        lambda left, right: (left[0] + right[0], left[1] + right[1], left[2]),
    )
    weight = centring.mean.weight
    centred = weight * shift * (2 * (products @ shift) - weight * shift * (shift @ shift))
    return products.power(2).sum(axis=1) - centred + np.square(cross).sum(axis=1)
