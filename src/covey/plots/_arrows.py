"""Numeric columns as arrows from the origin, on scales of their own at the top and the right."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from covey.compute.rows import Array
from covey.plots._colours import INK, MUTED
from covey.plots._frame import SMALL, is_narrow, style
from covey.plots._labels import BACKING, Labels
from covey.plots._text import shorten

_SHAPE: dict[str, Any] = {"units": "inches", "width": 0.016, "headwidth": 5.5, "headlength": 7, "headaxislength": 6}


class Arrows(NamedTuple):
    names: list[str]
    values: Array  # Loadings or correlations: a line for each arrow, and a column for each component.
    note: str

    @classmethod
    def longest(cls, names: Sequence[str], values: Array, most: int) -> Self:
        kept = np.argsort(-np.linalg.norm(values, axis=1), kind="stable")[:most]
        note = f"Arrows: the longest {len(kept)} of {len(names):,} columns." if 0 < len(kept) < len(names) else ""
        return cls([names[j] for j in kept], values[kept], note)


class _WithinOne(MaxNLocator):
    """No loading or correlation lies beyond ±1, so no tick does."""

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        return [tick for tick in super().tick_values(max(vmin, -1), min(vmax, 1)) if abs(tick) < 1.001]


def draw_arrows(
    ax: Axes, arrows: Arrows, points: Array, measures: Sequence[str], heights: Array | None = None
) -> Array:
    """Draw the arrows and their axes, and return the tips in the units of the points.

    Arrows along a single component lie level, at the given ``heights``. A narrow plane has no room for the axes.
    """
    if not arrows.names:
        return np.empty((0, 2))
    stretch = _stretch(arrows.values, points)
    starts, spans = np.zeros((2, len(arrows.names), 2))
    spans[:, : len(measures)] = stretch * arrows.values
    if heights is not None:
        starts[:, 1] = heights
    ax.quiver(*starts.T, *spans.T, angles="xy", scale_units="xy", scale=1, color=INK, zorder=3, **_SHAPE)
    ax.update_datalim(starts + 1.15 * spans)  # Leaves room for the labels.
    if heights is None and is_narrow(ax):
        return starts + spans

    functions = (lambda score: score / stretch, lambda value: value * stretch)
    sides: list[Axis] = [ax.secondary_xaxis("top", functions=functions).xaxis]
    if heights is None:
        sides.append(ax.secondary_yaxis("right", functions=functions).yaxis)
    for axis, measure in zip(sides, measures, strict=True):
        style(axis.axes, MUTED)
        axis.set_label_text(f"Arrows: {measure}")
        axis.set_major_locator(_WithinOne(6, steps=[1, 2, 5, 10]))
    return starts + spans


def along_shafts(tips: Array) -> Array:
    """Points for labels to keep off."""
    return np.multiply.outer(np.linspace(0.2, 1, 17), tips).reshape(-1, 2)


def label_arrows(labels: Labels, arrows: Arrows, tips: Array, size: float = SMALL) -> None:
    for name, tip in zip(shorten(arrows.names, 24), tips, strict=True):
        labels.add(name, tip, INK, fontsize=size, bbox=BACKING, zorder=5)


def _stretch(values: Array, points: Array) -> float:
    """One for both directions, which keeps the angles."""
    if not points.any():
        return 1.0
    # Arrows reach as far as the bulk of the points, or further if stray ones widen the frame.
    spread = np.maximum(np.quantile(np.abs(points), 0.99, axis=0), 0.4 * np.ptp(points, axis=0))
    room = np.maximum(spread, 0.65 * spread.max())
    return float(0.95 / ((np.abs(values) / room).max() or 1))
