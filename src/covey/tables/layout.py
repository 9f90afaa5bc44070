"""Where the table lies in a text file: its separator, its column names and its rows."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from statistics import mode

import clevercsv
import polars as pl

from covey.errors import InputError
from covey.tables.cells import MISSING_AMONG_NUMBERS, NUMBER

_SAMPLE_ROWS = 100
_SAMPLE_CELLS = 100_000
_looks_numeric = re.compile(NUMBER).match


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    unnamed: frozenset[str]  # The names that were made up because the file gives none.
    header_end: int  # The number of lines above the first data row.
    sample: list[list[str]]  # The first data rows.


def find_layout(content: bytes, header: bool | None) -> Layout:
    """Find the separator and the header, below any title, notes or row of group names."""
    start = content[:20_000].decode(errors="ignore").replace("\0", "")
    if declared := re.match(r'"?sep=([,;\t|])', start):
        separator = declared[1]
    else:
        dialect = clevercsv.Sniffer().sniff(start, delimiters=[",", ";", "\t", "|"]) if start.strip() else None
        separator = (dialect and dialect.delimiter) or ","

    lines: list[int] = []
    rows: list[list[str]] = []
    for line, row in islice(_records(content, separator, skip=1 if declared else 0), _SAMPLE_ROWS):
        lines.append(line)
        rows.append([cell.strip() for cell in row])
        if len(rows) > 20 and len(rows) * len(row) > _SAMPLE_CELLS:
            break
    if not rows:
        raise InputError("The file is empty.")

    top, numeric = _top_row(rows, header)
    if header is None and _could_be_data(rows[top], numeric):
        raise InputError(
            f"Line {lines[top]} has numbers where the column names should be; "
            "pass --no-header if it is data, or --header if these are the names."
        )
    if header is False:
        names = [f"column_{position + 1}" for position in range(len(rows[top]))]
        return Layout(separator, names, frozenset(names), lines[top - 1] if top else int(bool(declared)), rows[top:])

    given, sample = rows[top], rows[top + 1 :]
    if len(given) > 1 and sample and not "".join(sample[0]).strip("-"):  # A rule of dashes under the names.
        top, sample = top + 1, sample[1:]
    # R's write.table leaves out the header cell above its row names.
    if len({row[0] for row in sample if len(row) == len(given) + 1 and row[-1]}) == len(sample) > 1:
        given = ["", *given]
    names = _distinct_names(given)
    unnamed = frozenset(name for name, cell in zip(names, given, strict=True) if not cell)
    return Layout(separator, names, unnamed, lines[top], sample)


def _top_row(rows: list[list[str]], header: bool | None) -> tuple[int, list[int]]:
    """The position of the table's first row, and those of the columns that hold numbers further down."""
    lower = rows[len(rows) // 2 :]
    width = mode(map(len, lower))
    columns = list(zip(*(row for row in lower if len(row) == width), strict=True))
    used = [position for position, cells in enumerate(columns) if any(cells)]
    numeric = [position for position in used if _mostly_numbers(columns[position])]
    rows = [row + [""] * (width - len(row)) for row in rows]

    def is_complete(row: list[str]) -> bool:
        return all(row[position] for position in used if position)

    def has_numbers(row: list[str]) -> bool:
        return any(_looks_numeric(row[position]) for position in numeric)

    # A full row of words above numbers is the header, whatever stands above it.
    for top, row in enumerate(rows):
        if is_complete(row):
            if header is not False and not has_numbers(row) and not _could_be_data(row, numeric) and numeric:
                return top, numeric
            break
    # Otherwise pass over only what cannot be data: lines without numbers that leave half of the columns empty.
    for top, row in enumerate(rows):
        if is_complete(row) or has_numbers(row) or sum(map(bool, row)) > len(used) / 2:
            return top, numeric
    return 0, numeric


def _mostly_numbers(cells: tuple[str, ...]) -> bool:
    values = [cell for cell in cells if cell.lower() not in MISSING_AMONG_NUMBERS]
    return sum(bool(_looks_numeric(cell)) for cell in values) > len(values) / 2


def _could_be_data(row: list[str], numeric: list[int]) -> bool:
    # An empty corner is the usual header of row names, not a missing number.
    cells = [row[position] for position in numeric if position < len(row) and (position or row[0])]
    if not cells or not all(_looks_numeric(cell) or cell.lower() in MISSING_AMONG_NUMBERS for cell in cells):
        return False
    # Runs of years, and pandas' default 0, 1, 2, are names although they are numbers.
    labels = [cell for cell in cells if cell]
    if len(labels) > 2 and re.fullmatch(r"0|(19|20)\d\d", labels[0]):
        return labels != [str(int(labels[0]) + step) for step in range(len(labels))]
    return True


def _distinct_names(given: list[str]) -> list[str]:
    reserved = set(given)
    copies: dict[str, int] = {}
    names = []
    for position, cell in enumerate(given):
        name = stem = cell or (f"column_{position + 1}" if position else "row_name")
        while name in copies or (name != cell and name in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        copies[name] = 1
        names.append(name)
    return names


def parse_cells(content: bytes, layout: Layout, types: Mapping[str, type[pl.DataType]]) -> list[pl.Series]:
    """The columns below the header: of the given types if all their cells allow it, otherwise as text."""
    as_text = dict.fromkeys(layout.names, pl.String)
    table = _parse_regular(content, layout, types)
    if table is None and types != as_text:
        table = _parse_regular(content, layout, as_text)
    if table is None:
        table = pl.read_csv(_regularised(content, layout), has_header=False, schema=as_text)
    return [column for column in table if column.name not in layout.unnamed or column.null_count() < table.height]


def _parse_regular(content: bytes, layout: Layout, types: Mapping[str, type[pl.DataType]]) -> pl.DataFrame | None:
    """Parse the file as it is, or return None if it has anything that Polars would reject or misread."""
    separator = layout.separator
    start = content[:1_000_000]
    if re.search(rb"\r[^\n]", start) or f'{separator} "'.encode() in start:
        return None
    try:
        table = pl.read_csv(
            content,
            has_header=False,
            schema=types,
            separator=separator,
            skip_lines=layout.header_end,
            null_values={name: "NA" for name, kind in types.items() if kind != pl.String} or None,
        )
    except pl.exceptions.PolarsError:
        return None
    if table.to_series(-1).has_nulls():
        # Polars pads short lines with nulls, so only a count of the separators shows that none is short.
        above = b"".join(islice(io.BytesIO(content), layout.header_end)).count(separator.encode())
        texts = [column for column in table if column.dtype == pl.String] if b'"' in content else []
        quoted = int(pl.concat(texts).alias("").str.count_matches(separator, literal=True).sum()) if texts else 0
        if content.count(separator.encode()) - above - quoted != table.height * (table.width - 1):
            return None
    blank = pl.repeat(True, table.height, eager=True)
    for column in sorted(table, key=pl.Series.null_count):
        cells = column.alias("")  # Polars takes a name such as * or ^a$ for a pattern.
        blank &= (cells.str.strip_chars().replace("", None) if cells.dtype == pl.String else cells).is_null()
        if not blank.any():
            return table
    # Once parsed as numbers, a row of NA, which is data, looks like a blank row, which is not.
    return table.filter(~blank) if set(types.values()) == {pl.String} else None


def _regularised(content: bytes, layout: Layout) -> bytes:
    """The data rows as strict CSV, checked line by line."""
    width = len(layout.names)
    needed = max((at + 1 for at, name in enumerate(layout.names) if name not in layout.unnamed), default=width)
    output = io.StringIO()
    writer = csv.writer(output)
    for line, row in _records(content, layout.separator, skip=layout.header_end):
        if len(row) < needed or any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"Line {line}, which starts with {row[0][:30]!r}, has {len(row)} field{'s' * (len(row) != 1)} where "
                f"the table has {width}; correct or delete it, and quote any text that contains {layout.separator!r}."
            )
        writer.writerow(row[:width] + [""] * (width - len(row)))
    return output.getvalue().encode()


def _records(content: bytes, separator: str, skip: int) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number of its last line."""
    lines = islice(io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline=""), skip, None)
    # Without strict, a quote that is never closed would swallow the rest of the file.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = skip
    try:
        for row in reader:
            line = skip + reader.line_num
            if any(cell.strip() for cell in row):
                yield line, row
    except csv.Error as error:
        raise InputError(
            f"Line {line + 1} has a quotation mark that is unclosed or misplaced, or an overlong field ({error})."
        ) from error
