"""An epoch's shuffled rows, gathered into batches of one shape, many to each compiled call."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jax import Array as Tensor

from covey.compute.rows import Array
from covey.neural.device import new_chunk
from covey.neural.examples import Examples
from covey.neural.noise import new_seeds


class Batch(NamedTuple):
    rows: Tensor
    labels: Tensor
    shares: Tensor  # 1 / batch size for a row, and 0 for the padding of a short last batch
    seed: Tensor


def calls_of_epoch(
    windows: Iterator[Examples], rates: Array, shape: tuple[int, int], generator: np.random.Generator
) -> Iterator[tuple[Batch, np.int32, Array]]:
    """The batches, their number and their rates. Each call has room for `shape`: so many steps of so many rows."""
    n_rows_done, batch_size = 0, shape[1]
    for window in windows:
        steps = n_rows_done // batch_size + np.arange(math.ceil(len(window.places) / batch_size))
        yield from _calls(window, rates.take(steps, mode="clip"), shape, generator)
        n_rows_done += len(window.places)


def _calls(
    examples: Examples, rates: Array, shape: tuple[int, int], generator: np.random.Generator
) -> Iterator[tuple[Batch, np.int32, Array]]:
    (room, batch_size), order = shape, examples.places
    seeds = new_seeds(generator, len(rates) + room)
    rates = np.concatenate([rates, np.zeros(room)], dtype=np.float32)
    for first in range(0, len(order), room * batch_size):
        chosen, steps = order[first : first + room * batch_size], slice(first // batch_size, None)
        n_steps = math.ceil(len(chosen) / batch_size)
        filled = np.resize(chosen, n_steps * batch_size)  # real rows as padding keep every value finite
        rows = new_chunk(room * batch_size, examples.rows.shape[1])
        examples.rows.take(filled, axis=0, out=rows[: len(filled)], mode="clip")  # "raise" would copy twice
        labels, shares = np.zeros(len(rows), np.int32), np.zeros(len(rows), np.float32)
        labels[: len(filled)], shares[: len(chosen)] = examples.labels[filled], 1 / batch_size
        parts = rows.reshape(*shape, -1), labels.reshape(shape), shares.reshape(shape), seeds[steps][:room]
        yield Batch(*parts), np.int32(n_steps), rates[steps][:room]  # type: ignore[arg-type]
