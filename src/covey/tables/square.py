"""A table of dissimilarities or covariances as people type it: whole, or as one triangle."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import InputError
from covey.tables.frames import as_floats, holds_numbers, require_columns, require_numbers
from covey.text import counted


def read_square(
    table: pl.DataFrame, use: Sequence[str], ignore: Sequence[str], *, are_covariances: bool = False
) -> tuple[NDArray[np.float64], list[str]]:
    """The whole matrix and its names, for those in `use` or else all, less those in `ignore`. NaN if unknown."""
    require_columns(table, [*use, *ignore])
    naming = _naming_column(table)
    is_named, rows = naming is not None, [] if naming is None else [str(name) for name in naming]
    others = (column for column in table if naming is None or column.name != naming.name)
    columns = [column for column in others if holds_numbers(column) or column.name in rows]
    require_numbers(table, [column.name for column in columns if column.count()])
    headings = [column.name for column in columns]
    rows = rows or headings
    cells = np.array([as_floats(column) for column in columns]).reshape(-1, table.height).T

    is_square = len(columns) == table.height
    # Under other names, a square can be read by position, unless it is a triangle without its diagonal.
    is_shifted = any(row != heading and row in headings for row, heading in zip(rows, headings, strict=False))
    has_diagonal = not is_shifted if are_covariances else not np.nan_to_num(cells.diagonal()).any()
    is_in_place = is_square and set(rows) != set(headings) and has_diagonal
    if is_named and len(set(rows)) == len(rows) and set(rows) & set(headings) and not is_in_place:
        names = list(dict.fromkeys([*(name for name in headings if name not in rows), *rows]))
        places = {name: place for place, name in enumerate(names)}
        matrix = np.full((len(names), len(names)), np.nan)
        matrix[np.ix_([places[name] for name in rows], [places[name] for name in headings])] = cells
        headings = names
    elif is_square:
        matrix, names = cells, rows
    else:
        raise InputError(
            f"A table of {'covariances' if are_covariances else 'dissimilarities'} has a column for each row, or names "
            "that match its rows to its columns; "
            f"this one has {counted(len(columns), 'column')} of numbers and {counted(table.height, 'row')}."
        )
    kept = [place for place, name in enumerate(headings) if (not use or name in use) and name not in ignore]
    if are_covariances and np.isnan(matrix.diagonal()).all():
        if np.abs(np.nan_to_num(matrix)).max() > 1:
            raise InputError("The table has no diagonal, which only correlations can do without; add the variances.")
        np.fill_diagonal(matrix, 1)
    elif not are_covariances:
        np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
    return _mirrored(matrix[np.ix_(kept, kept)]), [names[place] for place in kept]


def _naming_column(table: pl.DataFrame) -> pl.Series | None:
    """The text column that is most like the header; or a first column of numbers that is one too many."""
    if texts := [column for column in table if column.count() and not holds_numbers(column)]:
        return max(texts, key=lambda column: len(set(map(str, column)) & set(table.columns)))
    return table.to_series() if table.width == table.height + 1 else None


def _mirrored(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    for side in matrix, matrix.T:
        upper = np.triu_indices(len(side), 1)
        if not np.nan_to_num(side[upper]).any():  # a triangle of zeros is one that was not filled in
            side[upper] = np.where(np.isnan(side.T[upper]), side[upper], np.nan)
            break
    return np.where(np.isnan(matrix), matrix.T, matrix)
