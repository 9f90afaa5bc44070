"""A small table as tiles coloured about zero, with their values written in them and a key to the colours."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize, to_hex
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Affine2DBase, ScaledTranslation

from covey.compute.rows import Array
from covey.plots._colours import INK, MUTED, NEUTRAL, ink_on
from covey.plots._frame import SMALL, boxes, shifted
from covey.plots._text import text_width

KEY_WIDTH, KEY_DEPTH = 124, 21  # In points.
SHADES = colormaps["RdBu_r"].resampled(41).with_extremes(bad=NEUTRAL)
_SWATCHES = 11
_SMALLEST, _LARGEST = 6.5, SMALL - 1  # Font sizes in points.


class _Values(Artist):
    """Writes in the tiles if there is room, which is known only when they are drawn."""

    zorder = 3

    def __init__(self, ax: Axes, places: Array, texts: Sequence[str], inks: Sequence[str]) -> None:
        super().__init__()
        self._ax, self._cells = ax, list(zip(places.tolist(), texts, inks, strict=True))
        self._widest = max(text_width(text, 1) for text in texts)
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        ax = self._ax
        width, height = np.abs(np.divide(ax.bbox.size, ax.viewLim.size)) * 72 / ax.figure.dpi
        if (size := min((width - 3) / self._widest, height / 1.2, _LARGEST)) < _SMALLEST:
            return
        # One text, moved from tile to tile, costs far less than one for each.
        pen = Text(size=round(size, 1), ha="center", va="center_baseline", transform=ax.transData, figure=ax.figure)
        for place, text, ink in self._cells:
            pen.set_position(place)
            pen.set_text(text)
            pen.set_color(ink)
            pen.draw(renderer)


def draw_tiles(ax: Axes, rows: Array, columns: Array, values: Array, texts: Sequence[str], reach: float) -> None:
    """A unit square about each place, in the deepest colours at ``±reach``, or in grey for NaN."""
    squares = boxes(columns - 0.5, rows - 0.5, columns + 0.5, rows + 0.5)
    seam = 1 if max(rows.max(), columns.max()) < 30 else 0
    tiles = PolyCollection(list(squares), array=values, cmap=SHADES, norm=Normalize(-reach, reach), ec="w", lw=seam)
    ax.add_collection(tiles, autolim=False)
    shades, which = np.unique(tiles.to_rgba(values), axis=0, return_inverse=True)
    inks = [ink_on(to_hex(shade)) for shade in shades.tolist()]
    ax.add_artist(_Values(ax, np.column_stack([columns, rows]), texts, [inks[shade] for shade in which]))


def draw_colour_key(ax: Axes, corner: tuple[float, float], offset: tuple[float, float], marks: Sequence[str]) -> None:
    """The colours, with ``marks`` under their ends and middle. Its top middle lies ``offset`` points from ``corner``.

    A colour bar would be axes of its own, and take as long to draw as the rest of the picture.
    """
    to_corner = ScaledTranslation(*corner, cast(Affine2DBase, ax.transAxes))
    in_points = Affine2D().translate(*offset).scale(1 / 72) + ax.figure.dpi_scale_trans + to_corner
    edges = np.linspace(-0.5, 0.5, _SWATCHES + 1) * KEY_WIDTH
    swatches, shades = list(boxes(edges[:-1], -8, edges[1:], 0)), SHADES(np.linspace(0, 1, _SWATCHES))
    key = PolyCollection(swatches, fc=shades, ec=shades, lw=0.3, transform=in_points, clip_on=False, in_layout=False)
    ax.add_collection(key, autolim=False)
    for place, mark in zip((edges[0] + edges[1], 0, edges[-2] + edges[-1]), marks, strict=True):
        ax.text(place / 2, 2 - KEY_DEPTH, mark, transform=in_points, ha="center", color=INK, size=SMALL - 1.5)


def draw_key_above(ax: Axes, caption: str, marks: Sequence[str]) -> None:
    top = KEY_DEPTH + 6
    draw_colour_key(ax, (0.5, 1), (0, top), marks)
    ax.text(0.5, 1, caption, transform=shifted(ax, 0, top + 5), ha="center", color=MUTED, size=SMALL - 1)


def signed(value: float, reach: float) -> str:
    """The value with its sign, to the decimal place that gives the largest value two digits."""
    if not 1e-3 <= reach < 1e5:
        return f"{value:+.2g}".replace("-", "−")
    decimals = max(0, 1 - int(np.floor(np.log10(reach))))
    return f"{value:+,.{decimals}f}".replace("-", "−") if round(value, decimals) else "0"
