"""Reading a table from a CSV, TSV, Excel or Parquet file."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import IO, Any, Literal, Self

import polars as pl

from covey.errors import InputError, TotalsError
from covey.tables.cells import MOST_FOR_A_FRACTION, Conventions
from covey.tables.columns import RawTable, typed_columns
from covey.tables.delimited import DelimitedFile
from covey.tables.limits import estimated_cells, require_few_columns, require_room_for_cells
from covey.tables.sources import Source, opened
from covey.tables.workbook_checks import WORKBOOK_MARKS
from covey.text import as_texts


@dataclass(frozen=True)
class Reading:
    """The options of `read_table` that describe a kind of file, not one file."""

    decimal: str | None
    missing: list[str]
    text: list[str]
    header: bool | None
    found_decimal: str | None = None  # if it was the comma, which nothing but a file's own rows would suggest
    fractions: list[str] = field(default_factory=list)  # a workbook's columns that may be shown as percentages

    def __post_init__(self) -> None:
        if not {self.decimal, self.found_decimal} <= {None, ".", ","}:
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")

    @classmethod
    def of(cls, decimal: str | None = None, missing: Any = (), text: Any = (), header: bool | None = None) -> Self:
        return cls(decimal, [word.strip() for word in as_texts(missing)], as_texts(text), header)

    def after(self, usual: Reading | None) -> tuple[Conventions, bool | None]:
        """With whether there is a header. The `usual` options of an earlier file hold where these say nothing."""
        usual = usual or self
        missing, text = [*self.missing, *usual.missing], frozenset([*self.text, *usual.text])
        decimal, fractions = self.decimal or usual.decimal, frozenset(usual.fractions)
        conventions = Conventions(decimal, missing, text, usual.found_decimal, fractions)
        return conventions, usual.header if self.header is None else self.header

    def having_found(self, decimal: str | None) -> Self:
        return replace(self, found_decimal="," if decimal == "," else None)


def read_table(
    path: str | os.PathLike[str] | IO[bytes],
    *,
    decimal: str | None = None,
    missing: Sequence[str] = (),
    text: Sequence[str] = (),
    header: bool | None = None,
    sheet: str | None = None,
) -> pl.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file, or raise `InputError` with the reason why it cannot be read safely.

    `path` may also be "-" for standard input, or a file opened as binary. `decimal` is the decimal mark, "." or ",".
    `missing` lists more words that mean a missing value. `text` names columns to keep as text. `header` says whether
    the file has column names. `sheet` names a sheet of a workbook. Only `text` applies to Parquet.
    """
    return read_as(path, Reading.of(decimal, missing, text, header), sheet)[0]


def read_as(
    path: str | os.PathLike[str] | IO[bytes], given: Reading, sheet: str | None, usual: Reading | None = None
) -> tuple[pl.DataFrame, Reading]:
    """The table, and how it was read. The `usual` options of an earlier file hold where `given` says nothing."""
    text, (conventions, header) = given.text, given.after(usual)
    with opened(path) as source:
        if (kind := kind_of(source, given, sheet)) == "workbook":
            from covey.tables.workbook import workbook_table  # Only workbooks pay for loading fastexcel.

            table = _typed(workbook_table(source, sheet, header, conventions), text)
            given = replace(given, fractions=[column.name for column in table if _holds_fractions(column)])
        elif kind == "parquet":
            table = _read_parquet(source, text)
        else:
            raw = DelimitedFile(source, header, conventions).table
            require_room_for_cells(estimated_cells(source), source.name)
            table = _typed(raw, text)
            given = given.having_found(raw.conventions.decimal)
    if table.is_empty():
        raise InputError(f"{source.name} has no data rows.")
    return table, given


def kind_of(source: Source, given: Reading, sheet: str | None) -> Literal["workbook", "parquet", "text"]:
    """By the file's first bytes. Options that are for another kind are refused."""
    start = source.file.read(8)
    source.file.seek(0)
    if start.startswith(WORKBOOK_MARKS):
        return "workbook"
    if sheet is not None:
        raise InputError(f"--sheet is for workbooks, and {source.name} is not one.")
    if not (source.name.lower().endswith(".parquet") or re.match(b"PAR1[\x00-\x08\x0e-\x1f]", start)):
        return "text"
    if given.decimal or given.missing or given.header is not None:
        raise InputError("--decimal, --missing and --header do not apply to Parquet, which has its own types.")
    return "parquet"


def damaged(name: str, kind: str) -> InputError:
    return InputError(f"{name} is cut short, damaged or not a {kind} file; export or copy it again.")


def _read_parquet(source: Source, text: Sequence[str]) -> pl.DataFrame:
    try:
        unread = pl.scan_parquet(source.file)
        require_few_columns(n_columns := len(unread.collect_schema()), source.name)
        require_room_for_cells(n_columns * unread.select(pl.len()).collect().item(), source.name)
        table = unread.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise damaged(source.name, "Parquet") from error
    check_names(text, table.columns)
    try:
        return pl.DataFrame([column.cast(pl.String) if column.name in text else column for column in table])
    except pl.exceptions.PolarsError as error:
        raise InputError("--text names a Parquet column whose type has no text form.") from error


def _typed(raw: RawTable, text: Sequence[str]) -> pl.DataFrame:
    check_names(text, raw.layout.names)
    table = pl.DataFrame(typed_columns(raw))
    check_no_totals(table, table.height)
    return table


def _holds_fractions(column: pl.Series) -> bool:
    return column.dtype == pl.Float64 and not (column.alias("").abs() > MOST_FOR_A_FRACTION).any()


def may_be_totals(row: Sequence[object]) -> bool:
    return any(re.match(r"(grand )?(totals?|sum)\b", str(cell).lower()) for cell in row)


def check_no_totals(table: pl.DataFrame, n_rows: int) -> None:
    """A row of totals would pass for the most extreme row of the table. The rows above it may be given as sums."""
    if n_rows < 3 or not may_be_totals(table.row(-1)):
        return
    numbers = [column.alias("").cast(pl.Float64) for column in table if column.dtype.is_numeric()]
    if any(column[-1] and math.isclose(column[-1], column[:-1].sum(), rel_tol=1e-3) for column in numbers):
        raise TotalsError(f"Row {n_rows} holds the totals of the rows above it; delete it from the file.", table)


def check_names(text: Sequence[str], names: Sequence[str]) -> None:
    if unknown := sorted(set(text) - set(names)):
        raise InputError(f"--text names the column {unknown[0]!r}, which the table does not have.")
