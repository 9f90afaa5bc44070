"""The gap statistic and bootstrap stability, beside R's. Both sides run 20 draws of k-means with 10 starts."""

from collections.abc import Callable

from data import Table, in_form, matrix
from tree_contestants import Timed, in_r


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


VALIDATION_TASKS: dict[str, Callable[[str, Table], Timed]] = {"gap statistic": _gap, "stability": _stability}
