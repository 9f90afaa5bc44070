"""The correlations of a table's columns, with like columns side by side."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from covey.errors import InputError
from covey.estimator import labels_of, require_count
from covey.hierarchy.precomputed import looks_precomputed
from covey.plots._arguments import by_position
from covey.plots._colours import INK, MUTED
from covey.plots._correlations import clustered_order, most_correlated, pairwise_correlations, varying
from covey.plots._frame import SMALL, height_of, room_of, shifted, styled_axes
from covey.plots._notes import footnote
from covey.plots._text import fitted, text_width, write
from covey.plots._tiles import KEY_DEPTH, KEY_WIDTH, draw_colour_key, draw_tiles
from covey.tables.arrays import as_matrix, bad_cell
from covey.text import counted

_NAME_SHARE = 0.4  # Of the width.
_WIDEST_TILE, _KEY_ROOM = 64, KEY_DEPTH + 18  # In points.


def correlation_map(
    X: Any, *, names: Iterable[Any] | None = None, max_columns: int = 20, ax: Axes | None = None
) -> Axes:
    """Draw the correlation of every two columns once, in a triangle, on a scale from −1 to 1.

    Each name stands on the diagonal, for the tiles to its left and those under it. Columns are ordered by average
    linkage on 1 − |r|, so that related ones form blocks. Values are written in the tiles if they fit.

    Parameters
    ----------
    X
        An array or frame of numbers. Each pair uses the rows that have both. Constant columns are left out.
    names
        One name per column. The default is the frame's own.
    max_columns
        Of more columns, those with the strongest correlation to any other are drawn.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    require_count("max_columns", max_columns, 2)
    matrix, headings = as_matrix(X)
    n_columns = matrix.shape[1]
    named = labels_of(headings) if names is None else by_position(names, n_columns, "column")
    if np.isinf(matrix).any():
        row, column = np.argwhere(np.isinf(matrix))[0].tolist()
        raise bad_cell(np.inf, column if named is None else str(named[column]), row)
    if len(matrix) == n_columns and (matrix % 1).any() and looks_precomputed(1 - matrix):
        raise InputError("X looks like precomputed correlations; pass the table that they were computed from.")
    usable = varying(matrix)
    if len(usable) < 2:
        raise InputError(f"A correlation map needs at least 2 columns that vary, but X has {len(usable)}.")
    shown = usable[most_correlated(matrix[:, usable] if len(usable) < n_columns else matrix, max_columns)]
    correlations = pairwise_correlations(matrix[:, shown])
    order = clustered_order(correlations)
    rows, columns = np.tril_indices(len(order), -1)
    values = correlations[order[rows], order[columns]]

    ax = styled_axes(ax)
    ax.set_axis_off()
    texts = ["" if np.isnan(value) else f"{value:z.2f}".replace("-", "−") for value in values.tolist()]
    draw_tiles(ax, rows, columns, values, texts, 1)
    _name_diagonal(ax, [f"x{j}" if named is None else named[j] for j in shown[order].tolist()])
    ax.text(1, 1, "Correlation", transform=shifted(ax, -KEY_WIDTH / 2, -9), ha="center", color=MUTED, size=SMALL - 1)
    draw_colour_key(ax, (1, 1), (-KEY_WIDTH / 2, -14), ["−1", "0", "+1"])
    n_constant = n_columns - len(usable)
    notes = [
        f"The {len(shown)} of {len(usable):,} columns most correlated with another." * (len(shown) < len(usable)),
        f"Left out: {counted(n_constant, 'constant column')}." * (n_constant > 0),
        "Grey: too little to go on in the rows that have both." * bool(np.isnan(values).any()),
    ]
    footnote(ax, notes, 6)
    return ax


def _name_diagonal(ax: Axes, names: list[Any]) -> None:
    """Write the names, and set the limits so that they stay inside the frame and clear of the key."""
    count, width, height = len(names), room_of(ax), height_of(ax)
    size = min(SMALL - 0.5, height / count / 1.15)
    short = fitted(names, _NAME_SHARE * width, size, 2 if height / count > 2.3 * size else 1)
    reaches = np.array([max(text_width(line, size) for line in lines) + 4 for lines in short])
    places = np.arange(count)
    pitch = np.clip(((width - reaches[1:]) / places[1:]).min(), 0.3 * width / count, min(width / count, _WIDEST_TILE))
    is_beside_key = places * height / count < _KEY_ROOM
    is_in_the_way = (places * pitch + np.maximum(reaches, pitch) > width - KEY_WIDTH)[is_beside_key].any()
    headroom = count * _KEY_ROOM / max(height - _KEY_ROOM, _KEY_ROOM) if is_in_the_way else 0
    ax.set(xlim=(-0.5, width / pitch - 0.5), ylim=(count - 0.5, -0.5 - headroom))
    for place, lines in enumerate(short):
        write(ax.text(place - 0.5 + 3 / pitch, place, "", va="center", color=INK, size=size, in_layout=False), *lines)
