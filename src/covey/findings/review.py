"""How a table of new rows differs from the one that was analysed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.special import bdtr, bdtrc, ndtri

from covey.compute.rows import Array
from covey.errors import InputError
from covey.summary import LabelledTable, Summarised, Summary
from covey.tables.categories import level_texts
from covey.tables.cells import MOST_FOR_A_FRACTION
from covey.tables.frames import as_floats
from covey.tables.preparation import Levels, Numbers, Preparation, usual_size
from covey.text import MISSING, counted, format_number, listed, percent

_CHANCE = 0.01  # of any false alarm about the shares
_LEAST_SHIFT = 0.1  # of a segment's earlier share, so that a long table does not report trifles
_ENOUGH_ROWS, _ENOUGH_VALUES = 30, 10
_OTHER_UNIT = 8  # times larger or smaller
_MOST_UNSEEN = 1000  # levels of a column that a stream keeps count of


@dataclass(frozen=True)
class Counts:
    """What a review needs of the rows. That of a table is the sum of those of its parts."""

    sizes: Array
    n_unusual: int
    n_values: Counter[str]
    unseen: dict[str, Counter[str]]
    usual_sizes: dict[str, list[tuple[float, int]]]  # in each part, with its number of values other than 0

    @classmethod
    def of(cls, columns: pl.DataFrame, preparation: Preparation, sizes: Array, n_unusual: int) -> Self:
        usual = {}
        for recipe, column in zip(preparation.recipes, columns, strict=True):
            if isinstance(recipe, Numbers):
                usual[recipe.name] = [(usual_size(values := as_floats(column)), np.count_nonzero(np.abs(values) > 0))]
        n_values = Counter({column.name: column.count() for column in columns})
        return cls(sizes, n_unusual, n_values, _unseen(columns, preparation), usual)  # type: ignore[arg-type]

    def __add__(self, other: Self) -> Self:
        both = {
            name: self.unseen.get(name, Counter()) + other.unseen.get(name, Counter())
            for name in self.unseen | other.unseen
        }
        return type(self)(
            self.sizes + other.sizes,
            self.n_unusual + other.n_unusual,
            self.n_values + other.n_values,
            {name: Counter(dict(counts.most_common(_MOST_UNSEEN))) for name, counts in both.items()},
            {name: parts + other.usual_sizes[name] for name, parts in self.usual_sizes.items()},
        )


@dataclass(frozen=True, repr=False, eq=False)
class Review(Summarised):
    """New rows in their segments, and how they differ from the analysed ones. It prints as shares with notes.

    Attributes
    ----------
    rows : the table with `cluster`, `margin` and `fits_nothing`, as `assign` returns it
    names : of the segments
    sizes, earlier_sizes : of the segments, in this table and in the analysed one
    shifted : the segments whose share has changed by more than chance explains
    unseen : for each column that has levels that the analysis did not see, their counts
    notes : sentences on all that is worth checking, such as another unit
    """

    rows: Any
    names: list[str]
    sizes: Array
    earlier_sizes: Array
    shifted: list[int]
    unseen: dict[str, dict[str, int]]
    notes: list[str]

    def summary(self) -> Summary:
        """The table "segments", with the rows and share of each beside its share when analysed; and the notes."""
        shares = [sizes / sizes.sum() for sizes in (self.sizes, self.earlier_sizes)]
        names, formats = [f"{n}  {name}" for n, name in enumerate(self.names)], {"share": ".1%", "when analysed": ".1%"}
        table = LabelledTable("Segments", names, ["rows", *formats], np.column_stack([self.sizes, *shares]), formats)
        return Summary(f"{counted(int(self.sizes.sum()), 'row')} assigned.", {"segments": table}, self.notes)


def compare(
    rows: Any,
    counts: Counts,
    preparation: Preparation,
    names: list[str],
    earlier: Array,
    n_unusual_earlier: int,
    verdict: str,
) -> Review:
    sizes, n_rows, used = counts.sizes, int(counts.sizes.sum()), [recipe.name for recipe in preparation.recipes]
    unseen = {name: dict(counts.unseen[name]) for name in used if name in counts.unseen}
    shifted, now, before = _shifted(sizes, earlier), sizes / sizes.sum(), earlier / earlier.sum()
    notes = ["The analysis found no reliable segments, so these labels are arbitrary."] * (verdict == "none")
    notes += notes_on_units(counts, preparation)
    if n_unusual := counts.n_unusual:
        share, usual = n_unusual / n_rows, n_unusual_earlier / earlier.sum()
        is_alarming = share > 2 * usual and bdtrc(n_unusual - 1, n_rows, min(usual + 0.005, 1)) < _CHANCE
        figures = " against ".join(f"{value:.{1 + (0 < value < 0.001)}%}" for value in (share, usual))
        advice = " Check the table, or analyse afresh." if is_alarming else ""
        notes.append(f"Fitting no segment: {counted(n_unusual, 'row')}, which is {figures} when analysed.{advice}")
    if shifts := [f"segment {s} from {percent(before[s])} to {percent(now[s])}" for s in shifted]:
        notes.append(f"Shares have shifted by more than chance explains: {listed(shifts, 12)}.")
    for name, by_level in unseen.items():
        levels = listed([f"{level!r} ({count:,})" for level, count in by_level.items()])
        notes.append(f"Column {name!r} has levels that the analysis did not see, and that count as unknown: {levels}.")
    if n_rows >= _ENOUGH_ROWS and (empty := [repr(name) for name in used if not counts.n_values[name]]):
        notes.append(f"Empty in this table: {listed(empty)}.")
    return Review(rows, names, sizes, earlier, shifted, unseen, notes)


def notes_on_units(counts: Counts, preparation: Preparation) -> list[str]:
    odd = [_comparison(recipe, now) for recipe, now in _in_other_units(counts, preparation)]
    return [f"Check the units: {listed(odd)}."] if odd else []


def refuse_other_percentages(counts: Counts, preparation: Preparation) -> None:
    """A workbook stores 12% as 0.12, and a text file as 12. Other units may be real changes, but this is none."""
    for recipe, now in _in_other_units(counts, preparation):
        ratio, highest = now / (recipe.usual_size or np.nan), recipe.in_own_units(3)
        for factor, analysed_as, most in (100, "0.12", MOST_FOR_A_FRACTION), (0.01, "12", 100 * MOST_FOR_A_FRACTION):
            if factor / 2 <= ratio <= factor * 2 and most / 200 < highest <= most:
                raise InputError(
                    f"Column {_comparison(recipe, now)}, as if it held percentages in another form; "
                    f"give 12% as {analysed_as}, as in the analysed table."
                )


def _in_other_units(counts: Counts, preparation: Preparation) -> Iterator[tuple[Numbers, float]]:
    """With the usual size that each has now."""
    for recipe in (recipe for recipe in preparation.recipes if isinstance(recipe, Numbers)):
        by_part, n_values = zip(*counts.usual_sizes[recipe.name], strict=True)
        if sum(n_values) >= _ENOUGH_VALUES:
            now = float(np.quantile(by_part, 0.5, weights=n_values, method="inverted_cdf"))
            if not recipe.usual_size / _OTHER_UNIT <= now <= recipe.usual_size * _OTHER_UNIT:
                yield recipe, now


def _comparison(recipe: Numbers, now: float) -> str:
    return f"{recipe.name!r} is typically {format_number(now, 2)} but was {format_number(recipe.usual_size, 2)}"


def _shifted(sizes: Array, earlier: Array) -> list[int]:
    """If the shares are the same, a segment's rows fall into the new table as often as all rows do."""
    now, before = sizes / sizes.sum(), earlier / earlier.sum()
    pooled = (sizes + earlier) / (sizes.sum() + earlier.sum())
    error = np.sqrt(pooled * (1 - pooled) * (1 / sizes.sum() + 1 / earlier.sum()))
    is_sure = np.abs(now - before) > -ndtri(_CHANCE / 2 / len(sizes)) * error
    # With few new rows the normal curve is too hasty, and the binomial tail decides.
    tails = np.minimum(bdtr(sizes, sizes.sum(), before), bdtrc(sizes - 1, sizes.sum(), before))
    is_sure &= tails < _CHANCE / 2 / len(sizes)
    return np.flatnonzero(is_sure & (np.abs(now - before) >= _LEAST_SHIFT * before)).tolist()


def _unseen(columns: pl.DataFrame, preparation: Preparation) -> dict[str, Counter[str]]:
    found = {}
    for recipe, column in zip(preparation.recipes, columns, strict=True):
        if isinstance(recipe, Levels) and (is_unseen := recipe.codes(column) < 0).any():
            counts = level_texts(column).filter(is_unseen).fill_null(MISSING).alias("level").value_counts()
            found[recipe.name] = Counter(dict(counts.sort("count", "level", descending=[True, False]).iter_rows()))
    return found
