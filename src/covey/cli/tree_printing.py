"""What `covey tree` prints."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.spatial.distance import squareform

from covey.cli.output import print_json, print_summary
from covey.cli.tree_result import TreeResult
from covey.compute.rows import Array
from covey.hierarchy import DivisiveClustering, dissimilarities
from covey.hierarchy.linkages import LINKAGES
from covey.report.tree_steps import fusion_steps, split_steps
from covey.summary import LabelledTable
from covey.tables.frames import as_floats, holds_numbers

_MOST_LISTED = 100  # leaves, for the members of each cluster to be printed
_MOST_LEVELS = 6  # of one column, the commonest
_MOST_PROFILED = 24  # clusters


def print_tree(result: TreeResult, *, as_json: bool, with_steps: bool) -> None:
    leaves, model, tree = result.leaves, result.model, result.model.tree_
    summary = model.summary(noun=leaves.noun)
    correlation = None if math.isnan(result.cophenetic_correlation) else result.cophenetic_correlation
    figures = {"cophenetic_correlation": correlation}
    if isinstance(model, DivisiveClustering):
        figures["divisive_coefficient"] = model.divisive_coefficient_
    if as_json:
        labels = model.labels_ if leaves.by_column else leaves.chosen.spread(model.labels_).to_list()
        cut = {"n_clusters": model.n_clusters_, "labels": labels}
        whole = {"linkage_matrix": tree.linkage_matrix, "leaf_order": tree.leaf_order, "inversions": tree.inversions}
        print_json(
            leaves.chosen,
            summary,
            model,
            (),
            approximate=tree.is_approximate,
            **whole,
            **figures,
            **(cut if result.cut else dict.fromkeys(cut)),
        )
        return

    if with_steps:
        print("\n".join(_steps(result)).strip(), end="\n\n")
    said = (f"{key.replace('_', ' ').capitalize()} {value:.4f}." for key, value in figures.items() if value is not None)
    tables = dict(summary.tables) if result.cut else {"fusions": summary["fusions"]}
    if result.cut and not (leaves.by_column or leaves.is_square) and model.n_clusters_ <= _MOST_PROFILED:
        tables["means"] = _means(leaves.chosen.cells, model.labels_, leaves.chosen.weights)
    summary = dataclasses.replace(summary, headline=" ".join([summary.headline, *said]), tables=tables)
    print_summary(leaves.chosen, summary, _members(result) if result.cut and len(leaves.X) <= _MOST_LISTED else ())


def _members(result: TreeResult) -> list[str]:
    members: list[list[str]] = [[] for _ in range(result.model.n_clusters_)]
    for name, label in zip(result.leaves.names, result.model.labels_, strict=True):
        members[label].append(name)
    return [f"Cluster {number}: {', '.join(names)}" for number, names in enumerate(members)]


def _means(cells: pl.DataFrame, labels: Array, weights: Array | None) -> LabelledTable:
    """In the table's own units, and over the cells that are not missing. The mean of a level is its share."""
    columns: dict[str, Array] = {}
    for column in cells:
        if holds_numbers(column):
            columns[column.name] = as_floats(column)
        elif not column.dtype.is_temporal():
            texts = column.alias("level").cast(pl.String)
            common = texts.drop_nulls().value_counts().sort("count", "level", descending=[True, False])["level"]
            columns |= {f"{column.name}: {level}": as_floats(texts == level) for level in common[:_MOST_LEVELS]}
    means = np.full((len(columns), labels.max() + 1), np.nan)
    for line, values in zip(means, columns.values(), strict=True):
        counted = ~np.isnan(values) * (1.0 if weights is None else weights)
        totals = np.bincount(labels, counted)
        np.divide(np.bincount(labels, np.nan_to_num(values) * counted), totals, out=line, where=totals > 0)
    title = "Means" if all(map(holds_numbers, cells)) else "Means, and shares of levels"
    return LabelledTable(title, list(columns), [str(number) for number in range(means.shape[1])], means)


def _steps(result: TreeResult) -> Iterator[str]:
    leaves, model = result.leaves, result.model
    matrix = squareform(dissimilarities(leaves.X, model.metric))
    if isinstance(model, DivisiveClustering):
        return split_steps(model.tree_, leaves.names, matrix)
    return fusion_steps(model.tree_, leaves.names, LINKAGES[model.linkage], matrix)
