"""What must be known of a mixed table before it can be coded: each column's mean, or its levels."""

from collections import defaultdict
from typing import NamedTuple, Self

import numpy as np

from covey.compute.pool import run_all
from covey.compute.rows import Array
from covey.decomposition.coding import Coding, MixedCells
from covey.decomposition.filling import mean_filled
from covey.errors import InputError, TooLargeError
from covey.tables.categories import Categories, Level, Numbers

_MOST_LEVELS = 1_000_000  # in a column of a stream


class Amounts(NamedTuple):
    name: str
    mean: float
    weight: float  # of the values
    n_missing: int
    missing_weight: float


class Levels(NamedTuple):
    name: str
    weights: dict[Level, float]
    is_in_order: bool
    is_plain_text: bool
    n_missing: int

    @property
    def is_empty(self) -> bool:
        return self.weights.keys() <= {None}

    def present(self) -> list[Level]:
        levels = list(self.weights)
        each_once = Categories(self.name, np.arange(len(levels)), levels, self.is_in_order, self.is_plain_text)
        each_once.refuse_numbers()
        return each_once.present(np.array(list(self.weights.values())))


class Inventory(NamedTuple):
    columns: list[Amounts | Levels]
    n_counted: int

    @classmethod
    def of(cls, cells: MixedCells, weights: Array | None) -> Self:
        columns = run_all(lambda column: _summary(column, weights), cells.columns, cells.n_threads)
        return cls(columns, cells.n_rows if weights is None else int(np.count_nonzero(weights)))

    def merged(self, other: Self) -> Self:
        return type(self)(
            list(map(_merged, self.columns, other.columns, strict=True)), self.n_counted + other.n_counted
        )

    def coding(self) -> Coding:
        means = {place: column.mean for place, column in enumerate(self.columns) if isinstance(column, Amounts)}
        present = {place: column.present() for place, column in enumerate(self.columns) if isinstance(column, Levels)}
        levels = {place: levels for place, levels in present.items() if len(levels) > 1}
        return Coding(list(means), np.array(list(means.values())), levels)


def _summary(column: Numbers | Categories, weights: Array | None) -> Amounts | Levels:
    if isinstance(column, Numbers):
        gaps, mean = np.isnan(column.values), mean_filled(column.values[:, None], weights, [column.name])[1][0]
        shares = np.ones(np.count_nonzero(gaps)) if weights is None else weights[gaps]
        weight = len(gaps) - len(shares) if weights is None else weights[~gaps].sum()
        return Amounts(column.name, float(mean), float(weight), int(np.count_nonzero(shares)), float(shares.sum()))
    totals = defaultdict[Level, float](float)
    for level, total in zip(
        column.levels, np.bincount(column.codes, weights, len(column.levels)).tolist(), strict=True
    ):
        totals[level] += total
    is_empty = totals.keys() <= {None}
    n_missing = (len(column.codes) if weights is None else int(np.count_nonzero(weights))) if is_empty else 0
    return Levels(column.name, dict(totals), column.is_in_order, column.is_plain_text, n_missing)


def _merged(left: Amounts | Levels, right: Amounts | Levels) -> Amounts | Levels:
    # A part in which a column is empty may have either type.
    if isinstance(left, Levels) != isinstance(right, Levels):
        numbers, levels = sorted((left, right), key=lambda column: isinstance(column, Levels))
        assert isinstance(numbers, Amounts)
        assert isinstance(levels, Levels)
        if levels.is_empty:
            return _merged(numbers, Amounts(left.name, 0, 0, levels.n_missing, levels.weights.get(None, 0)))
        if numbers.weight:
            raise InputError(f"Column {left.name!r} holds numbers in some blocks, and text or categories in others.")
        return _merged(
            levels, levels._replace(weights={**dict.fromkeys(levels.weights, 0), None: numbers.missing_weight})
        )
    if isinstance(left, Amounts) and isinstance(right, Amounts):
        left, right = sorted((left, right), key=lambda column: -column.weight)
        weight = left.weight + right.weight
        mean = left.mean + (right.mean - left.mean) * (right.weight / (weight or 1))
        return Amounts(
            left.name, mean, weight, left.n_missing + right.n_missing, left.missing_weight + right.missing_weight
        )
    assert isinstance(left, Levels)
    assert isinstance(right, Levels)
    is_in_order = left.is_in_order and right.is_in_order and list(left.weights) == list(right.weights)
    for level, weight in right.weights.items():
        left.weights[level] = left.weights.get(level, 0) + weight
    if len(left.weights) > _MOST_LEVELS:
        raise TooLargeError(f"Column {left.name!r} has over {_MOST_LEVELS:,} levels; leave identifiers out.")
    is_plain_text = left.is_plain_text or right.is_plain_text
    return Levels(left.name, left.weights, is_in_order, is_plain_text, left.n_missing + right.n_missing)
