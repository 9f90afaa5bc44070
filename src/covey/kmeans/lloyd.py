"""Lloyd's algorithm: move each centre to the mean of its rows, give each row its nearest centre, repeat."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from covey import progress
from covey.blocks import Blocks
from covey.compute.jit import kernel
from covey.compute.nearest import DISTANCE_ROUNDING
from covey.compute.rows import Array
from covey.errors import TooFewRowsError
from covey.kmeans.assignment import farthest_rows
from covey.kmeans.membership import no_members
from covey.kmeans.totals import Totals, means
from covey.text import counted

# A later start must win by more than rounding, or the choice would depend on the order of the rows.
_CLEARLY_LOWER = 1 - 1e-12


@dataclass(frozen=True)
class Variation:
    """Weighted sums of squared distances."""

    within: Array  # to the centre, by cluster
    about_means: Array  # to the mean of the cluster's rows, which is the centre once no label changes
    total: float  # to the mean of all rows


@dataclass(frozen=True)
class Clustering:
    centres: Array
    labels: Array | None  # a stream's are not kept
    sizes: Array
    variation: Variation
    n_steps: int
    converged: bool
    start_inertias: Array


@dataclass(frozen=True)
class Pass:
    centres: Array
    before: Array  # the labels, after any empty cluster has taken a row
    after: Array


def too_few_rows(n_clusters: int, n_rows: int, kind: str = "distinct row") -> TooFewRowsError:
    return TooFewRowsError(f"Cannot make {n_clusters:,} clusters from only {counted(n_rows, kind)}.")


def best_of(
    blocks: Blocks, starts: Sequence[Callable[[], Array]], *, max_steps: int, tolerance: float, keep_order: bool
) -> Clustering:
    """Run Lloyd's algorithm from the centres that each start gives, and keep the lowest inertia."""
    best: _Run | None = None
    inertias, shift_limit, winner = [], None, 0
    for number, start in enumerate(starts, 1):
        with progress.stage(f"start {number} of {len(starts)}"):
            run = _Run(blocks, start())
            if shift_limit is None:
                shift_limit = tolerance * run.mean_column_variance() if tolerance else 0.0
            run.iterate(max_steps, shift_limit)
        inertias.append(run.variation().within.sum())
        if best is None or inertias[-1] < _CLEARLY_LOWER * best.variation().within.sum():
            best, winner = run, number - 1
    assert best is not None
    if not keep_order:
        best.number_by_size(max_steps, shift_limit or 0.0)
        inertias[winner] = best.variation().within.sum()
    return best.result(np.array(inertias))


def trace(blocks: Blocks, centres: Array, max_steps: int) -> list[Pass]:
    """Every assignment of a run that goes on until no label changes."""
    passes: list[Pass] = []
    _Run(blocks, centres, passes).iterate(max_steps, 0.0)
    return passes


class _Run:
    """The state of one start. After `iterate`, every row has its nearest centre and no cluster is empty."""

    def __init__(self, blocks: Blocks, centres: Array, passes: list[Pass] | None = None) -> None:
        self._blocks, self._passes = blocks, passes
        self._centres = np.array(centres, blocks.dtype, order="C")
        self._members = no_members(blocks, len(centres))
        self._variation: Variation | None = None
        self._n_steps, self._converged = 0, False
        self._assign()

    def iterate(self, max_steps: int, shift_limit: float) -> None:
        """Step until no label changes, or the squared moves of the centres add up to at most `shift_limit`."""
        self._converged = False
        while self._n_steps < max_steps and not self._converged:
            self._n_steps += 1
            with progress.stage(f"step {self._n_steps}"):
                shift = self._refill()
                shift += self._move_centres(means(self._totals))
                any_moved = self._assign()
            self._converged = shift <= shift_limit or not any_moved
            if not any_moved and shift > shift_limit:
                # R and scikit-learn count the pass that finds nothing to change.
                self._n_steps = min(self._n_steps + 1, max_steps)
        while not self._totals.counts.all():
            self._refill()
            self._assign()

    def number_by_size(self, max_steps: int, shift_limit: float) -> None:
        """Make cluster 0 the largest; equal sizes go by their centres, column by column."""
        while (order := self._size_order()) is not None:
            before, self._centres = self.variation(), self._centres[order]
            self._members.renumber(order)
            # A row midway between two centres goes to the lower number, which may now be the other centre.
            if self._assign():
                self.iterate(max_steps, shift_limit)
                if self._n_steps == max_steps:
                    return
            else:
                self._variation = Variation(before.within[order], before.about_means[order], before.total)

    def variation(self) -> Variation:
        if self._variation is None:
            within = self._members.within(self._centres)
            weights, offsets = self._totals.weights, means(self._totals)
            about_means = np.maximum(within - weights * np.square(offsets - self._centres).sum(axis=1), 0)
            offsets -= offsets[0].copy()
            offsets -= np.einsum("c,cj->j", weights, offsets) / weights.sum()
            total = about_means.sum() + (weights * np.square(offsets).sum(axis=1)).sum()
            self._blocks.require_finite(total)
            self._blocks.require_measurable(total)
            self._variation = Variation(within, about_means, float(total))
        return self._variation

    def mean_column_variance(self) -> float:
        self._refill()
        return self.variation().total / self._totals.weights.sum() / self._blocks.n_columns

    def result(self, start_inertias: Array) -> Clustering:
        return Clustering(
            self._centres,
            self._labels(),
            self._totals.weights,
            self.variation(),
            self._n_steps,
            self._converged,
            start_inertias,
        )

    @property
    def _totals(self) -> Totals:
        return self._members.totals

    def _labels(self) -> Array | None:
        return None if callable(labels := self._members.labels) else labels

    def _size_order(self) -> Array | None:
        sizes = self._totals.weights
        tie_breakers = list(self._centres.T[::-1]) if len(np.unique(sizes)) < len(sizes) else []
        order = np.lexsort([*tie_breakers, -sizes])
        return order if (np.diff(order) < 0).any() else None

    def _assign(self) -> bool:
        """Give each row its nearest centre, and return whether any moved."""
        before = None if self._passes is None else np.array(self._labels())
        self._variation, any_moved = None, self._members.assign(self._centres)
        if self._passes is not None and before is not None:
            self._passes.append(Pass(self._centres.copy(), before, np.array(self._labels())))
        return any_moved

    def _refill(self) -> float:
        """Move each empty cluster onto one of the rows farthest from their centres, as scikit-learn does."""
        n_clusters, shift = len(self._centres), 0.0
        while not (counts := self._totals.counts).all():
            empty = np.flatnonzero(counts == 0).astype(np.int32)
            far = farthest_rows(self._blocks, self._centres, self._members.labels, len(empty))
            if not len(far.rows):
                self._blocks.require_measurable(0)
                raise too_few_rows(n_clusters, len(np.unique(self._centres[counts > 0], axis=0)))
            empty, centres = empty[: len(far.rows)], self._centres.astype(np.float64)
            centres[empty] = far.matrix
            shift += self._move_centres(centres)
            self._variation = None
            self._members.move(far, empty)
        return shift

    def _move_centres(self, centres: Array) -> float:
        return _move(self._centres, centres, np.empty(len(centres)), self._members.drift)


@kernel
def _move(centres: Array, destinations: Array, moves: Array, drift: Array) -> float:
    """Move the centres, rounded to their precision, add to the drift, and return the sum of the squared moves."""
    shift = longest = runner_up = 0.0
    for cluster in range(len(centres)):
        squared = 0.0
        for column in range(centres.shape[1]):
            before = np.float64(centres[cluster, column])
            centres[cluster, column] = destinations[cluster, column]
            squared += (centres[cluster, column] - before) ** 2
        shift += squared
        moves[cluster] = move = math.sqrt(squared)
        longest, runner_up = max(longest, move), max(runner_up, min(longest, move))
    for cluster in range(len(centres)):
        # A row's own centre may have moved straight away from it, and any other straight towards it.
        others = runner_up if moves[cluster] == longest else longest
        drift[cluster] = (drift[cluster] + moves[cluster] + others) * (1 + DISTANCE_ROUNDING)
    return shift
