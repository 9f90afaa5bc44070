"""Blocks that are views of an array in memory, worked on by the thread pool."""

import itertools
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from covey import progress
from covey.blocks.source import Block, Blocks
from covey.compute.pool import reduce_in_order, run_in_order, thread_count
from covey.compute.rows import Array, as_rows
from covey.compute.targets import Targets, as_targets, typical_row
from covey.tables.arrays import bad_cell

# Work is counted in multiply-adds, of which a core does 2 to 10 × 10¹⁰ a second.
_LEAST_WORK = 2e7  # less is not worth waking a thread for
_MOST_WORK = 3e10  # more would keep Ctrl-C waiting
_MOST_BYTES = 2**24  # a block should stay in the last-level cache
_MOST_ROWS = 2**17
_USUAL_COUNT = 16
_WIDE_ROWS = 64  # columns
_CACHED_CELLS = 2**16  # of targets, which wide rows meet only a few at a time


class MemoryBlocks(Blocks):
    """Two hints set the size of the blocks.

    `width` is how many centres or axes each row meets. `summary_lines` is how many rows a block's summary
    weighs as much as, if not `width`. `first` is the place of the first row in a longer table.
    """

    def __init__(
        self,
        matrix: Array,
        weights: Array | None = None,
        *,
        names: Sequence[str] | None = None,
        width: int = 1,
        summary_lines: int | None = None,
        n_jobs: int | None = None,
        first: int = 0,
        on_sphere: bool = False,
    ) -> None:
        self.matrix, self.names, self.dtype, self.on_sphere = matrix, names, matrix.dtype, on_sphere
        self.n_rows, self.n_columns = matrix.shape
        self.n_counted = self.n_rows if weights is None else int(np.count_nonzero(weights))
        self.n_jobs, self.n_threads, self._given_weights = n_jobs, thread_count(n_jobs), weights

        count = self._block_count(width, summary_lines or width)
        edges = [self.n_rows * index // count for index in range(count + 1)]
        longest = -(-self.n_rows // count)
        ones, every_row = np.ones(longest), np.arange(longest)
        self._blocks = []
        for start, stop in itertools.pairwise(edges):
            part_weights = ones[: stop - start] if weights is None else weights[start:stop]
            span = slice(first + start, first + stop)
            self._blocks.append(Block(span, *self._part(slice(start, stop)), part_weights, every_row[: stop - start]))

    def __len__(self) -> int:
        return len(self._blocks)

    @property
    def first_block(self) -> Block:
        return self._blocks[0]

    @property
    def row_length(self) -> float:
        """Stored cells in a row."""
        return self.n_columns

    @property
    def is_weighted(self) -> bool:
        return self._given_weights is not None

    @cached_property
    def weights(self) -> Array:
        return np.broadcast_to(1.0, self.n_rows) if self._given_weights is None else self._given_weights

    @cached_property
    def rows(self) -> Any:
        """The whole table, for kernels."""
        return self.first_block.rows if len(self) == 1 else as_rows(self.matrix)

    @cached_property
    def origin(self) -> Array:
        return typical_row(self.matrix)

    def with_rows(self, matrix: Any, weights: Array | None, width: int) -> Self:
        """Other rows with the same columns, for work whose summaries are light."""
        options: dict[str, Any] = {"names": self.names, "n_jobs": self.n_jobs, "on_sphere": self.on_sphere}
        return type(self)(matrix, weights, width=width, summary_lines=1, **options)

    def recut(self, width: int) -> Self:
        return self if len(self) == 1 else self.with_rows(self.matrix, self._given_weights, width)

    def aim_at(self, points: Array, precision: DTypeLike = np.float32, *, few_at_once: bool = False) -> Targets:
        """With `few_at_once`, for a tile that can pick its targets."""
        is_wide = self.n_columns >= max(_WIDE_ROWS, 2 * len(points)) and self.first_block.rows.column_step == 1
        wide = few_at_once or (is_wide and np.size(points) <= _CACHED_CELLS)
        return as_targets(points, precision, self.origin, wide=wide)

    def in_order(self, work: Callable[[Block], Callable[[], object]]) -> None:
        """Call `work` on every block, and then what it returns: one at a time, from the first block to the last."""
        numbers = itertools.count(1)

        def finish_and_tell(finish: Callable[[], object]) -> None:
            finish()
            progress.step(f"block {next(numbers)} of {len(self._blocks)}")

        run_in_order(work, self._blocks, finish_and_tell, self.n_threads)

    def reduce[Part](self, summarise: Callable[[Block], Part], merge: Callable[[Part, Part], Part]) -> Part:
        numbers = itertools.count(2)

        def merge_and_tell(left: Part, right: Part) -> Part:
            progress.step(f"block {next(numbers)} of {len(self._blocks)}")
            return merge(left, right)

        return reduce_in_order(summarise, self._blocks, merge_and_tell, self.n_threads)

    def take(self, rows: Array) -> Array:
        return self.matrix[rows]

    def require_finite_cells(self) -> None:
        for block in self._blocks:
            if (is_bad := ~np.isfinite(block.matrix)).any():
                row, column = divmod(int(is_bad.argmax()), self.n_columns)
                name = column if self.names is None else self.names[column]
                raise bad_cell(block.matrix[row, column], name, block.span.start + row)

    def _part(self, span: slice) -> tuple[Any, Any]:
        return self.matrix[span], as_rows(self.matrix[span])

    def _block_count(self, width: int, summary_lines: int) -> int:
        n_rows, length = self.n_rows, self.row_length
        work = n_rows * (length + 12) * (width + 12)  # the 12s stand for loading a row and ranking the results
        wanted = max(_USUAL_COUNT, n_rows * length * self.dtype.itemsize / _MOST_BYTES, n_rows / _MOST_ROWS)
        # Merging summaries must stay cheap beside making them.
        worthwhile = min(work / _LEAST_WORK, n_rows / (8 * summary_lines))
        count = max(1, int(min(n_rows, max(min(wanted, worthwhile), work / _MOST_WORK))))
        # A few blocks share out evenly only if they are a power of two.
        return count if count > _USUAL_COUNT else 1 << (count.bit_length() - 1)
