"""The dendrogram."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import require_count
from covey.hierarchy.description import APPROXIMATE, MICRO_CLUSTER
from covey.plots._arguments import by_position, one_each
from covey.plots._branches import PREVAILING, Branches
from covey.plots._colours import NEUTRAL
from covey.plots._cut import tree_and_cut
from covey.plots._frame import styled_axes
from covey.plots._legends import draw_key
from covey.plots._names import Names
from covey.plots._text import in_sentence, shorten
from covey.text import counted, format_number

_MAX_LISTED = 20
_CROWDED = 0.2  # Top fusions within this share of the height are too close to tell apart on an axis from 0.


def dendrogram(
    tree: Any,
    *,
    n_clusters: int | None = None,
    height: float | None = None,
    names: Iterable[Any] | None = None,
    max_leaves: int = 60,
    noun: str = "row",
    groups: Iterable[int] | None = None,
    group_title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a tree with its leaves along the bottom in leaf order, and its branches coloured by cluster.

    A dashed line marks the cut. Where ties or inversions mean that no line gives that many clusters, a note says so
    in its place. Inversions are marked with a diamond, and up to 20 clusters are listed, with their sizes if those fit.

    Parameters
    ----------
    tree
        A fitted hierarchical clustering, a ``Tree`` or a linkage matrix.
    n_clusters, height
        Where to cut, as in ``Tree.cut``; at most one of them. The default is the estimator's own cut, or none.
    names
        One name per row. The default is the tree's names, or else the rows' numbers from 0.
    max_leaves
        Of a larger tree only the top fusions are drawn, and each branch under them is a wedge with its count of rows.
    noun
        What a leaf is, for the legend and the notes.
    groups
        One cluster number per row from another clustering, to compare the tree with. The legend then lists these,
        and a branch takes ``cluster_colour(number)`` if at least 80% of its rows have that number, or else grey.
    group_title
        The word for a cluster in the legend. The default is "Cluster".
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    tree, cut = tree_and_cut(tree, n_clusters, height)
    noun = MICRO_CLUSTER if tree.is_approximate else noun
    require_count("max_leaves", max_leaves, 2)
    named = (tree.names or range(tree.n_leaves)) if names is None else by_position(names, tree.n_leaves)
    numbers = None if groups is None else _cluster_numbers(groups, tree.n_leaves)
    title = shorten(["Cluster" if group_title is None else group_title], 20)[0]
    branches = Branches(tree, cut, int(max_leaves), groups=numbers)
    tips, floor = branches.tips.tolist(), _floor(branches)

    ax = styled_axes(ax)
    thickness = float(np.clip(90 / len(tips), 0.5, 1.5))
    branches.draw(ax, thickness, floor=floor)
    # A dot shows a leaf's cluster even where its stem has no length.
    leaves = np.flatnonzero(branches.counts == 1)
    colours = [branches.colour(tips[place]) for place in leaves]
    ax.scatter(leaves, np.full(len(leaves), floor), (2.6 * thickness) ** 2, colours, lw=0, zorder=3)

    span = branches.top - floor
    ax.set(xlim=(-0.8, len(tips) - 0.2), ylim=(floor - 0.012 * span, branches.top + 0.03 * span), ylabel="Height")
    ax.spines[["top", "right", "bottom"]].set_visible(False)
    ax.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    if 1e-3 < span < 1e12:
        ax.yaxis.set_major_formatter(FuncFormatter(_height_label))
    ax.tick_params(axis="x", length=0, pad=3.5)
    labels = [named[tip] if count == 1 else f"({count:,})" for tip, count in zip(tips, branches.counts, strict=True)]
    notes = [
        *_truncation_notes(branches, floor, noun),
        *_cut_notes(branches, floor),
        *[APPROXIMATE] * tree.is_approximate,
    ]
    if numbers is None:
        sizes = dict(enumerate(cut.sizes)) if cut else {}
        notes += _notes_on_grey(branches)
    else:
        sizes = dict(zip(*np.unique(numbers[numbers >= 0], return_counts=True), strict=True))
        notes.append(f"Grey: under {PREVAILING:.0%} of the {noun}s are from one {in_sentence(title)}.")
    Names(ax.xaxis, labels, notes)
    if 0 < len(sizes) <= _MAX_LISTED:
        draw_key(ax, ax.xaxis, [(title, noun, sizes)], with_sizes=numbers is None)
    return ax


def _cluster_numbers(groups: Any, n_leaves: int) -> Array:
    numbers = np.asarray(one_each(groups, n_leaves, "groups"))
    if numbers.ndim != 1 or numbers.dtype.kind not in "iu":
        raise InputError("groups must hold whole numbers: a cluster number for each row.")
    return numbers


def _height_label(height: float, _: int | None) -> str:
    return f"{height:z,.12g}"


def _floor(branches: Branches) -> float:
    """The height at which the axis starts: 0, unless that squashes what is drawn of a truncated tree, as in a chain."""
    lowest = float(branches.tree.heights[branches.fusions].min())
    span = branches.peak - lowest
    if branches.counts.max() == 1 or not 1e-9 * branches.peak < span < _CROWDED * branches.peak:
        return 0.0
    return lowest - span / 4


def _truncation_notes(branches: Branches, floor: float, noun: str) -> Iterable[str]:
    if branches.counts.max() > 1:
        yield f"{branches.truncation_note()} Brackets: {noun}s in a wedge."
    if floor:
        yield "The height axis does not start at 0."
    yield branches.inversion_note()


def _precisely(height: float, fusions: Array) -> str:
    """The height with enough digits to stay between the same fusions, so that a reader can cut there again."""
    slack = np.abs(fusions - height).min() / 2
    digits = next((d for d in range(4, 17) if abs(float(f"{height:.{d}g}") - height) <= slack), 17)
    return format_number(height, digits)


def _cut_notes(branches: Branches, floor: float) -> Iterable[str]:
    if (cut := branches.cut) is None:
        return
    clusters = counted(len(cut.sizes), "cluster")
    if cut.line is not None:
        what = f"cut into {clusters}, at height {_precisely(cut.line, branches.tree.heights)}"
        is_drawn = branches.line is not None and cut.line >= floor
        yield f"Dashed line: the {what}." if is_drawn else f"The {what}, is off the scale."
    elif not cut.is_level:
        yield f"No level line cuts into these {clusters}: fusions are tied or inverted."


def _notes_on_grey(branches: Branches) -> Iterable[str]:
    if branches.cut and branches.cut.line is not None and not branches.cut.is_level:
        yield "Grey fusions under the line are undone too."
    if any(branches.colour(tip) == NEUTRAL for tip in branches.tips):
        yield "A grey wedge holds more than one cluster."
