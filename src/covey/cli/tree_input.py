"""From a table and the options of `covey tree` to the things that it clusters."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from covey.compute.rows import Array
from covey.decomposition import PCA
from covey.decomposition.notes import notes_on_units
from covey.decomposition.standardising import standardise
from covey.errors import InputError
from covey.tables.frames import as_floats, holds_numbers
from covey.tables.selection import Selection, select_mixed, select_numbers
from covey.text import counted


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
        if self.by_column or (self.is_square and not self.chosen.row_names()):
            return self.chosen.numbers.columns
        return self.chosen.row_labels()


def tree_input(
    frame: pl.DataFrame, choice: dict[str, Any], metric: str, *, scale: bool, components: float | None, by_column: bool
) -> TreeInput:
    if metric == "gower":
        chosen = select_mixed(frame, **choice)
        return TreeInput(chosen, chosen.numbers, None)
    if metric == "precomputed":
        return _dissimilarities(frame, choice)
    chosen = select_numbers(frame, **choice)
    cells = chosen.numbers.to_numpy(order="c")
    if scale:
        cells = standardise(cells, chosen.weights)[0]
    elif not (by_column and "correlation" in metric):
        with np.errstate(over="ignore", invalid="ignore"):  # such values are refused later
            chosen.notes.extend(notes_on_units(np.nan_to_num(cells.var(axis=0), posinf=0), chosen.numbers.columns))
    if components is None:
        return TreeInput(chosen, cells.T if by_column else cells, cells, by_column)
    pca = PCA(int(components) if components.is_integer() else components).fit(cells, sample_weight=chosen.weights)
    kept, share = counted(pca.n_components_, "principal component"), pca.explained_variance_ratio_.sum()
    chosen.notes.append(f"Clustered on the scores of {kept}, with {share:.1%} of the variance.")
    return TreeInput(chosen, pca.transform(cells), cells)


def _dissimilarities(frame: pl.DataFrame, choice: dict[str, Any]) -> TreeInput:
    """A square table, or one triangle of it with the diagonal, as books print it."""
    filled = pl.DataFrame([column.fill_null(0) if holds_numbers(column) else column for column in frame])
    chosen = select_numbers(filled, **choice)
    names = chosen.numbers.columns
    if len(names) != frame.height:
        raise InputError(
            f"A table of dissimilarities has a column of numbers for each row, and this one has {len(names):,} for "
            f"{counted(frame.height, 'row')}; leave others out with --ignore."
        )
    matrix = np.array([as_floats(frame.get_column(name)) for name in names]).T
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    return TreeInput(dataclasses.replace(chosen, table=frame, notes=[]), matrix, matrix, is_square=True)
