"""The tree of `covey tree`, built and cut."""

import warnings
from dataclasses import dataclass
from typing import Any

from covey.cli.tree_input import TreeInput
from covey.errors import InputError, RowsError
from covey.hierarchy import AgglomerativeClustering, DivisiveClustering
from covey.text import counted

MOST_FOR_EXTRAS = 20_000  # leaves; beyond, a pass over all pairs may take longer than the tree that was asked for


@dataclass(frozen=True)
class TreeResult:
    leaves: TreeInput
    model: AgglomerativeClustering | DivisiveClustering
    cut: dict[str, Any]  # as `Tree.cut` takes it; empty for none
    cophenetic_correlation: float


def grow(
    leaves: TreeInput, model: AgglomerativeClustering | DivisiveClustering, n_clusters: int | None, height: float | None
) -> TreeResult:
    if len(leaves.X) < max(2, n_clusters or 0):
        wanted = counted(n_clusters, "cluster") if n_clusters and n_clusters > 1 else "a tree"
        raise InputError(f"Cannot make {wanted} from only {counted(len(leaves.X), leaves.noun)}.")
    try:
        model.fit(leaves.X, **({} if leaves.chosen.weights is None else {"sample_weight": leaves.chosen.weights}))
    except RowsError as error:
        is_named = leaves.by_column or leaves.is_square or leaves.chosen.row_names()
        names = [repr(leaves.names[row]) if is_named else leaves.names[row] for row in error.rows]
        raise InputError(error.naming(leaves.noun, names)) from None
    tree, cut = model.tree_, {}
    if n_clusters is not None or height is not None:
        cut = {"n_clusters": n_clusters, "height": height}
        with warnings.catch_warnings(action="ignore"):  # the summary has the same note
            model = model.recut(len(tree.cut_nodes(n_clusters, height=height)))
    has_pairs = tree.n_leaves <= MOST_FOR_EXTRAS and not tree.is_approximate
    correlation = tree.cophenetic_correlation(leaves.X) if has_pairs else float("nan")
    return TreeResult(leaves, model, cut, correlation)
