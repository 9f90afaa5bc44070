"""The tasks of the PCA family; see `contestants`."""

import math
from importlib import import_module
from typing import Any

import numpy as np
from data import Table, Task, Timed, counts, in_form, levels_frame, matrix, sparse_matrix, target


def _pca(library: str, table: Table, *, scale: bool = False, solver: str | None = None) -> Any:
    n_components = table.n_groups if table.n_groups < min(table.n_rows, table.n_columns) else None
    if library == "covey":
        return import_module("covey").PCA(n_components, scale=scale)
    package = import_module({"sklearn": "sklearn", "intelex": "sklearnex"}[library] + ".decomposition")
    # On wide tables scikit-learn's default solver is approximate.
    model = package.PCA(n_components, svd_solver=solver or ("full" if table.n_rows < table.n_columns else "auto"))
    if not scale:
        return model
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), model)


def _pca_input(table: Table) -> Any:
    return sparse_matrix(table) if table.form == "sparse" else in_form(matrix(table), table.form)


def _pca_fit(**options: Any) -> Task:
    def task(library: str, table: Table) -> Timed:
        X = _pca_input(table)
        if library == "bare":  # uncentred, so it has no answer to compare
            return lambda: np.linalg.eigh(X.T @ X), lambda _: math.nan
        model = _pca(library, table, **options)
        last = model[-1] if hasattr(model, "steps") else model
        place = -1 if options.get("solver") else 0  # an iterative solver finds the last one last
        return lambda: model.fit(X), lambda _: float(last.explained_variance_ratio_[place])

    return task


def _size_of_first(scores: Any) -> float:
    return float(np.abs(np.asarray(scores)[:, 0]).sum(dtype=np.float64))


def pca_transform(library: str, table: Table) -> Timed:
    X = _pca_input(table)
    model = _pca(library, table).fit(X)
    return lambda: model.transform(X), _size_of_first


def pcr(library: str, table: Table) -> Timed:
    """The choice among 1 to k components by 10 folds. Covey always tries every number."""
    values = matrix(table)
    X, y = in_form(values, table.form), target(values)
    if library == "covey":
        model = import_module("covey").PCR()
        return lambda: model.fit(X, y), lambda _: float(model.cv_rmse_[1 : table.n_groups + 1].min() ** 2)
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import GridSearchCV

    pipeline = _pca(library, table, scale=True)
    pipeline.steps.append(("regression", LinearRegression()))
    grid = {"pca__n_components": range(1, table.n_groups + 1)}
    search = GridSearchCV(pipeline, grid, cv=10, scoring="neg_mean_squared_error", n_jobs=-1)
    return lambda: search.fit(X, y), lambda _: -search.best_score_


def _correspondence(method: str, call: str) -> Task:
    """prince runs with its default solver, which is approximate and its fastest."""

    def task(library: str, table: Table) -> Timed:
        form = "pandas" if library == "prince" and table.form == "polars" else table.form
        X = counts(table) if method == "CA" else levels_frame(table._replace(form=form), with_numbers=method == "FAMD")
        model = getattr(import_module(library), method)(n_components=table.n_groups)
        if call == "fit":
            return lambda: model.fit(X), lambda _: float(model.eigenvalues_[-1])
        model.fit(X)
        return lambda: model.transform(X), _size_of_first

    return task


PCA_TASKS: dict[str, Task] = {
    "PCA": _pca_fit(),
    "bare PCA": _pca_fit(),
    "scaled PCA": _pca_fit(scale=True),
    "top k": _pca_fit(solver="arpack"),
    "PCA.transform": pca_transform,
    "PCR": pcr,
    **{method: _correspondence(method, "fit") for method in ("CA", "MCA", "FAMD")},
    **{f"{method}.transform": _correspondence(method, "transform") for method in ("MCA", "FAMD")},
}
