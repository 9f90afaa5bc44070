"""Micro-clusters: a few thousand weighted centres that stand for any number of rows."""

from typing import Any

import numpy as np

from covey import progress
from covey.blocks import Blocks, MemoryBlocks
from covey.compute.rows import Array
from covey.kmeans.assignment import nearest_centres
from covey.kmeans.lloyd import Clustering, best_of
from covey.kmeans.sampling import weighted_sample
from covey.kmeans.seeding import Seeder
from covey.tables.arrays import as_matrix

_STEPS_ON_SAMPLE = 5  # cells need only be small, not the best


def compress(blocks: Blocks, count: int) -> Clustering:
    """K-means on a sample, and then one step on all the rows. There are fewer only if fewer rows are distinct."""
    generator = np.random.default_rng(0)
    with progress.stage("making micro-clusters"):
        sample = weighted_sample(blocks, count, generator)
        start = Seeder(sample, count, generator).plus_plus(may_be_fewer=True)
        rough = best_of(sample, [lambda: start], max_steps=_STEPS_ON_SAMPLE, tolerance=0, keep_order=True)
        return best_of(blocks, [lambda: rough.centres], max_steps=1, tolerance=0, keep_order=True)


def clusters_of(centres: Array, clusters: Array, n_jobs: int | None, X: Any) -> Array:
    """A row is in the cluster of its nearest centre."""
    matrix, names = as_matrix(X)
    return clusters[nearest_centres(MemoryBlocks(matrix, names=names, width=len(centres), n_jobs=n_jobs), centres)]
