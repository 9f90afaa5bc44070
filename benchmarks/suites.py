"""What is measured: the rows of each suite, with their peers, likeliest winner first, and the speed-up to reach."""

from collections.abc import Iterable
from typing import NamedTuple

from data import Table


class Row(NamedTuple):
    task: str
    table: Table
    peers: list[str]
    goal: float

    @property
    def is_process(self) -> bool:
        return self.task.startswith(("covey ", "import, "))


def rows(tasks: str | Iterable[str], tables: Iterable[Table], peers: str = "", goal: float = 1) -> list[Row]:
    tables, tasks = list(tables), [tasks] if isinstance(tasks, str) else tasks
    return [Row(task, table, peers.split(", ") if peers else [], goal) for task in tasks for table in tables]


def plain(*shapes: tuple[int, int] | tuple[int, int, str]) -> list[Table]:
    return [Table(n_rows, n_columns, 10, "float64", *kind) for n_rows, n_columns, *kind in shapes]


def sized(*lengths: int, dtype: str = "float64", form: str = "array") -> list[Table]:
    return [Table(n_rows, 12, 5, dtype, form=form) for n_rows in lengths]


SKLEARN, LLOYD = "sklearn, intelex", "sklearn, intelex, faiss, elkan"
MATRIX, VECTOR = "fastcluster, scipy", "vector, fastcluster"
SIZES, SHORT, LONG = sized(100, 10_000, 1_000_000), sized(100, 10_000), sized(1_000_000)
FORMS = [
    Table(n_rows, 20, 8, dtype, form=form)
    for n_rows in (100, 500_000)
    for dtype, form in [
        ("float32", "array"),
        ("int64", "array"),
        ("float64", "fortran"),
        ("float64", "pandas"),
        ("float64", "polars"),
    ]
]
SIX_SHAPES = [
    Table(1_000_000, 3, 64, "float32"),
    Table(1_000_000, 16, 10, "float64"),
    Table(300_000, 32, 100, "float64"),
    Table(200_000, 128, 256, "float32"),
    Table(60_000, 784, 10, "float32"),
    Table(50_000, 768, 512, "float32"),
]
MNIST = [Table(60_000, 784, k, "float32", "MNIST") for k in (10, 100, 1_000)]
OTHER_SHAPES = [
    Table(2_000, 8, 5, "float64"),
    Table(500_001, 1, 7, "float64"),
    Table(400_003, 7, 2, "float32", "uniform"),
    Table(40_001, 2, 4_096, "float64", "uniform"),
    Table(20_011, 67, 2_049, "float32"),
    Table(150_000, 50, 37, "float64", "separated"),
    Table(60_000, 784, 10, "float32", "separated"),
    Table(30_000, 384, 200, "float32", "separated"),
    Table(300_000, 5, 20, "float64", "duplicates"),
    Table(20_000, 1_536, 40, "float32", "uniform"),
    Table(40_000, 500, 12, "float32", form="fortran"),
    *MNIST[:2],
]
PUBLISHED = [
    Table(n_rows, 2, k, "float64", name)
    for name, n_rows, k in [
        ("s1", 5000, 15),
        ("s4", 5000, 15),
        ("a3", 7500, 50),
        ("unbalance", 6500, 8),
        ("u1060", 1060, 50),
        ("pcb3038", 3038, 100),
    ]
]
LONG_FITS = [
    Table(100_000, 2, 3, "float64", "separated"),
    Table(120_000, 3, 25, "float64", "uniform"),
    Table(150_000, 9, 6, "float64", "heavy-tailed"),
    Table(1_000_000, 16, 10, "float64"),
    Table(100_000, 64, 40, "float32", "separated"),
    Table(100_000, 300, 8, "float32"),
]
WIDE_K = [Table(100_000, 128, 100, "float32"), Table(20_000, 768, 256, "float32")]
WORDS = [Table(100_000, 20_000, 20, "float64", form="sparse"), Table(20_000, 50_000, 100, "float64", form="sparse")]
TALL = [Table(2_000_000, 32, 10, "float64"), Table(200_000, 256, 10, "float64"), Table(60_000, 784, 10, "float32")]
SQUAT = [Table(2_000, 8, 8, "float64"), Table(11_003, 999, 999, "float64", "uniform")]
WIDE = [
    Table(500, 20_000, 500, "float32"),
    Table(100, 5_000, 100, "float64", form="pandas"),
    Table(1_201, 3_001, 1_201, "float64", "uniform"),
]
SPARSE = [Table(200_000, 500, 10, "float64", form="sparse"), WORDS[0]]
SURVEYS = [Table(100_000, 20, 5, "text", form=form) for form in ("pandas", "categories", "polars")]
SMALL_SURVEY = sized(100, dtype="text", form="pandas")
THREE_SHAPES = plain((15_000, 3), (15_000, 16), (8_000, 128))
AWKWARD = plain((100, 4), (2_000, 8), (9_001, 7, "uniform"), (1_500, 2_000), (9_000, 2, "chain"), (9_000, 3, "grid"))
BITS = [
    Table(30_000, 784, 500, "float32", "binary"),
    Table(2_000, 64, 32, "float64", "binary"),
    Table(200_000, 30, 16, "float64", "binary", "pandas"),
    Table(10_000, 3_000, 200, "float32", "binary"),
]
EXAMPLE = [Table(344, 8, 3, "CSV")]
SMALL_AND_LONG = sized(100, 1_000_000)
FIRST_FITS = [f"import, {name}.fit" for name in ("KMeans", "PCA", "AgglomerativeClustering")]


def methods(model: str, names: str) -> list[str]:
    return [f"{model}.{name}" for name in names.split()]


SUITES: dict[str, list[Row]] = {
    "lloyd": rows("Lloyd", SIX_SHAPES, LLOYD, 2),
    "other-shapes": rows("Lloyd", OTHER_SHAPES, LLOYD),
    "avx2": rows("Lloyd", SIX_SHAPES, "sklearn"),
    "optima": [
        *rows("10 default fits", PUBLISHED, "bkmeans", 2),
        *rows("3 default fits", [Table(100_000, 2, 100, "float64", "birch1")], "bkmeans", 2),
        *rows("default fit", LONG_FITS, SKLEARN),
        *rows("10 default fits", SHORT, "ten starts, bkmeans"),
        *rows("default fit", SHORT, SKLEARN),
    ],
    "kmeans": [
        *rows("Lloyd", SHORT, LLOYD),
        *rows(["seeding", "KMeans.predict", "KMeans.transform"], [*SIZES, *WIDE_K], SKLEARN),
        *rows("KMeans.score", SIZES, SKLEARN),
        *rows(["Lloyd", "seeding", "KMeans.predict"], WORDS, "sklearn"),
        *rows("cosine", [Table(50_000, 384, 100, "float32"), MNIST[0]], "sklearn, faiss"),
        *rows(["to its default's inertia", "to its 10 full steps' inertia"], [SIX_SHAPES[5], MNIST[2]], "superkmeans"),
        *rows("OnlineKMeans.fit", [*sized(100, 10_000, 200_000), WIDE_K[0]], "sklearn"),
        *rows("OnlineKMeans.partial_fit", SHORT, "sklearn"),
    ],
    "forms": [
        *rows(["Lloyd", "KMeans.predict", "PCA", "PCA.transform"], FORMS, SKLEARN),
        *rows("AgglomerativeClustering", [table._replace(n_rows=2_000) for table in FORMS[:5]], "sklearn"),
    ],
    "pca": [
        *rows("PCA", [*TALL, *SQUAT], SKLEARN),
        *rows("bare PCA", TALL, "bare", 1 / 1.3),
        *rows("scaled PCA", TALL, SKLEARN, 2),
        *rows("PCA", [Table(500, 20_000, 500, "float64")], SKLEARN, 5),
        *rows("PCA", WIDE, SKLEARN),
        *rows("top k", [Table(10_000, 4_000, 20, "float64", "separated")], "sklearn", 2),
        *rows("top k", [Table(10_000, 4_000, 20, "float32"), *SPARSE], "sklearn"),
        *rows("PCA.transform", [TALL[2], *SQUAT, WORDS[0]], "sklearn"),
        *rows(methods("PCA", "fit_transform inverse_transform partial_fit"), SIZES, "sklearn"),
    ],
    "pcr": [
        *rows("PCR", [Table(260, 19, 19, "float64", form="pandas"), Table(30_000, 30, 30, "float64")], "sklearn", 10),
        *rows("PCR", [Table(100, 5_000, 20, "float64")], "sklearn", 10),
        *rows(methods("PCR", "predict score"), SMALL_AND_LONG, "sklearn"),
    ],
    "correspondence": [
        *rows(
            "CA", [Table(12, 8, 3, "float64", form="pandas"), Table(20_000, 300, 3, "float64", form="pandas")], "prince"
        ),
        *rows(["MCA", "FAMD"], SURVEYS, "prince", 5),
        *rows(["MCA", "FAMD"], SMALL_SURVEY, "prince"),
        *rows(["MCA.transform", "FAMD.transform", "MCA.row_cos2"], [*SMALL_SURVEY, SURVEYS[0]], "prince"),
        *rows(methods("CA", "transform row_cos2"), SHORT, "prince"),
    ],
    "trees": [
        *rows("ward", plain((20_000, 3), (20_000, 16), (10_000, 128)), f"{VECTOR}, scipy", 5),
        *rows(["average", "complete"], THREE_SHAPES, MATRIX, 3),
        *rows("centroid", THREE_SHAPES, VECTOR, 2),
        *rows("single", THREE_SHAPES[:1], "quitefastmst, vector"),
        *rows("single", THREE_SHAPES[1:], "vector, quitefastmst", 2),
    ],
    "other-trees": [
        *rows(["ward", "centroid"], AWKWARD, VECTOR),
        *rows("average", AWKWARD[:4], MATRIX),
        *rows("single", AWKWARD, "quitefastmst, vector, fastcluster"),
        *rows("average, correlation", plain((8_000, 16), (2_000, 1_000)), MATRIX),
        *rows(
            [f"{name}, condensed" for name in ("single", "average", "centroid")], plain((100, 16), (8_000, 16)), MATRIX
        ),
        *rows("average, Gower", plain((100, 12), (3_000, 12)), "R"),
        *rows("DIANA", plain((100, 4), (1_000, 16)), "R"),
        *rows("dissimilarities", SHORT, "scipy"),
        *rows("bisecting", SIZES, "sklearn"),
        *rows("Tree.cut", [*SHORT, *plain((1_000_000, 2))], "scipy"),
        *rows(methods("Tree", "cophenetic_distances cophenetic_correlation"), SHORT, "scipy"),
    ],
    "large-trees": [
        *rows("single", plain((100_000, 3), (1_000_000, 3)), "quitefastmst"),
        *rows("ward", plain((100_000, 3), (1_000_000, 3))),
        *rows(["average", "complete"], plain((100_000, 16))),
    ],
    "validation": [
        *rows("silhouette", [Table(15_000, 16, 5, "float64"), Table(8_000, 128, 5, "float64")], "sklearn", 4),
        *rows("silhouette", sized(100), "sklearn"),
        *rows("choose_k", sized(100, 3_000), "sklearn"),
        *rows("gap statistic", [Table(200, 4, 3, "float64"), Table(1_000, 10, 4, "float64")], "R"),
        *rows("stability", [Table(200, 4, 3, "float64", "separated"), Table(10_000, 10, 4, "float64")], "R"),
    ],
    "neural": [
        *rows("RBM", BITS[:1], "torch, sklearn", 2),
        *rows("RBM", BITS[1:], "torch, sklearn"),
        *rows("autoencoder", [Table(30_000, 784, 128, "float32", "binary")], "torch, sklearn", 1.5),
        *rows("autoencoder", [Table(30_000, 20, 8, "float32"), Table(2_000, 8, 3, "float64")], "torch, sklearn", 2),
        *rows("autoencoder", [Table(10_000, 3_000, 300, "float32")], "torch, sklearn"),
        *rows("RBM.transform", BITS, "sklearn"),
        *rows(["RBM.gibbs", "RBM.score_samples", "DeepBeliefNet.predict_proba"], SMALL_AND_LONG, "sklearn"),
    ],
    "files": [
        *rows("read CSV", [*SIZES, *sized(1_000_000, form="mixed"), *plain((100, 5_000))], "polars, pandas"),
        *rows("read Parquet", SMALL_AND_LONG, "polars, pandas"),
        *rows("read Excel", SHORT, "polars"),
        *rows(["save", "load"], SMALL_AND_LONG, "sklearn"),
    ],
    "plots": [
        *rows(["biplot", "silhouettes"], SIZES, "matplotlib"),
        *rows("scree", sized(100), "matplotlib"),
        *rows("dendrogram", [*SHORT, *plain((1_000_000, 2))], "scipy"),
        *rows("clustered_heatmap", SHORT, "seaborn"),
        *rows("correlation_map", SMALL_AND_LONG, "seaborn"),
        *rows("cluster_profiles", sized(100), "seaborn"),
    ],
    "commands": [
        *rows("covey analyze", [Table(1_000_000, 20, 5, "float64")], "sklearn", 2),
        *rows("covey analyze, example", EXAMPLE, "sklearn", 1 / 4),
        *rows("covey analyze, example, compiling", EXAMPLE, "sklearn", 1 / 25),
        *rows(["covey pca", "covey kmeans"], SMALL_AND_LONG, "sklearn"),
        *rows("covey pcr", SHORT, "sklearn"),
        *rows("covey ca", sized(100, 200_000, dtype="text"), "prince"),
        *rows("covey tree", sized(100, 20_000), "fastcluster"),
        *rows(["covey autoencoder", "covey rbm"], [Table(100_000, 12, 5, "float64", "binary")], "sklearn"),
        *rows([*FIRST_FITS, *(f"{name}, compiling" for name in FIRST_FITS)], sized(100), "sklearn"),
    ],
    "no-peer": [
        *rows(methods("PCA", "row_cos2 row_contributions score_distances residual_distances supplementary"), LONG),
        *rows([*methods("PCA", "summary varimax parallel_analysis impute from_covariance"), "PCR.scores"], LONG),
        *rows("FAMD.row_cos2", SURVEYS[:1]),
        *rows([*methods("AgglomerativeClustering", "predict recut"), "DivisiveClustering.predict"], sized(10_000)),
        *rows("Tree.newick", plain((1_000_000, 2))),
        *rows([*methods("Autoencoder", "transform inverse_transform reconstruction_error"), "RBM.free_energy"], LONG),
        *rows([*methods("RBM", "generate log_partition"), "DeepBeliefNet.generate"], sized(10_000)),
        *rows(["separation", "code_space"], LONG),
        *rows("category_map", SURVEYS[:1]),
        *rows(["cv_curve", "choice_of_k", "gap_curve", "stability_by_cluster"], sized(100)),
        *rows(["reconstructions", "loss_curves", "filters", "imagined"], sized(100)),
        *rows("covey assign", LONG),
        *rows("covey dbn", [Table(100_000, 12, 5, "float64", "binary")]),
    ],
}
ENVIRONMENTS = {
    "avx2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma", "OPENBLAS_CORETYPE": "Haswell"},
}
