"""Columns that are kept in the names of folders, such as region=East, as Spark, Dask and PyArrow write them."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from covey.tables.large.listing import File

_MISSING = "__HIVE_DEFAULT_PARTITION__"


def folder_columns(files: Sequence[File], own_names: Collection[str]) -> pl.DataFrame:
    """A row for each file, from the folders below the one that all are in. Whole numbers are integers."""
    top = Path(os.path.commonpath([file.path.parent for file in files]))
    pairs = [
        dict(unquote(part).split("=", 1) for part in file.path.parent.relative_to(top).parts if "=" in part[1:])
        for file in files
    ]
    columns = []
    for name in dict.fromkeys(name for own in pairs for name in own if name not in own_names):
        cells = [None if (cell := own.get(name, _MISSING)) == _MISSING else cell for own in pairs]
        are_whole = all(re.fullmatch(r"-?(0|[1-9][0-9]{0,17})", cell) for cell in cells if cell is not None)
        columns.append(pl.Series(name, cells, pl.String).cast(pl.Int64 if are_whole else pl.String))
    return pl.DataFrame(columns)


def repeated(row: pl.DataFrame, name: str, count: int) -> pl.Series:
    return row.get_column(name).new_from_index(0, count)
