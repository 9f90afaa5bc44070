"""From a table and the options of `covey ca` to the method that suits it, and that method's X."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from covey.decomposition import CA, FAMD, MCA
from covey.decomposition.correspondence import Correspondence
from covey.decomposition.counts import Counts
from covey.errors import InputError, RowsError, TooManyComponentsError, TotalsError
from covey.tables.categories import as_categories, level_texts, read_columns
from covey.tables.frames import as_floats, as_levels, holds_numbers, require_columns, taken
from covey.tables.roles import role_of
from covey.tables.selection import Selection, select_mixed
from covey.text import MISSING, distinct, quoted

_USUAL_COUNT = 5
_IF_NOT_COUNTS = "If the numbers are codes, pass --method mca; if they are measurements, use `covey pca`."
_MOST_CROSSED_CELLS = 10**7


@dataclasses.dataclass(frozen=True)
class CaInput:
    method: type[Correspondence]
    chosen: Selection
    X: pl.DataFrame

    def fit(self, wanted: float | None) -> Correspondence:
        try:
            return self.method(_USUAL_COUNT if wanted is None else wanted).fit(
                self.X, sample_weight=self.chosen.weights
            )
        except TooManyComponentsError:
            if wanted is not None:
                raise
            return self.method().fit(self.X, sample_weight=self.chosen.weights)
        except RowsError as error:
            message = error.naming("row", [str(row + 1) for row in self.chosen.rows[error.rows]])
            raise InputError(f"{message} {_IF_NOT_COUNTS}") from None


def despite_totals(read: Callable[[], pl.DataFrame], choose: Callable[[pl.DataFrame], CaInput]) -> CaInput:
    """A last row of totals is an error, unless CA sets it aside."""
    try:
        frame = read()
    except TotalsError as error:
        given = choose(error.table)
        if given.method is not CA or not Counts.of(given.X.fill_null(0)).margins()[0][-1]:
            raise
        return given
    return choose(frame)


def ca_input(
    frame: pl.DataFrame,
    method: str | None,
    naming: str | None,
    use: Sequence[str],
    ignore: Sequence[str],
    weights: str | None,
    drop_missing: bool,
) -> CaInput:
    require_columns(frame, [naming] if naming else [])
    notes = []
    if naming is None and (naming := _naming_column(frame, [*use, *ignore, weights], method)):
        notes.append(f"Taken as the names of the rows: {naming!r}.")
    ignore = [*ignore, *filter(None, [naming])]
    chosen = select_mixed(frame, use=use, ignore=ignore, weights=weights, drop_missing=drop_missing)
    chosen.notes.extend(notes)
    cells, is_number = chosen.cells, [holds_numbers(column) for column in chosen.cells]
    if method is None:
        method = "ca" if all(is_number) else "famd" if any(is_number) else "mca"
        chosen.notes.extend(_notes_on_guess(method, cells, naming))
    if method == "famd":
        return CaInput(FAMD, chosen, cells)
    if method == "mca":
        return CaInput(MCA, chosen, pl.DataFrame([_as_codes(column) for column in cells]))
    if cells.width == 2 and not any(is_number):
        return _crossed(chosen)
    if others := [column.name for column in cells if not holds_numbers(column)]:
        raise InputError(f"Column {others[0]!r} does not hold counts; name the rows by it with --id, or --ignore it.")
    names = taken(frame.get_column(naming), chosen.rows) if naming else pl.Series(chosen.rows + 1)
    return CaInput(CA, chosen, _named(level_texts(names).fill_null(""), cells))


def _naming_column(frame: pl.DataFrame, spoken_for: Sequence[str | None], method: str | None) -> str | None:
    """A column of text in which every row differs, or a first column that numbers the rows."""
    free = [column for column in frame if column.name not in spoken_for]
    others = [column for column in free if column.count() and not holds_numbers(column)]
    for column in others:
        is_distinct = column.count() >= len(column) - 1 and column.alias("").n_unique() == len(column)
        if (is_distinct and role_of(column).kind == "id") or (len(others) == 1 and (is_distinct or method == "ca")):
            return column.name
    if len(free) < 3 or frame.height < 3 or not holds_numbers(first := free[0]):
        return None
    if others or method in ("mca", "famd"):
        return first.name if role_of(first).kind == "id" else None
    values = as_floats(first)
    steps = np.diff(values)
    is_sorted, is_even = (steps > 0).all() or (steps < 0).all(), (steps == steps[0]).all()
    are_years = 1900 <= values.min() <= values.max() <= 2100
    if first.name == "row_name" or (is_sorted and is_even and (abs(steps[0]) == 1 or len(steps) > 2)):
        return first.name
    if method is None and (is_sorted or (are_years and len(set(values)) == len(values))):
        raise InputError(
            f"Column {first.name!r} may name the rows or hold counts; pass it as --id, or pass --method ca."
        )
    return None


def _notes_on_guess(method: str, cells: pl.DataFrame, naming: str | None) -> list[str]:
    if method == "ca":
        notes = [f"All the columns are taken as counts. {_IF_NOT_COUNTS}"] * (cells.height > 20)
        return notes + ["No column names the rows; if one should, pass it as --id."] * (naming is None)
    if (
        naming is None
        and cells.height <= 50
        and [column.dtype.is_integer() for column in cells] == [False] + [True] * max(2, cells.width - 1)
    ):
        return [f"If this is a table of counts, pass --id {cells.columns[0]!r}."]
    whole = [column for column in cells if column.dtype.is_integer()]
    notes = [
        f"If {column.name!r} says how often each row occurs, pass it as --weights."
        for column in whole
        if column.name.lower() in ("n", "count", "counts", "freq", "frequency")
    ]
    if codes := [column.name for column in whole if column.alias("").n_unique() <= min(7, cells.height / 5)]:
        notes.append(f"Used as numbers: {quoted(codes)}. --text makes a column's values categories.")
    return notes


def _as_codes(column: pl.Series) -> pl.Series:
    """Asking for MCA says that whole numbers are codes."""
    if holds_numbers(column) and np.nan_to_num(np.modf(as_floats(column))[0]).any():
        raise InputError(f"Column {column.name!r} holds fractions, not categories; use --method famd, or --ignore it.")
    return as_levels(level_texts(column)).alias(column.name) if holds_numbers(column) else column


def _crossed(chosen: Selection) -> CaInput:
    """The counts of the levels of one column against those of another."""
    sides = [as_categories(column) for column in read_columns(chosen.cells, 1)]
    levels = [side.present(None) for side in sides]
    if len(levels[0]) * len(levels[1]) > _MOST_CROSSED_CELLS:
        raise InputError(f"{quoted(chosen.cells.columns)} have too many levels to cross; use --method mca.")
    counts = np.zeros([len(side) for side in levels])
    places = tuple(side.places(present) for side, present in zip(sides, levels, strict=True))
    np.add.at(counts, places, 1 if chosen.weights is None else chosen.weights)
    rows, columns = (distinct([MISSING if level is None else level for level in side]) for side in levels)
    cells = pl.DataFrame(counts if np.modf(counts)[0].any() else counts.astype(np.int64), columns, orient="row")
    table = _named(pl.Series(rows), cells, sides[0].name)
    notes = [*chosen.notes, f"The counts are those of {sides[0].name!r} (rows) by {sides[1].name!r} (columns)."]
    return CaInput(CA, Selection(table, cells, None, np.arange(len(rows)), notes), table)


def _named(names: pl.Series, cells: pl.DataFrame, heading: str = "name") -> pl.DataFrame:
    return pl.DataFrame([as_levels(names).alias(distinct([*cells.columns, heading])[-1]), *cells])
