"""The map of a single dimension, where each named point has a line of its own."""

import numpy as np
from matplotlib.axes import Axes

from covey.plots._arrows import Arrows, draw_arrows
from covey.plots._categories import Points
from covey.plots._colours import NEUTRAL
from covey.plots._frame import rule
from covey.plots._names import Names
from covey.plots._notes import footnote
from covey.plots._rows import Rows


def line_map(
    ax: Axes,
    points: Points,
    rows: Rows,
    arrows: Arrows,
    titles: list[str],
    measures: list[str],
    notes: list[str],
    drop: float,
) -> None:
    """From the top: each group's labelled points in order, the other points, the arrows and the rows."""
    in_order = points.labelled[np.argsort(-points.places[points.labelled, 0], kind="stable")]
    listed = [point for group in points.groups for point in in_order[group.members[in_order]]]
    names = [points.names[point] for point in listed]
    heights = np.full(len(points.names), len(names), dtype=float)
    heights[listed] = range(len(names))
    if n_others := len(points.names) - len(listed):
        names.append(f"({n_others:,} {'more' if listed else 'points'})")

    rule(ax)
    ax.axvline(0, color=NEUTRAL, lw=1, zorder=1)
    points._replace(places=np.column_stack([points.places, heights])).draw(ax)
    lines = len(names) + np.arange(len(arrows.names), dtype=float)
    draw_arrows(ax, arrows, np.vstack([points.places, rows.scores]), measures, lines)
    names += arrows.names
    if rows.n_rows:
        scatter = np.random.default_rng(0).uniform(-0.35, 0.35, len(rows.scores))  # Equal rows would hide one another.
        rows._replace(scores=np.column_stack([rows.scores, len(names) + scatter])).draw(ax, is_faint=True)
        names.append("(rows)")
    ax.margins(x=0.07)
    ax.set(xlabel=titles[0], ylim=(len(names) - 0.3, -0.7))
    Names(ax.yaxis, names, [])
    footnote(ax, [*notes, points.note(len(listed))], drop)
