"""The biplot: rows as points and columns as arrows, on two principal components."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from sklearn.utils import _safe_indexing

from covey.errors import InputError
from covey.estimator import column_names
from covey.plots._colours import FAINT, INK, MAIN, MUTED
from covey.plots._frame import SMALL, footnote, require_fitted, shifted, style, styled_axes
from covey.plots._groups import Group, split
from covey.plots._labels import Array, Labels
from covey.plots._text import shorten, write
from covey.text import percent

_MAX_POINTS = 1500
_MAX_NAMED_ROWS = 60
_LEGEND_ROWS = 16


def biplot(
    pca: Any,
    X: Any,
    *,
    components: Sequence[int] = (1, 2),
    groups: Iterable[Any] | None = None,
    group_title: str | None = "Cluster",
    row_names: Iterable[Any] | None = None,
    max_arrows: int = 10,
    ax: Axes | None = None,
) -> Axes:
    """Draw the scores of X on the bottom and left axes, and the loadings as arrows on the top and right axes.

    The two scales share their origin, and a unit is as long across as it is up, so angles are true.

    Parameters
    ----------
    pca
        A fitted PCA with at least two components.
    X
        An array or frame that ``pca.transform`` accepts. Of more than 1,500 rows, a fixed random sample is drawn.
    components
        The components to put across and up, counted from 1.
    groups
        One label per row. Integers are cluster numbers and take ``cluster_colour(number)``, or grey if negative;
        other labels take the colours in sorted order. Beyond the 30 largest, groups are pooled.
    group_title
        The heading of the legend.
    row_names
        One name per row, drawn if there are at most 60. The default is the text index of a pandas frame.
    max_arrows
        How many of the longest arrows to draw.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    pair = _component_indices(pca, components)
    if not isinstance(max_arrows, Integral) or max_arrows < 0:
        raise InputError(f"max_arrows must be a whole number from 0 up, not {max_arrows!r}.")
    X = X if hasattr(X, "shape") else np.asarray(X)
    if len(X.shape) != 2 or X.shape[0] == 0 or X.shape[1] != pca.n_features_in_:
        raise InputError(f"X must have rows of {pca.n_features_in_} columns, like the PCA, but has shape {X.shape}.")
    n_rows, n_columns = X.shape
    if row_names is not None:
        row_names = _one_per_row(row_names, n_rows, "row_names")
    elif n_rows <= _MAX_NAMED_ROWS and all(isinstance(name, str) for name in getattr(X, "index", ())):
        row_names = list(getattr(X, "index", ()))

    notes = []
    rows = np.arange(n_rows)
    if n_rows > _MAX_POINTS:
        rows = np.sort(np.random.default_rng(0).choice(n_rows, _MAX_POINTS, replace=False))
        X = _safe_indexing(X, rows)
        notes.append(f"Points: a random {_MAX_POINTS:,} of {n_rows:,} rows.")
    parts = None if groups is None else split(_one_per_row(groups, n_rows, "groups"), rows)
    scores = np.asarray(pca.transform(X), dtype=float)[:, pair]
    loadings = np.asarray(pca.components_, dtype=float)[pair].T
    longest = np.argsort(-np.hypot(*loadings.T), kind="stable")[:max_arrows]
    if 0 < len(longest) < n_columns:
        notes.append(f"Arrows: the longest {len(longest)} of {n_columns:,} columns.")

    ax = styled_axes(ax)
    ax.axhline(0, color=FAINT, lw=1, zorder=0.5)
    ax.axvline(0, color=FAINT, lw=1, zorder=0.5)
    across, up = (f"PC{m + 1} ({percent(pca.explained_variance_ratio_[m])} of variance)" for m in pair)
    ax.set(xlabel=across, ylabel=up)
    _draw_points(ax, scores, parts or [Group("", MAIN, "o", np.ones(len(rows), dtype=bool))])
    tips = _draw_arrows(ax, loadings[longest], scores, pair) if len(longest) else np.empty((0, 2))
    ax.margins(0.07)
    ax.set_aspect("equal", adjustable="datalim")

    named = list(row_names) if row_names and n_rows <= _MAX_NAMED_ROWS else []
    shafts = np.multiply.outer(np.linspace(0.2, 1, 17), tips).reshape(-1, 2)
    # The more points there are, the less it matters to cover one.
    weights = np.repeat([1, 1 if named else min(1, 30 / len(scores))], [len(shafts), len(scores)])
    labels = Labels(ax, np.vstack([shafts, scores]), weights)
    names = column_names(pca, n_columns)
    backing = {"boxstyle": "round,pad=0.12", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}
    for name, tip in zip(shorten((names[j] for j in longest), 24), tips, strict=True):
        labels.add(name, tip, INK, fontsize=SMALL, bbox=backing, zorder=5)
    for name, score in zip(shorten(named, 16), scores, strict=False):
        labels.add(name, score, MUTED, fontsize=SMALL - (1.5 if n_rows <= 25 else 3), zorder=4)
    if parts:
        _draw_legend(ax, parts, group_title, clearance=52 if len(longest) else 4)
    footnote(ax, "\n".join(notes), 41)
    return ax


def _component_indices(pca: Any, components: Sequence[int]) -> list[int]:
    require_fitted(pca, "components_", "PCA")
    count = len(pca.components_)
    if count < 2:
        raise InputError("A biplot needs two components, but this PCA has only one.")
    pair = list(components) if isinstance(components, Iterable) else []
    if len(pair) != 2 or pair[0] == pair[1] or not all(isinstance(m, Integral) and 1 <= m <= count for m in pair):
        raise InputError(f"components must be two different numbers from 1 to {count}, not {components!r}.")
    return [m - 1 for m in pair]


def _one_per_row(values: Any, n_rows: int, argument: str) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable) or len(getattr(values, "shape", [n_rows])) != 1:
        raise InputError(f"{argument} must be a flat sequence with one value for each row of X.")
    listed = values.tolist() if isinstance(values, np.ndarray) and values.dtype.kind != "M" else list(values)
    if len(listed) != n_rows:
        raise InputError(f"{argument} has {len(listed):,} values, but X has {n_rows:,} rows.")
    return listed


def _draw_points(ax: Axes, scores: Array, groups: list[Group]) -> None:
    size, alpha = (5.5, 0.75) if len(scores) <= 500 else (4, 0.55)
    for group in groups:
        x, y = scores[group.members].T
        # Small groups go on top, where large ones cannot bury them.
        zorder = 2 - group.members.mean()
        ax.plot(x, y, ls="", marker=group.marker, color=group.colour, ms=size, mew=0, alpha=alpha, zorder=zorder)


def _draw_arrows(ax: Axes, loadings: Array, scores: Array, pair: list[int]) -> Array:
    """Draw the arrows and their axes, and return the tips in the units of the scores."""
    # One stretch for both directions keeps the angles. Arrows reach as far as the bulk of the rows, or further
    # if stray rows widen the frame.
    spread = np.maximum(np.quantile(np.abs(scores), 0.99, axis=0), 0.4 * np.ptp(scores, axis=0))
    room = np.maximum(spread, 0.65 * spread.max()) if spread.any() else np.ones(2)
    stretch = 0.95 / ((np.abs(loadings) / room).max() or 1)
    tips = stretch * loadings
    origin = np.zeros(len(tips))
    shape: dict[str, Any] = {"units": "inches", "width": 0.016, "headwidth": 5.5, "headlength": 7, "headaxislength": 6}
    ax.quiver(origin, origin, *tips.T, angles="xy", scale_units="xy", scale=1, color=INK, zorder=3, **shape)
    ax.update_datalim(1.15 * tips)  # Leaves room for the labels.

    functions = (lambda score: score / stretch, lambda loading: loading * stretch)
    top, right = ax.secondary_xaxis("top", functions=functions), ax.secondary_yaxis("right", functions=functions)
    for side, axis, m in (top, top.xaxis, pair[0]), (right, right.yaxis, pair[1]):
        style(side, MUTED)
        axis.set_label_text(f"Arrows: loading on PC{m + 1}")
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    return tips


def _draw_legend(ax: Axes, groups: list[Group], title: str | None, clearance: float) -> None:
    """Put the legend outside the frame, ``clearance`` points to the right."""
    columns = -(-len(groups) // _LEGEND_ROWS)
    legend = ax.legend(
        [Line2D([], [], ls="", marker=group.marker, color=group.colour, ms=8, mew=0) for group in groups],
        [""] * len(groups),  # Written below, out of reach of mathtext and the rule about leading underscores.
        loc="upper left",
        bbox_to_anchor=(1, 1),
        bbox_transform=shifted(ax, clearance, 0),
        ncols=columns,
        title=title and " ",
        alignment="left",
        frameon=False,
        fontsize=SMALL,
        title_fontsize=SMALL,
        labelcolor=INK,
        borderpad=0,
        handlelength=1,
        handletextpad=0.4,
        columnspacing=0.8,
    )
    for text, name in zip(legend.get_texts(), shorten((group.name for group in groups), 20 // columns), strict=True):
        write(text, name)
    legend.get_title().set_color(MUTED)
    write(legend.get_title(), shorten([title or ""], 20)[0])
