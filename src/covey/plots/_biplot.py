"""The biplot: rows as points and columns as arrows, on two principal components."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from covey.compute.rows import Array
from covey.decomposition.correspondence import Correspondence
from covey.decomposition.notes import component_names
from covey.errors import InputError
from covey.estimator import column_names, require_count
from covey.plots._arguments import as_table, component_indices, one_per_row, require_fitted
from covey.plots._arrows import Arrows, along_shafts, draw_arrows, label_arrows
from covey.plots._categories import supplementary_table
from covey.plots._colours import INK, MUTED
from covey.plots._frame import SMALL, is_narrow
from covey.plots._groups import Group, title_of
from covey.plots._labels import BACKING, Labels
from covey.plots._notes import UNDER_LABEL, footnote
from covey.plots._plane import draw_legend, plane
from covey.plots._rows import Rows
from covey.plots._text import shorten
from covey.text import percent

_MAX_NAMED_ROWS = 60


def biplot(
    pca: Any,
    X: Any,
    *,
    components: Sequence[int] = (1, 2),
    groups: Iterable[Any] | None = None,
    group_title: str | None = None,
    row_names: Iterable[Any] | None = None,
    max_arrows: int = 10,
    supplementary: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the scores of X on the bottom and left axes, and the loadings as arrows on the top and right axes.

    The two scales share their origin, and a unit is as long across as it is up, so angles are true. On axes
    under about 4.5 inches wide, the arrows go without their scale, the legend goes beneath, and 800 rows are drawn.

    Parameters
    ----------
    pca
        A fitted PCA with at least two components.
    X
        Any table that ``pca.transform`` accepts. Of more than 1,500 rows, a fixed random sample is drawn.
    components
        The components to put across and up, counted from 1.
    groups
        One label per row. Integers are cluster numbers and take ``cluster_colour(number)``, or grey if negative;
        other labels take the colours in sorted order. Beyond the 30 largest, groups are pooled. Rows with None, NaN
        or empty text are grey crosses.
    group_title
        The heading of the legend. The default is the name of ``groups``, or else "Cluster".
    row_names
        One name per row, drawn if there are at most 60. The default is the text index of a pandas frame.
    max_arrows
        How many of the longest arrows to draw.
    supplementary
        What ``pca.supplementary(X, columns)`` returns. Its categories are drawn as hollow squares.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    _require_pca(pca)
    pair = component_indices(components, len(pca.components_))
    require_count("max_arrows", max_arrows, 0)
    X = as_table(X, pca, "PCA")
    n_rows, n_columns = X.shape
    if row_names is not None:
        row_names = one_per_row(row_names, n_rows, "row_names")
    elif n_rows <= _MAX_NAMED_ROWS and all(isinstance(name, str) for name in getattr(X, "index", ())):
        row_names = list(getattr(X, "index", ()))
    rows = Rows.sample(pca, X, pair, groups, ax)
    loadings = np.asarray(pca.components_, dtype=float)[pair].T
    arrows = Arrows.longest(column_names(pca, n_columns), loadings, max_arrows)

    ax = plane(ax, [f"PC{m + 1} ({percent(pca.explained_variance_ratio_[m])} of variance)" for m in pair])
    rows.draw(ax)
    levels, centres = _supplementary_points(pca, supplementary, pair)
    if levels:
        ax.plot(*centres.T, **Group("", INK, "s", np.ones(0, bool), is_hollow=True).look(8), zorder=5)
    tips = draw_arrows(ax, arrows, np.vstack([rows.scores, centres]), [f"loading on PC{m + 1}" for m in pair])

    named = list(row_names) if row_names and n_rows <= _MAX_NAMED_ROWS else []
    shafts = along_shafts(tips)
    weights = np.repeat([1, 1 if named else rows.weight], [len(shafts), len(rows.scores)])
    labels = Labels(ax, np.vstack([shafts, rows.scores]), weights)
    label_arrows(labels, arrows, tips, SMALL - 2 * is_narrow(ax))
    for name, centre in zip(shorten(levels[:_MAX_NAMED_ROWS], 28), centres, strict=False):
        labels.add(name, centre, INK, fontsize=SMALL - 1, fontstyle="italic", bbox=BACKING, zorder=6)
    for name, score in zip(shorten(named, 16), rows.scores, strict=False):
        labels.add(name, score, MUTED, fontsize=SMALL - (1.5 if n_rows <= 25 else 3), zorder=4)
    depth = 0.0
    if groups is not None:
        title = (title_of(groups, None) or "Cluster") if group_title is None else group_title
        depth = draw_legend(ax, rows.groups, title, clearance=52 if len(tips) else 4)
    footnote(ax, [rows.note("Points"), arrows.note], UNDER_LABEL + depth)
    return ax


def _supplementary_points(pca: Any, summary: Any, pair: list[int]) -> tuple[list[str], Array]:
    if summary is None:
        return [], np.empty((0, 2))
    table = supplementary_table(summary, component_names(pca.n_components_))
    return list(table.rows), table.values[:, pair] / (np.sqrt(pca.explained_variance_[pair]) if pca.whiten else 1)


def _require_pca(pca: Any) -> None:
    if isinstance(pca, Correspondence):
        raise InputError(f"A biplot is for a PCA; draw this {type(pca).__name__} with category_map.")
    for attribute in "components_", "transform":
        require_fitted(pca, attribute, "PCA")
    if len(pca.components_) < 2:
        raise InputError("A biplot needs two components, but this PCA has only one.")
