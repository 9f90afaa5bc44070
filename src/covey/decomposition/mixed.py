"""Behind MCA and FAMD: one analysis of numbers and indicators, in which the two differ by a scale."""

from abc import abstractmethod
from functools import partial
from typing import Any, Self

import numpy as np

from covey.blocks import Stream, streamed
from covey.blocks.pieces import Part
from covey.blocks.streamed_blocks import weighted, weights_of
from covey.compute.rows import Array
from covey.decomposition import notes
from covey.decomposition.centring import Columns
from covey.decomposition.coding import Coding, MixedCells
from covey.decomposition.correspondence import Correspondence
from covey.decomposition.inputs import require_two_rows, wanted_components
from covey.decomposition.inventory import Inventory
from covey.decomposition.solvers import Decomposition, Request
from covey.decomposition.sparse import SparseTable
from covey.decomposition.standardising import deviations
from covey.decomposition.streamed import StreamedTable
from covey.decomposition.table import Table
from covey.errors import InputError, TooLargeError
from covey.summary import LabelledTable
from covey.tables.arrays import NO_WEIGHT, as_weights
from covey.tables.categories import level_name
from covey.text import counted, distinct, quoted

_MOST_FOR_ALL = 5000  # dimensions; all of more would take minutes, and mostly come from a column of identifiers
_RARE = 0.02
_NOTHING_VARIES = "Every column is the same in every row, so there is nothing to analyse."


class MixedAnalysis(Correspondence):
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the dimensions of `X`. `sample_weight` counts each row that many times, and `y` is ignored."""
        self._fit(X, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:  # type: ignore[override]
        """`fit` with `X`, `y` and `sample_weight`, and return the coordinates of the same rows."""
        cells, table = self._fit(X, sample_weight)
        if isinstance(cells, Stream):
            return self.transform(cells)
        return self._scores(table if sample_weight is None else self._coded(cells))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    @abstractmethod
    def _cells(self, X: Any) -> MixedCells: ...

    @abstractmethod
    def _unit(self, coding: Coding) -> int:
        """What the inertia is divided by."""

    @abstractmethod
    def _category_coordinates(self) -> Array: ...

    @abstractmethod
    def _category_cos2(self, table: Table, result: Decomposition) -> Array: ...

    def _check(self, cells: MixedCells) -> None:
        """Refuse columns that the method does not take."""

    def _fit(self, X: Any, sample_weight: Any) -> tuple[MixedCells | Stream, Table]:
        """The rows, without a column of weights, and their table."""
        if isinstance(stream := streamed(X), Stream):
            stream, reader = weighted(stream, sample_weight), type(self)(n_jobs=self.n_jobs)
            cells, inventory = self._cells(stream.specimen), stream.reduce(reader._inventory_of, Inventory.merged)
        else:
            self._check(cells := self._cells(X))
            inventory = Inventory.of(cells, weights := as_weights(sample_weight, cells.n_rows))
        if not inventory.n_counted:
            raise InputError(NO_WEIGHT)
        require_two_rows(type(self).__name__, inventory.n_counted)
        coding = inventory.coding()
        request = self._request(cells, coding, inventory.n_counted)
        rows: MixedCells | Stream
        if isinstance(stream, Stream):
            rows, tabulate = stream.without_fields(), partial(reader._table_of, coding)
            table: Table = StreamedTable(stream, coding.without_rows(self.n_jobs), tabulate, inventory.n_counted)
        else:
            rows, table = cells, coding.table(cells, weights, self.n_jobs)
        result = self._decompose(table, request)
        if not result.columns.spreads.any():
            raise InputError(_NOTHING_VARIES)
        self._check_columns(X, cells, reset=True)

        self._publish(result, coding)
        self.n_samples_, self.category_cos2_ = inventory.n_counted, self._category_cos2(table, result)
        names = self._column_names()
        self._n_missing = {names[place]: inventory.columns[place].n_missing for place in coding.numeric}
        return rows, table

    def _inventory_of(self, part: Part) -> Inventory:
        self._check(cells := self._cells(part.cells))
        return Inventory.of(cells, weights_of(part))

    def _table_of(self, coding: Coding, part: Part) -> SparseTable:
        return coding.table(self._cells(part.cells), weights_of(part), self.n_jobs)

    def _publish(self, result: Decomposition, coding: Coding) -> None:
        """The attributes that need no cells."""
        self._keep(result)
        self._coding, names = coding, self._column_names()
        self.categories_ = [(names[place], level) for place, levels in coding.levels.items() for level in levels]
        self.category_names_ = np.array(distinct([level_name(*key) for key in self.categories_]), dtype=object)
        self._indicators = slice(len(coding.numeric), None)
        self._shares = result.columns.mean.value[self._indicators]
        self.category_masses_ = self._shares / max(len(coding.levels), 1)
        self.category_contributions_ = (contributions := self._contributions())[self._indicators]
        self.category_coordinates_ = self._category_coordinates()

        # A column's part of a dimension is that of its indicators together.
        places, firsts = [*coding.numeric, *coding.levels], [*range(len(coding.numeric)), *coding.firsts[:-1]]
        self.column_contributions_, spreads = np.zeros((len(names), self.n_components_)), np.zeros(len(names))
        self.column_contributions_[places] = np.add.reduceat(contributions, firsts)
        spreads[places] = np.add.reduceat(result.columns.spreads, firsts)
        self.column_eta2_ = self.column_contributions_ * self.eigenvalues_ * (self._unit(coding) / 100)
        self.constant_columns_ = np.array(names, dtype=object)[spreads == 0]

    def _request(self, cells: MixedCells, coding: Coding, n_rows: int) -> Request:
        n_numeric, n_coded, unit = len(coding.numeric), coding.firsts[-1], self._unit(coding)
        if (rank := min(n_rows - 1, n_coded - len(coding.levels))) == 0:
            raise InputError(_NOTHING_VARIES)
        parts = [counted(n_numeric, "numeric column")] if n_numeric else []
        if coding.levels:
            parts.append(f"{counted(n_coded - n_numeric, 'level')} in {counted(len(coding.levels), 'column')}")
        size = counted(n_rows, "row") if rank == n_rows - 1 else " and ".join(parts)
        wanted = wanted_components(self.n_components, rank, size)
        if (wanted if isinstance(wanted, int) else rank) > _MOST_FOR_ALL and coding.levels:
            place, levels = max(coding.levels.items(), key=lambda item: len(item[1]))
            raise TooLargeError(
                f"The table has {rank:,} dimensions, and at most {_MOST_FOR_ALL:,} can be kept: ask for a few, or "
                f"leave out {cells.columns[place].name!r}, which has {len(levels):,} levels."
            )

        def scaling(columns: Columns) -> tuple[float, Array]:
            variances = np.append(columns.squares[:n_numeric] / columns.mean.weight, columns.mean.value[n_numeric:])
            return columns.mean.weight, deviations(variances * unit)

        return Request(scaling, wanted, rank)

    def _rows(self, X: Any) -> Table:
        cells = self._cells(X)
        self._check_columns(X, cells, reset=False)
        return self._coded(cells)

    def _coded(self, cells: MixedCells) -> SparseTable:
        return self._coding.table(cells, None, self.n_jobs)

    def _column_table(self, measure: str) -> LabelledTable:
        return notes.points_table(
            "Columns", measure, self._column_names(), self._names(), self.column_eta2_, self.column_contributions_
        )

    def _notes(self) -> list[str]:
        remarks = notes.notes_on_constants(self.constant_columns_.tolist())
        if gappy := [name for name, count in self._n_missing.items() if count]:
            cells = counted(sum(self._n_missing.values()), "missing number")
            remarks.append(f"Given the mean of their column: {cells}, in {quoted(gappy)}.")
        if gappy := [column for column, level in self.categories_ if level is None]:
            remarks.append(f"Missing cells form a level of their own in {quoted(gappy)}.")
        names, levels = self._column_names(), self._coding.levels
        if many := [names[place] for place in levels if len(levels[place]) > max(20, self.n_samples_ / 2)]:
            remarks.append(f"Nearly every row has a level of its own in {quoted(many)}. Leave identifiers out.")
        parts = self.category_contributions_[:, :2] * (self._shares < _RARE)[:, None]
        if parts.sum(axis=0).max(initial=0) > 10:
            heaviest = np.argsort(-parts.max(axis=1))[: np.count_nonzero(parts.max(axis=1) > 2) or 3]
            rare = quoted(self.category_names_[heaviest].tolist())
            remarks.append(f"Rare levels weigh on the first two dimensions, above all {rare}. Pool or drop them.")
        return remarks + self._notes_on_ties()
