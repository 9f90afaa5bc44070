"""What sets each segment apart, in the table's own units."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import polars as pl

from covey.compute.pool import run_all, thread_count
from covey.compute.rows import Array
from covey.findings.measures import Measure, measure_column
from covey.tables.categories import threads_for
from covey.tables.preparation import Preparation
from covey.text import distinct, listed

_MOST_COLUMNS = 30
_MOST_LEVELS = 8
_MOST_TRAITS = 3
_LONGEST_NAME = 70
_CLEARLY_MORE = 0.4  # standard deviations
_TWINS = 0.85  # the correlation above which a second column says nothing new


@dataclass(frozen=True)
class Trait:
    label: str  # "high income"
    evidence: str  # "median 80 against 45 overall"
    figure: str  # "80"
    strength: float = field(default=0, compare=False)  # of a number, in standard deviations


@dataclass(frozen=True)
class Profiles:
    names: list[str]
    traits: list[list[Trait]]
    measures: list[Measure]  # of the columns that differ most between the segments
    ranking: list[int]  # all the recipes, from that of the most telling column
    differences: Array  # segments × features: how far each lies above the average


def profile(
    table: pl.DataFrame, preparation: Preparation, means: Array, members: list[Array], sample: Array
) -> Profiles:
    """`members` are the rows of each segment, and `sample` is some prepared rows."""
    sizes, owners, is_level = np.array(list(map(len, members))), preparation.owners, ~preparation.is_number
    differences = means - np.average(means, axis=0, weights=sizes)
    effects = np.where(is_level, 2, 1) * differences  # an indicator's standard deviation is at most ½

    @cache
    def measures_of(place: int) -> list[Measure]:
        recipe, features = preparation.recipes[place], slice(*preparation.starts[place : place + 2])
        return measure_column(recipe, table.get_column(recipe.name), members, effects[:, features])

    def measure_of(feature: int) -> Measure:
        return measures_of(owners[feature])[feature - preparation.starts[owners[feature]]]

    between, total = (np.bincount(owners, parts) for parts in (sizes @ differences**2, sample.var(axis=0)))
    ranking = np.argsort(-between / np.maximum(total, 0.25), kind="stable").tolist()
    by_column = run_all(measures_of, ranking[:_MOST_COLUMNS], threads_for(table.height, thread_count(None)))
    traits = []
    for number in range(len(sizes)):
        # What a segment has says more than what it lacks.
        strengths = np.where(is_level & (effects[number] < 0), 0.5, 1) * np.abs(effects[number])
        ranked = np.argsort(-strengths, kind="stable")[: 4 * _MOST_COLUMNS]
        traits.append(_traits(number, ranked, measure_of, sample, is_level))
    are_levels = preparation.is_level[preparation.starts[:-1]][ranking]
    measures = [measure for pair in zip(by_column, are_levels, strict=False) for measure in _most_telling(*pair)]
    return Profiles(_names(traits), traits, measures, ranking, differences)


def _most_telling(measures: list[Measure], is_level: bool) -> list[Measure]:
    if len(measures) == 2 and is_level:
        return measures[1:]  # of two levels, the rarer says it all
    kept = np.argsort([-np.abs(measure.effects).max() for measure in measures], kind="stable")[:_MOST_LEVELS]
    return sorted((measures[index] for index in kept), key=_natural_order)


def _natural_order(measure: Measure) -> tuple[bool, list[str]]:
    """Levels alphabetically, with 9 before 10, and (missing) and (other) last."""
    level = measure.level or ""
    return level.startswith("("), [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", level)]


def _traits(
    segment: int, ranked: Array, measure_of: Callable[[int], Measure], sample: Array, is_level: Array
) -> list[Trait]:
    """The strongest differences: one per column, and one per group of numeric columns that say the same."""
    twins: dict[int, list[str]] = {}  # by chosen feature
    for feature in ranked:
        measure = measure_of(feature)
        if not measure.direction(segment) or any(measure_of(other).column == measure.column for other in twins):
            continue
        numeric = (other for other in twins if not (is_level[feature] or is_level[other]))
        twin = next((other for other in numeric if _are_twins(sample[:, feature], sample[:, other])), None)
        if twin is not None:
            twins[twin].append(measure.column)
        elif len(twins) < _MOST_TRAITS:
            twins[feature] = []
        else:
            break
    return [_trait(measure_of(feature), segment, names) for feature, names in twins.items()]


def _are_twins(first: Array, second: Array) -> bool:
    first, second = first - first.mean(), second - second.mean()
    return bool(abs(first @ second) > _TWINS * np.linalg.norm(first) * np.linalg.norm(second))


def _trait(measure: Measure, segment: int, twins: list[str]) -> Trait:
    value, above = measure.by_segment[segment] or 0.0, measure.direction(segment) > 0
    figure = measure.format(value)
    evidence = f"{figure} against {measure.format(measure.overall)} overall"
    evidence += f"; moves with {listed(twins, 3)}" if twins else ""
    if measure.level is None:
        return Trait(
            f"{'high' if above else 'low'} {measure.column}",
            f"{measure.statistic} {evidence}",
            figure,
            abs(measure.effects[segment]),
        )
    if above:
        word = "" if value >= 0.95 else "mostly " if value >= 2 / 3 else "more often "
    else:
        word = "not " if value == 0 else "rarely " if value <= 0.2 else "less often "
    return Trait(f"{measure.column}: {word}{measure.level}", evidence, figure)


def _names(traits: list[list[Trait]]) -> list[str]:
    """The first trait, and the second if there is room. "Very", figures or a later trait tell equal names apart."""

    def name(own: list[Trait], rivals: list[list[Trait]]) -> str:
        labels = [f"{trait.label} ({trait.figure})" if rivals else trait.label for trait in own[:2]]
        if len(rivals) == 1 and (theirs := {trait.label: trait.strength for trait in rivals[0][:2] if trait.strength}):
            leads = [trait.strength - theirs.get(trait.label, trait.strength) for trait in own[:2]]
            if max(map(abs, leads)) > _CLEARLY_MORE:
                labels = ["very " * (lead > _CLEARLY_MORE) + t.label for lead, t in zip(leads, own, strict=False)]
        if any(set(own[:2]) == set(rival[:2]) for rival in rivals):
            labels = [trait.label for trait in own[:1] + own[2:]]
        return ", ".join(labels if sum(map(len, labels)) <= _LONGEST_NAME else labels[:1]) or "close to the average"

    keyed = [(own, set(name(own, []).split(", "))) for own in traits]
    return distinct(
        [name(own, [other for other, its in keyed if its == key and other is not own]) for own, key in keyed]
    )
