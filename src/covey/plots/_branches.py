"""The branches of a tree's top fusions: where they run, and in which colours."""

from itertools import chain

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from covey.compute.rows import Array
from covey.hierarchy import Tree
from covey.plots._colours import INK, MUTED, NEUTRAL, cluster_colour
from covey.plots._cut import Cut
from covey.plots._groups import colours_of
from covey.text import counted

_Segment = list[tuple[float, float]]
PREVAILING = 0.8  # The share of a branch's rows that gives it their group's colour.
_FAR_ABOVE = 2  # A line at more than this many times the tree's height would squash the tree.


class Branches:
    """The tree down to at most ``max_tips`` tips. A tip is a leaf, or a whole branch collapsed to a wedge.

    Tips stand at 0, 1, 2 and so on; or, if ``to_scale``, over the places of their leaves in the leaf order.
    Colours come from the cut, unless ``groups`` gives each leaf a cluster number from elsewhere.
    """

    def __init__(
        self, tree: Tree, cut: Cut | None, max_tips: int, *, to_scale: bool = False, groups: Array | None = None
    ) -> None:
        self.tree, self.cut = tree, cut
        self._groups = None if groups is None else groups[tree.leaf_order]
        self._colours: dict[int, str] = {}
        layout = tree.layout
        self.fusions = _top_fusions(tree, cut, max_tips - 1)
        tips = np.setdiff1d(layout.children[self.fusions], tree.n_leaves + self.fusions)
        self.tips = tips[np.argsort(layout.starts[tips])]
        self.counts = layout.counts[self.tips]
        self._widths = self.counts if to_scale else np.full(len(tips), 0.8)
        places = layout.starts[self.tips] + (self.counts - 1) / 2 if to_scale else np.arange(len(tips))
        self._places: dict[int, float] = dict(zip(self.tips.tolist(), places.tolist(), strict=True))
        for fusion, (left, right) in zip(self.fusions.tolist(), layout.children[self.fusions].tolist(), strict=True):
            self._places[tree.n_leaves + fusion] = (self._places[left] + self._places[right]) / 2

        inversions = tree.inversions
        self._n_inversions, self._inversions = len(inversions), inversions[np.isin(inversions, self.fusions)]
        self.peak = float(layout.peaks[-1])
        self.line = cut.line if cut and cut.line is not None and cut.line <= _FAR_ABOVE * (self.peak or 1) else None
        self.top = max(self.peak, self.line or 0) or 1.0

    def colour(self, node: int) -> str:
        """That of the node's cluster, or grey if it holds several."""
        if self._groups is not None:
            if node not in self._colours:
                start = self.tree.layout.starts[node]
                self._colours[node] = _prevailing_colour(self._groups[start : start + self.tree.layout.counts[node]])
            return self._colours[node]
        if self.cut is None:
            return MUTED
        return NEUTRAL if self._is_undone(node) else cluster_colour(self.cut.clusters[self.tree.layout.starts[node]])

    def draw(self, ax: Axes, thickness: float, *, floor: float = 0, sideways: bool = False) -> None:
        """Draw places across and heights up, or the other way about if ``sideways``. Tips stand on ``floor``."""
        axes = slice(None, None, -1 if sideways else 1)
        segments, colours = zip(*chain.from_iterable(self._fusion(f, floor) for f in self.fusions), strict=True)
        lines = LineCollection(list(np.array(segments)[..., axes]), colors=colours, lw=thickness, capstyle="projecting")
        ax.add_collection(lines, autolim=False)

        collapsed = self.counts > 1
        if collapsed.any():
            tips = self.tips[collapsed]
            wedges = [self._wedge(*tip, floor)[:, axes] for tip in zip(tips, self._widths[collapsed], strict=True)]
            edges = [self.colour(tip) for tip in tips]
            fills = [(edge, 0.35) for edge in edges]
            ax.add_collection(PolyCollection(wedges, fc=fills, ec=edges, lw=thickness / 2), autolim=False)
        if len(self._inversions):
            marks = np.array([self._point(self.tree.n_leaves + fusion, floor) for fusion in self._inversions])
            size = 2 + 2.2 * thickness
            ax.plot(*marks.T[axes], "D", ms=size, mfc="white", mec=INK, mew=size / 5, zorder=4)
        if self.line is not None and self.line >= floor:
            (ax.axvline if sideways else ax.axhline)(self.line, color=INK, lw=0.9, ls=(0, (5, 3)), zorder=3)

    def truncation_note(self) -> str:
        shown, total = len(self.fusions), self.tree.n_leaves - 1
        return f"The top {shown:,} of {total:,} fusions." if shown < total else ""

    def inversion_note(self) -> str:
        shown, total = len(self._inversions), self._n_inversions
        if shown:
            share = f" ({shown:,} of {total:,} in view)" if shown < total else ""
            return f"◇ is an inversion: lower than a branch it joins{share}."
        return f"The wedges hide {counted(total, 'inversion')}." if total else ""

    def _is_undone(self, node: int) -> bool:
        return bool(self.cut and node >= self.tree.n_leaves and self.cut.is_undone[node - self.tree.n_leaves])

    def _point(self, node: int, floor: float) -> tuple[float, float]:
        fusion = node - self.tree.n_leaves
        return self._places[node], max(floor, self.tree.layout.heights[fusion] if fusion >= 0 else 0)

    def _wedge(self, tip: int, width: float, floor: float) -> Array:
        place, height = self._point(tip, floor)
        return np.array([(place - width / 2, floor), (place, height), (place + width / 2, floor)])

    def _fusion(self, fusion: int, floor: float) -> list[tuple[_Segment, str]]:
        """The bar of a fusion, and a stem to it from each of the two nodes that it joins."""
        node = self.tree.n_leaves + fusion
        height, colour = self._point(node, floor)[1], self.colour(node)
        children = self.tree.layout.children[fusion]
        parts = [([(self._places[child], height) for child in children], colour)]
        for child in children:
            place, foot = self._point(child, floor)
            own, change = self.colour(child), height
            # A cluster's colour runs up its stem to the cut, so that a cluster of one leaf shows it too.
            if self._groups is None and own != colour and self.line is not None and foot < self.line < height:
                change = self.line
                parts.append(([(place, change), (place, height)], colour))
            parts.append(([(place, foot), (place, change)], own))
        return parts


def _prevailing_colour(groups: Array) -> str:
    middle = np.partition(groups, len(groups) // 2)[len(groups) // 2]  # Any group with over half the rows holds it.
    return colours_of([int(middle)])[0] if np.mean(groups == middle) >= PREVAILING else NEUTRAL


def _top_fusions(tree: Tree, cut: Cut | None, count: int) -> Array:
    """The last fusions. Undone ones go first, so that no wedge hides the cut while there is room to show it."""
    is_undone = cut.is_undone if cut else np.zeros(tree.n_leaves - 1, bool)
    return np.sort(np.append(np.flatnonzero(~is_undone)[-count:], np.flatnonzero(is_undone)[-count:])[-count:])
