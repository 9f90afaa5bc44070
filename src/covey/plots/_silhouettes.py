"""Every row's silhouette, sorted within its cluster."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from covey.compute.rows import Array
from covey.errors import InputError
from covey.plots._colours import INK, NEUTRAL
from covey.plots._frame import SMALL, height_of, shifted, styled_axes, width_of
from covey.plots._groups import by_cluster, colours_of
from covey.plots._notes import footnote
from covey.plots._text import fitted, in_sentence, shorten, write, write_ticks
from covey.text import percent

_VERTICES = 400  # For all the shapes together.
_FEWEST_VERTICES = 12  # For a shape, however thin.


def silhouettes(widths: Any, labels: Any, *, group_title: str = "Cluster", ax: Axes | None = None) -> Axes:
    """Draw each cluster as a shape as tall as it has rows, from the row that fits best to the one that fits worst.

    Parameters
    ----------
    widths
        What ``silhouette_samples`` returns. A dashed line marks their mean.
    labels
        One per row. Integers are cluster numbers and take ``cluster_colour(number)``.
    group_title
        The word for a cluster.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    clusters = by_cluster(widths, labels, "widths")
    every = np.concatenate(list(clusters.values()))
    if np.abs(every).max() > 1 + 1e-6:
        raise InputError("widths must lie from −1 to 1, like those that silhouette_samples returns.")
    shares = np.array([len(values) for values in clusters.values()]) / len(every)
    # A small cluster gets more space around it, to leave room for its name.
    slots = np.maximum(shares + min(0.03, 0.2 / len(shares)), min(0.08, 1 / len(shares)))
    middles = slots.cumsum() - slots / 2

    ax = styled_axes(ax)
    ax.spines[["top", "right", "left"]].set_visible(False)
    shapes, colours = list(map(_shape, clusters.values(), middles, shares, strict=True)), colours_of(list(clusters))
    ax.add_collection(PolyCollection(shapes, fc=colours, ec=colours, lw=0.4), autolim=False)
    ax.axvline(0, color=NEUTRAL, lw=0.8)
    mean = float(every.mean())
    ax.axvline(mean, color=INK, lw=1.2, ls=(0, (5, 3)))
    # The scale always reaches 1, so that weak clusters look weak.
    ax.set(xlim=(min(every.min(), 0) - 0.03, 1.01), ylim=(slots.sum(), 0), xlabel="Silhouette: how well a row fits")
    share, text = (mean - ax.get_xlim()[0]) / np.ptp(ax.get_xlim()), f"Mean: {mean:z.2f}".replace("-", "−")
    ax.text(share, 1, text, transform=shifted(ax, 0, 5), ha="center", color=INK, size=SMALL)
    ax.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))

    pitch = 0.9 * height_of(ax) * slots.min() / slots.sum()
    size = float(np.clip(pitch / 1.1, 8, SMALL))
    step = int(np.ceil(size / pitch))
    ax.tick_params(axis="y", length=3.5 * (step > 1), labelsize=size)
    write_ticks(ax.yaxis, middles[::step], fitted(list(clusters)[::step], 0.3 * width_of(ax), size, 1))
    title = shorten([group_title], 20)[0]
    write(ax.yaxis.label, title)
    if misfits := float((every < 0).mean()):
        footnote(ax, [f"Below 0, a row is closer to another {in_sentence(title)}: {percent(misfits)} of rows."])
    return ax


def _shape(ordered: Array, middle: float, share: float) -> Array:
    """The outline of ascending widths: a step for each row if they are few, or else a curve through some of them."""
    most = max(_FEWEST_VERTICES, int(_VERTICES * share))
    if 2 * len(ordered) <= most:
        widths, along = ordered.repeat(2), np.linspace(0, 1, len(ordered) + 1).repeat(2)[1:-1]
    else:
        along = (1 - np.cos(np.linspace(0, np.pi, most))) / 2  # Closer at the ends, where the curve bends most.
        widths = np.interp(along * (len(ordered) - 1), np.arange(len(ordered)), ordered)
    return np.column_stack([[0, *widths, 0], middle + share * (0.5 - np.array([0, *along, 1]))])
