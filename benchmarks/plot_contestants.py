"""Each plot, drawn and saved as PNG; see `contestants`. A peer draws the plainest picture of the same numbers."""

import io
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from data import Table, Task, Timed, matrix
from method_contestants import fitted

_MODELS = {
    "biplot": "PCA",
    "scree": "PCA",
    "category_map": "MCA",
    "cluster_profiles": "KMeans",
    "code_space": "Autoencoder",
    "reconstructions": "Autoencoder",
    "loss_curves": "Autoencoder",
    "filters": "RBM",
    "imagined": "RBM",
}


def _arguments(name: str, table: Table) -> tuple[Any, ...]:
    import covey

    X = matrix(table)
    if name in _MODELS:
        model, rows, _ = fitted(_MODELS[name], "covey", table)
        return (model, rows) if name in ("biplot", "category_map", "code_space", "reconstructions") else (model,)
    labels = X[:, :3].argmax(axis=1)
    return {
        "dendrogram": lambda: (covey.linkage(X, "ward"),),
        "clustered_heatmap": lambda: (covey.linkage(X, "ward"), X),
        "correlation_map": lambda: (X,),
        "silhouettes": lambda: (np.tanh(X[:, 4]), labels),
        "separation": lambda: (X[:, 0], labels % 2),
        "cv_curve": lambda: (covey.PCR().fit(X[:, 1:], X[:, 0]),),
        "choice_of_k": lambda: (covey.choose_k(X),),
        "gap_curve": lambda: (covey.gap_statistic(X, n_references=5),),
        "stability_by_cluster": lambda: (covey.stability(X, n_clusters=4, n_draws=5),),
    }[name]()


def _biplot(pca: Any, X: Any) -> None:
    from matplotlib import pyplot as plt

    plt.plot(*pca.transform(X)[:, :2].T, ".", markersize=2)
    for column, tip in enumerate(pca.components_[:2].T):
        plt.annotate(f"x{column}", (0, 0), 5 * tip, arrowprops={"arrowstyle": "<-"})


def _silhouettes(widths: Any, labels: Any) -> None:
    from matplotlib import pyplot as plt

    order = np.lexsort([widths, labels])
    for label in np.unique(labels):
        places = np.flatnonzero(labels[order] == label)
        plt.fill_betweenx(places, widths[order[places]])


def _peer(name: str) -> Callable[..., Any]:
    import seaborn as sns
    from matplotlib import pyplot as plt
    from scipy.cluster.hierarchy import dendrogram

    return {
        "biplot": _biplot,
        "silhouettes": _silhouettes,
        "scree": lambda pca: plt.bar(range(pca.n_components_), pca.explained_variance_ratio_),
        "dendrogram": partial(dendrogram, p=60, truncate_mode="lastp"),
        "clustered_heatmap": lambda Z, X: sns.clustermap(X, row_linkage=Z, col_cluster=False),
        "correlation_map": lambda X: sns.heatmap(np.corrcoef(X.T), annot=True),
        "cluster_profiles": lambda kmeans: sns.heatmap(kmeans.cluster_centers_.T, annot=True),
    }[name]


def _plot(name: str) -> Task:
    def task(library: str, table: Table) -> Timed:
        from matplotlib import pyplot as plt

        from covey import plots

        arguments, draw = _arguments(name, table), getattr(plots, name) if library == "covey" else _peer(name)

        def call() -> None:
            drawn = draw(*arguments)
            (drawn.figure if library == "covey" else plt.gcf()).savefig(io.BytesIO(), dpi=100)
            plt.close("all")

        return call, lambda _: math.nan

    return task


PLOTS = """biplot scree correlation_map cluster_profiles dendrogram clustered_heatmap silhouettes separation code_space
category_map cv_curve choice_of_k gap_curve stability_by_cluster reconstructions loss_curves filters imagined"""
PLOT_TASKS: dict[str, Task] = {name: _plot(name) for name in PLOTS.split()}
