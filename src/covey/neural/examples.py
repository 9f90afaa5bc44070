"""The rows that a network learns from: all in memory, or a window of a stream at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from covey.blocks import MemoryBlocks, StreamedBlocks
from covey.compute.rows import Array
from covey.errors import InputError
from covey.neural.shuffled import ShuffledRows

_WATCHED_ROWS = 1024  # the loss on all rows would add a third to each epoch
_MOST_HELD_OUT = 0.25  # of a stream's first window


class Lessons(NamedTuple):
    n_rows: int  # to learn from
    watched: list[tuple[Array, Array]]  # the rows and labels of a few of those, and of any that are held out
    epoch: Callable[[], Iterator[Examples]]  # each with its places shuffled


class Examples(NamedTuple):
    rows: Array  # float32, in the units of the network
    labels: Array
    places: Array  # of the rows to learn from

    @classmethod
    def of(cls, rows: Array) -> Examples:
        return cls(rows, np.zeros(len(rows), np.int32), np.arange(len(rows)))

    def labelled(self, labels: Array) -> Examples:
        """The rows that have a label. The others have −1."""
        return Examples(self.rows, labels.astype(np.int32), np.flatnonzero(labels >= 0))

    def sample(self) -> Array:
        """Rows from all over the table."""
        return self.rows[:: math.ceil(len(self.rows) / _WATCHED_ROWS)]

    def map(self, function: Callable[[Array], Array]) -> Array:
        return function(self.rows)

    def lessons(self, held_out_share: float, generator: np.random.Generator) -> Lessons:
        places, held_out = _split(self.places, self.labels[self.places], held_out_share, generator)
        watched = self.watched(places, held_out)
        return Lessons(len(places), watched, lambda: iter([self._replace(places=generator.permutation(places))]))

    def watched(self, places: Array, held_out: Array) -> list[tuple[Array, Array]]:
        return [(self.rows[some], self.labels[some]) for some in (places[:_WATCHED_ROWS], held_out) if len(some)]


@dataclass(frozen=True)
class StreamedExamples:
    shuffled: ShuffledRows
    labels: Array | None = None

    def labelled(self, labels: Array) -> AnyExamples:
        labelled = replace(self, labels=labels.astype(np.int32, copy=False))
        if np.count_nonzero(labels >= 0) * self.shuffled.n_windows > len(labels):
            return labelled
        # Few enough for one window; alone, a window might have none.
        windows = map(labelled._window, range(self.shuffled.n_windows))
        rows, own = zip(*((each.rows[each.places], each.labels[each.places]) for each in windows), strict=True)
        return Examples.of(np.vstack(rows)).labelled(np.concatenate(own))

    def sample(self) -> Array:
        return self._window(0).sample().copy()

    def map(self, function: Callable[[Array], Array]) -> Array:
        """The function must give one whole number for each row."""
        results = np.empty(self.shuffled.n_rows, np.int32)
        for rows, places in map(self.shuffled.window, range(self.shuffled.n_windows)):
            results[places] = function(rows)
        return results

    def lessons(self, held_out_share: float, generator: np.random.Generator) -> Lessons:
        """The rows that are watched and held out are all from the first window."""
        n_rows = self.shuffled.n_rows if self.labels is None else int(np.count_nonzero(self.labels >= 0))
        first, share = self._window(0), min(held_out_share * self.shuffled.n_windows, _MOST_HELD_OUT)
        kept, held_out = _split(first.places, first.labels[first.places], share, generator)

        def epoch() -> Iterator[Examples]:
            for number in generator.permutation(self.shuffled.n_windows).tolist():
                window = self._window(number)
                yield window._replace(places=generator.permutation(window.places if number else kept))

        return Lessons(n_rows - len(held_out), first.watched(kept, held_out), epoch)

    def _window(self, number: int) -> Examples:
        rows, places = self.shuffled.window(number)
        return Examples.of(rows) if self.labels is None else Examples.of(rows).labelled(self.labels[places])


AnyExamples = Examples | StreamedExamples


def examples_of(
    blocks: MemoryBlocks | StreamedBlocks, convert: Callable[[MemoryBlocks], Array], generator: np.random.Generator
) -> AnyExamples:
    if isinstance(blocks, MemoryBlocks):
        return Examples.of(convert(blocks))
    return StreamedExamples(ShuffledRows(blocks, convert, generator))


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
