"""Single rows for the report: the typical ones, and the unusual ones with their reasons."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.compute.rows import Array
from covey.findings.census import FEWEST_KEPT, Census
from covey.findings.model import SegmentModel
from covey.findings.placement import Placement
from covey.tables.frames import taken
from covey.tables.preparation import Levels, Numbers
from covey.tables.roles import Role
from covey.text import MISSING, format_number

_N_TYPICAL, _N_CANDIDATES, _N_COLUMNS = 3, 200, 6
_FEWEST_IN_A_NICHE = 5
_N_CHECKED = 100_000
_PERSONAL = re.compile(r"(?i)mail|phone|mobile|ssn|passport|iban|card|account|password|token")
_SERIAL = r"\d{1,7}(\.0)?$"  # numbers of telephones, cards and citizens are longer


@dataclass(frozen=True)
class Example:
    row: int  # counted from 0
    name: str | None
    segment: int
    cells: list[str]


@dataclass(frozen=True)
class Typical:
    columns: list[str]
    rows: list[Example]


@dataclass(frozen=True)
class Niche:
    """Unusual rows that all stand out in the same way."""

    column: str
    is_above: bool
    count: int


@dataclass(frozen=True)
class Unusual:
    n_far: int
    n_thin: int  # with most of their values missing
    rows: list[Example]  # the farthest, each with the column, the actual value and the expected one
    niches: list[Niche]
    is_partial: bool = False  # whether the niches were counted among only the farthest rows


def naming_column(table: pl.DataFrame, roles: dict[str, Role]) -> pl.Series | None:
    """Reports are passed on, so unless asked they show only a first column of row names or of serial numbers."""
    if asked := [name for name, role in roles.items() if role.kind == "id" and role.is_asked]:
        return table.get_column(asked[0])
    first = table.to_series(0)
    if (role := roles[first.name]).kind != "id" or _PERSONAL.search(first.name):
        return None
    texts = first.alias("").head(_N_CHECKED).drop_nulls().cast(pl.String)
    if role.reason == "row names":
        return None if texts.str.contains(r"@|\d{8}").any() else first
    prefixes = texts.str.replace(_SERIAL, "").unique()
    return first if len(prefixes) == 1 and not prefixes.str.contains(r"\d$").any() else None


def typical_rows(
    table: pl.DataFrame,
    recipes: list[Numbers | Levels],
    members: list[Array],
    placed: Placement,
    names: pl.Series | None,
    places: Array | range,
) -> Typical:
    """The rows nearest each centre, of those with the fewest gaps. The most telling `recipes` come first.

    `places` are those of the table's rows, if it is a sample.
    """
    columns, examples = [table.get_column(recipe.name) for recipe in recipes[:_N_COLUMNS]], []
    for number, rows in enumerate(members):
        distances = placed.distances[rows] + placed.oddness[rows]
        nearest = np.argpartition(distances, min(_N_CANDIDATES, len(rows)) - 1)[:_N_CANDIDATES]
        n_gaps = np.sum([taken(column.alias(""), rows[nearest]).is_null().to_numpy() for column in columns], axis=0)
        for row in rows[nearest[np.lexsort([nearest, distances[nearest], n_gaps])[:_N_TYPICAL]]].tolist():
            cells = [_shown(column[row]) for column in columns]
            examples.append(Example(int(places[row]), _name(names, row), number, cells))
    return Typical([column.name for column in columns], examples)


def unusual_rows(census: Census, model: SegmentModel, names: pl.Series | None) -> Unusual:
    preparation, (rows, _, labels, table), n_thin = model.preparation, census.farthest, census.n_unusual - census.n_far
    if not census.n_far:
        return Unusual(0, n_thin, [], [])
    names = None if names is None else table.get_column(names.name)
    matrix = preparation.encode([table.get_column(recipe.name) for recipe in preparation.recipes])
    parts = model.borders.place(preparation.capped(matrix)).parts
    (features, excesses), means = model.norms.causes(matrix, parts), model.borders.means[parts]
    examples = []
    for at, (row, feature) in enumerate(zip(rows[:FEWEST_KEPT].tolist(), features, strict=False)):
        place, segment = preparation.owners[feature], int(labels[at])
        recipe = preparation.recipes[place]
        if isinstance(recipe, Levels):
            shares = means[at, slice(*preparation.starts[place : place + 2])]
            expected = f"usually {recipe.labels[shares.argmax()]}"
        else:
            expected = _about(recipe, float(np.nan_to_num(matrix[at, feature] - excesses[at])), means[at, feature])
        examples.append(
            Example(row, _name(names, at), segment, [recipe.name, _shown(table.get_column(recipe.name)[at]), expected])
        )

    ways = Counter(
        (int(f), bool(excess > 0)) for f, excess in zip(features, excesses, strict=True) if preparation.is_number[f]
    )
    niches = [
        Niche(preparation.recipes[preparation.owners[feature]].name, is_above, count)
        for (feature, is_above), count in ways.most_common(3)
        if count >= max(_FEWEST_IN_A_NICHE, len(rows) / 5)
    ]
    return Unusual(census.n_far, n_thin, examples, niches, len(rows) < census.n_far)


def _about(recipe: Numbers, expected: float, mean: float) -> str:
    """A row that is wild in many columns would suggest a wild value; its segment's mean says more."""
    value = recipe.in_own_units(expected if abs(expected - mean) < 2.5 else mean)
    unit = abs(recipe.in_own_units(mean + 0.5) - recipe.in_own_units(mean - 0.5)) or 1
    return f"about {format_number(round(value, 1 - int(np.floor(np.log10(unit)))), 12)}"


def _name(names: pl.Series | None, row: int) -> str | None:
    return None if names is None or names[row] is None else str(names[row])


def _shown(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return format_number(value, 6)
    return MISSING if value is None else str(value)
