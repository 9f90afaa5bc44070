"""The heat map of a table, with its rows and columns in the order of their trees."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.image import AxesImage

from covey.compute.rows import Array
from covey.errors import InputError
from covey.hierarchy import Tree
from covey.plots._arguments import by_position
from covey.plots._branches import Branches
from covey.plots._cells import averaged, colour_scale
from covey.plots._colours import cluster_colour
from covey.plots._cut import Cut, tree_and_cut
from covey.plots._frame import SMALL, style, styled_axes
from covey.plots._legends import draw_key
from covey.plots._names import Names
from covey.tables.arrays import as_matrix
from covey.text import counted

# Shares of the given axes.
_BAR, _BAR_GAP, _ROW_TREE, _COLUMN_TREE, _STRIP, _GAP = 0.022, 0.025, 0.19, 0.13, 0.022, 0.005
_MAX_CELLS = 1000  # Along either side.
_MAX_TIPS = 150  # For a tree whose leaves are averaged.
_MAX_LISTED = 12
_SPARSEST = 4


def clustered_heatmap(
    tree: Any,
    X: Any,
    *,
    column_tree: Any = None,
    n_clusters: int | None = None,
    height: float | None = None,
    names: Iterable[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the cells of X in colour, with the tree of its rows at the left and the tree of its columns on top.

    All columns share one colour scale, so pass the standardised table if that is what was clustered. The scale
    leaves out outliers, which take the colour at its pointed end. Where there are more rows or columns than pixels,
    neighbours are averaged, and only the top of their tree is drawn.

    Parameters
    ----------
    tree
        Of the rows: a fitted hierarchical clustering, a ``Tree`` or a linkage matrix. None keeps them in their order.
    X
        An array or frame of numbers. Missing and infinite cells are grey, and are left out of averages.
    column_tree
        Of the columns, in any of the same forms. An estimator's is coloured by its own cut.
    n_clusters, height
        Where to cut ``tree``, as in ``Tree.cut``; at most one of them. The default is the estimator's own cut, or none.
    names
        One name per row, drawn if they fit. The default is the tree's names, the index of a pandas frame, or numbers.
    ax
        Where to draw, and what is returned. The parts of the picture are its ``child_axes``, labelled "cells",
        "colour bar", "row tree", "row clusters", "column tree" and "column clusters". The default is a new figure.
    """
    if tree is None and column_tree is None:
        raise InputError("A clustered heat map needs a tree of the rows, of the columns or of both.")
    if tree is None and (n_clusters is not None or height is not None):
        raise InputError("n_clusters and height cut the tree of the rows, but tree is None.")
    matrix, headings = as_matrix(X)
    n_rows, n_columns = matrix.shape
    tree, row_cut = (None, None) if tree is None else tree_and_cut(tree, n_clusters, height)
    column_tree, column_cut = (None, None) if column_tree is None else tree_and_cut(column_tree)
    rows, columns = _order(tree, n_rows, "row", "tree"), _order(column_tree, n_columns, "column", "column_tree")
    if tree and tree.names and hasattr(X, "iloc"):
        _require_same_order(tree.names, [str(name) for name in X.index], "rows")
    if column_tree and column_tree.names and headings:
        _require_same_order(column_tree.names, [str(name) for name in headings], "columns")
    row_names = _row_names(tree, X, n_rows) if names is None else by_position(names, n_rows)
    headings = headings or (column_tree and column_tree.names)

    ax = styled_axes(ax)
    ax.set_axis_off()
    left = _BAR + _BAR_GAP + (_ROW_TREE + _GAP if tree else 0) + (_STRIP + _GAP if row_cut else 0)
    top = 1 - (_COLUMN_TREE + _GAP if column_tree else 0) - (_STRIP + _GAP if column_cut else 0)
    panel = ax.inset_axes((left, 0, 1 - left, top), label="cells")
    up, across = np.clip([top * ax.bbox.height, (1 - left) * ax.bbox.width], 1, _MAX_CELLS).astype(int).tolist()
    cells = averaged(matrix, rows, columns, (min(n_rows, up), min(n_columns, across)))
    _draw_cells(ax, panel, cells, matrix.shape, top)

    notes: list[str] = []
    if tree:
        notes += _draw_tree(ax, panel, tree, row_cut, cells.shape[0], (left, top), sideways=True)
    if column_tree:
        notes += _draw_tree(ax, panel, column_tree, column_cut, cells.shape[1], (left, top), sideways=False)
    if np.isnan(cells).any():
        notes.append("Grey cells are missing.")
    panel.set(xlim=(-0.5, n_columns - 0.5), ylim=(n_rows - 0.5, -0.5))

    # Averaged rows and columns have no one name.
    labels = [row_names[row] for row in rows.tolist()] if n_rows <= up else []
    Names(panel.yaxis, labels, [_averaging(n_rows, up, "row")], _SPARSEST)
    labels = [headings[j] if headings else f"x{j}" for j in columns] if n_columns <= across else []
    Names(panel.xaxis, labels, [_averaging(n_columns, across, "column"), *notes], _SPARSEST)
    cuts = [("Row cluster", "row", row_cut), ("Column cluster", "column", column_cut)]
    sized = [(heading, noun, dict(enumerate(cut.sizes))) for heading, noun, cut in cuts if cut]
    draw_key(ax, panel.xaxis, [listed for listed in sized if len(listed[2]) <= _MAX_LISTED])
    return ax


def _order(tree: Tree | None, count: int, noun: str, argument: str) -> Array:
    if tree and tree.n_leaves != count:
        raise InputError(f"X has {counted(count, noun)}, but {argument} has {tree.n_leaves:,} leaves.")
    return tree.leaf_order if tree else np.arange(count)


def _require_same_order(leaves: list[str], names: list[str], what: str) -> None:
    if names != leaves and set(names) == set(leaves):
        raise InputError(f"The {what} of X are in another order than those that the tree was built on.")


def _row_names(tree: Tree | None, X: Any, n_rows: int) -> Sequence[Any]:
    return (tree and tree.names) or (X.index if hasattr(X, "iloc") else range(n_rows))


def _averaging(count: int, pixels: int, noun: str) -> str:
    if count <= pixels:
        return ""
    short, long = count // pixels, -(-count // pixels)
    return f"{counted(count, noun)}, averaged in runs of {short:,}{f' or {long:,}' * (long > short)}."


def _paint(ax: Axes, cells: Array, extent: tuple[float, float, float, float], **colouring: Any) -> AxesImage:
    # Unsmoothed, whatever the user's settings, so that no colour is a blend of two cells.
    return ax.imshow(cells, extent=extent, origin="upper", aspect="auto", interpolation="nearest", **colouring)


def _draw_cells(ax: Axes, panel: Axes, cells: Array, shape: tuple[int, ...], top: float) -> None:
    scale = colour_scale(cells)
    image = _paint(panel, cells, (-0.5, shape[1] - 0.5, shape[0] - 0.5, -0.5), cmap=scale.colours, norm=scale.norm)
    style(panel)
    panel.grid(False)
    panel.spines[:].set_visible(False)
    panel.yaxis.tick_right()
    panel.yaxis.set_label_position("right")
    panel.tick_params(length=0, pad=4)

    place = ax.inset_axes((0, top / 4, _BAR, top / 2), label="colour bar")
    bar = ax.figure.colorbar(image, cax=place, extend=scale.beyond, ticklocation="left")
    style(bar.ax)
    bar.ax.tick_params(labelsize=SMALL - 1)
    bar.ax.spines[:].set_visible(False)


def _draw_tree(
    ax: Axes, panel: Axes, tree: Tree, cut: Cut | None, n_cells: int, corner: tuple[float, float], *, sideways: bool
) -> list[str]:
    """Draw a tree and its strip of cluster colours along the cells that start at ``corner``. Returns notes."""
    left, top = corner

    def beside(gap: float, depth: float, part: str) -> Axes:
        if sideways:
            inset = ax.inset_axes((left - gap - depth, 0, depth, top), sharey=panel, label=f"row {part}")
        else:
            inset = ax.inset_axes((left, top + gap, 1 - left, depth), sharex=panel, label=f"column {part}")
        inset.set_axis_off()
        return inset

    end = tree.n_leaves - 0.5
    if cut:
        middles = ((np.arange(n_cells) + 0.5) * tree.n_leaves / n_cells).astype(int)
        colours = np.array([[to_rgb(cluster_colour(number)) for number in cut.clusters[middles]]])
        strip = beside(_GAP, _STRIP, "clusters")
        _paint(strip, *((colours.swapaxes(0, 1), (0, 1, end, -0.5)) if sideways else (colours, (-0.5, end, 0, 1))))
    branches = Branches(tree, cut, n_cells if n_cells == tree.n_leaves else _MAX_TIPS, to_scale=True)
    crown = beside(_GAP + (_STRIP + _GAP if cut else 0), _ROW_TREE if sideways else _COLUMN_TREE, "tree")
    branches.draw(crown, float(np.clip(60 / len(branches.tips), 0.6, 1.2)), sideways=sideways)
    foot, head = -0.01 * branches.top, 1.04 * branches.top
    crown.set(**{"xlim": (head, foot)} if sideways else {"ylim": (foot, head)})
    notes = branches.truncation_note(), branches.inversion_note()
    return [f"{'Row' if sideways else 'Column'} tree: {note}" for note in notes if note]
