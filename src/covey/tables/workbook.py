"""The table in a workbook: which sheet holds it, and where."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import polars as pl

from covey.errors import InputError
from covey.tables.cells import Conventions, decimal_mark, looks_numeric, mostly_numbers
from covey.tables.columns import RawTable, without_blank_rows
from covey.tables.footnotes import MOST_NOTE_LINES, count_note_rows
from covey.tables.layout import Record, find_layout, first_records
from covey.tables.sheets import Sheet, Workbook
from covey.tables.sources import Source
from covey.text import listed

_MOST_NAMES_SHOWN = 30


def workbook_table(source: Source, sheet_name: str | None, header: bool | None, conventions: Conventions) -> RawTable:
    workbook = Workbook(source)
    sheet = _only_table(workbook) if sheet_name is None else workbook.sheet(_sheet_called(sheet_name, workbook))
    first = _first_rows(sheet)
    if not first:
        raise InputError(f"Sheet {sheet.name!r} of {source.name} is empty; {_choice(workbook)}.")
    decimal = conventions.decimal or _decimal_mark(first)
    cells = workbook.with_decimal_commas(sheet) if decimal == "," else sheet.cells

    notes = count_note_rows(first, [_as_row(row) for row in cells.tail(MOST_NOTE_LINES).iter_rows()])
    cells = cells.head(cells.height - notes)
    layout = find_layout(first_records(_records(cells)), header, line_noun="The sheet's row")
    block = without_blank_rows(cells.slice(layout.header_end))
    block.columns = layout.names
    conventions = replace(conventions, decimal=decimal, fractions=frozenset())  # Here a percent sign is in a text.
    return RawTable(layout, conventions, lambda _: iter([block] if block.height else []))


def _sheet_called(name: str, workbook: Workbook) -> str:
    """Excel itself ignores case in the names of sheets."""
    alike = [other for other in workbook.sheet_names if other.strip().casefold() == str(name).strip().casefold()]
    if not alike:
        raise InputError(f"{workbook.name} has no sheet {name!r}; {_choice(workbook)}.")
    return name if name in alike else alike[0]


def _only_table(workbook: Workbook) -> Sheet:
    tables: list[Sheet] = []
    others: list[Sheet] = []
    for name in workbook.sheet_names:
        if (sheet := workbook.sheet(name)).is_visible and (rows := _first_rows(sheet)):
            (tables if _is_table(rows) else others).append(sheet)
        if len(tables) > 1:
            break
    if len(candidates := tables or others) == 1:
        return candidates[0]
    problem = "several sheets that may hold the table" if candidates else "no visible sheet with a table"
    raise InputError(f"{workbook.name} has {problem}; {_choice(workbook)}.")


def _choice(workbook: Workbook) -> str:
    return f"choose among {listed([repr(name) for name in workbook.sheet_names], _MOST_NAMES_SHOWN)} with --sheet"


def _is_table(rows: list[list[str]]) -> bool:
    """A cover or a sheet of notes is a column of text, or of labels that each have a text of their own."""
    columns = [cells for column in zip(*rows, strict=True) if len(cells := [cell for cell in column if cell]) > 1]
    if any(mostly_numbers(cells[len(cells) // 2 :]) and len(cells) > 2 for cells in columns):
        return True
    if len(columns) == 2:
        return any(len(set(cells)) < len(cells) for cells in columns)
    return len(columns) > 2


def _decimal_mark(rows: list[list[str]]) -> str | None:
    """Only numbers stored as text have a mark, and only one with a comma is sure to be stored so."""
    with_commas = [cell for cell in chain(*rows) if "," in cell and looks_numeric(cell)]
    return decimal_mark(with_commas) if with_commas else "."


def _first_rows(sheet: Sheet) -> list[list[str]]:
    return [row for _, row in first_records(_records(sheet.cells))]


def _records(cells: pl.DataFrame) -> Iterator[Record]:
    for number, values in enumerate(cells.iter_rows(), 1):
        if any(value and value.strip() for value in values):
            yield number, _as_row(values)


def _as_row(values: tuple[str | None, ...]) -> list[str]:
    return [value or "" for value in values]
