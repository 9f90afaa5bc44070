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
from covey.blocks import Stream
from covey.blocks.opening import are_paths
from covey.compute.rows import Array
from covey.decomposition.notes import component_names
from covey.errors import InputError
from covey.findings.chain import Findings, find_structure
from covey.findings.given import open_given
from covey.findings.model import SegmentModel
from covey.findings.placement import Placement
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

_DEFAULTS = {"method": "kmeans", "encoding": "auto"}


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """The segments of a table. It prints as a short digest, and shows the whole report in a notebook.

    Attributes
    ----------
    files : those that were read, which `write` refuses to replace
    title : what the report calls the table
    command : the call that gives this result again
    """

    findings: Findings
    files: list[Path]
    title: str
    command: str

    @property
    def verdict(self) -> Verdict:
        """Whether the table has natural "groups", is a "continuum" with stable slices, or has "none" to rely on."""
        return self.model.verdict

    @property
    def n_clusters(self) -> int:
        """The number of segments. There are at least 2, whatever the verdict."""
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

    def assign(self, table: Any, **reading: Any) -> Any:
        """Give new rows their segments, and warn of levels that the analysis did not see.

        Parameters
        ----------
        table : files as for `scan`, a scan, a pandas, Polars or Dask frame, or a 2-D array
            It needs the columns that formed the segments, in any order. Others are kept.
        reading : any of the keywords `decimal`, `missing`, `text`, `header` and `sheet`, as in `read_table`
            What they leave open is read as the analysed file was. `missing` applies to frames too.

        Returns
        -------
        A Polars frame, or a scan for a scan or a Dask frame, with each row's `cluster`, `margin` and `fits_nothing`.
        """
        return self.model.assign(table, **reading)

    def review(self, table: Any, **reading: Any) -> Review:
        """Give new rows their segments, and report unseen levels, other units and shifts in the segments' shares.

        Parameters
        ----------
        table, reading : as in `assign`

        Returns
        -------
        Review
        """
        return self.model.review(table, **reading)

    def write(self, folder: str | os.PathLike[str], *, rows: str = "csv") -> Path:
        """Write report.html, rows.csv, summary.json and model.covey, all or none.

        Parameters
        ----------
        folder : path
            It is made if need be. The files of an earlier analysis are replaced; any other of these names is an error.
        rows : "csv" or "parquet"
            The format of the rows; with "parquet" they go to rows.parquet.

        Returns
        -------
        The path of the report.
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
        From 2 to 50. None takes the number of natural groups or, without groups, the best number of stable slices.
    target : column name
        It is held out of the clustering, and compared across the segments.
    method : "kmeans", "ward", "average", "complete", "single", "weighted", "centroid" or "median"
        It forms the segments. The verdict does not depend on it.
    ids, ignore, numeric, categorical : column names
        Roles, in place of those that the columns seem to have. Every column stays in the output rows, and the first
        of `ids` names rows in the report.
    log, no_log, no_cap, no_pool : column names
        Take logarithms or do not, leave extreme values uncapped, and keep rare levels apart.
    fill : what a gap means, by column, as in {"claims": 0}
    encoding : "auto", "indicators" or "famd"
        Rows are compared on z-scores beside 0/1 indicators, or on FAMD's leading dimensions. "auto" chooses.
    random_state : int
        The seed, which the report records.
    stream : bool or None
        Read the files in blocks and learn from a sample. None does so if they would take a quarter of free memory.
    client : as in `scan`
    decimal, missing, text, header, sheet : as in `read_table`. The model reads new files in the same way.
        `missing` applies to frames too.

    Returns
    -------
    Analysis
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
    if fill is not None and not hasattr(fill, "items"):
        raise InputError(f"fill must give a number for each column, as in {{'claims': 0}}, not {fill!r:.60}.")
    choices = Choices(**columns, fill={} if fill is None else {str(name): value for name, value in fill.items()})
    settings = Settings(choices, n_clusters, method, encoding, random_state)
    given = Reading.of(decimal, missing, text, header)
    table, reading, files = open_given(table_or_path, given, sheet, stream=stream, client=client)
    is_stream = isinstance(table, Stream)
    findings = find_structure(table if is_stream else as_frame(table), settings, reading)

    names = _file_names(table_or_path)
    options = {"n_clusters": n_clusters, **vars(choices), "target": target, "method": method, "encoding": encoding}
    # Figures from a sample differ from those of all rows, so the command must not leave that choice open.
    options |= vars(given) | {"sheet": sheet, "stream": True if is_stream and names else stream}
    title = "the table" if names in ([], [str(STANDARD_INPUT)]) else listed(names, 2)
    files = [file if file == STANDARD_INPUT else file.absolute() for file in files]
    return Analysis(findings, files, title, _command(names, options | {"random_state": random_state}))


def _file_names(table: Any) -> list[str]:
    """Without their folders, which a report that is passed on should not show."""
    paths = [] if not are_paths(table) else table if isinstance(table, list | tuple) else [table]
    return [Path(path).name or Path.cwd().name for path in paths]


def _command(names: list[str], options: dict[str, Any]) -> str:
    source = "table" if not names else repr(names[0] if len(names) == 1 else names)
    plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in options.items()}
    given = [f"{name}={value!r}" for name, value in plain.items() if value not in (None, [], {}, _DEFAULTS.get(name))]
    return f"covey.analyze({', '.join([source, *given])})"


def _with_places(table: pl.DataFrame, placed: Placement) -> pl.DataFrame:
    scores = dict(zip(component_names(placed.scores.shape[1]), placed.scores.T, strict=True))
    results = {"cluster": placed.labels, "outlier": placed.fits_nothing, "margin": placed.margins, **scores}
    return with_results(table, results)
