"""One column, summed up for each segment in the table's own units."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.compute.rows import Array
from covey.tables.preparation import MISSING, Levels, Numbers
from covey.text import format_number, percent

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
        spread = np.ptp([other for other in (*self.by_segment, self.overall) if other is not None])
        needed = int(np.ceil(np.log10(abs(self.overall) / spread))) + 1 if spread and self.overall else 0
        return format_number(value, min(max(3 if self.statistic == "mean" else 4, needed), 15))

    def direction(self, segment: int) -> int:
        """1 or −1 if the segment is notably above or below the average, and this measure shows it; otherwise 0."""
        value, effect = self.by_segment[segment], self.effects[segment]
        shown = value is not None and (value - self.overall) * np.sign(effect) > self.trifle
        return int(np.sign(effect)) if shown and abs(effect) >= _NOTABLE else 0


def measure_column(recipe: Numbers | Levels, column: pl.Series, members: list[Array], effects: Array) -> list[Measure]:
    """A measure for each of the column's features, and perhaps one for its gaps. `members` are each segment's rows."""
    name = recipe.name

    def share(level: str, holds: Array, effects: Array) -> Measure:
        by_segment: list[float | None] = [float(holds[rows].mean()) for rows in members]
        return Measure(name, level, "share", by_segment, float(holds.mean()), effects.tolist())

    if isinstance(recipe, Levels):
        codes = recipe.codes(column)
        return [share(level, codes == code, effects[:, code]) for code, level in enumerate(recipe.labels)]

    values, gap_effects, effects = recipe.values(column), effects[:, -1] * recipe.marks_gaps, effects[:, 0]
    gaps = np.isnan(values)
    present, parts = values[~gaps], [values[rows[~gaps[rows]]] for rows in members]

    def typical(statistic: str) -> Measure:
        summarise = getattr(np, statistic)
        pairs = zip(parts, members, strict=True)
        by_segment = [
            float(summarise(part)) if len(part) >= min(_ENOUGH_VALUES, len(rows) / 2) else None for part, rows in pairs
        ]
        trifle = np.ptp(np.quantile(present[:: 1 + len(present) // 10_000], [0.45, 0.55])) / 2 * (statistic == "median")
        return Measure(name, None, statistic, by_segment, float(summarise(present)), effects.tolist(), float(trifle))

    is_rating = np.ptp(present) <= _WIDEST_RATING and (present == np.floor(present)).all()
    measure = typical("mean" if is_rating else "median")
    # In a column of mostly equal values, medians hide the differences, and one wild value would sway a mean.
    middle = measure.overall
    if np.mean(present == middle) >= _MANY_TIES and any(
        value == middle and abs(effect) >= _NOTABLE for value, effect in zip(measure.by_segment, effects, strict=True)
    ):
        if np.count_nonzero(values > middle) >= np.count_nonzero(values < middle):
            measure = share(f"above {format_number(middle)}", values > middle, effects)
        else:
            measure = share(f"below {format_number(middle)}", values < middle, -effects)
    missing = share(MISSING, gaps, gap_effects)
    is_notable = recipe.marks_gaps or max(value or 0 for value in missing.by_segment) >= _MANY_GAPS
    return [measure, missing] if is_notable else [measure]
