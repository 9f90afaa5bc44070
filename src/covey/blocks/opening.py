"""The table in some files: in memory if it fits there with room to work, and otherwise as a stream."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from covey.blocks.files import common_kind, scan_as
from covey.blocks.stream import Stream
from covey.compute.memory import free_bytes
from covey.errors import InputError
from covey.tables.large.listing import File, Paths, list_files
from covey.tables.limits import estimated_cells
from covey.tables.reading import Reading, read_as
from covey.tables.sources import STANDARD_INPUT

_SHARE_OF_MEMORY = 1 / 4
_MOST_PACKED = 1000  # times, for a Parquet file


class Opened(NamedTuple):
    table: Any  # a frame, an array or a stream
    reading: Reading
    files: list[Path]


def are_paths(value: Any) -> bool:
    paths = value if isinstance(value, list | tuple) and value else [value]
    return all(isinstance(path, str | os.PathLike) for path in paths)


def open_table(
    paths: Paths,
    given: Reading,
    sheet: str | None,
    usual: Reading | None = None,
    *,
    stream: bool | None = None,
    client: Any = None,
) -> Opened:
    """`stream` settles the choice; so does a `client`, whose workers read the files."""
    if client is not None and stream is False:
        raise InputError("Workers read a table in blocks, so they cannot be used with --no-stream.")
    stream, found = True if client is not None else stream, list_files(paths)
    if STANDARD_INPUT in found and (stream or len(found) > 1):
        raise InputError("Standard input can be read only once, so it must be the only table, and fit in memory.")
    if found == [STANDARD_INPUT] or not (stream or len(found) > 1 or found[0].is_file()):
        return Opened(*read_as(found[0], given, sheet, usual), found)
    files = [File.at(path) for path in found]
    kind = common_kind(files, given, sheet)
    if stream is None:
        stream = not _fits(files, kind, given)
    if not stream and len(files) == 1 and kind != "npy":
        return Opened(*read_as(found[0], given, sheet, usual), found)
    scanned, reading = scan_as(found, given, sheet, usual, client=client)
    return Opened(scanned if stream else scanned.collect(), reading, found)


def _fits(files: list[File], kind: str, given: Reading) -> bool:
    room, n_bytes = _SHARE_OF_MEMORY * free_bytes(), sum(file.n_bytes for file in files)
    if n_bytes * _MOST_PACKED < room or (kind == "workbook" and len(files) == 1):
        return True
    if kind in ("npy", "parquet"):
        scanned: Stream = scan_as([file.path for file in files], given, None)[0]
        n_cells = scanned.shape[0] * scanned.shape[1]
    elif kind == "text":
        with files[0].opened() as source:
            n_cells = estimated_cells(source) * n_bytes // files[0].n_bytes
    else:
        n_cells = n_bytes // 4
    return max(n_bytes, 8 * n_cells) < room
