"""Reading tables, and saving and loading models; see `contestants`."""

import math
from importlib import import_module

from data import Table, Task, Timed, in_form, matrix, mixed_frame
from method_contestants import fitted


def _reading(suffix: str, function: str) -> Task:
    def task(library: str, table: Table) -> Timed:
        import polars as pl

        frame = mixed_frame(table) if table.form == "mixed" else in_form(matrix(table), "pandas")
        getattr(pl.from_pandas(frame.round(4)), f"write_{function}")(path := f"table.{suffix}")
        read = getattr(import_module(library), "read_table" if library == "covey" else f"read_{function}")
        return lambda: read(path), lambda result: result["x0"].sum()

    return task


def _storing(*, is_saving: bool) -> Task:
    """A fitted `KMeans` with its labels. The peer's file is a pickle, which is not checked or flushed to the disk."""

    def task(library: str, table: Table) -> Timed:
        model, store = fitted("KMeans", library, table)[0], import_module("covey" if library == "covey" else "joblib")
        save = store.save if library == "covey" else store.dump
        save(model, "model")
        return (lambda: save(model, "model")) if is_saving else (lambda: store.load("model")), lambda _: math.nan

    return task


FILE_TASKS: dict[str, Task] = {
    "read CSV": _reading("csv", "csv"),
    "read Parquet": _reading("parquet", "parquet"),
    "read Excel": _reading("xlsx", "excel"),
    "save": _storing(is_saving=True),
    "load": _storing(is_saving=False),
}
