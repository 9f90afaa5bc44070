"""Online k-means: each centre is the mean of the rows that it has been given so far, as in MacQueen's rule."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from covey import progress
from covey.blocks import Blocks, MemoryBlocks, StreamedBlocks
from covey.compute.jit import kernel
from covey.compute.nearest import find_nearest
from covey.compute.rows import Array, Rows, as_rows
from covey.compute.targets import Targets, place_target
from covey.compute.tile import Tile, new_tile
from covey.kmeans.totals import Totals, add_row, add_rows, no_totals, place_mean

_WORK_AT_ONCE = 1e10  # multiply-adds; more would keep Ctrl-C waiting
_FIRST_ROUND = 4  # batches


class _Spare(NamedTuple):
    """Working memory."""

    labels: Array
    margins: Array


class RunningMeans:
    """`weights` is what each centre has been given already."""

    def __init__(self, centres: Targets, weights: Array, batch_size: int) -> None:
        self._targets, self._totals = centres, no_totals(*centres.points.shape)
        add_rows(self._totals, np.arange(len(weights), dtype=np.int32), as_rows(self.centres), weights)
        self._tile, self.batch_size, self.n_steps = new_tile(self._targets), batch_size, 0

    @property
    def centres(self) -> Array:
        return self._targets.points

    @property
    def weights(self) -> Array:
        return self._totals.weights

    def take(self, matrix: Array, weights: Array, order: Array) -> None:
        """The distinct rows `order` of the matrix, a batch at a time. It sorts each batch in place."""
        size, rows = min(self.batch_size, len(order)), as_rows(matrix)
        n_whole = len(order) // size * size
        order[:n_whole].reshape(-1, size).sort()
        order[n_whole:].sort()
        spare = _Spare(np.empty(size, np.int32), np.empty(size))
        length = size * math.ceil(_WORK_AT_ONCE / (self.centres.size + 500) / max(size, 64))
        for first in range(0, len(order), length):
            progress.step(f"batch {self.n_steps + first // size + 1:,}")
            _take_batches(rows, weights, order[first : first + length], self._targets, self._tile, self._totals, spare)
        self.n_steps += math.ceil(len(order) / size)


def learn(
    means: RunningMeans, blocks: Blocks, max_passes: int, least_gain: float, generator: np.random.Generator
) -> tuple[float, bool]:
    """Take shuffled rows until doubling their number gains at most `least_gain` in squared distance per row.

    Returns the number of passes, and whether that rule ended them.
    """
    before, n_before = means.centres.copy(), 0
    for n_taken in _rounds(means, blocks, max_passes, generator):
        if n_taken >= 2 * n_before:
            blocks.require_finite(means.centres)
            # Moving a centre to the mean of its rows lowers their squared distances by the square of the move.
            if np.average(np.square(means.centres - before).sum(axis=1), weights=means.weights + 1e-300) <= least_gain:
                return n_taken / blocks.n_rows, True
            before, n_before = means.centres.copy(), n_taken
    blocks.require_finite(means.centres)
    return max_passes, False


def _rounds(means: RunningMeans, blocks: Blocks, max_passes: int, generator: np.random.Generator) -> Iterator[int]:
    """The rows taken so far, after each round. Part of a stream may be untypical, so its rounds are whole passes."""
    n_taken, n_rows = 0, blocks.n_rows
    while n_taken < max_passes * n_rows:
        if isinstance(blocks, StreamedBlocks):
            count = n_rows
            for matrix, weights in blocks.parts():
                means.take(matrix, weights, generator.permutation(len(matrix)))
        else:
            assert isinstance(blocks, MemoryBlocks)
            first = max(_FIRST_ROUND * means.batch_size, 100 * len(means.centres)) * n_rows // blocks.n_counted
            count = min(max(first, n_taken), n_rows, max_passes * n_rows - n_taken)
            means.take(blocks.matrix, blocks.weights, generator.choice(n_rows, count, replace=False))
        n_taken += count
        yield n_taken


@kernel
def _take_batches(
    rows: Rows, weights: Array, order: Array, targets: Targets, tile: Tile, totals: Totals, spare: _Spare
) -> None:
    for first in range(0, len(order), len(spare.labels)):
        batch = order[first : first + len(spare.labels)]
        find_nearest(rows, batch, targets, tile, spare.labels, spare.margins)
        for index in range(len(batch)):
            add_row(totals, np.intp(spare.labels[index]), rows, batch[index], weights[batch[index]])
        for cluster in range(len(totals.counts)):
            if totals.changed[cluster] and totals.counts[cluster]:
                totals.changed[cluster] = False
                place_mean(totals, cluster, targets.points[cluster])
                place_target(targets, cluster)
