"""A short rule of thumb for each segment, in the table's own units and round numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from covey.compute.rows import Array
from covey.tables.frames import taken
from covey.tables.preparation import Levels, Numbers
from covey.text import format_number

_MOST_COLUMNS, _MOST_LEVELS, _MOST_CONDITIONS = 16, 20, 3
_N_THRESHOLDS = 40
_WORTHWHILE = 0.02  # the gain in F-score for which a rule may grow


class _Condition(NamedTuple):
    recipe: Numbers | Levels
    relation: Literal["is", "is not", "≥", "<"]
    value: float  # a threshold, or the code of a level

    def holds(self, cells: Array) -> Array:
        """A missing number meets no condition."""
        return {"is": np.equal, "is not": np.not_equal, "≥": np.greater_equal, "<": np.less}[self.relation](
            cells, self.value
        )

    def __str__(self) -> str:
        value = (
            self.recipe.labels[int(self.value)] if isinstance(self.recipe, Levels) else format_number(self.value, 12)
        )
        return f"{self.recipe.name} {self.relation} {value}"


@dataclass(frozen=True)
class Rule:
    conditions: list[str]
    precision: float  # the share of the rows that meet it which are in the segment
    recall: float  # the share of the segment that meets it
    accuracy: float


def find_rules(
    table: pl.DataFrame, recipes: Sequence[Numbers | Levels], labels: Array, sample: Array, count: int
) -> list[Rule | None]:
    """The most telling `recipes` come first. Rules are grown on the rows `sample`, and measured on all."""
    candidates, truths = [], []
    for recipe in recipes[:_MOST_COLUMNS]:
        cells = _cells(recipe, taken(table.get_column(recipe.name), sample))
        candidates += (own := list(_conditions(recipe, cells)))
        truths += [condition.holds(cells) for condition in own]
    holding, rules = np.array(truths, np.float32).reshape(-1, len(sample)), list[Rule | None]()
    for number in range(count):
        chosen = [candidates[place] for place in _grow(holding, labels[sample] == number)]
        meets, belongs = np.ones(len(labels), bool), labels == number
        for condition in chosen:
            meets &= condition.holds(_cells(condition.recipe, table.get_column(condition.recipe.name)))
        hits = np.count_nonzero(meets & belongs)
        if chosen and hits:
            figures = hits / meets.sum(), hits / belongs.sum(), np.mean(meets == belongs)
            rules.append(Rule(_in_words(chosen, table), *map(float, figures)))
        else:
            rules.append(None)
    return rules


def _in_words(conditions: list[_Condition], table: pl.DataFrame) -> list[str]:
    """A range has its lower bound first, and one that holds a single value is that value."""
    words: list[str] = []
    for name in dict.fromkeys(condition.recipe.name for condition in conditions):
        own = sorted((c for c in conditions if c.recipe.name == name), key=lambda condition: condition.relation == "<")
        if [condition.relation for condition in own] == ["≥", "<"]:
            cells = _cells(own[0].recipe, table.get_column(name))
            if np.ptp(inside := cells[own[0].holds(cells) & own[1].holds(cells)]) == 0:
                own = [own[0]._replace(relation="is", value=inside[0])]
        words += map(str, own)
    return words


def _cells(recipe: Numbers | Levels, column: pl.Series) -> Array:
    return recipe.codes(column) if isinstance(recipe, Levels) else recipe.values(column)


def _conditions(recipe: Numbers | Levels, cells: Array) -> Iterator[_Condition]:
    if isinstance(recipe, Levels):
        codes = range(min(len(recipe.labels), _MOST_LEVELS))
        yield from (_Condition(recipe, "is", code) for code in codes)
        yield from (_Condition(recipe, "is not", code) for code in codes)
    elif len(present := cells[~np.isnan(cells)]):
        marks = np.unique(np.quantile(present, np.linspace(0, 1, _N_THRESHOLDS + 1)[1:], method="higher"))
        # No more digits than it takes to tell neighbouring thresholds apart.
        gaps = np.diff(marks, prepend=min(present.min(), marks[0] - abs(marks[0]) / 10 - 1e-300))
        for threshold in dict.fromkeys(
            round(float(m), -int(np.floor(np.log10(g)))) for m, g in zip(marks, gaps, strict=True)
        ):
            yield from (_Condition(recipe, "≥", threshold), _Condition(recipe, "<", threshold))


def _grow(holding: Array, belongs: Array) -> list[int]:
    """Add the condition that raises the F-score most; then see if each is still the best beside the others."""

    def best_beside(others: list[int]) -> tuple[float, int]:
        meets = holding[others].prod(axis=0)
        scores = 2 * (holding @ (meets * belongs)) / np.maximum(holding @ meets + belongs.sum(), 1)
        return float(scores.max()), int(scores.argmax())

    chosen, score = list[int](), 2 * belongs.sum() / (len(belongs) + belongs.sum())
    while len(holding) and len(chosen) < _MOST_CONDITIONS:
        longer = [*chosen, best_beside(chosen)[1]]
        for place in range(len(longer)):
            reached, longer[place] = best_beside(longer[:place] + longer[place + 1 :])
        if reached < score + _WORTHWHILE:
            break
        chosen, score = list(dict.fromkeys(longer)), reached
    return chosen
