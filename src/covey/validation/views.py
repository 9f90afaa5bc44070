"""The ways to look at a set of rows, one of which should show its groups if it has any."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import scipy.linalg

from covey.compute.rows import Array
from covey.decomposition import PCA
from covey.decomposition.solvers import fix_signs
from covey.validation.columns import comparable, steps
from covey.validation.valleys import View

_FURTHER_LOOK = 4  # a view that was fitted to the rows counts as so many
_MOST_DIRECTIONS = 25
_LEADING = 4
_MOST_WHITENED = 10


class Views:
    """The rows are standardised afresh, so that small groups inside a larger one get their turn."""

    def __init__(self, matrix: Array, categories: Array) -> None:
        varies = np.ptp(matrix, axis=0) > 0
        self._categories = categories[varies]
        self.scores = comparable(matrix[:, varies], self._categories)
        self._ordered = np.sort(self.scores, axis=0)
        self._steps = np.where(self._categories < 0, steps(self._ordered), np.ptp(self.scores, axis=0))

    def for_search(self) -> Iterator[tuple[View, tuple[int, ...]]]:
        """Each view, with the numbers of pieces that are worth trying in it."""
        n_columns = len(self._steps)
        if not n_columns:
            return
        yield self.main, (2, 3, 4, 6, 8, 12)
        if n_columns > 2 * _LEADING:
            yield self._along(self._axes[:, :_LEADING]), (2, 3, 5, 8)
        if (self._categories >= 0).sum() > 2 and (self._categories < 0).any():
            yield self._categorical(), (2, 3, 4, 6)
        if n_columns > 1:
            flattest = self._flattest_axes()
            yield self._along(flattest[:, :_MOST_WHITENED], n_choices=_FURTHER_LOOK), (2, 3, 5)
            if n_columns > _LEADING:
                yield self._along(flattest[:, :2], n_choices=_FURTHER_LOOK), (2, 3, 5)
            yield from ((view, (2, 4, 6)) for view in self._of_best(self._hollowness(), 2))

    def between(self, first: Array, second: Array) -> Iterator[View]:
        """Those that may tell two sets of the rows apart."""
        if len(self._steps):
            yield self.main
        if len(self._steps) > 2 * _LEADING:
            yield self._along(self._axes[:, :_LEADING])
        if len(self._steps) > 1:
            ours, theirs = self.scores[first], self.scores[second]
            spreads = ours.var(axis=0) + theirs.var(axis=0) + self._steps**2 + 1e-12
            yield from self._of_best((ours.mean(axis=0) - theirs.mean(axis=0)) ** 2 / spreads, 1)

    @cached_property
    def main(self) -> View:
        return self._along(self._axes)

    @cached_property
    def _axes(self) -> Array:
        return _leading_axes(self.scores, _MOST_DIRECTIONS)

    def _along(self, axes: Array, columns: Array | slice = slice(None), n_choices: int = 1) -> View:
        sizes, categories = self._steps[columns], self._categories[columns]
        coarse = sizes > 0
        return View(self.scores[:, columns] @ axes, sizes[coarse, None] * axes[coarse], categories[coarse], n_choices)

    def _categorical(self) -> View:
        """Indicators vary less than z-scores, and would be overlooked beside many of those."""
        columns = np.flatnonzero(self._categories >= 0)
        return self._along(_leading_axes(self.scores[:, columns], 2 * _LEADING), columns)

    def _flattest_axes(self) -> Array:
        """Directions of equal spread, by rising kurtosis: groups flatten theirs, however little variance it has."""
        spreads = (self.scores @ self._axes).std(axis=0)
        axes = self._axes / np.maximum(spreads, spreads[0] / 20)
        white = self.scores @ axes
        # Outliers would otherwise decide the order.
        lengths = np.square(white).sum(axis=1)
        weights = np.minimum(lengths, np.quantile(lengths, 0.95))
        moments = (white.T * weights) @ white
        axes = axes @ scipy.linalg.eigh(moments, white.T @ white + len(white) * 1e-6 * np.eye(len(moments)))[1]
        fix_signs(axes.T, 1e-12)  # LAPACK's differ from one CPU to another, and k-means would draw other starts
        return axes * len(white) ** 0.5

    def _of_best(self, merits: Array, n_alone: int) -> Iterator[View]:
        """The best columns each alone, and a few together, away from any number of columns of noise."""
        best = np.argsort(-merits, kind="stable")[:_LEADING]
        n_choices = len(merits) * max(1, len(merits) // 50)  # a wide table has few rows, and its flukes are larger
        for place in range(n_alone):
            yield self._along(np.eye(1), best[place : place + 1], n_choices)
        if len(merits) > _LEADING + 1:
            yield self._along(np.eye(_LEADING), best, n_choices)

    def _hollowness(self) -> Array:
        """For each column, how much wider some run of sorted values is than the narrowest on either side of it."""
        ordered, merits = self._ordered, np.zeros(len(self._steps))
        for run in {max(3, len(ordered) // parts) for parts in (40, 12)}:
            widths = ordered[run:] - ordered[:-run] + self._steps + 1e-9
            sides = np.maximum(np.minimum.accumulate(widths), np.minimum.accumulate(widths[::-1])[::-1])
            merits = np.maximum(merits, math.sqrt(run) * np.log((widths / sides).max(axis=0)))
        return merits


def _leading_axes(scores: Array, most: int) -> Array:
    return PCA(min(most, scores.shape[1], max(2, len(scores) // 6))).fit(scores).components_.T
