"""The largest tables that are read. Parsers end the process when memory runs out, so these checks come first."""

import os

from covey.compute.memory import require_room
from covey.errors import TooLargeError
from covey.tables.sources import Source

MOST_COLUMNS = 1_000_000
MOST_ROW_BYTES = 32_000_000
_START_BYTES = 1 << 16


def require_few_columns(count: int, name: str) -> None:
    if count > MOST_COLUMNS:
        raise TooLargeError(f"{name} has {count:,} columns, and the limit is {MOST_COLUMNS:,}.")


def too_long_a_row(name: str) -> TooLargeError:
    return TooLargeError(
        f"{name} has a row of over {MOST_ROW_BYTES / 1e6:.0f} MB, which is the limit, "
        "or a quotation mark that is never closed."
    )


def require_room_for_cells(n_cells: int, name: str) -> None:
    require_room(n_cells, f"The table in {name}", "; `covey analyze` and `covey.scan` can read it in blocks")


def estimated_cells(source: Source) -> int:
    """Of a text file, by its start."""
    n_bytes = source.file.seek(0, os.SEEK_END)
    source.file.seek(0)
    start = source.file.read(_START_BYTES)
    return n_bytes * sum(map(start.count, b",;\t|\n")) // len(start)
