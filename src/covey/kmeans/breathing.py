"""A way out of local optima, after Fritzke: add centres where the error is large, then take away the least useful."""

from typing import NamedTuple

import numpy as np

from covey import progress
from covey.blocks import Block, MemoryBlocks
from covey.compute.rows import Array
from covey.kmeans.assignment import nearest_in, own_distances
from covey.kmeans.descent import Descent

_REAL_GAIN = 1e-4  # a smaller one is kept, but earns no more tries


class _Placed(NamedTuple):
    """By row."""

    labels: Array
    squares: Array  # of the distance to the centre
    errors: Array  # that times the weight
    losses: Array  # how much that would grow without the centre


class Breather:
    def __init__(self, blocks: MemoryBlocks, starts: list[Array], generator: np.random.Generator) -> None:
        self._blocks, self._generator, self._n_clusters = blocks, generator, len(starts[0])
        self._descent = Descent(blocks, starts[0])
        self.found = [self._descent.from_centres(start) for start in starts]

    def search(self, patience: int, most_passes: float) -> None:
        """Until `patience` breaths in a row have gained nothing. Each makes the next one shallower and more random."""
        deepest = min(max(5, self._n_clusters // 12), self._n_clusters, self._blocks.n_rows - self._n_clusters)
        best, depth, n_failures = min(self.found, key=lambda optimum: optimum.inertia), deepest, 0
        placed = self._place(best.centres)
        while deepest and n_failures < patience and self._descent.n_passes < most_passes and best.inertia:
            with progress.stage(f"try {len(self.found)}"):
                grown = self._descent.part_way(self._breathe_in(best.centres, placed, depth))
                trial = self._descent.from_centres(self._breathe_out(grown, min(n_failures / 20, 1)))
            self.found.append(trial)
            if trial.inertia < best.inertia * (1 - _REAL_GAIN):
                n_failures = 0
            else:
                n_failures, depth = n_failures + 1, depth * 3 // 4 or deepest
            if trial.inertia < best.inertia:
                best, placed = trial, self._place(trial.centres)

    def _breathe_in(self, centres: Array, placed: _Placed, depth: int) -> Array:
        """A new centre starts beside an old one, towards a far row. Every other time, the farthest are favoured."""
        errors = np.bincount(placed.labels, placed.errors, len(centres))
        chosen = np.argsort(-errors * np.exp(self._generator.gumbel(0, 0.4, len(errors))), kind="stable")[:depth]
        chosen = chosen[errors[chosen] > 0]
        order = np.argsort(placed.labels.astype(np.min_scalar_type(len(centres))), kind="stable")
        masses = placed.errors * (placed.squares / placed.squares.max()) ** (2 * (len(self.found) % 2))
        sums = np.bincount(placed.labels, masses, len(centres))
        marks = sums.cumsum()[chosen] - sums[chosen] * self._generator.random(len(chosen))
        rows = order[masses[order].cumsum()[:-1].searchsorted(marks)]
        return np.vstack([centres, 0.9 * centres[chosen] + 0.1 * self._blocks.take(rows)])

    def _breathe_out(self, centres: Array, boldness: float) -> Array:
        """A centre whose neighbour has gone is no longer as useless as it seemed, and stays while others can go."""
        placed = self._place(centres)
        uses = np.bincount(placed.labels, placed.losses, len(centres)) * self._generator.lognormal(
            0, boldness, len(centres)
        )
        is_kept, is_spared = np.ones(len(centres), bool), np.zeros(len(centres), bool)
        for _ in range(len(centres) - self._n_clusters):
            free = np.flatnonzero(is_kept & ~is_spared if (is_kept > is_spared).any() else is_kept)
            is_kept[gone := free[uses[free].argmin()]] = False
            offsets = (centres - centres[gone]).astype(np.float64, copy=False)
            is_spared[np.where(is_kept, np.einsum("cj,cj->c", offsets, offsets), np.inf).argmin()] = True
        return centres[is_kept]

    def _place(self, centres: Array) -> _Placed:
        targets, n_rows = self._blocks.aim_at(centres), self._blocks.n_rows
        placed = _Placed(np.empty(n_rows, np.int32), *np.empty((3, n_rows)))

        def fill(block: Block) -> None:
            margins = nearest_in(block, targets, placed.labels[block.span])
            squared = own_distances(block, targets, placed.labels[block.span])[0]
            placed.squares[block.span], placed.errors[block.span] = squared, block.weights * squared
            placed.losses[block.span] = block.weights * margins * (margins + 2 * np.sqrt(squared))

        self._blocks.map(fill)
        return placed
