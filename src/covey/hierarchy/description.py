"""A tree and its cut as labelled tables, with notes on what to watch out for."""

import numpy as np

from covey.hierarchy.tree import Tree
from covey.summary import LabelledTable, Summary
from covey.text import counted, format_number

MICRO_CLUSTER = "micro-cluster"
APPROXIMATE = "Approximate: the rows were first compressed to micro-clusters, which no cut can divide."
_TOP_FUSIONS = 10
_STRAGGLERS = 0.01  # a side with at most this share of the rows, or with one row, is stragglers


def describe(tree: Tree, n_clusters: int, title: str, *, is_single: bool, noun: str) -> Summary:
    """The tables "clusters" and "fusions". `noun` is what a leaf is."""
    result = "a tree" if n_clusters == 1 else counted(n_clusters, "cluster")
    title, noun = (f"{title}, approximate", MICRO_CLUSTER) if tree.is_approximate else (title, noun)
    headline = f"{title}: {result} of {counted(tree.n_leaves, noun)}."
    tables = {"clusters": _clusters(tree, n_clusters), "fusions": _last_fusions(tree)}
    notes = [tie_note(tree, n_clusters, noun), _inversion_note(tree), _trailing_note(tree, n_clusters, is_single, noun)]
    notes.append(_weight_note(tree))
    return Summary(headline, tables, [note for note in notes if note])


def tie_note(tree: Tree, n_clusters: int, noun: str = "row") -> str:
    heights, n_made = tree.heights, tree.n_leaves - n_clusters
    if n_clusters > 1 and heights[n_made] == 0:
        n_distinct = counted(1 + int(np.count_nonzero(tree.layout.peaks)), f"distinct {noun}")
        return (
            f"The table has only {n_distinct}, so some of the {n_clusters:,} clusters part {noun}s that do not differ."
        )
    if n_clusters > 1 and n_made and abs(heights[n_made] - heights[n_made - 1]) <= 1e-12 * heights[n_made]:
        return (
            f"The cut falls between fusions of the same height, {format_number(heights[n_made])}, "
            f"so other cuts into {n_clusters:,} clusters are as good."
        )
    return ""


def _clusters(tree: Tree, n_clusters: int) -> LabelledTable:
    nodes = tree.cut_nodes(n_clusters)
    sizes, heights = (
        np.bincount(tree.cut(n_clusters), tree.weights),
        np.append(np.zeros(tree.n_leaves), tree.heights)[nodes],
    )
    return LabelledTable(
        "Clusters",
        [str(number) for number in range(n_clusters)],
        ["size", "share", "height"],
        np.column_stack([sizes, sizes / sizes.sum(), heights]),
        {"share": ".1%"},
    )


def _last_fusions(tree: Tree) -> LabelledTable:
    last = np.arange(tree.n_leaves - 1)[: -_TOP_FUSIONS - 1 : -1]
    sides = np.sort(tree.layout.counts[tree.layout.children[last]])
    return LabelledTable(
        "Top of the tree",
        [f"{count + 1} to {count} clusters" for count in range(1, len(last) + 1)],
        ["height", "larger side", "smaller side"],
        np.column_stack([tree.heights[last], sides[:, 1], sides[:, 0]]),
        dict.fromkeys(["larger side", "smaller side"], ",.0f"),
    )


def _weight_note(tree: Tree) -> str:
    if tree.is_approximate:
        return f"{APPROXIMATE} A cluster's size counts rows; the sides of a fusion count micro-clusters."
    if tree.weights is None or (tree.weights == 1).all():
        return ""
    idle = "" if tree.weights.all() else " A row of weight 0 joins its nearest row at height 0."
    return f"A cluster's size is its total weight; the sides of a fusion count rows.{idle}"


def _inversion_note(tree: Tree) -> str:
    if not (count := len(tree.inversions)):
        return ""
    return (
        f"The tree has {counted(count, 'inversion')}, where a fusion is lower than a cluster that it joins. "
        "Heights there do not rank the fusions, so cut by count; Ward's and average linkage never invert."
    )


def _trailing_note(tree: Tree, n_clusters: int, is_single: bool, noun: str) -> str:
    """Whether most fusions above the cut only add stragglers. Without a cut, most of any two or more at the top."""
    n_above = min(_TOP_FUSIONS, tree.n_leaves // 2) if n_clusters == 1 else n_clusters - 1
    smaller, larger = np.sort(tree.layout.counts[tree.layout.children[::-1][:n_above]]).T
    adds_few = (smaller <= max(1, _STRAGGLERS * tree.n_leaves)) & (larger >= 4 * smaller)
    counts = np.cumsum(adds_few)
    trails = 2 * counts > np.arange(1, n_above + 1)
    if n_clusters == 1 and len(ends := np.flatnonzero(trails & adds_few & (counts > 1))):
        n_above = int(ends[-1]) + 1
    elif n_clusters == 1 or not trails[-1]:
        return ""
    count = int(counts[n_above - 1])
    which = f"{count:,} of the last {n_above:,} fusions" if count < n_above else f"the last {n_above:,} fusions"
    which = "the last fusion" if n_above == 1 else which
    stragglers = f"one {noun}" if _STRAGGLERS * tree.n_leaves < 2 else f"a few {noun}s"
    finding = f"{which} only add{'s' * (count == 1)} {stragglers} to a large cluster."
    if is_single:
        return f"Single linkage trails: {finding} Average, complete and Ward's linkage give more even clusters."
    return f"The top of the tree sets outliers apart, not groups: {finding}"
