"""`analyze` and its result."""

import html
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from covey import progress
from covey.compute.rows import Array
from covey.decomposition.notes import component_names
from covey.errors import InputError
from covey.findings.chain import Findings, find_structure
from covey.findings.model import SegmentModel
from covey.findings.review import Review
from covey.findings.settings import Settings
from covey.report.folder import REPORT, check_folder, write_folder
from covey.report.terminal import digest
from covey.tables.choices import Choices
from covey.tables.frames import as_frame, with_results
from covey.tables.reading import Reading, read_as
from covey.tables.sources import STANDARD_INPUT
from covey.text import as_texts
from covey.validation.choice import Verdict

_DEFAULTS = [("method", "kmeans"), ("encoding", "auto")]


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """The segments of a table. It prints as a short digest, and shows the whole report in a notebook."""

    findings: Findings
    source: Path | None  # the file that was read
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
        """The segment of each row. Segment 0 is the largest."""
        return self.findings.placed.labels

    @property
    def model(self) -> SegmentModel:
        """What it takes to assign new rows, without the table. `covey.save` of an analysis saves this."""
        return self.findings.model

    @property
    def rows(self) -> pl.DataFrame:
        """The table with each row's `cluster`, `outlier`, `margin` and scores on the first dimensions."""
        placed = self.findings.placed
        scores = dict(zip(component_names(placed.scores.shape[1]), placed.scores.T, strict=True))
        results = {"cluster": self.labels, "outlier": placed.fits_nothing, "margin": placed.margins, **scores}
        return with_results(self.findings.table, results)

    def assign(self, table: Any) -> pl.DataFrame:
        """A frame or file of new rows, with each one's `cluster`, `margin` and `fits_nothing`."""
        return self.model.assign(table)

    def review(self, table: Any, **reading: Any) -> Review:
        """The rows of `assign`, with their unseen levels and the shifts in the segments' shares."""
        return self.model.review(table, **reading)

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Write report.html, rows.csv, summary.json and model.covey, all or none; return the path of the report."""
        folder = Path(folder)
        check_folder(folder, self.source)
        with progress.stage("Drawing the report"):
            page = self._page()
        with progress.stage("Writing the files"):
            write_folder(folder, self.findings, page, self.rows)
        return folder / REPORT

    @property
    def _title(self) -> str:
        return "the table" if self.source is None or self.source == STANDARD_INPUT else self.source.name

    def _page(self) -> str:
        from covey.report.page import render  # Matplotlib is slow to load, and labels do not need it

        return render(self.findings, self._title, self.command)

    def __repr__(self) -> str:
        return digest(self.findings, self._title)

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
    decimal: str | None = None,
    missing: Sequence[str] = (),
    text: Sequence[str] = (),
    header: bool | None = None,
    sheet: str | None = None,
) -> Analysis:
    """Prepare a table of mixed columns, test it for natural groups, and divide its rows into segments.

    Parameters
    ----------
    table_or_path : the path of a file that `read_table` takes, a pandas or Polars frame, or a 2-D array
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

    source = None
    if isinstance(table_or_path, str | os.PathLike):
        source = STANDARD_INPUT if Path(table_or_path) == STANDARD_INPUT else Path(table_or_path).absolute()
        with progress.stage("Reading the table"):
            table_or_path, reading = read_as(table_or_path, reading, sheet)
    elif for_files := [name for name in read_options if name != "missing"]:
        raise InputError(f"{for_files[0]} is for reading a file, but the table is already in memory.")
    findings = find_structure(as_frame(table_or_path), settings, reading)

    given = {"n_clusters": n_clusters, **vars(choices), "target": target, "method": method, "encoding": encoding}
    given = {name: value for name, value in given.items() if value and (name, value) not in _DEFAULTS}
    arguments = [f"{name}={value!r}" for name, value in (given | read_options | {"random_state": random_state}).items()]
    table = "table" if source is None else repr(source.name)
    return Analysis(findings, source, f"covey.analyze({', '.join([table, *arguments])})")
