"""The table as a caller gives it: in files, scanned, or in memory."""

import multiprocessing
import os
import threading
from dataclasses import replace
from functools import cache
from typing import Any

import polars as pl

from covey import progress
from covey.blocks import Stream, streamed
from covey.blocks.opening import Opened, are_paths, open_table
from covey.errors import InputError
from covey.tables.reading import Reading

_FIRST_PROCESS = os.getpid()
_PATIENCE = 5  # seconds


def open_given(
    table: Any,
    given: Reading,
    sheet: str | None,
    usual: Reading | None = None,
    *,
    stream: bool | None = None,
    client: Any = None,
) -> Opened:
    """Files are opened as by `open_table`. Of the options, only `missing` applies to any other table."""
    may_be_fork = os.getpid() != _FIRST_PROCESS or multiprocessing.parent_process() is not None
    if may_be_fork and not _polars_answers(os.getpid()):
        raise RuntimeError("Polars cannot run in a fork of a process that used it; start workers with 'spawn'.")
    if are_paths(table):
        with progress.stage("Reading the table"):
            return open_table(table, given, sheet, usual, stream=stream, client=client)
    options = vars(given) | {"missing": None, "sheet": sheet, "stream": stream, "client": client}
    if for_files := [name for name, value in options.items() if value not in (None, [])]:
        raise InputError(f"{for_files[0]} is for reading a file, but the table is already in memory or scanned.")
    if isinstance(table := streamed(table), Stream) and table.files:
        reading = replace(table.reading, missing=[*table.reading.missing, *given.missing])
        return Opened(table, reading, list(table.files))
    return Opened(table, given, [])


@cache
def _polars_answers(process: int) -> bool:
    """A fork has Polars' pool but not its threads, and would wait for them for ever. Only a trial can tell."""
    trial = threading.Thread(target=pl.Series([2, 1, 3]).sort, daemon=True)
    trial.start()
    trial.join(_PATIENCE)
    return not trial.is_alive()
