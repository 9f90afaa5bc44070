"""What a stream does with the frame or array that holds some of its rows."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl

from covey.errors import InputError
from covey.tables.frames import require_columns
from covey.text import as_texts


def known_columns(specimen: Any, names: Sequence[Any]) -> list[str]:
    """`names` holds names, or lists of them."""
    if isinstance(specimen, np.ndarray):
        raise InputError("The columns of an array have no names.")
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
    if isinstance(first, pl.DataFrame):
        return pl.concat([first, *others], how="vertical_relaxed")
    return nw.concat(map(nw.from_native, [first, *others])).to_native()


def made_up_row(schema: pl.Schema) -> pl.DataFrame:
    """Numbers are 0, and other cells missing."""
    cells = {name: 0 if dtype.is_numeric() or dtype == pl.Boolean else None for name, dtype in schema.items()}
    return pl.DataFrame([pl.Series([cells[name]]).cast(dtype).alias(name) for name, dtype in schema.items()])


def specimen_of(cells: Any) -> Any:
    if isinstance(cells, pl.DataFrame):
        return made_up_row(cells.schema)
    if not isinstance(cells, np.ndarray):
        raise InputError(f"The function must return a Polars frame or an array, not {type(cells).__name__}.")
    return np.zeros_like(cells[:1])


def as_written(cells: Any) -> pl.DataFrame:
    if isinstance(cells, pl.DataFrame):
        return cells
    columns = cells.reshape(len(cells), -1).T
    return pl.DataFrame({f"x{j}": line.tolist() if line.dtype == object else line for j, line in enumerate(columns)})
