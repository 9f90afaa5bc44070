"""Passes over the rows that relate them to centres: which is nearest, and how far it is."""

import operator
from typing import NamedTuple

import numpy as np

from covey.blocks import Block, Blocks
from covey.compute.distances import fill_distances
from covey.compute.jit import kernel
from covey.compute.nearest import find_nearest
from covey.compute.rows import Array, Rows
from covey.compute.targets import Targets, distance_to
from covey.compute.tile import new_tile
from covey.kmeans.ordering import fixed_direction
from covey.kmeans.totals import Labels, labels_in


class FarRows(NamedTuple):
    rows: Array
    matrix: Array
    weights: Array
    distances: Array
    labels: Array


def nearest_centres(blocks: Blocks, centres: Array) -> Array:
    """The number of each row's nearest centre; of equally near ones, the first."""
    targets, labels = blocks.aim_at(centres), np.empty(blocks.n_rows, np.int32)

    def fill(block: Block) -> float:
        return min(nearest_in(block, targets, labels[block.span]).min(), 0.0)  # a lone centre leads by infinity

    blocks.require_finite(blocks.reduce(fill, operator.iadd))
    return labels


def nearest_in(block: Block, targets: Targets, labels: Array) -> Array:
    """Fill `labels`, and return the margins of `find_nearest`."""
    margins = np.empty(block.rows.n_rows)
    find_nearest(block.rows, block.every_row, targets, new_tile(targets), labels, margins)
    return margins


def centre_distances(blocks: Blocks, centres: Array) -> Array:
    """The distance from each row to each centre."""
    targets = blocks.aim_at(centres, np.float64)
    distances = np.empty((blocks.n_rows, len(centres)), blocks.dtype)

    def fill(block: Block) -> float:
        fill_distances(block.rows, block.every_row, targets, new_tile(targets), distances[block.span])
        return distances[block.span, 0].max()

    blocks.require_finite(blocks.reduce(fill, np.maximum))
    return distances


def sums_of_squares(blocks: Blocks, centres: Targets, labels: Labels) -> Array:
    """Each cluster's weighted sum of squared distances to its centre."""

    def summarise(block: Block) -> Array:
        return own_distances(block, centres, labels_in(block, labels))[1]

    squares = blocks.reduce(summarise, operator.iadd)
    blocks.require_finite(squares)
    return squares


def farthest_rows(blocks: Blocks, centres: Targets, labels: Labels, count: int) -> FarRows:
    """Up to `count` distinct rows, farthest from their centres first; none that is on its centre or has no weight."""

    def farthest(found: FarRows) -> FarRows:
        order = np.arange(len(found.rows))
        if len(np.unique(found.distances)) < len(order):  # settle ties by the rows' values, not by their places
            order = np.unique(found.matrix, axis=0, return_index=True)[1]
        kept = order[np.argsort(-found.distances[order], kind="stable")[:count]]
        return FarRows(*(part[kept] for part in found))

    def summarise(block: Block) -> FarRows:
        own = labels_in(block, labels)
        distances = np.where(block.weights > 0, own_distances(block, centres, own)[0], 0)
        rows = np.flatnonzero((distances > 0) & (distances >= np.unique(distances)[-count:][0]))
        if isinstance(block.rows, Rows):
            matrix = block.matrix[rows]
        else:  # too many rows may tie to make them all dense
            tied = block.rows.to_scipy()[rows]
            keys = np.column_stack([-distances[rows], tied @ fixed_direction(tied.shape[1])])
            kept = np.unique(keys, axis=0, return_index=True)[1][:count]
            rows, matrix = rows[kept], tied[kept].toarray()
        return farthest(FarRows(rows + block.span.start, matrix, block.weights[rows], distances[rows], own[rows]))

    found = blocks.reduce(summarise, lambda *pair: farthest(FarRows(*map(np.concatenate, zip(*pair, strict=True)))))
    blocks.require_finite(found.distances)
    return found


def own_distances(block: Block, centres: Targets, labels: Array) -> tuple[Array, Array]:
    """Squared, by row; and their weighted sums by cluster. The `labels` are the block's own."""
    by_row, by_cluster = np.empty(block.rows.n_rows), np.zeros(len(centres.points))
    _measure_own(block.rows, block.weights, centres, labels, by_row, by_cluster)
    return by_row, by_cluster


@kernel
def _measure_own(rows: Rows, weights: Array, centres: Targets, labels: Array, by_row: Array, by_cluster: Array) -> None:
    for row in range(len(weights)):
        by_row[row] = distance_to(centres, np.intp(labels[row]), rows, row)
        by_cluster[np.uintp(labels[row])] += weights[row] * by_row[row]
