"""The tasks of k-means; see `contestants`. The answer is an inertia, measured here the same way for every library."""

from importlib import import_module
from typing import Any

import numpy as np
from data import Table, Task, Timed, in_form, matrix, sparse_matrix
from scipy.sparse import issparse

STEPS = 30


def kmeans(library: str) -> Any:
    return import_module({"covey": "covey", "intelex": "sklearnex.cluster"}.get(library, "sklearn.cluster")).KMeans


def _input(table: Table) -> tuple[Any, Any, Any]:
    """The values, the same in the table's form, and its first rows as centres."""
    if table.form == "sparse":
        from sklearn.feature_extraction.text import TfidfTransformer

        values = TfidfTransformer().fit_transform(sparse_matrix(table))
        # Means of a few rows, since most rows would be equally far from all single ones.
        start = np.vstack([values[first :: table.n_groups][:20].mean(axis=0).A for first in range(table.n_groups)])
        return values, values, start
    values = matrix(table)
    return values, in_form(values, table.form), values[: table.n_groups].astype(np.result_type(values, np.float32))


def _inertia(values: Any, centres: Any) -> float:
    centres, inertia = np.asarray(centres, np.float64), 0.0
    lengths, factors = (centres**2).sum(axis=1), np.ascontiguousarray(-2 * centres.T)
    for first in range(0, values.shape[0], 4096):
        rows = values[first : first + 4096].astype(np.float64)
        inertia += ((rows.data if issparse(rows) else rows) ** 2).sum() + (rows @ factors + lengths).min(axis=1).sum()
    return float(inertia)


def _fitting(model: Any, X: Any, values: Any) -> Timed:
    return lambda: model.fit(X), lambda fitted: _inertia(values, fitted.cluster_centers_)


def _faiss(values: Any, start: Any, **options: Any) -> Timed:
    import faiss

    single, start = values.astype(np.float32), start.astype(np.float32)  # faiss has no float64
    options |= {"min_points_per_centroid": 1, "max_points_per_centroid": len(values)}  # all rows, and no warning

    def train() -> Any:
        model = faiss.Kmeans(start.shape[1], len(start), niter=STEPS, **options)
        model.train(single, init_centroids=start)
        return model.centroids

    return train, lambda centres: _inertia(values, centres)


def lloyd(library: str, table: Table) -> Timed:
    """30 steps from the same centres."""
    values, X, start = _input(table)
    if library == "faiss":
        return _faiss(values, start)
    options = {"algorithm": "elkan"} if library == "elkan" else {}
    return _fitting(kmeans(library)(len(start), init=start, n_init=1, max_iter=STEPS, tol=0, **options), X, values)


def cosine(library: str, table: Table) -> Timed:
    """On rows of length 1. scikit-learn has no spherical form, so its centres get that length only at the end."""
    values = matrix(table)
    values = values / np.linalg.norm(values, axis=1, keepdims=True)
    start, options = values[: table.n_groups].copy(), {"metric": "cosine"} if library == "covey" else {}
    if library == "faiss":
        return _faiss(values, start, spherical=True)
    model = kmeans(library)(len(start), init=start, n_init=1, max_iter=STEPS, tol=0, **options)
    return lambda: model.fit(values).cluster_centers_, lambda c: _inertia(
        values, c / np.linalg.norm(c, axis=1)[:, None]
    )


def seeding(library: str, table: Table) -> Timed:
    """Greedy k-means++ and one step, which is the least that the estimators do. Each library has its own luck."""
    values, X, _ = _input(table)
    return _fitting(kmeans(library)(table.n_groups, n_init=1, max_iter=1, random_state=0), X, values)


def default_fit(library: str, table: Table) -> Timed:
    """A peer's time is that of its default, and its answer that of scikit-learn's best of ten starts."""
    values, X, _ = _input(table)
    call, answer = _fitting(kmeans(library)(table.n_groups, random_state=0), X, values)
    if library == "covey":
        return call, answer
    return call, lambda _: answer(kmeans("sklearn")(table.n_groups, n_init=10, random_state=0).fit(X))


def _seeded_fits(n_seeds: int) -> Task:
    def task(library: str, table: Table) -> Timed:
        X, options = matrix(table), {"n_init": 10} if library == "ten starts" else {}
        kind = import_module("bkmeans").BKMeans if library == "bkmeans" else kmeans(library)
        return (
            lambda: [kind(n_clusters=table.n_groups, random_state=seed, **options).fit(X) for seed in range(n_seeds)],
            lambda models: np.mean([_inertia(X, model.cluster_centers_) for model in models]),
        )

    return task


def _to_superkmeans_inertia(**options: Any) -> Task:
    """Covey starts from random rows, as the peer does, and takes the fewest steps that reach the peer's inertia."""

    def task(library: str, table: Table) -> Timed:
        from superkmeans import SuperKMeans

        X, k = matrix(table), table.n_groups

        def train() -> Any:
            return SuperKMeans(k, table.n_columns, **options).train(X)

        if library == "superkmeans":
            return train, lambda centres: _inertia(X, centres)
        goal, model = _inertia(X, train()), kmeans(library)(k, init="random", n_init=1, max_iter=1, tol=0)
        while model.fit(X).inertia_ > goal * 1.001 and not model.converged_:
            model.max_iter += 1 + model.max_iter // 6
        return _fitting(model, X, X)

    return task


def _fitted_method(method: str) -> Task:
    def task(library: str, table: Table) -> Timed:
        _, X, start = _input(table)
        model = kmeans(library)(len(start), init=start, n_init=1, max_iter=1).fit(X)
        return lambda: getattr(model, method)(X), lambda result: np.sum(result, dtype=np.float64)

    return task


def _online(method: str) -> Task:
    def task(library: str, table: Table) -> Timed:
        kind = (
            import_module("covey").OnlineKMeans
            if library == "covey"
            else import_module("sklearn.cluster").MiniBatchKMeans
        )
        X = matrix(table)
        return (
            lambda: getattr(kind(table.n_groups, random_state=0), method)(X),
            lambda model: _inertia(X, model.cluster_centers_),
        )

    return task


KMEANS_TASKS: dict[str, Task] = {
    "Lloyd": lloyd,
    "cosine": cosine,
    "seeding": seeding,
    "default fit": default_fit,
    "10 default fits": _seeded_fits(10),
    "3 default fits": _seeded_fits(3),
    "to its default's inertia": _to_superkmeans_inertia(),
    "to its 10 full steps' inertia": _to_superkmeans_inertia(
        hierarchical=False, sampling_fraction=1.0, max_points_per_cluster=10**6, early_termination=False
    ),
    **{f"KMeans.{method}": _fitted_method(method) for method in ("predict", "transform", "score")},
    **{f"OnlineKMeans.{method}": _online(method) for method in ("fit", "partial_fit")},
}
