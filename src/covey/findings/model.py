"""What an analysis leaves for later use: its decisions, frozen, and none of its table."""

import operator
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
import polars as pl

from covey.blocks import Stream
from covey.blocks.opening import are_paths
from covey.compute.rows import Array
from covey.findings.borders import Borders
from covey.findings.given import open_given
from covey.findings.norms import Norms
from covey.findings.placement import place_rows
from covey.findings.review import Counts, Review, compare, notes_on_units, refuse_other_percentages
from covey.tables.categories import warn_of_unseen
from covey.tables.frames import as_frame, with_results
from covey.tables.matching import columns_for
from covey.tables.preparation import Preparation
from covey.tables.reading import Reading
from covey.text import counted, printable
from covey.validation.choice import Verdict


@dataclass(frozen=True, repr=False, eq=False)
class SegmentModel:
    """The segments of an analysis, ready for new rows. This is what `covey.load` makes of model.covey.

    Attributes
    ----------
    verdict : "groups", "continuum" or "none", as in the analysis
    labels : the segment of each analysed row, or None if the table was read in blocks
    names, sizes : of the segments
    n_unusual : how many of the analysed rows fitted no segment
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
        """The number of segments."""
        return len(self.names)

    def assign(self, table: Any, **reading: Any) -> Any:
        """Give new rows their segments, and warn of other units and of levels that the analysis did not see.

        Parameters
        ----------
        table : files as for `scan`, a scan, a pandas, Polars or Dask frame, or a 2-D array
            It needs the columns that formed the segments, in any order. Others are kept.
        reading : any of the keywords `decimal`, `missing`, `text`, `header` and `sheet`, as in `read_table`
            What they leave open is read as the analysed file was. `missing` applies to frames too.

        Returns
        -------
        A Polars frame, or a scan for a scan or a Dask frame, with each row's `cluster`, `margin` and `fits_nothing`.
        The margin is 1 at the centre of the row's segment, and 0 where another centre is as near.
        """
        model, table = self._opened(table, **reading)
        if isinstance(table, Stream):
            return table.as_frames().then(lambda part: part._replace(cells=model.assign(part.cells)))
        rows, counts = model._assigned(table)
        for name, by_level in counts.unseen.items():
            warn_of_unseen(name, by_level.total())
        for note in notes_on_units(counts, self.preparation):
            warnings.warn(note, stacklevel=2)
        return rows

    def review(self, table: Any, **reading: Any) -> Review:
        """Give new rows their segments, and say how they differ from the analysed ones.

        Parameters
        ----------
        table, reading : as in `assign`

        Returns
        -------
        Review
        """
        model, table = self._opened(table, **reading)
        if isinstance(table, Stream):
            counts = table.as_frames().reduce(lambda part: model._assigned(part.cells)[1], operator.add)
            return self._compared(model.assign(table), counts)
        return self._compared(*model._assigned(table))

    def review_writing(self, table: Any, write: Callable[[Iterator[pl.DataFrame]], None]) -> Review:
        """`review` in one pass, for rows that are to be written. The result has no `rows`.

        Parameters
        ----------
        table : as in `assign`
        write : a function that takes the rows of `assign` as an iterator of Polars frames, and uses it up
        """
        (model, table), total = self._opened(table), None

        def rows() -> Iterator[pl.DataFrame]:
            nonlocal total
            parts = table.each(lambda part: model._assigned(part.cells)) if is_stream else [model._assigned(table)]
            for frame, counts in parts:
                total = counts if total is None else total + counts
                yield frame

        is_stream = isinstance(table, Stream)
        write(rows())
        assert total is not None
        return self._compared(None, total)

    def _opened(
        self,
        table: Any,
        *,
        decimal: str | None = None,
        missing: Sequence[str] = (),
        text: Sequence[str] = (),
        header: bool | None = None,
        sheet: str | None = None,
    ) -> tuple[Self, Any]:
        """The model for this table, and the table. The labels stay behind, since the model may be sent to workers."""
        given = Reading.of(decimal, missing, text, header)
        reading = replace(self.reading, missing=[*self.reading.missing, *given.missing])
        opened = open_given(table, given, sheet, self.reading, stream=False if are_paths(table) else None)
        return replace(self, labels=None, reading=reading), opened.table

    def _assigned(self, table: Any) -> tuple[pl.DataFrame, Counts]:
        frame = as_frame(table)
        columns = columns_for(self.preparation, frame, self.reading.missing, self.codes)
        placed = place_rows(columns, self.preparation, self.borders, self.norms)
        results = {"cluster": placed.labels, "margin": placed.margins, "fits_nothing": placed.fits_nothing}
        sizes = np.bincount(placed.labels, minlength=self.n_clusters)
        counts = Counts.of(columns, self.preparation, sizes, int(placed.fits_nothing.sum()))
        refuse_other_percentages(counts, self.preparation)
        return with_results(frame, results), counts

    def _compared(self, rows: Any, counts: Counts) -> Review:
        return compare(rows, counts, self.preparation, self.names, np.array(self.sizes), self.n_unusual, self.verdict)

    def __repr__(self) -> str:
        sizes = self.sizes
        lines = [f"{number:>3}  {name} ({counted(sizes[number], 'row')})" for number, name in enumerate(self.names)]
        return "\n".join(map(printable, [f"{self.n_clusters} segments; the verdict was {self.verdict!r}", *lines]))
