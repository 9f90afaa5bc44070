"""The column that was held out of the clustering, compared across the segments."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import fdtrc, stdtrit

from covey.compute.rows import Array
from covey.errors import InputError
from covey.findings.regression import Regression
from covey.tables.choices import Choices
from covey.tables.frames import as_floats
from covey.tables.preparation import OTHER, levels_of
from covey.tables.roles import role_of

_Z = 1.959964  # for intervals of 95%
_MOST_LEVELS = 8


class Estimate(NamedTuple):
    value: float
    low: float | None  # None where one row is all that there is
    high: float | None


@dataclass(frozen=True)
class Line:
    """The mean, or the share of one level."""

    level: str | None
    overall: Estimate
    by_segment: list[Estimate | None]


@dataclass(frozen=True)
class Target:
    name: str
    n_missing: int
    lines: list[Line]
    medians: list[float | None]  # of a number: overall, and then by segment
    explained: float  # the share of its variation that lies between the segments
    is_beyond_chance: bool
    regression: Regression | None = None
    predicted: float = 0  # the share of the rows that have the commonest level of their segment

    @property
    def is_numeric(self) -> bool:
        return self.lines[0].level is None

    def ends(self) -> tuple[float, float]:
        """Of a scale that holds all the intervals of the first line."""
        estimates = [estimate for estimate in (self.lines[0].overall, *self.lines[0].by_segment) if estimate]
        values = [value for estimate in estimates for value in estimate if value is not None]
        return min(values), max(values)


def is_numeric_target(column: pl.Series, choices: Choices) -> bool:
    """Refuses a column that cannot be compared."""
    if column.name in (*choices.numeric, *choices.categorical) and column.count():
        return column.name in choices.numeric
    role = role_of(column)
    # An amount in which every row differs can look like an identifier.
    if role.is_used or (role.kind == "id" and column.dtype.is_numeric()):
        return role.kind != "categorical"
    raise InputError(f"The target {column.name!r} must hold numbers or categories, but it is {role.reason}.")


def compare_numbers(column: pl.Series, members: list[Array], regression: Regression | None) -> Target:
    values = as_floats(column)
    parts = [part[~np.isnan(part)] for part in (values, *(values[own] for own in members))]
    means = [_mean(part) for part in parts]
    assert means[0] is not None
    between = sum(
        len(part) * (mean.value - means[0].value) ** 2 for part, mean in zip(parts, means, strict=True) if mean
    )
    explained = min(between / (parts[0].var() * len(parts[0]) or 1), 1)
    return Target(
        column.name,
        column.null_count(),
        [Line(None, means[0], means[1:])],
        [float(np.median(part)) if len(part) else None for part in parts],
        float(explained),
        _is_beyond_chance(explained, len(parts[0]), sum(map(bool, means[1:])), 1),
        regression,
    )


def compare_levels(column: pl.Series, labels: Array, count: int) -> Target:
    cells = column.alias("")  # Polars takes a name such as * for a pattern
    is_known, is_short = cells.is_not_null().to_numpy(), cells.n_unique() <= _MOST_LEVELS
    levels = levels_of(cells.drop_nulls().alias(column.name), [column.name] * is_short)
    names, codes = levels.labels, levels.codes(column)[is_known]
    if len(names) > _MOST_LEVELS:
        names, codes = [*names[: _MOST_LEVELS - 1], OTHER], np.minimum(codes, _MOST_LEVELS - 1)
    counts = np.bincount(codes * count + labels[is_known], minlength=len(names) * count).reshape(-1, count)
    sizes, total = counts.sum(axis=0), len(codes)
    lines = [
        Line(
            name,
            _share(row.sum(), total),
            [_share(*pair) if pair[1] else None for pair in zip(row, sizes, strict=True)],
        )
        for name, row in zip(names, counts, strict=True)
    ]
    # Goodman and Kruskal's tau, which is η² of the indicators.
    impurity = 1 - np.square(counts.sum(axis=1) / total).sum()
    explained = 1 - (1 - (np.square(counts) / np.maximum(sizes, 1)).sum() / total) / impurity if impurity else 0.0
    is_real = _is_beyond_chance(explained, total, int(np.count_nonzero(sizes)), len(names) - 1)
    return Target(
        column.name,
        column.null_count(),
        lines,
        [],
        float(max(explained, 0)),
        is_real,
        None,
        float(counts.max(axis=0).sum() / total),
    )


def _mean(values: Array) -> Estimate | None:
    if len(values) < 2:
        return Estimate(float(values[0]), None, None) if len(values) else None
    mean, reach = values.mean(), stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return Estimate(float(mean), float(mean - reach), float(mean + reach))


def _share(count: int, total: int) -> Estimate:
    """With Wilson's interval."""
    middle, reach = count + _Z**2 / 2, _Z * np.sqrt(count * (total - count) / total + _Z**2 / 4)
    low, high = (float(np.clip(round((middle + side * reach) / (total + _Z**2), 12), 0, 1)) for side in (-1, 1))
    return Estimate(float(count / total), low, high)


def _is_beyond_chance(explained: float, n_rows: int, n_segments: int, n_dimensions: int) -> bool:
    """The F test at 5%, which is fair because the target had no part in forming the segments."""
    between, within = (n_segments - 1) * n_dimensions, (n_rows - n_segments) * n_dimensions
    if min(between, within) < 1:
        return False
    return bool(fdtrc(between, within, explained / between / (max(1 - explained, 1e-300) / within)) < 0.05)
