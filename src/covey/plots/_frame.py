"""What the pictures have in common: the axes, their size and their styling."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axes._base import _AxesBase
from matplotlib.transforms import ScaledTranslation, Transform
from numpy.typing import ArrayLike

from covey.compute.rows import Array
from covey.plots._colours import ACCENT, FAINT, INK, NEUTRAL

LARGE, SMALL = 11.5, 10.5  # Font sizes in points.
_NARROW = 330  # In points.


def styled_axes(ax: Axes | None) -> Axes:
    """The caller's axes, or those of a new pyplot figure, in the common style."""
    if ax is None:
        import matplotlib.pyplot as plt  # Only here: pyplot picks a backend and keeps its figures alive.

        _, ax = plt.subplots(figsize=(7, 5), layout="constrained")
    style(ax)
    return ax


def style(ax: _AxesBase, colour: str = INK) -> None:
    ax.spines[:].set_color(NEUTRAL)
    ax.tick_params(which="both", color=NEUTRAL, labelcolor=colour, labelsize=SMALL)
    for axis in ax.xaxis, ax.yaxis:
        axis.label.set(color=colour, fontsize=LARGE)


def rule(ax: Axes) -> None:
    """Replace the top and right of the frame by faint horizontal lines."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color=FAINT)
    ax.set_axisbelow(True)


def shifted(ax: Axes, right: float, up: float) -> Transform:
    """Axes coordinates moved by some points, to clear tick labels whatever the size of the figure."""
    return ax.transAxes + ScaledTranslation(right / 72, up / 72, ax.figure.dpi_scale_trans)


def width_of(ax: Axes) -> float:
    """In points."""
    return ax.bbox.width * 72 / ax.figure.dpi


def room_of(ax: Axes) -> float:
    """The width in points that the axes and their labels may fill. Before a layout, the axes leave wide margins."""
    figure = ax.get_figure(root=True)
    return width_of(ax) * (1.22 if figure and figure.get_layout_engine() else 1.1)


def is_narrow(ax: Axes | None) -> bool:
    """Whether there is no room for a legend or a second scale beside the picture."""
    return ax is not None and width_of(ax) < _NARROW


def height_of(ax: Axes) -> float:
    """In points."""
    return ax.bbox.height * 72 / ax.figure.dpi


def boxes(left: ArrayLike, bottom: ArrayLike, right: ArrayLike, top: ArrayLike) -> Array:
    """The four corners of each rectangle."""
    corners = np.broadcast_arrays(left, bottom, right, bottom, right, top, left, top)
    return np.stack(corners, axis=-1).reshape(-1, 4, 2)


def mark_chosen(ax: Axes, chosen: int, value: float, words: str | None = None) -> Artist:
    """Pick out one point of a curve, and return its marker."""
    (marker,) = ax.plot(chosen, value, "o", color=ACCENT, ms=11)
    ax.axvline(chosen, color=ACCENT, lw=1, ls=":", zorder=1)
    # Above the frame, where no curve can cross it.
    place, words = ax.get_xaxis_transform(), words or f"Chosen: {chosen}"
    ax.text(chosen, 1.015, words, transform=place, ha="center", va="bottom", color=ACCENT, size=LARGE)
    return marker
