"""A weighted sample that stands for a table too large to seed from, drawn in two passes whatever k is."""

import operator
from collections.abc import Callable

import numpy as np

from covey import progress
from covey.blocks import Block, Blocks, MemoryBlocks
from covey.compute.rows import Array
from covey.kmeans.assignment import own_distances, sums_of_squares
from covey.kmeans.membership import Nearest
from covey.kmeans.seeding import Seeder

_USUAL_ROWS, _USUAL_CELLS, _ROWS_PER_CLUSTER = 2**15, 2**21, 30


def sample_size(n_columns: int, n_clusters: int) -> int:
    return max(min(_USUAL_ROWS, _USUAL_CELLS // n_columns), _ROWS_PER_CLUSTER * n_clusters)


def weighted_sample(blocks: Blocks, n_clusters: int, generator: np.random.Generator) -> MemoryBlocks:
    """Half of it is drawn by weight, and half by squared distance from the centres of a first, uniform sample.

    So a small cluster far from the others is not missed. A row's weight is divided by its chance of being drawn.
    Of a short table it is all the rows that have weight.
    """
    if blocks.n_counted <= (size := sample_size(blocks.n_columns, n_clusters)):
        return _drawn(blocks, 0, n_clusters, lambda block: 1.0)
    seed = int(generator.integers(2**63))
    rate = min(1.0, size / 4 / blocks.n_counted)
    with progress.stage("sampling"):
        pilot = _drawn(blocks, seed, n_clusters, lambda block: rate)
        importance_in = importance_by(pilot, n_clusters, generator)

        def chances(block: Block) -> Array:
            with np.errstate(over="ignore", invalid="ignore"):
                # At least `rate`, so that the first sample is part of the second.
                return np.fmax(size * block.weights * importance_in(block), rate).clip(max=1)

        return _drawn(blocks, seed, n_clusters, chances)


def importance_by(pilot: MemoryBlocks, n_clusters: int, generator: np.random.Generator) -> Callable[[Block], Array]:
    """A way to find the importance of each unit of weight, which adds up to about 1.

    Half is its share of the error about seeds from `pilot`. The rest is its share of all weight, and of its seed's.
    """
    nearest = Nearest(pilot.aim_at(Seeder(pilot, n_clusters, generator).plus_plus(may_be_fewer=True)))
    labels = np.concatenate(pilot.reduce(lambda block: [nearest(block)], operator.iadd))
    sizes = np.bincount(labels, pilot.weights, len(nearest.targets.points))
    by_seed = (1 / sizes.sum() + 1 / (len(sizes) * np.where(sizes, sizes, np.inf))) / 4
    cost = sums_of_squares(pilot, nearest.targets, labels).sum() or np.finfo(float).tiny

    def importance_in(block: Block) -> Array:
        own = nearest(block)
        with np.errstate(over="ignore"):
            return own_distances(block, nearest.targets, own)[0] / (2 * cost) + by_seed[own]

    return importance_in


def _drawn(blocks: Blocks, seed: int, width: int, chances: Callable[[Block], Array | float]) -> MemoryBlocks:
    """A row's lot depends on its place alone, and not on how the table is cut."""

    def draw(block: Block) -> list[tuple[Array, Array]]:
        lots = np.random.Generator(np.random.PCG64(seed).advance(block.span.start)).random(block.rows.n_rows)
        own = np.broadcast_to(chances(block), lots.shape)
        rows = np.flatnonzero(lots < own)
        rows = rows[block.weights[rows] > 0]
        return [(block.matrix[rows], block.weights[rows] / own[rows])]

    matrix, weights = map(np.concatenate, zip(*blocks.reduce(draw, operator.iadd), strict=True))
    blocks.require_finite(matrix)
    return MemoryBlocks(
        matrix, weights, names=blocks.names, width=width, n_jobs=blocks.n_jobs, on_sphere=blocks.on_sphere
    )
