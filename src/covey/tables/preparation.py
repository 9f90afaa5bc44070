"""From mixed columns to a matrix in which each column has a fair say: z-scores beside 0/1 indicators."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import InputError
from covey.tables.frames import as_floats
from covey.tables.roles import Role, is_common
from covey.text import counted, distinct, listed

CAP = 4  # standard deviations
_TAIL = 0.025  # the share at each end that does not count towards a column's centre, spread and skew
_SKEWED = 1.0
_WILD = 10  # standard deviations
_SAMPLE = 100_000
_MOST_CELLS = 2**31

Floats = NDArray[np.floating]


@dataclass(frozen=True)
class Numbers:
    """How a numeric column is prepared: fill, perhaps take logs, standardise, cap."""

    fill: float
    log_unit: float | None  # values become asinh(value / log_unit): a logarithm that takes 0 and negatives too
    centre: float
    spread: float

    def z_scores(self, values: Floats) -> Floats:
        values = np.where(np.isnan(values), self.fill, values)
        return ((values if self.log_unit is None else np.arcsinh(values / self.log_unit)) - self.centre) / self.spread


@dataclass(frozen=True)
class Levels:
    """How a categorical column is prepared: an indicator for each common level, and one for all the rare ones."""

    common: list[str | None]  # None is the missing value
    n_pooled: int

    @property
    def labels(self) -> list[str]:
        return ["(missing)" if level is None else level for level in self.common] + ["(other)"] * (self.n_pooled > 0)

    def codes(self, column: pl.Series) -> NDArray[np.integer]:
        numbers = range(len(self.common))
        text = _as_text(column)
        return text.replace_strict(self.common, numbers, default=len(self.common), return_dtype=pl.Int16).to_numpy()


@dataclass(frozen=True)
class PreparedColumn:
    source: pl.Series
    recipe: Numbers | Levels
    features: slice  # its place in the matrix
    n_capped: int = 0
    wildest: float | None = None  # a value so far out that it may be an error


@dataclass(frozen=True)
class Prepared:
    matrix: Floats
    names: list[str]  # of the matrix's columns
    columns: list[PreparedColumn]

    @property
    def frame(self) -> pl.DataFrame:
        """The matrix with its names, not copied."""
        return pl.DataFrame(self.matrix, self.names, orient="row")


def prepare(frame: pl.DataFrame, roles: dict[str, Role]) -> Prepared:
    used = [column for column in frame if roles[column.name].kind in ("numeric", "categorical")]
    if not used:
        reasons = listed([f"{name!r} ({role.reason})" for name, role in roles.items()])
        raise InputError(f"No column is left to analyse: {reasons}.")
    recipes = [_numbers(column) if roles[column.name].kind == "numeric" else _levels(column) for column in used]
    widths = [1 if isinstance(recipe, Numbers) else len(recipe.labels) for recipe in recipes]
    if frame.height * sum(widths) > _MOST_CELLS:
        raise InputError(
            f"{counted(frame.height, 'row')} of {sum(widths):,} numbers and levels are over the limit of "
            f"{_MOST_CELLS:,} cells; use fewer rows, or ignore the columns with the most levels."
        )

    matrix = np.empty((frame.height, sum(widths)), np.float32, order="F")
    names: list[str] = []
    columns = []
    for column, recipe, width in zip(used, recipes, widths, strict=True):
        place = slice(len(names), len(names) + width)
        if isinstance(recipe, Numbers):
            values = as_floats(column)
            scores = recipe.z_scores(values)
            sizes = np.abs(scores)
            wildest = float(values[sizes.argmax()]) if sizes.max() > _WILD else None
            columns.append(PreparedColumn(column, recipe, place, int(np.count_nonzero(sizes > CAP)), wildest))
            matrix[:, place.start] = scores.clip(-CAP, CAP)
            names.append(column.name)
        else:
            np.equal(recipe.codes(column), np.arange(width)[:, None], out=matrix[:, place].T)
            names += [f"{column.name} = {label}" for label in recipe.labels]
            columns.append(PreparedColumn(column, recipe, place))
    return Prepared(matrix, distinct(names), columns)


def _numbers(column: pl.Series) -> Numbers:
    everything = as_floats(column)
    everything = everything[~np.isnan(everything)] if column.has_nulls() else everything
    values = everything
    if len(values) > _SAMPLE:
        values = values[np.random.default_rng(0).integers(len(values), size=_SAMPLE)]
    values = np.sort(values)
    fill, log_unit = float(values[(len(values) - 1) // 2] / 2 + values[len(values) // 2] / 2), None

    if (skew := _skewness(values)) > _SKEWED and len(positive := values[values > 0]):
        # Values below the unit stay about linear. It leaves small values apart from zeros, but must not tear
        # apart a bulk that lies on both sides of zero.
        small, lowest = float(positive[len(positive) // 20]), float(_without_tails(values)[0])
        unit = small / 10 if lowest > 0 else max(small, -2 * lowest)
        if abs(_skewness(logs := np.arcsinh(values / unit))) < skew / 2:
            values, log_unit = logs, unit

    bulk = _without_tails(values)
    if bulk[0] == bulk[-1]:  # a sparse column, whose tails are all that it has
        return Numbers(fill, None, float(everything.mean()), float(everything.std()) or 1.0)
    centre, spread = bulk.mean(), bulk.std()
    # Put back the spread that the tails bring once they are capped.
    spread = max(spread, values.clip(centre - CAP * spread, centre + CAP * spread).std())
    return Numbers(fill, log_unit, float(centre), float(spread))


def _without_tails(ordered: Floats) -> Floats:
    count = max(int(_TAIL * len(ordered)), int(len(ordered) >= 10))
    return ordered.clip(ordered[count], ordered[-1 - count])


def _skewness(ordered: Floats) -> float:
    bulk = _without_tails(ordered)
    if bulk[0] == bulk[-1]:
        return 0.0
    scores = (bulk - bulk.mean()) / bulk.std()
    return float((scores * scores * scores).mean())


def _levels(column: pl.Series) -> Levels:
    counts = _as_text(column).alias("level").value_counts().sort("count", "level", descending=[True, False])
    common = counts.filter(is_common(counts["count"], len(column)))
    # A lone rare level has nothing to be pooled with, so it keeps its name.
    common = counts if counts.height - common.height == 1 else common
    return Levels(common["level"].to_list(), counts.height - common.height)


def _as_text(column: pl.Series) -> pl.Series:
    text = column.alias("").cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text
