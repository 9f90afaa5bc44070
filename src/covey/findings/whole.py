"""A table that does not fit in memory: the sample that an analysis learns from, and its passes over all the rows."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from covey.blocks import Stream
from covey.blocks.pieces import Part
from covey.compute.rows import Array
from covey.findings.borders import Borders
from covey.findings.census import Census
from covey.findings.norms import Norms
from covey.findings.placement import Placement, place_rows
from covey.tables.cleaning import Cleaned, cleaned_like
from covey.tables.frames import as_floats
from covey.tables.preparation import Numbers, Preparation

_MOST_ROWS, _FEWEST_ROWS, _MOST_BYTES = 400_000, 1000, 2**25


class Whole(NamedTuple):
    stream: Stream  # of Polars frames
    sampled_rows: Array


@dataclass(frozen=True)
class Placer:
    """The decisions that were made on the sample, for any other rows."""

    cleaned: Cleaned  # without rows
    missing: list[str]
    preparation: Preparation
    borders: Borders
    norms: Norms
    score: Callable[[Array], Array] | None

    def __call__(self, table: pl.DataFrame) -> tuple[Cleaned, Placement]:
        cleaned = cleaned_like(self.cleaned, table, self.missing)
        for recipe in self.preparation.recipes:
            if isinstance(recipe, Numbers):
                as_floats(cleaned.table.get_column(recipe.name))  # for its check, while rows still have their numbers
        return cleaned, place_rows(cleaned.table, self.preparation, self.borders, self.norms, self.score)

    def census(self, stream: Stream) -> Census:
        return stream.reduce(partial(_census, replace(self, score=None)), operator.add)


def draw_sample(stream: Stream, seed: int) -> tuple[pl.DataFrame, Whole]:
    """Each row is as likely as any other, however the table is sorted or cut."""
    first = stream.head(_FEWEST_ROWS)
    # A text takes 16 bytes besides its letters.
    row_bytes = max(8 * first.width, int(first.estimated_size()) // first.height + 16 * first.dtypes.count(pl.String()))
    size = min(len(stream), int(np.clip(_MOST_BYTES >> (row_bytes - 1).bit_length(), _FEWEST_ROWS, _MOST_ROWS)))
    rows = np.sort(np.random.default_rng([seed, 1]).choice(len(stream), size, replace=False, shuffle=False))
    return stream.take(rows).rechunk(), Whole(stream, rows)


def _census(placer: Placer, part: Part) -> Census:
    return Census.of(*placer(part.cells), placer.borders.n_segments, part.span.start)
