"""From an estimator's X and parameters to a table and a count of components."""

from functools import partial
from numbers import Integral, Real
from typing import Any

from scipy.sparse import issparse

from covey.blocks import Stream, streamed
from covey.blocks.pieces import Part
from covey.blocks.streamed_blocks import count_weighted, matrix_of, weighted, weights_of
from covey.compute.rows import Array
from covey.decomposition.dense import DenseTable
from covey.decomposition.sparse import SparseTable
from covey.decomposition.streamed import StreamedTable
from covey.decomposition.table import Table
from covey.errors import InputError, TooManyComponentsError
from covey.tables.arrays import as_csr, as_matrix, as_weights, rounding_units
from covey.text import counted


def dense_table(X: Any, sample_weight: Any, n_jobs: int | None) -> DenseTable:
    matrix, names = as_matrix(X)
    return DenseTable(
        matrix,
        as_weights(sample_weight, len(matrix)),
        names=names,
        precision=rounding_units(X) if names else None,
        n_jobs=n_jobs,
    )


def table_of_part(specimen: DenseTable, part: Part) -> DenseTable:
    return specimen.with_rows(matrix_of(part.cells, specimen.dtype)[0], weights_of(part))


def numeric_table(X: Any, sample_weight: Any, n_jobs: int | None, is_far: Array | None = None) -> Table:
    if isinstance(stream := streamed(X), Stream):
        stream = weighted(stream, sample_weight)
        specimen = dense_table(stream.specimen, None, n_jobs)
        n_counted = len(stream) if sample_weight is None else count_weighted(stream)
        return StreamedTable(stream, specimen, partial(table_of_part, specimen), n_counted)
    if not issparse(X):
        return dense_table(X, sample_weight, n_jobs)
    csr = as_csr(X)
    return SparseTable.of(csr, as_weights(sample_weight, csr.shape[0]), is_far=is_far, n_jobs=n_jobs)


def require_two_rows(method: str, n_rows: int) -> None:
    if n_rows < 2:
        raise InputError(f"{method} needs at least 2 rows, and the table has one sample.")


def wanted_components(n_components: Any, most: int, table: str) -> float | None:
    """A count up to `most`, a share of the variance, or None. `table` names what sets the limit."""
    wanted: Any = n_components
    if isinstance(wanted, Integral) and not isinstance(wanted, bool) and int(wanted) >= 1:
        if int(wanted) > most:
            raise TooManyComponentsError(f"A table of {table} has at most {counted(most, 'component')}, not {wanted}.")
        return int(wanted)
    if wanted is None or (isinstance(wanted, Real) and 0 < float(wanted) < 1):
        return None if wanted is None else float(wanted)
    raise InputError(f"n_components must be a whole number from 1 up or a share below 1, not {wanted!r}.")


def wanted_of_numbers(n_components: Any, n_columns: int, n_rows: int | None) -> float | None:
    if n_rows is None or n_columns < n_rows:
        return wanted_components(n_components, n_columns, counted(n_columns, "column"))
    return wanted_components(n_components, n_rows - 1, counted(n_rows, "row"))
