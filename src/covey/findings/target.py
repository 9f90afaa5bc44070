"""The column that was held out of the clustering, compared across the segments."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import betainc, stdtrit
from scipy.stats import random_table

from covey.compute.rows import Array
from covey.findings.regression import Regression, regress
from covey.tables.cleaning import Cleaned
from covey.tables.frames import as_floats
from covey.tables.preparation import OTHER, Preparation, levels_of

_Z = 1.959964  # for intervals of 95%
_MOST_LEVELS = 8
_CHANCE, _N_TABLES = 0.05, 2000
_YES = ("1", "true", "yes", "y")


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

    @property
    def measure(self) -> str:
        """What the first line gives."""
        level = self.lines[0].level
        return "mean" if level is None else "rate" if level.lower() in _YES else f"share of {level}"

    def ends(self) -> tuple[float, float]:
        """Of a scale that holds all the intervals of the first line."""
        estimates = [estimate for estimate in (self.lines[0].overall, *self.lines[0].by_segment) if estimate]
        values = [value for estimate in estimates for value in estimate if value is not None]
        return min(values), max(values)


def compare_target(
    cleaned: Cleaned, members: list[Array], rows: Array, prepared: Array, preparation: Preparation, seed: int
) -> Target | None:
    """`members` are the rows of each segment, and `prepared` holds the features of the `rows`."""
    if cleaned.target is None:
        return None
    column = cleaned.table.get_column(cleaned.target)
    if not cleaned.is_target_numeric:
        return _compare_levels(column, members, seed)
    return _compare_numbers(column, members, regress(prepared, preparation, as_floats(column)[rows], seed))


def _compare_numbers(column: pl.Series, members: list[Array], regression: Regression | None) -> Target:
    values = as_floats(column)
    whole, *parts = (part[~np.isnan(part)] for part in (values, *(values[own] for own in members)))
    overall, means = _mean(whole), [_mean(part) if len(part) else None for part in parts]
    between = sum(len(part) * (part.mean() - overall.value) ** 2 for part in parts if len(part))
    explained, n_segments = float(min(between / (whole.var() * len(whole) or 1), 1)), sum(map(bool, means))
    # The F test is fair, because the target had no part in forming the segments.
    degrees = n_segments - 1, len(whole) - n_segments
    chance = betainc(degrees[1] / 2, degrees[0] / 2, 1 - explained) if min(degrees) > 0 else 1
    medians = [float(np.median(part)) if len(part) else None for part in (whole, *parts)]
    lines = [Line(None, overall, means)]
    return Target(column.name, column.null_count(), lines, medians, explained, bool(chance < _CHANCE), regression)


def _compare_levels(column: pl.Series, members: list[Array], seed: int) -> Target:
    cells = column.alias("")  # Polars takes a name such as * for a pattern
    levels = levels_of(cells.drop_nulls().alias(column.name), [column.name] * (cells.n_unique() <= _MOST_LEVELS))
    names, codes = levels.labels, np.where(cells.is_null().to_numpy(), -1, levels.codes(column))
    if len(names) > _MOST_LEVELS:
        names, codes = [*names[: _MOST_LEVELS - 1], OTHER], np.minimum(codes, _MOST_LEVELS - 1)
    counts = np.transpose([np.bincount(codes[rows] + 1, minlength=len(names) + 1)[1:] for rows in members])
    sizes, lines = counts.sum(axis=0), []
    for name, row in zip(names, counts, strict=True):
        by_segment = [_share(count, size) if size else None for count, size in zip(row, sizes, strict=True)]
        lines.append(Line(name, _share(row.sum(), sizes.sum()), by_segment))
    if len(lines) == 2:  # one rate says it all
        lines = [next((line for line in lines if str(line.level).lower() in _YES), lines[1])]
    explained, is_real = max(float(_tau(counts[:, sizes > 0])), 0), False
    if explained > 1e-12:
        # Tables drawn with the same totals are a fair test even of a rare outcome.
        drawn = random_table(counts.sum(axis=1), sizes[sizes > 0], seed=np.random.default_rng(seed)).rvs(_N_TABLES)
        is_real = bool(np.mean(_tau(drawn) >= explained - 1e-12) < _CHANCE)
    predicted = float(counts.max(axis=0).sum() / sizes.sum())
    return Target(column.name, column.null_count(), lines, [], explained, is_real, None, predicted)


def _tau(counts: Array) -> Array:
    """Goodman and Kruskal's, of tables of levels × segments. It is η² of the levels' indicators."""
    total = counts.sum(axis=(-2, -1))
    before = 1 - np.square(counts.sum(axis=-1)).sum(axis=-1) / total**2
    after = 1 - (np.square(counts).sum(axis=-2) / counts.sum(axis=-2)).sum(axis=-1) / total
    return (before - after) / np.maximum(before, 1e-12)


def _mean(values: Array) -> Estimate:
    if len(values) < 2:
        return Estimate(float(values[0]), None, None)
    mean, reach = values.mean(), stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return Estimate(float(mean), float(mean - reach), float(mean + reach))


def _share(count: int, total: int) -> Estimate:
    """With Wilson's interval."""
    middle, reach = count + _Z**2 / 2, _Z * np.sqrt(count * (total - count) / total + _Z**2 / 4)
    low, high = (float(np.clip(round((middle + side * reach) / (total + _Z**2), 12), 0, 1)) for side in (-1, 1))
    return Estimate(float(count / total), low, high)
