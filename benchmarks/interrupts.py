"""How long Ctrl-C may have to wait in long calls: python benchmarks/interrupts.py [TEXT ...]

Python runs signal handlers only between steps of its own. A timer asks every 20 ms, and the longest wait is reported.
"""

import contextlib
import signal
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

import covey

SECONDS = 10  # after which a call is interrupted


def rows(n_rows: int, n_columns: int, dtype: Any = np.float64) -> Any:
    return np.random.default_rng(0).random((n_rows, n_columns), dtype)


def levels(n_rows: int, n_columns: int, n_levels: int) -> Any:
    return pl.DataFrame((rows(n_rows, n_columns) * n_levels).astype(int)).cast(pl.String).cast(pl.Categorical)


def gappy(n_rows: int, n_columns: int) -> Any:
    return np.where((X := rows(n_rows, n_columns)) < 0.1, np.nan, X)


def words(n_rows: int, n_columns: int) -> Any:
    return sparse.random_array((n_rows, n_columns), density=100 / n_columns, format="csr", rng=0)


def tree(method: str, metric: str = "euclidean") -> Callable[[Any], Any]:
    return partial(covey.linkage, method=method, metric=metric)


CALLS: list[tuple[str, Callable[[Any], Any], Callable[..., Any], tuple[Any, ...]]] = [
    ("PCA", covey.PCA().fit, rows, (100_000, 1_500)),
    ("PCA", covey.PCA().fit, rows, (7_000, 5_000)),
    ("PCA", covey.PCA().fit, rows, (3_000, 40_000)),
    ("PCA, top 50", covey.PCA(50).fit, rows, (20_000, 8_000)),
    ("PCA, top 50, sparse", covey.PCA(50).fit, words, (100_000, 50_000)),
    ("PCA, imputing", covey.PCA(10, missing="impute").fit, gappy, (50_000, 500)),
    ("PCA and varimax", lambda X: covey.PCA(500).fit(X).varimax(), rows, (3_000, 1_500)),
    ("PCR", lambda X: covey.PCR().fit(X, X[:, 0]), rows, (6_000, 3_000)),
    ("PCR", lambda X: covey.PCR().fit(X, X[:, 0]), rows, (2_500, 20_000)),
    ("CA", covey.CA().fit, rows, (6_000, 4_000)),
    ("MCA", covey.MCA().fit, levels, (200_000, 40, 100)),
    ("KMeans, k=100", covey.KMeans(100).fit, rows, (20_000_000, 4)),
    ("KMeans, k=100, one start", covey.KMeans(100, n_init=1).fit, rows, (20_000_000, 4)),
    ("KMeans, k=4,000", covey.KMeans(4000).fit, rows, (100_000, 768, np.float32)),
    ("KMeans, k=200, sparse", covey.KMeans(200).fit, words, (100_000, 50_000)),
    ("OnlineKMeans, k=2,000", covey.OnlineKMeans(2000).fit, rows, (500_000, 256)),
    ("Ward", tree("ward"), rows, (4_000_000, 3)),
    ("Ward", tree("ward"), rows, (100_000, 200)),
    ("single", tree("single"), rows, (4_000_000, 3)),
    ("centroid", tree("centroid"), rows, (100_000, 16)),
    ("average", tree("average"), rows, (100_000, 16)),
    ("complete, Manhattan", tree("complete", "manhattan"), rows, (30_000, 500)),
    ("DIANA", covey.diana, rows, (100_000, 16)),
    ("bisecting", covey.DivisiveClustering(method="kmeans").fit, rows, (4_000_000, 32)),
    ("micro-clusters", covey.AgglomerativeClustering(n_micro_clusters=5000).fit, rows, (5_000_000, 16)),
    ("silhouettes", lambda X: covey.silhouette_samples(X, X[:, 0] < 0.5), rows, (500_000, 200)),
    ("choose_k", covey.choose_k, rows, (500_000, 200)),
    ("gap_statistic", covey.gap_statistic, rows, (500_000, 200)),
    ("stability", partial(covey.stability, n_clusters=5), rows, (500_000, 200)),
    ("analyze", covey.analyze, rows, (4_000_000, 20)),
    ("analyze", covey.analyze, rows, (5_000, 5_000)),
    ("Autoencoder", covey.Autoencoder([2000, 1000, 30]).fit, rows, (60_000, 784)),
    ("RBM", covey.RBM(4000).fit, rows, (60_000, 784)),
    (
        "DeepBeliefNet",
        lambda X: covey.DeepBeliefNet([999, 999], n_epochs=1).fit(X, X[:, 0] < 0.5),
        rows,
        (20_000, 784),
    ),
]


def longest_wait(call: Callable[[], object]) -> tuple[float, str]:
    """With the place where it ended."""
    start = last = time.perf_counter()
    longest = 0.0, ""

    def ask(_: int, frame: Any) -> None:
        nonlocal last, longest
        while frame.f_back and not frame.f_globals["__name__"].startswith("covey"):
            frame = frame.f_back
        longest = max(longest, (time.perf_counter() - last, f"{frame.f_globals['__name__']}.{frame.f_code.co_name}"))
        if (last := time.perf_counter()) - start > SECONDS:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, ask)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    with contextlib.suppress(KeyboardInterrupt):
        call()
    signal.setitimer(signal.ITIMER_REAL, 0)
    return max(longest, (time.perf_counter() - last, "stopping"))


def measure(number: int) -> str:
    name, call, make, size = CALLS[number]
    warnings.simplefilter("ignore")
    seconds, place = longest_wait(partial(call, make(*size)))
    return f"| {name} | {size[0]:,} × {size[1]:,} | {seconds:.2f} s | {place} |"


if __name__ == "__main__":
    print("| Call | Table | Longest wait | In |\n|---|---|---|---|")
    for number, (name, *_) in enumerate(CALLS):
        if any(text in name for text in sys.argv[1:] or [""]):
            with ProcessPoolExecutor(1) as process:  # so that no work is left over from the call before
                print(process.submit(measure, number).result(), flush=True)
