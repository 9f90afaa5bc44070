"""The usable part of a table, taken as it is, for the commands that compute one textbook method."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import InputError
from covey.tables.frames import (
    as_floats,
    as_levels,
    holds_numbers,
    require_columns,
    require_numbers,
    taken,
    with_results,
)
from covey.tables.roles import role_of
from covey.text import counted, quoted

_FILLER = "use `covey analyze`, which fills them in"


@dataclass(frozen=True)
class Selection:
    table: pl.DataFrame
    cells: pl.DataFrame  # the rows and columns that are used
    weights: NDArray[np.float64] | None
    rows: NDArray[np.intp]  # where the rows of `cells` are in the table
    notes: list[str]  # what was left out

    def spread(self, values: NDArray[Any]) -> pl.Series:
        """One value per row of the table, from one per selected row."""
        column = pl.Series(values, nan_to_null=True)
        return column.clear(self.table.height).scatter(self.rows, column) if len(values) < self.table.height else column

    def table_with(self, results: dict[str, NDArray[Any]]) -> pl.DataFrame:
        return with_results(self.table, {name: self.spread(values) for name, values in results.items()})

    def further(self, names: Sequence[str]) -> pl.DataFrame:
        """Other columns of the selected rows."""
        require_columns(self.table, list(names))
        return _mixed_cells(map(self.table.get_column, dict.fromkeys(names)), self.rows)

    def row_labels(self) -> list[str]:
        """The rows' names, or else their numbers in the table, from 1."""
        return self.row_names() or [str(row + 1) for row in self.rows.tolist()]

    def row_names(self) -> list[str] | None:
        """From the first text column in which every row differs."""
        texts = (column for column in self.table if column.dtype == pl.String and role_of(column).kind == "id")
        return next((column.alias("").gather(self.rows).fill_null("").to_list() for column in texts), None)


def select_numbers(
    table: pl.DataFrame,
    *,
    use: Sequence[str],
    ignore: Sequence[str],
    weights: str | None,
    drop_missing: bool,
    keep_missing: bool = False,
    filler: str = _FILLER,
) -> Selection:
    """The columns in `use`, or else all numeric ones, without those in `ignore` and the weights.

    `filler` is the advice on missing values that are neither dropped nor kept.
    """
    by_name, offered = table.to_dict(), _offered(table, use, ignore, weights)
    require_numbers(table, offered if use else ())
    names = [name for name in offered if holds_numbers(by_name[name])]
    if not names:
        raise InputError("The table has no numeric column to use; `covey ca` and `covey analyze` take categories too.")

    notes = []
    if others := [name for name in offered if not holds_numbers(by_name[name])]:
        notes.append(f"Not numeric, so left out: {quoted(others)}.")
    gaps = {name: np.isnan(as_floats(by_name[name])) & (not keep_missing) for name in names}
    notes += [] if use else _identifier_notes([by_name[name] for name in names])
    rows, row_weights, dropped = _usable_rows(table, gaps, weights, drop_missing, filler)
    columns = (by_name[name].alias("").cast(pl.Float64).alias(name) for name in names)
    numbers = pl.DataFrame([taken(column, rows) if len(rows) < table.height else column for column in columns])
    return Selection(table, numbers, row_weights, rows, notes + dropped)


def select_mixed(
    table: pl.DataFrame, *, use: Sequence[str], ignore: Sequence[str], weights: str | None, drop_missing: bool
) -> Selection:
    """The columns in `use`, or else all that hold numbers or categories. Missing cells stay, unless dropped."""
    by_name, offered = table.to_dict(), _offered(table, use, ignore, weights)
    kept = {name: by_name[name] for name in offered if use or _is_number_or_category(by_name[name])}
    if not kept:
        raise InputError("The table has no column of numbers or categories to use.")
    notes = [] if use else _identifier_notes(list(filter(holds_numbers, kept.values())))
    if others := [name for name in offered if name not in kept]:
        notes.append(f"Left out as names, dates or free text: {quoted(others)}. --column chooses the columns outright.")

    gaps = {name: column.alias("").is_null().to_numpy() & drop_missing for name, column in kept.items()}
    rows, row_weights, dropped = _usable_rows(table, gaps, weights, drop_missing)
    return Selection(table, _mixed_cells(kept.values(), rows), row_weights, rows, notes + dropped)


def _mixed_cells(columns: Iterable[pl.Series], rows: NDArray[np.intp]) -> pl.DataFrame:
    return pl.DataFrame([taken(as_levels(c) if c.dtype == pl.String else c, rows) for c in columns])


def _usable_rows(
    table: pl.DataFrame,
    gaps_by_name: dict[str, NDArray[np.bool_]],
    weights: str | None,
    drop_missing: bool,
    filler: str = _FILLER,
) -> tuple[NDArray[np.intp], NDArray[np.float64] | None, list[str]]:
    """The rows without a gap, their weights, and a note if there are others."""
    if weights is not None:
        require_numbers(table, [weights])
        values = as_floats(table.get_column(weights))
        gaps_by_name = gaps_by_name | {weights: np.isnan(values)}
    gaps = np.array(list(gaps_by_name.values()))
    rows, notes = np.flatnonzero(~gaps.any(axis=0)), []
    if n_incomplete := table.height - len(rows):
        if not drop_missing or not len(rows):
            row = gaps.any(axis=0).argmax()
            name, advice = list(gaps_by_name)[gaps[:, row].argmax()], "pass --drop-missing to leave them out, or "
            raise InputError(
                f"Column {name!r} has a missing value in row {row + 1}, and {n_incomplete:,} of {table.height:,} rows "
                f"have one; {advice if len(rows) else ''}{filler}."
            )
        notes.append(f"Left out for missing values: {n_incomplete:,} of {counted(table.height, 'row')}.")
    if weights is None:
        return rows, None, notes
    if (negative := values[rows] < 0).any():
        raise InputError(f"Column {weights!r} has a negative weight in row {rows[negative.argmax()] + 1}.")
    if n_weightless := int(np.count_nonzero(values[rows] == 0)):
        notes.append(f"Without effect, since their weight is 0: {counted(n_weightless, 'row')}.")
    return rows, values[rows], notes


def _offered(table: pl.DataFrame, use: Sequence[str], ignore: Sequence[str], weights: str | None) -> list[str]:
    excluded = dict.fromkeys(ignore if weights is None else [*ignore, weights])
    require_columns(table, [*use, *excluded])
    return [name for name in dict.fromkeys(use or table.columns) if name not in excluded]


def _is_number_or_category(column: pl.Series) -> bool:
    return holds_numbers(column) or role_of(column).kind == "categorical"


def _counts_the_rows(column: pl.Series) -> bool:
    return len(column) > 3 and np.array_equal(as_floats(column), np.arange(1, len(column) + 1))


def _identifier_notes(numeric: Sequence[pl.Series]) -> list[str]:
    ids = [column.name for column in numeric if role_of(column).kind == "id"]
    if len(numeric) > 1 and numeric[0].name not in ids and _counts_the_rows(numeric[0]):
        ids.insert(0, numeric[0].name)
    return [f"Used as numbers, but more like identifiers: {quoted(ids)}. Leave them out with --ignore."] if ids else []
