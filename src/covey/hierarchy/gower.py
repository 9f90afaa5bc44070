"""A mixed table as coordinates for Gower's dissimilarity."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from covey.compute.rows import Array
from covey.errors import InputError, RowsError
from covey.tables.categories import level_texts, refuse_numbers_as_text, warn_of_unseen
from covey.tables.frames import as_mixed_frame

_PATTERNS_AT_ONCE = 256


@dataclass(frozen=True)
class Range:
    low: float
    length: float


@dataclass(frozen=True)
class GowerCoding:
    """Each column's range or levels. A number becomes a share of its range, a level its code, a missing cell NaN.

    A new number beyond the range counts as the end that it has passed.
    """

    columns: list[Range | list[str]]

    @classmethod
    def of(cls, frame: pl.DataFrame, weights: Array | None) -> Self:
        counted = slice(None) if weights is None else weights > 0
        return cls([_range(_numbers(column)[counted]) if _is_measured(column) else _levels(column) for column in frame])

    def coordinates(self, frame: pl.DataFrame) -> Array:
        result = np.empty(frame.shape)
        for number, (column, coding) in enumerate(zip(frame, self.columns, strict=True)):
            if isinstance(coding, Range):
                result[:, number] = np.clip((_numbers(column) - coding.low) / coding.length, 0, 1)
            else:
                result[:, number] = _codes(column, coding)
        return result

    def new_coordinates(self, X: Any, fitted: Array) -> Array:
        coordinates = self.coordinates(as_mixed_frame(X))
        if pair := _first_strangers(coordinates, fitted):
            raise RowsError("Gower cannot compare {} with every fitted row: too many cells are missing.", pair[:1])
        return coordinates


def require_shared_columns(coordinates: Array) -> None:
    if len(empty := np.flatnonzero(np.isnan(coordinates).all(axis=1))):
        raise RowsError("Every cell is missing in {}, so Gower has nothing to compare.", empty.tolist())
    if pair := _first_strangers(coordinates, coordinates):
        raise RowsError("Gower cannot compare {}: no column has a value for both.", sorted(pair))


def _first_strangers(left: Array, right: Array) -> tuple[int, int] | None:
    """A row of each that have no column in common."""
    present = [~np.isnan(side) for side in (left, right)]
    fewest = sum(int(side.sum(axis=1).min()) for side in present)
    if fewest > left.shape[1] or (present[0].all(axis=0) & present[1].all(axis=0)).any():
        return None
    rows, others = (np.sort(np.unique(np.packbits(side, axis=1), axis=0, return_index=True)[1]) for side in present)
    patterns = present[1][others].astype(np.float32)
    for first in range(0, len(rows), _PATTERNS_AT_ONCE):
        shared = present[0][rows[first : first + _PATTERNS_AT_ONCE]].astype(np.float32) @ patterns.T
        if not shared.all():
            row, other = divmod(int(shared.argmin()), len(others))
            return int(rows[first + row]), int(others[other])
    return None


def _is_measured(column: pl.Series) -> bool:
    """True and false differ by their whole range, as two levels do."""
    return column.dtype.is_numeric() or column.dtype.is_temporal() or column.dtype == pl.Boolean


def _numbers(column: pl.Series) -> Array:
    if column.count() and not _is_measured(column):
        raise InputError(f"Column {column.name!r} held numbers or dates in the fit, and now text or categories.")
    cells = column.alias("")
    if cells.dtype in (pl.Date, pl.Datetime):  # in one unit, so that new rows may come in another
        cells = cells.dt.epoch("us")
    elif cells.dtype == pl.Duration:
        cells = cells.dt.total_microseconds()
    values = (cells.to_physical() if cells.dtype == pl.Time else cells).cast(pl.Float64).to_numpy()
    if len(rows := np.flatnonzero(np.abs(values) > 1e300)):
        raise RowsError.in_column(column.name, "has an infinite value in {}.", rows.tolist())
    return values


def _range(values: Array) -> Range:
    low = np.fmin.reduce(values)
    return Range(low, np.fmax.reduce(values) - low or 1.0)


def _levels(column: pl.Series) -> list[str]:
    levels = level_texts(column).drop_nulls().unique(maintain_order=True)
    if column.dtype == pl.String:
        refuse_numbers_as_text(column.name, levels)
    return levels.to_list()


def _codes(column: pl.Series, levels: list[str]) -> Array:
    """A level that the fit did not see matches none."""
    texts = level_texts(column)
    codes = texts.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Float64).to_numpy()
    unseen = np.isnan(codes) & texts.is_not_null().to_numpy()
    warn_of_unseen(column.name, int(unseen.sum()))
    return np.where(unseen, -1, codes)
