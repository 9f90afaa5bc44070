"""Whole processes; see `contestants`. A peer is a script that reads the file with pandas, fits and prints nothing."""

import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from data import Table, Task, Timed, in_form, levels_frame, matrix

_HERE = Path(__file__).parent
_SCALED_PCA = """
from sklearn import decomposition, linear_model, model_selection, pipeline, preprocessing
steps = preprocessing.StandardScaler(), decomposition.PCA()
"""
_GRID_SEARCH = """
y, model = X.pop("x0"), pipeline.make_pipeline(*steps, linear_model.LinearRegression())
model_selection.GridSearchCV(model, {"pca__n_components": range(1, X.shape[1] + 1)}, cv=10, n_jobs=-1).fit(X, y)
"""
_NETWORKS = "from sklearn.neural_network import *; options = dict(batch_size=100)\n"


def _process(*arguments: str, is_cold: bool = False) -> Timed:
    def call() -> None:
        with tempfile.TemporaryDirectory() as empty:
            environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if is_cold else {})
            subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=environment)

    return call, lambda _: math.nan


def _write(table: Table) -> None:
    if table.dtype == "text":
        levels_frame(table._replace(form="polars"), with_numbers=False).write_csv("table.csv")
    else:
        values = matrix(table._replace(kind="overlapping"))
        in_form((values > 0) * 1 if table.kind == "binary" else values.round(4), "polars").write_csv("table.csv")


def _command(words: str, script: str) -> Task:
    def task(library: str, table: Table) -> Timed:
        _write(table)
        if library == "covey":
            return _process("-m", "covey", *words.split(), "table.csv")
        return _process("-c", f"import pandas; X = pandas.read_csv('table.csv')\n{script}")

    return task


def _analyze(library: str, table: Table) -> Timed:
    _write(table)
    if library == "covey":
        return _process("-m", "covey", "analyze", "table.csv")
    return _process(str(_HERE / "glue_script.py"), "table.csv")


def _assign(library: str, table: Table) -> Timed:
    _write(table._replace(n_rows=300))
    _process("-m", "covey", "analyze", "table.csv", "-k", "5", "-o", "segments")[0]()
    _write(table)
    return _process("-m", "covey", "assign", "segments", "table.csv", "-o", "assigned.csv")


def _example(*, is_cold: bool) -> Task:
    """The yardstick only imports scikit-learn's clustering and pyplot."""

    def task(library: str, table: Table) -> Timed:
        if library == "covey":
            example = str(_HERE.parent / "examples" / "penguins.csv")
            return _process("-m", "covey", "analyze", example, "-o", "out", is_cold=is_cold)
        return _process("-c", "import sklearn.cluster, matplotlib.pyplot")

    return task


def _first_call(name: str, module: str, *, is_cold: bool) -> Task:
    def task(library: str, table: Table) -> Timed:
        rows = f"numpy.random.default_rng(0).normal(size={table[:2]})"
        script = f"import numpy; from {'covey' if library == 'covey' else module} import {name}; "
        return _process("-c", f"{script}{name}({table.n_groups}).fit({rows})", is_cold=is_cold)

    return task


_ESTIMATORS = {
    "KMeans": "sklearn.cluster",
    "PCA": "sklearn.decomposition",
    "AgglomerativeClustering": "sklearn.cluster",
}
COMMAND_TASKS: dict[str, Task] = {
    "covey analyze": _analyze,
    "covey assign": _assign,
    "covey analyze, example": _example(is_cold=False),
    "covey analyze, example, compiling": _example(is_cold=True),
    "covey pca": _command("pca --scale", f"{_SCALED_PCA}pipeline.make_pipeline(*steps).fit(X)"),
    "covey pcr": _command("pcr --target x0", _SCALED_PCA + _GRID_SEARCH),
    "covey ca": _command("ca", "import prince; prince.MCA(5).fit(X)"),
    "covey kmeans": _command("kmeans -k 5", "from sklearn.cluster import KMeans; KMeans(5).fit(X)"),
    "covey tree": _command(
        "tree -k 5",
        "import fastcluster as f, scipy.cluster.hierarchy as h; h.fcluster(f.linkage_vector(X, 'ward'), 5, 'maxclust')",
    ),
    "covey autoencoder": _command(
        "autoencoder --hidden 8 --epochs 20 --batch-size 100",
        f"{_NETWORKS}MLPRegressor(hidden_layer_sizes=8, max_iter=20, tol=0, **options).fit(X, X)",
    ),
    "covey rbm": _command(
        "rbm --hidden 8 --epochs 20 --batch-size 100", f"{_NETWORKS}BernoulliRBM(8, n_iter=20, **options).fit(X)"
    ),
    "covey dbn": _command("dbn --hidden 8 --label x0 --epochs 20 --batch-size 100", ""),
    **{f"import, {name}.fit": _first_call(name, module, is_cold=False) for name, module in _ESTIMATORS.items()},
    **{
        f"import, {name}.fit, compiling": _first_call(name, module, is_cold=True)
        for name, module in _ESTIMATORS.items()
    },
}
