"""Columns that took no part in a fit, placed on its components."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse

from covey.compute.rows import Array
from covey.decomposition.filling import mean_filled
from covey.decomposition.notes import loadings_table
from covey.decomposition.standardising import ratio
from covey.errors import InputError
from covey.summary import Summary
from covey.text import counted, distinct


def place_columns(
    scores: Array, weights: Array, table: Any, stretch: Array, dimensions: Sequence[str], n_threads: int
) -> Summary:
    from covey.tables.categories import Categories, Numbers, level_name, read_columns  # spares PCA loading Polars

    columns = read_columns(as_table(table), n_threads)
    require_same_rows(len(columns[0][1]), len(scores))
    tables = {}
    if numbers := [column for column in columns if isinstance(column, Numbers)]:
        names = [column.name for column in numbers]
        values = mean_filled(np.column_stack([column.values for column in numbers]), weights, names)[0]
        correlations = _unit_deviations(values, weights).T @ _unit_deviations(scores, weights)
        tables["correlations"] = loadings_table("Supplementary numbers: correlations", names, dimensions, correlations)
    names, centres = [], []
    for column in (column for column in columns if isinstance(column, Categories)):
        column.refuse_numbers()
        levels = column.present(weights)
        places = column.places(levels, first=1).clip(0)  # rows without weight may have other levels
        totals, *sums = (np.bincount(places, weights * score, len(levels) + 1)[1:] for score in (1, *scores.T))
        names += [level_name(column.name, level) for level in levels]
        centres.append(np.column_stack(sums) / totals[:, None] * stretch)
    if names:
        tables["categories"] = loadings_table(
            "Supplementary categories", distinct(names), dimensions, np.vstack(centres)
        )
    return Summary(f"{counted(len(columns), 'supplementary column')}.", tables)


def as_table(columns: Any) -> Any:
    """A single column as a table."""
    if nw.dependencies.is_into_series(columns):
        return columns.to_frame()
    if nw.dependencies.is_into_dataframe(columns) or issparse(columns):
        return columns
    cells = np.asarray(columns, dtype=None if hasattr(columns, "dtype") else object)
    return cells[:, None] if cells.ndim == 1 else cells


def require_same_index(X: Any, columns: Any) -> None:
    """Rows are matched by position, so two pandas objects must not order the same labels differently."""
    are_labelled = all(hasattr(getattr(table, "index", None), "equals") for table in (X, columns))
    if are_labelled and not X.index.equals(columns.index) and set(X.index) == set(columns.index):
        raise InputError("The supplementary columns have the rows of X in another order; reindex them by X.index.")


def require_same_rows(count: int, n_rows: int) -> None:
    if count != n_rows:
        raise InputError(f"The supplementary columns have {counted(count, 'row')}, but X has {n_rows:,}.")


def _unit_deviations(values: Array, weights: Array) -> Array:
    shifted = values - values[weights.argmax()]
    deviations = (shifted - np.average(shifted, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
    return ratio(deviations, np.linalg.norm(deviations, axis=0))
