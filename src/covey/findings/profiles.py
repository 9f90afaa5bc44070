"""What sets each segment apart, in the table's own units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from covey.compute.rows import Array
from covey.findings.segmentation import Segmentation
from covey.tables.frames import as_floats
from covey.tables.preparation import Levels, Prepared, PreparedColumn
from covey.text import format_number, percent

_MOST_COLUMNS = 30
_MOST_LEVELS = 8
_MOST_TRAITS = 3
_NOTABLE = 0.3  # standard deviations from the average; for a level, half of it in share
_TWINS = 0.85  # the correlation above which a second column says nothing new


@dataclass(frozen=True)
class Measure:
    """One line of the profile: a median, a mean or the share of a level, in each segment and overall."""

    column: str
    level: str | None
    statistic: str  # "median", "mean" or "share"
    by_segment: list[float | None]  # None where a segment has no value
    overall: float
    effects: list[float]  # how far each segment lies above the average, in standard deviations

    def format(self, value: float | None) -> str:
        if value is None:
            return "–"
        if self.statistic == "share":
            return percent(value)
        # Four digits, or more if the segments differ only in later ones.
        spread = np.ptp([other for other in self.by_segment if other is not None])
        needed = int(np.ceil(np.log10(abs(self.overall) / spread))) + 1 if spread and self.overall else 0
        return format_number(value, min(max(4, needed), 15))

    def direction(self, segment: int) -> int:
        """1 or −1 if the segment is notably above or below the average, and this measure shows it; otherwise 0."""
        value, effect = self.by_segment[segment], self.effects[segment]
        shown = value is not None and (value - self.overall) * effect > 0
        return int(np.sign(effect)) if shown and abs(effect) >= _NOTABLE else 0


@dataclass(frozen=True)
class Trait:
    label: str  # "high income"
    evidence: str  # "median 80 against 45 overall"


@dataclass(frozen=True)
class Segment:
    number: int
    size: int
    share: float
    silhouette: float | None
    traits: list[Trait]

    @property
    def name(self) -> str:
        return ", ".join(trait.label for trait in self.traits[:2]) or "close to the average"


def profile(prepared: Prepared, segmentation: Segmentation) -> tuple[list[Segment], list[Measure]]:
    """The segments, and the measures of the columns that differ most between them."""
    kmeans, sizes = segmentation.kmeans, segmentation.kmeans.cluster_sizes_
    centres = kmeans.cluster_centers_.astype(np.float64)
    differences = centres - np.average(centres, axis=0, weights=sizes)
    between = sizes @ differences**2
    members = np.split(np.argsort(kmeans.labels_.astype(np.int16), kind="stable"), sizes.cumsum()[:-1].astype(int))
    owners = [index for index, column in enumerate(prepared.columns) for _ in prepared.names[column.features]]
    is_level = np.array([isinstance(prepared.columns[owner].recipe, Levels) for owner in owners])
    effects = np.where(is_level, 2, 1) * differences  # an indicator's standard deviation is at most ½

    @cache
    def measures_of(index: int) -> list[Measure]:
        column = prepared.columns[index]
        return _measures(column, kmeans.labels_, members, effects[:, column.features])

    def measure_of(feature: int) -> Measure:
        return measures_of(owners[feature])[feature - prepared.columns[owners[feature]].features.start]

    sample, segments = prepared.matrix[:: -(-len(prepared.matrix) // 5000)], []
    for number, size in enumerate(sizes):
        # What a segment has says more than what it lacks.
        strengths = np.where(is_level & (effects[number] < 0), 0.5, 1) * np.abs(effects[number])
        ranked = np.argsort(-strengths, kind="stable")[: 4 * _MOST_COLUMNS]
        traits = _traits(number, ranked, measure_of, sample)
        share, silhouette = float(size / sizes.sum()), segmentation.cluster_silhouettes[number]
        segments.append(Segment(number, int(size), share, silhouette, traits))

    ranking = np.argsort(-np.bincount(owners, between), kind="stable")[:_MOST_COLUMNS]
    return segments, [measure for index in ranking for measure in _most_telling(measures_of(index))]


def _measures(column: PreparedColumn, labels: Array, members: list[Array], effects: Array) -> list[Measure]:
    name, recipe = column.source.name, column.recipe
    if isinstance(recipe, Levels):
        width = len(recipe.labels)
        counts = np.bincount(labels * width + recipe.codes(column.source), minlength=len(members) * width)
        counts = counts.reshape(-1, width)
        shares, overall = counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / len(labels)
        return [
            Measure(name, level, "share", shares[:, j].tolist(), float(overall[j]), effects[:, j].tolist())
            for j, level in enumerate(recipe.labels)
        ]
    values = as_floats(column.source)
    parts = [part[~np.isnan(part)] for part in (values, *(values[rows] for rows in members))]

    def measure(statistic: str) -> Measure:
        overall, *by_segment = (float(getattr(np, statistic)(part)) if len(part) else None for part in parts)
        return Measure(name, None, statistic, by_segment, overall or 0.0, effects[:, 0].tolist())

    # In a column of mostly equal values, medians hide the differences.
    medians = measure("median")
    hidden = any(
        abs(effect) >= _NOTABLE and value == medians.overall
        for value, effect in zip(medians.by_segment, medians.effects, strict=True)
    )
    return [measure("mean") if hidden else medians]


def _most_telling(measures: list[Measure]) -> list[Measure]:
    kept = np.argsort([-np.abs(measure.effects).max() for measure in measures], kind="stable")[:_MOST_LEVELS]
    return [measures[index] for index in sorted(kept)]


def _traits(segment: int, ranked: Array, measure_of: Callable[[int], Measure], sample: Array) -> list[Trait]:
    """The strongest differences: one per column, and one per group of columns that say the same."""
    chosen: dict[int, Measure] = {}
    for feature in ranked:
        measure = measure_of(feature)
        repeats = any(
            other.column == measure.column
            or (other.level is None and measure.level is None and _are_twins(sample[:, feature], sample[:, place]))
            for place, other in chosen.items()
        )
        if measure.direction(segment) and not repeats:
            chosen[feature] = measure
        if len(chosen) == _MOST_TRAITS:
            break
    return [_trait(measure, segment) for measure in chosen.values()]


def _are_twins(first: Array, second: Array) -> bool:
    first, second = first - first.mean(), second - second.mean()
    return abs(first @ second) > _TWINS * np.linalg.norm(first) * np.linalg.norm(second)


def _trait(measure: Measure, segment: int) -> Trait:
    value, above = measure.by_segment[segment] or 0.0, measure.direction(segment) > 0
    evidence = f"{measure.format(value)} against {measure.format(measure.overall)} overall"
    if measure.level is None:
        return Trait(f"{'high' if above else 'low'} {measure.column}", f"{measure.statistic} {evidence}")
    if above:
        word = "" if value >= 0.9 else "mostly " if value > 0.5 else "more often "
    else:
        word = "not " if value == 0 else "rarely " if value <= 0.2 else "less often "
    return Trait(f"{measure.column}: {word}{measure.level}", evidence)
