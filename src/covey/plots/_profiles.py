"""The heat map of what sets each cluster apart."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from covey.estimator import column_names
from covey.plots._colours import cluster_colour, ink_on
from covey.plots._frame import SMALL, require_fitted, shifted, style, styled_axes
from covey.plots._notes import footnote
from covey.plots._text import shorten, write

_MAX_COLUMNS = 20
_MAX_NUMBERED = 8  # With more clusters the cells are too narrow to hold their values.
_MAX_HEADINGS = 20


def cluster_profiles(kmeans: Any, *, group_title: str = "Cluster", ax: Axes | None = None) -> Axes:
    """Draw how far each centre of a fitted k-means lies above or below the average, column by column.

    The average is the mean of the centres weighted by cluster size. Differences are in the units of the fitted
    data and share one colour scale, so fit on standardised columns. The 20 columns that differ most between
    clusters are shown, in that order. ``group_title`` is the word for a cluster. Returns the axes.
    """
    for attribute in "cluster_centers_", "labels_":
        require_fitted(kmeans, attribute, "KMeans")
    centres = np.asarray(kmeans.cluster_centers_, dtype=float)
    k, n_columns = centres.shape
    sizes = getattr(kmeans, "cluster_sizes_", np.bincount(kmeans.labels_, minlength=k))
    differences = centres - np.average(centres, axis=0, weights=sizes)
    shown = np.argsort(-(sizes @ differences**2), kind="stable")[:_MAX_COLUMNS]
    cells = differences[:, shown].T
    # A lone cluster differs from the average only by rounding, which must not fill the colour scale.
    reach = np.abs(cells).max() if k > 1 and cells.any() else 1.0

    ax = styled_axes(ax)
    mesh = ax.pcolormesh(
        np.arange(k + 1) - 0.5,
        np.arange(len(shown) + 1) - 0.5,
        cells,
        cmap=colormaps["RdBu_r"].resampled(41),  # Few enough shades for the colour bar to stay vector graphics.
        vmin=-1.1 * reach,
        vmax=1.1 * reach,
        edgecolors="white",
        linewidth=1 if k <= _MAX_HEADINGS else 0,
    )
    if k <= _MAX_NUMBERED:
        shades = mesh.to_rgba(cells)
        for (row, cluster), value in np.ndenumerate(cells):
            ink = ink_on(to_hex(shades[row, cluster].tolist()))
            ax.text(cluster, row, _signed(value, reach), ha="center", va="center_baseline", color=ink, size=SMALL - 1)

    ax.set_ylim(len(shown) - 0.5, -0.5)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, pad=7, labeltop=True, labelbottom=False)
    names = column_names(kmeans, n_columns)
    labels = shorten((names[j] for j in shown), 28)
    ax.set_yticks(range(len(shown)), labels)
    for artist, label in zip(ax.get_yticklabels(), labels, strict=True):
        write(artist, label)
    headed = range(0, k, 1 if k <= _MAX_HEADINGS else -(-k // 10))
    ax.set_xticks(headed, [str(cluster) for cluster in headed])
    for artist, cluster in zip(ax.get_xticklabels(), headed, strict=True):
        colour = cluster_colour(cluster)
        chip = {"boxstyle": f"round,pad={0.35 if k <= 12 else 0.1}", "facecolor": colour, "edgecolor": "none"}
        artist.set(color=ink_on(colour), bbox=chip, fontsize=SMALL if k <= 12 else SMALL - 2)
    ax.xaxis.set_label_position("top")
    ax.xaxis.labelpad = 9
    write(ax.xaxis.label, group_title)

    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1, 0, 0.04, 1), transform=shifted(ax, 10, 0)))
    bar.set_label("Below (−) or above (+) the average")
    style(bar.ax)
    bar.ax.spines[:].set_visible(False)
    if len(shown) < n_columns:
        footnote(ax, [f"The {len(shown)} of {n_columns:,} columns that differ most."], 8)
    return ax


def _signed(value: float, reach: float) -> str:
    """The value with its sign, to the decimal place that gives the largest value two digits."""
    if not 1e-3 <= reach < 1e5:
        return f"{value:+.2g}".replace("-", "−")
    decimals = max(0, 1 - int(np.floor(np.log10(reach))))
    return f"{value:+,.{decimals}f}".replace("-", "−") if round(value, decimals) else "0"
