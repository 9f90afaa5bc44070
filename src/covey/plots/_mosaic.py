"""Many small pictures as one image."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Colormap

from covey.compute.rows import Array
from covey.plots._colours import PALE
from covey.plots._frame import boxes, height_of, width_of
from covey.plots._names import name_lines
from covey.plots._networks import Shape

GREYS = colormaps["gray"]
UNDER_MOSAIC = 8  # In points.
_GUTTER = 1 / 12  # Of a picture's shorter side.


def in_lines(ax: Axes, rows: Array, shape: Shape) -> list[Array]:
    """The rows, broken into the lines that let pictures of that shape be largest."""
    counts = np.arange(1, len(rows) + 1)
    n_lines = np.ceil(len(rows) / counts)
    zooms = np.minimum(width_of(ax) / (counts * shape[1]), height_of(ax) / (n_lines * shape[0]))
    # A full last line is worth somewhat smaller pictures.
    across = int(counts[np.argmax(zooms * np.where(len(rows) % counts, 1, 1.2))])
    return [rows[start : start + across] for start in range(0, len(rows), across)]


def brightness_range(model: Any, rows: Array) -> tuple[float, float]:
    """The values to draw as black and as white."""
    return (0, model.scale_[0]) if model.visible_ == "bernoulli" else (rows.min(), rows.max())


def draw_mosaic(
    ax: Axes,
    lines: Sequence[Array],
    shape: Shape,
    colours: Colormap,
    limits: tuple[float, float],
    names: Sequence[object] = (),
    *,
    band: int | None = None,
) -> None:
    """Each line holds one row for each of its pictures, and may have a name. A wider gap follows ``band`` lines."""
    height, width = shape
    gutter = max(1, round(_GUTTER * min(shape)))
    numbers = np.arange(len(lines))
    tops = numbers * (height + gutter) + numbers // (band or len(lines)) * 2 * gutter
    corners = np.array(
        [(top, j * (width + gutter)) for top, line in zip(tops, lines, strict=True) for j in range(len(line))]
    )
    mosaic = np.full(corners.max(axis=0) + shape, np.nan)
    for (top, left), row in zip(corners, np.concatenate(lines), strict=True):
        mosaic[top : top + height, left : left + width] = row.reshape(shape)

    clear = colours.with_extremes(bad="none")
    ax.imshow(mosaic, clear, vmin=limits[0], vmax=limits[1], aspect="equal", interpolation="nearest", origin="upper")
    # A pale picture would otherwise run into the page.
    top, left = corners.T - 0.5
    frames = PolyCollection(list(boxes(left, top, left + width, top + height)), fc="none", ec=PALE, lw=0.6)
    frames.set(clip_on=False, in_layout=False)
    ax.add_collection(frames, autolim=False)
    ax.spines[:].set_visible(False)
    ax.set_xticks([])
    name_lines(ax.yaxis, tops + (height - 1) / 2, names, height_of(ax))
