"""How much the rows vary within clusters."""

from typing import Any

import numpy as np

from covey.blocks import MemoryBlocks
from covey.compute.rows import Array
from covey.kmeans.assignment import sums_of_squares
from covey.kmeans.seeding import partition_means
from covey.tables.arrays import as_matrix


def finite_matrix(X: Any) -> Array:
    matrix, names = as_matrix(X)
    MemoryBlocks(matrix, names=names).require_finite(matrix)
    return matrix


def sum_of_squares(rows: Array, clusters: Array) -> float:
    """Of the distances to the means of the `clusters`, which are numbered from 0 without a gap."""
    blocks, labels = MemoryBlocks(rows), clusters.astype(np.int32)
    means = partition_means(blocks, labels, int(labels.max()) + 1).astype(rows.dtype)
    return float(sums_of_squares(blocks, blocks.aim_at(means), labels).sum())
