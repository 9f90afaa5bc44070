"""Lloyd's algorithm: move each centre to the mean of its rows, give each row its nearest centre, repeat."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey import progress
from covey.blocks import Blocks
from covey.compute.rows import Array
from covey.compute.targets import place_targets
from covey.errors import TooFewRowsError
from covey.kmeans.assignment import farthest_rows
from covey.kmeans.membership import has_converged, membership_for
from covey.kmeans.placement import move_to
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
    with progress.stage(f"start 1 of {len(starts)}"):
        run = Run(blocks, starts[0]())
        shift_limit = tolerance * run.mean_column_variance() if tolerance else 0.0
    inertias, winner = [], 0
    for number, start in enumerate(starts):
        with progress.stage(f"start {number + 1} of {len(starts)}"):
            if number:
                run.restart(start())
            run.iterate(max_steps, shift_limit)
        inertias.append(run.inertia())
        if not number or inertias[-1] < _CLEARLY_LOWER * inertias[winner]:
            winner, centres, ending = number, run.centres(), (run.n_steps, run.converged)
    if winner < len(starts) - 1:
        run.restart(centres)
        run.n_steps, run.converged = ending
    if not keep_order:
        run.number_by_size(max_steps, shift_limit)
        inertias[winner] = run.inertia()
    return run.result(np.array(inertias))


def trace(blocks: Blocks, centres: Array, max_steps: int) -> list[Pass]:
    """Every assignment of a run that goes on until no label changes."""
    passes: list[Pass] = []
    Run(blocks, centres, passes).iterate(max_steps, 0.0)
    return passes


class Run:
    """The state of one start. After `iterate`, every row has its nearest centre and no cluster is empty."""

    _within: Array | None

    def __init__(self, blocks: Blocks, centres: Array, passes: list[Pass] | None = None) -> None:
        self._blocks, self._passes, self._members = blocks, passes, membership_for(blocks, centres)
        self.restart(centres)
        blocks.require_finite(self._totals.sums[: self._totals.tallies[0]])

    def restart(self, centres: Array) -> None:
        """From as many other centres, in the same memory."""
        self._members.clear()
        move_to(self._members.centres, np.arange(len(centres)), np.ascontiguousarray(centres, np.float64))
        self._members.centres.moves.fill(0)
        self.n_steps, self.converged = 0, False
        self._noting(self._members.assign)

    def iterate(self, max_steps: int, shift_limit: float) -> None:
        """Step until no label changes, or the squared moves of the centres add up to at most `shift_limit`."""
        self.converged = False
        while self.n_steps < max_steps and not self.converged:
            with progress.stage(f"step {self.n_steps + 1}"):
                most, shift = max_steps - self.n_steps if self._passes is None else 1, self._refill()
                n_taken, shift, any_moved = self._noting(self._members.step, most, shift, shift_limit)
            self.converged = has_converged(shift, any_moved, shift_limit)
            # R and scikit-learn count the pass that finds nothing to change.
            self.n_steps = min(self.n_steps + n_taken + (not any_moved and shift > shift_limit), max_steps)
        while not self._totals.counts.all():
            self._refill()
            self._noting(self._members.assign)

    def number_by_size(self, max_steps: int, shift_limit: float) -> None:
        """Make cluster 0 the largest; equal sizes go by their centres, column by column."""
        while (order := self._size_order()) is not None:
            within = self.within()
            self._members.renumber(order)
            # A row midway between two centres goes to the lower number, which may now be the other centre.
            if self._noting(self._members.assign):
                self.iterate(max_steps, shift_limit)
                if self.n_steps == max_steps:
                    return
            else:
                self._within = within[order]

    def centres(self) -> Array:
        return self._points.astype(self._blocks.dtype)

    def labels(self) -> Any:
        """A stream's are not kept."""
        return None if callable(labels := self._members.labels) else labels

    def within(self) -> Array:
        if self._within is None:
            self._within = self._members.within()
        return self._within

    def inertia(self) -> float:
        return float(self.within().sum())

    def variation(self) -> Variation:
        within, weights, offsets = self.within(), self._totals.weights, means(self._totals)
        about_means = np.maximum(within - weights * _squared_lengths(offsets - self._points), 0)
        offsets -= offsets[0].copy()
        offsets -= np.einsum("c,cj->j", weights, offsets) / weights.sum()
        total = about_means.sum() + (weights * _squared_lengths(offsets)).sum()
        self._blocks.require_finite(total)
        self._blocks.require_measurable(total)
        return Variation(within, about_means, float(total))

    def mean_column_variance(self) -> float:
        self._refill()
        return self.variation().total / self._totals.weights.sum() / self._blocks.n_columns

    def result(self, start_inertias: Array) -> Clustering:
        sizes, ending = self._totals.weights, (self.n_steps, self.converged)
        return Clustering(self.centres(), self.labels(), sizes, self.variation(), *ending, start_inertias)

    @property
    def _totals(self) -> Totals:
        return self._members.totals

    @property
    def _points(self) -> Array:
        return self._members.centres.targets.points

    def _size_order(self) -> Array | None:
        sizes = self._totals.weights.tolist()
        tied = {size for size, count in Counter(sizes).items() if count > 1}
        keys = [(-size, self._points[c].tolist() if size in tied else []) for c, size in enumerate(sizes)]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        return np.array(order) if order != sorted(order) else None

    def _noting[Outcome](self, assigning: Callable[..., Outcome], *arguments: float) -> Outcome:
        """Call what gives the rows their nearest centres."""
        before = None if self._passes is None else np.array(self.labels())
        self._within = None
        outcome = assigning(*arguments)
        if self._passes is not None and before is not None:
            self._passes.append(Pass(self.centres(), before, np.array(self.labels())))
        return outcome

    def _refill(self) -> float:
        """Move each empty cluster onto one of the rows farthest from their centres, as scikit-learn does."""
        centres, shift = self._members.centres, 0.0
        while not (counts := self._totals.counts).all():
            empty = np.flatnonzero(counts == 0)
            far = farthest_rows(self._blocks, centres.targets, self._members.labels, len(empty))
            if not len(far.rows):
                self._blocks.require_measurable(0)
                raise too_few_rows(len(counts), len(np.unique(self._points[counts > 0], axis=0)))
            empty = empty[: len(far.rows)]
            shift += move_to(centres, empty, np.ascontiguousarray(far.matrix, np.float64))
            place_targets(centres.targets)
            self._within = None
            self._members.move(far, empty.astype(np.int32))
        return shift


def _squared_lengths(rows: Array) -> Array:
    return np.square(rows).sum(axis=1)
