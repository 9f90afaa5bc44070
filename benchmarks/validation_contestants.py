"""The checks for groups; see `contestants`. Beside R, both sides run 20 draws of k-means with 10 starts."""

from importlib import import_module

from data import Table, Task, Timed, in_form, matrix
from tree_contestants import in_r


def _silhouette(library: str, table: Table) -> Timed:
    X, score = matrix(table), import_module("covey" if library == "covey" else "sklearn.metrics").silhouette_score
    labels = X[:, : table.n_groups].argmax(axis=1)
    return lambda: score(X, labels), float


def _choice(library: str, table: Table) -> Timed:
    """The peer finds only the silhouette for each k. The answer is the highest."""
    X = matrix(table)
    if library == "covey":
        return lambda: import_module("covey").choose_k(X), lambda choice: max(choice.silhouettes)
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    return lambda: [silhouette_score(X, KMeans(k, n_init=10, random_state=0).fit_predict(X)) for k in range(2, 11)], max


def _gap(library: str, table: Table) -> Timed:
    """The answer is the sum of the gaps."""
    frame = in_form(matrix(table), "pandas")
    if library == "R":
        call = "clusGap(x, kmeans, K.max = 8, B = 20, nstart = 10, iter.max = 300, verbose = FALSE)"
        return in_r(frame, f'suppressWarnings({call})$Tab[, "gap"]')
    import covey

    return lambda: covey.gap_statistic(frame, max_clusters=8, n_references=20), lambda result: float(result.gap.sum())


def _stability(library: str, table: Table) -> Timed:
    """The answer is the sum of the clusters' mean Jaccard indices."""
    frame, count = in_form(matrix(table), "pandas"), table.n_groups
    if library == "R":
        options = f"B = 20, clustermethod = fpc::kmeansCBI, k = {count}, runs = 10, count = FALSE"
        return in_r(frame, f"suppressWarnings(fpc::clusterboot(x, {options}))$bootmean")
    import covey

    return lambda: covey.stability(frame, n_clusters=count, n_draws=20), lambda result: float(result.jaccard.sum())


VALIDATION_TASKS: dict[str, Task] = {
    "silhouette": _silhouette,
    "choose_k": _choice,
    "gap statistic": _gap,
    "stability": _stability,
}
