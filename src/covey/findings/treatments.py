"""What was done to each column, and the option that undoes it."""

import shlex
from typing import NamedTuple

import polars as pl

from covey.findings.census import Census
from covey.findings.redundancy import Redundancy
from covey.tables.choices import Choices
from covey.tables.cleaning import Cleaned
from covey.tables.preparation import Levels, Numbers, Preparation
from covey.tables.roles import Role, is_common
from covey.tables.scaling import CAP
from covey.text import counted, format_number


class Step(NamedTuple):
    text: str
    undo: str | None = None


class ColumnFacts(NamedTuple):
    name: str
    role: str
    n_missing: int
    steps: list[Step]


def describe_columns(
    cleaned: Cleaned, preparation: Preparation, choices: Choices, redundancy: Redundancy, census: Census
) -> list[ColumnFacts]:
    places, facts = {recipe.name: place for place, recipe in enumerate(preparation.recipes)}, []
    for column, (name, role) in zip(cleaned.table, cleaned.roles.items(), strict=True):
        steps, n_missing = [], census.n_missing[name]
        if name in cleaned.codes:
            code = f"{cleaned.codes[name]:.15g} taken for missing in {counted(census.n_coded[name], 'row')}"
            steps.append(Step(code, _option("--numeric", name)))
        if (place := places.get(name)) is None:
            steps.append(_left_out(column, role))
        elif isinstance(recipe := preparation.recipes[place], Levels):
            steps += _of_levels(recipe, column, role)
        else:
            steps += _of_numbers(recipe, n_missing > 0, choices, int(census.n_capped[preparation.starts[place]]))
        if (source := redundancy.repeats.get(name)) is not None:
            steps.append(Step(f"follows from {source}, so it is no evidence of groups", _option("--ignore", source)))
        elif name in redundancy.computed:
            steps.append(Step("follows from other columns, so it is no evidence of groups"))
        facts.append(ColumnFacts(name, role.kind, n_missing, steps))
    return facts


def _option(option: str, name: str) -> str:
    return f"{option} {shlex.quote(name)}"


def _left_out(column: pl.Series, role: Role) -> Step:
    """With the option that brings the column back, if there is one that would work."""
    if role.kind == "target":
        return Step("held out of the clustering, and compared across the segments")
    option, cells = None, column.alias("")
    if not (role.is_asked or role.reason in ("empty", "the same in every row", "neither numbers nor text")):
        if column.dtype.is_numeric():
            option = _option("--numeric", column.name)
        elif role.kind != "id" and is_common(cells.drop_nulls().unique_counts(), len(cells)).sum() > 1:
            option = _option("--categorical", column.name)
    return Step(f"not used: {role.reason}", option)


def _of_levels(recipe: Levels, column: pl.Series, role: Role) -> list[Step]:
    could_be_numbers = column.dtype.is_numeric() and not role.is_asked
    levels = counted(sum(level is not None for level in recipe.common), "level")
    steps = [Step(levels, _option("--numeric", recipe.name) if could_be_numbers else None)]
    steps += [Step("missing counts as a level of its own")] * (None in recipe.common)
    if recipe.pooled:
        pooled = f"{counted(len(recipe.pooled), 'rare level')} pooled as (other)"
        pooled += ", missing among them" * (None in recipe.pooled)
        steps.append(Step(pooled, _option("--no-pool", recipe.name)))
    return steps


def _of_numbers(recipe: Numbers, has_gaps: bool, choices: Choices, n_capped: int) -> list[Step]:
    steps, name = [], recipe.name
    if has_gaps and recipe.fill is not None:
        steps.append(Step(f"gaps taken as {format_number(recipe.fill, 12)}, as asked"))
    elif has_gaps:
        marked = ", and being missing counts as a trait" * recipe.marks_gaps
        steps.append(
            Step(f"rows with a gap are placed by their other columns{marked}", _option("--fill", f"{name}=NUMBER"))
        )
    if recipe.log_unit is not None and name in choices.log:
        steps.append(Step("logarithm taken, as asked"))
    elif recipe.log_unit is not None:
        steps.append(Step("logarithm taken, because it is skewed", _option("--no-log", name)))
    steps.append(Step("standardised"))
    if n_capped:
        steps.append(
            Step(f"{counted(n_capped, 'value')} capped at {CAP} standard deviations", _option("--no-cap", name))
        )
    return steps
