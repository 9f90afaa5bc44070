"""Text files and workbooks as one table, with the types and spellings that `read_table` would give all their rows."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import polars as pl

from covey.errors import naming
from covey.tables.cells import Conventions, check_is_text, with_numbers
from covey.tables.columns import Tally, Types, numbers_of, tally_blocks
from covey.tables.large.folders import folder_columns, repeated
from covey.tables.large.listing import Contents, File, require_same_columns
from covey.tables.large.survey import Options, Reader, Spellings, Survey, survey_file
from covey.tables.levels import respellings
from covey.tables.reading import check_no_totals

Call = Callable[[Sequence[Callable[[], Any]]], list[Any]]  # runs functions, perhaps elsewhere


@dataclass(frozen=True)
class _Run:
    file: File
    reader: Reader
    conventions: Conventions
    types: Types  # to parse as
    schema: pl.Schema
    levels: dict[str, dict[str, str | None]]  # the cells that change, by column
    folder: pl.DataFrame  # the columns that the file's folder gives

    def __call__(self) -> Iterator[pl.DataFrame]:
        # A column that is not wanted is taken for text, which needs no work.
        tallies = {name: Tally(has_words=self.schema.get(name, pl.String) == pl.String) for name in self.types}
        types = dict(self.types)
        with self.file.opened() as source, naming(self.file.name):
            for texts in tally_blocks(self.reader(source, types), tallies, types, self.conventions):
                own = [self._column(name, texts, tallies[name]).alias(name) for name in self.schema if name in tallies]
                yield pl.DataFrame([*own, *(repeated(self.folder, name, len(own[0])) for name in self.folder.columns)])

    def _column(self, name: str, texts: dict[str, pl.Series], tally: Tally) -> pl.Series:
        if self.schema[name] == pl.String:
            return texts[name].alias("").replace(self.levels[name]) if self.levels.get(name) else texts[name]
        numbers, tally.numbers, tally.plain = numbers_of(name, tally, self.conventions), [], []
        return numbers if numbers.dtype == self.schema[name] else numbers.alias("").cast(self.schema[name])


def typed_contents(files: Sequence[File], options: Options, call: Call) -> tuple[list[Contents], pl.Schema, str | None]:
    """With the decimal mark of the first file."""

    def survey_again(places: list[int], options: Options, texts: frozenset[str] = frozenset()) -> None:
        again = call([partial(survey_file, surveys[place].file, options, texts) for place in places])
        for place, survey in zip(places, again, strict=True):
            surveys[place] = survey

    every_file = call([partial(survey_file, file, options) for file in files])
    if not (surveys := [survey for survey in every_file if survey.n_rows]):
        return [], pl.Schema(), None
    for survey in every_file:
        if not survey.n_rows:  # it may have been cut short in its header
            names, expected = ([name for name in s.names if name not in s.unnamed] for s in (survey, surveys[0]))
            require_same_columns(names, survey.file.name, expected, surveys[0].file.name)
    marks = [survey.conventions.decimal for survey in surveys]
    if len(found := set(marks) - {None}) == 1:  # files that show no mark have that of the others
        options = options._replace(conventions=replace(options.conventions, decimal=found.pop()))
        survey_again([place for place, mark in enumerate(marks) if mark is None], options)
    tallies = _joint_tallies(surveys)
    texts = frozenset(name for name, tally in tallies.items() if tally.is_text)
    cleaned = texts - options.conventions.text
    # A column that began as numbers was not kept as text.
    late = [at for at, survey in enumerate(surveys) if cleaned.intersection(survey.names) - survey.spellings.keys()]
    survey_again(late, options, texts)

    spellings = {name: _joint_spellings(name, surveys) for name in tallies if name in cleaned}
    levels = {name: _levels(name, known, surveys) for name, known in spellings.items()}
    typed = partial(numbers_of, conventions=surveys[0].conventions)
    schema = pl.Schema({n: pl.String() if n in texts else typed(n, tally).dtype for n, tally in tallies.items()})
    folders = folder_columns([survey.file for survey in surveys], schema)
    schema |= folders.schema
    contents = [Contents(s.file, _runs(s, schema, levels, folders.slice(at, 1))) for at, s in enumerate(surveys)]
    for survey, own in zip(surveys, contents, strict=True):
        if survey.may_end_in_totals:
            _check_last_row(own, survey.n_rows)
    return contents, schema, surveys[0].conventions.decimal


def _joint_tallies(surveys: list[Survey]) -> dict[str, Tally]:
    def used(survey: Survey) -> list[str]:
        """A column with neither a name nor values is none."""
        filled = {name for name, tally in survey.tallies.items() if tally.has_words or any(map(len, tally.numbers))}
        return [name for name in survey.names if name not in survey.unnamed or name in filled]

    tallies = {name: Tally() for name in used(surveys[0])}
    for survey in surveys:
        require_same_columns(used(survey), survey.file.name, list(tallies), surveys[0].file.name)
        with naming(survey.file.name):
            for name, tally in tallies.items():
                tally.add(survey.tallies[name])
                if tally.units - {None} and not tally.is_text:
                    numbers_of(name, tally, survey.conventions)  # checks the units, while the file is known
    return tallies


def _joint_spellings(name: str, surveys: list[Survey]) -> Spellings:
    joint, first_row = Spellings(), 0
    for survey in surveys:
        joint.add(survey.spellings[name], first_row)
        first_row += survey.n_rows
    return joint


def _levels(name: str, spellings: Spellings, surveys: list[Survey]) -> dict[str, str | None]:
    firsts, counts = list(accumulate((survey.n_rows for survey in surveys), initial=0)), spellings.counts

    def place(line: int) -> str:
        number = bisect(firsts, row := counts["at"][line]) - 1
        return f"row {row - firsts[number] + 1} of {surveys[number].file.name}"

    # A cell may be a word by the mark of its own file alone.
    conventions = next((s for s in surveys if s.spellings[name].first_word), surveys[0]).conventions
    check_is_text(name, with_numbers(counts.select("cell", "len"), conventions), conventions, place)
    return dict(respellings(counts.with_columns(column=0)).select("cell", "level").iter_rows())


def _runs(
    survey: Survey, schema: pl.Schema, levels: dict[str, dict[str, str | None]], folder: pl.DataFrame
) -> list[tuple[Any, int]]:
    # Only a column that starts with plain numbers is parsed as numbers.
    types = {n: kind if kind == pl.String else type(schema.get(n, pl.String())) for n, kind in survey.types.items()}
    return [
        (_Run(survey.file, read, survey.conventions, types, schema, levels, folder), n) for read, n in survey.runs if n
    ]


def _check_last_row(contents: Contents, n_rows: int) -> None:
    sums, last = list[pl.DataFrame](), pl.DataFrame()
    for part in (part for load, _ in contents.runs for part in load()):
        part = pl.DataFrame([column.alias(str(place)) for place, column in enumerate(part)])
        rows = pl.concat([last, part]) if len(last) else part
        sums.append(rows.head(-1).select(pl.selectors.numeric().cast(pl.Float64).sum()))
        last = rows.tail(1)
    with naming(contents.file.name):
        check_no_totals(pl.concat([*sums, last], how="diagonal_relaxed"), n_rows)
