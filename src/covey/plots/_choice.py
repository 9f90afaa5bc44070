"""The curves behind the choice of a number of clusters."""

from typing import Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from covey.compute.rows import Array
from covey.estimator import require_choice, require_count
from covey.plots._arguments import require_result
from covey.plots._colours import FAINT, INK, MAIN, MUTED, PALE
from covey.plots._frame import SMALL, mark_chosen, rule, shifted, styled_axes
from covey.plots._legends import legend_beneath
from covey.plots._notes import UNDER_LABEL, footnote
from covey.plots._text import shorten, write
from covey.validation.bootstrap import STABLE
from covey.validation.choice import ChoiceOfK
from covey.validation.gap import GapStatistic

_TITLES = {"silhouette": "Mean silhouette", "explained": "Variation explained", "stability": "Jaccard index"}
_WITHOUT_GROUPS = {"continuum": "No natural groups: slices of a continuum", "none": "No natural groups were found"}


def choice_of_k(
    choice: ChoiceOfK,
    *,
    measure: Literal["silhouette", "explained", "stability"] = "silhouette",
    chosen: int | None = None,
    noun: str = "cluster",
    ax: Axes | None = None,
) -> Axes:
    """Draw a score against the number of clusters, with what to compare it to. A heading says if there are no groups.

    Parameters
    ----------
    choice
        What ``choose_k`` returns.
    measure
        "silhouette" and "explained" are drawn over a band from the lowest to the highest score of the tables without
        groups. "stability" is the Jaccard index of the least stable cluster, with the mark from which that is stable.
    chosen
        The number to mark. The default is ``choice.n_segments``.
    noun
        The word for a cluster.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    require_result(choice, ChoiceOfK, "choose_k")
    require_choice("measure", measure, tuple(_TITLES))
    chosen = choice.n_segments if chosen is None else chosen
    require_count("chosen", chosen)
    scores, references = {
        "silhouette": (choice.silhouettes, choice.reference_silhouettes),
        "explained": (choice.explained, choice.reference_explained),
        "stability": (choice.jaccard, np.ones(1)),
    }[measure]
    noun = shorten([noun], 20)[0]

    ax = styled_axes(ax)
    curve = _draw_curve(ax, choice.ks, scores, noun, _TITLES[measure])
    if measure == "stability":
        mark = ax.axhline(STABLE, color=MUTED, lw=1.2, ls=(0, (5, 3)), zorder=1.5)
        entries = {f"Least stable {noun}": curve, f"Stable from {STABLE}": mark}
    else:
        entries = {"This table": curve, "Tables without groups": _draw_band(ax, choice.ks, references)}
    # The scale includes zero, so that small differences between weak clusterings look small.
    low, high = min(0, scores.min(), references.min()), max(0.1, scores.max(), references.max())
    ax.set_ylim(1.2 * low, high + 0.07 * (high - low))
    if measure == "explained":
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))

    note = f"The chosen number, {chosen:,}, was not scored."
    if chosen in choice.ks:
        mark_chosen(ax, chosen, scores[choice.ks == chosen][0])
        note = ""
    if not choice.has_groups:
        place = shifted(ax, 0, 6 if note else 21)
        ax.text(0.5, 1, _WITHOUT_GROUPS[choice.verdict], transform=place, ha="center", color=INK, size=SMALL)
    footnote(ax, [note], UNDER_LABEL + legend_beneath(ax, entries))
    return ax


def gap_curve(gap: GapStatistic, *, ax: Axes | None = None) -> Axes:
    """Draw the gap against the number of clusters, with a standard error each way, and mark the number chosen.

    Parameters
    ----------
    gap
        What ``gap_statistic`` returns.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    require_result(gap, GapStatistic, "gap_statistic")
    ks, values, errors, chosen = gap.ks, gap.gap, gap.standard_errors, gap.n_clusters
    ax = styled_axes(ax)
    _draw_curve(ax, ks, values, "cluster", "Gap statistic")
    ax.errorbar(ks, values, errors, fmt="none", ecolor=INK, elinewidth=1, capsize=3 if len(ks) < 25 else 0, zorder=3)
    mark_chosen(ax, chosen, values[chosen - 1], "No groups" if chosen == 1 else None)
    ax.margins(y=0.08)
    more = "The largest number tried was chosen; there may be more." if chosen == len(ks) > 1 else ""
    footnote(ax, ["Bars: one standard error each way.", more])
    return ax


def _draw_curve(ax: Axes, ks: Array, scores: Array, noun: str, title: str) -> Artist:
    rule(ax)
    (curve,) = ax.plot(ks, scores, color=MAIN, lw=2, marker="o", ms=6 if len(ks) < 25 else 3)
    spare = max(0.5, 0.04 * (ks[-1] - ks[0]))
    ax.set(xlim=(ks[0] - spare, ks[-1] + spare), ylabel=title)
    write(ax.xaxis.label, f"Number of {noun}s")
    ax.xaxis.set_major_locator(MaxNLocator(13, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    return curve


def _draw_band(ax: Axes, ks: Array, references: Array) -> Artist:
    places = ks if len(ks) > 1 else ks[0] + np.array([-0.2, 0.2])
    # The edge keeps the band in view where the tables agree closely.
    return ax.fill_between(places, references.min(axis=0), references.max(axis=0), fc=FAINT, ec=PALE, lw=1.5)
