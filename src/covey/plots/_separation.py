"""The rows along the line between two clusters: two hills with a gap, or one hill cut in two."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from covey.compute.rows import Array
from covey.plots._frame import rule, styled_axes
from covey.plots._groups import by_cluster, colours_of
from covey.plots._legends import draw_sections
from covey.plots._notes import footnote
from covey.plots._text import in_sentence, shorten, write
from covey.text import counted

_FEWEST_BINS, _MOST_BINS = 10, 40
_HAIR = 1 / 250  # Of the whole range. Values this close together count as equal.
_MAX_LISTED = 12
_UNDER_LABEL = 24  # In points; less than usual, since there are no tick labels.


def separation(positions: Any, labels: Any, *, group_title: str = "Cluster", ax: Axes | None = None) -> Axes:
    """Draw a stacked histogram that shows whether the rows thin out between two clusters.

    Rows far beyond both clusters are left out, and a note counts them.

    Parameters
    ----------
    positions
        Of the rows along the line from one cluster to the other, in any units.
    labels
        One per row. Integers are cluster numbers and take ``cluster_colour(number)``.
    group_title
        The word for a cluster.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    clusters = by_cluster(positions, labels, "positions")
    every = np.sort(np.concatenate(list(clusters.values())))
    low, high = _fences(list(clusters.values()))
    near = every[(every >= low) & (every <= high)]
    edges = _edges(near)

    ax = styled_axes(ax)
    rule(ax)
    floor = np.zeros(len(edges) - 1)
    entries, names, title = [], shorten(clusters, 20), shorten([group_title], 20)[0]
    for name, values, colour in zip(names, clusters.values(), colours_of(list(clusters)), strict=True):
        top = floor + np.histogram(values[(values >= low) & (values <= high)], edges)[0]
        entries.append((name, ax.stairs(top, edges, baseline=floor, fill=True, fc=colour, lw=0)))
        floor = top
    spare = 0.03 * np.ptp(edges)
    ax.set(xlim=(edges[0] - spare, edges[-1] + spare), ylim=(0, 1.06 * floor.max()), xticks=[], ylabel="Rows")
    write(ax.xaxis.label, f"From one {in_sentence(title)} to the other")
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    note = f"Off the scale: {counted(len(every) - len(near), 'row')}." if len(near) < len(every) else ""
    depth = draw_sections(ax, [(title, entries)]) if len(entries) <= _MAX_LISTED else 0
    footnote(ax, [note], _UNDER_LABEL + depth)
    return ax


def _fences(clusters: list[Array]) -> tuple[float, float]:
    """Well beyond the bulk of every cluster, so that a small one far away is not taken for outliers."""
    low = min(values[len(values) // 8] for values in clusters)
    high = max(values[-1 - len(values) // 8] for values in clusters)
    slack = high - low or np.inf
    return low - slack, high + slack


def _edges(ordered: Array) -> Array:
    """Where rows lie in heaps, a bin holds a whole number of them. Narrower bins would show gaps that mean nothing."""
    low, high = ordered[0], ordered[-1]
    if high - low <= 1e-12 * abs(high):
        return low + max(abs(low), 1) * (np.arange(_FEWEST_BINS) - (_FEWEST_BINS - 1) / 2)
    count = int(np.clip(0.9 * np.sqrt(len(ordered)), _FEWEST_BINS, _MOST_BINS))
    step = _step_between_heaps(ordered)
    if step is None:
        return np.linspace(low, high, count + 1)
    width = step * np.ceil((high - low) / count / step - 0.25).clip(1)
    return low - step / 2 + width * np.arange(np.ceil((high - low + step / 2) / width) + 1)


def _step_between_heaps(ordered: Array) -> float | None:
    """The usual distance from one heap of equal values to the next, if most rows lie in heaps."""
    span = ordered[-1] - ordered[0]
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf) > _HAIR * span)
    sizes = np.diff(starts, append=len(ordered))
    is_heap = (sizes > 1) & (ordered[starts + sizes - 1] - ordered[starts] <= 3 * _HAIR * span)
    if is_heap.sum() < 2 or sizes[is_heap].sum() < 0.8 * len(ordered):
        return None
    steps = np.sort(np.diff(ordered[(starts + sizes // 2)[is_heap]]))
    # Two heaps are not a scale with steps, and the space between them is real.
    return float(steps[(len(steps) - 1) // 2] if len(steps) > 1 else steps[0] / _FEWEST_BINS)
