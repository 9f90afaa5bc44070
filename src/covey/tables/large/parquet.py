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
from covey.tables.large.listing import Contents, File, require_same_columns
from covey.tables.reading import check_names, damaged

_is_unnamed_index = re.compile(r"__index_level_\d+__|__null_dask_index__").fullmatch
_BUFFER_BYTES, _PAGE_BYTES = 2**18, 2**21  # for each column


@dataclass(frozen=True)
class _Run:
    file: File
    groups: range
    schema: pl.Schema
    part_rows: int
    n_bytes_held: int  # while it is open

    def __call__(self) -> Iterator[pl.DataFrame]:
        with self.file.opened(), _reading(self.file):
            options = {"metadata": _metadata(self.file), "pre_buffer": False, "buffer_size": _BUFFER_BYTES}
            with ParquetFile(self.file.path, **options) as reader:
                for batch in reader.iter_batches(self.part_rows, self.groups, self.schema.names()):
                    part = pl.DataFrame(batch)
                    yield part if part.schema == self.schema else _conformed(part, self.schema)

    def finer(self, times: int) -> "_Run":
        return replace(self, part_rows=-(-self.part_rows // times))

    def narrowed(self, names: list[str]) -> "_Run":
        return replace(self, schema=pl.Schema({name: self.schema[name] for name in names}))


def parquet_contents(files: Sequence[File], text: Sequence[str], part_bytes: int) -> tuple[list[Contents], pl.Schema]:
    schema = _schema(files[0])
    for file in files[1:]:
        schema = _joint_schema(schema, _schema(file), file.name, files[0].name)
    check_names(text, schema.names())
    schema |= dict.fromkeys(text, pl.String())
    return [Contents(file, list(_runs(file, schema, part_bytes))) for file in files], schema


def _runs(file: File, schema: pl.Schema, part_bytes: int) -> Iterator[tuple[_Run, int]]:
    metadata = _metadata(file)
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    row_bytes = max(8 * len(schema), sum(group.total_byte_size for group in groups) / (metadata.num_rows or 1))
    part_rows, first, n_rows = max(1, int(part_bytes / row_bytes)), 0, 0
    for stop, group in enumerate(groups, 1):
        n_rows += group.num_rows
        if n_rows >= part_rows or stop == len(groups):
            evenly = math.ceil(n_rows / max(1, round(n_rows / part_rows)))
            held = min(group.total_byte_size, _PAGE_BYTES * len(schema))
            yield _Run(file, range(first, stop), schema, evenly, held), n_rows
            first, n_rows = stop, 0


def _schema(file: File) -> pl.Schema:
    with file.opened() as source, _reading(file):
        _metadata(file)
        return pl.Schema({n: t for n, t in pl.read_parquet_schema(source.file).items() if not _is_unnamed_index(n)})


def _joint_schema(schema: pl.Schema, other: pl.Schema, name: str, first_name: str) -> pl.Schema:
    """Types of one kind, such as integers and floats, get one that holds both."""
    require_same_columns(other.names(), name, schema.names(), first_name)
    joint = pl.Schema(schema)
    for column, dtype in schema.items():
        if dtype == (own := other[column]):
            continue
        kinds = {_kind(dtype), _kind(own)} - {"Null"}
        try:
            both = [pl.DataFrame(schema={"cells": either}) for either in (dtype, own)]
            joint[column] = pl.String() if kinds == {"text"} else pl.concat(both, how="vertical_relaxed").dtypes[0]
        except pl.exceptions.PolarsError:
            kinds = {str(dtype), str(own)}
        if len(kinds) > 1:
            raise InputError(f"Column {column!r} holds {own} in {name}, but {dtype} in the files before it.")
    return joint


def _kind(dtype: pl.DataType) -> str:
    is_text = dtype in (pl.String, pl.Categorical, pl.Enum)
    return "text" if is_text else "numbers" if dtype.is_numeric() else str(dtype.base_type())


def _conformed(part: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame([part.get_column(name).alias("").cast(dtype).alias(name) for name, dtype in schema.items()])


@lru_cache(maxsize=16)
def _metadata(file: File) -> Any:
    """It grows with the file, so reading it for each run would take quadratic time."""
    return read_metadata(file.path)


@contextmanager
def _reading(file: File) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        if isinstance(error, MemoryError):
            raise
        raise damaged(file.name, "Parquet") from error
