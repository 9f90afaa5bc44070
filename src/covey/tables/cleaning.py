"""The first look at a table to be analysed: which cells are missing, and what each column is for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from covey.errors import InputError, TooLargeError
from covey.tables.choices import Choices
from covey.tables.missing import missing_code, without_missing
from covey.tables.preparation import MOST_FEATURES
from covey.tables.roles import Role, column_roles, role_of


@dataclass(frozen=True)
class Cleaned:
    table: pl.DataFrame  # with null for whatever means missing
    roles: dict[str, Role]
    codes: dict[str, float]  # those for missing that were found, by column
    n_coded: dict[str, int]
    target: str | None
    is_target_numeric: bool


def clean(given: pl.DataFrame, choices: Choices, missing: Sequence[str]) -> Cleaned:
    if (count := given.width - len({*choices.ignore, *choices.ids, *choices.target})) > MOST_FEATURES:
        raise TooLargeError(f"The table has {count:,} columns to analyse; the limit is {MOST_FEATURES:,}.")
    table = without_missing(given, missing, {})
    roles, target = column_roles(table, choices), next(iter(choices.target), None)
    taken_as_is = {*choices.numeric, *choices.categorical}
    amounts = [c for c in table if roles[c.name].kind in ("numeric", "target") and c.name not in taken_as_is]
    codes = {c.name: code for c in amounts if c.dtype.is_numeric() and (code := missing_code(c)) is not None}
    decoded, n_coded = _decoded(table, codes)
    roles |= {name: role_of(decoded.get_column(name)) for name in codes if name != target}
    is_numeric = target is not None and _is_numeric_target(decoded.get_column(target), choices)
    return Cleaned(decoded, roles, codes, n_coded, target, is_numeric)


def cleaned_like(earlier: Cleaned, given: pl.DataFrame, missing: Sequence[str]) -> Cleaned:
    """Other rows of the same table."""
    table, n_coded = _decoded(without_missing(given, missing, {}), earlier.codes)
    return replace(earlier, table=table, n_coded=n_coded)


def _decoded(table: pl.DataFrame, codes: dict[str, float]) -> tuple[pl.DataFrame, dict[str, int]]:
    decoded = without_missing(table, (), codes)
    return decoded, {
        name: decoded.get_column(name).null_count() - table.get_column(name).null_count() for name in codes
    }


def _is_numeric_target(column: pl.Series, choices: Choices) -> bool:
    role = role_of(column)
    if column.name in (*choices.numeric, *choices.categorical) and column.alias("").drop_nulls().n_unique() > 1:
        return column.name in choices.numeric
    # An amount in which every row differs can look like an identifier.
    if role.is_used or (role.kind == "id" and column.dtype.is_numeric()):
        return role.kind != "categorical"
    raise InputError(f"The target {column.name!r} must hold numbers or categories, but it is {role.reason}.")
