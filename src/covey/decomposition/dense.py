"""A table whose cells are all stored. Its rows are centred a piece at a time, so it is never copied whole."""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any, Self, final

import numpy as np
from numpy.typing import DTypeLike

from covey.blocks import Block, MemoryBlocks
from covey.compute.memory import aligned
from covey.compute.pool import reduce_in_order, thread_count
from covey.compute.rows import SPAN, Array, as_rows
from covey.decomposition.centring import Centring, Columns, centre_rows, centred_chunks, columns_of
from covey.decomposition.moments import Moments, block_products, moments_of, require_room_for_products
from covey.decomposition.sweep import sweep
from covey.decomposition.table import Table

_PANEL_CELLS = 2**16
_LEAST_PANEL_COLUMNS = 1024  # with fewer, adding up the products costs as much as making them


@final
class DenseTable(Table):
    is_sparse = False

    def __init__(
        self,
        matrix: Array,
        weights: Array | None = None,
        *,
        names: Sequence[str] | None = None,
        precision: float | Array | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.precision = float(np.finfo(matrix.dtype).eps) if precision is None else precision
        self.matrix, self.weights, self.names, self.n_jobs, self.dtype = matrix, weights, names, n_jobs, matrix.dtype
        self.n_rows, self.n_columns = matrix.shape
        self.n_counted = self.n_rows if weights is None else int(np.count_nonzero(weights))
        self._blocks: dict[tuple[int, int], MemoryBlocks] = {}

    def blocks(self, width: int = 1, summary_lines: int = 1) -> MemoryBlocks:
        """Cut to suit the work, by the hints of `MemoryBlocks`."""
        width, summary_lines = hints = max(1, width), max(1, summary_lines)
        if hints not in self._blocks:
            self._blocks[hints] = MemoryBlocks(
                self.matrix,
                self.weights,
                names=self.names,
                width=width,
                summary_lines=summary_lines,
                n_jobs=self.n_jobs,
            )
        return self._blocks[hints]

    def with_rows(self, matrix: Array, weights: Array | None) -> Self:
        return DenseTable(matrix, weights, names=self.names, precision=self.precision, n_jobs=self.n_jobs)

    def columns(self) -> Columns:
        return columns_of(self.blocks(), self.precision)

    def moments(self, dtype: DTypeLike) -> Moments:
        # Each block's p × p matrix takes time to fill and merge, but the threads need a few blocks to share.
        lines = min(self.n_columns, max(self.n_columns // 2, self.n_rows // 32))
        blocks = self.blocks(self.n_columns, lines)
        require_room_for_products(self.n_columns, min(blocks.n_threads, len(blocks)))
        return moments_of(blocks, dtype, self.precision)

    def counted(self) -> Self:
        if self.weights is None or self.n_counted == self.n_rows:
            return self
        return self.with_rows(self.matrix[self.weights > 0], self.weights[self.weights > 0])

    def take(self, rows: slice) -> Array:
        return self.matrix[rows]

    def times(self, centring: Centring, axes: Array, dtype: DTypeLike = np.float64) -> Array:
        axes, scores = axes.astype(dtype, copy=False), np.empty((self.n_rows, axes.shape[1]), dtype)
        return self._by_chunks(centring, axes.shape[1], scores, lambda chunk, out: np.matmul(chunk, axes, out=out))

    def residuals(self, centring: Centring, axes: Array) -> Array:
        def measure(chunk: Array, out: Array) -> None:
            chunk -= chunk @ axes @ axes.T
            np.einsum("ij,ij->i", chunk, chunk, out=out)

        return self._by_chunks(centring, axes.shape[1], np.empty(self.n_rows), measure)

    def combine(self, centring: Centring, recipe: Array) -> Array:
        result, recipe = np.empty((len(recipe), self.n_columns)), np.ascontiguousarray(recipe)
        self._by_panels(centring, lambda span, panel: np.matmul(recipe, panel, out=result[:, span]), lambda *_: None)
        return result

    def row_products(self, centring: Centring) -> Array:
        require_room_for_products(self.n_rows, min(thread_count(self.n_jobs), 1 + self.n_columns // self.n_rows))
        return self._by_panels(centring, lambda _, panel: panel @ panel.T, operator.iadd)

    def for_many_passes(self) -> Self:
        if self.matrix.strides[1] == self.matrix.itemsize:
            return self
        rows = np.empty(self.matrix.shape, self.dtype)
        self.blocks().map(lambda block: np.copyto(rows[block.span], block.matrix))
        return self.with_rows(rows, self.weights)

    def scatter_times(self, centring: Centring, axes: Array) -> Array:
        """The number of `axes` must be a multiple of SPAN, and the table laid out `for_many_passes`."""

        mean, centre, scaled = centring.mean, centring.mean.value, axes * centring.factors[:, None]

        def for_span(first: int) -> Array:
            some = aligned(self.n_columns * SPAN).reshape(-1, SPAN)
            some[:] = scaled[:, first : first + SPAN]
            return self.blocks(SPAN, 2 * SPAN).reduce(lambda block: sweep(block, centre, some), operator.iadd)

        products = np.vstack([for_span(first) for first in range(0, axes.shape[1], SPAN)])
        rounding = (mean.origin - centre) + mean.offset  # what `centre` lacks of the mean
        return ((products - np.outer(mean.weight * (rounding @ scaled), rounding)) * centring.factors).T

    def scatter_along(self, centring: Centring, axes: Array) -> Array:
        blocks = self.blocks(self.n_columns, axes.shape[1] // 4)
        return blocks.reduce(lambda block: block_products(block, centring, np.float64, axes), operator.iadd)

    def _by_chunks(self, centring: Centring, width: int, out: Array, fill: Callable[[Array, Array], object]) -> Array:
        """Have each centred chunk of rows fill its own lines of `out`."""

        def work(block: Block) -> float:
            for span, chunk in centred_chunks(block, centring, out.dtype, width):
                fill(chunk, out[span])
            return out.reshape(self.n_rows, -1)[block.span, 0].sum(dtype=np.float64)

        blocks = self.blocks(width, width // 16)
        with np.errstate(invalid="ignore", over="ignore"):
            blocks.require_finite(blocks.reduce(work, operator.iadd))
        return out

    def _by_panels(self, centring: Centring, work: Callable[[slice, Array], Any], merge: Callable[..., Any]) -> Any:
        """Call `work` on each centred panel of columns, and merge the results in order."""
        weights = np.ones(self.n_rows) if self.weights is None else self.weights
        width = max(_LEAST_PANEL_COLUMNS, _PANEL_CELLS // self.n_rows, self.n_rows)
        is_small = self.matrix.size * self.n_rows < 2e7
        count = 1 if is_small else min(self.n_columns, 2 * -(-self.n_columns // (2 * width)))
        edges = [self.n_columns * index // count for index in range(count + 1)]

        def centred(span: slice) -> Any:
            panel = np.empty((self.n_rows, span.stop - span.start))
            centre_rows(as_rows(self.matrix[:, span]), weights, 0, centring.at(span), panel)
            return work(span, panel)

        spans = [slice(*pair) for pair in itertools.pairwise(edges)]
        return reduce_in_order(centred, spans, merge, thread_count(self.n_jobs))
