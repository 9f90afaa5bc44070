"""What `covey tree` computes, writes and prints."""

import dataclasses
import math
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from scipy.spatial.distance import squareform

import covey
from covey.cli.output import print_json, print_summary, save_picture
from covey.cli.tree_input import TreeInput
from covey.errors import InputError, RowsError
from covey.hierarchy import AgglomerativeClustering, DivisiveClustering, Tree, dissimilarities, linkage
from covey.hierarchy.linkages import LINKAGES
from covey.report.steps import MOST_IN_A_MATRIX, fusion_steps, split_steps
from covey.tables.writing import replacing, write_csv
from covey.text import counted

_MOST_FOR_EXTRAS = 20_000  # leaves; beyond, a pass over all pairs may take longer than the tree that was asked for
_MOST_LISTED = 100


class TreeResult:
    def __init__(
        self,
        leaves: TreeInput,
        model: AgglomerativeClustering | DivisiveClustering,
        n_clusters: int | None,
        height: float | None,
    ) -> None:
        if len(leaves.X) < max(2, n_clusters or 0):
            wanted = counted(n_clusters, "cluster") if n_clusters and n_clusters > 1 else "a tree"
            raise InputError(f"Cannot make {wanted} from only {counted(len(leaves.X), leaves.noun)}.")
        self._leaves = leaves
        self._cut: dict[str, Any] = {"n_clusters": n_clusters, "height": height}
        self._is_cut = n_clusters is not None or height is not None
        try:
            model.fit(leaves.X, **({} if leaves.chosen.weights is None else {"sample_weight": leaves.chosen.weights}))
        except RowsError as error:
            is_named = leaves.by_column or leaves.is_square or leaves.chosen.row_names()
            names = [repr(leaves.names[row]) if is_named else leaves.names[row] for row in error.rows]
            raise InputError(error.naming(leaves.noun, names)) from None
        with warnings.catch_warnings(action="ignore"):  # the summary has the same note
            self._model = model.recut(len(model.tree_.cut_nodes(**self._cut))) if self._is_cut else model
        self._tree = model.tree_
        self._correlation = math.nan
        if self._tree.n_leaves <= _MOST_FOR_EXTRAS:
            self._correlation = self._tree.cophenetic_correlation(leaves.X, model.metric)

    def write(self, rows: Path | None, dendrogram: Path | None, heatmap: Path | None, newick: Path | None) -> None:
        leaves, labels = self._leaves, self._model.labels_
        if dendrogram:
            draw = partial(covey.plots.dendrogram, self._tree, names=leaves.names, noun=leaves.noun, **self._cut)
            save_picture(draw, dendrogram)
        if heatmap:
            save_picture(self._draw_heatmap, heatmap)
        if newick:
            with replacing(newick) as temporary:
                temporary.write_text(self._tree.newick(leaves.names) + "\n", "utf-8")
        if rows and leaves.by_column:
            write_csv(pl.DataFrame({"column": leaves.names, "cluster": labels}), rows)
        elif rows:
            write_csv(leaves.chosen.table_with({"cluster": labels}), rows)

    def show(self, *, as_json: bool, with_steps: bool) -> None:
        leaves, model, tree = self._leaves, self._model, self._tree
        summary = model.summary(noun=leaves.noun)
        coefficient = {"divisive_coefficient": tree.coefficient} if isinstance(model, DivisiveClustering) else {}
        if as_json:
            labels = model.labels_ if leaves.by_column else leaves.chosen.spread(model.labels_).to_list()
            print_json(
                leaves.chosen,
                summary,
                model,
                (),
                linkage_matrix=tree.linkage_matrix,
                leaf_order=tree.leaf_order,
                inversions=tree.inversions,
                cophenetic_correlation=None if math.isnan(self._correlation) else self._correlation,
                **coefficient,
                n_clusters=model.n_clusters_ if self._is_cut else None,
                labels=labels if self._is_cut else None,
            )
            return
        if with_steps:
            print("\n".join(self._steps()).strip(), end="\n\n")
        figures = {
            "Cophenetic correlation": self._correlation,
            "Divisive coefficient": coefficient.get("divisive_coefficient", math.nan),
        }
        sentences = [f"{name} {value:.4f}." for name, value in figures.items() if not math.isnan(value)]
        tables = {key: table for key, table in summary.tables.items() if self._is_cut or key != "clusters"}
        summary = dataclasses.replace(summary, headline=" ".join([summary.headline, *sentences]), tables=tables)
        print_summary(leaves.chosen, summary, self._members())

    def _members(self) -> list[str]:
        if not self._is_cut or self._tree.n_leaves > _MOST_LISTED:
            return []
        members: list[list[str]] = [[] for _ in range(self._model.n_clusters_)]
        for name, label in zip(self._leaves.names, self._model.labels_, strict=True):
            members[label].append(name)
        return [f"Cluster {number}: {', '.join(names)}" for number, names in enumerate(members)]

    def _steps(self) -> Iterator[str]:
        leaves, model, matrix = self._leaves, self._model, None
        weights = leaves.chosen.weights
        if len(leaves.X) <= MOST_IN_A_MATRIX and (weights is None or weights.all()):
            matrix = squareform(dissimilarities(leaves.X, model.metric))
        if isinstance(model, DivisiveClustering):
            return split_steps(self._tree, leaves.names, matrix)
        return fusion_steps(self._tree, leaves.names, LINKAGES[model.linkage], matrix)

    def _draw_heatmap(self, ax: Any) -> None:
        """The other side of the table is ordered by Ward's linkage."""
        leaves, cells = self._leaves, self._leaves.cells
        assert cells is not None
        other, rows = (
            cells if leaves.by_column else cells.T,
            leaves.chosen.row_labels() if leaves.by_column else leaves.names,
        )
        other_tree = None
        if leaves.is_square:
            other_tree = self._tree
        elif 2 <= len(other) <= _MOST_FOR_EXTRAS:
            other_tree = Tree(linkage(other, "ward"))
        frame = pl.DataFrame(cells, leaves.chosen.numbers.columns, orient="row")
        draw = partial(covey.plots.clustered_heatmap, X=frame, names=rows, ax=ax)
        if leaves.by_column:
            draw(other_tree, column_tree=self._model if self._is_cut else self._tree)
        else:
            draw(self._tree, column_tree=other_tree, **self._cut)
