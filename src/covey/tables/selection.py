"""The numeric part of a table, taken as it is, for the commands that compute one textbook method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import InputError
from covey.tables.frames import as_floats, holds_numbers, require_columns, require_numbers, with_results
from covey.tables.roles import role_of
from covey.text import counted, quoted


@dataclass(frozen=True)
class Selection:
    table: pl.DataFrame
    numbers: pl.DataFrame
    weights: NDArray[np.float64] | None
    rows: NDArray[np.intp]  # where the rows of `numbers` are in the table
    notes: list[str]  # what was left out

    def spread(self, values: NDArray[Any]) -> pl.Series:
        """One value per row of the table, from one per selected row."""
        column = pl.Series(values)
        return column.clear(self.table.height).scatter(self.rows, column) if len(values) < self.table.height else column

    def table_with(self, results: dict[str, NDArray[Any]]) -> pl.DataFrame:
        return with_results(self.table, {name: self.spread(values) for name, values in results.items()})

    def row_names(self) -> list[str] | None:
        """From the first text column in which every row differs."""
        texts = (column for column in self.table if column.dtype == pl.String and role_of(column).kind == "id")
        return next((column.gather(self.rows).fill_null("").to_list() for column in texts), None)


def select_numbers(
    table: pl.DataFrame, *, use: Sequence[str], ignore: Sequence[str], weights: str | None, drop_missing: bool
) -> Selection:
    """The columns in `use`, or else all numeric ones, without those in `ignore` and the weights."""
    weight_names = [] if weights is None else [weights]
    require_columns(table, [*use, *ignore, *weight_names])
    excluded, by_name = {*ignore, *weight_names}, table.to_dict()
    offered = [name for name in dict.fromkeys(use or table.columns) if name not in excluded]
    require_numbers(table, [*(offered if use else ()), *weight_names])
    names = [name for name in offered if holds_numbers(by_name[name])]
    if not names:
        raise InputError("The table has no numeric column to use; `covey analyze` takes categories too.")

    notes = []
    if others := [name for name in offered if not holds_numbers(by_name[name])]:
        notes.append(f"Not numeric, so left out: {quoted(others)}.")
    values = np.array([as_floats(by_name[name]) for name in (*names, *weight_names)])
    if not use and (ids := [name for name in names if role_of(by_name[name]).kind == "id"]):
        notes.append(f"Used as numbers, but more like identifiers: {quoted(ids)}. Leave them out with --ignore.")

    gaps = np.isnan(values)
    rows = np.flatnonzero(~gaps.any(axis=0))
    if n_incomplete := table.height - len(rows):
        if not drop_missing or not len(rows):
            row = gaps.any(axis=0).argmax()
            name, advice = [*names, *weight_names][gaps[:, row].argmax()], "pass --drop-missing to leave them out, or "
            raise InputError(
                f"Column {name!r} has a missing value in row {row + 1}, and {n_incomplete:,} of {table.height:,} rows "
                f"have one; {advice if len(rows) else ''}use `covey analyze`, which fills them in."
            )
        notes.append(f"Left out for missing values: {n_incomplete:,} of {counted(table.height, 'row')}.")
        values = values[:, rows]
    if weights is not None and (negative := values[-1] < 0).any():
        raise InputError(f"Column {weights!r} has a negative weight in row {rows[negative.argmax()] + 1}.")
    numbers = pl.DataFrame(values[: len(names)].T, names, orient="row")
    return Selection(table, numbers, None if weights is None else values[-1], rows, notes)
