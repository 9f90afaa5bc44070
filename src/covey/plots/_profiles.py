"""The heat map of what sets each cluster apart."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from covey.estimator import column_names
from covey.plots._arguments import by_position, require_fitted
from covey.plots._colours import cluster_colour, ink_on
from covey.plots._frame import SMALL, height_of, room_of, styled_axes
from covey.plots._notes import footnote
from covey.plots._text import fitted, shorten, text_width, write, write_ticks
from covey.plots._tiles import KEY_DEPTH, draw_colour_key, draw_tiles, signed

_MAX_COLUMNS = 20
_FEW_CLUSTERS = 6
_CHIP_PAD = 0.25  # In ems.
_HEAD_AND_KEY = 20  # The points of height that these take, beyond the margins that axes have before a layout.


def cluster_profiles(
    kmeans: Any, *, names: Iterable[Any] | None = None, group_title: str = "Cluster", ax: Axes | None = None
) -> Axes:
    """Draw how far each centre of a fitted k-means lies above or below the average, column by column.

    The average is the mean of the centres weighted by cluster size. Differences are in the units of the fitted
    data and share one colour scale, so fit on standardised columns. The 20 columns that differ most between
    clusters are shown, in that order.

    Parameters
    ----------
    kmeans
        A fitted KMeans or OnlineKMeans.
    names
        One name per column, such as a vectoriser's ``get_feature_names_out()``. The default is those of the fit.
    group_title
        The word for a cluster.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    require_fitted(kmeans, "cluster_centers_", "KMeans")
    centres = np.asarray(kmeans.cluster_centers_, dtype=float)
    k, n_columns = centres.shape
    named = column_names(kmeans, n_columns) if names is None else by_position(names, n_columns, "column")
    if (sizes := getattr(kmeans, "cluster_sizes_", getattr(kmeans, "counts_", None))) is None:
        require_fitted(kmeans, "labels_", "KMeans")
        sizes = np.bincount(kmeans.labels_, minlength=k)
    differences = centres - np.average(centres, axis=0, weights=sizes)
    shown = np.argsort(-(sizes @ differences**2), kind="stable")[:_MAX_COLUMNS]
    cells = differences[:, shown].T
    # A lone cluster differs from the average only by rounding, which must not fill the colour scale.
    reach = np.abs(cells).max() if k > 1 and cells.any() else 1.0

    ax = styled_axes(ax)
    rows, clusters = np.indices(cells.shape).reshape(2, -1)
    draw_tiles(ax, rows, clusters, cells.ravel(), [signed(value, reach) for value in cells.flat], reach)
    ax.set(xlim=(-0.5, k - 0.5), ylim=(len(shown) - 0.5, -0.5))
    ax.spines[:].set_visible(False)
    left = _name_rows(ax, [named[j] for j in shown.tolist()], 0.45 if k <= _FEW_CLUSTERS else 0.38)
    _head_columns(ax, k, (room_of(ax) - left) / k, group_title)
    draw_colour_key(ax, (0.5, 0), (0, -8), [signed(-reach, reach), "average", signed(reach, reach)])
    if len(shown) < n_columns:
        footnote(ax, [f"The {len(shown)} of {n_columns:,} columns that differ most."], KEY_DEPTH + 13)
    return ax


def _name_rows(ax: Axes, names: list[str], share: float) -> float:
    """Within a ``share`` of the width. Returns how many points they take."""
    pitch = (height_of(ax) - _HEAD_AND_KEY) / len(names)
    size = float(np.clip(pitch / 1.1, 5, SMALL - 0.5))
    short = fitted(names, share * room_of(ax), size, 2 if pitch > 2.2 * size else 1)
    ax.tick_params(axis="y", left=False, pad=2, labelsize=size)
    write_ticks(ax.yaxis, range(len(names)), short)
    return 6 + max(text_width(line, size) for lines in short for line in lines)


def _head_columns(ax: Axes, k: int, pitch: float, title: str) -> None:
    """Put each cluster's number on its colour; or every so many, where columns ``pitch`` points wide have no room."""
    ems = text_width(str(k - 1), 1) + 2 * _CHIP_PAD
    size = float(np.clip((pitch - 1) / ems, 8, SMALL))
    headed = range(0, k, int(np.ceil((size * ems + 0.5) / pitch)))
    ax.tick_params(axis="x", bottom=False, labelbottom=False, labeltop=True, pad=3, labelsize=size)
    ax.set_xticks(headed, [str(cluster) for cluster in headed])
    for artist, cluster in zip(ax.get_xticklabels(), headed, strict=True):
        colour = cluster_colour(cluster)
        artist.set(color=ink_on(colour), bbox={"boxstyle": f"round,pad={_CHIP_PAD}", "fc": colour, "ec": "none"})
    ax.xaxis.set_label_position("top")
    ax.xaxis.labelpad = 7
    write(ax.xaxis.label, *shorten([title], 20))
