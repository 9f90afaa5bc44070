"""Starting centres.

Rows are drawn in an order that their values define. So a shuffled table gets the same centres, and for
k-means++ a row with weight 3 is the same as three copies of it.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from covey import progress
from covey.blocks import Blocks, MemoryBlocks
from covey.compute.registers import LANES
from covey.compute.rows import Array
from covey.compute.targets import Targets
from covey.errors import InputError
from covey.kmeans.lloyd import too_few_rows
from covey.kmeans.ordering import order_of
from covey.kmeans.plus_plus import MOST_CANDIDATES, ManyBlocks, Masses, OneBlock, Urn, add_centres, add_centres_at_once
from covey.kmeans.totals import means, totals_of

_MOST_STRETCHES = 1024
_CENTRES_AT_ONCE = 64  # more would keep Ctrl-C waiting


class Seeder:
    """Draws any number of starts for one table."""

    def __init__(self, blocks: MemoryBlocks, n_clusters: int, generator: np.random.Generator) -> None:
        self._blocks, self._n_clusters, self._generator = blocks, n_clusters, generator
        self._n_candidates = min(2 + int(math.log(n_clusters)), MOST_CANDIDATES)

    def plus_plus(self, *, may_be_fewer: bool = False) -> Array:
        """Greedy k-means++."""
        (passes, urn, candidates, masses), n_clusters = self._for_plus_plus, self._n_clusters
        masses.values[:], urn.by_stretch[:] = self._blocks.weights, self._stretch_weights
        masses.nearer[:], urn.gains[:] = 1, 0
        shares, centres = np.empty((n_clusters, self._n_candidates)), np.empty((n_clusters, self._blocks.n_columns))
        shares[0] = self._generator.random()
        self._generator.random(out=shares[1:])
        add, step = (add_centres_at_once, _CENTRES_AT_ONCE) if isinstance(passes, OneBlock) else (add_centres, 1)
        for first in range(0, n_clusters, step):
            progress.step(f"seeding centre {first + 1} of {n_clusters}")
            stop = min(first + step, n_clusters)
            if (count := add(passes, urn, candidates, shares, centres, (first, stop))) < stop:
                self._blocks.require_finite(urn.by_stretch.sum())
                self._blocks.require_measurable(0)
                if may_be_fewer:
                    return centres[:count]
                raise too_few_rows(n_clusters, count)
        return centres

    def random_rows(self) -> Array:
        """Different rows, drawn in proportion to their weights (Forgy)."""
        weights = self._blocks.weights[self._order]
        drawn = self._generator.choice(self._order, self._n_clusters, replace=False, p=weights / weights.sum())
        return self._blocks.take(drawn)

    def random_partition(self) -> Array:
        return partition_means(self._blocks, self.random_labels(), self._n_clusters)

    def random_labels(self) -> Array:
        """Clusters of equal size, dealt at random."""
        labels = np.zeros(self._blocks.n_rows, np.int32)
        labels[self._order] = self._generator.permutation(len(self._order)) % self._n_clusters
        return labels

    @cached_property
    def _order(self) -> Array:
        return order_of(self._blocks)[0]

    @cached_property
    def _for_plus_plus(self) -> tuple[OneBlock | ManyBlocks, Urn, Targets, Masses]:
        blocks, n_rows, n_counted = self._blocks.recut(self._n_candidates), self._blocks.n_rows, len(self._order)
        length = -(-n_counted // min(_MOST_STRETCHES, math.isqrt(n_counted)))
        masses = Masses(np.empty(n_rows), np.empty(n_rows, np.uint16), np.zeros(n_rows, np.uint16))
        numbers = np.arange(-(-n_counted // length), dtype=np.uint16)
        masses.stretches[self._order] = numbers.repeat(length)[:n_counted]
        candidates = blocks.aim_at(np.zeros((self._n_candidates, blocks.n_columns)))
        sums = np.empty(len(numbers)), np.empty(self._n_candidates * LANES)
        urn = Urn(blocks.rows, self._order, length, masses.values, *sums)
        if len(blocks) == 1:
            return OneBlock.of(blocks.first_block, masses, candidates), urn, candidates, masses
        return ManyBlocks(blocks, masses, candidates), urn, candidates, masses

    @cached_property
    def _stretch_weights(self) -> Array:
        weights = self._blocks.weights[self._order] if self._blocks.is_weighted else self._blocks.weights
        return np.add.reduceat(weights, np.arange(0, len(weights), self._for_plus_plus[1].stretch_length))


RULES: dict[str, Callable[[Seeder], Array]] = {
    "k-means++": Seeder.plus_plus,
    "random": Seeder.random_rows,
    "random-partition": Seeder.random_partition,
}


def affordable_starts(shape: tuple[int, ...], n_clusters: int) -> int:
    """From 10 to 1,000: as many starts as take about a second. Small tables often need hundreds."""
    return min(max(10, 10**7 // ((math.prod(shape) + 1000) * n_clusters)), 1000)


def partition_means(blocks: Blocks, labels: Array, n_clusters: int) -> Array:
    totals = totals_of(blocks, labels, n_clusters)
    if not totals.counts.all():
        raise InputError(f"init gives cluster {totals.counts.argmin()} no rows.")
    centres = means(totals)
    blocks.require_finite(centres)
    if blocks.on_sphere:  # rows that cancel out are as near to one direction as to any other
        centres[~centres.any(axis=1), 0] = 1
    return centres
