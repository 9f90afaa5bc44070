"""From a table and the options of `covey tree` to the things that it clusters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from covey.cli.options import count_or_share
from covey.compute.rows import Array
from covey.decomposition import PCA
from covey.decomposition.notes import notes_on_units
from covey.decomposition.standardising import standardise
from covey.errors import InputError
from covey.hierarchy.precomputed import looks_precomputed
from covey.tables.selection import Selection, select_mixed, select_numbers
from covey.tables.square import read_square
from covey.text import counted, distinct


@dataclass(frozen=True)
class TreeInput:
    chosen: Selection
    X: Any  # one line for each leaf
    cells: Array | None  # the table that a heat map shows
    by_column: bool = False
    is_square: bool = False

    @property
    def noun(self) -> str:
        return "column" if self.by_column else "row"

    @cached_property
    def names(self) -> list[str]:
        if self.by_column or self.is_square:
            return self.chosen.cells.columns
        return self.chosen.row_labels()


def tree_input(
    frame: pl.DataFrame, choice: dict[str, Any], metric: str, *, scale: bool, components: float | None, by_column: bool
) -> TreeInput:
    if metric == "gower":
        chosen = select_mixed(frame, **choice)
        return TreeInput(chosen, chosen.cells, None)
    if metric == "precomputed":
        return _dissimilarities(frame, choice)
    chosen = select_numbers(frame, **choice)
    cells = chosen.cells.to_numpy(order="c")
    if looks_precomputed(cells):
        raise InputError("The table is square and symmetric with zeros on its diagonal; pass --metric precomputed.")
    if scale:
        cells = standardise(cells, chosen.weights)[0]
    elif not (by_column and "correlation" in metric):
        with np.errstate(over="ignore", invalid="ignore"):  # such values are refused later
            chosen.notes.extend(notes_on_units(np.nan_to_num(cells.var(axis=0), posinf=0), chosen.cells.columns))
    if components is None:
        return TreeInput(chosen, cells.T if by_column else cells, cells, by_column)
    pca = PCA(count_or_share(components)).fit(cells, sample_weight=chosen.weights)
    kept, share = counted(pca.n_components_, "principal component"), pca.explained_variance_ratio_.sum()
    chosen.notes.append(f"Clustered on the scores of {kept}, with {share:.1%} of the variance.")
    return TreeInput(chosen, pca.transform(cells), cells)


def _dissimilarities(frame: pl.DataFrame, choice: dict[str, Any]) -> TreeInput:
    matrix, names = read_square(frame, choice["use"], choice["ignore"])
    if len(names) < 2:
        raise InputError("A table of dissimilarities must compare at least 2 things.")
    cells = pl.DataFrame(matrix, distinct(names), orient="row")
    chosen = Selection(pl.DataFrame({"name": names}), cells, None, np.arange(len(names)), [])
    return TreeInput(chosen, matrix, matrix, is_square=True)
