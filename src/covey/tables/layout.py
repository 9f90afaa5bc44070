"""Where the table lies among the rows of a text file or a sheet: its header, its column names and its first rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from statistics import mode

from covey.errors import InputError
from covey.tables.cells import MISSING_AMONG_NUMBERS, looks_numeric, mostly_numbers
from covey.tables.headers import distinct_names, read_header

_SAMPLE_ROWS = 100
_SAMPLE_CELLS = 100_000

Record = tuple[int, list[str]]  # A row that is not blank, after the number of its last line.


@dataclass(frozen=True)
class Layout:
    names: list[str]
    unnamed: frozenset[str]  # The names that were made up because the file gives none.
    header_end: int  # The number of lines above the first data row.
    sample: list[list[str]]  # The first data rows.


def first_records(records: Iterable[Record]) -> list[Record]:
    """As many as it takes to see the layout, without the spaces around cells."""
    first = []
    for line, row in islice(records, _SAMPLE_ROWS):
        first.append((line, [cell.strip() for cell in row]))
        if len(first) > 20 and len(first) * len(row) > _SAMPLE_CELLS:
            break
    return first


def find_layout(records: list[Record], header: bool | None, line_noun: str = "Line") -> Layout:
    """Find the header, below any title or notes."""
    lines, rows = [line for line, _ in records], [row for _, row in records]
    top, numeric, corner = _top_row(rows, header)
    if header is None and _could_be_data(rows[top], numeric, corner):
        raise InputError(
            f"{line_noun} {lines[top]} has numbers where the column names should be; "
            "pass --no-header if it is data, or --header if these are the names."
        )
    # A column can be empty in the rows that showed the corner, and still belong to the table.
    corner = min(corner, *(_first_filled(row) for row in rows[top:]))
    if header is False:
        names = distinct_names([""] * len(rows[top]), corner, corner_name="column_1")
        return Layout(names, frozenset(names), lines[top - 1] if top else 0, rows[top:])

    above = rows[top - 1] if top and lines[top - 1] == lines[top] - 1 else []
    given, depth = read_header(above, rows[top:], numeric, corner)
    sample = rows[top + depth :]
    # R's write.table leaves out the header cell above its row names.
    if len({row[0] for row in sample if len(row) == len(given) + 1 and row[-1]}) == len(sample) > 1:
        given = ["", *given]
    names = distinct_names(given, corner, corner_name="row_name")
    unnamed = frozenset(name for name, cell in zip(names, given, strict=True) if not cell)
    return Layout(names, unnamed, lines[top + depth - 1], sample)


def _first_filled(row: list[str]) -> int:
    return next(position for position, cell in enumerate(row) if cell)


def _top_row(rows: list[list[str]], header: bool | None) -> tuple[int, list[int], int]:
    """The positions of the table's first row, of the columns that hold numbers further down, and of the first one."""
    lower = rows[len(rows) // 2 :]
    width = mode(map(len, lower))
    columns = list(zip(*(row for row in lower if len(row) == width), strict=True))
    used = [position for position, cells in enumerate(columns) if any(cells)]
    numeric = [position for position in used if mostly_numbers(columns[position])]
    rows = [row + [""] * (width - len(row)) for row in rows]
    corner = used[0]

    def is_complete(row: list[str]) -> bool:
        return all(row[position] for position in used[1:] or used)

    def has_numbers(row: list[str]) -> bool:
        return any(looks_numeric(row[position]) for position in numeric)

    # A full row of words above numbers is the header, whatever stands above it.
    for top, row in enumerate(rows):
        if is_complete(row):
            if header is not False and not has_numbers(row) and not _could_be_data(row, numeric, corner) and numeric:
                return top, numeric, corner
            break
    # Otherwise pass over only what cannot be data: lines without numbers that leave half of the columns empty.
    for top, row in enumerate(rows):
        if is_complete(row) or has_numbers(row) or sum(map(bool, row)) > len(used) / 2:
            return top, numeric, corner
    return 0, numeric, corner


def _could_be_data(row: list[str], numeric: list[int], corner: int) -> bool:
    # An empty corner is the usual header of row names, not a missing number.
    cells = [row[position] for position in numeric if position < len(row) and (position != corner or row[corner])]
    if not cells or not all(looks_numeric(cell) or cell.lower() in MISSING_AMONG_NUMBERS for cell in cells):
        return False
    # Runs of years, and pandas' default 0, 1, 2, are names although they are numbers.
    labels = [cell for cell in cells if cell]
    if len(labels) > 2 and re.fullmatch(r"0|(19|20)\d\d", labels[0]):
        return labels != [str(int(labels[0]) + step) for step in range(len(labels))]
    return True
