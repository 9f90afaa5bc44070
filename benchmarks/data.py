"""The tables of the benchmarks: seeded ones, and published ones from a folder."""

import math
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

FOLDER_VARIABLE = "COVEY_BENCHMARK_DATA"
_POINT_SETS = ("s1", "s4", "a3", "unbalance", "birch1", "u1060", "pcb3038")


class Table(NamedTuple):
    n_rows: int
    n_columns: int
    n_groups: int
    dtype: str
    kind: str = (
        "overlapping"  # or separated, uniform, duplicates, chain, grid, heavy-tailed, binary, or a published set
    )
    form: str = "array"  # or fortran, pandas, polars, categories, sparse

    def __str__(self) -> str:
        extras = [word for word in (self.kind, self.form) if word not in ("overlapping", "array")]
        return ", ".join([f"{self.n_rows:,} × {self.n_columns:,}", f"k={self.n_groups}", self.dtype, *extras])


Timed = tuple[Callable[[], Any], Callable[[Any], float]]  # see `contestants`
Task = Callable[[str, Table], Timed]


def is_published(table: Table) -> bool:
    return table.kind in ("MNIST", *_POINT_SETS)


@lru_cache(1)
def matrix(table: Table) -> NDArray[Any]:
    if table.kind == "MNIST":
        return np.load(Path(os.environ[FOLDER_VARIABLE], "mnist.npz"))["X_train"].reshape(-1, 784) / np.float32(255)
    if table.kind in _POINT_SETS:
        return np.loadtxt(Path(os.environ[FOLDER_VARIABLE], "kmeans", f"{table.kind}.csv"), delimiter=",", skiprows=1)
    if table.dtype in ("int64", "text"):
        return (100 * matrix(table._replace(dtype="float64"))).astype(np.int64)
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


def levels_frame(table: Table, *, with_numbers: bool) -> Any:
    """Related columns of 2 to 12 levels, or every second one. The form "categories" is a typed pandas frame."""
    values = matrix(table._replace(kind="overlapping", dtype="float64"))
    frame = in_form(values, "pandas")
    for number, name in enumerate(frame.columns[1::2] if with_numbers else frame.columns):
        count = 100 if table.kind == "100 levels" else 2 + number % 11
        edges = np.quantile(frame[name], np.arange(1, count) / count)
        frame[name] = np.array([f"level {level}" for level in range(count)])[np.digitize(frame[name], edges)]
        if table.form == "categories":
            frame[name] = frame[name].astype("category")
    if table.form == "polars":
        import polars as pl

        return pl.DataFrame({name: frame[name].tolist() for name in frame})
    return frame


def counts(table: Table) -> Any:
    rates = np.exp(matrix(table) / 2)
    return in_form(np.random.default_rng(0).poisson(3 * rates), table.form)


def target(values: NDArray[Any]) -> NDArray[np.float64]:
    return values[:, :5].sum(axis=1, dtype=np.float64) + 2 * np.random.default_rng(0).normal(size=len(values))


def sparse_matrix(table: Table) -> Any:
    """Word counts: 60 words a row by Zipf's law, which half of the time is shifted by the row's group."""
    from scipy.sparse import coo_array

    generator, rows = np.random.default_rng(0), np.repeat(np.arange(table.n_rows), 60)
    words = (table.n_columns ** generator.random(len(rows))).astype(int)
    words += rows % table.n_groups * 37 * generator.integers(2, size=len(rows))
    cells = np.ones(len(rows), table.dtype), (rows.astype(np.int32), (words % table.n_columns).astype(np.int32))
    return coo_array(cells, (table.n_rows, table.n_columns)).tocsr()


def in_form(values: NDArray[Any], form: str) -> Any:
    names = [f"x{column}" for column in range(values.shape[1])]
    if form == "pandas":
        import pandas as pd

        return pd.DataFrame(dict(zip(names, values.T, strict=True)))
    if form == "polars":
        import polars as pl

        return pl.DataFrame(values, names, orient="row")
    return np.asfortranarray(values) if form == "fortran" else values
