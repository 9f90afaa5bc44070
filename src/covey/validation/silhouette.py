"""Exact Euclidean silhouettes, in memory that is linear in the number of rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from covey.blocks import Block, MemoryBlocks
from covey.compute.distances import measure_distances
from covey.compute.jit import kernel
from covey.compute.registers import LANES
from covey.compute.rows import Array, Rows
from covey.compute.targets import Targets, as_targets
from covey.compute.tile import Tile, new_tile
from covey.compute.vector import load, store
from covey.errors import InputError
from covey.text import counted
from covey.validation.dispersion import finite_matrix

_TARGETS_AT_ONCE = 1024
_ROWS_AT_ONCE = 256


def silhouette_samples(X: Any, labels: Any, *, n_jobs: int | None = None) -> Array:
    """(b − a) / max(a, b) for each row; 0 for a row that is alone in its cluster.

    a is the row's mean distance to the others in its cluster, and b that to the rows of the nearest other cluster.
    """
    matrix = finite_matrix(X)
    clusters, sizes = _numbered(labels, len(matrix))
    return _from_distance_sums(matrix, clusters, lambda sums, own: _widths(sums, own, sizes), n_jobs)


def silhouette_score(X: Any, labels: Any, *, n_jobs: int | None = None) -> float:
    """The mean of `silhouette_samples`: near 1 for clusters that lie far apart, near 0 for ones that overlap."""
    return float(silhouette_samples(X, labels, n_jobs=n_jobs).mean())


def sum_of_distances(matrix: Array) -> float:
    """Over the pairs of rows."""
    return float(_from_distance_sums(matrix, np.zeros(len(matrix), np.intp), lambda sums, _: sums[0], None).sum() / 2)


def _from_distance_sums(
    matrix: Array, clusters: Array, finish: Callable[[Array, Array], Array], n_jobs: int | None
) -> Array:
    """One number per row. `finish` gets some rows' summed distances to each cluster, and their own clusters."""
    parts = [slice(first, first + _TARGETS_AT_ONCE) for first in range(0, len(matrix), _TARGETS_AT_ONCE)]
    targets = [(as_targets(matrix[part], np.float64), clusters[part]) for part in parts]
    results, n_clusters = np.empty(len(matrix)), clusters.max() + 1

    def fill(block: Block) -> None:
        tile = new_tile(targets[0][0])
        for first in range(0, block.rows.n_rows, _ROWS_AT_ONCE):
            chosen = block.every_row[first : first + _ROWS_AT_ONCE]
            sums = np.zeros((n_clusters, _ROWS_AT_ONCE))
            for some_targets, their_clusters in targets:
                _add_distances(block.rows, chosen, some_targets, their_clusters, tile, sums)
            rows = chosen + block.span.start
            results[rows] = finish(sums[:, : len(rows)], clusters[rows])

    # Each row meets every row, but leaves only one number behind.
    blocks = MemoryBlocks(matrix, width=len(matrix), summary_lines=1, n_jobs=n_jobs)
    with np.errstate(invalid="ignore"):
        blocks.map(fill)
    blocks.require_finite(results)
    return results


def _numbered(labels: Any, n_rows: int) -> tuple[Array, Array]:
    labels = np.asarray(labels)
    if labels.shape != (n_rows,):
        raise InputError(f"labels has shape {labels.shape}, but X has {counted(n_rows, 'row')}.")
    try:
        values, clusters, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    except TypeError:
        values = None
    if values is None or (values != values).any():
        raise InputError("labels has missing values, or mixes text with numbers.")
    if len(sizes) < 2:
        raise InputError("Silhouettes need at least 2 clusters, and all rows have the same label.")
    return clusters, sizes


def _widths(sums: Array, own: Array, sizes: Array) -> Array:
    rows = np.arange(len(own))
    inside = sums[own, rows] / np.maximum(sizes[own] - 1, 1)
    sums[own, rows] = np.inf
    outside = (sums / sizes[:, None]).min(axis=0)
    larger = np.maximum(inside, outside)
    return np.where((sizes[own] == 1) | (larger == 0), 0, (outside - inside) / larger)


@kernel
def _add_distances(rows: Rows, chosen: Array, targets: Targets, clusters: Array, tile: Tile, sums: Array) -> None:
    """sums[c, i] += the distance from row chosen[i] to each target in cluster c."""
    for first in range(0, len(chosen), LANES):
        measure_distances(rows, chosen, first, targets, tile)
        for target in range(len(clusters)):
            index = clusters[target] * sums.shape[1] + first
            store(sums, index, load(sums, index, LANES) + load(tile.distances, target * LANES, LANES))
