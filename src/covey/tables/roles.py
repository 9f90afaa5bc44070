"""What each column is for: a number, a category, an identifier, or nothing that the analysis can use."""

import re
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import InputError
from covey.tables.cells import NUMBER
from covey.tables.choices import Choices, option_name
from covey.tables.frames import as_floats, require_columns, require_numbers

RARE_SHARE = 0.01  # levels below it are pooled
_MOST_CODED_LEVELS = 20  # a numeric code with more is an identifier
_LEAST_ROWS_FOR_A_RUN = 15  # in fewer rows, measurements can be consecutive by chance

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
# A name is matched as lower-case words with single spaces. "Orders by phone" is an amount.
_CODE_NAME = re.compile(
    r"(?!.* (by|of|on|per|with) )(.+ (no|nr|number|key|#)"
    r"|(.+ )?((cust|customer|user|client|account|order|member|row|uu|gu"
    r"|patient|employee|student|person|subject|product|item|store|policy|claim|session)?id"
    r"|(zip|post|postal)?code|zip|postal|phone|sku|ssn))"
)
_SERIAL_NAME = re.compile(r"(.+ )?(no|nr|num|number|key|index|name|#)")
_OWN_RESULT = re.compile(r"cluster|outlier|margin|fits_nothing|PC\d+")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)^(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    rf"|\d\d?[- ]{_MONTH}[- ,]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:[ T].*)?$"
)


class Role(NamedTuple):
    kind: Literal["numeric", "categorical", "id", "target", "ignored"]
    reason: str = ""  # why a column is left out
    is_asked: bool = False

    @property
    def is_used(self) -> bool:
        return self.kind in ("numeric", "categorical")


def column_roles(frame: pl.DataFrame, choices: Choices) -> dict[str, Role]:
    """The caller's choices, and a guess for every other column."""
    require_columns(frame, choices.names)
    require_numbers(frame, choices.numeric)
    chosen = dict.fromkeys(earlier_results(frame), Role("ignored", "an earlier result"))
    chosen |= dict.fromkeys(choices.numeric, Role("numeric", "", True))
    chosen |= dict.fromkeys(choices.categorical, Role("categorical", "", True))
    chosen |= dict.fromkeys(choices.ids, Role("id", "an identifier, as asked", True))
    chosen |= dict.fromkeys(choices.ignore, Role("ignored", "as asked", True))
    chosen |= dict.fromkeys(choices.target, Role("target", "the target", True))
    roles = {column.name: chosen.get(column.name) or role_of(column) for column in frame}
    for argument in "log", "no_log", "no_cap", "fill", "no_pool":
        kind = "categorical" if argument == "no_pool" else "numeric"
        if others := [name for name in getattr(choices, argument) if roles[name].kind != kind]:
            raise InputError(
                f"{option_name(argument)} is for {kind} columns, and the role of {others[0]!r} is "
                f"{roles[others[0]].kind}; --{kind} changes that."
            )
    return roles


def earlier_results(frame: pl.DataFrame) -> list[str]:
    """The columns that Covey added to the table, if it wrote it."""
    is_own = "cluster" in frame.schema and ("PC1" in frame.schema or "fits_nothing" in frame.schema)
    return list(filter(_OWN_RESULT.fullmatch, frame.columns)) if is_own else []


def role_of(column: pl.Series) -> Role:
    if column.name in ("row_name", "__index_level_0__"):  # the second is pandas' in Parquet
        return Role("id", "row names")
    if column.null_count() == len(column):
        return Role("ignored", "empty")
    if column.dtype.is_temporal():
        return Role("ignored", "dates or times")
    if column.dtype.is_numeric():
        return _numeric_role(column)
    if column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean):
        return _text_role(column.alias("").cast(pl.String))
    return Role("ignored", "neither numbers nor text")


def is_common(counts: pl.Series, n_rows: int) -> pl.Series:
    """Which levels are frequent enough to stand alone."""
    return counts >= max(2, RARE_SHARE * n_rows)


def _numeric_role(column: pl.Series) -> Role:
    values = as_floats(column)
    values = values[~np.isnan(values)] if column.has_nulls() else values
    low, high = values.min(), values.max()
    if low == high and not column.has_nulls() and column.min() == column.max():
        return Role("ignored", "the same in every row")
    if (values == np.floor(values)).all():
        name = " ".join(_WORD.findall(column.name)).lower()
        n_distinct, count = column.alias("").drop_nulls().n_unique(), len(values)
        if 1900_01_01 <= low <= high <= 2100_12_31 and _are_days(values):
            return Role("ignored", "dates or times")
        if n_distinct == count > 2:
            is_run, is_long = high - low < 1.5 * count, low >= 1e11 and len(f"{low:.0f}") == len(f"{high:.0f}")
            named = _CODE_NAME.fullmatch(name) or _SERIAL_NAME.fullmatch(name)
            if named or (count >= _LEAST_ROWS_FOR_A_RUN and (is_run or is_long)):
                return Role("id", "an identifier")
        if _CODE_NAME.fullmatch(name):
            return Role("categorical") if n_distinct <= _MOST_CODED_LEVELS else Role("id", "a code, not an amount")
    # As z-scores, a rare yes would outweigh every other column.
    return Role("categorical" if ((values == low) | (values == high)).all() else "numeric")


def _are_days(values: NDArray[np.float64]) -> bool:
    """Whether whole numbers all read as YYYYMMDD."""
    months, days = np.divmod(values % 10_000, 100)
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())


def _text_role(column: pl.Series) -> Role:
    present = column.drop_nulls()
    counts = present.unique_counts()
    if len(counts) == 1 and not column.has_nulls():
        return Role("ignored", "the same in every row")
    sample = present.head(1000)
    if sample.str.contains(_DATE).sum() >= 0.9 * len(sample):
        return Role("ignored", "dates or times")
    if counts.filter(is_common(counts, len(column))).sum() >= len(present) / 2:
        return Role("categorical")
    if len(counts) >= 0.95 * len(present) and sample.str.count_matches(" ").sum() <= 3 * len(sample):
        if (sample.str.contains(NUMBER) & ~sample.str.contains(r"^\d+$")).sum() <= len(sample) / 2:
            return Role("id", "an identifier")
    elif sample.str.contains(NUMBER).sum() <= len(sample) / 2:
        return Role("ignored", "free text, or too many different values")
    return Role("ignored", "numbers or codes stored as text")
