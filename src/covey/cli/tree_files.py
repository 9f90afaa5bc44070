"""The files that `covey tree` writes."""

from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

import covey
from covey import progress
from covey.cli.output import save_picture
from covey.cli.tree_result import MOST_FOR_EXTRAS, TreeResult
from covey.hierarchy import Tree, linkage
from covey.tables.writing import replacing, write_csv

_LEAVES_PER_INCH = 7.5


def write_tree(
    result: TreeResult, rows: Path | None, dendrogram: Path | None, heatmap: Path | None, newick: Path | None, most: int
) -> None:
    """`most` is the number of leaves that the dendrogram may have."""
    leaves, tree, labels = result.leaves, result.model.tree_, result.model.labels_
    names = None if tree.is_approximate or not (dendrogram or newick) else leaves.names
    if dendrogram:
        draw = partial(covey.plots.dendrogram, tree, names=names, max_leaves=most, noun=leaves.noun, **result.cut)
        save_picture(draw, dendrogram, width=max(8, min(most, tree.n_leaves) / _LEAVES_PER_INCH))
    if heatmap:
        save_picture(partial(_draw_heatmap, result), heatmap)
    if newick:
        with replacing(newick) as temporary:
            temporary.write_text(tree.newick(names) + "\n", "utf-8")
    if rows and leaves.by_column:
        write_csv(pl.DataFrame({"column": leaves.names, "cluster": labels}), rows)
    elif rows:
        write_csv(leaves.chosen.table_with({"cluster": labels}), rows)


def _draw_heatmap(result: TreeResult, ax: Any) -> None:
    leaves, tree, cells = result.leaves, result.model.tree_, result.leaves.cells
    assert cells is not None
    other_side, other_tree = cells if leaves.by_column else cells.T, tree if leaves.is_square else None
    if not leaves.is_square and 2 <= len(other_side) <= MOST_FOR_EXTRAS:
        with progress.stage("ordering the heat map"):
            other_tree = Tree(linkage(other_side, "ward"))
    frame = pl.DataFrame(cells, leaves.chosen.cells.columns, orient="row")
    draw = partial(covey.plots.clustered_heatmap, X=frame, ax=ax)
    if leaves.by_column:
        draw(other_tree, column_tree=result.model if result.cut else tree, names=leaves.chosen.row_labels())
    else:
        draw(tree, column_tree=other_tree, names=leaves.names, **result.cut)
