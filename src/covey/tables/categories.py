"""The columns of a mixed table as numbers, or as codes for their levels."""

import math
import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.compute.pool import run_all
from covey.errors import InputError
from covey.tables.forks import require_working_polars
from covey.tables.frames import as_mixed_frame
from covey.text import MISSING, counted, distinct, quoted

Level = str | None  # None is a missing cell

_WHOLE = re.compile(r"^(-?\d+)\.0$")  # one missing cell turns the levels 1 and 2 into 1.0 and 2.0


class Numbers(NamedTuple):
    name: str
    values: NDArray[np.float64]  # NaN where missing


class Categories(NamedTuple):
    """Row i has the level `levels[codes[i]]`. A level may be listed twice, or have no row."""

    name: str
    codes: NDArray[np.integer[Any]]
    levels: list[Level]
    is_in_order: bool = True  # as the column's type declares
    is_plain_text: bool = False

    def refuse_numbers(self) -> None:
        texts = list(filter(None, self.levels))
        if self.is_plain_text and any(text[-1].isdigit() and text[0] in "+-.0123456789" for text in texts):
            refuse_numbers_as_text(self.name, pl.Series(texts))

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


def read_columns(X: Any, n_threads: int) -> list[Numbers | Categories]:
    """Text, true and false, and whatever is typed as categories are levels; integers and floats are numbers."""
    if nw.dependencies.is_pandas_dataframe(X) and X.size:
        columns = list(zip(distinct(list(map(str, X.columns.tolist()))), (c for _, c in X.items()), strict=True))
        return run_all(lambda pair: _from_pandas(*pair), columns, threads_for(len(X), n_threads))
    frame = X if isinstance(X, pl.DataFrame) and not X.is_empty() else as_mixed_frame(X)
    return run_all(_from_polars, frame.get_columns(), threads_for(len(frame), n_threads))


def threads_for(n_rows: int, n_threads: int) -> int:
    """Work on a short column is mostly Python, which threads only slow down."""
    return n_threads if n_rows > 20_000 else 1


def level_name(column: str, level: Level) -> str:
    return f"{column}={MISSING if level is None else level}"


def level_texts(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        raise InputError(f"Column {column.name!r} holds neither numbers nor text.")
    return column.alias("").cast(pl.String).str.replace(_WHOLE.pattern, "${1}")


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
        warnings.warn(
            f"Column {name!r} has {values} that the fit did not see; such a value matches no level.", stacklevel=3
        )


def as_categories(column: Numbers | Categories) -> Categories:
    if isinstance(column, Categories):
        return column
    values, codes = np.unique(column.values, return_inverse=True)
    return Categories(
        column.name, codes, [None if math.isnan(value) else _level(str(value)) for value in values.tolist()]
    )


def _from_pandas(name: str, column: Any) -> Numbers | Categories:
    if column.dtype.kind in "iuf":
        return Numbers(name, column.to_numpy(np.float64, na_value=np.nan))
    if column.dtype.name == "category":
        return _from_texts(name, list(map(str, column.array.categories.tolist())), column.array.codes, is_typed=True)
    try:
        codes, values = column.array.factorize()
    except TypeError:
        raise TypeError(f"Column {name!r}: each argument must be a string or a number.") from None
    if set(map(type, cells := values.tolist())) <= {str}:
        return _from_texts(name, cells, codes, is_typed=False)
    # The rules for other cells, applied once to each distinct one. The code −1 takes the last.
    found = _from_polars(as_mixed_frame(np.fromiter([*cells, None], object)[:, None]).to_series().alias(name))
    return (
        Numbers(name, found.values[codes]) if isinstance(found, Numbers) else found._replace(codes=found.codes[codes])
    )


def _from_polars(column: pl.Series) -> Numbers | Categories:
    require_working_polars()
    name, cells, dtype = column.name, column.alias(""), column.dtype
    if dtype.is_numeric():
        return Numbers(name, cells.cast(pl.Float64).to_numpy())
    if dtype.is_temporal():
        raise InputError(f"Column {name!r} holds dates or times; turn them into numbers or categories first.")
    if not isinstance(dtype, pl.Enum):
        cells = cells.cast(pl.String) if dtype in (pl.String, pl.Categorical) else level_texts(column)
        cells = cells.str.to_titlecase() if dtype == pl.Boolean else cells  # as Python spells them
        dtype = pl.Enum([text for text in cells.unique().to_list() if text is not None])
    codes = cells.cast(dtype).to_physical()
    codes = codes.cast(pl.Int64).fill_null(-1) if codes.has_nulls() else codes
    found = _from_texts(name, dtype.categories.to_list(), codes.to_numpy(), is_typed=column.dtype != pl.String)
    return found._replace(is_in_order=column.dtype == pl.Enum)


def _from_texts(name: str, texts: list[str], codes: NDArray[np.integer[Any]], *, is_typed: bool) -> Categories:
    """A missing cell has the code −1."""
    levels = [None, *map(_level, texts)]
    return Categories(name, np.add(codes, 1, dtype=np.intp), levels, is_in_order=is_typed, is_plain_text=not is_typed)


def _level(text: str) -> Level:
    text = text.strip()
    return _WHOLE.sub(r"\1", text) if text.endswith(".0") else text or None


def _by_number_then_text(level: str) -> tuple[float, str]:
    return int(level) if level.isdecimal() and len(level) < 19 else math.inf, level
