"""One column, summed up for each segment in the table's own units."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.compute.rows import Array
from covey.tables.preparation import Levels, Numbers
from covey.text import MISSING, format_number, percent

_NOTABLE = 0.3  # standard deviations from the average; for a level, half of it in share
_WIDEST_RATING = 10
_ENOUGH_VALUES = 10  # for a segment's figure to be shown, unless that is over half of its rows
_MANY_GAPS = _MANY_TIES = 0.1


@dataclass(frozen=True)
class Measure:
    """One line of the profile: a median, a mean or the share of a level, in each segment and overall."""

    column: str
    level: str | None
    statistic: str  # "median", "mean" or "share"
    by_segment: list[float | None]  # None where a segment has too few values
    overall: float
    effects: list[float]  # how far each segment lies above the average, in standard deviations
    trifle: float = 0  # a difference from the overall figure that is too small to point out

    def format(self, value: float | None) -> str:
        if value is None:
            return "–"
        if self.statistic == "share":
            return percent(value)
        # Four digits, or more if the segments differ only in later ones.
        figures = [other for other in (*self.by_segment, self.overall) if other is not None]
        spread, are_years = np.ptp(figures), 1900 <= min(figures) <= max(figures) < 2100
        needed = int(np.ceil(np.log10(abs(self.overall) / spread))) + 1 if spread and self.overall else 0
        digits = min(max(3 if self.statistic == "mean" or abs(value) < 1 else 4, needed), 15)
        return format_number(value, digits, may_be_year=are_years)

    def direction(self, segment: int) -> int:
        """1 or −1 if the segment is notably above or below the average, and this measure shows it; otherwise 0."""
        value, effect = self.by_segment[segment], self.effects[segment]
        shown = value is not None and (value - self.overall) * np.sign(effect) > self.trifle
        return int(np.sign(effect)) if shown and abs(effect) >= _NOTABLE else 0


def measure_column(recipe: Numbers | Levels, column: pl.Series, members: list[Array], effects: Array) -> list[Measure]:
    """A measure for each of the column's features, and perhaps one for its gaps. `members` are each segment's rows."""
    name = recipe.name

    def measure(level: str | None, statistic: str, values: Array, effects: Array) -> Measure:
        """Of the values that are known."""
        summarise, is_known = getattr(np, statistic.replace("share", "mean")), values == values
        known = values if is_known.all() else values[is_known]
        pairs = ((values[rows if known is values else rows[is_known[rows]]], len(rows)) for rows in members)
        by_segment = [float(summarise(part)) if len(part) >= min(_ENOUGH_VALUES, n / 2) else None for part, n in pairs]
        trifle = (
            np.ptp(np.quantile(known[:: 1 + len(known) // 10_000], [0.45, 0.55])) / 2 if statistic == "median" else 0
        )
        return Measure(name, level, statistic, by_segment, float(summarise(known)), effects.tolist(), float(trifle))

    if isinstance(recipe, Levels):
        codes = recipe.codes(column)
        return [measure(level, "share", codes == code, effects[:, code]) for code, level in enumerate(recipe.labels)]

    values, gap_effects, effects = recipe.values(column), effects[:, -1] * recipe.marks_gaps, effects[:, 0]
    present = values[~(gaps := np.isnan(values))]
    is_rating = np.ptp(present) <= _WIDEST_RATING and (present == np.floor(present)).all()
    typical = measure(None, "mean" if is_rating else "median", values, effects)
    # In a column of mostly equal values, medians hide the differences, and one wild value would sway a mean.
    middle = typical.overall
    ties, is_hidden = np.mean(present == middle), (np.array(typical.by_segment) == middle) & (abs(effects) >= _NOTABLE)
    if ties > 0.5 or (ties >= _MANY_TIES and is_hidden.any()):
        side = 1 if np.count_nonzero(values > middle) >= np.count_nonzero(values < middle) else -1
        level = f"{'above' if side > 0 else 'below'} {format_number(middle)}"
        typical = measure(level, "share", np.where(gaps, np.nan, side * values > side * middle), side * effects)
    if not gaps.any():
        return [typical]
    missing = measure(MISSING, "share", gaps, gap_effects)
    is_notable = recipe.marks_gaps or max(value or 0 for value in missing.by_segment) >= _MANY_GAPS
    return [typical, missing] if is_notable else [typical]
