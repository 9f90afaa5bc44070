"""What a cell of a text file or a sheet means: numbers, text or nothing."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from covey.errors import InputError
from covey.tables.levels import half_width

MISSING_AMONG_NUMBERS = [
    *("", "na", "n/a", "n.a.", "nan", "<na>", "null", "-", "--", "–", "—", ".", "?"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
]
MOST_FOR_A_FRACTION = 2  # 200%

_GAP = "[ '’\u00a0\u202f]"
_UNIT = "[$€£¥₹%]"
_CURRENCY = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN"
# Without words for time, since "1 year" and "6 months" are usually levels.
UNIT_WORD = rf"(?:[kcmµμ]m|[kmµμ]g|ml|mL|lbs?|oz|ft|ha|m[²³]|km/h|mph|kWh?|kcal|mmHg|hPa|ms|°[CF]?|{_CURRENCY})"
# A single letter needs its space, since 5m and 4g mean other things.
_UNIT_IN_WORDS = rf"^(?:{_CURRENCY})\s?|\s?{UNIT_WORD}$|\s[gmlLs]$"


def _digits(point: str, comma: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:{comma}[0-9]{{2}})*{comma}[0-9]{{3}}|(?:(?:{comma}|{_GAP})[0-9]{{3}})+)"
    return rf"(?:(?:{grouped}|[0-9]+)(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"


def _dressed(digits: str) -> str:
    amount = rf"(?:{_UNIT}\s?)?{digits}(?:\s?{_UNIT})?"
    return rf"^(?:[-+−]?{amount}|{_UNIT}\s?[-−]{digits}|\({amount}\)|{_UNIT}\s?\({digits}\))$"


# These patterns mean the same to Python's and Polars' regular expressions.
_WITH_MARK = {".": _dressed(_digits(r"\.", ",")), ",": _dressed(_digits(",", r"\."))}
NUMBER = "|".join(_WITH_MARK.values())
looks_numeric = re.compile(NUMBER).match


@dataclass(frozen=True)
class Conventions:
    decimal: str | None  # None where neither the user nor the first rows settle it.
    missing: Sequence[str]
    text: frozenset[str]
    usual_decimal: str | None = None  # That of an earlier file, for when this one's rows do not settle it.
    fractions: frozenset[str] = frozenset()  # The columns in which 12% is 0.12, as it was in an earlier workbook.


def mostly_numbers(cells: Iterable[str]) -> bool:
    values = [cell for cell in cells if cell.lower() not in MISSING_AMONG_NUMBERS]
    return sum(bool(looks_numeric(cell)) for cell in values) > len(values) / 2


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most of the numbers call for; 1.5 and 1,5 count, 1.234 and 1,234 do not."""
    texts = pl.Series(list(cells), dtype=pl.String)
    points, commas = (texts.str.contains(_WITH_MARK[mark]).sum() for mark in ".,")
    return None if points == commas else "." if points > commas else ","


def without_nan(column: pl.Series) -> pl.Series:
    """A numeric column with null for NaN. A sum finds out faster than a search whether there is any."""
    total = column.sum()
    return column if total == total else column.alias("").fill_nan(None).alias(column.name)


def trimmed(cell: pl.Expr, conventions: Conventions) -> pl.Expr:
    """The cell without surrounding spaces, or null if that leaves nothing or a word declared missing."""
    cell = cell.str.strip_chars(" \t\r\n\0\u00a0\u3000")
    return pl.when(~cell.is_in(["", *conventions.missing])).then(cell)


def may_be_number(cell: pl.Expr) -> pl.Expr:
    """A quick test that lets through all that `with_numbers` takes for a number."""
    shapes = f"{NUMBER}|[０-９]|^(?:{_CURRENCY})|[0-9]\\s?{UNIT_WORD}$|[0-9]\\s[gmlLs]$"
    return cell.cast(pl.Float64, strict=False).is_not_null() | cell.str.contains(shapes)


def with_numbers(cells: pl.DataFrame, conventions: Conventions) -> pl.DataFrame:
    """Add each cell's value as a number, and what else tells numeric columns from text."""
    cells = cells.with_row_index("at")
    cell, digits, number = pl.col("cell"), pl.col("digits"), pl.col("number")
    is_plain = cell.cast(pl.Float64, strict=False).is_not_null()
    if conventions.decimal != ".":
        is_plain &= ~cell.str.contains(".", literal=True)
    # Only the cells that are not plain numbers pay for the patterns.
    odd = cells.filter(~is_plain & cell.is_not_null()).with_columns(half_width(cell))
    amounts = odd.select("at", cell.str.replace(_UNIT_IN_WORDS, ""), typed=cell)
    dressed = amounts.filter(cell.str.contains(NUMBER))
    unit = pl.coalesce(cell.str.extract(_UNIT, 0), pl.col("typed").str.extract(_UNIT_IN_WORDS, 0).str.strip_chars())
    point, comma = (_undressed(cell, mark) for mark in ".,")
    either = pl.when(point.is_null() | comma.is_null() | (point == comma)).then(pl.coalesce(point, comma))
    dressed = dressed.select("at", digits={".": point, ",": comma, None: either}[conventions.decimal], unit=unit)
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


def check_is_text(
    name: str, cells: pl.DataFrame, conventions: Conventions, place: Callable[[int], str] = lambda at: f"row {at + 1}"
) -> None:
    """Refuse a column that has words but is mostly numbers, counting either cells or distinct values.

    A line of `cells` may stand for `len` of them. `place` says where the cell of a line is.
    """
    is_numeric = cells["number"].is_not_null() | cells["is_dressed"]
    numbers, words = cells.filter(is_numeric), cells.filter(cells["is_word"] & ~is_numeric)
    n_numbers, n_words = (some["len"].sum() if "len" in some else len(some) for some in (numbers, words))
    if not cells["is_word"].any() or (n_numbers < n_words and numbers["cell"].n_unique() <= words["cell"].n_unique()):
        return
    row = cells["is_word"].arg_true()[0]
    word = cells["cell"][row]
    if not is_numeric[row]:
        fix = "correct it, list it under --missing, or keep the column as text with --text"
        fix = f"delete the row if it is a second header; otherwise {fix}" if row == 0 else fix
        raise InputError(f"Column {name!r} holds numbers, but {place(row)} has {word[:60]!r}; {fix}.")
    cause = f"does not fit the decimal mark {conventions.decimal!r}" if conventions.decimal else "has two readings"
    raise InputError(
        f"Column {name!r} has {word!r} in {place(row)}, which {cause}; "
        "give the decimal mark with --decimal, or keep the column as text with --text."
    )
