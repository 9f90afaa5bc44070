"""Passes over the rows that relate them to centres: which is nearest, and how far it is."""

import operator
from typing import NamedTuple

import numpy as np

from covey.blocks import Block, Blocks
from covey.compute.distances import fill_distances
from covey.compute.jit import kernel
from covey.compute.nearest import find_nearest
from covey.compute.rows import Array, Rows, squared_distance
from covey.compute.tile import Targets, Tile, as_targets, new_tile
from covey.kmeans.totals import Labels, Totals, add_row, labels_in, no_totals

_BATCH = 1024  # rows searched at a time: they are still in the cache when the totals need them


class Bounds(NamedTuple):
    """Hamerly's two bounds, folded into one number per row that is not rewritten while the row is skipped.

    `drift[c]` adds up how much the moves of the centres can have cut the lead of centre c, for any row.
    A row keeps its label until the drift of its cluster reaches the row's `expiry`.
    """

    labels: Array
    expiry: Array
    drift: Array  # one entry per cluster, and a last one for rows that have no cluster yet


class FarRows(NamedTuple):
    rows: Array
    matrix: Array
    weights: Array
    distances: Array
    labels: Array


class _Batch(NamedTuple):
    rows: Array
    labels: Array
    margins: Array


def no_bounds(n_rows: int, n_clusters: int) -> Bounds:
    return Bounds(np.full(n_rows, n_clusters, np.int32), np.zeros(n_rows), np.zeros(n_clusters + 1))


def reassign(block: Block, targets: Targets, bounds: Bounds) -> Totals:
    """Give each row its nearest centre, in the block's own `bounds`, and return the change to the totals.

    Float32 `targets` screen twice as fast, and the result is exact whatever their precision.
    """
    changes = no_totals(*targets.points.shape)
    batch = _Batch(np.empty(_BATCH, np.intp), np.empty(_BATCH, np.int32), np.empty(_BATCH))
    _reassign_rows(block.rows, block.weights, targets, new_tile(targets), batch, bounds, changes)
    return changes


@kernel
def _reassign_rows(
    rows: Rows, weights: Array, targets: Targets, tile: Tile, batch: _Batch, bounds: Bounds, changes: Totals
) -> None:
    labels, expiry, drift = bounds
    scanned = 0
    while scanned < rows.n_rows:
        count = 0
        while scanned < rows.n_rows and count < _BATCH:
            # No branch: which rows have expired is too irregular to predict.
            at = np.uintp(scanned)
            batch.rows[np.uintp(count)] = scanned
            count += not expiry[at] > drift[np.uintp(labels[at])]
            scanned += 1
        find_nearest(rows, batch.rows[:count], targets, tile, batch.labels, batch.margins)
        for index in range(count):
            row, label = batch.rows[index], batch.labels[index]
            at = np.uintp(row)
            expiry[at] = drift[np.uintp(label)] + batch.margins[index]
            if label != labels[at]:
                if labels[at] < len(targets.points):
                    add_row(changes, labels[at], rows, row, -weights[at])
                add_row(changes, label, rows, row, weights[at])
                labels[at] = label


def nearest_centres(blocks: Blocks, centres: Array) -> Array:
    """The number of each row's nearest centre; of equally near ones, the first."""
    targets = as_targets(centres, np.float32)
    labels = np.empty(blocks.n_rows, np.int32)
    blocks.require_finite(blocks.reduce(lambda block: nearest_in(block, targets, labels[block.span]), operator.iadd))
    return labels


def nearest_in(block: Block, targets: Targets, labels: Array) -> float:
    """Fill `labels`. Returns NaN if a row has no finite distance."""
    margins = np.empty(block.rows.n_rows)
    find_nearest(block.rows, block.every_row, targets, new_tile(targets), labels, margins)
    return min(margins.min(), 0.0)  # a lone centre leads by infinity


def centre_distances(blocks: Blocks, centres: Array) -> Array:
    """The distance from each row to each centre."""
    targets = as_targets(centres, np.float64)
    distances = np.empty((blocks.n_rows, len(centres)), blocks.dtype)

    def fill(block: Block) -> float:
        fill_distances(block.rows, block.every_row, targets, new_tile(targets), distances[block.span])
        return distances[block.span, 0].max()

    blocks.require_finite(blocks.reduce(fill, np.maximum))
    return distances


def sums_of_squares(blocks: Blocks, centres: Array, labels: Labels) -> Array:
    """Each cluster's weighted sum of squared distances to its centre."""
    points = centres.astype(np.float64)

    def summarise(block: Block) -> Array:
        return own_distances(block, points, labels_in(block, labels))[1]

    squares = blocks.reduce(summarise, operator.iadd)
    blocks.require_finite(squares)
    return squares


def farthest_rows(blocks: Blocks, centres: Array, labels: Labels, count: int) -> FarRows:
    """Up to `count` distinct rows, farthest from their centres first; none that is on its centre or has no weight."""
    points = centres.astype(np.float64)

    def farthest(found: FarRows) -> FarRows:
        order = np.arange(len(found.rows))
        if len(np.unique(found.distances)) < len(order):  # settle ties by the rows' values, not by their places
            order = np.unique(found.matrix, axis=0, return_index=True)[1]
        kept = order[np.argsort(-found.distances[order], kind="stable")[:count]]
        return FarRows(*(part[kept] for part in found))

    def summarise(block: Block) -> FarRows:
        own = labels_in(block, labels)
        distances = np.where(block.weights > 0, own_distances(block, points, own)[0], 0)
        rows = np.flatnonzero((distances > 0) & (distances >= np.unique(distances)[-count:][0]))
        facts = (values[rows] for values in (block.matrix, block.weights, distances, own))
        return farthest(FarRows(rows + block.span.start, *facts))

    found = blocks.reduce(summarise, lambda *pair: farthest(FarRows(*map(np.concatenate, zip(*pair, strict=True)))))
    blocks.require_finite(found.distances)
    return found


def own_distances(block: Block, points: Array, labels: Array) -> tuple[Array, Array]:
    """Squared, by row; and their weighted sums by cluster. The `labels` are the block's own."""
    by_row, by_cluster = np.empty(block.rows.n_rows), np.zeros(len(points))
    _measure_own(block.rows, block.weights, points, labels, by_row, by_cluster)
    return by_row, by_cluster


@kernel
def _measure_own(rows: Rows, weights: Array, points: Array, labels: Array, by_row: Array, by_cluster: Array) -> None:
    for row in range(rows.n_rows):
        by_row[row] = squared_distance(rows, row, points, labels[row])
        by_cluster[np.uintp(labels[row])] += weights[row] * by_row[row]
