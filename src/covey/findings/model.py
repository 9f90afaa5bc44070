"""What an analysis leaves for later use: its decisions, frozen, and none of its table."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np
import polars as pl

from covey import progress
from covey.blocks import Stream, streamed
from covey.blocks.opening import are_paths, open_table
from covey.compute.pool import run_in_order, single_threaded_blas, thread_count
from covey.compute.rows import Array
from covey.findings.borders import Borders
from covey.findings.norms import Norms
from covey.findings.review import Counts, Review, compare
from covey.tables.categories import warn_of_unseen
from covey.tables.frames import as_frame, with_results
from covey.tables.matching import columns_for
from covey.tables.preparation import Preparation
from covey.tables.reading import Reading
from covey.text import counted, printable
from covey.validation.choice import Verdict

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


@dataclass(frozen=True, repr=False, eq=False)
class SegmentModel:
    """The segments of an analysis, ready for new rows. This is what `covey.load` makes of model.covey.

    Attributes
    ----------
    verdict, n_clusters, labels : as in the analysis
    names, sizes : of the segments
    """

    verdict: Verdict
    names: list[str]
    labels: Annotated[Array, "rows"] | None  # those of a stream are not kept
    sizes: list[int]
    n_unusual: int
    reading: Reading
    codes: dict[str, float]  # for a missing number, by column
    preparation: Preparation
    borders: Borders
    norms: Norms

    def __post_init__(self) -> None:
        if (
            not 2 <= len(self.names) == self.borders.n_segments
            or len(self.preparation.names) != self.borders.means.shape[1]
        ):
            raise ValueError("its columns do not fit its segments")
        labels, sizes = self.labels, self.sizes
        if (
            len(sizes) != len(self.names)
            or min(sizes) < 0
            or not 0 <= self.n_unusual <= sum(sizes) < 2**63
            or not any(sizes)
        ):
            raise ValueError("its sizes do not fit its segments")
        if labels is not None and not (
            labels.dtype.kind == "i"
            and len(labels) == sum(sizes)
            and 0 <= labels.min() <= labels.max() < len(self.names)
        ):
            raise ValueError("its labels do not fit its segments")

    @property
    def n_clusters(self) -> int:
        return len(self.names)

    def assign(self, table: Any) -> Any:
        """The table, a frame or files, with each row's `cluster`, `margin` and `fits_nothing`. Warns of unseen levels.

        The margin is 1 at the centre of the row's segment, and 0 where another centre is as near.
        For a scan, the result is a scan too.
        """
        if isinstance(stream := streamed(table), Stream):
            frozen = replace(self, labels=None)
            return stream.as_frames().then(lambda part: part._replace(cells=frozen.assign(part.cells)))
        review = self.review(table)
        for name, counts in review.unseen.items():
            warn_of_unseen(name, sum(counts.values()))
        return review.rows

    def review(self, table: Any, *, sheet: str | None = None, **reading: Any) -> Review:
        """The rows of `assign`, and how the table differs from the analysed one. Options are as in `read_table`."""
        if isinstance(stream := streamed(table), Stream):
            frozen = replace(self, labels=None)
            counts = stream.as_frames().reduce(lambda part: frozen._assigned(part.cells)[1], operator.add)
            return self._compared(self.assign(stream), counts)
        if are_paths(table):
            table = open_table(table, Reading.of(**reading), sheet, self.reading, stream=False).table
        return self._compared(*self._assigned(table))

    def review_writing(self, table: Any, write: Callable[[Iterator[pl.DataFrame]], None]) -> Review:
        """The same for a frame or a stream, in one pass, in which `write` takes the rows as they come."""
        frozen, total = replace(self, labels=None), None

        def rows() -> Iterator[pl.DataFrame]:
            nonlocal total
            parts = table.each(lambda part: frozen._assigned(part.cells)) if is_stream else [self._assigned(table)]
            for frame, counts in parts:
                total = counts if total is None else total + counts
                yield frame

        is_stream = isinstance(table, Stream)
        write(rows())
        assert total is not None
        return self._compared(None, total)

    def _assigned(self, table: Any) -> tuple[pl.DataFrame, Counts]:
        frame = as_frame(table)
        columns = columns_for(self.preparation, frame, self.reading.missing, self.codes)
        placed = place_rows(columns, self.preparation, self.borders, self.norms)
        results = {"cluster": placed.labels, "margin": placed.margins, "fits_nothing": placed.fits_nothing}
        sizes = np.bincount(placed.labels, minlength=self.n_clusters)
        return with_results(frame, results), Counts.of(columns, self.preparation, sizes, int(placed.fits_nothing.sum()))

    def _compared(self, rows: Any, counts: Counts) -> Review:
        return compare(rows, counts, self.preparation, self.names, np.array(self.sizes), self.n_unusual, self.verdict)

    def __repr__(self) -> str:
        sizes = self.sizes
        lines = [f"{number:>3}  {name} ({counted(sizes[number], 'row')})" for number, name in enumerate(self.names)]
        return "\n".join(map(printable, [f"{self.n_clusters} segments; the verdict was {self.verdict!r}", *lines]))


def place_rows(
    table: pl.DataFrame,
    preparation: Preparation,
    borders: Borders,
    norms: Norms,
    score: Callable[[Array], Array] | None = None,
) -> Placement:
    """A piece at a time, so that the prepared table is never held whole. `score` gets the rows without their gaps."""
    step = max(_FEWEST_ROWS_AT_ONCE, _CELLS_AT_ONCE // len(preparation.names))
    columns, pieces = [table.get_column(recipe.name) for recipe in preparation.recipes], list[Placement]()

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
        run_in_order(place, range(0, table.height, step), pieces.append, thread_count(None))
    whole = Placement(*map(np.concatenate, zip(*pieces, strict=True)))
    return whole._replace(n_capped=whole.n_capped.sum(axis=0))
