"""What the pictures have in common: the axes, their styling, and the note beneath."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.axes._base import _AxesBase
from matplotlib.transforms import ScaledTranslation, Transform

from covey.errors import InputError
from covey.plots._colours import FAINT, INK, MUTED, NEUTRAL

LARGE, SMALL = 11.5, 10.5  # Font sizes in points.


def require_fitted(model: Any, attribute: str, kind: str) -> None:
    if not hasattr(model, attribute):
        raise InputError(
            f"This picture needs a fitted {kind}, but the {type(model).__name__} given has no {attribute}."
        )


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


def footnote(ax: Axes, text: str, drop: float) -> None:
    """Say what the picture leaves out, ``drop`` points below the axes."""
    if text:
        ax.text(0.5, 0, text, transform=shifted(ax, 0, -drop), ha="center", va="top", color=MUTED, fontsize=SMALL - 1)
