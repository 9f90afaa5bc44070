"""Seeded tables for the benchmarks."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Table(NamedTuple):
    n_rows: int
    n_columns: int
    n_groups: int
    dtype: str
    kind: str = "overlapping"  # or separated, uniform, duplicates, chain, grid, heavy-tailed
    form: str = "array"  # or fortran, pandas, polars

    def __str__(self) -> str:
        extras = [word for word in (self.kind, self.form) if word not in ("overlapping", "array")]
        return ", ".join([f"{self.n_rows:,} × {self.n_columns:,}", f"k={self.n_groups}", self.dtype, *extras])


def matrix(table: Table) -> NDArray[Any]:
    generator = np.random.default_rng(table.n_rows + table.n_columns)
    shape = (table.n_rows, table.n_columns)
    if table.kind == "uniform":
        return generator.random(shape, dtype=table.dtype)
    if table.kind == "duplicates":
        return generator.integers(0, 4, shape).astype(table.dtype)
    if table.kind == "chain":  # each row's nearest is the one before it
        return np.outer(np.arange(table.n_rows, dtype=table.dtype) ** 2, generator.random(table.n_columns))
    if table.kind == "grid":
        sides = [math.ceil(table.n_rows ** (1 / table.n_columns))] * table.n_columns
        return np.column_stack(np.unravel_index(np.arange(table.n_rows), sides)).astype(table.dtype)
    if table.kind == "heavy-tailed":
        return generator.standard_t(3, shape).astype(table.dtype)
    # Overlapping groups lie about four standard deviations apart, whatever the number of columns.
    spread = 4 / np.sqrt(2 * table.n_columns) if table.kind == "overlapping" else 3
    centres = generator.normal(scale=spread, size=(table.n_groups, table.n_columns)).astype(table.dtype)
    values = generator.standard_normal(shape, dtype=table.dtype)
    values += centres[generator.integers(table.n_groups, size=table.n_rows)]
    return values


def mixed_frame(table: Table) -> Any:
    """Every second column as five levels of text, and 3% of the cells missing."""
    frame = in_form(matrix(table), "pandas")
    for name in frame.columns[1::2]:
        frame[name] = np.array(list("abcde"))[np.digitize(frame[name], [-1.5, -0.5, 0.5, 1.5])]
    return frame.mask(np.random.default_rng(0).random(frame.shape) < 0.03)


def in_form(values: NDArray[Any], form: str) -> Any:
    names = [f"x{column}" for column in range(values.shape[1])]
    if form == "pandas":
        import pandas as pd

        return pd.DataFrame(dict(zip(names, values.T, strict=True)))
    if form == "polars":
        import polars as pl

        return pl.DataFrame(values, names, orient="row")
    return np.asfortranarray(values) if form == "fortran" else values
