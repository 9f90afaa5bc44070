"""The cells of a heat map: their values, averaged down to what can be seen, and their colour scale."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, Normalize

from covey.compute.rows import Array
from covey.plots._colours import NEUTRAL

_TAIL = 0.02
_FEW = 8  # Among fewer values than this, none can be called an outlier.


class Scale(NamedTuple):
    colours: Colormap
    norm: Normalize
    beyond: str  # The ends that some cells lie past, as a colour bar's `extend`.


def averaged(X: Array, rows: Array, columns: Array, shape: tuple[int, int]) -> Array:
    """X in the given orders, with runs of neighbours averaged to give ``shape``. NaN where a run has no number."""
    row_edges, column_edges = (np.arange(runs + 1) * size // runs for size, runs in zip(X.shape, shape, strict=True))
    cells = np.full(shape, np.nan)
    # A run at a time, so that a large table is never copied whole.
    for line, (start, stop) in zip(cells, pairwise(row_edges), strict=True):
        block = X[rows[start:stop]]
        is_known = np.isfinite(block)
        by_column = np.where(is_known, block, 0).sum(axis=0, dtype=float), is_known.sum(axis=0)
        sums, counts = (np.add.reduceat(totals[columns], column_edges[:-1]) for totals in by_column)
        np.divide(sums, counts, out=line, where=counts > 0)
    return cells


def colour_scale(cells: Array) -> Scale:
    """Diverging about 0 if many cells lie on each side, else sequential. Outliers take the colours at the ends."""
    values = cells[np.isfinite(cells)] if np.isfinite(cells).any() else np.zeros(1)
    if min((values < 0).mean(), (values > 0).mean()) > _TAIL:
        name, high = "RdBu_r", _bulk(np.abs(values))[1]
        low = -high
    else:
        name, (low, high) = "viridis", _bulk(values)
    if low == high:
        low, high = sorted([0, low or 1])
    beyond = ("neither", "min", "max", "both")[int(values.min() < low) + 2 * int(values.max() > high)]
    # Few enough shades for the colour bar to stay vector graphics.
    return Scale(colormaps[name].resampled(49).with_extremes(bad=NEUTRAL), Normalize(low, high), beyond)


def _bulk(values: Array) -> tuple[float, float]:
    """The range of the values, without any that lie far from the rest."""
    low, high = _inner(values)
    if low == high and (rare := values[values != low]).size:  # In a sparse table, these are what there is to see.
        ends = low, *_inner(rare)
        low, high = min(ends), max(ends)
    slack = (high - low) / 2
    near = values[(values >= low - slack) & (values <= high + slack)]
    return float(near.min()), float(near.max())


def _inner(values: Array) -> tuple[float, float]:
    if len(values) < _FEW:
        return values.min(), values.max()
    # Rounding inward drops at least one value at each end, however small the table.
    return float(np.quantile(values, _TAIL, method="higher")), float(np.quantile(values, 1 - _TAIL, method="lower"))
