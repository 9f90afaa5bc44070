"""One suite for every place that rows can be: each test that takes `source` runs on all of them."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster

import covey
from covey.kmeans import sampling

OF_NUMBERS = ["memory", "npy", "parquet", "csv", "parquet on workers", "dask array", "dask frame"]
OF_FRAMES = ["memory", "parquet", "csv", "csv on workers", "dask frame"]


@pytest.fixture(scope="module")
def client():
    """Two worker processes on loopback."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


def edges(n_rows):
    """Blocks of all sizes, with an empty one at each end and in the middle, and one of a single row."""
    return [0, 0, n_rows // 7, n_rows // 7 + 1, n_rows // 2, n_rows // 2, n_rows - 3, n_rows, n_rows]


def place(table, where, folder, request):
    """A Polars frame as that kind of source."""
    cuts = edges(len(table))
    blocks = [table[low:high] for low, high in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007
    client = request.getfixturevalue("client") if "workers" in where or "dask" in where else None
    if where == "memory":
        return table
    if where == "dask array":
        return da.from_array(table.to_numpy(), (tuple(np.diff(cuts)), 2))
    if where == "dask frame":
        return dd.from_map(pl.DataFrame.to_pandas, blocks, meta=table.to_pandas()[:0])
    folder, kind = folder / str(len(list(folder.iterdir()))), where.split()[0]
    folder.mkdir()
    for number, block in enumerate(blocks, 5):
        path = folder / f"part-{number}.{kind}"
        if kind == "npy":
            np.save(path, block.to_numpy(order="c" if number % 2 else "fortran"))
        elif kind == "csv":
            block.write_csv(path)
        else:
            block.write_parquet(path, row_group_size=max(1, len(table) // 5))
    return covey.scan(folder, client=client, block_size=max(64, table.width * len(table)))


@pytest.fixture(params=OF_NUMBERS)
def source(request, tmp_path):
    """Puts an array where the parameter says."""
    return lambda X: place(pl.DataFrame(X, orient="row"), request.param, tmp_path, request)


@pytest.fixture(params=OF_FRAMES)
def frame_source(request, tmp_path):
    return lambda table: place(table, request.param, tmp_path, request)


@pytest.fixture
def small_samples(monkeypatch):
    """So that a short table is seeded as a long one is."""
    monkeypatch.setattr(sampling, "_USUAL_ROWS", 200)
