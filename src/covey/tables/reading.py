"""Reading a table from a local CSV, TSV or Parquet file."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path

import charset_normalizer
import polars as pl

from covey.errors import InputError, TotalsError
from covey.tables.cells import Conventions, decimal_mark, plain_number_types, typed_columns
from covey.tables.layout import Layout, find_layout, parse_cells

# In order of preference. The few accents and signs in a table of numbers are too little to rank encodings by:
# the library's own ranking can put Windows-1252 above valid UTF-8.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: str | os.PathLike[str],
    *,
    decimal: str | None = None,
    missing: Sequence[str] = (),
    text: Sequence[str] = (),
    header: bool | None = None,
) -> pl.DataFrame:
    """Read a CSV, TSV or Parquet file, or raise `InputError` with the reason why it cannot be read safely.

    `decimal` is the decimal mark, "." or ",". `missing` lists more words that mean a missing value. `text` names
    columns to keep as text. `header` says whether the file has column names. Only `text` applies to Parquet.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', not {decimal!r}.")
    path = Path(path)
    missing = [missing] if isinstance(missing, str) else missing
    text = [text] if isinstance(text, str) else text
    try:
        content = path.read_bytes()
    except OSError as error:
        reason = "it is a folder, not a file" if path.is_dir() else str(error.strerror).lower()
        raise InputError(f"Cannot read {path}: {reason}.") from error
    if content.startswith(_WORKBOOK_MARKS):
        raise InputError(f"{path} is an Excel workbook or a ZIP archive; save the table as CSV and use that file.")

    if path.suffix.lower() == ".parquet" or content[:4] == content[-4:] == b"PAR1":
        if decimal or missing or header is not None:
            raise InputError("--decimal, --missing and --header are for CSV files; a Parquet file has its own types.")
        table = _read_parquet(content, path, text)
    else:
        content = _as_utf8(content, path)
        layout = find_layout(content, header)
        _check_names(text, layout.names)
        decimal = decimal or decimal_mark(layout.sample, layout.separator)
        table = _read_csv(content, layout, Conventions(decimal, [word.strip() for word in missing], frozenset(text)))
    if table.is_empty():
        raise InputError(f"{path} has no data rows.")
    return table


def _read_parquet(content: bytes, path: Path, text: Sequence[str]) -> pl.DataFrame:
    try:
        table = pl.read_parquet(content)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{path} is cut short, damaged or not a Parquet file; export or copy it again.") from error
    _check_names(text, table.columns)
    try:
        return pl.DataFrame([column.cast(pl.String) if column.name in text else column for column in table])
    except pl.exceptions.PolarsError as error:
        raise InputError("--text names a Parquet column whose type has no text form.") from error


def _as_utf8(content: bytes, path: Path) -> bytes:
    # ASCII is UTF-8 already, and decoding and encoding a large file takes as long as parsing it.
    if not content.isascii():
        matches = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
        match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        if match is None:
            raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8.")
        content = str(match).encode()
    start = content[:4096]
    if sum(byte < 9 or 13 < byte < 27 for byte in start) > len(start) / 20:
        raise InputError(f"{path} holds binary data, not a table; save the table as CSV in UTF-8 or as Parquet.")
    return content


def _read_csv(content: bytes, layout: Layout, conventions: Conventions) -> pl.DataFrame:
    types = plain_number_types(content, layout.sample, layout.names, conventions)
    columns = typed_columns(parse_cells(content, layout, types), conventions)
    table = pl.DataFrame(columns)
    _check_no_totals(table)
    return table


def _check_no_totals(table: pl.DataFrame) -> None:
    """A row of totals would pass for the most extreme row of the table."""
    if table.height < 3 or not any(re.match(r"(grand )?(totals?|sum)\b", str(cell).lower()) for cell in table.row(-1)):
        return
    numbers = [column.alias("").cast(pl.Float64) for column in table if column.dtype.is_numeric()]
    if any(column[-1] and math.isclose(column[-1], column[:-1].sum(), rel_tol=1e-3) for column in numbers):
        raise TotalsError(f"Row {table.height} holds the totals of the rows above it; delete it from the file.", table)


def _check_names(text: Sequence[str], names: Sequence[str]) -> None:
    if unknown := sorted(set(text) - set(names)):
        raise InputError(f"--text names the column {unknown[0]!r}, which the table does not have.")
