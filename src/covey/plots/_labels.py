"""Labels that keep inside the frame and out of each other's way."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.text import Annotation
from numpy.typing import NDArray

from covey.compute.rows import Array
from covey.plots._text import write

SOLID = 16  # The weight of an obstacle that no optional label may cover.
BACKING = {"boxstyle": "round,pad=0.12", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}

# The places tried for a label: every direction from its anchor, at each of these gaps in points.
_ANGLES, _GAPS = (
    grid.ravel() for grid in np.meshgrid(np.linspace(0, 2 * np.pi, 24, endpoint=False), [2.0, 5, 9, *range(14, 140, 7)])
)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_LEADER_GAP = 6  # From here on, a line ties a label to its anchor.
_FARTHEST = 60  # A label that may be left out is not worth a longer line.
_FULL = 0.25  # The share of the frame that labels may cover before it is too crowded to read.
_BORDER = 4  # Obstacles up to this many points outside the frame can still touch a label.
_ALONG = np.linspace(0.1, 0.9, 9)[:, None, None]


class _Tally:
    """Running totals of weights over squares of a point, which give the weight in any box from its four corners."""

    def __init__(self, places: Array, weights: Array, frame: Array) -> None:
        self._corner = frame[0] - _BORDER
        self._size = np.ceil(np.ptp(frame, axis=0)).astype(int) + 2 * _BORDER
        squares = np.floor(places - self._corner)
        is_near = ((squares >= 0) & (squares < self._size)).all(axis=1)
        totals = np.zeros(self._size + 1)
        np.add.at(totals, tuple(squares[is_near].astype(int).T + 1), weights[is_near])
        self._totals = totals.cumsum(axis=0, out=totals).cumsum(axis=1, out=totals)

    def within(self, centres: Array, half: Array) -> Array:
        (left, bottom), (right, top) = (
            np.clip(np.rint(centres + side - self._corner), 0, self._size).astype(int).T for side in (-half, half)
        )
        totals = self._totals
        return np.maximum(totals[right, top] - totals[left, top] - totals[right, bottom] + totals[left, bottom], 0)


class Labels(Artist):
    """Places its labels each time the axes are drawn, since only then are the final sizes known.

    Labels added first choose first. Each prefers to lie close to its anchor, on the side away from the origin,
    and off the ``obstacles``, which are points in data coordinates that count by their ``weights``.
    Anchors and obstacles are markers of ``radius`` points. An optional label is left out where it has no room,
    and ``on_placed`` is told how many of those are shown.
    """

    zorder = 3.5  # Drawn before the labels that it moves, with its lines over the points.

    def __init__(
        self,
        ax: Axes,
        obstacles: Array,
        weights: Array,
        radius: float = 0,
        on_placed: Callable[[int], None] | None = None,
    ) -> None:
        super().__init__()
        self._ax, self._obstacles, self._weights, self._radius = ax, obstacles, weights, radius
        self._on_placed = on_placed
        self._labels: list[tuple[Annotation, bool]] = []
        self.set_in_layout(False)
        ax.add_artist(self)

    def add(self, text: str, anchor: Array, colour: str, *, is_optional: bool = False, **style: Any) -> None:
        style |= {"ha": "center", "va": "center", "color": colour, "in_layout": False}
        label = self._ax.annotate("", (anchor[0], anchor[1]), (0, 0), textcoords="offset points", **style)
        write(label, text)
        self._labels.append((label, is_optional))

    def draw(self, renderer: RendererBase) -> None:
        point = self._ax.figure.dpi / 72
        to_pixels = self._ax.transData.transform
        frame = self._ax.bbox.get_points() / point
        origin, obstacles = to_pixels((0, 0)) / point, to_pixels(self._obstacles) / point
        crowding, solids = (_Tally(obstacles, weights, frame) for weights in (self._weights, self._weights >= SOLID))
        centres, halves, on_leaders = np.empty((3, 0, 2))
        n_shown, room, leaders, colours = 0, _FULL * np.ptp(frame, axis=0).prod(), [], []
        for label, is_optional in self._labels:
            anchor = to_pixels(label.xy) / point
            if not self._ax.bbox.contains(*anchor * point):  # Zoomed out of view, so Matplotlib hides it.
                continue
            label.set_visible(True)
            half = np.array(label.get_window_extent(renderer).size) / point / 2 + (2.5, 0.75)
            places = anchor + _DIRECTIONS * _GAPS[:, None] + np.clip(1.5 * _DIRECTIONS, -1, 1) * (half + self._radius)
            places = np.clip(places, frame[0] + half + 2, frame[1] - half - 2)
            nearest = np.clip(anchor, places - half, places + half)
            gaps = np.hypot(*(nearest - anchor).T) - self._radius
            outward = np.arctan2(*(anchor - origin)[::-1])
            across, up = (half[i] + halves[:, i] - np.abs(places[:, [i]] - centres[:, i]) for i in (0, 1))
            overlap = (np.maximum(across, 0) * np.maximum(up, 0)).sum(axis=1)
            reach = half + 1 + self._radius
            covered, is_blocked = crowding.within(places, reach), solids.within(places, reach) > 0.5
            paths = anchor + _ALONG * (nearest - anchor)
            crossed = _inside(paths, centres, halves).any(axis=(0, 2)) | _inside(places, on_leaders, half).any(axis=1)
            is_unfit = (overlap > 0) | (is_optional & (is_blocked | crossed | (gaps > _FARTHEST)))
            # In effect ranked: no overlap, then little covered or crossed and close by, then outward.
            cost = 1e3 * is_unfit + overlap + 18 * np.sqrt(covered) + 30 * crossed + gaps
            best = (cost - 4 * np.cos(_ANGLES - outward)).argmin()
            if is_optional and (is_unfit[best] or room < 0):
                label.set_visible(False)
                continue
            label.set_position(tuple(places[best] - anchor))
            if gaps[best] > _LEADER_GAP - self._radius:
                on_leaders = np.vstack([on_leaders, paths[:, best]])
                leaders.append(point * np.array([anchor, nearest[best]]))
                colours.append(label.get_color())
            centres, halves = np.vstack([centres, places[best]]), np.vstack([halves, half])
            n_shown, room = n_shown + is_optional, room - 4 * half.prod()
        lines = LineCollection(leaders, colors=colours, linewidths=0.6, alpha=0.75)
        lines.set_figure(self._ax.figure)
        lines.draw(renderer)
        if self._on_placed:
            self._on_placed(n_shown)


def _inside(these: Array, those: Array, halves: Array) -> NDArray[np.bool_]:
    """For each of these points and each of those, whether they are within half a box of one another."""
    across, up = (np.abs(these[..., side, None] - those[:, side]) < halves[..., side] for side in (0, 1))
    return np.logical_and(across, up)
