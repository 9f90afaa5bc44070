"""The other methods of fitted models; see `contestants`. Many have no peer, and are timed alone."""

import math
from collections.abc import Callable
from copy import copy
from importlib import import_module
from typing import Any

import numpy as np
from data import Table, Task, Timed, counts, in_form, levels_frame, matrix, target

# What a peer calls a method, if not the same.
_PEER_NAMES = {
    "CA.transform": "row_coordinates",
    "CA.row_cos2": "row_cosine_similarities",
    "MCA.row_cos2": "row_cosine_similarities",
}


def _size(result: Any) -> float:
    """It does not depend on the signs of components."""
    try:
        return float(np.abs(np.asarray(result, np.float64)).sum())
    except TypeError, ValueError:
        return math.nan


def fitted(name: str, library: str, table: Table) -> tuple[Any, Any, Any]:
    """A model, its rows and any target."""
    k, y = table.n_groups, None
    if name in ("MCA", "FAMD"):
        X = levels_frame(table, with_numbers=name == "FAMD")
    elif name == "CA":
        X = counts(table._replace(form="pandas"))
    else:
        X = in_form((matrix(table) > 0) * np.float32(1) if name == "RBM" else matrix(table), table.form)
        y = {"PCR": target(matrix(table)), "DeepBeliefNet": matrix(table)[:, :3].argmax(axis=1)}.get(name)
    if library == "covey":
        options = {"n_epochs": 1} if name in ("RBM", "Autoencoder", "DeepBeliefNet") else {}
        options |= {"method": "kmeans"} if name == "DivisiveClustering" else {}
        model = getattr(import_module("covey"), name)([k, k] if name == "DeepBeliefNet" else k, **options)
    elif library == "prince":
        model = getattr(import_module("prince"), name)(k)
    else:
        model = _from_scikit_learn(name, k)
    return model.fit(X, y), X, y


def _from_scikit_learn(name: str, k: int) -> Any:
    from sklearn import cluster, decomposition, linear_model, neural_network, pipeline, preprocessing

    pca, scaler = decomposition.PCA(k), preprocessing.StandardScaler()
    return {
        "KMeans": cluster.KMeans(k),
        "PCA": pca,
        "PCR": pipeline.make_pipeline(scaler, pca, linear_model.LinearRegression()),
        "RBM": neural_network.BernoulliRBM(k, n_iter=1, batch_size=1000),
        "DeepBeliefNet": neural_network.MLPClassifier([k, k], "logistic", max_iter=1, batch_size=1000),
    }[name]


def _method(name: str, method: str, arguments: Callable[[Any, Any, Any], tuple[Any, ...]]) -> Task:
    def task(library: str, table: Table) -> Timed:
        model, X, y = fitted(name, library, table)
        call = getattr(model, method if library == "covey" else _PEER_NAMES.get(f"{name}.{method}", method))
        given, has_luck = arguments(model, X, y), name in ("RBM", "Autoencoder", "DeepBeliefNet")
        if library == "covey" and name == "RBM" and method == "score_samples":  # a model keeps its first estimate
            return lambda: copy(model).score_samples(*given), lambda _: math.nan
        return lambda: call(*given), lambda result: math.nan if has_luck else _size(result)

    return task


def _partial_fit(library: str, table: Table) -> Timed:
    """Ten batches."""
    kind = import_module("covey").PCA if library == "covey" else import_module("sklearn.decomposition").IncrementalPCA
    batches = np.array_split(matrix(table), 10)

    def call() -> Any:
        model = kind(table.n_groups)
        for batch in batches:
            model.partial_fit(batch)
        return model.explained_variance_

    return call, _size


def _impute(library: str, table: Table) -> Timed:
    X = np.where(np.random.default_rng(0).random(table[:2]) < 0.03, np.nan, matrix(table))
    return lambda: import_module("covey").PCA(table.n_groups, missing="impute").fit(X).impute(X), _size


def _from_covariance(library: str, table: Table) -> Timed:
    covariance, covey = np.cov(matrix(table).T), import_module("covey")
    return lambda: covey.PCA.from_covariance(covariance).explained_variance_, _size


def _tree_method(method: str) -> Task:
    """From a linkage matrix, so Covey's time includes checking it and making a `Tree`."""

    def task(library: str, table: Table) -> Timed:
        from scipy.cluster import hierarchy
        from scipy.spatial.distance import pdist

        import covey

        X, k = matrix(table), table.n_groups
        Z = covey.linkage(X, "ward")
        ours, theirs = {
            "cut": (lambda: covey.Tree(Z).cut(n_clusters=k), lambda: hierarchy.fcluster(Z, k, "maxclust")),
            "cophenetic_distances": (lambda: covey.Tree(Z).cophenetic_distances(), lambda: hierarchy.cophenet(Z)),
            "cophenetic_correlation": (
                lambda: covey.Tree(Z).cophenetic_correlation(X),
                lambda: hierarchy.cophenet(Z, pdist(X))[0],
            ),
            "newick": (lambda: len(covey.Tree(Z).newick()), None),
        }[method]
        answer = (lambda labels: np.bincount(labels).max()) if method == "cut" else _size
        return ours if library == "covey" else theirs, answer

    return task


_ON_ROWS = {
    "PCA": "fit_transform row_cos2 row_contributions score_distances residual_distances",
    "CA": "transform row_cos2",
    "MCA": "row_cos2",
    "FAMD": "row_cos2",
    "PCR": "predict scores",
    "AgglomerativeClustering": "predict",
    "DivisiveClustering": "predict",
    "RBM": "gibbs score_samples free_energy",
    "Autoencoder": "transform reconstruction_error",
    "DeepBeliefNet": "predict_proba",
}
_OTHERS: dict[str, Callable[[Any, Any, Any], tuple[Any, ...]]] = {
    **{f"{name}.{method}": lambda _, X, y: (X,) for name, methods in _ON_ROWS.items() for method in methods.split()},
    **dict.fromkeys(["PCA.inverse_transform", "Autoencoder.inverse_transform"], lambda m, X, y: (m.transform(X),)),
    **dict.fromkeys(["PCA.summary", "PCA.varimax", "PCA.parallel_analysis", "RBM.log_partition"], lambda *_: ()),
    "RBM.generate": lambda *_: (100,),
    "DeepBeliefNet.generate": lambda *_: (0, 100),
    "PCA.supplementary": lambda _, X, y: (X, X[:, :2]),
    "PCR.score": lambda _, X, y: (X, y),
    "AgglomerativeClustering.recut": lambda *_: (9,),
}
METHOD_TASKS: dict[str, Task] = {
    **{name: _method(*name.split("."), arguments) for name, arguments in _OTHERS.items()},
    **{f"Tree.{m}": _tree_method(m) for m in ("cut", "cophenetic_distances", "cophenetic_correlation", "newick")},
    "PCA.partial_fit": _partial_fit,
    "PCA.impute": _impute,
    "PCA.from_covariance": _from_covariance,
}
