"""Columns of numbers or of clean text, gathered from blocks of raw cells so that numbers are never all held as text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import polars as pl

from covey.errors import InputError
from covey.tables.cells import Conventions, check_is_text, may_be_number, trimmed, with_numbers, without_nan
from covey.tables.layout import Layout
from covey.tables.levels import clean_levels

Types = Mapping[str, type[pl.DataType]]

_BATCH_CELLS = 100_000
_ROWS_FOR_WORDS = 10


@dataclass(frozen=True)
class RawTable:
    layout: Layout
    conventions: Conventions
    # The data rows, from the first. In each block, a column is text or has the type that was asked for.
    blocks: Callable[[Types], Iterator[pl.DataFrame]]


@dataclass
class Tally:
    """What the blocks so far have shown of a column."""

    numbers: list[pl.Series] = field(default_factory=list)
    plain: list[pl.Series] = field(default_factory=list)  # Those of the numbers that took no more than a cast.
    units: set[str | None] = field(default_factory=set)  # None stands for numbers without one.
    has_words: bool = False
    has_codes: bool = False

    @property
    def is_text(self) -> bool:
        if self.has_words or not self.has_codes:
            return self.has_words
        return all((part == part.floor()).all() for part in self.numbers if part.dtype == pl.Float64)

    def add(self, other: Tally) -> None:
        """Of the other's numbers it keeps only enough to settle the column's type and unit."""
        self.units |= other.units
        self.has_words |= other.has_words
        self.has_codes |= other.has_codes
        self.numbers, self.plain = _telling(self.numbers + other.numbers), _telling(self.plain + other.plain)


def typed_columns(raw: RawTable) -> list[pl.Series]:
    """The table's columns, less those that have neither a name nor values."""
    names, conventions = raw.layout.names, raw.conventions
    types = plain_number_types(raw.layout, conventions)
    tallies = {name: Tally(has_words=name in conventions.text) for name in names}
    if not (by_block := list(tally_blocks(raw.blocks(types), tallies, types, conventions))):
        return []
    texts = {name: [block[name] for block in by_block] for name in by_block[0]}
    texts = {name: parts for name, parts in texts.items() if tallies[name].is_text}
    # A column that began as numbers was not kept as text.
    late: dict[str, list[pl.Series]] = {name: [] for name in names if tallies[name].is_text and name not in texts}
    for block in raw.blocks(dict.fromkeys(names, pl.String)) if late else ():
        for name, column in _trimmed_texts(block, list(late), conventions).items():
            late[name].append(column)
    texts |= late

    typed = {name: numbers_of(name, tallies[name], conventions) for name in names if name not in texts}
    for batch in _batches([pl.concat(texts[name], rechunk=False) for name in names if name in texts]):
        typed |= _clean_texts(batch, conventions)
    columns = [typed[name] for name in names]
    return [column for column in columns if column.name not in raw.layout.unnamed or column.count()]


def tally_blocks(
    blocks: Iterable[pl.DataFrame],
    tallies: dict[str, Tally],
    types: dict[str, type[pl.DataType]],
    conventions: Conventions,
) -> Iterator[dict[str, pl.Series]]:
    """Add each block's numbers to the `tallies`, and yield its cells in the columns that were text from the start."""
    texts: list[str] | None = None
    for block in blocks:
        if texts is None:
            unsettled = [column for column in block if column.dtype == pl.String and not tallies[column.name].has_words]
            _spot_words([column.head(_ROWS_FOR_WORDS) for column in unsettled], tallies, conventions)
        _tally_block(block, tallies, types, conventions)
        if texts is None:
            texts = [name for name, tally in tallies.items() if tally.is_text]
            types |= dict.fromkeys(texts, pl.String)
        yield _trimmed_texts(block, texts, conventions)


def without_blank_rows(block: pl.DataFrame) -> pl.DataFrame:
    blank = pl.repeat(True, block.height, eager=True)
    for column in sorted(block, key=pl.Series.null_count):
        cells = column.alias("")  # Polars takes a name such as * or ^a$ for a pattern.
        blank &= (cells.str.strip_chars().replace("", None) if cells.dtype == pl.String else cells).is_null()
        if not blank.any():
            return block
    return block.filter(~blank)


def plain_number_types(layout: Layout, conventions: Conventions) -> dict[str, type[pl.DataType]]:
    """Numeric types for the columns that start with plain numbers, which spares them the slower rules for cells."""
    types: dict[str, type[pl.DataType]] = dict.fromkeys(layout.names, pl.String)
    if any(re.search(r"\d", word) for word in conventions.missing):
        return types
    fraction = rf"([{conventions.decimal}]\d+)?" if conventions.decimal else ""
    is_plain = re.compile(rf"|NA|-?(0|[1-9]\d*){fraction}([eE][-+]?\d+)?", re.ASCII).fullmatch
    for name, cells in zip(layout.names, zip_longest(*layout.sample, fillvalue=""), strict=False):
        if name not in conventions.text and all(map(is_plain, cells)):
            if any("." in cell or "," in cell for cell in cells):
                types[name] = pl.Float64
            elif set(cells) - {"", "NA"}:
                types[name] = pl.Int64
    return types


def _spot_words(starts: list[pl.Series], tallies: dict[str, Tally], conventions: Conventions) -> None:
    """A word among a column's first cells spares the rest of them the search for numbers."""
    trial = {column.name: Tally() for column in starts}
    for batch in _batches(starts):
        _tally_irregular(batch, trial, conventions)
    for name, tally in trial.items():
        tallies[name].has_words |= tally.has_words


def _tally_block(
    block: pl.DataFrame, tallies: dict[str, Tally], types: dict[str, type[pl.DataType]], conventions: Conventions
) -> None:
    """Add a block's numbers to the `tallies`, and stop asking for `types` that its cells do not have."""
    irregular = []
    for column in block:
        tally = tallies[column.name]
        if tally.has_words:
            continue
        if (numbers := _plain_numbers(column, types[column.name], conventions.decimal)) is None:
            types[column.name] = pl.String
            irregular.append(column)
        else:
            tally.numbers.append(numbers)
            tally.plain.append(numbers)
    for batch in _batches(irregular):
        _tally_irregular(batch, tallies, conventions)


def _plain_numbers(column: pl.Series, dtype: type[pl.DataType], decimal: str | None) -> pl.Series | None:
    """The column as `dtype`, if a cast is all that it takes."""
    if column.dtype != pl.String:
        return column
    if dtype == pl.String or (dtype == pl.Float64 and decimal != "."):
        return None
    numbers = column.cast(dtype, strict=False)
    has_codes = dtype == pl.Int64 and column.alias("").str.contains("^0[0-9]").any()
    return numbers if numbers.null_count() == column.null_count() and not has_codes else None


def _tally_irregular(columns: list[pl.Series], tallies: dict[str, Tally], conventions: Conventions) -> None:
    height = len(columns[0])
    cells = with_numbers(_stacked(columns).with_columns(trimmed(pl.col("cell"), conventions)), conventions)
    unit = pl.col("unit")
    facts = cells.group_by("column").agg(
        is_whole=pl.col("integer").count() == pl.col("number").count(),
        has_words=pl.col("is_word").any(),
        has_codes=pl.col("is_code").any(),
        units=unit.filter(unit.is_not_null() | (pl.col("number") != 0)).unique(),
    )
    floats, integers = cells["number"].rechunk(), cells["integer"].rechunk()
    for position, is_whole, has_words, has_codes, units in facts.iter_rows():
        tally = tallies[columns[position].name]
        tally.has_words |= has_words
        tally.has_codes |= has_codes
        tally.units.update(units)
        tally.numbers.append((integers if is_whole else floats).slice(position * height, height))


def numbers_of(name: str, tally: Tally, conventions: Conventions) -> pl.Series:
    mixes_percentages = "%" in tally.units and (None in tally.units or any((part != 0).any() for part in tally.plain))
    if len(tally.units - {None}) > 1 or mixes_percentages:
        raise InputError(
            f"Column {name!r} mixes currencies or units, or percentages and plain numbers; "
            "use one unit in it, or keep it as text with --text."
        )
    parts = tally.numbers
    if "%" in tally.units and name in conventions.fractions:
        parts = [part.alias("") / 100 for part in parts]
    if all(part.dtype == pl.Int64 for part in parts) and any(part.count() for part in parts):
        return pl.concat(parts).alias(name)
    return without_nan(
        pl.concat([part if part.dtype == pl.Float64 else part.cast(pl.Float64) for part in parts])
    ).alias(name)


def _telling(parts: list[pl.Series]) -> list[pl.Series]:
    """At most one number: a fraction if there is any, or else one that is not zero, or else any."""
    found = []
    for part in parts:
        part = part.alias("").drop_nulls()
        if part.dtype == pl.Float64 and len(fractions := part.filter(part != part.floor()).drop_nans()):
            return [fractions.gather([0])]
        found.append(_first_but_zero(part).to_frame())
    return [_first_but_zero(pl.concat(found, how="vertical_relaxed").to_series())] if found else []


def _first_but_zero(numbers: pl.Series) -> pl.Series:
    return numbers.gather([(numbers != 0).arg_max() or 0] if len(numbers) else [])


def _trimmed_texts(block: pl.DataFrame, names: list[str], conventions: Conventions) -> dict[str, pl.Series]:
    texts: dict[str, pl.Series] = {}
    for batch in _batches([block[name] for name in names]):
        cells = _stacked(batch).select(trimmed(pl.col("cell"), conventions)).to_series()
        texts |= {column.name: column for column in _unstacked(cells, batch)}
    return texts


def _clean_texts(columns: list[pl.Series], conventions: Conventions) -> dict[str, pl.Series]:
    cleaned = {column.name: column for column in columns}
    if not (columns := [column for column in columns if column.name not in conventions.text]):
        return cleaned
    cells, height = _stacked(columns), len(columns[0])
    with_digits = cells.lazy().filter(may_be_number(pl.col("cell"))).select(pl.col("column").unique().sort())
    for position in with_digits.collect(engine="streaming").to_series():
        numbers = with_numbers(cells.slice(position * height, height), conventions)
        check_is_text(columns[position].name, numbers, conventions)
    return cleaned | {column.name: column for column in _unstacked(clean_levels(cells), columns)}


def _batches(columns: list[pl.Series]) -> list[list[pl.Series]]:
    """Columns are stacked, so that the cost of a query is shared by many cells, however wide the table."""
    step = max(1, _BATCH_CELLS // len(columns[0])) if columns else 1
    return [columns[start : start + step] for start in range(0, len(columns), step)]


def _stacked(columns: Sequence[pl.Series]) -> pl.DataFrame:
    cells = pl.concat(columns, rechunk=len(columns) > 1)
    return pl.DataFrame(
        {"cell": cells, "column": pl.int_range(len(cells), dtype=pl.UInt32, eager=True) // len(columns[0])}
    )


def _unstacked(cells: pl.Series, columns: Sequence[pl.Series]) -> list[pl.Series]:
    return [cells.slice(at * len(column), len(column)).alias(column.name) for at, column in enumerate(columns)]
