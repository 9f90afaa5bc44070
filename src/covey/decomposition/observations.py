"""Predictors with their target, in memory or in a stream, and their folds."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from numbers import Integral
from typing import Any, NamedTuple, Protocol, final

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.model_selection import KFold, check_cv
from sklearn.utils.validation import column_or_1d

from covey.blocks import Stream, streamed
from covey.blocks.pieces import Part, Piece
from covey.blocks.streamed_blocks import weighted
from covey.compute.pool import reduce_in_order, thread_count
from covey.compute.rows import Array
from covey.decomposition.dense import DenseTable
from covey.decomposition.inputs import dense_table, table_of_part
from covey.decomposition.streamed import StreamedTable
from covey.decomposition.table import Table
from covey.errors import InputError, RowsError
from covey.tables.arrays import NO_WEIGHT, as_matrix
from covey.text import counted

_CELLS_AT_ONCE = 2**19
_TARGETS_KEPT = 32  # of each part, to see whether they are sorted


class Some(NamedTuple):
    """Few enough rows to copy."""

    matrix: Array
    weights: Array
    target: Array


class Observations(Protocol):
    @property
    def table(self) -> Table: ...

    def reduce[Result](
        self, summarise: Callable[[Some], Result], merge: Callable[[Result, Result], Result]
    ) -> Result: ...


class Fold(NamedTuple):
    train: Observations
    test: Observations | None
    others: Observations | None  # all but the training rows, if that is the quicker way to their moments


@final
@dataclass(frozen=True)
class HeldObservations:
    whole: DenseTable
    weights: Array
    target: Array
    rows: Array | None = None  # may repeat

    @cached_property
    def table(self) -> DenseTable:
        if self.rows is None:
            return self.whole
        return self.whole.with_rows(
            self.whole.matrix, self.weights * np.bincount(self.rows, minlength=len(self.target))
        )

    def reduce[Result](self, summarise: Callable[[Some], Result], merge: Callable[[Result, Result], Result]) -> Result:
        rows, n_columns = np.arange(len(self.target)) if self.rows is None else self.rows, self.whole.n_columns
        pieces = np.array_split(rows, -(-len(rows) // max(_CELLS_AT_ONCE // n_columns, 4 * n_columns)))

        def of_piece(some: Array) -> Result:
            return summarise(Some(self.whole.matrix[some], self.weights[some], self.target[some]))

        return reduce_in_order(of_piece, pieces, merge, thread_count(self.whole.n_jobs))

    def folds(self, cv: Any, groups: Any) -> Iterator[Fold]:
        for train, test in self._splits(cv, groups):
            counts = np.bincount(train, minlength=len(self.target))
            others = np.flatnonzero(counts == 0)
            is_quicker = counts.max() == 1 and 0 < len(others) <= len(train)
            yield Fold(
                replace(self, rows=train),
                replace(self, rows=test) if len(test) else None,
                replace(self, rows=others) if is_quicker else None,
            )

    def _splits(self, cv: Any, groups: Any) -> Iterator[tuple[Array, Array]]:
        rows = np.arange(len(self.target))
        try:
            if isinstance(cv, Integral):
                if groups is not None:
                    raise InputError("A number of folds would split the groups; pass cv=GroupKFold(...) with them.")
                rows = rows[self.weights > 0]
                splits = KFold(min(int(cv), len(rows))).split(rows)
            else:
                splits = check_cv(cv).split(self.whole.matrix, self.target, groups)
            for train, test in splits:
                yield rows[train], rows[test]
        except (ValueError, IndexError, TypeError) as error:
            raise InputError(f"Cannot split the rows by cv={cv!r:.60}: {error}") from None


@dataclass(frozen=True)
class _Choice:
    """The rows inside or outside a range, in the order of those that have weight."""

    specimen: DenseTable
    ranks: dict[int, int]  # the rows with weight before each part, by its first row
    span: range
    is_inside: bool

    def __call__(self, part: Part) -> DenseTable:
        table = table_of_part(self.specimen, part)
        first = self.ranks[part.span.start]
        if self.span.start <= first and first + table.n_counted <= self.span.stop and self.is_inside:
            return table
        weights = np.ones(table.n_rows) if table.weights is None else table.weights
        ranks = first - 1 + np.cumsum(weights > 0)
        is_chosen = ((self.span.start <= ranks) & (ranks < self.span.stop)) == self.is_inside
        return table.with_rows(table.matrix, weights * is_chosen)


@final
@dataclass(frozen=True)
class StreamedObservations:
    stream: Stream
    choice: _Choice
    n_counted: int  # of all the rows
    target: Array  # a few of its values, in order

    @classmethod
    def of(cls, stream: Stream, n_jobs: int | None) -> StreamedObservations:
        """In one pass, which checks the cells."""
        specimen = dense_table(stream.specimen, None, n_jobs)

        def look(part: Part) -> list[tuple[int, int, Array]]:
            table, target = table_of_part(specimen, part), as_target(part.target, len(part.cells))
            table.blocks().require_finite_cells()
            return [(part.span.start, table.n_counted, target[:: 1 + len(target) // _TARGETS_KEPT].copy())]

        starts, counts, targets = zip(*stream.reduce(look, operator.iadd), strict=True)
        if not (n_counted := sum(counts)):
            raise InputError(NO_WEIGHT)
        ranks = dict(zip(starts, accumulate(counts, initial=0), strict=False))
        return cls(stream, _Choice(specimen, ranks, range(n_counted), True), n_counted, np.concatenate(targets))

    @cached_property
    def table(self) -> StreamedTable:
        n_inside = len(self.choice.span)
        count = n_inside if self.choice.is_inside else self.n_counted - n_inside
        return StreamedTable(self.stream, self.choice.specimen, self.choice, count, self._pieces())

    def reduce[Result](self, summarise: Callable[[Some], Result], merge: Callable[[Result, Result], Result]) -> Result:
        choice = self.choice

        def of_part(part: Part) -> Result | None:
            table = choice(part)
            weights = np.ones(table.n_rows) if table.weights is None else table.weights
            rows = None if table.n_counted == table.n_rows else np.flatnonzero(weights)
            held = HeldObservations(table, weights, as_target(part.target, table.n_rows), rows)
            return held.reduce(summarise, merge) if table.n_counted else None

        return self.stream.reduce(of_part, merge, self._pieces())

    def folds(self, cv: Any, groups: Any) -> Iterator[Fold]:
        """Those of scikit-learn's `KFold`."""
        if not isinstance(cv, Integral) or int(cv) < 2 or groups is not None:
            raise InputError(
                f"With a scan or a Dask collection, cv must be a number of folds from 2 up, not {cv!r:.60}."
            )
        count = min(int(cv), self.n_counted)
        length, n_longer = divmod(self.n_counted, count)
        for low, high in pairwise(number * length + min(number, n_longer) for number in range(count + 1)):
            test, train = (
                replace(self, choice=replace(self.choice, span=range(low, high), is_inside=is_inside))
                for is_inside in (True, False)
            )
            yield Fold(train, test, test)

    def _pieces(self) -> list[Piece] | None:
        if not self.choice.is_inside:
            return None
        pieces, span = [piece for piece in self.stream.pieces if piece.n_rows], self.choice.span
        ends = pairwise([*(self.choice.ranks[piece.start] for piece in pieces), self.n_counted])
        return [piece for piece, (low, high) in zip(pieces, ends, strict=True) if low < span.stop and high > span.start]


def observations_of(X: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> HeldObservations | StreamedObservations:
    if y is None:
        raise InputError("PCR requires y to be passed, but the target y is None.")
    if isinstance(stream := streamed(X), Stream):
        return StreamedObservations.of(weighted(stream, sample_weight).with_field("target", y, "The target"), n_jobs)
    table = dense_table(X, sample_weight, n_jobs)
    target = as_target(y, table.n_rows)
    table.columns()  # for its check of the cells, while their rows can still be named
    return HeldObservations(table, np.ones(table.n_rows) if table.weights is None else table.weights, target)


def as_target(y: Any, n_rows: int) -> Array:
    name = getattr(y, "name", None)
    what = f"The target {name!r}" if name else "The target"
    y = np.where(y.mask, np.nan, y.data) if isinstance(y, np.ma.MaskedArray) else y
    try:
        column = y.to_frame() if nw.dependencies.is_into_series(y) else column_or_1d(y, dtype=None, warn=True)[:, None]
        values = as_matrix(column)[0][:, 0].astype(np.float64)
    except (ValueError, TypeError) as error:
        raise InputError(f"{what} must be one column of numbers. {error}") from None
    if len(values) != n_rows:
        raise InputError(f"{what} has {counted(len(values), 'value')}, but X has {counted(n_rows, 'row')}.")
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        problem, what = "missing (NaN)" if np.isnan(values[bad[0]]) else "infinite", what.replace("{", "{{")
        raise RowsError(
            f"{what.replace('}', '}}')} is {problem} in {{}}; drop the rows that have no target.", [int(bad[0])]
        )
    return values
