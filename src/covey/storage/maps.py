"""The records of CA, MCA and FAMD."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from covey.compute.memory import require_room
from covey.decomposition.ca import CA
from covey.decomposition.coding import Coding
from covey.decomposition.mixed import MixedAnalysis
from covey.storage.axes import Axes
from covey.storage.estimators import SavedEstimator
from covey.storage.fields import Amount, Count, Floats, Names, require


@dataclass(frozen=True)
class SavedCA(SavedEstimator):
    axes: Axes
    is_column_used: Annotated[list[bool], "columns"]
    total_count: Amount
    are_counts_whole: bool
    row_names_: Annotated[Names, "rows", len]
    row_masses_: Annotated[Floats, "rows"]
    row_coordinates_: Annotated[Floats, "rows", "components"]
    row_contributions_: Annotated[Floats, "rows", "components"]
    row_cos2_: Annotated[Floats, "rows", "components"]
    empty_rows_: Names
    empty_columns_: Names
    total_rows_: Names
    total_columns_: Names
    notes_on_cells: list[str]

    @classmethod
    def _state(cls, model: CA) -> dict[str, Any]:
        return {
            "axes": Axes.of(model._columns, model.components_, model._known_variances),
            "is_column_used": model._is_kept.tolist(),
            "total_count": model._total,
            "are_counts_whole": model._are_whole,
            "notes_on_cells": model._doubts,
        }

    def _restore_state(self, model: CA) -> None:
        result = self.axes.restore(sum(self.is_column_used))
        model._publish(result, np.array(self.is_column_used), self.total_count, len(self.row_names_))
        model._are_whole, model._doubts = self.are_counts_whole, self.notes_on_cells


@dataclass(frozen=True)
class _Numbers:
    mean: float
    n_missing: int


_Levels = Annotated[list[str | None], lambda levels: len(set(levels)) == len(levels) > 1]


@dataclass(frozen=True)
class SavedMixed(SavedEstimator):
    columns: Annotated[list[_Numbers | _Levels | None], "columns"]  # None for a column with one level
    axes: Axes
    n_samples_: Count
    category_cos2_: Annotated[Floats, "categories", "components"]

    @classmethod
    def _state(cls, model: MixedAnalysis) -> dict[str, Any]:
        coding, names = model._coding, model._column_names()
        means = zip(coding.numeric, coding.means, strict=True)
        columns = coding.levels | {place: _Numbers(mean, model._n_missing[names[place]]) for place, mean in means}
        return {
            "columns": [columns.get(place) for place in range(len(names))],
            "axes": Axes.of(model._columns, model.components_, model._known_variances),
        }

    def _restore_state(self, model: MixedAnalysis) -> None:
        numbers = {place: column for place, column in enumerate(self.columns) if isinstance(column, _Numbers)}
        levels = {place: column for place, column in enumerate(self.columns) if isinstance(column, list)}
        coding = Coding(list(numbers), np.array([column.mean for column in numbers.values()], np.float64), levels)
        result, names = self.axes.restore(coding.firsts[-1]), model._column_names()
        require(model._unit(coding), "it has no categories")
        require(len(self.category_cos2_) == sum(map(len, levels.values())), "its categories are not its levels")
        require_room(3 * len(names) * len(result.axes), "The columns' contributions")
        model._publish(result, coding)
        model._n_missing = {names[place]: column.n_missing for place, column in numbers.items()}
