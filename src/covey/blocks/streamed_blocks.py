"""The blocks of a stream: each of its parts is cut as a table in memory is."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, final

import numpy as np

from covey.blocks.memory import MemoryBlocks
from covey.blocks.pieces import Part
from covey.blocks.source import Block, Blocks
from covey.blocks.sphere import unit_rows
from covey.blocks.stream import Stream
from covey.compute.rows import Array
from covey.errors import InputError
from covey.tables.arrays import NO_WEIGHT, as_matrix, as_weights
from covey.tables.conforming import other_type


@dataclass(frozen=True)
class _Cutter:
    """All that a worker needs to know."""

    dtype: np.dtype[Any]
    width: int
    n_jobs: int | None
    on_sphere: bool

    def __call__(self, part: Part, first: int) -> MemoryBlocks:
        matrix, names = self.matrix_of(part.cells)
        return MemoryBlocks(matrix, weights_of(part), names=names, width=self.width, n_jobs=self.n_jobs, first=first)

    def matrix_of(self, cells: Any) -> tuple[Array, list[str] | None]:
        matrix, names = matrix_of(cells, self.dtype)
        return unit_rows(matrix, self.n_jobs) if self.on_sphere else matrix, names


@final
class StreamedBlocks(Blocks):
    def __init__(
        self,
        stream: Stream,
        sample_weight: Any = None,
        *,
        width: int = 1,
        n_jobs: int | None = None,
        on_sphere: bool = False,
    ) -> None:
        self.stream, self._is_weighted = weighted(stream, sample_weight), sample_weight is not None
        specimen, self.names = as_matrix(self.stream.specimen)
        self.n_rows, self.n_columns, self.dtype = len(self.stream), specimen.shape[1], specimen.dtype
        self.n_jobs, self.on_sphere, self._cut = n_jobs, on_sphere, _Cutter(self.dtype, width, n_jobs, on_sphere)

    @cached_property
    def n_counted(self) -> int:  # type: ignore[override]
        return count_weighted(self.stream) if self._is_weighted else self.n_rows

    def reduce[Result](self, summarise: Callable[[Block], Result], merge: Callable[[Result, Result], Result]) -> Result:
        cut = self._cut
        return self.stream.reduce(lambda part: cut(part, part.span.start).reduce(summarise, merge), merge)

    def take(self, rows: Array) -> Array:
        return self._cut.matrix_of(self.stream.take(rows))[0][np.unique(rows, return_inverse=True)[1]]

    def require_finite_cells(self) -> None:
        cut = self._cut
        self.stream.reduce(lambda part: cut(part, 0).require_finite_cells(), lambda left, right: None)

    def parts(self) -> Iterator[tuple[Array, Array]]:
        """The rows and their weights, in order and in this process."""
        cut = self._cut
        return self.stream.each(lambda part: operator.attrgetter("matrix", "weights")(cut(part, 0)))


def weighted(stream: Stream, sample_weight: Any) -> Stream:
    if sample_weight is None:
        return stream
    if not isinstance(sample_weight, str) and np.ndim(sample_weight) == 0:
        sample_weight = np.broadcast_to(sample_weight, len(stream))
    return stream.with_field("weights", sample_weight, "sample_weight")


def matrix_of(cells: Any, dtype: np.dtype[Any]) -> tuple[Array, list[str] | None]:
    matrix, names = as_matrix(cells)
    if matrix.dtype.itemsize > dtype.itemsize:
        raise other_type("The table", matrix.dtype, dtype)
    return matrix.astype(dtype, copy=False), names


def weights_of(part: Part) -> Array | None:
    return as_weights(part.weights, len(part.cells), may_all_be_zero=True)


def count_weighted(stream: Stream) -> int:
    """The rows whose weight is not zero."""
    if not (count := stream.reduce(lambda part: int(np.count_nonzero(weights_of(part))), operator.add)):  # type: ignore[arg-type]
        raise InputError(NO_WEIGHT)
    return count
