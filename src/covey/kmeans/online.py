"""The online k-means estimator: parameters, input checks and fitted attributes."""

import math
import warnings
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from covey.blocks import Blocks, MemoryBlocks, StreamedBlocks
from covey.blocks.stream import is_streamed, streamed
from covey.blocks.streamed_blocks import weighted
from covey.compute.rows import Array
from covey.errors import InputError, TooFewRowsError
from covey.estimator import as_generator, has_no_rows, require_count
from covey.kmeans.assignment import nearest_centres, sums_of_squares
from covey.kmeans.centres import CentreModel, in_column_order, require_finite_centres
from covey.kmeans.lloyd import Clustering, best_of
from covey.kmeans.running import RunningMeans, learn
from covey.kmeans.sampling import weighted_sample
from covey.kmeans.seeding import Seeder
from covey.summary import LabelledTable, Summary
from covey.text import counted

_SEEDING_ROWS, _ROWS_PER_CLUSTER, _SEEDING_STEPS = 3000, 10, 8
_MOST_STARTS, _FEW_CLUSTERS = 3, 60  # among many centres, one in a poor place matters little
_UNCONVERGED = "Online k-means did not converge: the centres were still moving after max_iter passes."


class OnlineKMeans(CentreModel):
    """K-means that moves the nearest centre towards each row, so that it is the mean of all the rows it has had.

    Parameters
    ----------
    n_clusters : int
    batch_size : int
        Rows that find their nearest centres before any centre moves. 1 is MacQueen's rule.
    init : "k-means++" or distinct centres (n_clusters × columns)
    max_iter : int
        Most passes over the rows in `fit`.
    tol : float
        `fit` stops once doubling the number of rows taken has lowered the inertia by at most this share.
    random_state, n_jobs : as in `KMeans`

    Attributes
    ----------
    cluster_centers_ : always distinct, and in float64
    labels_, inertia_ : of the table in `fit`, or of the rows of the last `partial_fit`
    counts_ : the weight behind each centre, which sets how far a new row moves it
    n_steps_ : batches taken
    n_iter_, converged_ : passes of `fit`, rounded up, and whether `tol` ended them
    """

    counts_: Array
    _waiting: tuple[Array, Array]  # distinct rows and their weights, until there are enough for a start

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        batch_size: int = 1024,
        init: Any = "k-means++",
        max_iter: int = 100,
        tol: float = 2e-3,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.batch_size = batch_size
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from shuffled rows of `X`, then give each row its cluster. No cluster is left empty."""
        n_clusters, max_passes = require_count("n_clusters", self.n_clusters), require_count("max_iter", self.max_iter)
        batch_size, generator = require_count("batch_size", self.batch_size), as_generator(self.random_state)
        blocks = self._blocks_to_fit(X, sample_weight, n_clusters)
        given, sample = self._given_centres(blocks), _sample(blocks, n_clusters, generator)
        try:
            start = self._start(sample, generator)
        except TooFewRowsError:
            if not isinstance(blocks, MemoryBlocks):
                raise
            start = self._start(sample := blocks, generator)
        # The sample's rows count as taken. In a stream, which may be sorted, they count as a whole pass, or its first
        # rows would drag other clusters' centres away.
        share = 1 if isinstance(blocks, StreamedBlocks) else sample.n_counted / blocks.n_counted
        sizes = np.zeros(n_clusters) if given is not None else start.sizes * share
        means = RunningMeans(blocks.aim_at(start.centres if given is None else given), sizes, batch_size)
        spread = start.variation.within.sum() / start.sizes.sum()
        n_passes, converged = learn(means, blocks, max_passes, self.tol * spread, generator)
        result = best_of(blocks, [lambda: means.centres], max_steps=0, tolerance=0, keep_order=given is not None)

        self._keep(X, blocks, result)
        self._forget("_waiting")
        self.cluster_centers_, self.counts_ = result.centres.astype(np.float64), result.sizes
        self.n_steps_, self.n_iter_, self.converged_ = means.n_steps, math.ceil(n_passes), converged
        if not converged:
            warnings.warn(_UNCONVERGED, ConvergenceWarning, stacklevel=2)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Take these rows in their order. The fitted attributes appear once `n_clusters` distinct rows have come."""
        n_clusters = require_count("n_clusters", self.n_clusters)
        batch_size = require_count("batch_size", self.batch_size)
        if is_streamed(X):
            for part in weighted(streamed(X), sample_weight).each(lambda part: part):
                self.partial_fit(part.cells, sample_weight=part.weights)
            return self
        if has_no_rows(X) or (sample_weight is not None and not np.any(sample_weight)):
            return self
        blocks = self._blocks(X, sample_weight, width=n_clusters)
        is_first = not hasattr(self, "n_features_in_")
        if not is_first:
            self._check_columns(X, blocks, reset=False)
        blocks.require_finite_cells()
        rows, n_steps = blocks, 0
        if self.__sklearn_is_fitted__():
            if n_clusters != len(self.counts_) or np.shape(self.cluster_centers_) != (n_clusters, blocks.n_columns):
                raise InputError("n_clusters or the centres have changed since the last fit; call fit again.")
            centres, counts, n_steps = self.cluster_centers_, self.counts_, self.n_steps_
        elif (given := self._given_centres(blocks)) is not None:
            centres, counts = given, np.zeros(n_clusters)
        else:
            rows = self._with_waiting(blocks)
            centres = Seeder(rows, n_clusters, as_generator(self.random_state)).plus_plus(may_be_fewer=True)
            counts = np.zeros(len(centres))
            if len(centres) < n_clusters:
                self._check_columns(X, blocks, reset=is_first)
                self._waiting = centres, np.bincount(nearest_centres(rows, centres), rows.weights, len(centres))
                return self
        means = RunningMeans(rows.aim_at(centres), counts, batch_size)
        means.take(rows.matrix, rows.weights, np.arange(rows.n_rows))
        labels = nearest_centres(blocks, means.centres)
        inertia = float(sums_of_squares(blocks, blocks.aim_at(means.centres), labels).sum())

        if is_first:
            self._check_columns(X, blocks, reset=True)
        self.cluster_centers_, self.counts_ = means.centres, means.weights
        self._forget("_waiting", "n_iter_", "converged_")
        self.labels_, self.inertia_, self.n_steps_ = labels, inertia, n_steps + means.n_steps
        return self

    def summary(self) -> Summary:
        """The tables "clusters", with the weight behind each centre, and "centres"."""
        check_is_fitted(self)
        centres, counts = self._centres_table(), self.counts_
        shares = np.column_stack([counts, counts / counts.sum()])
        clusters = LabelledTable("Clusters", centres.columns, ["weight", "share"], shares, {"share": ".1%"})
        headline = f"Online k-means: {counted(len(counts), 'cluster')}, after {counted(self.n_steps_, 'step')}."
        notes = [] if getattr(self, "converged_", True) else [_UNCONVERGED]
        return Summary(headline, {"clusters": clusters, "centres": centres}, notes)

    def _forget(self, *names: str) -> None:
        for name in names:
            self.__dict__.pop(name, None)

    def _start(self, sample: MemoryBlocks, generator: np.random.Generator) -> Clustering:
        seeder = Seeder(sample, self.n_clusters, generator)
        n_starts = min(_MOST_STARTS, math.ceil(_FEW_CLUSTERS / self.n_clusters))
        return best_of(sample, [seeder.plus_plus] * n_starts, max_steps=_SEEDING_STEPS, tolerance=0, keep_order=True)

    def _given_centres(self, blocks: Blocks) -> Array | None:
        if isinstance(self.init, str) and self.init == "k-means++":
            return None
        centres, shape = np.asarray(in_column_order(self.init, blocks.names)), (self.n_clusters, blocks.n_columns)
        if centres.dtype.kind not in "iuf" or centres.shape != shape:
            raise InputError(f"init must be 'k-means++' or centres of shape {shape}, not {self.init!r:.60}.")
        require_finite_centres(centres, blocks)
        if len(np.unique(centres, axis=0)) < len(centres):
            raise InputError("Two of the centres in init are the same.")
        return centres

    def _with_waiting(self, blocks: MemoryBlocks) -> MemoryBlocks:
        if not hasattr(self, "_waiting"):
            return blocks
        matrix, weights = np.vstack([self._waiting[0], blocks.matrix]), np.append(self._waiting[1], blocks.weights)
        return MemoryBlocks(matrix, weights, width=self.n_clusters, n_jobs=self.n_jobs)


def _sample(blocks: Blocks, n_clusters: int, generator: np.random.Generator) -> MemoryBlocks:
    """Its weights add up to about the table's. In memory it is uniform, since two passes would take most of a fit."""
    if isinstance(blocks, StreamedBlocks):
        return weighted_sample(blocks, n_clusters, generator)
    assert isinstance(blocks, MemoryBlocks)
    size = max(_SEEDING_ROWS, _ROWS_PER_CLUSTER * n_clusters)
    if blocks.n_counted <= size:
        return blocks
    rows = blocks.n_rows if blocks.n_counted == blocks.n_rows else np.flatnonzero(blocks.weights)
    rows = generator.choice(rows, size, replace=False)
    matrix = blocks.take(rows)
    blocks.require_finite(matrix)
    weights = blocks.weights[rows] * (blocks.n_counted / size)
    return MemoryBlocks(matrix, weights, width=n_clusters, n_jobs=blocks.n_jobs)
