"""The findings in plain words. The terminal, JSON and the report all use these sentences."""

from typing import NamedTuple

import numpy as np

from covey.findings.segmentation import MOST_TRIED, Segmentation
from covey.tables.preparation import CAP, Levels, Prepared, PreparedColumn
from covey.tables.roles import Role
from covey.text import counted, format_number, listed, percent

_FEW_ROWS = 10


class ColumnFacts(NamedTuple):
    name: str
    role: str
    n_missing: int
    treatment: str


def separation(silhouette: float) -> str:
    """A mean silhouette in plain words, with Kaufman and Rousseeuw's cut-offs."""
    return "well separated" if silhouette > 0.5 else "partly separated" if silhouette > 0.25 else "overlapping"


def assessment(segmentation: Segmentation) -> str:
    word = separation(segmentation.silhouette)
    advice = " Read them as convenient slices, not as distinct groups." if word == "overlapping" else ""
    return (
        f"The segments are {word}: they score {segmentation.silhouette:z.2f} on a scale from 0 to 1, and "
        f"{percent(segmentation.borderline_share)} of the rows lie about as close to another segment as to their own."
        f"{advice}"
    )


def choice(segmentation: Segmentation) -> str:
    scores, chosen = segmentation.silhouettes, segmentation.n_clusters
    best = max(scores, key=scores.__getitem__)
    if segmentation.was_asked:
        comparison = "No other number scores higher" if best == chosen else f"{best} would score {scores[best]:z.2f}"
        return f"{chosen} segments were asked for, and they score {scores[chosen]:z.2f}. {comparison}."
    if len(scores) == 1:
        return f"The table has too few different rows to try more than {chosen} segments."
    runner_up = max((k for k in scores if k != chosen), key=scores.__getitem__)
    return (
        f"Of {min(scores)} to {max(scores)} segments, {chosen} score highest, at {scores[chosen]:z.2f}. "
        f"The runner-up is {runner_up}, at {scores[runner_up]:z.2f}."
    )


def cautions(roles: dict[str, Role], prepared: Prepared, segmentation: Segmentation) -> list[str]:
    notes = ["Any table can be cut into segments. This analysis does not test whether they are natural groups."]
    if not segmentation.was_asked and segmentation.rivals:
        rivals = listed([str(k) for k in segmentation.rivals], MOST_TRIED)
        opening = "No number of segments stands out: " if len(segmentation.rivals) > 1 else ""
        notes.append(f"{opening}{rivals} segments would fit about as well.")
    if not segmentation.was_asked and segmentation.n_clusters == MOST_TRIED:
        notes.append(f"{MOST_TRIED} is the largest number of segments that was tried; there may be more.")
    if small := [str(number) for number, size in enumerate(segmentation.kmeans.cluster_sizes_) if size < _FEW_ROWS]:
        which = f"Segment {small[0]} has" if len(small) == 1 else f"Segments {listed(small)} have"
        notes.append(f"{which} fewer than {_FEW_ROWS} rows, too few to generalise from.")
    if unused := [f"{name} ({role.reason})" for name, role in roles.items() if role.reason]:
        notes.append(f"Not used to form the segments: {listed(unused)}.")
    if wild := [f"{format_number(c.wildest)} in {c.source.name}" for c in prepared.columns if c.wildest is not None]:
        notes.append(f"Extreme values were capped, and may be errors or codes for missing: {listed(wild, 3)}.")
    return notes + _on_gaps(prepared)


def _on_gaps(prepared: Prepared) -> list[str]:
    gappy = [column.source for column in prepared.columns if column.source.has_nulls()]
    if not gappy:
        return []
    worst, by_row = max(gappy, key=lambda source: source.null_count()), np.zeros(len(gappy[0]), np.int32)
    for source in gappy:
        by_row += source.alias("").is_null().to_numpy()
    notes = [
        f"{counted(int(by_row.sum()), 'missing cell')}, most in {worst.name} "
        f"({percent(worst.null_count() / len(worst))} of that column). "
        "Missing numbers took the median; no row was dropped."
    ]
    if n_thin := int(np.count_nonzero(by_row > len(prepared.columns) / 2)):
        notes.append(f"For {counted(n_thin, 'row')} with most values missing, the segment is little more than a guess.")
    return notes


def treatment(column: PreparedColumn) -> str:
    recipe, has_gaps = column.recipe, column.source.has_nulls()
    if isinstance(recipe, Levels):
        steps = [counted(sum(level is not None for level in recipe.common), "level")]
        steps += ["missing counts as a level of its own"] * (None in recipe.common)
        pooled = f"{counted(recipe.n_pooled, 'rare value')} pooled as (other)"
        steps += [pooled + ", missing among them" * (has_gaps and None not in recipe.common)] * (recipe.n_pooled > 0)
    else:
        steps = [f"gaps filled with the median, {format_number(recipe.fill)}"] * has_gaps
        steps += ["logarithm taken, because it is skewed"] * (recipe.log_unit is not None)
        steps += ["standardised"]
        steps += [f"{counted(column.n_capped, 'value')} capped at {CAP} standard deviations"] * (column.n_capped > 0)
    return "; ".join(steps)
