"""The default start: the best optima that a bounded search finds, on a sample if the table is long."""

import math
from contextlib import suppress

import numpy as np

from covey import progress
from covey.blocks import MemoryBlocks, SparseBlocks
from covey.compute.rows import Array
from covey.errors import TooFewRowsError
from covey.kmeans.breathing import Breather
from covey.kmeans.descent import Optimum
from covey.kmeans.seeding import Seeder
from covey.kmeans.thinning import Thinner

_FEWEST_ROWS, _ROWS_PER_CLUSTER, _FEWEST_PER_CLUSTER = 4096, 100, 8  # of a sample
_SMALL_CELLS = 2**19  # a copy of so many is no burden, however long the table
_LONG = 100_000  # rows; a shorter table may take as much work as one of this length
_MANY_COLUMNS = 10_000
_SAME = 3e-4  # inertias this close are taken for one optimum


def search(blocks: MemoryBlocks, n_clusters: int, generator: np.random.Generator) -> list[Array]:
    """One set of centres that Lloyd's algorithm need only finish, or a few between which only all rows can decide."""
    if isinstance(blocks, SparseBlocks) and blocks.n_columns > _MANY_COLUMNS:
        # Hashed words leave most columns empty, and each would cost every centre a cell in every step.
        used = np.flatnonzero(np.bincount(blocks.matrix.indices))
        if 0 < len(used) < blocks.n_columns / 2:
            narrow = blocks.with_rows(blocks.matrix[:, used], blocks.weights.copy(), n_clusters)
            return [_widened(centres, used, blocks.n_columns) for centres in search(narrow, n_clusters, generator)]
    found: list[Optimum] = []
    # A sample may lack rows that the table has.
    with progress.stage("searching"), suppress(TooFewRowsError):
        found = _search(blocks, n_clusters, generator) if n_clusters > 1 else []
    return [optimum.centres for optimum in found] or [Seeder(blocks, n_clusters, generator).plus_plus()]


def _widened(centres: Array, columns: Array, n_columns: int) -> Array:
    wide = np.zeros((len(centres), n_columns), centres.dtype)
    wide[:, columns] = centres
    return wide


def _search(blocks: MemoryBlocks, n_clusters: int, generator: np.random.Generator) -> list[Optimum]:
    thinner = Thinner(blocks, n_clusters, generator)
    n_rows, small = thinner.n_distinct, int(_SMALL_CELLS / (blocks.row_length + 1))
    size = min(max(_FEWEST_ROWS, _ROWS_PER_CLUSTER * n_clusters), max(n_rows // 4, small))
    is_whole = n_rows <= min(2 * size, max(small, size))
    if not is_whole and size < _FEWEST_PER_CLUSTER * n_clusters:
        return []
    table = thinner.whole() if is_whole else thinner.sample(size)

    # In few columns a step is cheap beside reading a row at all, so more steps and more rivals are affordable.
    cheapness = 100 / (blocks.row_length + 12)
    work = 15 * (1 + cheapness) * max(n_rows, _LONG)

    def explore(table: MemoryBlocks, starts: list[Array], patience: int) -> list[Optimum]:
        breather = Breather(table, starts, generator)
        # Moving a centre costs as much as some rows, which counts where those are sparse.
        breather.search(patience, work / (table.n_rows + blocks.n_columns * cheapness / 2))
        return breather.found

    # Tries are cheap on a tiny table, and beside the passes over a long one.
    patience = 6 + 2000 // table.n_rows + min(n_rows // table.n_rows // 6, 14)
    found = explore(table, [Seeder(table, n_clusters, generator).plus_plus()], patience)
    if is_whole:
        return _rivals(found, 0)[:1]

    n_rivals, longer = 3 + int(cheapness), min(8 * size, max(n_rows // 8, small), n_rows // 3)
    rivals = _rivals(found, size)[:n_rivals]
    if len(rivals) > 1 and longer >= 2 * size:
        found = explore(thinner.sample(longer), [rival.centres for rival in rivals], len(rivals) // 3)
        rivals = _rivals(found, 2 * longer)
    return rivals[: n_rivals // 2]


def _rivals(found: list[Optimum], n_rows: int) -> list[Optimum]:
    """The best, and then the different ones that a sample of `n_rows` cannot tell from it."""
    best, *others = sorted(found, key=lambda optimum: optimum.inertia)
    rivals, doubt = [best], 1 / math.sqrt(n_rows) if n_rows else 0
    for other in others:
        if rivals[-1].inertia * (1 + _SAME) < other.inertia < best.inertia * (1 + doubt):
            rivals.append(other)
    return rivals
