"""Rows in a table's own units as tiles, coloured as a network sees them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from covey.compute.rows import Array
from covey.estimator import column_names
from covey.plots._frame import height_of
from covey.plots._names import Names, name_lines
from covey.plots._networks import telling_columns
from covey.plots._tiles import draw_key_above, draw_tiles
from covey.text import format_number

_REACH = 3  # In standard deviations.
_GAP = 0.4  # Between blocks, in lines.
_TILE_SHARE = 0.7  # About how much of the height is left once the names and the key have theirs.


def draw_row_tiles(ax: Axes, model: Any, blocks: Array, names: Sequence[object], note: str) -> None:
    """``blocks`` is blocks × rows × columns. ``names`` are for the blocks, or else for each of their rows."""
    n_blocks, n_rows, n_columns = blocks.shape
    shown, cut = telling_columns(blocks.std(axis=(0, 1)) / model.scale_, "that vary most here")
    cells = blocks[..., shown].reshape(n_blocks * n_rows, -1)
    activities = (cells - model.mean_[shown]) / model.scale_[shown]
    if model.visible_ == "bernoulli":
        shades, caption, marks = 2 * activities - 1, "Value", ["0", "", format_number(model.scale_[0])]
    else:
        shades, caption, marks = activities / _REACH, "Against the column's mean", ["below", "at", "above"]
    heights = (n_rows + _GAP) * np.arange(n_blocks)[:, None] + np.arange(n_rows)
    lines, columns = np.indices(cells.shape).reshape(2, -1)
    draw_tiles(ax, heights.ravel()[lines], columns, shades.ravel(), _as_texts(cells, model.scale_[shown]), 1)
    draw_key_above(ax, caption, marks)
    ax.set(xlim=(-0.5, cells.shape[1] - 0.5), ylim=(heights.max() + 0.5, -0.5))
    ax.spines[:].set_visible(False)

    places = heights.mean(axis=1) if len(names) == n_blocks else heights.ravel()
    name_lines(ax.yaxis, places, names, _TILE_SHARE * height_of(ax))
    headings = column_names(model, n_columns)
    Names(ax.xaxis, [headings[j] for j in shown], [note, cut])


def _as_texts(cells: Array, scales: Array) -> list[str]:
    """To the decimal place that gives a column's scale two digits, so that its values can be compared."""
    decimals = (1 - np.floor(np.log10(scales))).clip(0).astype(int)
    is_plain = (decimals <= 5) & (np.abs(cells).max(axis=0) < 1e7)
    formats = [f"z.{places}f" if plain else ".3g" for places, plain in zip(decimals, is_plain, strict=True)]
    return [format(value, spec).replace("-", "−") for row in cells for value, spec in zip(row, formats, strict=True)]
