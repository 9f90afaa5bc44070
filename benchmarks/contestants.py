"""Each library's public call for each task.

A task prepares its input outside the clock. It returns the call to time, and a function that turns the call's
result into one number, by which the libraries' answers are compared.
"""

import subprocess
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from data import Table, in_form, levels_frame, matrix
from neural_contestants import NEURAL_TASKS
from pca_contestants import PCA_TASKS
from tree_contestants import TREE_TASKS, Timed
from validation_contestants import VALIDATION_TASKS

STEPS = 30
_HERE = Path(__file__).parent


def _estimator(library: str, name: str) -> Any:
    package = {"covey": "covey", "sklearn": "sklearn", "elkan": "sklearn", "intelex": "sklearnex"}[library]
    part = {"KMeans": ".cluster", "silhouette_score": ".metrics"}[name]
    return getattr(import_module(package + ("" if library == "covey" else part)), name)


def _inertia(values: Any, centres: Any) -> float:
    """Measured here in float64, the same way for every library."""
    centres, inertia = np.asarray(centres, np.float64), 0.0
    for first in range(0, len(values), 4096):
        rows = values[first : first + 4096].astype(np.float64)
        inertia += (rows**2).sum() + ((centres**2).sum(axis=1) - 2 * rows @ centres.T).min(axis=1).sum()
    return float(inertia)


def lloyd(library: str, table: Table) -> Timed:
    """30 steps from the same rows."""
    values = matrix(table)
    start, X = values[: table.n_groups].copy(), in_form(values, table.form)
    if library == "faiss":
        import faiss

        single, start = values.astype(np.float32), start.astype(np.float32)  # faiss has no float64

        def train() -> Any:
            model = faiss.Kmeans(table.n_columns, len(start), niter=STEPS, max_points_per_centroid=len(values))
            model.train(single, init_centroids=start)
            return model.centroids

        return train, lambda centres: _inertia(values, centres)
    options = {"algorithm": "elkan"} if library == "elkan" else {}
    model = _estimator(library, "KMeans")(len(start), init=start, n_init=1, max_iter=STEPS, tol=0, **options)
    return lambda: model.fit(X), lambda fitted: _inertia(values, fitted.cluster_centers_)


def default_fit(library: str, table: Table) -> Timed:
    """K-means++ and Lloyd with default settings. The libraries draw different starts."""
    values = matrix(table)
    X, model = in_form(values, table.form), _estimator(library, "KMeans")(table.n_groups, random_state=0)
    return lambda: model.fit(X), lambda fitted: _inertia(values, fitted.cluster_centers_)


def _fitted_method(method: str) -> Callable[[str, Table], Timed]:
    def task(library: str, table: Table) -> Timed:
        values = matrix(table)
        X, start = in_form(values, table.form), values[: table.n_groups].copy()
        model = _estimator(library, "KMeans")(len(start), init=start, n_init=1, max_iter=1).fit(X)
        return lambda: getattr(model, method)(X), lambda result: float(result.sum(dtype=np.float64))

    return task


def silhouette(library: str, table: Table) -> Timed:
    X, score = matrix(table), _estimator(library, "silhouette_score")
    labels = X[:, : table.n_groups].argmax(axis=1)
    return lambda: score(X, labels), float


def analyze(library: str, table: Table) -> Timed:
    """Whole processes on a CSV file: `covey analyze`, report included, or the script that it replaces."""
    import polars as pl

    pl.DataFrame(matrix(table).round(4), orient="row").write_csv("table.csv")
    if library == "covey":
        return _process("-m", "covey", "analyze", "table.csv")
    return _process(str(_HERE / "glue_script.py"), "table.csv")


def example(library: str, table: Table) -> Timed:
    """`covey analyze` on the example, or only importing scikit-learn's clustering and pyplot."""
    if library == "covey":
        return _process("-m", "covey", "analyze", str(_HERE.parent / "examples" / "penguins.csv"), "-o", "out")
    return _process("-c", "import sklearn.cluster, matplotlib.pyplot")


def _method_command(words: str, script: str) -> Callable[[str, Table], Timed]:
    """Whole processes on a CSV file: the command, or pandas and a peer."""

    def task(library: str, table: Table) -> Timed:
        frame = levels_frame(table, with_numbers=False) if words == "ca" else in_form(matrix(table).round(4), "pandas")
        frame.to_csv("table.csv", index=False)
        if library == "covey":
            return _process("-m", "covey", *words.split(), "table.csv")
        return _process("-c", f"import pandas; X = pandas.read_csv('table.csv')\n{script}")

    return task


_SCALED_PCA = """
from sklearn import decomposition, linear_model, model_selection, pipeline, preprocessing
steps = preprocessing.StandardScaler(), decomposition.PCA()
"""
_GRID_SEARCH = """
y, model = X.pop("x0"), pipeline.make_pipeline(*steps, linear_model.LinearRegression())
model_selection.GridSearchCV(model, {"pca__n_components": range(1, X.shape[1] + 1)}, cv=10, n_jobs=-1).fit(X, y)
"""


def _process(*arguments: str) -> Timed:
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), lambda _: np.nan


TASKS: dict[str, Callable[[str, Table], Timed]] = {
    "Lloyd": lloyd,
    "default fit": default_fit,
    "predict": _fitted_method("predict"),
    "transform": _fitted_method("transform"),
    "silhouette": silhouette,
    "analyze": analyze,
    "example": example,
    "covey pca": _method_command("pca --scale", f"{_SCALED_PCA}pipeline.make_pipeline(*steps).fit(X)"),
    "covey pcr": _method_command("pcr --target x0", _SCALED_PCA + _GRID_SEARCH),
    "covey ca": _method_command("ca", "import prince; prince.MCA(5).fit(X)"),
    **NEURAL_TASKS,
    **PCA_TASKS,
    **TREE_TASKS,
    **VALIDATION_TASKS,
}
