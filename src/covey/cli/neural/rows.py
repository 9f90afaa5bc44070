"""The rows that go into a neural model."""

import dataclasses
from typing import Any

import numpy as np
import polars as pl

from covey.cli.neural.request import Request
from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import column_names
from covey.tables.frames import require_columns
from covey.tables.matching import matching_names
from covey.tables.reading import read_table
from covey.tables.selection import Selection, select_numbers
from covey.text import counted, quoted


def read_rows(request: Request, model: Any) -> Selection:
    """The columns to train on, or those of the saved model. Without a table, there are no rows."""
    if request.table is None:
        empty = pl.DataFrame(schema=dict.fromkeys(column_names(model, model.n_features_in_), pl.Float64))
        return Selection(empty, empty, None, np.empty(0, np.intp), [])
    missing, text = request.missing or (), request.text or ()
    frame = read_table(
        request.table, decimal=request.decimal, missing=missing, text=text, header=request.header, sheet=request.sheet
    )
    use, ignore = request.column or [], [*(request.ignore or ()), *([] if request.label is None else [request.label])]

    def select(names: list[str]) -> Selection:
        return select_numbers(
            frame, use=names, ignore=ignore, weights=None, drop_missing=request.drop_missing, filler="fill them in"
        )

    if hasattr(model, "feature_names_in_"):
        require_columns(frame, use)
        names = model.feature_names_in_.tolist()
        found = matching_names(frame, names)
        if barred := [name for name in found if name in ignore or (use and name not in use)]:
            raise InputError(f"The model uses {quoted(barred)}, which --label, --ignore or --column leaves out.")
        chosen = select(found)
        return dataclasses.replace(chosen, cells=pl.DataFrame(dict(zip(names, chosen.cells, strict=True))))
    chosen = select(use)
    if not request.model:
        return chosen
    if chosen.cells.width != model.n_features_in_:
        raise InputError(
            f"The model has no column names and takes {counted(model.n_features_in_, 'column')} in order, but the "
            f"table gives {chosen.cells.width:,} with numbers; choose them with --column or --ignore."
        )
    return dataclasses.replace(chosen, notes=[*chosen.notes, "The model has no column names, so they went by order."])


def inputs_for(model: Any, chosen: Selection) -> pl.DataFrame | Array:
    """With names only if the fitted model has them; it would warn otherwise."""
    return chosen.cells if hasattr(model, "feature_names_in_") else chosen.cells.to_numpy()
