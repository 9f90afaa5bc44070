"""Where each row of a table belongs, and how well. Analysed rows and new ones take the same way."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from covey import progress
from covey.compute.pool import run_all, single_threaded_blas, thread_count
from covey.compute.rows import Array
from covey.findings.borders import Borders
from covey.findings.norms import Norms
from covey.tables.preparation import Preparation

_CELLS_AT_ONCE, _FEWEST_ROWS_AT_ONCE = 2**19, 512


class Placement(NamedTuple):
    """By row, apart from the last."""

    labels: Array
    margins: Array
    distances: Array
    oddness: Array
    is_thin: Array
    scores: Array
    n_capped: Array  # by feature

    @property
    def fits_nothing(self) -> Array:
        return (self.oddness > 1) | self.is_thin


def place_rows(
    table: pl.DataFrame,
    preparation: Preparation,
    borders: Borders,
    norms: Norms,
    score: Callable[[Array], Array] | None = None,
) -> Placement:
    """A piece at a time, so that the prepared table is never held whole. `score` gets the rows without their gaps."""
    step = max(_FEWEST_ROWS_AT_ONCE, _CELLS_AT_ONCE // len(preparation.names))
    columns = [table.get_column(recipe.name) for recipe in preparation.recipes]

    def place(first: int) -> Placement:
        progress.step(f"row {first + 1:,} of {table.height:,}")
        matrix = preparation.encode([column.slice(first, step) for column in columns])
        labels, parts, margins, distances, filled = borders.place(preparation.capped(matrix))
        oddness = norms.oddness(matrix, parts)
        n_capped = (np.abs(matrix) > preparation.caps).sum(axis=0, keepdims=True)
        scores = score(filled) if score else filled[:, :0]
        distances, oddness, scores = (values.astype(np.float32) for values in (distances, oddness, scores))
        return Placement(labels, margins.round(4), distances, oddness, preparation.is_thin(matrix), scores, n_capped)

    with single_threaded_blas():
        pieces = run_all(place, range(0, table.height, step), thread_count(None))
    whole = Placement(*map(np.concatenate, zip(*pieces, strict=True)))
    return whole._replace(n_capped=whole.n_capped.sum(axis=0))
