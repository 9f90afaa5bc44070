"""The folder that an analysis is written to."""

import json
import os
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import polars as pl

from covey.errors import InputError
from covey.findings.chain import Findings
from covey.report.record import VERSION_KEY, record
from covey.storage import save
from covey.tables.writing import ROW_FORMATS, replacing_all, require_other_file, write_parts

REPORT, MODEL, SUMMARY = "report.html", "model.covey", "summary.json"
_ROWS = [f"rows{ending}" for ending in ROW_FORMATS]
_FILES = REPORT, *_ROWS, MODEL, SUMMARY


def rows_name(rows_format: str) -> str:
    if (name := f"rows.{rows_format}") not in _ROWS:
        raise InputError(f"The format of the rows must be 'csv' or 'parquet', not {rows_format!r}.")
    return name


def write_folder(folder: Path, findings: Findings, page: str, rows: Iterable[pl.DataFrame], rows_file: str) -> None:
    """All the files or none."""
    folder.mkdir(parents=True, exist_ok=True)
    names = REPORT, rows_file, MODEL, SUMMARY
    # An analysis writes its rows once, so a second format beside them is the user's own.
    outdated = [] if (folder / rows_file).exists() else [name for name in _ROWS if name != rows_file]
    with replacing_all([folder / name for name in names]) as (report_path, rows_path, model_path, summary_path):
        write_parts(rows, rows_path)  # first, so that a run that is killed meanwhile leaves no report
        report_path.write_text(page, encoding="utf-8")
        save(findings.model, model_path)
        summary_path.write_text(json.dumps(record(findings), indent=2, allow_nan=False) + "\n", encoding="utf-8")
    for name in outdated:
        (folder / name).unlink(missing_ok=True)


def check_folder(folder: Path, sources: Sequence[Path]) -> None:
    """Refuse a folder in which the analysis could not be written, or would replace anything but an earlier one."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"Cannot write into {folder}: it is a file, not a folder.")
    if not os.access(next(place for place in (folder, *folder.absolute().parents) if place.exists()), os.W_OK):
        raise InputError(f"Cannot write {folder}: permission denied.")
    existing = [folder / name for name in _FILES if (folder / name).exists()]
    for path, source in product(existing, sources):
        require_other_file(path, source)
    if existing and not _holds_analysis(folder):
        raise InputError(f"{existing[0]} exists and is not from an earlier analysis; choose another folder.")


def check_not_part_of_analysis(path: Path) -> None:
    if path.name in _FILES and _holds_analysis(path.parent):
        raise InputError(f"{path} belongs to an analysis; write the result somewhere else.")


def _holds_analysis(folder: Path) -> bool:
    return (folder / SUMMARY).is_file() and f'"{VERSION_KEY}"'.encode() in (folder / SUMMARY).read_bytes()
