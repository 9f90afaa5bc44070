"""What the units of a network's first layer respond to."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from covey.compute.rows import Array
from covey.estimator import column_names, require_count
from covey.plots._frame import styled_axes
from covey.plots._mosaic import UNDER_MOSAIC, draw_mosaic, in_lines
from covey.plots._names import Names
from covey.plots._networks import picture_shape, require_network, telling_columns
from covey.plots._notes import footnote
from covey.plots._tiles import SHADES, draw_key_above, draw_tiles, signed

_BULK = 0.998  # A few pixels with great weights would leave all the others pale.


def filters(model: Any, *, n_units: int = 64, shape: Any = None, ax: Axes | None = None) -> Axes:
    """Draw the weights of the first layer, red above zero and blue below, on one scale.

    Each unit is a picture, or else a column of a heat map with a line for each of the table's columns. Of more than
    40 of those, the ones with the largest weights are drawn.

    Parameters
    ----------
    model
        A fitted Autoencoder, RBM or DeepBeliefNet.
    n_units
        Of more units, the first are drawn.
    shape
        ``(height, width)`` forces pictures and ``"table"`` the heat map. By default, rows are square pictures if they
        have 36, 49, 64, ... columns that share one ``scale_`` and have no names, or names that differ only in numbers.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    require_network(model)
    require_count("n_units", n_units)
    sides = picture_shape(model, shape)
    every = np.asarray(model.components_, dtype=float)
    weights = every[:n_units]
    note = f"The first {len(weights):,} of {len(every):,} units." * (len(weights) < len(every))
    reach = float(np.quantile(np.abs(weights), _BULK if sides else 1)) or 1.0

    ax = styled_axes(ax)
    if sides:
        draw_mosaic(ax, in_lines(ax, weights, sides), sides, SHADES, (-reach, reach))
        footnote(ax, [note], UNDER_MOSAIC)
    else:
        _draw_heat_map(ax, weights, column_names(model, model.n_features_in_), reach, note)
    draw_key_above(ax, "Weight", [signed(-reach, reach), "0", signed(reach, reach)])
    return ax


def _draw_heat_map(ax: Axes, weights: Array, names: list[str], reach: float, note: str) -> None:
    shown, cut = telling_columns((weights**2).sum(axis=0), "with the largest weights")
    cells = weights[:, shown].T
    lines, units = np.indices(cells.shape).reshape(2, -1)
    draw_tiles(ax, lines, units, cells.ravel(), [signed(value, reach) for value in cells.flat], reach)
    ax.set(xlim=(-0.5, len(weights) - 0.5), ylim=(len(shown) - 0.5, -0.5), xlabel="Unit of the first layer")
    ax.spines[:].set_visible(False)
    ax.xaxis.set_major_locator(MaxNLocator(16, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    Names(ax.yaxis, [names[j] for j in shown], [])
    footnote(ax, [note, cut])
