"""The table as a caller gives it: in files, scanned, or in memory."""

from dataclasses import replace
from typing import Any

from covey import progress
from covey.blocks import Stream, streamed
from covey.blocks.opening import Opened, are_paths, open_table
from covey.errors import InputError
from covey.tables.reading import Reading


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
