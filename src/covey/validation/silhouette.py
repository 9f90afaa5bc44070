"""Exact silhouettes, in memory that is linear in the number of rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from covey import progress
from covey.blocks.source import TOO_LARGE_TO_SQUARE
from covey.compute.distances import measure_distances
from covey.compute.jit import kernel
from covey.compute.pool import run_in_order, thread_count
from covey.compute.registers import LANES
from covey.compute.rows import Array, Rows, as_rows
from covey.compute.targets import Targets, as_targets
from covey.compute.tile import Tile, new_tile
from covey.compute.vector import load, store, total
from covey.compute.waiting import interruptible
from covey.errors import InputError
from covey.estimator import as_generator, require_count
from covey.hierarchy.metrics import Leaves, leaves_of_table, metric_named
from covey.hierarchy.pairs import map_lines
from covey.hierarchy.precomputed import refuse_dissimilarities
from covey.text import counted
from covey.validation.dispersion import finite_matrix
from covey.validation.inputs import distinct_labels

_PART = 256  # rows


def silhouette_samples(X: Any, labels: Any, *, metric: str = "euclidean", n_jobs: int | None = None) -> Array:
    """(b − a) / max(a, b) for each row; 0 for a row that is alone in its cluster.

    a is the row's mean distance to the others in its cluster, and b that to the rows of the nearest other cluster.
    `metric` is one of those of `dissimilarities`, or "precomputed" if `X` holds the dissimilarities.
    """
    return _silhouettes(X, labels, metric, np.arange, n_jobs)


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    sample_size: int | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> float:
    """The mean of `silhouette_samples`: near 1 for clusters that lie far apart, near 0 for ones that overlap.

    With `sample_size`, only that many rows, drawn by `random_state`, are compared.
    """

    def drawn(n_rows: int) -> Array:
        return as_generator(random_state).permutation(n_rows)[: require_count("sample_size", sample_size)]

    return float(_silhouettes(X, labels, metric, np.arange if sample_size is None else drawn, n_jobs).mean())


def sum_of_distances(matrix: Array) -> float:
    """Over the pairs of rows."""
    rows = np.arange(len(matrix))
    return float(_distance_sums(matrix, rows, np.zeros_like(rows), np.array([len(rows)]), None)[0].sum() / 2)


def _silhouettes(X: Any, labels: Any, metric: str, choose: Callable[[int], Array], n_jobs: int | None) -> Array:
    """Among the rows that `choose` takes from their number."""
    if (metric := metric_named(metric)) == "euclidean":
        refuse_dissimilarities(matrix := finite_matrix(X))
        n_rows, sums_of = len(matrix), partial(_distance_sums, matrix)
    else:
        leaves = leaves_of_table(X, metric)
        n_rows, sums_of = leaves.count, partial(_dissimilarity_sums, leaves)
    if (labels := np.asarray(labels)).shape != (n_rows,):
        raise InputError(f"labels has shape {labels.shape}, but X has {counted(n_rows, 'row')}.")
    _, clusters, sizes = distinct_labels(labels[rows := choose(n_rows)])
    if len(sizes) < 2:
        raise InputError("Silhouettes need at least 2 clusters, and all rows have the same label.")
    order = np.argsort(clusters, kind="stable")
    inside, outside = sums_of(rows[order], clusters[order], sizes, n_jobs)
    own_sizes, widths = sizes.repeat(sizes), np.empty(len(rows))
    inside /= np.maximum(own_sizes - 1, 1)
    larger = np.maximum(inside, outside)
    widths[order] = np.divide(outside - inside, larger, out=np.zeros(len(rows)), where=(own_sizes > 1) & (larger > 0))
    return widths


def _dissimilarity_sums(
    leaves: Leaves, order: Array, clusters: Array, sizes: Array, n_jobs: int | None
) -> tuple[Array, Array]:
    """Each row's summed dissimilarity to its own cluster, and its least mean to another. `order` is by cluster."""

    def summarise(first: int, lines: Array) -> tuple[Array, Array]:
        sums = np.add.reduceat(lines, sizes.cumsum() - sizes, axis=1)
        own = np.arange(len(lines)), clusters[first : first + len(lines)]
        inside, sums[own] = sums[own], np.inf
        return inside, (sums / sizes).min(axis=1)

    inside, outside = np.hstack(map_lines(leaves.paired_with(order), order, summarise, thread_count(n_jobs)))
    return inside, outside


@interruptible(lambda matrix: matrix.size > 10_000_000)
def _distance_sums(
    matrix: Array, order: Array, clusters: Array, sizes: Array, n_jobs: int | None
) -> tuple[Array, Array]:
    """The same for Euclidean rows, on the tile, which measures each pair once.

    The rows are cut into parts. A part meets itself and the later ones. Those keep only their least mean over the
    clusters that have ended, and their sum for the one that goes on.
    """
    n_rows = len(order)
    # Where a row meets few cells and leaves few sums, a longer part makes a call worth its cost.
    is_light = n_rows > 16 * _PART and max(4 * matrix.shape[1], len(sizes)) <= _PART // 2
    length = _PART * (4 if is_light else 1)
    spans = [slice(first, first + length) for first in range(0, n_rows, length)]
    parts = [as_targets(matrix[order[span]], np.float64) for span in spans]
    inside, outside, unfinished = np.empty(n_rows), np.full(n_rows, np.inf), np.zeros(n_rows)

    def measure(number: int) -> tuple[slice, Array, Array, Array]:
        """Its rows' sums by cluster. For other rows, their sums to its first and last, and least mean to the rest."""
        span, rows, tile = spans[number], as_rows(parts[number].points), new_tile(parts[0])
        chosen, first, last = np.arange(rows.n_rows), clusters[span][0], clusters[span][-1]
        own, to_rows = clusters[span] - first, np.zeros((len(sizes) - first, length))
        to_ends, to_rest = np.empty((1 + (last > first), n_rows)), np.full(n_rows, np.inf)
        for other, targets in zip(spans[number:], parts[number:], strict=True):
            to_targets = np.zeros((last - first + 1, len(targets.points)))
            _add_distances(rows, chosen, targets, tile, own, clusters[other] - first, to_rows, to_targets)
            to_ends[0, other], to_ends[-1, other] = to_targets[0], to_targets[-1]
            if last - first > 1:
                to_rest[other] = (to_targets[1:-1] / sizes[first + 1 : last, None]).min(axis=0)
        return span, to_rows[:, : rows.n_rows], to_ends[:, span.stop :], to_rest[span.stop :]

    def take_up(measured: tuple[slice, Array, Array, Array]) -> None:
        span, to_rows, to_ends, to_rest = measured
        (first, last), later = clusters[span][[0, -1]], slice(span.stop, None)
        own = clusters[span] - first, np.arange(to_rows.shape[1])
        to_rows[0] += unfinished[span]
        inside[span], to_rows[own] = to_rows[own], np.inf
        to_rows /= sizes[first:, None]
        outside[span] = np.minimum(outside[span], to_rows.min(axis=0))
        if span.stop < n_rows:
            progress.step(f"row {span.stop:,} of {n_rows:,}")
            n_ended = len(to_ends) - (clusters[span.stop] == last)
            to_ends[0] += unfinished[later]
            means = to_ends[:n_ended] / sizes[[first, last][:n_ended], None]
            outside[later] = np.minimum.reduce([outside[later], to_rest, *means])
            unfinished[later] = to_ends[n_ended:].sum(axis=0)

    with np.errstate(over="ignore", invalid="ignore"):
        run_in_order(measure, range(len(spans)), take_up, thread_count(n_jobs))
    if not np.isfinite(inside + (outside if len(sizes) > 1 else 0)).all():
        raise InputError(TOO_LARGE_TO_SQUARE)
    return inside, outside


@kernel
def _add_distances(
    rows: Rows,
    chosen: Array,
    targets: Targets,
    tile: Tile,
    own: Array,
    theirs: Array,
    to_rows: Array,
    to_targets: Array,
) -> None:
    """The distance from row i to target j goes to to_rows[theirs[j], i] and to_targets[own[i], j]."""
    for first in range(0, len(chosen), LANES):
        count = measure_distances(rows, chosen, first, targets, tile)
        is_one_cluster = count == LANES and own[first] == own[first + LANES - 1]
        for target in range(len(theirs)):
            distances, index = load(tile.distances, target * LANES, LANES), theirs[target] * to_rows.shape[1] + first
            store(to_rows, index, load(to_rows, index, LANES) + distances)
            if is_one_cluster:
                to_targets[np.uintp(own[first]), target] += total(distances)
            else:
                for lane in range(count):
                    to_targets[own[first + lane], target] += tile.distances[target * LANES + lane]
