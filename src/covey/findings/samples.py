"""The rows that an analysis learns from. In a short table, they are all that have enough values."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.compute.rows import Array
from covey.errors import InputError
from covey.findings.redundancy import Redundancy, find_redundancy
from covey.findings.stand_ins import with_donors
from covey.hierarchy.precomputed import looks_precomputed
from covey.tables.frames import as_floats, taken
from covey.tables.preparation import Preparation
from covey.validation.inputs import count_distinct
from covey.validation.sampling import SEARCHED_ROWS, sample_rows

_FITTED_ROWS, _FITTED_CELLS = 100_000, 2**21
_FEW_KINDS = 100  # of rows


@dataclass(frozen=True)
class Samples:
    fitted_rows: Array  # the places in the table of those that set the means and norms
    fitted: Array  # prepared, not capped, with gaps
    searched_rows: Array  # fewer of them, for the searches and the diagnostics
    uncapped: Array  # those prepared, with stand-ins in their gaps
    capped: Array
    redundancy: Redundancy


def draw_samples(table: pl.DataFrame, preparation: Preparation, generator: np.random.Generator) -> Samples:
    if table.height < 3:
        raise InputError(f"Segments need at least 3 rows, and the table has {table.height}.")
    columns = [table.get_column(recipe.name) for recipe in preparation.recipes]
    _refuse_dissimilarities(columns, preparation)
    rows = sample_rows((table.height, len(preparation.names)), _FITTED_ROWS, generator, _FITTED_CELLS)
    fitted = preparation.encode([taken(column, rows) for column in columns] if len(rows) < table.height else columns)
    if np.count_nonzero(is_full := ~preparation.is_thin(fitted)) >= max(3, len(rows) / 4) and not is_full.all():
        rows, fitted = rows[is_full], fitted[is_full]
    searched = sample_rows(fitted.shape, SEARCHED_ROWS, generator)
    if len(searched) < is_full.sum() and _has_few_kinds(fitted[searched]):
        # Where nearly all rows are copies, a sample can miss the few that differ.
        cells = pl.DataFrame([column.alias(str(place)) for place, column in enumerate(columns)])
        firsts = cells.hash_rows().arg_unique().sort().head(_FEW_KINDS).to_numpy().astype(np.intp)
        rows, searched_rows = np.union1d(rows, firsts), np.union1d(rows[searched], firsts)
        fitted, searched = preparation.encode([taken(c, rows) for c in columns]), np.searchsorted(rows, searched_rows)
    uncapped = with_donors(fitted[searched], preparation.capped(fitted[searched]))
    return Samples(
        rows,
        fitted,
        rows[searched],
        uncapped,
        preparation.capped(uncapped),
        find_redundancy(table, preparation, rows[searched]),
    )


def _refuse_dissimilarities(columns: list[pl.Series], preparation: Preparation) -> None:
    is_square = len(columns) == len(columns[0]) and preparation.is_number.all()
    if is_square and looks_precomputed(np.array([as_floats(column) for column in columns])):
        raise InputError(
            "The table is square and symmetric with zeros on its diagonal, as dissimilarities are, but an analysis "
            "needs the rows themselves; cluster it with covey tree --metric precomputed."
        )


def _has_few_kinds(rows: Array) -> bool:
    return count_distinct(np.nan_to_num(rows), _FEW_KINDS) < _FEW_KINDS
