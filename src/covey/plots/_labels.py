"""Labels that keep inside the frame and out of each other's way."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation, Text
from numpy.typing import NDArray

from covey.plots._text import write

Array = NDArray[np.float64]

# The places tried for a label: every direction from its anchor, at each of these gaps in points.
_ANGLES, _GAPS = (
    grid.ravel() for grid in np.meshgrid(np.linspace(0, 2 * np.pi, 24, endpoint=False), [2.0, 5, 9, *range(14, 140, 7)])
)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_LEADER_GAP = 6  # From here on, a line ties a label to its anchor.


class Labels(Artist):
    """Places its labels each time the axes are drawn, since only then are the final sizes known.

    Labels added first choose first. Each prefers to lie close to its anchor, on the side away from the origin,
    and off the ``obstacles``, which are points in data coordinates that count by their ``weights``.
    """

    zorder = 0  # Drawn before the labels that it moves.

    def __init__(self, ax: Axes, obstacles: Array, weights: Array) -> None:
        super().__init__()
        self._ax, self._obstacles, self._weights = ax, obstacles, weights
        self._labels: list[Annotation] = []
        self.set_in_layout(False)
        ax.add_artist(self)

    def add(self, text: str, anchor: Array, colour: str, **style: Any) -> None:
        leader = {"arrowstyle": "-", "color": colour, "lw": 0.6, "alpha": 0.75, "shrinkA": 0, "shrinkB": 2}
        label = self._ax.annotate(
            "",
            (anchor[0], anchor[1]),
            (0, 0),
            textcoords="offset points",
            arrowprops=leader,
            ha="center",
            va="center",
            color=colour,
            in_layout=False,
            **style,
        )
        write(label, text)
        self._labels.append(label)

    def draw(self, renderer: RendererBase) -> None:
        point = self._ax.figure.dpi / 72
        to_pixels = self._ax.transData.transform
        frame = self._ax.bbox.get_points() / point
        origin, obstacles = to_pixels((0, 0)) / point, to_pixels(self._obstacles) / point
        centres, halves = np.empty((0, 2)), np.empty((0, 2))
        for label in self._labels:
            anchor = to_pixels(label.xy) / point
            if not self._ax.bbox.contains(*anchor * point):  # Zoomed out of view, so Matplotlib hides it.
                continue
            label.update_positions(renderer)
            # Text's extent, because an annotation's own includes the leader.
            half = np.array(Text.get_window_extent(label, renderer).size) / point / 2 + (2.5, 0.75)
            places = anchor + _DIRECTIONS * _GAPS[:, None] + np.clip(1.5 * _DIRECTIONS, -1, 1) * half
            places = np.clip(places, frame[0] + half + 2, frame[1] - half - 2)
            gaps = np.hypot(*np.maximum(np.abs(places - anchor) - half, 0).T)
            outward = np.arctan2(*(anchor - origin)[::-1])
            overlap = np.maximum(half + halves - np.abs(places[:, None] - centres), 0).prod(axis=2).sum(axis=1)
            covered = (np.abs(places[:, None] - obstacles) < half + 1).all(axis=2) @ self._weights
            # In effect ranked: no overlap, then little covered and close by, then outward.
            cost = 1e3 * (overlap > 0) + overlap + 18 * np.sqrt(covered) + gaps - 4 * np.cos(_ANGLES - outward)
            best = cost.argmin()
            label.set_position(tuple(places[best] - anchor))
            if label.arrow_patch:
                label.arrow_patch.set_visible(gaps[best] > _LEADER_GAP)
            centres, halves = np.vstack([centres, places[best]]), np.vstack([halves, half])
