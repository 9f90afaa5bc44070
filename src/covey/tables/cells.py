"""What the cells of a text file mean: numbers, text or nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import polars as pl

from covey.errors import InputError
from covey.tables.levels import clean_levels

MISSING_AMONG_NUMBERS = ["", "na", "n/a", "n.a.", "#n/a", "nan", "<na>", "null", "-", "--", "–", "—", ".", "?"]

_GAP = "[ '’\u00a0\u202f]"
_UNIT = "[$€£¥₹%]"


def _digits(point: str, comma: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:{comma}[0-9]{{2}})*{comma}[0-9]{{3}}|(?:(?:{comma}|{_GAP})[0-9]{{3}})+)"
    return rf"(?:(?:{grouped}|[0-9]+)(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"


def _dressed(digits: str) -> str:
    amount = rf"(?:{_UNIT}\s?)?{digits}(?:\s?{_UNIT})?"
    return rf"^(?:[-+−]?{amount}|{_UNIT}\s?[-−]{digits}|\({amount}\)|{_UNIT}\s?\({digits}\))$"


# These patterns mean the same to Python's and Polars' regular expressions.
_WITH_MARK = {".": _dressed(_digits(r"\.", ",")), ",": _dressed(_digits(",", r"\."))}
NUMBER = "|".join(_WITH_MARK.values())
_is_plain = re.compile(r"|NA|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?").fullmatch
_BATCH_CELLS = 1_000_000
_SCAN_BYTES = 1 << 16


@dataclass(frozen=True)
class Conventions:
    decimal: str | None  # None where neither the user nor the first rows settle it.
    missing: Sequence[str]
    text: frozenset[str]


def decimal_mark(sample: list[list[str]], separator: str) -> str | None:
    """The mark that most numbers in the first rows call for; 1.5 and 1,5 count, 1.234 and 1,234 do not."""
    cells = pl.Series([cell for row in sample for cell in row], dtype=pl.String)
    points, commas = (cells.str.contains(_WITH_MARK[mark]).sum() for mark in ".,")
    if points == commas:
        return "." if separator == "," else None
    return "." if points > commas else ","


def plain_number_types(
    content: bytes, sample: list[list[str]], names: list[str], conventions: Conventions
) -> dict[str, type[pl.DataType]]:
    """Numeric types for the columns that start with plain numbers, which spares them the slower rules below."""
    types: dict[str, type[pl.DataType]] = dict.fromkeys(names, pl.String)
    if any(re.search(r"\d", word) for word in conventions.missing):
        return types
    for name, cells in zip(names, zip_longest(*sample, fillvalue=""), strict=False):
        if name not in conventions.text and all(map(_is_plain, cells)):
            if any("." in cell for cell in cells):
                types[name] = pl.Float64 if conventions.decimal == "." else pl.String
            elif set(cells) - {"", "NA"}:
                types[name] = pl.Int64
    # Polars would parse a postcode such as 01234 further down as an integer.
    if pl.Int64 in types.values() and _may_have_leading_zero(content):
        return {name: pl.String if kind == pl.Int64 else kind for name, kind in types.items()}
    return types


def _may_have_leading_zero(content: bytes) -> bool:
    """Whether any field may start with 0 and another digit. A regular expression would outlast the parsing."""
    codes = np.frombuffer(content, np.uint8)
    for start in range(0, len(codes), _SCAN_BYTES):
        piece = codes[start : start + _SCAN_BYTES + 2]
        before, first, second = piece[:-2], piece[1:-1], piece[2:]
        # Line ends, tabs, spaces and quotes all come before the comma in ASCII.
        starts_field = (before <= ord(",")) | (before == ord(";")) | (before == ord("|"))
        if (starts_field & (first == ord("0")) & (second >= ord("0")) & (second <= ord("9"))).any():
            return True
    return False


def typed_columns(columns: list[pl.Series], conventions: Conventions) -> list[pl.Series]:
    """Turn each column of raw text into numbers or clean text."""
    raw = [column for column in columns if column.dtype == pl.String]
    typed = {column.name: without_nan(column) for column in columns if column.dtype != pl.String}
    # Columns are stacked, so that the cost of a query is paid per million cells, however wide the table.
    step = max(1, _BATCH_CELLS // max(1, len(columns[0]))) if columns else 1
    for start in range(0, len(raw), step):
        typed |= _typed_batch(raw[start : start + step], conventions)
    return [typed[column.name] for column in columns]


def without_nan(column: pl.Series) -> pl.Series:
    """A numeric column with null for NaN. A sum finds out faster than a search whether there is any."""
    total = column.sum()
    return column if total == total else column.alias("").fill_nan(None).alias(column.name)


def _typed_batch(columns: list[pl.Series], conventions: Conventions) -> dict[str, pl.Series]:
    height = len(columns[0])
    if not height:
        return {column.name: column for column in columns}
    cell = pl.col("cell")
    cells = (
        pl.DataFrame({"cell": pl.concat(columns, rechunk=True).alias("").str.strip_chars(" \t\r\n\0\u00a0\u3000")})
        .with_row_index("at")
        .with_columns(pl.when(~cell.is_in(["", *conventions.missing])).then(cell), column=pl.col("at") // height)
    )
    cells = _with_numbers(cells, conventions)
    number, is_word = pl.col("number"), pl.col("is_word")
    facts = cells.group_by("column").agg(
        numbers=number.count(),
        words=is_word.sum(),
        integers=pl.col("integer").count(),
        is_code=pl.col("is_code").any() & ~(number != number.floor()).any(),
        has_numbers=pl.col("is_dressed").any() | number.is_not_null().any(),
        units=pl.col("unit").drop_nulls().n_unique(),
        bare=(pl.col("unit").is_null() & (number != 0)).any(),
        percent=(pl.col("unit") == "%").any(),
    )

    typed, text_positions = {}, []
    floats, integers = cells["number"], cells["integer"]
    for position, numbers, words, whole, is_code, has_numbers, units, bare, percent in facts.sort("column").iter_rows():
        name, offset = columns[position].name, position * height
        if name in conventions.text or is_code:
            text_positions.append(position)
        elif words:
            if has_numbers:
                _check_is_text(name, cells.slice(offset, height), conventions)
            text_positions.append(position)
        elif units > 1 or (percent and bare):
            raise InputError(f"Column {name!r} mixes currencies, or percentages and plain numbers; use one unit in it.")
        else:
            typed[name] = (integers if 0 < whole == numbers else floats).slice(offset, height).alias(name)

    verbatim = [position for position in text_positions if columns[position].name in conventions.text]
    if text_positions:
        texts = clean_levels(cells.select("column", "cell").filter(pl.col("column").is_in(text_positions)))
        for order, position in enumerate(text_positions):
            source, at = (cells["cell"], position) if position in verbatim else (texts, order)
            typed[columns[position].name] = source.slice(at * height, height).alias(columns[position].name)
    return typed


def _with_numbers(cells: pl.DataFrame, conventions: Conventions) -> pl.DataFrame:
    """Add each cell's value as a number, and what else tells numeric columns from text."""
    cell, digits, number = pl.col("cell"), pl.col("digits"), pl.col("number")
    is_plain = cell.cast(pl.Float64, strict=False).is_not_null()
    if conventions.decimal != ".":
        is_plain &= ~cell.str.contains(".", literal=True)
    # Only the cells that are not plain numbers pay for the patterns.
    odd = cells.filter(~is_plain & cell.is_not_null())
    dressed = odd.filter(cell.str.contains(NUMBER))
    point, comma = (_undressed(cell, mark) for mark in ".,")
    either = pl.when(point.is_null() | comma.is_null() | (point == comma)).then(pl.coalesce(point, comma))
    dressed = dressed.select(
        "at", digits={".": point, ",": comma, None: either}[conventions.decimal], unit=cell.str.extract(_UNIT, 0)
    )
    blanks = odd.filter(cell.str.to_lowercase().is_in(MISSING_AMONG_NUMBERS))["at"]
    no_text = pl.repeat(None, cells.height, dtype=pl.String, eager=True)
    cells = cells.with_columns(
        digits=cells["cell"].clone().scatter(dressed["at"], dressed["digits"]) if dressed.height else cell,
        unit=no_text.scatter(dressed["at"], dressed["unit"]) if dressed.height else no_text,
        is_dressed=pl.repeat(False, cells.height, eager=True).scatter(dressed["at"], True),
        is_blank=pl.repeat(False, cells.height, eager=True).scatter(blanks, True),
    ).with_columns(number=digits.cast(pl.Float64, strict=False), integer=digits.cast(pl.Int64, strict=False))
    sentinels = pl.Series(conventions.missing, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls().to_list()
    is_present = number.is_not_nan() & ~number.is_in(sentinels)
    too_long = pl.col("integer").is_null() & (cell.str.len_bytes() > 18) & cell.str.contains("^[0-9]+$")
    return cells.with_columns(
        pl.when(is_present).then(number),
        pl.when(is_present).then(pl.col("integer")),
        is_word=cell.is_not_null() & number.is_null() & ~pl.col("is_blank"),
        is_code=cell.str.contains("^0[0-9]+$") | too_long,
    )


def _undressed(cell: pl.Expr, mark: str) -> pl.Expr:
    """The number in the form that Polars casts, or null if the cell is no number with this decimal mark."""
    digits = cell.str.replace("[(−]", "-").str.replace_all(f"[^-+0-9eE{mark}]", "").str.replace(",", ".", literal=True)
    return pl.when(cell.str.contains(_WITH_MARK[mark])).then(digits)


def _check_is_text(name: str, cells: pl.DataFrame, conventions: Conventions) -> None:
    """Refuse a column that has words but is mostly numbers, counting either cells or distinct values."""
    is_numeric = cells["number"].is_not_null() | cells["is_dressed"]
    numbers, words = cells["cell"].filter(is_numeric), cells["cell"].filter(cells["is_word"] & ~is_numeric)
    if len(numbers) < len(words) and numbers.n_unique() <= words.n_unique():
        return
    row = cells["is_word"].arg_true()[0]
    word = cells["cell"][row]
    if not is_numeric[row]:
        fix = "correct it, list it under --missing, or keep the column as text with --text"
        fix = f"delete the row if it is a second header; otherwise {fix}" if row == 0 else fix
        raise InputError(f"Column {name!r} holds numbers, but row {row + 1} has {word[:60]!r}; {fix}.")
    cause = f"does not fit the decimal mark {conventions.decimal!r}" if conventions.decimal else "has two readings"
    raise InputError(
        f"Column {name!r} has {word!r} in row {row + 1}, which {cause}; "
        "give the decimal mark with --decimal, or keep the column as text with --text."
    )
