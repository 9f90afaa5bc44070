"""A first pass over a text file or a workbook, for what no part of it can tell alone: types, spellings and lengths."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import polars as pl

from covey import progress
from covey.errors import naming
from covey.tables.cells import Conventions, with_numbers
from covey.tables.columns import RawTable, Tally, Types, plain_number_types, tally_blocks
from covey.tables.delimited import DelimitedFile
from covey.tables.frames import detached
from covey.tables.large.listing import File
from covey.tables.levels import MISSING_AMONG_TEXT
from covey.tables.reading import may_be_totals
from covey.tables.sources import Source

Reader = Callable[[Source, Types], Iterator[pl.DataFrame]]

_MOST_SPELLINGS = 50_000  # a column with more distinct texts holds identifiers or prose


class Options(NamedTuple):
    conventions: Conventions
    header: bool | None
    sheet: str | None
    is_workbook: bool
    part_bytes: int


@dataclass
class Spellings:
    """The first distinct cells of a text column, with the `len` and first row, `at`, of each."""

    counts: pl.DataFrame = field(
        default_factory=lambda: pl.DataFrame(schema={"cell": pl.String, "len": pl.Int64, "at": pl.Int64})
    )
    first_word: str | None = None

    @classmethod
    def of(cls, column: pl.Series, conventions: Conventions | None) -> Spellings:
        """Without `conventions`, no word is sought."""
        cells = column.alias("cell").to_frame().with_row_index("at").drop_nulls()
        counts = cells.group_by("cell", maintain_order=True).agg(pl.len(), pl.min("at")).cast({pl.UInt32: pl.Int64})
        if conventions is None:
            return cls(counts)
        return cls(counts, next(iter(with_numbers(counts.select("cell"), conventions).filter("is_word")["cell"]), None))

    def add(self, other: Spellings, first_row: int) -> None:
        self.first_word = self.first_word or other.first_word
        both = pl.concat([self.counts, other.counts.with_columns(pl.col("at") + first_row)])
        counts = both.group_by("cell", maintain_order=True).agg(pl.sum("len"), pl.min("at"))
        matters = pl.col("cell").is_in([*MISSING_AMONG_TEXT, self.first_word or ""])
        self.counts = detached(counts.filter((pl.int_range(pl.len()) < _MOST_SPELLINGS) | matters))


@dataclass
class Survey:
    file: File
    names: list[str]
    unnamed: frozenset[str]
    conventions: Conventions  # with the file's own decimal mark
    types: Types  # as its first rows suggest
    tallies: dict[str, Tally]
    spellings: dict[str, Spellings]  # of the columns that were text from the start
    runs: list[tuple[Reader, int]]
    may_end_in_totals: bool = False

    @property
    def n_rows(self) -> int:
        return sum(n_rows for _, n_rows in self.runs)


def survey_file(file: File, options: Options, texts: frozenset[str] = frozenset()) -> Survey:
    """The columns `texts` are known to be text."""
    with file.opened() as source, naming(file.name):
        raw, runs = (_workbook if options.is_workbook else _delimited)(source, options)
        names, conventions, types = raw.layout.names, raw.conventions, plain_number_types(raw.layout, raw.conventions)
        tallies = {name: Tally() for name in names}
        survey = Survey(file, names, raw.layout.unnamed, conventions, dict(types), tallies, {}, [])
        types |= dict.fromkeys(texts.intersection(names), pl.String)
        latest = {name: Tally(has_words=name in texts or name in conventions.text) for name in names}
        first_row = 0

        def blocks() -> Iterator[pl.DataFrame]:
            nonlocal first_row
            for reader, some in runs(types):
                before = first_row
                progress.step(f"{file.name}, row {first_row + 1:,}")
                for block in some:
                    yield block
                    first_row, survey.may_end_in_totals = first_row + block.height, may_be_totals(block.row(-1))
                survey.runs.append((reader, first_row - before))

        for cells in tally_blocks(blocks(), latest, types, conventions):
            for name, tally in latest.items():
                tallies[name].add(tally)
                tally.numbers, tally.plain = [], []
            for name in cells.keys() - conventions.text:
                known = survey.spellings.setdefault(name, Spellings())
                known.add(Spellings.of(cells[name], None if known.first_word else conventions), first_row)
    return survey


_Runs = Callable[[Types], Iterator[tuple[Reader, Iterator[pl.DataFrame]]]]


def _delimited(source: Source, options: Options) -> tuple[RawTable, _Runs]:
    file = DelimitedFile(source, options.header, options.conventions)
    return file.table, partial(file.stretches, options.part_bytes)


def _workbook(source: Source, options: Options) -> tuple[RawTable, _Runs]:
    from covey.tables.workbook import workbook_table

    raw = workbook_table(source, options.sheet, options.header, options.conventions)
    return raw, lambda types: iter([(partial(_whole_sheet, options), raw.blocks(types))])


def _whole_sheet(options: Options, source: Source, types: Types) -> Iterator[pl.DataFrame]:
    return _workbook(source, options)[0].blocks(types)
