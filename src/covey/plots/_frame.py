"""What the pictures have in common: the axes, their styling, and the note beneath."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axes._base import _AxesBase
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation, Transform

from covey.errors import InputError
from covey.plots._colours import ACCENT, FAINT, INK, MUTED, NEUTRAL

LARGE, SMALL = 11.5, 10.5  # Font sizes in points.


def require_fitted(model: Any, attribute: str, kind: str) -> None:
    if not hasattr(model, attribute):
        raise InputError(
            f"This picture needs a fitted {kind}, but the {type(model).__name__} given has no {attribute}."
        )


def require_limit(argument: str, value: Any, least: int = 0) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{argument} must be a whole number from {least} up, not {value!r}.")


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


def footnote(ax: Axes, text: str, drop: float) -> Text | None:
    """Say what the picture leaves out, ``drop`` points below the axes."""
    if not text:
        return None
    return ax.text(0.5, 0, text, transform=shifted(ax, 0, -drop), ha="center", va="top", color=MUTED, size=SMALL - 1)


def legend_beneath(ax: Axes, entries: Mapping[str, Artist], n_columns: int, note: str = "") -> None:
    """List the entries under the label of the horizontal axis, and put the note under them."""
    ax.legend(
        list(entries.values()),
        list(entries),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=shifted(ax, 0, -34),
        ncols=n_columns,
        frameon=False,
        fontsize=SMALL,
        labelcolor=INK,
    )
    footnote(ax, note, 46 + 1.5 * SMALL * -(-len(entries) // n_columns))


def mark_chosen(ax: Axes, chosen: int, value: float) -> Artist:
    """Pick out one point of a curve, and return its marker."""
    (marker,) = ax.plot(chosen, value, "o", color=ACCENT, ms=11)
    ax.axvline(chosen, color=ACCENT, lw=1, ls=":", zorder=1)
    # Above the frame, where no curve can cross it.
    place = ax.get_xaxis_transform()
    ax.text(chosen, 1.015, f"Chosen: {chosen}", transform=place, ha="center", va="bottom", color=ACCENT, size=LARGE)
    return marker
