"""Tables larger than memory: python benchmarks/large_tables.py FOLDER [PART ...]

It writes its tables into FOLDER, which needs 30 GB, and keeps them for the next run.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

import numpy as np  # noqa: E402
import polars as pl  # noqa: E402
import psutil  # noqa: E402

import covey  # noqa: E402
from covey.tables.writing import write_parts  # noqa: E402

GROUPS, PART_CELLS = 10, 2**24
LONG = {"npy": 63_000_000, "parquet": 63_000_000, "csv": 27_000_000}  # rows of 16 columns in 8 GB
JOBS = {
    "PCA": ["-c", "import covey, sys; covey.PCA().fit(covey.scan(sys.argv[1]))"],
    "k-means": ["-c", f"import covey, sys; covey.KMeans({GROUPS}).fit(covey.scan(sys.argv[1]))"],
    "analyze": ["-m", "covey", "analyze", "--stream", "--rows", "parquet", "-o", "analysis"],
}


def parts(n_rows: int, n_columns: int, n_groups: int = GROUPS) -> Iterator[np.ndarray]:
    """Groups about six standard deviations apart."""
    generator, step = np.random.default_rng(0), PART_CELLS // n_columns
    centres = generator.normal(size=(n_groups, n_columns)) * 6 / np.sqrt(2 * n_columns)
    for first in range(0, n_rows, step):
        count = min(step, n_rows - first)
        yield centres[generator.integers(n_groups, size=count)] + generator.normal(size=(count, n_columns))


def table(folder: Path, n_rows: int, n_columns: int, kind: str) -> Path:
    path = folder / f"{n_rows}x{n_columns}.{kind}"
    if not path.exists() and kind == "npy":
        with path.with_suffix(".new").open("wb") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (n_rows, n_columns)}
            np.lib.format.write_array_header_1_0(file, header)
            for part in parts(n_rows, n_columns):
                part.tofile(file)
        path.with_suffix(".new").rename(path)
    elif not path.exists():
        write_parts(map(pl.DataFrame, parts(n_rows, n_columns)), path)
    return path


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)


def race(calls: dict[str, Callable[[], Any]], runs: int = 3) -> tuple[list[str], float, list[Any]]:
    """Each library's median time, Covey's lead over the fastest other, and the results of the first calls."""
    results, seconds = [call() for call in calls.values()], {name: [] for name in calls}
    for _ in range(runs):
        for name, call in calls.items():
            time.sleep(0.3)
            start = time.perf_counter()
            call()
            seconds[name].append(time.perf_counter() - start)
    ours, *theirs = medians = list(map(statistics.median, seconds.values()))
    cells = [f"{m:.3g} s ±{np.ptp(own) / 2 / m:.0%}" for m, own in zip(medians, seconds.values(), strict=True)]
    return cells, min(theirs) / ours, results


def in_a_process(arguments: list[str], folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes. A small process starts it, since a child's peak begins at its parent's size."""
    starter = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    starter += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", starter, sys.executable, *arguments], cwd=folder)
    return time.perf_counter() - start, int(peak) * 1024 / 1e6


def scale(folder: Path, kinds: list[str]) -> None:
    heading("Job", "File", "A tenth of the rows", "All rows", "Time grows")
    for kind in kinds:
        short, long = (table(folder, n_rows, 16, kind) for n_rows in (LONG[kind] // 10, LONG[kind]))
        for job, arguments in JOBS.items():
            in_a_process([*arguments, table(folder, 100_000, 16, kind).name], folder)  # to compile
            runs = [in_a_process([*arguments, path.name], folder) for path in (short, long)]
            cells = " | ".join(f"{seconds:.1f} s, {peak:.0f} MB" for seconds, peak in runs)
            size = f"{LONG[kind]:,} × 16, {long.stat().st_size / 1e9:.1f} GB of {kind}"
            print(f"| {job} | {size} | {cells} | {runs[1][0] / runs[0][0]:.1f}× |", flush=True)


def streamed_pca(folder: Path) -> None:
    from pyarrow.parquet import ParquetFile
    from sklearn.decomposition import IncrementalPCA

    def incremental(path: Path, batch_size: int) -> Any:
        if path.suffix == ".npy":
            rows = np.load(path, mmap_mode="r")
            batches = (rows[first : first + batch_size] for first in range(0, len(rows), batch_size))
        else:
            batches = (pl.DataFrame(batch).to_numpy() for batch in ParquetFile(path).iter_batches(batch_size))
        model = IncrementalPCA(5)
        for batch in batches:
            model.partial_fit(batch)
        return model

    heading("Streamed PCA", "Covey", "IncrementalPCA, 2,000 rows", "20,000 rows", "Speed-up", "Variances differ by")
    for n_rows, n_columns, kind in (6_300_000, 16, "npy"), (6_300_000, 16, "parquet"), (200_000, 300, "npy"):
        path = table(folder, n_rows, n_columns, kind)
        calls = {size: lambda size=size, path=path: incremental(path, size) for size in (2_000, 20_000)}
        cells, ratio, (ours, _, theirs) = race({"covey": lambda path=path: covey.PCA(5).fit(covey.scan(path))} | calls)
        gap = np.abs(theirs.explained_variance_ / ours.explained_variance_ - 1).max()
        print(f"| {n_rows:,} × {n_columns}, {kind} | {' | '.join(cells)} | **{ratio:.1f}×** | {gap:.0e} |", flush=True)


def inertia(model: Any, X: Any) -> float:
    """From the centres, since dask-ml's own figure is another sum."""
    from sklearn.metrics import pairwise_distances_argmin_min

    return np.square(pairwise_distances_argmin_min(np.asarray(X), model.cluster_centers_)[1]).sum()


def on_dask(folder: Path) -> None:
    import dask.array as da
    import dask_ml.cluster
    import dask_ml.decomposition
    from distributed import Client, LocalCluster, wait

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster):
        heading(
            "On 2 workers",
            "Covey",
            "dask-ml",
            "Speed-up",
            "Variance or inertia, Covey / peer",
            "MB over loopback, Covey / peer",
        )
        for n_rows, n_columns, k in (4_000_000, 16, 10), (500_000, 128, 50):
            X = da.concatenate([da.from_array(part, (n_rows // 8, -1)) for part in parts(n_rows, n_columns, k)])
            wait(X := X.rechunk((n_rows // 8, -1)).persist())
            pairs = {
                "PCA": (covey.PCA(5), dask_ml.decomposition.PCA(5, svd_solver="full")),
                f"k-means, k={k}": (
                    covey.KMeans(k),
                    dask_ml.cluster.KMeans(k, random_state=0, oversampling_factor=max(2, k // 10)),
                ),
            }
            for task, models in pairs.items():
                sent = {}

                def fit(model: Any, X: Any = X, sent: dict[Any, int] = sent) -> None:
                    before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
                    model.fit(X)
                    sent[model] = psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before

                cells, ratio, _ = race({model: lambda model=model: fit(model) for model in models})
                ours, theirs = (m.explained_variance_.sum() if task == "PCA" else inertia(m, X) for m in models)
                megabytes = " / ".join(f"{count / 1e6:,.2f}" for count in sent.values())
                cells += [f"**{ratio:.1f}×**", f"{ours / theirs:.4f}", megabytes]
                print(f"| {task}, {n_rows:,} × {n_columns} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    named = {"pca": streamed_pca, "dask": on_dask}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=[*named, *LONG], metavar="PART", help=", ".join([*named, *LONG]))
    options = parser.parse_args()
    if unknown := set(options.parts) - {*named, *LONG}:
        parser.error(f"no such part: {', '.join(unknown)}")
    warnings.simplefilter("ignore")
    options.folder.mkdir(exist_ok=True)
    for part in filter(named.__contains__, options.parts):
        named[part](options.folder)
    if kinds := [part for part in options.parts if part in LONG]:
        scale(options.folder, kinds)


if __name__ == "__main__":
    main()
