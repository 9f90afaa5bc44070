"""What `covey kmeans` starts from, with errors in the table's own terms."""

import numpy as np

from covey.blocks import MemoryBlocks
from covey.blocks.sphere import unit_rows
from covey.compute.rows import Array
from covey.errors import FileRowsError, InputError, RowsError
from covey.estimator import as_generator
from covey.kmeans import KMeans
from covey.kmeans.lloyd import too_few_rows
from covey.kmeans.seeding import RULES, Seeder, partition_means
from covey.tables.selection import Selection
from covey.text import counted


def directions(rows: Array, chosen: Selection, *, are_scaled: bool) -> Array:
    try:
        return unit_rows(rows, None)
    except RowsError as error:
        problem = error.problem.replace("are 0", "are at the mean") if are_scaled else error.problem
        raise FileRowsError(problem, chosen.rows[error.rows].tolist()) from None


def one_start(
    blocks: MemoryBlocks, chosen: Selection, model: KMeans, column: str | None, rows: list[int] | None
) -> tuple[Array, Array | None]:
    """When the user gives it or wants to see its steps: the centres, and any labels whose means they are."""
    n_clusters = model.n_clusters
    if n_clusters > blocks.n_counted:
        raise too_few_rows(n_clusters, blocks.n_counted, "row")
    if rows:
        return blocks.take(_places(chosen, rows, n_clusters)), None
    seeder = Seeder(blocks, n_clusters, as_generator(model.random_state))
    if column is not None:
        labels = _labels(blocks, chosen, column, n_clusters)
    elif model.init == "random-partition":
        labels = seeder.random_labels()
    else:
        return RULES[model.init](seeder), None
    return partition_means(blocks, labels, n_clusters), labels


def _places(chosen: Selection, rows: list[int], n_clusters: int) -> Array:
    if len(set(rows)) != n_clusters or len(rows) != n_clusters:
        raise InputError(f"--start-row must name {counted(n_clusters, 'different row')}, one for each cluster.")
    if absent := [row for row in rows if row > chosen.table.height or row - 1 not in chosen.rows]:
        raise InputError(f"Row {absent[0]} is not among the rows that are clustered.")
    return np.searchsorted(chosen.rows, np.array(rows) - 1)


def _labels(blocks: MemoryBlocks, chosen: Selection, column: str, n_clusters: int) -> Array:
    """Clusters are numbered from 0 in the order of the column's values."""
    given = chosen.table.get_column(column).alias("").gather(chosen.rows)
    if given.has_nulls():
        raise InputError(f"Column {column!r} gives no cluster to row {chosen.rows[given.is_null().arg_max()] + 1}.")
    labels = (given.rank("dense") - 1).to_numpy().astype(np.int32)
    count = int(np.count_nonzero(np.bincount(labels, blocks.weights)))
    if count != n_clusters or labels.max() >= n_clusters:
        raise InputError(f"Column {column!r} gives the rows {counted(count, 'cluster')}, not {n_clusters:,}.")
    return labels
