"""What a stream does with the frame or array that holds some of its rows."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl

from covey.errors import InputError
from covey.tables.frames import as_frame, detached, require_columns, taken
from covey.text import as_texts

_TYPES: dict[str, Any] = {
    "b": pl.Boolean,
    "i": pl.Int64,
    "u": pl.Int64,
    "f": pl.Float64,
    "M": pl.Datetime,
    "m": pl.Duration,
}


def known_columns(specimen: Any, names: Sequence[Any]) -> list[str]:
    """`names` holds names, or lists of them."""
    if isinstance(specimen, np.ndarray):
        raise InputError("The columns of an array have no names.")
    if any(isinstance(name, pl.Expr) for name in names):
        raise InputError("Name the columns as text; for expressions, use map.")
    wanted = list(chain(*map(as_texts, names)))
    require_columns(pl.DataFrame(schema=list(map(str, specimen.columns))), wanted)
    if not wanted or len(set(wanted)) < len(wanted):
        raise InputError("Choose at least one column, and none twice.")
    return wanted


def selected(names: list[str], frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([frame.get_column(name) for name in names])  # `select` takes a name such as * for a pattern


def split_off(name: str, frame: Any) -> tuple[Any, Any]:
    """The other columns of a Polars or pandas frame, and that one."""
    if isinstance(frame, pl.DataFrame):
        return (others := frame.clone()), others.drop_in_place(name)
    return (others := frame.copy(deep=False)), others.pop(name)


def joined(frames: Iterable[Any]) -> Any:
    first, *others = frames
    if isinstance(first, np.ndarray):
        return np.concatenate([first, *others])
    if isinstance(first, pl.DataFrame):
        return pl.concat([first, *others], how="vertical_relaxed", rechunk=False)
    return nw.concat(map(nw.from_native, [first, *others])).to_native()


def copy_of(cells: Any, rows: Any) -> Any:
    if isinstance(cells, pl.DataFrame):
        return detached(pl.DataFrame([taken(column, rows) for column in cells]))
    return getattr(cells, "iloc", cells)[rows]


def as_polars(cells: Any) -> pl.DataFrame:
    """As `as_frame`, but nothing is settled by the values of this one part."""
    if not nw.dependencies.is_pandas_dataframe(cells):
        return as_frame(cells)
    cells = cells.reset_index(drop=not any(cells.index.names)).reset_index(drop=True)
    types = [_TYPES.get(dtype.kind, pl.String) for dtype in cells.dtypes]
    pairs = zip(as_frame(cells), types, strict=True)
    return pl.DataFrame([column.cast(dtype) if column.dtype == pl.Null else column for column, dtype in pairs])


def made_up_row(schema: pl.Schema) -> pl.DataFrame:
    """Numbers are 0, and other cells missing."""
    cells = {name: 0 if dtype.is_numeric() or dtype == pl.Boolean else None for name, dtype in schema.items()}
    return pl.DataFrame([pl.Series([cells[name]]).cast(dtype).alias(name) for name, dtype in schema.items()])


def result_of(function: Callable[[Any], Any], cells: Any) -> Any:
    result = function(cells)
    if not (isinstance(result, pl.DataFrame) or (isinstance(result, np.ndarray) and result.ndim in (1, 2))):
        kind = f"{type(result).__module__.split('.')[0]}.{type(result).__name__}"
        raise InputError(f"The function must return a polars.DataFrame or an array of rows, not this {kind}.")
    return result


def specimen_of(cells: Any) -> Any:
    if isinstance(cells, pl.DataFrame):
        return made_up_row(cells.schema)
    return np.zeros_like(cells[:1], object if cells.dtype.kind in "SU" else None)  # later texts may be longer


def as_written(cells: Any, headings: Sequence[str]) -> pl.DataFrame:
    if not isinstance(cells, np.ndarray):
        return cells
    lines = cells.reshape(len(cells), -1).T
    names = headings if len(headings) == len(lines) else [f"x{number}" for number in range(len(lines))]
    pairs = zip(names, lines, strict=True)
    return pl.DataFrame({name: line.tolist() if line.dtype == object else line for name, line in pairs})
