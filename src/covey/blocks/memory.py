"""Blocks that are views of an array in memory, worked on by the thread pool."""

import itertools
from collections.abc import Callable, Sequence
from typing import final

import numpy as np

from covey import progress
from covey.blocks.source import Block, Blocks, Part
from covey.compute.pool import reduce_in_order, thread_count
from covey.compute.rows import Array, as_rows
from covey.tables.arrays import bad_cell

# Work is counted in multiply-adds, of which a core does about 10¹¹ a second.
_LEAST_WORK = 2e7  # less is not worth waking a thread for
_MOST_WORK = 1e11  # more would keep Ctrl-C waiting
_MOST_BYTES = 2**24  # a block should stay in the last-level cache
_MOST_ROWS = 2**17
_USUAL_COUNT = 16


@final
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
    ) -> None:
        self.matrix, self.names, self.dtype = matrix, names, matrix.dtype
        self.n_rows, self.n_columns = matrix.shape
        self.n_counted = self.n_rows if weights is None else int(np.count_nonzero(weights))
        self.weights = np.broadcast_to(1.0, self.n_rows) if weights is None else weights
        self.n_jobs, self.n_threads = n_jobs, thread_count(n_jobs)

        count = _block_count(matrix, width, summary_lines or width)
        edges = [self.n_rows * index // count for index in range(count + 1)]
        longest = -(-self.n_rows // count)
        ones, every_row = np.ones(longest), np.arange(longest)
        self._blocks = []
        for start, stop in itertools.pairwise(edges):
            part, size = matrix[start:stop], stop - start
            part_weights = ones[:size] if weights is None else weights[start:stop]
            span = slice(first + start, first + stop)
            self._blocks.append(Block(span, part, as_rows(part), part_weights, every_row[:size]))

    def reduce(self, summarise: Callable[[Block], Part], merge: Callable[[Part, Part], Part]) -> Part:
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


def _block_count(matrix: Array, width: int, summary_lines: int) -> int:
    n_rows, n_columns = matrix.shape
    work = n_rows * (n_columns + 12) * (width + 12)  # the 12s stand for loading a row and ranking the results
    wanted = max(_USUAL_COUNT, matrix.nbytes / _MOST_BYTES, n_rows / _MOST_ROWS)
    # Merging summaries must stay cheap beside making them.
    worthwhile = min(work / _LEAST_WORK, n_rows / (8 * summary_lines))
    count = max(1, int(min(n_rows, max(min(wanted, worthwhile), work / _MOST_WORK))))
    # A few blocks share out evenly only if they are a power of two.
    return count if count > _USUAL_COUNT else 1 << (count.bit_length() - 1)
