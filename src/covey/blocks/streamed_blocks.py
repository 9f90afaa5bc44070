"""The blocks of a stream: each of its parts is cut as a table in memory is."""

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, final

import numpy as np

from covey.blocks.local import LocalRunner
from covey.blocks.memory import MemoryBlocks
from covey.blocks.pieces import Part, Piece, Result
from covey.blocks.source import Block, Blocks
from covey.blocks.stream import Stream
from covey.compute.rows import Array
from covey.errors import InputError
from covey.tables.arrays import NO_WEIGHT, as_matrix, as_weights
from covey.tables.conforming import other_type

WINDOW_CELLS = 2**24
_STRATA = 16
_FINER = 8  # times, so that a window has room for a part of every stratum
_OPEN_BYTES = 2**28


class Window(NamedTuple):
    """Rows from all over a table."""

    matrix: Array
    weights: Array
    places: Array


@dataclass(frozen=True)
class _Cutter:
    """All that a worker needs to know."""

    dtype: np.dtype[Any]
    width: int
    n_jobs: int | None

    def __call__(self, part: Part, first: int) -> MemoryBlocks:
        matrix, names = matrix_of(part.cells, self.dtype)
        return MemoryBlocks(matrix, weights_of(part), names=names, width=self.width, n_jobs=self.n_jobs, first=first)


@final
class StreamedBlocks(Blocks):
    def __init__(self, stream: Stream, sample_weight: Any = None, *, width: int = 1, n_jobs: int | None = None) -> None:
        self.stream, self._is_weighted = weighted(stream, sample_weight), sample_weight is not None
        specimen, self.names = as_matrix(self.stream.specimen)
        self.n_rows, self.n_columns, self.dtype = len(self.stream), specimen.shape[1], specimen.dtype
        self.n_jobs, self._cut = n_jobs, _Cutter(self.dtype, width, n_jobs)

    @cached_property
    def n_counted(self) -> int:  # type: ignore[override]
        return count_weighted(self.stream) if self._is_weighted else self.n_rows

    def reduce(self, summarise: Callable[[Block], Result], merge: Callable[[Result, Result], Result]) -> Result:
        cut = self._cut
        return self.stream.reduce(lambda part: cut(part, part.span.start).reduce(summarise, merge), merge)

    def take(self, rows: Array) -> Array:
        return matrix_of(self.stream.take(rows), self.dtype)[0][np.unique(rows, return_inverse=True)[1]]

    def require_finite_cells(self) -> None:
        cut = self._cut
        self.stream.reduce(lambda part: cut(part, 0).require_finite_cells(), lambda left, right: None)

    def matrices(self) -> Iterator[Array]:
        """The parts, in order and in this process."""
        cut = self._cut
        return self.stream.each(lambda part: cut(part, 0).matrix)

    def windows(self, generator: np.random.Generator) -> Iterator[Window]:
        """Every row once. A window draws on stretches from end to end, so that it is typical even of a sorted table.

        Each window overwrites the last.
        """
        cut, pieces = self._cut, self.stream.pieces
        strata = [generator.permutation(stratum) for stratum in np.array_split(np.arange(len(pieces)), _STRATA)]
        order = [
            strata[at][turn]
            for turn in range(len(strata[0]))
            for at in generator.permutation(_STRATA)
            if turn < len(strata[at])
        ]

        def rows_of(part: Part) -> Window:
            blocks = cut(part, 0)
            return Window(blocks.matrix, blocks.weights, np.arange(part.span.start, part.span.stop))

        length = math.ceil(self.n_rows / math.ceil(self.n_rows * (self.n_columns + 4) / WINDOW_CELLS))
        held = max(getattr(piece.load, "n_bytes_held", 1) for piece in pieces) if self.stream.files else 1
        n_open = int(np.clip(_OPEN_BYTES // max(held, 1), 1, _STRATA))
        # Files are read here, since the rows must come here anyway, and only here can pieces take turns.
        stream = replace(self.stream, runner=LocalRunner()) if self.stream.files else self.stream
        return _regrouped(stream.each(rows_of, [self._finer(pieces[at]) for at in order], n_open), length)

    def _finer(self, piece: Piece) -> Piece:
        can_be = self.stream.files and hasattr(piece.load, "finer")
        return piece._replace(load=piece.load.finer(_FINER)) if can_be else piece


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


def _regrouped(parts: Iterator[Window], length: int) -> Iterator[Window]:
    window, n_filled = None, 0
    for part in parts:
        window = window or Window(*(np.empty((length, *array.shape[1:]), array.dtype) for array in part))
        n_used = 0
        while count := min(length - n_filled, len(part.places) - n_used):
            for whole, array in zip(window, part, strict=True):
                whole[n_filled : n_filled + count] = array[n_used : n_used + count]
            n_used, n_filled = n_used + count, (n_filled + count) % length
            if not n_filled:
                yield window
    if window and n_filled:
        yield Window(*(whole[:n_filled] for whole in window))
