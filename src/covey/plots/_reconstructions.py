"""Rows beside what a network rebuilds from their codes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.utils import _safe_indexing

from covey.estimator import require_count
from covey.plots._arguments import as_table
from covey.plots._frame import styled_axes
from covey.plots._mosaic import GREYS, UNDER_MOSAIC, brightness_range, draw_mosaic, in_lines
from covey.plots._networks import picture_shape, require_network
from covey.plots._notes import footnote
from covey.plots._row_tiles import draw_row_tiles
from covey.tables.arrays import as_matrix


def reconstructions(model: Any, X: Any, *, n_rows: int = 10, shape: Any = None, ax: Axes | None = None) -> Axes:
    """Draw the first rows of X, each above its reconstruction.

    They are pictures, or else lines of a heat map, with the values written in if they fit. Of more than 40 columns,
    it has those that vary most among these lines.

    Parameters
    ----------
    model
        A fitted Autoencoder, RBM or DeepBeliefNet.
    X
        Any table that ``model.transform`` accepts.
    n_rows
        How many to draw.
    shape
        ``(height, width)`` forces pictures and ``"table"`` the heat map. The default chooses as ``filters`` does.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    require_network(model)
    require_count("n_rows", n_rows)
    sides = picture_shape(model, shape)
    X = as_table(X, model, "model")
    first = _safe_indexing(X, np.arange(min(n_rows, X.shape[0])))
    rebuilt = model.inverse_transform(model.transform(first))
    pairs = np.stack([as_matrix(first)[0], rebuilt], axis=1, dtype=float)
    cut = f"The first {len(pairs):,} of {X.shape[0]:,} rows. " * (len(pairs) < X.shape[0])
    note = f"{cut}Under each row is its reconstruction."

    ax = styled_axes(ax)
    if sides:
        bands = in_lines(ax, pairs, (2 * sides[0], sides[1]))
        lines = [band[:, version] for band in bands for version in (0, 1)]
        limits = brightness_range(model, pairs[:, 0])
        draw_mosaic(ax, lines, sides, GREYS, limits, ["Actual", "Rebuilt"] * len(bands), band=2)
        footnote(ax, [note], UNDER_MOSAIC)
    else:
        names = [name for row in getattr(first, "index", range(len(pairs))) for name in (f"Row {row}", "rebuilt")]
        draw_row_tiles(ax, model, pairs, names, note)
    return ax
