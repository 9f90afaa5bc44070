"""Any table that a caller holds, as a Polars frame in which null is the only kind of missing value."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from difflib import SequenceMatcher
from functools import partial
from numbers import Integral, Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import FileRowsError, InputError
from covey.tables.arrays import is_absent
from covey.tables.cells import without_nan
from covey.tables.forks import require_working_polars
from covey.text import distinct, quoted


def as_frame(table: Any) -> pl.DataFrame:
    """A Polars or pandas frame, or a 2-D array. A pandas index that says more than the position becomes a column."""
    require_working_polars()
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if isinstance(table, pl.DataFrame):
        columns = table.get_columns()
    elif nw.dependencies.is_pandas_dataframe(table):
        if any(table.index.names) or not table.index.equals(table.reset_index(drop=True).index):
            table = table.reset_index(names=[name or "row_name" for name in table.index.names], allow_duplicates=True)
        # Column by column, because Polars' own conversion needs PyArrow and refuses mixed columns.
        names = distinct([str(name) for name in table.columns])
        columns = [_from_pandas(column).alias(name) for name, (_, column) in zip(names, table.items(), strict=True)]
    elif isinstance(table, np.ndarray) and table.ndim == 2 and table.dtype.kind in "biuf":
        values = np.ma.filled(table.astype(np.float64), np.nan)
        columns = [pl.Series(f"x{number}", column) for number, column in enumerate(values.T)]
    else:
        raise InputError(f"Expected a path, a pandas or Polars frame or a 2-D array of numbers, not {type(table)}.")
    frame = pl.DataFrame([_tidied(column) for column in columns])
    if frame.is_empty():
        raise InputError("The table is empty.")
    return frame


def as_mixed_frame(X: Any) -> pl.DataFrame:
    """An estimator's X whose cells may be text: a frame, less its index; an array; or a list of rows."""
    if nw.dependencies.is_pandas_dataframe(X):
        typed = zip(as_frame(X.reset_index(drop=True)), X.dtypes, strict=True)
        return pl.DataFrame([as_levels(column) if dtype == "category" else column for column, dtype in typed])
    if isinstance(X, np.ndarray) and X.dtype.kind in "mM":
        X = X.astype(f"{X.dtype.kind}8[us]")  # finer units would turn into plain integers
    elif isinstance(X, pl.DataFrame | pl.LazyFrame) or (
        isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biuf"
    ):
        return as_frame(X)
    cells = np.asarray(X, dtype=object)
    if cells.ndim != 2:
        raise InputError(f"X must be a table with the same number of cells in each row, not of shape {cells.shape}.")
    columns = [_from_cells([None if is_absent(cell) else cell for cell in column]) for column in cells.T]
    if isinstance(X, np.ndarray) and X.dtype.kind == "U":
        for number, column in enumerate(columns):
            if column.replace("", None).cast(pl.Float64, strict=False).count() == (column != "").sum():
                raise InputError(f"Column {number} holds numbers as text; pass a frame, or an array of dtype object.")
    return as_frame(pl.DataFrame([column.alias(f"x{number}") for number, column in enumerate(columns)]))


def as_levels(column: pl.Series) -> pl.Series:
    """Text as categories, so that nothing takes it for anything else."""
    return column.alias("").cast(pl.Categorical).alias(column.name)


def taken(column: pl.Series, rows: Any) -> pl.Series:
    """Some cells of a column. Polars' own methods take a name such as * or ^a$ for a pattern."""
    return column.alias("").gather(rows).alias(column.name)


def detached(frame: pl.DataFrame) -> pl.DataFrame:
    """A few rows that no longer keep alive all the text of the frame that they were taken from."""
    return pl.read_ipc(frame.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue())


def require_columns(frame: pl.DataFrame, names: list[str]) -> None:
    if unknown := [name for name in names if name not in frame.schema]:
        matcher = partial(SequenceMatcher, None, str(unknown[0]).casefold())
        alike_first = sorted(frame.columns, key=lambda name: -max(matcher(name.casefold()).quick_ratio(), 0.6))
        raise InputError(f"The table has no column {unknown[0]!r}; its columns are {quoted(alike_first)}.")


def holds_numbers(column: pl.Series) -> bool:
    return column.dtype.is_numeric() and column.count() > 0


def require_numbers(frame: pl.DataFrame, names: Sequence[str]) -> None:
    if others := [name for name in names if not holds_numbers(frame.get_column(name))]:
        raise InputError(f"Column {others[0]!r} does not hold numbers.")


def as_floats(column: pl.Series) -> NDArray[np.float64]:
    """A numeric column with NaN for missing values. An infinite value is an error."""
    values = column.alias("").cast(pl.Float64).to_numpy()
    if (infinite := np.isinf(values)).any():
        raise FileRowsError.in_column(column.name, "has an infinite value in {}.", [int(infinite.argmax())])
    return values


def with_results(frame: pl.DataFrame, results: dict[str, Any]) -> pl.DataFrame:
    """`frame` and then the `results`. They keep their names; a column of the same name becomes "name (2)"."""
    names = distinct([*results, *frame.columns])[len(results) :]
    own = [column.alias(name) for column, name in zip(frame, names, strict=True)]
    return pl.DataFrame([*own, *(pl.Series(name, values) for name, values in results.items())])


def _tidied(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String and column.alias("").str.contains(r"^\s|\s$|^$").any():  # or it is copied for nothing
        return column.alias("").str.strip_chars().replace("", None).alias(column.name)
    return without_nan(column) if column.dtype.is_float() else column


def _from_pandas(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    values = [None if absent else value for value, absent in zip(column.tolist(), column.isna(), strict=True)]
    if column.dtype.kind in "bmM":
        return pl.Series(values, strict=False)
    return _as_text(values) if column.dtype == "category" else _from_cells(values)


def _from_cells(values: list[Any]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    if all(issubclass(kind, Real | Decimal | np.bool_) for kind in kinds):
        # Left to itself, Polars gives all the type of the first, and cuts 1.5 to 1.
        is_mixed = len(kinds) > 1 and not all(issubclass(kind, Integral) for kind in kinds)
        return pl.Series([None if v is None else float(v) for v in values] if is_mixed else values, strict=False)
    if all(hasattr(kind, "start_time") for kind in kinds):  # pandas' periods
        return _from_cells([value and value.start_time for value in values])
    if any(all(issubclass(kind, time) for kind in kinds) for time in (date, timedelta)):
        return pl.Series(values, strict=False)
    return _as_text(values)


def _as_text(values: list[Any]) -> pl.Series:
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
