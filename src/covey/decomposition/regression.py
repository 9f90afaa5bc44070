"""Regression on every number of leading components at once, and its error on held-out rows."""

import operator
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from covey import progress
from covey.blocks import Block, MemoryBlocks
from covey.compute.pool import thread_count
from covey.compute.rows import Array
from covey.compute.waiting import interruptible
from covey.decomposition.centring import Centring, Columns, Mean, centred_chunks, merge_columns
from covey.decomposition.dense import DenseTable
from covey.decomposition.eigen import EPSILON, LONG_SIDE, n_resolved
from covey.decomposition.moments import Moments, merge_moments, moments_without, require_room_for_products
from covey.decomposition.observations import Fold, Observations, Some
from covey.decomposition.solvers import (
    FEWER_COMPONENTS,
    Decomposition,
    Request,
    decompose,
    decompose_moments,
    is_by_lanczos,
)
from covey.decomposition.standardising import ratio
from covey.errors import InputError


class Path(NamedTuple):
    """With m components, y ≈ level + the first m scores × their slopes."""

    components: Decomposition
    level: float
    slopes: Array
    squares: float  # of the target about its level

    def coefficients(self, count: int) -> Array:
        return self.slopes[:count] @ self.components.axes[:count] / self.components.columns.scale


class Regression:
    """A fit on some of the rows learns nothing from the others."""

    def __init__(self, rows: Observations, request: Request) -> None:
        self.rows, self.request, table = rows, request, rows.table
        is_tall = table.n_counted > table.n_columns and not is_by_lanczos(table, request)
        if is_tall:  # a thread also holds two copies of up to four rows for each column
            n_threads = min(thread_count(table.n_jobs), -(-table.n_rows // (4 * table.n_columns)))
            n_squares = 3 + 2 * min(4, table.n_rows // table.n_columns)
            require_room_for_products(table.n_columns, n_threads, per_thread=n_squares, advice=FEWER_COMPONENTS)
        self.whole = _joint_moments(rows) if is_tall else None

    def path(self) -> Path:
        path = self._path(self.rows, self.whole)
        components, variances = path.components, path.components.variances
        if n_resolved(variances, EPSILON) == np.count_nonzero(variances):
            return path
        # Products square the condition number; regressing the residuals once more wins those digits back.
        cross = _cross(self.rows, components.columns.mean, path.level, path.coefficients(len(variances)))
        return path._replace(slopes=path.slopes + _slopes(components, cross))

    def held_out_errors(self, folds: Iterator[Fold], most: int) -> Array:
        """The root mean squared error with 0, 1, … components, over the test rows of all folds together."""
        squares, total, most_rows = np.zeros(most + 1), 0.0, 0
        for number, fold in enumerate(folds, 1):
            with progress.stage(f"fold {number}"):
                if fold.train.table.n_counted == 0:
                    raise InputError(f"Split {number} of cv has no row to train on.")
                most_rows = max(most_rows, fold.train.table.n_counted)
                if fold.test is not None:
                    weight, *errors = _errors(self._path(fold.train, self._training_moments(fold)), fold.test)
                    # Components beyond the rank of these rows add nothing.
                    squares += np.take(errors, np.arange(len(squares)), mode="clip")
                    total += weight
        if total == 0:
            raise InputError("cv holds out no row that has weight.")
        return np.sqrt(squares[:most_rows] / total)

    def _training_moments(self, fold: Fold) -> Moments | None:
        if self.whole is None or fold.train.table.n_counted <= fold.train.table.n_columns:
            return None
        rest = None if fold.others is None else moments_without(self.whole, _joint_moments(fold.others))
        return rest or _joint_moments(fold.train)

    def _path(self, rows: Observations, joint: Moments | None) -> Path:
        if joint is None:
            components, target = decompose(rows.table, self.request), rows.reduce(_target_column, merge_columns)
            level, squares = target.mean.value[0], target.squares[0]
            cross = _cross(rows, components.columns.mean, level, None)
        else:
            origin, offset, weight = joint.mean
            mean = Mean(origin[:-1], offset[:-1], weight)
            moments = Moments(mean, joint.scatter[:-1, :-1], joint.n_counted, EPSILON, rows.table.precision)
            components = decompose_moments(moments, rows.table, self.request)
            level, cross, squares = origin[-1] + offset[-1], joint.scatter[-1, :-1], joint.scatter[-1, -1]
        return Path(components, float(level), _slopes(components, cross), float(squares))


def explained_share(rows: Observations, mean: Mean, level: float, coefficients: Array) -> float:
    """R², which for a constant target is 1 if it is met and otherwise 0, as in scikit-learn."""
    centring = Centring(mean, np.ones(len(coefficients)))

    def summarise(some: Some) -> tuple[Columns, float]:
        fitted = DenseTable(some.matrix, n_jobs=1).times(centring, coefficients[:, None])[:, 0]
        return _target_column(some), float(some.weights @ np.square(some.target - level - fitted))

    target, left = rows.reduce(summarise, lambda one, other: (merge_columns(one[0], other[0]), one[1] + other[1]))
    return float(1 - left / target.squares[0] if target.squares[0] else left == 0)


@interruptible(lambda rows: rows.table.n_columns >= LONG_SIDE)
def _joint_moments(rows: Observations) -> Moments:
    """Of the predictors and, in the last place, the target."""

    def summarise(some: Some) -> Moments:
        return DenseTable(np.column_stack([some.matrix, some.target]), some.weights, n_jobs=1).moments(np.float64)

    return rows.reduce(summarise, merge_moments)


def _target_column(some: Some) -> Columns:
    return DenseTable(some.target[:, None], some.weights, n_jobs=1).columns()


def _cross(rows: Observations, mean: Mean, level: float, coefficients: Array | None) -> Array:
    """The products of the centred columns with what the coefficients leave of the target."""
    centring = Centring(mean, np.ones(len(mean.origin)))

    def summarise(some: Some) -> Array:
        values = np.sqrt(some.weights) * (some.target - level)

        def of_block(block: Block) -> Array:
            cross = np.zeros(block.rows.n_columns)
            for span, chunk in centred_chunks(block, centring, np.float64, 1):
                cross += (values[span] if coefficients is None else values[span] - chunk @ coefficients) @ chunk
            return cross

        return MemoryBlocks(some.matrix, some.weights, n_jobs=1).reduce(of_block, operator.iadd)

    return rows.reduce(summarise, operator.iadd)


@interruptible(lambda path: len(path.slopes) >= LONG_SIDE)
def _errors(path: Path, test: Observations) -> Array:
    """The weight of the rows, and then their weighted sum of squares with 0, 1, … components."""
    columns, steps, level = path.components.columns, path.components.axes.T * path.slopes, path.level
    centring = Centring(columns.mean, 1 / columns.scale)

    def summarise(some: Some) -> Array:
        residuals = np.empty((len(some.target), steps.shape[1] + 1))
        residuals[:, 0] = level - some.target
        residuals[:, 1:] = DenseTable(some.matrix, n_jobs=1).times(centring, steps)
        squares = np.square(residuals.cumsum(axis=1, out=residuals), out=residuals)
        return np.append(some.weights.sum(), some.weights @ squares)

    return test.reduce(summarise, operator.iadd)


def _slopes(components: Decomposition, cross: Array) -> Array:
    """`cross` is the products of the centred columns with the target."""
    columns = components.columns
    return ratio(components.axes @ (cross / columns.scale), components.variances * columns.divisor)
