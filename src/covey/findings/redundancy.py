"""Columns that follow from others. An age band beside the age would make its own borders look like real gaps."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.compute.rows import Array
from covey.tables.frames import as_floats, taken
from covey.tables.preparation import Levels, Numbers, Preparation

_MOST_ROWS, _FEWEST_ROWS = 1000, 20
_MOST_COLUMNS = 300
_FEW_VALUES = 20
_HEAP = 0.01  # of the rows, at one value
_ROUNDING = 1e-5  # the share of its variance that rounding leaves of a column that was computed from others


@dataclass(frozen=True)
class Redundancy:
    repeats: dict[str, str]  # each column of levels or few values that one other column settles, with that column
    computed: list[str]  # sums, differences, products and ratios that take in a coarse numeric column

    def features(self, preparation: Preparation, *, with_computed: bool) -> Array:
        """Which of them belong to such columns."""
        names = {*self.repeats, *(self.computed if with_computed else ())}
        return np.array([recipe.name in names for recipe in preparation.recipes])[preparation.owners]


def find_redundancy(table: pl.DataFrame, preparation: Preparation, rows: Array) -> Redundancy:
    recipes, rows = preparation.recipes, rows[:: -(-len(rows) // _MOST_ROWS)]
    if len(rows) < _FEWEST_ROWS or len(recipes) > _MOST_COLUMNS:
        return Redundancy({}, [])
    columns = [taken(table.get_column(recipe.name), rows) for recipe in recipes]
    keys = [_ranks(column, recipe) for column, recipe in zip(columns, recipes, strict=True)]
    repeats = _repeats(np.array(keys), [isinstance(recipe, Numbers) for recipe in recipes])
    if len(repeats) == len(recipes) - 1:  # then their agreement is all that the table has to say
        repeats = {}
    numeric = [place for place, recipe in enumerate(recipes) if isinstance(recipe, Numbers) and place not in repeats]
    computed = _computed_from_coarse({place: as_floats(columns[place]) for place in numeric})
    return Redundancy(
        {recipes[place].name: recipes[source].name for place, source in repeats.items()},
        [recipes[place].name for place in sorted(computed)],
    )


def _ranks(column: pl.Series, recipe: Numbers | Levels) -> Array:
    """From 1, and 0 for a missing cell."""
    cells = column.alias("")
    return (cells.cast(pl.String) if isinstance(recipe, Levels) else cells).rank("dense").fill_null(0).to_numpy()


def _repeats(keys: Array, is_number: list[bool]) -> dict[int, int]:
    """A column repeats a finer one if that settles its value; a number must do so by ranges."""
    n_values, found = keys.max(axis=1), dict[int, int]()
    # A column that hardly varies agrees with any other by chance.
    varies = np.array([np.count_nonzero(key != np.bincount(key).argmax()) >= _FEWEST_ROWS // 2 for key in keys])
    for source in np.argsort(-n_values.astype(int), kind="stable").tolist():
        if source in found or not varies[source]:
            continue
        order = np.argsort(keys[source], kind="stable")[np.count_nonzero(keys[source] == 0) :]
        is_same = np.diff(keys[source, order]) == 0
        others = np.flatnonzero(varies & (n_values <= min(n_values[source], 5 * _FEW_VALUES)))
        changes = np.diff(keys[np.ix_(others, order)]) != 0
        follows = ~changes[:, is_same].any(axis=1) & changes.any(axis=1)
        if is_same.mean() < 2 / 3:
            follows &= is_number[source] & (changes.sum(axis=1) < np.minimum(n_values[others], len(order) / 5))
        found |= {other: source for other in others[follows].tolist() if other != source and other not in found}
    return found


def _computed_from_coarse(columns: dict[int, Array]) -> set[int]:
    """The steps of a count show as gaps in its product with a price, where the search does not allow for them.

    A column that comes from smooth ones alone has no such gaps, and may be the one that shows real groups.
    """
    coarseness = {place: _coarseness(values) for place, values in columns.items()}

    def computed(places: list[int]) -> set[int]:
        values = np.array([columns[place] for place in places], ndmin=2)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return {places[at] for form in (values, np.log(values)) for at in _dependent(form)} if places else set()

    # The coarsest come first, and so stay.
    every, smooth = computed(sorted(columns, key=lambda p: -coarseness[p])), [p for p in columns if not coarseness[p]]
    while (found := every - computed(smooth)).intersection(smooth):
        smooth = [place for place in smooth if place not in found]  # they pass the steps on
    return found


def _coarseness(values: Array) -> float:
    """The share of the commonest value, or 0 for a smooth column. A long-tailed count is coarse at its low end."""
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    largest = counts.max(initial=0)
    return float(largest / len(values)) if len(counts) <= _FEW_VALUES or largest > 2 + _HEAP * len(values) else 0.0


def _dependent(values: Array) -> list[int]:
    """The lines that are linear in those before them. Only whole rows count, and lines that are mostly known."""
    usable = np.flatnonzero(np.isfinite(values).mean(axis=1) >= 0.9)
    whole = values[usable][:, np.isfinite(values[usable]).all(axis=0)]
    if len(usable) < 3 or whole.shape[1] < 3 * len(usable):
        return []
    # One wild row that is wild in two columns would make them look proportional.
    sizes = np.abs(whole - np.median(whole, axis=1, keepdims=True))
    whole = whole[:, (sizes <= 20 * np.quantile(sizes, 0.95, axis=1, keepdims=True)).all(axis=0)]
    basis, found = np.empty((0, whole.shape[1])), []
    for place, line in zip(usable.tolist(), whole - whole.mean(axis=1, keepdims=True), strict=True):
        rest = line - basis @ line @ basis
        if rest @ rest > _ROUNDING * (line @ line):
            basis = np.vstack([basis, rest / np.sqrt(rest @ rest)])
        elif line.any() and len(basis) > 1:
            found.append(place)
    return found
