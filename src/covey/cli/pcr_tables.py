"""The rows that `covey pcr` fits, and the table that it writes."""

import dataclasses
from collections.abc import Sequence

import polars as pl

from covey.cli.output import named_scores
from covey.compute.rows import Array
from covey.decomposition import PCR
from covey.errors import InputError
from covey.tables.frames import as_floats, holds_numbers, require_columns
from covey.tables.selection import Selection, select_numbers


def select_regression(
    frame: pl.DataFrame, target: str, use: Sequence[str], ignore: Sequence[str], weights: str | None, drop_missing: bool
) -> tuple[Selection, Array]:
    """The predictors, and the values of the target."""
    require_columns(frame, [target])
    column = frame.get_column(target).alias("")
    if not holds_numbers(column):
        raise InputError(f"The target {target!r} does not hold numbers.")
    if target == weights:
        raise InputError(f"Column {target!r} cannot be both the target and the weights.")
    if column.has_nulls() and not drop_missing:
        raise InputError(
            f"The target {target!r} is missing in {column.null_count():,} of {len(column):,} rows, first in row "
            f"{column.is_null().to_numpy().argmax() + 1}; pass --drop-missing to fit on the others."
        )
    others = [name for name in ignore if name != target]
    chosen = select_numbers(
        frame,
        use=use and [*use, target],
        ignore=others,
        weights=weights,
        drop_missing=drop_missing,
        filler="fill them in",
    )
    if chosen.cells.width == 1:
        raise InputError(f"The table has no numeric column to predict {target!r} from.")
    predictors = pl.DataFrame([column for column in chosen.cells if column.name != target])
    return dataclasses.replace(chosen, cells=predictors), chosen.cells.get_column(target).to_numpy()


def with_predictions(model: PCR, chosen: Selection, target: str) -> pl.DataFrame:
    """Every row that has all its predictors gets a prediction, also if it has no target."""
    whole = select_numbers(chosen.table, use=chosen.cells.columns, ignore=(), weights=None, drop_missing=True)
    predicted = model.predict(whole.cells)
    residuals = as_floats(chosen.table.get_column(target))[whole.rows] - predicted
    return whole.table_with({"predicted": predicted, "residual": residuals} | named_scores(model.scores(whole.cells)))
