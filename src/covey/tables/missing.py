"""Values that stand for a missing one: those that a user names, and codes such as −999."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from covey.tables.categories import level_texts
from covey.tables.frames import as_floats

_is_code = re.compile(r"-1|-9|-?99+(\.9+)?").fullmatch
_MANY_VALUES = 10


def missing_code(column: pl.Series) -> float | None:
    """A usual code that recurs at one end of a numeric column, and stands apart from its other values."""
    for end in (float(value) for value in (column.min(), column.max()) if isinstance(value, int | float)):
        if not _is_code(f"{end:.15g}"):
            continue
        values, counts = np.unique(as_floats(column.alias("").drop_nulls().alias(column.name)), return_counts=True)
        values, counts = (values, counts) if end < 0 else (-values[::-1], counts[::-1])
        if values[0] != -abs(end) or counts[0] < 2 or len(values) < 3:
            continue
        gap, width = values[1] - values[0], values[-1] - values[1]
        is_heap = len(values) > _MANY_VALUES and counts[0] > 2 * counts[1]
        if gap >= 4 * width or (is_heap and gap >= width / 4):
            return end
        if end < 0 <= values[1] and (is_heap or gap > 3 * np.diff(values[1:]).max()):
            return end
    return None


def without_missing(table: pl.DataFrame, words: Sequence[str], codes: Mapping[str, float]) -> pl.DataFrame:
    """With null for the `words` in any column, and for each column's own code."""
    if not words and not codes:
        return table
    numbers = pl.Series(words, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls().to_list()
    columns = []
    for column in table:
        cells, own = column.alias(""), [*numbers, *([codes[column.name]] if column.name in codes else [])]
        if column.dtype.is_numeric() and own:
            cells = cells.set(cells.cast(pl.Float64).is_in(own).fill_null(False), None)
        elif column.dtype in (pl.String, pl.Categorical, pl.Enum) and words:
            cells = cells.cast(pl.String).set(level_texts(column).is_in(list(words)).fill_null(False), None)
        columns.append(cells.alias(column.name))
    return pl.DataFrame(columns)
