"""How a table of new rows differs from the one that was analysed."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import bdtr, bdtrc, ndtri

from covey.compute.rows import Array
from covey.summary import LabelledTable, Summary
from covey.tables.categories import level_texts
from covey.tables.frames import as_floats
from covey.tables.preparation import Levels, Numbers, Preparation, usual_size
from covey.text import MISSING, counted, format_number, listed, percent

_CHANCE = 0.01  # of any false alarm about the shares
_LEAST_SHIFT = 0.1  # of a segment's earlier share, so that a long table does not report trifles
_ENOUGH_ROWS, _ENOUGH_VALUES = 30, 10
_OTHER_UNIT = 8  # times larger or smaller


@dataclass(frozen=True, repr=False, eq=False)
class Review:
    """It prints as a table of shares with notes.

    Attributes
    ----------
    rows : the table with `cluster`, `margin` and `fits_nothing`
    sizes, earlier_sizes : of the segments, in this table and in the analysed one
    shifted : the segments whose share has changed by more than chance explains
    unseen : for each column that has levels that the analysis did not see, their counts
    """

    rows: pl.DataFrame
    names: list[str]
    sizes: Array
    earlier_sizes: Array
    shifted: list[int]
    unseen: dict[str, dict[str, int]]
    notes: list[str]

    def summary(self) -> Summary:
        """The table "segments"."""
        shares = [sizes / sizes.sum() for sizes in (self.sizes, self.earlier_sizes)]
        names, formats = [f"{n}  {name}" for n, name in enumerate(self.names)], {"share": ".1%", "when analysed": ".1%"}
        table = LabelledTable("Segments", names, ["rows", *formats], np.column_stack([self.sizes, *shares]), formats)
        return Summary(f"{counted(self.rows.height, 'row')} assigned.", {"segments": table}, self.notes)

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def compare(
    rows: pl.DataFrame,
    columns: pl.DataFrame,
    preparation: Preparation,
    names: list[str],
    earlier: Array,
    n_unusual_earlier: int,
    verdict: str,
) -> Review:
    """`columns` are those of the `rows` that the preparation uses."""
    sizes, unseen = np.bincount(rows["cluster"].to_numpy(), minlength=len(names)), _unseen(columns, preparation)
    shifted, now, before = _shifted(sizes, earlier), sizes / sizes.sum(), earlier / earlier.sum()
    notes = ["The analysis found no reliable segments, so these labels are arbitrary."] * (verdict == "none")
    notes += _on_units(columns, preparation)
    if n_unusual := int(rows["fits_nothing"].sum()):
        share, usual = n_unusual / rows.height, n_unusual_earlier / earlier.sum()
        is_alarming = share > 2 * usual and bdtrc(n_unusual - 1, rows.height, min(usual + 0.005, 1)) < _CHANCE
        figures = " against ".join(f"{value:.{1 + (0 < value < 0.001)}%}" for value in (share, usual))
        advice = " Check the table, or analyse afresh." if is_alarming else ""
        notes.append(f"Fitting no segment: {counted(n_unusual, 'row')}, which is {figures} when analysed.{advice}")
    if shifts := [f"segment {s} from {percent(before[s])} to {percent(now[s])}" for s in shifted]:
        notes.append(f"Shares have shifted by more than chance explains: {listed(shifts, 12)}.")
    for name, counts in unseen.items():
        levels = listed([f"{level!r} ({count:,})" for level, count in counts.items()])
        notes.append(f"Column {name!r} has levels that the analysis did not see, and that count as unknown: {levels}.")
    if rows.height >= _ENOUGH_ROWS and (empty := [repr(column.name) for column in columns if not column.count()]):
        notes.append(f"Empty in this table: {listed(empty)}.")
    return Review(rows, names, sizes, earlier, shifted, unseen, notes)


def _on_units(columns: pl.DataFrame, preparation: Preparation) -> list[str]:
    odd = []
    for recipe, column in zip(preparation.recipes, columns, strict=True):
        if isinstance(recipe, Numbers) and np.count_nonzero(np.abs(values := as_floats(column)) > 0) >= _ENOUGH_VALUES:
            now, before = usual_size(values), recipe.usual_size
            if not before / _OTHER_UNIT <= now <= before * _OTHER_UNIT:
                odd.append(f"{recipe.name!r} is typically {format_number(now, 2)} but was {format_number(before, 2)}")
    return [f"Check the units: {listed(odd)}."] if odd else []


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


def _unseen(columns: pl.DataFrame, preparation: Preparation) -> dict[str, dict[str, int]]:
    found = {}
    for recipe, column in zip(preparation.recipes, columns, strict=True):
        if isinstance(recipe, Levels) and (is_unseen := recipe.codes(column) < 0).any():
            counts = level_texts(column).filter(is_unseen).fill_null(MISSING).alias("level").value_counts()
            found[recipe.name] = dict(counts.sort("count", "level", descending=[True, False]).iter_rows())
    return found
