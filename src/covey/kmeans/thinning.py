"""Short tables that stand for one in memory, whatever the order of its rows and however repeats are written."""

import numpy as np

from covey.blocks import MemoryBlocks
from covey.compute.rows import Array
from covey.kmeans.ordering import order_of
from covey.kmeans.sampling import importance_by


class Thinner:
    """Each table has distinct rows, in the order of `order_of`, whose weights add up to about the whole."""

    def __init__(self, blocks: MemoryBlocks, n_clusters: int, generator: np.random.Generator) -> None:
        self._blocks, self._n_clusters, self._generator = blocks, n_clusters, generator
        order, is_first = order_of(blocks)
        self._rows, self._weights = order, blocks.weights[order] if blocks.is_weighted else blocks.weights
        if not is_first.all():
            firsts = np.flatnonzero(is_first)
            self._rows, self._weights = order[firsts], np.add.reduceat(self._weights, firsts)
        self._importance: Array | None = None

    @property
    def n_distinct(self) -> int:
        return len(self._rows)

    def whole(self) -> MemoryBlocks:
        return self._table(self._rows, self._weights.copy())

    def sample(self, size: int) -> MemoryBlocks:
        """At most `size` rows, at even steps through the importance of all."""
        if self._importance is None:
            importance_in = importance_by(self._drawn(size // 2, self._weights), self._n_clusters, self._generator)
            by_row = np.empty(self._blocks.n_rows)
            self._blocks.map(lambda block: np.copyto(by_row[block.span], importance_in(block)))
            self._importance = by_row[self._rows]
            self._importance *= self._weights
        return self._drawn(size, self._importance)

    def _drawn(self, size: int, masses: Array) -> MemoryBlocks:
        running = np.cumsum(masses)
        self._blocks.require_finite(running[-1])
        step = running[-1] / size
        hits = running[:-1].searchsorted((np.arange(size) + self._generator.random()) * step, "right")
        places = hits[np.append(True, hits[1:] != hits[:-1])]
        chances = np.minimum(masses[places] / step, 1)
        return self._table(self._rows[places], self._weights[places] / chances)

    def _table(self, rows: Array, weights: Array) -> MemoryBlocks:
        return self._blocks.with_rows(self._blocks.matrix[rows], weights, self._n_clusters)
