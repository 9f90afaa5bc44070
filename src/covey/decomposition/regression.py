"""Regression on every number of leading components at once, and its error on held-out rows."""

import operator
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from covey import progress
from covey.blocks.source import Block, Part
from covey.compute.pool import reduce_in_order, thread_count
from covey.compute.rows import Array
from covey.decomposition.centring import Centring, Mean, centred_chunks
from covey.decomposition.dense import DenseTable
from covey.decomposition.eigen import EPSILON, n_resolved
from covey.decomposition.moments import Moments, merge_moments, moments_without
from covey.decomposition.solvers import Decomposition, Request, decompose, decompose_moments, is_by_lanczos
from covey.decomposition.standardising import ratio
from covey.errors import InputError

_CELLS_AT_ONCE = 2**19


class Path(NamedTuple):
    """With m components, y ≈ level + the first m scores × their slopes."""

    components: Decomposition
    level: float
    slopes: Array

    def coefficients(self, count: int) -> Array:
        return self.slopes[:count] @ self.components.axes[:count] / self.components.columns.scale


class Regression:
    """The predictors with their target. A fit on some of the rows learns nothing from the others."""

    def __init__(self, table: DenseTable, target: Array, request: Request) -> None:
        self.table, self.target, self.request = table, target, request
        self.weights = np.ones(table.n_rows) if table.weights is None else table.weights
        table.columns()  # for its check of the cells, while their rows can still be named
        is_tall = table.n_counted > table.n_columns and not is_by_lanczos(table, request)
        self.whole = self._moments(np.arange(table.n_rows)) if is_tall else None

    def path(self) -> Path:
        path = self._path(self.table, self.whole)
        variances = path.components.variances
        if n_resolved(variances, EPSILON) == np.count_nonzero(variances):
            return path
        # Products square the condition number; regressing the residuals once more wins those digits back.
        centring = Centring(path.components.columns.mean, np.ones(self.table.n_columns))
        fitted = self.table.times(centring, path.coefficients(len(variances))[:, None])[:, 0]
        residuals = np.sqrt(self.weights) * (self.target - path.level) - fitted
        return path._replace(
            slopes=path.slopes + _slopes(path.components, self._cross(self.table, centring, residuals))
        )

    def held_out_errors(self, splits: Iterator[tuple[Array, Array]], most: int) -> Array:
        """The root mean squared error with 0, 1, … components, over the test rows of all splits together."""
        squares, total, most_rows = np.zeros(most + 1), 0.0, 0
        for number, (train, test) in enumerate(splits, 1):
            progress.step(f"fold {number}")
            counts = np.bincount(train, minlength=self.table.n_rows)
            table = self.table.with_rows(self.table.matrix, self.weights * counts)
            if table.n_counted == 0:
                raise InputError(f"Split {number} of cv has no row to train on.")
            most_rows = max(most_rows, table.n_counted)
            errors = self._errors(self._path(table, self._training_moments(table, train, counts)), test)
            # Components beyond the rank of these rows add nothing.
            squares += errors[np.minimum(np.arange(len(squares)), len(errors) - 1)]
            total += self.weights[test].sum()
        if total == 0:
            raise InputError("cv holds out no row that has weight.")
        return np.sqrt(squares[:most_rows] / total)

    def _training_moments(self, table: DenseTable, train: Array, counts: Array) -> Moments | None:
        if self.whole is None or table.n_counted <= table.n_columns:
            return None
        others = np.flatnonzero(counts == 0)
        if counts.max() == 1 and 0 < len(others) <= len(train):
            return moments_without(self.whole, self._moments(others)) or self._moments(train)
        return self._moments(train)

    def _moments(self, rows: Array) -> Moments:
        """Of the predictors and, in the last place, the target."""

        def summarise(some: Array) -> Moments:
            joint = np.column_stack([self.table.matrix[some], self.target[some]])
            return DenseTable(joint, self.weights[some], n_jobs=1).moments(np.float64)

        return self._over(rows, summarise, merge_moments)

    def _path(self, table: DenseTable, joint: Moments | None) -> Path:
        if joint is None:
            weights = self.weights if table.weights is None else table.weights
            components = decompose(table, self.request)
            origin = self.target[weights.argmax()]
            level = origin + np.average(self.target - origin, weights=weights)
            centring = Centring(components.columns.mean, np.ones(table.n_columns))
            cross = self._cross(table, centring, np.sqrt(weights) * (self.target - level))
        else:
            origin, offset, weight = joint.mean
            moments = Moments(
                Mean(origin[:-1], offset[:-1], weight),
                joint.scatter[:-1, :-1],
                joint.n_counted,
                EPSILON,
                table.precision,
            )
            components = decompose_moments(moments, table, self.request)
            level, cross = origin[-1] + offset[-1], joint.scatter[-1, :-1]
        return Path(components, float(level), _slopes(components, cross))

    def _cross(self, table: DenseTable, centring: Centring, values: Array) -> Array:
        def summarise(block: Block) -> Array:
            return sum(values[span] @ chunk for span, chunk in centred_chunks(block, centring, np.float64, 1))  # type: ignore[return-value]

        return table.blocks().reduce(summarise, operator.iadd)

    def _errors(self, path: Path, test: Array) -> Array:
        """The weighted sum of squares with 0, 1, … components."""
        columns, steps = path.components.columns, path.components.axes.T * path.slopes
        centring = Centring(columns.mean, 1 / columns.scale)

        def summarise(some: Array) -> Array:
            residuals = np.empty((len(some), steps.shape[1] + 1))
            residuals[:, 0] = path.level - self.target[some]
            residuals[:, 1:] = DenseTable(self.table.matrix[some], n_jobs=1).times(centring, steps)
            return self.weights[some] @ np.square(residuals.cumsum(axis=1, out=residuals), out=residuals)

        return self._over(test, summarise, operator.iadd) if len(test) else np.zeros(1)

    def _over(self, rows: Array, summarise: Callable[[Array], Part], merge: Callable[[Part, Part], Part]) -> Part:
        """Only a piece of the chosen rows is copied at a time."""
        length = max(_CELLS_AT_ONCE // self.table.n_columns, 4 * self.table.n_columns)
        pieces = np.array_split(rows, -(-len(rows) // length))
        return reduce_in_order(summarise, pieces, merge, thread_count(self.table.n_jobs))


def _slopes(components: Decomposition, cross: Array) -> Array:
    """`cross` is the products of the centred columns with the target."""
    columns = components.columns
    return ratio(components.axes @ (cross / columns.scale), components.variances * columns.divisor)
