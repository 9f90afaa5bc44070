"""What the report counts in every row. That of a table is the sum of those of its parts."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from covey.compute.rows import Array
from covey.findings.placement import Placement
from covey.tables.cleaning import Cleaned
from covey.tables.frames import detached, taken

FEWEST_KEPT = 15
_MOST_KEPT, _MOST_CELLS = 2000, 2**21


class Farthest(NamedTuple):
    """The rows that lie far from their segments, the farthest first."""

    rows: Array
    oddness: Array
    labels: Array
    cells: pl.DataFrame

    def first(self, count: int) -> Self:
        kept = np.argsort(-self.oddness, kind="stable")[:count]
        cells = pl.DataFrame([taken(column, kept) for column in self.cells])
        return type(self)(self.rows[kept], self.oddness[kept], self.labels[kept], cells)


@dataclass(frozen=True)
class Census:
    sizes: Array
    n_far: int
    n_thin: int  # with most of their values missing
    n_unusual: int  # one or the other
    n_capped: Array  # by feature
    n_missing: Counter[str]
    n_coded: Counter[str]
    farthest: Farthest

    @classmethod
    def of(cls, cleaned: Cleaned, placed: Placement, n_segments: int, first_row: int = 0) -> Self:
        far = np.flatnonzero(placed.oddness > 1)
        kept = far[np.argsort(-placed.oddness[far], kind="stable")[: _most_kept(placed.n_capped)]]
        cells = pl.DataFrame([taken(column, kept) for column in cleaned.table])
        return cls(
            np.bincount(placed.labels, minlength=n_segments),
            len(far),
            int(placed.is_thin.sum()),
            int(placed.fits_nothing.sum()),
            placed.n_capped,
            Counter({column.name: column.null_count() for column in cleaned.table}),
            Counter(cleaned.n_coded),
            Farthest(kept + first_row, placed.oddness[kept], placed.labels[kept], cells),
        )

    @property
    def n_rows(self) -> int:
        return int(self.sizes.sum())

    def __add__(self, other: Self) -> Self:
        sums = {name: value + getattr(other, name) for name, value in vars(self).items() if name != "farthest"}
        left, right = self.farthest, other.farthest
        rows, oddness, labels = map(np.append, left[:3], right[:3], strict=True)
        both = Farthest(rows, oddness, labels, detached(pl.concat([left.cells, right.cells], how="vertical_relaxed")))
        return replace(self, **sums, farthest=both.first(_most_kept(self.n_capped)))

    def renumbered(self, numbers: Array) -> Self:
        farthest = self.farthest._replace(labels=numbers[self.farthest.labels])
        return replace(self, sizes=self.sizes[np.argsort(numbers)], farthest=farthest)


def _most_kept(by_feature: Array) -> int:
    return max(FEWEST_KEPT, min(_MOST_KEPT, _MOST_CELLS // len(by_feature)))
