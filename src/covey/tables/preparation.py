"""From mixed columns to a matrix in which each column has a fair say: z-scores beside 0/1 indicators."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import InputError, TooLargeError
from covey.tables.categories import level_texts
from covey.tables.cells import MISSING_AMONG_NUMBERS
from covey.tables.choices import Choices
from covey.tables.frames import as_floats
from covey.tables.roles import Role, is_common
from covey.tables.scaling import CAP, Floats, bulk_centre_and_spread, without_tails
from covey.text import MISSING, distinct, listed

OTHER = "(other)"
MOST_FEATURES = 100_000
_MOST_LEVELS = 500
_SKEWED = 1.0
_MANY_GAPS = 0.1  # from this share, being missing gets an indicator
_FARTHEST = 1e12  # standard deviations; squares of more could overflow
_SAMPLE = 100_000
_PADDING = re.compile(r"^0+(?=\d+$)|(?<=\d)\.0+$|^(-?\d+\.\d*[1-9])0+$")


@dataclass(frozen=True)
class Numbers:
    """How a numeric column is prepared: perhaps fill, perhaps take logs, and standardise."""

    name: str
    fill: float | None  # what a gap means; None leaves it unknown
    log_unit: float | None  # values become asinh(value / log_unit): a logarithm that takes 0 and negatives too
    centre: float
    spread: float
    is_capped: bool
    marks_gaps: bool
    usual_size: float  # of the values other than 0, by which to notice another unit

    def __post_init__(self) -> None:
        numbers = self.centre, self.spread, self.fill or 0, self.log_unit or 0, self.usual_size
        if not (all(map(math.isfinite, numbers)) and self.spread > 0 and (self.log_unit is None or self.log_unit > 0)):
            raise InputError(f"Column {self.name!r} has numbers too large to compute with; rescale or ignore it.")

    @property
    def features(self) -> list[str]:
        return [self.name] + [f"{self.name} = {MISSING}"] * self.marks_gaps

    def values(self, column: pl.Series) -> Floats:
        values = as_floats(column)
        return values if self.fill is None else np.where(np.isnan(values), self.fill, values)

    def encode(self, column: pl.Series, out: Floats) -> None:
        values = self.values(column)
        with np.errstate(over="ignore"):
            values = values if self.log_unit is None else np.arcsinh(values / self.log_unit)
            np.clip((values - self.centre) / self.spread, -_FARTHEST, _FARTHEST, out=out[:, 0])
        if self.marks_gaps:
            out[:, 1] = np.isnan(values)

    def in_own_units(self, score: float) -> float:
        value = self.centre + score * self.spread
        return value if self.log_unit is None else self.log_unit * math.sinh(min(max(value, -700), 700))


@dataclass(frozen=True)
class Levels:
    """How a categorical column is prepared: an indicator for each common level, and one for all the rare ones."""

    name: str
    common: list[str | None]  # None is the missing value
    pooled: list[str | None]

    def __post_init__(self) -> None:
        if not 0 < len(self.common) <= _MOST_LEVELS:
            problem = f"over {_MOST_LEVELS:,} levels" if self.common else "only rare levels"
            raise InputError(f"Column {self.name!r} has {problem}; group them first, or leave it out.")

    @property
    def labels(self) -> list[str]:
        return [MISSING if level is None else level for level in self.common] + [OTHER] * bool(self.pooled)

    @property
    def features(self) -> list[str]:
        return [f"{self.name} = {label}" for label in self.labels]

    def codes(self, column: pl.Series) -> NDArray[np.integer]:
        """Each row's place among the `labels`, or −1 for a level that the table did not have."""
        cells = _plain(column)
        values, (exact, loose) = cells.unique(), self._places
        levels = level_texts(values.alias(column.name)).to_list()
        places = [exact[level] if level in exact else loose.get(_loosely(level), -1) for level in levels]
        return cells.replace_strict(values, places, return_dtype=pl.Int32).to_numpy()

    def encode(self, column: pl.Series, out: Floats) -> None:
        codes = self.codes(column)
        np.equal(codes, np.arange(out.shape[1])[:, None], out=out.T)
        out[codes < 0] = np.nan

    @cached_property
    def _places(self) -> tuple[dict[str | None, int], dict[str | None, int]]:
        exact = {level: min(place, len(self.common)) for place, level in enumerate(self.common + self.pooled)}
        loose: dict[str | None, int] = {}
        for level, place in exact.items():
            # Where the table itself told two spellings apart, a third is neither.
            key = _loosely(level)
            loose[key] = place if loose.get(key, place) == place else -1
        return exact, loose


@dataclass(frozen=True)
class Preparation:
    """The recipes of a table's columns. A feature is a column of the prepared matrix."""

    recipes: list[Numbers | Levels]

    def __post_init__(self) -> None:
        if (count := sum(len(recipe.features) for recipe in self.recipes)) > MOST_FEATURES:
            raise TooLargeError(f"The table has {count:,} numeric columns and levels; the limit is {MOST_FEATURES:,}.")
        if len({recipe.name for recipe in self.recipes}) < max(len(self.recipes), 1):
            raise InputError("The columns must have different names.")

    @cached_property
    def names(self) -> list[str]:
        return distinct([feature for recipe in self.recipes for feature in recipe.features])

    @cached_property
    def owners(self) -> NDArray[np.intp]:
        """For each feature, the place of its recipe."""
        return np.repeat(np.arange(len(self.recipes)), [len(recipe.features) for recipe in self.recipes])

    @cached_property
    def starts(self) -> list[int]:
        """Each recipe's first feature, and then the number of features."""
        return np.searchsorted(self.owners, np.arange(len(self.recipes) + 1)).tolist()

    @cached_property
    def is_level(self) -> NDArray[np.bool_]:
        return np.array([isinstance(recipe, Levels) for recipe in self.recipes])[self.owners]

    @cached_property
    def is_number(self) -> NDArray[np.bool_]:
        """A feature that is neither a number nor a level marks the gaps in a number."""
        return ~self.is_level & (np.diff(self.owners, prepend=-1) > 0)

    @cached_property
    def caps(self) -> Floats:
        is_capped = [isinstance(recipe, Numbers) and recipe.is_capped for recipe in self.recipes]
        return np.where(is_capped, CAP, np.inf)[self.owners]

    def encode(self, columns: Sequence[pl.Series]) -> Floats:
        """The features of the recipes' columns, not capped. A missing number and an unseen level are NaN."""
        matrix = np.empty((len(columns[0]), self.starts[-1]), order="F")
        for recipe, column, start, end in zip(self.recipes, columns, self.starts, self.starts[1:], strict=False):
            recipe.encode(column, matrix[:, start:end])
        return matrix

    def is_thin(self, matrix: Floats) -> NDArray[np.bool_]:
        """The rows in which most columns are missing or unseen."""
        unknown = np.isnan(matrix)[:, self.starts[:-1]].sum(axis=1) + (matrix[:, self._missing_levels] == 1).sum(axis=1)
        return unknown > len(self.recipes) / 2

    @cached_property
    def _missing_levels(self) -> list[int]:
        pairs = zip(self.recipes, self.starts, strict=False)
        return [start + r.common.index(None) for r, start in pairs if isinstance(r, Levels) and None in r.common]

    def capped(self, matrix: Floats) -> Floats:
        return matrix.clip(-self.caps, self.caps)


def prepare(frame: pl.DataFrame, roles: dict[str, Role], choices: Choices) -> Preparation:
    used = [column for column in frame if roles[column.name].is_used]
    if not used:
        reasons = listed([f"{name!r} ({role.reason})" for name, role in roles.items()])
        raise InputError(f"No column is left to analyse: {reasons}.")
    recipes = [
        _numbers(column, choices) if roles[column.name].kind == "numeric" else levels_of(column, choices.no_pool)
        for column in used
    ]
    return Preparation(recipes)


def levels_of(column: pl.Series, unpooled: Sequence[str] = ()) -> Levels:
    counts = _plain(column).alias("level").value_counts()
    counts = counts.with_columns(level=level_texts(counts["level"])).group_by("level").sum()
    counts = counts.sort("count", "level", descending=[True, False])
    levels, n_common = counts["level"].to_list(), int(is_common(counts["count"], len(column)).sum())
    # A lone rare level has nothing to be pooled with, and in a few rows every level can be rare.
    if column.name in unpooled or len(levels) - n_common == 1 or (not n_common and len(levels) <= 3):
        return Levels(column.name, levels, [])
    return Levels(column.name, levels[:n_common], levels[n_common:])


def _numbers(column: pl.Series, choices: Choices) -> Numbers:
    name, fill, everything = column.name, choices.fill.get(column.name), as_floats(column)
    if column.has_nulls():
        gaps = np.isnan(everything)
        everything = everything[~gaps] if fill is None else np.where(gaps, fill, everything)
    values = everything
    if len(values) > _SAMPLE:
        values = values[np.random.default_rng(0).integers(len(values), size=_SAMPLE)]
    # A sample can miss all that a sparse column has.
    values = np.sort(values if np.ptp(values) else everything)
    unit = None if name in choices.no_log else _log_unit(values, is_asked=name in choices.log)
    with np.errstate(over="ignore", invalid="ignore"):
        centre, spread = map(float, bulk_centre_and_spread(values if unit is None else np.arcsinh(values / unit)))
    marks_gaps = len(everything) <= (1 - _MANY_GAPS) * len(column)
    fill, size = None if fill is None else float(fill), usual_size(values)
    return Numbers(name, fill, unit, centre, spread or 1.0, name not in choices.no_cap, marks_gaps, size)


def usual_size(values: Floats) -> float:
    sizes = np.abs(values[np.abs(values) > 0])
    return float(np.median(sizes)) if len(sizes) else 0.0


def _log_unit(ordered: Floats, *, is_asked: bool) -> float | None:
    positive = ordered[ordered > 0]
    # Where most values are 0, no logarithm can cure the skew of the whole, but it can that of the amounts.
    judged = positive if ordered[0] == ordered[len(ordered) // 2] == 0 and len(positive) >= 10 else ordered
    skew = math.inf if is_asked else _skewness(judged)
    if skew <= _SKEWED or not len(positive):
        return None
    # Values below the unit stay about linear. It must not fling zeros far out, nor tear apart a bulk that lies on
    # both sides of zero.
    small, lowest = float(positive[len(positive) // 20]), float(without_tails(ordered)[0])
    unit = small / 10 if len(ordered) - len(positive) <= len(ordered) / 200 else max(small, -2 * lowest)
    return unit if abs(_skewness(np.arcsinh(judged / unit))) < skew / 2 else None


def _skewness(ordered: Floats) -> float:
    bulk = without_tails(ordered)
    if bulk[0] == bulk[-1]:
        return 0.0
    scores = (bulk - bulk.mean()) / (bulk[-1] - bulk[0])
    return float((scores * scores * scores).mean() / (scores * scores).mean() ** 1.5)


def _plain(column: pl.Series) -> pl.Series:
    """Text and numbers can be counted as they are, which is quicker than spelling out each cell."""
    is_plain = column.dtype == pl.String or column.dtype.is_integer() or column.dtype.is_float()
    return column.alias("") if is_plain else level_texts(column)


def _loosely(level: str | None) -> str | None:
    """What is left of a level when another file types it differently: Male or male, 007 or 7, '+ve or +ve."""
    text = unicodedata.normalize("NFKC", level or "").strip().casefold()
    return None if text in MISSING_AMONG_NUMBERS else _PADDING.sub(r"\1", text.removeprefix("'").removesuffix("."))
