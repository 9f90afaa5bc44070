"""The columns of a mixed table as numbers, or as codes for their levels."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.compute.pool import run_all
from covey.errors import InputError
from covey.tables.frames import as_mixed_frame
from covey.text import counted, distinct, quoted

Level = str | None  # None is a missing cell


class Numbers(NamedTuple):
    name: str
    values: NDArray[np.float64]  # NaN where missing


class Categories(NamedTuple):
    """Row i has the level `levels[codes[i]]`. A level may be listed twice, or have no row."""

    name: str
    codes: NDArray[np.integer[Any]]
    levels: list[Level]
    is_in_order: bool  # as the column's type declares

    def present(self, weights: NDArray[np.float64] | None) -> list[Level]:
        """The levels that have any weight: in their declared order or else sorted, and the missing one last."""
        totals = np.bincount(self.codes, weights, len(self.levels))
        levels = dict.fromkeys(level for level, total in zip(self.levels, totals.tolist(), strict=True) if total)
        named = [level for level in levels if level is not None]
        return [*(named if self.is_in_order else sorted(named, key=_by_number_then_text)), *[None] * (None in levels)]

    def places(self, levels: Sequence[Level], first: int = 0) -> NDArray[np.int32]:
        """For each row, `first` plus the place of its level among `levels`, or −1."""
        known = {level: first + place for place, level in enumerate(levels)}
        return np.array([known.get(level, -1) for level in self.levels], np.int32).take(self.codes)


def columns_of(X: Any, n_threads: int) -> list[Numbers | Categories]:
    """Text, true and false, and whatever is typed as categories are levels; integers and floats are numbers."""
    if nw.dependencies.is_pandas_dataframe(X) and X.size:
        names = distinct([str(name) for name in X.columns])
        return run_all(
            lambda pair: _from_pandas(*pair), list(zip(names, (c for _, c in X.items()), strict=True)), n_threads
        )
    frame = X if isinstance(X, pl.DataFrame) and not X.is_empty() else as_mixed_frame(X)
    return run_all(_from_polars, frame.get_columns(), n_threads)


def level_name(column: str, level: Level) -> str:
    return f"{column}={'(missing)' if level is None else level}"


def level_texts(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        raise InputError(f"Column {column.name!r} holds neither numbers nor text.")
    # One missing cell turns the levels 1 and 2 into 1.0 and 2.0.
    return column.alias("").cast(pl.String).str.replace(r"^(-?\d+)\.0$", "${1}")


def refuse_numbers_as_text(name: str, levels: pl.Series) -> None:
    """Whole numbers as text are a common way to mark categories; anything else of the kind is likely a slip."""
    numbers = levels.cast(pl.Float64, strict=False)
    is_mostly_numbers = 2 * numbers.count() > len(levels)
    if is_mostly_numbers and ((numbers != numbers.floor()).any() or (numbers.has_nulls() and len(levels) > 10)):
        strays = levels.filter(numbers.is_null()).to_list()
        raise InputError(
            f"Column {name!r} holds numbers as text{f', beside {quoted(strays)}' * bool(strays)}; "
            "convert it to numbers, or to the categorical type if its values are levels."
        )


def warn_of_unseen(name: str, count: int) -> None:
    if count:
        values = counted(count, "value")
        warnings.warn(f"Column {name!r} has {values} that the fit did not see; they match no row.", stacklevel=3)


def as_categories(column: Numbers | Categories) -> Categories:
    if isinstance(column, Categories):
        return column
    values, codes = np.unique(column.values, return_inverse=True)
    return Categories(column.name, codes, level_texts(pl.Series(values, nan_to_null=True)).to_list(), True)


def _from_pandas(name: str, column: Any) -> Numbers | Categories:
    if column.dtype.kind in "iuf":
        return Numbers(name, column.to_numpy(np.float64, na_value=np.nan))
    is_typed = column.dtype == "category"
    try:
        codes, values = (column.cat.codes.to_numpy(), column.cat.categories) if is_typed else column.factorize()
    except TypeError:
        raise TypeError(f"Column {name!r}: each argument must be a string or a number.") from None
    cells = values.tolist()
    # A missing cell has the code −1.
    levels = pl.Series([None, *map(str, cells)], dtype=pl.String) if is_typed else _typed([None, *cells])
    return _from_distinct(levels.alias(name), np.add(codes, 1, dtype=np.intp), is_typed)


def _typed(cells: list[Any]) -> pl.Series:
    if all(isinstance(cell, str | None) for cell in cells):
        return pl.Series(cells, dtype=pl.String)
    return as_mixed_frame(np.fromiter(cells, object)[:, None]).to_series()


def _from_polars(column: pl.Series) -> Numbers | Categories:
    name, cells = column.name, column.alias("")
    if cells.dtype.is_numeric():
        return Numbers(name, cells.cast(pl.Float64).to_numpy())
    if cells.dtype == pl.String:
        is_typed, cells = False, cells.cast(pl.Enum(cells.unique().drop_nulls()))
    elif cells.dtype in (pl.Categorical, pl.Enum, pl.Boolean, pl.Null):
        is_typed = True
    else:
        return _from_distinct(column.head(1), np.empty(0, np.intp), False)
    values = cells.unique().drop_nulls()
    keys, codes = (part.to_physical().cast(pl.Int64).fill_null(-1).to_numpy() + 1 for part in (values, cells))
    order, numbering = np.argsort(keys), np.zeros(keys.max(initial=0) + 1, np.intp)
    numbering[keys[order]] = np.arange(1, len(keys) + 1)
    levels = pl.concat([pl.Series([None], dtype=pl.String), values.gather(order).cast(pl.String)]).alias(name)
    found = _from_distinct(levels, numbering.take(codes), is_typed)
    return found._replace(is_in_order=column.dtype == pl.Enum) if isinstance(found, Categories) else found


def _from_distinct(values: pl.Series, codes: NDArray[np.intp], is_typed: bool) -> Numbers | Categories:
    """The rules for cells, applied only once to each distinct value."""
    if values.dtype.is_numeric():
        return Numbers(values.name, values.alias("").cast(pl.Float64).to_numpy().take(codes))
    if values.dtype.is_temporal():
        raise InputError(f"Column {values.name!r} holds dates or times; turn them into numbers or categories first.")
    levels = level_texts(values).str.strip_chars().replace("", None)
    if not is_typed:
        refuse_numbers_as_text(values.name, levels.drop_nulls())
    return Categories(values.name, codes, levels.to_list(), is_typed)


def _by_number_then_text(level: str) -> tuple[float, str]:
    return int(level) if level.isdecimal() and len(level) < 19 else math.inf, level
