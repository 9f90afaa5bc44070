"""The way down to a local optimum, as a search takes it many times on one table."""

from typing import NamedTuple

from covey.blocks import MemoryBlocks, SparseBlocks
from covey.compute.rows import Array
from covey.kmeans.hartigan import after_single_moves
from covey.kmeans.lloyd import Run

_TOLERANCE, _FEW_STEPS, _MOST_STEPS, _MOST_SWEEPS = 1e-4, 12, 100, 30
_FEW_ROWS = 100  # in a cluster; with more, Hartigan's moves gain next to nothing


class Optimum(NamedTuple):
    inertia: float
    centres: Array


class Descent:
    def __init__(self, blocks: MemoryBlocks, centres: Array) -> None:
        self._blocks, self._run = blocks, Run(blocks, centres)
        self._shift_limit = _TOLERANCE * self._run.mean_column_variance()
        is_plain = len(blocks) == 1 and not (blocks.on_sphere or isinstance(blocks, SparseBlocks))
        self._moves_rows = is_plain and blocks.n_rows <= _FEW_ROWS * len(centres)
        self.n_passes = 0  # work is counted, so that no clock decides a result

    def from_centres(self, centres: Array) -> Optimum:
        """As many as at first."""
        self._run.restart(centres)
        run = self._iterated(self._run, _MOST_STEPS)
        if self._moves_rows:
            centres, n_sweeps = after_single_moves(self._blocks, run.labels(), len(centres), _MOST_SWEEPS)
            self.n_passes += 3 * (n_sweeps + 1)
            if n_sweeps:
                run.restart(centres)
                self._iterated(run, _MOST_STEPS)
        return Optimum(run.inertia(), run.centres())

    def part_way(self, centres: Array) -> Array:
        """Any number of centres, after a few steps."""
        return self._iterated(Run(self._blocks, centres), _FEW_STEPS).centres()

    def _iterated(self, run: Run, most_steps: int) -> Run:
        run.iterate(most_steps, self._shift_limit)
        self.n_passes += run.n_steps + 3
        return run
