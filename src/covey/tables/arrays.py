"""From what a caller passes as X or as weights to float arrays, or to an error that says where the trouble is."""

from types import NoneType
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.utils import check_array

from covey.errors import InputError, RowsError
from covey.tables.forks import require_working_polars

_FLOATS = (np.float64, np.float32)
NO_WEIGHT = "Every sample_weight is zero, so no row counts."


def as_matrix(table: Any) -> tuple[NDArray[Any], list[str] | None]:
    """`table` as a float32 or float64 matrix, with its column names. A float array is not copied or scanned."""
    names = None
    if not isinstance(table, np.ndarray) and nw.dependencies.is_into_dataframe(table):
        names, table = _names_and_cells(table)
    elif isinstance(table, np.ndarray) and table.dtype.kind in "mM":
        raise InputError("X holds dates or durations, not numbers; convert them first.")
    elif isinstance(table, np.ma.MaskedArray):
        table = np.where(table.mask, np.nan, table.data)
    if type(table) is np.ndarray and table.ndim == 2 and table.size and table.dtype.kind in "biuf":
        return table if table.dtype in _FLOATS else table.astype(np.float64), names
    if nw.dependencies.is_polars_lazyframe(table):
        raise InputError("X is a lazy frame; call its collect() first.")
    try:
        matrix = check_array(table, dtype=_FLOATS, ensure_all_finite=False, ensure_min_samples=0, input_name="X")
    except ValueError as error:
        raise InputError(_first_non_number(table, names) or str(error)) from None
    except TypeError as error:  # scikit-learn's checks insist on this type and its message
        raise TypeError(f"{_first_non_number(table, names)} {error}".strip()) from None
    if not len(matrix):
        raise InputError("The table is empty: it has no rows.")
    return matrix, names


def rounding_units(frame: Any) -> NDArray[np.float64] | None:
    """Those of a frame's columns, if any is float32: its matrix may be finer than they are."""
    dtypes = list(getattr(frame, "dtypes", ()))
    single = {dtype for dtype in set(dtypes) if str(dtype).lower() == "float32"}
    return np.array([np.finfo(_FLOATS[dtype in single]).eps for dtype in dtypes], np.float64) if single else None


def as_csr(table: Any) -> Any:
    """A SciPy sparse `table` as a CSR array of floats, with sound indices, no cell twice and only finite values."""
    if table.ndim != 2 or 0 in table.shape or table.dtype.kind not in "biuf":
        raise InputError(f"X must be a table of real numbers, not {table.dtype} of shape {table.shape}.")
    try:
        if table.format in ("csr", "csc"):  # SciPy trusts their indices, even to convert them
            type(table)(table).check_format(full_check=True)
        csr = csr_array(table, dtype=table.dtype if table.dtype in _FLOATS else np.float64)
    except ValueError as error:
        raise InputError(f"The sparse matrix is damaged: {error}.") from None
    if not csr.has_canonical_format:
        csr = csr.copy()
        csr.sum_duplicates()
    if not (is_finite := np.isfinite(csr.data)).all():
        place = is_finite.argmin()
        row = np.searchsorted(csr.indptr, place, side="right") - 1
        raise bad_cell(csr.data[place], int(csr.indices[place]), int(row))
    return csr


def is_absent(cell: Any) -> bool:
    # NaN and NaT differ from themselves, and pandas' NA answers the comparison with NA.
    return cell is None or not isinstance(same := cell == cell, bool | np.bool_) or not same


def is_missing_label(label: Any) -> bool:
    return is_absent(label) or label == ""


def bad_cell(value: float, column: str | int, row: int) -> RowsError:
    what = "a missing value (NaN)" if np.isnan(value) else "an infinite value"
    return RowsError.in_column(column, f"has {what} in {{}}; fill or drop it.", [row])


def as_weights(sample_weight: Any, n_rows: int, *, may_all_be_zero: bool = False) -> NDArray[np.float64] | None:
    """One finite, non-negative weight per row."""
    if sample_weight is None:
        return None
    try:
        weights = np.array(np.asarray(sample_weight), np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must hold numbers: {error}.") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, but X has {n_rows:,} rows.")
    bad = ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        row = int(bad.argmax())
        raise RowsError(f"sample_weight is {weights[row]} in {{}}; it must be 0 or more.", [row])
    if not (may_all_be_zero or weights.any()):
        raise InputError(NO_WEIGHT)
    return weights


def _names_and_cells(table: Any) -> tuple[list[str], NDArray[Any]]:
    """Plain numbers go straight through: a schema costs microseconds for each column."""
    if nw.dependencies.is_pandas_dataframe(table):
        if not table.columns.is_unique:
            raise InputError(f"The table has two columns named {table.columns[table.columns.duplicated()][0]!r}.")
        dtypes = set(table.dtypes.tolist())
        if dtypes and all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
            precision = np.float32 if dtypes == {np.dtype(np.float32)} else np.float64
            return table.columns.tolist(), table.to_numpy(precision)
    elif nw.dependencies.is_polars_dataframe(table):
        require_working_polars()
        dtypes = set(table.dtypes)
        if dtypes and all(dtype.is_float() or dtype.is_integer() for dtype in dtypes):
            return table.columns, table.to_numpy()
    frame = nw.from_native(table, eager_only=True)
    return frame.columns, _cells(frame)


def _cells(frame: nw.DataFrame[Any]) -> NDArray[Any]:
    """Faster than `check_array` on a frame, which also widens Polars' float32 and takes dates for numbers."""
    schema, table = frame.schema, frame.to_native()
    if not schema:
        raise InputError("The table is empty: it has no columns.")
    for name, dtype in schema.items():
        # Objects may all be numbers, and an unknown type all missing; the conversion finds out.
        if not (dtype.is_numeric() or dtype in (nw.Boolean, nw.Object, nw.Unknown)) and len(frame):
            where = _first_non_number(frame.get_column(name).to_numpy()[:, None], [name])
            raise InputError(where or f"Column {name!r} holds {type(dtype).__name__} values, not numbers.")
    if not frame.implementation.is_pandas():
        return frame.to_numpy()
    if any(dtype in (nw.Object, nw.Unknown) for dtype in set(schema.values())):
        return table.astype(object).to_numpy(na_value=np.nan)
    return table.to_numpy(np.float32 if set(schema.values()) == {nw.Float32} else np.float64)


def _first_non_number(table: Any, names: list[str] | None) -> str:
    cells = np.asarray(table, dtype=object)
    for column, values in enumerate(cells.T if cells.ndim == 2 else ()):
        for row, value in enumerate(values):
            if not isinstance(value, NoneType | complex) and not _is_number(value):
                name = column if names is None else names[column]
                what = f"the text {value[:40]!r}" if isinstance(value, str) else f"a {type(value).__name__}"
                return f"Column {name!r} has {what} in row {row} (counting from 0), not a number; fix or drop it."
    return ""


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except TypeError, ValueError:
        return False
    return True
