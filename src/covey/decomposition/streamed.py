"""A table whose rows come in parts. Each part is a table in memory, and their summaries are merged."""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, final

import numpy as np
from numpy.typing import DTypeLike

from covey.blocks import Stream
from covey.blocks.pieces import Part, Piece
from covey.compute.memory import require_room
from covey.compute.rows import Array
from covey.decomposition.centring import Centring, Columns, merge_columns
from covey.decomposition.dense import DenseTable
from covey.decomposition.moments import Moments, merge_moments
from covey.decomposition.table import Table


@final
class StreamedTable(Table):
    """`tabulate` makes a table like the `specimen` of a part. The rows that count lie in `pieces`, or anywhere."""

    weights = None

    def __init__(
        self,
        stream: Stream,
        specimen: Table,
        tabulate: Callable[[Part], Table],
        n_counted: int,
        pieces: Sequence[Piece] | None = None,
    ) -> None:
        self._stream, self._tabulate, self._pieces = stream, tabulate, pieces
        self.n_rows, self.n_counted = len(stream), n_counted
        self.n_columns, self.dtype, self.precision = specimen.n_columns, specimen.dtype, specimen.precision
        self.names, self.n_jobs, self.is_sparse = specimen.names, specimen.n_jobs, specimen.is_sparse

    def reduce[Result](self, summarise: Callable[[Any], Result], merge: Callable[[Result, Result], Result]) -> Result:
        tabulate = self._tabulate

        def of_part(part: Part) -> Result | None:
            return summarise(table) if (table := tabulate(part)).n_counted else None

        return self._stream.reduce(of_part, merge, self._pieces)

    def columns(self) -> Columns:
        return self.reduce(lambda table: table.columns(), merge_columns)

    def moments(self, dtype: DTypeLike) -> Moments:
        with np.errstate(over="ignore", invalid="ignore"):
            return self.reduce(lambda table: table.moments(dtype), merge_moments)

    def scatter_times(self, centring: Centring, axes: Array) -> Array:
        def of_part(table: Table) -> Array:
            weight = table.n_rows if table.weights is None else float(table.weights.sum())
            return table.for_many_passes().scatter_times(
                centring._replace(mean=centring.mean._replace(weight=weight)), axes
            )

        return self.reduce(of_part, operator.iadd)

    def scatter_along(self, centring: Centring, axes: Array) -> Array:
        return self.reduce(lambda table: table.scatter_along(centring, axes), operator.iadd)

    def total_residual(self, centring: Centring, axes: Array) -> float:
        return self.reduce(lambda table: table.total_residual(centring, axes), operator.iadd)

    def counted(self) -> Table:  # type: ignore[override]
        """A wide table is read into memory, since its axes take as much room."""
        return self._in_memory if self.n_counted <= self.n_columns else self

    def take(self, rows: slice) -> Array:
        wanted = np.arange(*rows.indices(self.n_rows))
        require_room(2 * len(wanted) * self.n_columns, "These rows")
        return self._tabulate(Part(self._stream.take(wanted))).take(slice(None))

    # These have a line for each row.

    def times(self, centring: Centring, axes: Array, dtype: DTypeLike = np.float64) -> Array:
        return self._in_memory.times(centring, axes, dtype)

    def combine(self, centring: Centring, recipe: Array) -> Array:
        return self._in_memory.combine(centring, recipe)

    def row_products(self, centring: Centring) -> Array:
        return self._in_memory.row_products(centring)

    def residuals(self, centring: Centring, axes: Array) -> Array:
        return self._in_memory.residuals(centring, axes)

    @cached_property
    def _in_memory(self) -> DenseTable:
        """The rows that count."""

        def rows_of(table: Table) -> list[tuple[Array, Array]]:
            table = table.counted()
            return [(table.take(slice(None)), np.ones(table.n_rows) if table.weights is None else table.weights)]

        require_room(2 * self.n_counted * self.n_columns, "The whole table")
        matrix, weights = map(np.concatenate, zip(*self.reduce(rows_of, operator.iadd), strict=True))
        table = DenseTable(matrix, weights, names=self.names, precision=self.precision, n_jobs=self.n_jobs)
        return table.for_many_passes()
