"""`analyze` and its result."""

import html
import json
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import polars as pl

from covey import progress
from covey.compute.rows import Array
from covey.decomposition.notes import component_names
from covey.errors import InputError
from covey.estimator import require_count
from covey.findings.chain import Findings, find_structure
from covey.report.page import render
from covey.report.record import VERSION_KEY, record
from covey.report.terminal import digest
from covey.tables.frames import as_frame, with_results
from covey.tables.reading import read_table
from covey.tables.writing import replacing, require_other_file, write_csv

_FILES = ("report.html", "rows.csv", "summary.json")


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """The segments of a table. It prints as a short digest, and shows the whole report in a notebook."""

    findings: Findings
    source: Path | None  # the file that was read
    command: str  # how to get this result again

    @property
    def n_clusters(self) -> int:
        return self.findings.segmentation.n_clusters

    @property
    def labels(self) -> Array:
        """The segment of each row. Segment 0 is the largest."""
        return self.findings.segmentation.kmeans.labels_

    @property
    def rows(self) -> pl.DataFrame:
        """The table with each row's `cluster` and its scores on the first principal components."""
        scores = self.findings.scores
        by_name = dict(zip(component_names(scores.shape[1]), scores.T, strict=True))
        return with_results(self.findings.table, {"cluster": self.labels, **by_name})

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Write report.html, rows.csv and summary.json, all or none, and return the path of the report."""
        folder = Path(folder)
        check_folder(folder, self.source)
        with progress.stage("Drawing the report"):
            page = self._page()
        folder.mkdir(parents=True, exist_ok=True)
        with progress.stage("Writing the files"), ExitStack() as files:
            report, rows, summary = (files.enter_context(replacing(folder / name)) for name in _FILES)
            report.write_text(page, encoding="utf-8")
            write_csv(self.rows, rows)
            summary.write_text(json.dumps(record(self.findings), indent=2) + "\n", encoding="utf-8")
        return folder / _FILES[0]

    @property
    def _title(self) -> str:
        return "the table" if self.source is None else self.source.name

    def _page(self) -> str:
        return render(self.findings, self._title, self.command)

    def __repr__(self) -> str:
        return digest(self.findings, self._title)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        style = "width: 100%; height: 44rem; border: 0"
        return f'<iframe sandbox title="Report" style="{style}" srcdoc="{html.escape(self._page())}"></iframe>'


def analyze(
    table_or_path: Any,
    *,
    n_clusters: int | None = None,
    ids: Sequence[str] = (),
    ignore: Sequence[str] = (),
    numeric: Sequence[str] = (),
    random_state: int = 0,
) -> Analysis:
    """Prepare a table of mixed columns, find its main dimensions and divide its rows into segments.

    Parameters
    ----------
    table_or_path : a CSV or Parquet file, a pandas or Polars frame, or a 2-D array
    n_clusters : int or None
        None takes the number from 2 to 10 with the highest silhouette.
    ids, ignore : column names
        Identifiers, and other columns to keep out of the analysis. Both stay in the output rows.
    numeric : column names
        Amounts that would otherwise be taken for identifiers, codes or categories.
    random_state : int
    """
    given = {"ids": ids, "ignore": ignore, "numeric": numeric}
    choices = {role: [names] if isinstance(names, str) else list(names) for role, names in given.items()}
    if n_clusters is not None:
        n_clusters = require_count("n_clusters", n_clusters)
    if not isinstance(random_state, Integral) or random_state < 0:
        raise InputError(f"The seed must be a whole number from 0 up, not {random_state!r}.")
    source = Path(table_or_path).absolute() if isinstance(table_or_path, str | os.PathLike) else None
    table = as_frame(table_or_path if source is None else read_table(table_or_path))
    findings = find_structure(table, n_clusters=n_clusters, choices=choices, seed=int(random_state))

    options = {"n_clusters": n_clusters, **choices}
    arguments = ["table" if source is None else repr(source.name)]
    arguments += [f"{name}={value!r}" for name, value in options.items() if value]
    return Analysis(findings, source, f"covey.analyze({', '.join(arguments)}, random_state={random_state})")


def check_folder(folder: Path, source: Path | None) -> None:
    """Refuse a folder in which the analysis would replace anything but an earlier analysis."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"Cannot write into {folder}: it is a file, not a folder.")
    existing = [folder / name for name in _FILES if (folder / name).exists()]
    for path in existing:
        require_other_file(path, source)
    summary = folder / _FILES[-1]
    if existing and not (summary.is_file() and f'"{VERSION_KEY}"'.encode() in summary.read_bytes()):
        raise InputError(f"{existing[0]} exists and is not from an earlier analysis; choose another folder.")
