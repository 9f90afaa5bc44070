"""A block of a table must have the columns of the others, since kernels and writers go by position."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from covey.errors import InputError
from covey.text import quoted


def conformed(specimen: Any, cells: Any) -> Any:
    """`cells` with the specimen's order of columns, and but for pandas with its types, if that loses nothing."""
    if isinstance(specimen, np.ndarray):
        if not isinstance(cells, np.ndarray) or cells.shape[1:] != specimen.shape[1:]:
            shape, expected = getattr(cells, "shape", ()), ("rows", *specimen.shape[1:])
            raise InputError(f"A block is a {type(cells).__name__} of shape {shape}, not a NumPy array of {expected}.")
        if not np.can_cast(cells.dtype, specimen.dtype):
            raise other_type("A block", cells.dtype, specimen.dtype)
        return cells.astype(specimen.dtype, copy=False)
    names, own = list(specimen.columns), list(getattr(cells, "columns", ()))
    if problem := difference(own, names):
        raise InputError(f"The columns of a block differ from those of the first: it {problem}.")
    if nw.dependencies.is_pandas_dataframe(specimen):
        return cells if own == names else cells[names]
    if own == names and cells.dtypes == specimen.dtypes:
        return cells
    return type(cells)([_as_type(cells.get_column(name), dtype) for name, dtype in specimen.schema.items()])


def difference(names: Sequence[Any], expected: Sequence[Any]) -> str:
    """What the columns lack and add, whatever their order."""
    own, usual = set(names), set(expected)
    lacking, extra = [name for name in expected if name not in own], [name for name in names if name not in usual]
    return " and ".join(f"{verb} {quoted(some)}" for verb, some in (("lacks", lacking), ("adds", extra)) if some)


def other_type(what: str, found: Any, expected: Any) -> InputError:
    return InputError(f"{what} holds {found} here, but {expected} at first; give it one type throughout.")


def _as_type(column: Any, dtype: Any) -> Any:
    if column.dtype != dtype and column.count() and not (column.dtype.is_numeric() and str(dtype) == "Float64"):
        raise other_type(f"Column {column.name!r}", column.dtype, dtype)
    return column.alias("").cast(dtype).alias(column.name)
