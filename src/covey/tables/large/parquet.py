"""Parquet files. PyArrow reads them, since Polars holds a whole row group however few of its rows are wanted."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetFile, read_metadata

from covey.errors import InputError
from covey.tables.large.folders import folder_columns, repeated
from covey.tables.large.listing import Contents, File, require_same_columns
from covey.tables.limits import require_few_columns
from covey.tables.reading import check_names, damaged

_is_unnamed_index = re.compile(r"__index_level_\d+__|__null_dask_index__").fullmatch
_TEXT_BYTES = 32
_BUFFER_BYTES = 2**18  # for each column


@dataclass(frozen=True)
class _Run:
    file: File
    groups: range
    schema: pl.Schema
    folder: pl.DataFrame  # the columns that the file's folder gives
    n_rows: int
    part_rows: int

    def __call__(self) -> Iterator[pl.DataFrame]:
        with self.file.opened(), _reading(self.file):
            options = {"metadata": _metadata(self.file), "pre_buffer": False, "buffer_size": _BUFFER_BYTES}
            with ParquetFile(self.file.path, **options) as reader:
                own = [name for name in self.schema if name not in self.folder.schema]
                n_read = 0
                for batch in reader.iter_batches(self.part_rows, self.groups, own):
                    batch.validate(full=True)  # Polars trusts that text is UTF-8
                    part, n_read = pl.DataFrame(batch), n_read + len(batch)
                    yield part if part.schema == self.schema else self._conformed(part, len(batch))
        if n_read != self.n_rows:
            raise damaged(self.file.name, "Parquet")

    def _conformed(self, part: pl.DataFrame, n_rows: int) -> pl.DataFrame:
        def column(name: str) -> pl.Series:
            return repeated(self.folder, name, n_rows) if name in self.folder.schema else part.get_column(name)

        return pl.DataFrame([column(name).alias("").cast(dtype).alias(name) for name, dtype in self.schema.items()])

    def narrowed(self, names: list[str]) -> _Run:
        return replace(self, schema=pl.Schema({name: self.schema[name] for name in names}))


def parquet_contents(files: Sequence[File], text: Sequence[str], part_bytes: int) -> tuple[list[Contents], pl.Schema]:
    schemas = list(map(_schema, files))
    for file, own in zip(files, schemas, strict=True):
        require_same_columns(own.names(), file.name, schemas[0].names(), files[0].name)
    schema = pl.Schema({name: _joint_type(name, files, [own[name] for own in schemas]) for name in schemas[0]})
    check_names(text, schema.names())
    schema |= dict.fromkeys(text, pl.String())
    folders = folder_columns(files, schema)
    schema |= folders.schema
    runs = [_runs(file, schema, folders.slice(place, 1), part_bytes) for place, file in enumerate(files)]
    return [Contents(file, list(own)) for file, own in zip(files, runs, strict=True)], schema


def _runs(file: File, schema: pl.Schema, folder: pl.DataFrame, part_bytes: int) -> Iterator[tuple[_Run, int]]:
    metadata = _metadata(file)
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    row_bytes = max(8 * len(schema), sum(group.total_byte_size for group in groups) / (metadata.num_rows or 1))
    row_bytes += _TEXT_BYTES * schema.dtypes().count(pl.String())  # a file stores a repeated text once
    part_rows, first, n_rows = max(1, int(part_bytes / row_bytes)), 0, 0
    for stop, group in enumerate(groups, 1):
        n_rows += group.num_rows
        if n_rows >= part_rows or stop == len(groups):
            evenly = math.ceil(n_rows / max(1, round(n_rows / part_rows)))
            yield _Run(file, range(first, stop), schema, folder, n_rows, evenly), n_rows
            first, n_rows = stop, 0


def _schema(file: File) -> pl.Schema:
    with file.opened() as source, _reading(file):
        metadata = _metadata(file)
        counts = [metadata.row_group(number).num_rows for number in range(metadata.num_row_groups)]
        if sum(counts) != metadata.num_rows or min(counts, default=0) < 0:
            raise damaged(file.name, "Parquet")
        require_few_columns(metadata.num_columns, file.name)
        return pl.Schema({n: t for n, t in pl.read_parquet_schema(source.file).items() if not _is_unnamed_index(n)})


def _joint_type(name: str, files: Sequence[File], dtypes: list[pl.DataType]) -> pl.DataType:
    """One that holds the values of every file, such as floats for integers and floats."""
    if len(set(dtypes)) == 1:
        return dtypes[0]
    # pandas stores a column without values as floats.
    filled = [(file, dtype) for file, dtype in zip(files, dtypes, strict=True) if not _is_empty(file, name)]
    joint = filled[0][1] if filled else pl.Null()
    for file, dtype in filled:
        if (wider := _wider(joint, dtype)) is None:
            raise InputError(f"Column {name!r} holds {dtype} in {file.name}, but {joint} in the files before it.")
        joint = wider
    return joint


def _wider(one: pl.DataType, other: pl.DataType) -> pl.DataType | None:
    if one == other or pl.Null in (one, other):
        return other if one == pl.Null else one
    if isinstance(one, pl.Datetime) and isinstance(other, pl.Datetime) and one.time_zone == other.time_zone:
        return max(one, other, key=lambda dtype: ("ms", "us", "ns").index(dtype.time_unit))
    if _is_text(one) and _is_text(other):
        return pl.String()
    if not (one.is_numeric() and other.is_numeric()):
        return None
    both = pl.concat([pl.DataFrame(schema={"cells": dtype}) for dtype in (one, other)], how="vertical_relaxed")
    return None if both.dtypes[0] == pl.Int128 else both.dtypes[0]


def _is_empty(file: File, name: str) -> bool:
    metadata = _metadata(file)
    places = [place for place in range(metadata.num_columns) if metadata.schema.column(place).path == name]
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    counts = [getattr(group.column(place).statistics, "null_count", None) or 0 for group in groups for place in places]
    return sum(counts) == metadata.num_rows


def _is_text(dtype: pl.DataType) -> bool:
    return dtype in (pl.String, pl.Categorical, pl.Enum)


@lru_cache(maxsize=16)
def _metadata(file: File) -> Any:
    """It grows with the file, so reading it for each run would take quadratic time."""
    return read_metadata(file.path)


@contextmanager
def _reading(file: File) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError):
            raise
        raise damaged(file.name, "Parquet") from error
