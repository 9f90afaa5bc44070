"""Time Covey beside its peers and print Markdown tables: python benchmarks/run.py [SUITE ...]"""

import argparse
import importlib.metadata
import importlib.util
import math
import os
import shutil
import statistics

# These would hold the peers to an older BLAS kernel than the CPU has. They must go before NumPy loads.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

from data import Table  # noqa: E402
from timing import Measurement, compare  # noqa: E402

NAMES = {
    "covey": "Covey",
    "sklearn": "scikit-learn",
    "elkan": "Elkan",
    "intelex": "intelex",
    "faiss": "faiss",
    "fastcluster": "fastcluster",
    "vector": "fastcluster, vector",
    "scipy": "SciPy",
    "quitefastmst": "quitefastmst",
    "prince": "prince",
    "bare": "XᵀX and eigh",
    "R": "R",
    "torch": "PyTorch",
}
LLOYD_PEERS, ESTIMATOR_PEERS = ["sklearn", "elkan", "intelex", "faiss"], ["sklearn", "intelex"]

SIX_SHAPES = [
    Table(1_000_000, 3, 64, "float32"),
    Table(1_000_000, 16, 10, "float64"),
    Table(300_000, 32, 100, "float64"),
    Table(200_000, 128, 256, "float32"),
    Table(60_000, 784, 10, "float32"),
    Table(50_000, 768, 512, "float32"),
]
OTHER_SHAPES = [
    Table(2_000, 8, 5, "float64"),
    Table(500_001, 1, 7, "float64"),
    Table(400_003, 7, 2, "float32", "uniform"),
    Table(100_000, 2, 2_000, "float64", "uniform"),
    Table(150_000, 50, 37, "float64", "separated"),
    Table(300_000, 5, 20, "float64", "duplicates"),
    Table(20_000, 1_536, 40, "float32", "uniform"),
    Table(500_000, 20, 8, "float64", form="pandas"),
    Table(500_000, 20, 8, "float64", form="polars"),
    Table(40_000, 500, 12, "float32", form="fortran"),
]
EVERYDAY = [
    Table(2_000, 8, 5, "float64"),
    Table(1_000_000, 16, 10, "float64"),
    Table(100_000, 128, 100, "float32"),
    Table(500_000, 20, 8, "float64", form="pandas"),
]
TALL = [
    Table(2_000, 8, 8, "float64"),
    Table(2_000_000, 32, 10, "float64"),
    Table(200_000, 256, 10, "float64"),
    Table(60_000, 784, 10, "float32"),
    Table(500_000, 20, 5, "float64", form="pandas"),
    Table(500_000, 20, 5, "float64", form="polars"),
    Table(2_000, 8, 8, "float64", form="polars"),
    Table(11_003, 999, 999, "float64", "uniform"),
]
WIDE = [
    Table(500, 20_000, 500, "float64"),
    Table(500, 20_000, 10, "float64"),
    Table(500, 20_000, 500, "float32"),
    Table(100, 5_000, 100, "float64", form="pandas"),
    Table(1_201, 3_001, 1_201, "float64", "uniform"),
]
LARGE = [
    Table(10_000, 4_000, 20, "float64"),
    Table(10_000, 4_000, 20, "float64", "separated"),
    Table(10_000, 4_000, 20, "float32"),
    Table(10_000, 4_000, 20, "float64", "separated", "pandas"),
    Table(3_001, 15_000, 5, "float64", "uniform"),
]
SPARSE = [
    Table(200_000, 500, 10, "float64", form="sparse"),
    Table(100_000, 20_000, 20, "float64", form="sparse"),
    Table(10_000, 200_000, 50, "float64", form="sparse"),
]
REGRESSIONS = [
    Table(260, 19, 19, "float64", form="pandas"),
    Table(100_000, 30, 30, "float64"),
    Table(5_000, 200, 50, "float32"),
    Table(100, 5_000, 20, "float64"),
]
SURVEYS = [
    Table(300, 18, 5, "text", form="pandas"),
    Table(100_000, 20, 5, "text", form="pandas"),
    Table(100_000, 20, 5, "text", form="categories"),
    Table(100_000, 20, 5, "text", form="polars"),
    Table(500_000, 8, 2, "text", form="pandas"),
    Table(20_000, 20, 5, "text", "100 levels", "pandas"),
]

MATRIX_PEERS, ALL_TREE_PEERS = ["fastcluster", "scipy"], ["fastcluster", "vector", "scipy"]


def tables(*shapes: tuple[int, int] | tuple[int, int, str]) -> list[Table]:
    return [Table(n_rows, n_columns, 10, "float64", *kind) for n_rows, n_columns, *kind in shapes]


THREE_SHAPES = tables((15_000, 3), (15_000, 16), (8_000, 128))
AWKWARD = tables(
    (300, 4),
    (2_000, 8),
    (9_001, 7, "uniform"),
    (1_500, 2_000),
    (9_000, 30, "heavy-tailed"),
    (9_000, 2, "chain"),
    (9_000, 3, "grid"),
    (9_000, 5, "duplicates"),
)

BITS = [
    Table(30_000, 784, 500, "float32", "binary"),
    Table(2_000, 64, 32, "float64", "binary"),
    Table(200_000, 30, 16, "float64", "binary", "pandas"),
    Table(10_000, 3_000, 200, "float32", "binary"),
]
CODED = [
    Table(30_000, 784, 128, "float32", "binary"),
    Table(30_000, 20, 8, "float32"),
    Table(2_000, 8, 3, "float64"),
    Table(200_000, 50, 16, "float64", form="pandas"),
    Table(10_000, 3_000, 300, "float32"),
]

SUITES: dict[str, list[tuple[str, list[Table], list[str]]]] = {
    "lloyd": [("Lloyd", SIX_SHAPES, LLOYD_PEERS)],
    "separated": [("Lloyd", [table._replace(kind="separated") for table in SIX_SHAPES], LLOYD_PEERS)],
    "other-shapes": [("Lloyd", OTHER_SHAPES, LLOYD_PEERS)],
    "kmeans": [(task, EVERYDAY, ESTIMATOR_PEERS) for task in ("default fit", "predict", "transform")],
    "pca": [
        *((task, TALL, ESTIMATOR_PEERS) for task in ("PCA", "scaled PCA", "PCA transform")),
        ("PCA", [table for table in TALL[1:] if table.form == "array"], ["bare"]),
    ],
    "large-pca": [
        ("PCA", WIDE, ESTIMATOR_PEERS),
        ("top k", [*LARGE, *SPARSE], ["sklearn"]),
        ("PCA transform", [WIDE[0], LARGE[0], SPARSE[1]], ["sklearn"]),
    ],
    "pcr": [("PCR", REGRESSIONS, ["sklearn"])],
    "correspondence": [
        (
            "CA",
            [Table(rows, columns, 3, "float64", form="pandas") for rows, columns in ((12, 8), (20_000, 300))],
            ["prince"],
        ),
        *((method, SURVEYS, ["prince"]) for method in ("MCA", "FAMD")),
        *((f"{method} transform", SURVEYS[:3], ["prince"]) for method in ("MCA", "FAMD")),
    ],
    "pca-commands": [
        (task, tables((300, 20), (n_rows, 20)), [peer])
        for task, n_rows, peer in (
            ("covey pca", 1_000_000, "sklearn"),
            ("covey pcr", 200_000, "sklearn"),
            ("covey ca", 200_000, "prince"),
        )
    ],
    "silhouette": [("silhouette", [Table(15_000, 16, 5, "float64"), Table(8_000, 128, 5, "float64")], ["sklearn"])],
    "trees": [
        ("ward", tables((20_000, 3), (20_000, 16), (10_000, 128)), ALL_TREE_PEERS),
        *((method, THREE_SHAPES, MATRIX_PEERS) for method in ("average", "complete")),
        ("centroid", THREE_SHAPES, ALL_TREE_PEERS),
        ("single", THREE_SHAPES, [*ALL_TREE_PEERS, "quitefastmst"]),
    ],
    "large-trees": [
        ("single", tables((100_000, 3), (1_000_000, 3)), ["quitefastmst"]),
        ("ward", tables((100_000, 3), (1_000_000, 3), (100_000, 16)), []),
        *((method, tables((100_000, 16), (100_000, 16, "heavy-tailed")), []) for method in ("average", "complete")),
    ],
    "awkward-trees": [
        ("ward", AWKWARD, ["fastcluster", "vector"]),
        ("average", AWKWARD, MATRIX_PEERS),
        ("centroid", AWKWARD, ["fastcluster", "vector"]),
        ("single", AWKWARD, ["fastcluster", "vector", "quitefastmst"]),
    ],
    "other-trees": [
        *(
            (f"{method}, correlation", tables((8_000, 16), (2_000, 1_000)), MATRIX_PEERS)
            for method in ("average", "complete")
        ),
        *(
            (f"{method}, condensed", tables((1_000, 16), (10_000, 16)), MATRIX_PEERS)
            for method in ("single", "average", "ward", "centroid")
        ),
        ("average, Gower", tables((300, 12), (5_000, 12)), ["R"]),
        ("DIANA", tables((100, 4), (2_000, 16)), ["R"]),
        ("dissimilarities", tables((300, 4), (10_000, 16)), ["scipy"]),
        ("AgglomerativeClustering", [*tables((2_000, 8)), Table(10_000, 20, 8, "float32", form="pandas")], ["sklearn"]),
        ("bisecting", tables((2_000, 8), (1_000_000, 16)), ["sklearn"]),
    ],
    "validation": [
        ("gap statistic", [Table(200, 4, 3, "float64"), Table(3_000, 10, 4, "float64")], ["R"]),
        ("stability", [Table(200, 4, 3, "float64", "separated"), Table(20_000, 10, 4, "float64")], ["R"]),
    ],
    "neural": [
        ("RBM", BITS, ["torch", "sklearn"]),
        ("autoencoder", CODED, ["torch", "sklearn"]),
        ("RBM transform", BITS, ["sklearn"]),
    ],
    "command": [
        ("example", [Table(344, 8, 3, "CSV")], ["sklearn"]),
        ("analyze", [Table(1_000_000, 20, 5, "float64")], ["sklearn"]),
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["lloyd"], metavar="SUITE", help=f"{', '.join(SUITES)} or all")
    parser.add_argument("--runs", type=int, default=3, help="warm runs for each library")
    parser.add_argument("--limit", type=float, default=300, help="seconds after which a library is given up")
    parser.add_argument("--cold", action="store_true", help="make each first call compile its kernels")
    options = parser.parse_args()
    suites = list(SUITES) if options.suites == ["all"] else options.suites
    if unknown := set(suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")

    print(describe_machine())
    for task, some_tables, peers in (part for suite in suites for part in SUITES[suite]):
        libraries = ["covey", *filter(is_installed, peers)]
        columns = [
            task,
            *(NAMES[name] for name in libraries),
            "Speed-up",
            "First call",
            "Extra MB",
            "Answer differs by",
        ]
        print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        ratios = []
        for table in some_tables:
            results = compare(task, table, libraries, runs=options.runs, limit=options.limit, cold=options.cold)
            cells, ratio = describe(results)
            ratios.append(ratio)
            print(f"| {table} | {' | '.join(cells)} |", flush=True)
        if len(ratios) > 1 and len(libraries) > 1:
            mean = math.exp(statistics.fmean(map(math.log, ratios)))
            print(f"\nSpeed-up over the fastest peer: {mean:.1f}× by geometric mean, {min(ratios):.1f}× at least.")


def is_installed(library: str) -> bool:
    module = {"intelex": "sklearnex", "elkan": "sklearn", "vector": "fastcluster", "bare": "numpy"}.get(
        library, library
    )
    return (shutil.which("R") if library == "R" else importlib.util.find_spec(module)) is not None


def describe_machine() -> str:
    from threadpoolctl import threadpool_info

    from covey.compute.cpu import SHAPE
    from covey.compute.pool import thread_count

    blas = sorted({f"{pool['internal_api']} {pool.get('architecture', '')}" for pool in threadpool_info()})
    wanted = {"covey", "numpy", "numba", "scikit-learn", "scikit-learn-intelex", "faiss-cpu"}
    wanted |= {"scipy", "fastcluster", "quitefastmst", "prince", "jax", "torch"}
    found = sorted(
        {f"{part.name} {part.version}" for part in importlib.metadata.distributions() if part.name in wanted}
    )
    missing = "".join(f" {NAMES[name]} is not installed." for name in NAMES if not is_installed(name))
    return f"{thread_count(None)} threads; {SHAPE.name} tile; {', '.join(blas)}; {', '.join(found)}.{missing}"


def describe(results: dict[str, Measurement]) -> tuple[list[str], float]:
    """A table row, and the ratio of the fastest peer's median to Covey's. Pairs of figures are Covey / that peer."""
    medians = {name: math.inf if run.failure else statistics.median(run.seconds) for name, run in results.items()}
    cells = []
    for name, run in results.items():
        spread = 0 if run.failure else (max(run.seconds) - min(run.seconds)) / 2 / medians[name]
        cells.append(run.failure or f"{duration(medians[name])} ±{spread:.0%}")
    if len(results) == 1:
        ours = results["covey"]
        return [*cells, "", duration(ours.first), f"{ours.megabytes:.0f}", ""], math.nan
    fastest = min(list(medians)[1:], key=medians.__getitem__)
    ours, theirs, ratio = results["covey"], results[fastest], medians[fastest] / medians["covey"]
    difference = ours.answer / theirs.answer - 1
    cells += [f"**{ratio:.1f}×**", f"{duration(ours.first)} / {duration(theirs.first)}"]
    # R, and a task without an answer, run in child processes, whose memory is not seen from here.
    memory = f"{ours.megabytes:.0f}" + ("" if fastest == "R" else f" / {theirs.megabytes:.0f}")
    cells += ["", ""] if math.isnan(difference) else [memory, f"{difference:.0e}"]
    return cells, ratio


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


if __name__ == "__main__":
    main()
