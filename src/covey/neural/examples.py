"""The rows that a network learns from: all in memory, or a window of a stream at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from covey.blocks import MemoryBlocks, StreamedBlocks
from covey.compute.rows import Array
from covey.errors import InputError

_WATCHED_ROWS = 1024  # the loss on all rows would add a third to each epoch
_MOST_HELD_CELLS = 2**22  # of a stream


class Lessons(NamedTuple):
    n_rows: int  # to learn from
    watched: list[tuple[Array, Array]]  # the rows and labels of a few of those, and of any that are held out
    epoch: Callable[[], Iterator["Examples"]]  # each with its places shuffled


class Examples(NamedTuple):
    rows: Array  # float32, in the units of the network
    labels: Array
    places: Array  # of the rows to learn from

    @classmethod
    def of(cls, rows: Array) -> "Examples":
        return cls(rows, np.zeros(len(rows), np.int32), np.arange(len(rows)))

    def labelled(self, labels: Array) -> "Examples":
        """The rows that have a label. The others have −1."""
        return Examples(self.rows, labels.astype(np.int32), np.flatnonzero(labels >= 0))

    def sample(self) -> Array:
        """Rows from all over the table."""
        return self.rows[:: math.ceil(len(self.rows) / _WATCHED_ROWS)]

    def map(self, function: Callable[[Array], Array]) -> Array:
        return function(self.rows)

    def lessons(self, held_out_share: float, generator: np.random.Generator) -> Lessons:
        places, held_out = _split(self.places, self.labels[self.places], held_out_share, generator)
        watched = [(self.rows[some], self.labels[some]) for some in (places[:_WATCHED_ROWS], held_out) if len(some)]
        return Lessons(len(places), watched, lambda: iter([self._replace(places=generator.permutation(places))]))


@dataclass(frozen=True)
class StreamedExamples:
    blocks: StreamedBlocks
    convert: Callable[[Array], Array]  # from cells to the units of the network
    typical: Array
    labels: Array | None = None

    def labelled(self, labels: Array) -> Self:
        return replace(self, labels=labels.astype(np.int32, copy=False))

    def sample(self) -> Array:
        return self.typical

    def map(self, function: Callable[[Array], Array]) -> Array:
        return np.concatenate([function(self.convert(matrix)) for matrix in self.blocks.matrices()])

    def lessons(self, held_out_share: float, generator: np.random.Generator) -> Lessons:
        pool = self.blocks.n_rows if self.labels is None else np.flatnonzero(self.labels >= 0)
        n_rows = pool if isinstance(pool, int) else len(pool)
        n_held = min(held_out_share * n_rows, max(_WATCHED_ROWS, _MOST_HELD_CELLS // self.blocks.n_columns))
        drawn = generator.choice(pool, min(n_rows, _WATCHED_ROWS + math.ceil(n_held)), replace=False)
        rows, labels = self.convert(self.blocks.take(drawn)), self._labels_at(drawn)
        kept, held = _split(np.arange(len(drawn)), labels, n_held / len(drawn), generator)
        watched = [(rows[some], labels[some]) for some in (kept[:_WATCHED_ROWS], held) if len(some)]
        return Lessons(n_rows - len(held), watched, partial(self._epoch, drawn[held], generator))

    def _epoch(self, held_out: Array, generator: np.random.Generator) -> Iterator[Examples]:
        for matrix, _, places in self.blocks.windows(generator):
            labels = self._labels_at(places)
            chosen = np.flatnonzero((labels >= 0) & ~np.isin(places, held_out, kind="sort"))
            yield Examples(self.convert(matrix), labels, generator.permutation(chosen))

    def _labels_at(self, places: Array) -> Array:
        return np.zeros(len(places), np.int32) if self.labels is None else self.labels[places]


AnyExamples = Examples | StreamedExamples


def examples_of(blocks: MemoryBlocks | StreamedBlocks, convert: Callable[[MemoryBlocks], Array]) -> AnyExamples:
    if isinstance(blocks, MemoryBlocks):
        return Examples.of(convert(blocks))

    def of_cells(matrix: Array) -> Array:
        return convert(MemoryBlocks(matrix, names=blocks.names, width=16))

    typical = blocks.take(np.arange(0, blocks.n_rows, math.ceil(blocks.n_rows / _WATCHED_ROWS)))
    return StreamedExamples(blocks, of_cells, of_cells(typical))


def _split(places: Array, labels: Array, share: float, generator: np.random.Generator) -> tuple[Array, Array]:
    """Shuffled rows to learn from, and rows to hold out: that share of each label, but never its only row."""
    order = generator.permutation(len(places))
    places, is_held = places[order], np.zeros(len(places), bool)
    if share:
        for group in np.split(np.argsort(labels[order], kind="stable"), np.bincount(labels).cumsum()[:-1]):
            is_held[group[: min(math.ceil(share * len(group)), len(group) - 1)]] = True
        if not is_held.any():
            raise InputError("There are too few rows to hold any out for early stopping.")
    return places[~is_held], places[is_held]
