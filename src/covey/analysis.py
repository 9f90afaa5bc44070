"""`analyze` and its result."""

import html
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from covey import progress
from covey.blocks import Stream, streamed
from covey.blocks.opening import are_paths, open_table
from covey.compute.rows import Array
from covey.decomposition.notes import component_names
from covey.errors import InputError
from covey.findings.chain import Findings, find_structure
from covey.findings.model import Placement, SegmentModel
from covey.findings.review import Review
from covey.findings.settings import Settings
from covey.report.folder import REPORT, check_folder, rows_name, write_folder
from covey.report.terminal import digest
from covey.tables.choices import Choices
from covey.tables.frames import as_frame, with_results
from covey.tables.reading import Reading
from covey.tables.sources import STANDARD_INPUT
from covey.text import as_texts, listed
from covey.validation.choice import Verdict

_DEFAULTS = [("method", "kmeans"), ("encoding", "auto")]


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """The segments of a table. It prints as a short digest, and shows the whole report in a notebook."""

    findings: Findings
    files: list[Path]  # those that were read
    title: str  # what the table is called
    command: str  # how to get this result again

    @property
    def verdict(self) -> Verdict:
        """Whether the table has natural "groups", is a "continuum" with stable slices, or has "none" to rely on."""
        return self.model.verdict

    @property
    def n_clusters(self) -> int:
        return self.model.n_clusters

    @property
    def labels(self) -> Array:
        """The segment of each row. Segment 0 is the largest. For a table that is read in blocks, it takes a pass."""
        if (whole := self.findings.whole) is None:
            return self.findings.placed.labels
        placer = replace(self.findings.placer, score=None)
        return np.concatenate(list(whole.stream.each(lambda part: placer(part.cells)[1].labels)))

    @property
    def model(self) -> SegmentModel:
        """What it takes to assign new rows, without the table. `covey.save` of an analysis saves this."""
        return self.findings.model

    @property
    def rows(self) -> Any:
        """The table with each row's `cluster`, `outlier`, `margin` and scores on the first dimensions.

        It is a Polars frame, or a scan if the table is read in blocks.
        """
        if (whole := self.findings.whole) is None:
            return _with_places(self.findings.table, self.findings.placed)
        placer = self.findings.placer
        return whole.stream.then(lambda part: part._replace(cells=_with_places(part.cells, placer(part.cells)[1])))

    def assign(self, table: Any) -> Any:
        """A frame, file or scan of new rows, with each one's `cluster`, `margin` and `fits_nothing`."""
        return self.model.assign(table)

    def review(self, table: Any, **reading: Any) -> Review:
        """The rows of `assign`, with their unseen levels and the shifts in the segments' shares."""
        return self.model.review(table, **reading)

    def write(self, folder: str | os.PathLike[str], *, rows: str = "csv") -> Path:
        """Write report.html, rows.csv, summary.json and model.covey, all or none; return the path of the report.

        With `rows="parquet"`, the rows go to rows.parquet.
        """
        folder, rows_file = Path(folder), rows_name(rows)
        check_folder(folder, self.files)
        with progress.stage("Drawing the report"):
            page = self._page(rows_file)
        with progress.stage("Writing the files"):
            write_folder(folder, self.findings, page, self.rows if self.findings.whole else [self.rows], rows_file)
        return folder / REPORT

    def _page(self, rows_file: str = "rows.csv") -> str:
        from covey.report.page import render  # Matplotlib is slow to load, and labels do not need it

        return render(self.findings, self.title, self.command, rows_file)

    def __repr__(self) -> str:
        return digest(self.findings, self.title)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        style = "width: 100%; height: 44rem; border: 0"
        return f'<iframe sandbox title="Report" style="{style}" srcdoc="{html.escape(self._page())}"></iframe>'

    def __covey_saved__(self) -> SegmentModel:
        return self.model


def analyze(
    table_or_path: Any,
    *,
    n_clusters: int | None = None,
    target: str | None = None,
    method: str = "kmeans",
    ids: Sequence[str] = (),
    ignore: Sequence[str] = (),
    numeric: Sequence[str] = (),
    categorical: Sequence[str] = (),
    log: Sequence[str] = (),
    no_log: Sequence[str] = (),
    no_cap: Sequence[str] = (),
    no_pool: Sequence[str] = (),
    fill: Mapping[str, float] | None = None,
    encoding: str = "auto",
    random_state: int = 0,
    stream: bool | None = None,
    client: Any = None,
    decimal: str | None = None,
    missing: Sequence[str] = (),
    text: Sequence[str] = (),
    header: bool | None = None,
    sheet: str | None = None,
) -> Analysis:
    """Prepare a table of mixed columns, test it for natural groups, and divide its rows into segments.

    Parameters
    ----------
    table_or_path : files as for `scan`, a scan, a pandas, Polars or Dask frame, or a 2-D array
    n_clusters : int or None
        None takes the number of natural groups or, without groups, the best number of stable slices.
    target : column name
        It is held out of the clustering, and compared across the segments.
    method : "kmeans", or a linkage such as "ward", "average" or "complete"
    ids, ignore, numeric, categorical : column names
        Roles, in place of those that the columns seem to have. Every column stays in the output rows.
    log, no_log, no_cap, no_pool : column names
        Take logarithms or do not, leave extreme values uncapped, and keep rare levels apart.
    fill : what a gap means, by column, as in {"claims": 0}
    encoding : "auto", "indicators" or "famd"
    random_state : int
    stream : bool or None
        Read the files in blocks and learn from a sample. None does so if the table would not fit in memory.
    client : as in `scan`
    decimal, missing, text, header, sheet : as in `read_table`. The model reads new files in the same way.
        `missing` applies to frames too.
    """
    named = {
        "target": target,
        "ids": ids,
        "ignore": ignore,
        "numeric": numeric,
        "categorical": categorical,
        "log": log,
        "no_log": no_log,
        "no_cap": no_cap,
        "no_pool": no_pool,
    }
    columns: dict[str, Any] = {argument: as_texts(names) for argument, names in named.items()}
    if len(columns["target"]) > 1:
        raise InputError("target must be one column.")
    choices = Choices(**columns, fill={str(name): value for name, value in (fill or {}).items()})
    settings = Settings(choices, n_clusters, method, encoding, random_state)
    reading = Reading.of(decimal, missing, text, header)
    read_options = {
        name: value for name, value in (vars(reading) | {"sheet": sheet}).items() if value not in (None, [])
    }

    table, files, named_as = table_or_path, list[Path](), list[str]()
    if are_paths(table):
        named_as = [
            Path(path).name or Path.cwd().name for path in (table if isinstance(table, list | tuple) else [table])
        ]
        with progress.stage("Reading the table"):
            table, reading, files = open_table(table, reading, sheet, stream=stream, client=client)
    else:
        for_files = read_options | {"missing": None, "stream": stream, "client": client}
        for name in (name for name, value in for_files.items() if value is not None):
            raise InputError(f"{name} is for reading a file, but the table is already in memory or scanned.")
    if is_stream := isinstance(table := streamed(table), Stream):
        files = list(table.files)
        reading = (
            replace(table.reading, missing=[*table.reading.missing, *reading.missing])
            if files and not named_as
            else reading
        )
    findings = find_structure(table if is_stream else as_frame(table), settings, reading)

    given = {"n_clusters": n_clusters, **vars(choices), "target": target, "method": method, "encoding": encoding}
    given = {name: value for name, value in given.items() if value and (name, value) not in _DEFAULTS}
    given |= read_options | ({"stream": True} if is_stream and named_as else {}) | {"random_state": random_state}
    source = "table" if not named_as else repr(named_as[0] if len(named_as) == 1 else named_as)
    command = f"covey.analyze({', '.join([source, *(f'{name}={value!r}' for name, value in given.items())])})"
    title = "the table" if named_as in ([], [str(STANDARD_INPUT)]) else listed(named_as, 2)
    return Analysis(findings, [file if file == STANDARD_INPUT else file.absolute() for file in files], title, command)


def _with_places(table: pl.DataFrame, placed: Placement) -> pl.DataFrame:
    scores = dict(zip(component_names(placed.scores.shape[1]), placed.scores.T, strict=True))
    results = {"cluster": placed.labels, "outlier": placed.fits_nothing, "margin": placed.margins, **scores}
    return with_results(table, results)
