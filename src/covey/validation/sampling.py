"""How many rows the searches and scores take of a long table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from covey.compute.rows import Array
from covey.errors import RowsError

SEARCHED_ROWS, SCORED_ROWS = 4000, 2000
_MOST_CELLS, _FEWEST_ROWS = 2**20, 300


def sample_rows(
    shape: Sequence[int], most: int, generator: np.random.Generator, most_cells: int = _MOST_CELLS
) -> Array:
    """All the rows of a small table, or some drawn at random."""
    count = min(most, max(_FEWEST_ROWS, most_cells // shape[1]))
    return np.arange(shape[0]) if shape[0] <= count else np.sort(generator.choice(shape[0], count, replace=False))


@contextmanager
def working_on_sample(places: Array) -> Iterator[None]:
    """An error about rows of the sample names their `places` in the table."""
    try:
        yield
    except RowsError as error:
        raise type(error)(error.problem, places[list(error.rows)].tolist()) from None
