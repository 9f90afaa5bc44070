"""The k-means estimator: parameters, input checks and fitted attributes."""

import math
import warnings
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from covey.blocks import Blocks, MemoryBlocks
from covey.blocks.sphere import unit_rows, unit_slack
from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import as_generator, blocks_of, require_choice, require_count
from covey.kmeans.centres import CentreModel, in_column_order, require_finite_centres
from covey.kmeans.lloyd import Clustering, Variation, best_of, too_few_rows
from covey.kmeans.sampling import sample_size, weighted_sample
from covey.kmeans.search import search
from covey.kmeans.seeding import RULES, Seeder, partition_means
from covey.summary import LabelledTable, Summary
from covey.text import counted, format_number, quoted


class KMeans(CentreModel):
    """K-means clustering, exact at any distance from the origin and on any number of threads.

    By default it searches for a low optimum. With another `init`, or a number as `n_init`, it is Lloyd's algorithm.

    Clusters are numbered from the largest down. Given centres or labels keep their numbers.

    Parameters
    ----------
    n_clusters : int
    init : "k-means++", "random", "random-partition", centres (n_clusters × columns) or one label per row
    n_init : int or "auto"
        Starts, of which the best is kept. "auto" is the search for k-means++, and 10 for the random rules.
        Given centres or labels make one start.
    metric : "euclidean" or "cosine"
        With "cosine" only the directions of rows count, and 1 − cosine takes the place of the squared distance.
    max_iter : int
        Most steps in a start.
    tol : float
        Also stop once the squared moves of the centres add up to at most `tol` times the mean variance
        of the columns. With 0, only a step that changes no label stops the run, as in R.
    random_state : int, numpy.random.Generator or None
    n_jobs : int or None
        Threads. None takes the CPUs that the process may use, at most OMP_NUM_THREADS.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, n_iter_, n_features_in_, feature_names_in_ : as in scikit-learn
    n_samples_ : rows of the table
    cluster_sizes_ : rows in each cluster, or their total weight
    within_ss_ : each cluster's sum of squared distances to its centre; they add up to `inertia_`
    pairwise_variation_ : each cluster's sum of squared distances over ordered pairs of rows, divided by its size
    total_ss_ : sum of squared distances to the mean of all rows
    start_inertias_ : the inertia that each start reached; for a long stream, estimated from a sample
    converged_ : False if `max_iter` ended the kept start
    """

    n_samples_: int
    n_iter_: int
    cluster_sizes_: Array
    within_ss_: Array
    pairwise_variation_: Array
    total_ss_: float
    start_inertias_: Array
    converged_: bool

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        metric: str = "euclidean",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.metric = metric
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`. A weight counts its row that many times."""
        n_clusters, max_steps = require_count("n_clusters", self.n_clusters), require_count("max_iter", self.max_iter)
        n_starts = None if self.n_init == "auto" else require_count("n_init", self.n_init)
        blocks = self._blocks_to_fit(X, sample_weight, n_clusters)
        result = self._cluster(blocks, n_clusters, n_starts, max_steps)
        result = _in_cosines(result) if blocks.on_sphere else result

        self._keep(X, blocks, result)
        self.n_samples_, self.cluster_sizes_ = blocks.n_rows, result.sizes
        self.within_ss_, self.total_ss_ = result.variation.within, result.variation.total
        self.pairwise_variation_ = 2 * result.variation.about_means
        self.n_iter_, self.converged_ = int(result.n_steps), bool(result.converged)
        self.start_inertias_ = result.start_inertias
        if not self.converged_:
            warnings.warn(self._unconverged_note(), ConvergenceWarning, stacklevel=2)
        return self

    def summary(self) -> Summary:
        """The tables "clusters" (sizes and both forms of variation) and "centres"."""
        check_is_fitted(self)
        centres, sizes, is_cosine = self._centres_table(), self.cluster_sizes_, self.metric == "cosine"
        clusters = LabelledTable(
            "Clusters",
            centres.columns,
            ["size", "share", "sum of 1 − cosine" if is_cosine else "sum of squares", "pairwise variation"],
            np.column_stack([sizes, sizes / sizes.sum(), self.within_ss_, self.pairwise_variation_]),
            {"share": ".1%"},
        )
        between = max(0.0, 1 - self.inertia_ / self.total_ss_) if self.total_ss_ else 0.0
        headline = (
            f"K-means{' by cosine' * is_cosine}: "
            f"{counted(len(sizes), 'cluster')} of {counted(self.n_samples_, 'row')}. "
            f"Inertia {format_number(self.inertia_, 7)}; {between:.1%} of the variation lies between the clusters."
        )
        notes = [] if self.converged_ else [self._unconverged_note()]
        if len(inertias := self.start_inertias_) > 1:
            n_best = np.count_nonzero(inertias <= inertias.min() * (1 + 1e-9))
            worst = format_number(inertias.max(), 7)
            spread = "" if n_best == len(inertias) else f"; the worst ended at {worst}"
            notes.append(f"{n_best} of {len(inertias)} starts reached this inertia{spread}.")
        return Summary(headline, {"clusters": clusters, "centres": centres}, notes)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _blocks(self, X: Any, sample_weight: Any = None, *, width: int | None = None) -> Any:
        require_choice("metric", self.metric, ("euclidean", "cosine"))
        on_sphere = self.metric == "cosine"
        return blocks_of(X, sample_weight, width or 1, self.n_jobs, on_sphere=on_sphere, may_be_sparse=True)

    def _unconverged_note(self) -> str:
        return f"K-means did not converge in {counted(self.n_iter_, 'step')}: labels were still changing."

    def _cluster(self, blocks: Blocks, n_clusters: int, n_starts: int | None, max_steps: int) -> Clustering:
        run = partial(best_of, max_steps=max_steps, tolerance=self.tol, keep_order=False)
        if not isinstance(self.init, str):
            return run(blocks, [partial(_given_start, self.init, blocks, n_clusters)], keep_order=True)
        if self.init not in RULES:
            raise InputError(f"init must be one of {quoted(list(RULES))}, or centres or labels, not {self.init!r}.")
        generator = as_generator(self.random_state)
        sample = blocks if isinstance(blocks, MemoryBlocks) else weighted_sample(blocks, n_clusters, generator)
        if self.init == "k-means++" and n_starts is None:
            best = run(sample, [centres.copy for centres in search(sample, n_clusters, generator)])
            best = replace(best, start_inertias=best.variation.within.sum(keepdims=True))
        else:
            best = run(sample, [partial(RULES[self.init], Seeder(sample, n_clusters, generator))] * (n_starts or 10))
        if sample is blocks or blocks.n_counted <= sample_size(blocks.n_columns, n_clusters):
            return best
        result = run(blocks, [lambda: best.centres])
        shares = best.start_inertias / best.start_inertias.min() if best.start_inertias.min() else np.ones(1)
        return replace(result, start_inertias=result.start_inertias * shares)


def _in_cosines(result: Clustering) -> Clustering:
    """Between rows of length 1, 1 − cosine is half the squared distance. The total is about the mean direction."""
    squares, rounding = result.variation, 100 * unit_slack(result.centres.dtype)
    if squares.within.sum() < rounding**2 * result.sizes.sum():  # multiples of a row differ by rounding alone
        n_directions = len(np.unique(np.round(result.centres / rounding) + 0.0, axis=0))
        if n_directions < len(result.centres):
            raise too_few_rows(len(result.centres), n_directions, "direction")
    mean_length = math.sqrt(max(0.0, 1 - squares.total / result.sizes.sum()))
    variation = Variation(squares.within / 2, squares.about_means / 2, squares.total / (1 + mean_length))
    return replace(result, variation=variation, start_inertias=result.start_inertias / 2)


def _given_start(init: Any, blocks: Blocks, n_clusters: int) -> Array:
    given = init.toarray() if issparse(init) else np.asarray(in_column_order(init, blocks.names))
    centres_shape = (n_clusters, blocks.n_columns)
    if given.dtype.kind not in "iuf" or given.shape not in (centres_shape, (blocks.n_rows,)):
        raise InputError(
            f"init must be centres of shape {centres_shape} or {blocks.n_rows:,} labels, "
            f"not {given.dtype} values of shape {given.shape}."
        )
    if given.ndim == 2:
        require_finite_centres(given, blocks)
        return unit_rows(given.astype(np.float64), 1) if blocks.on_sphere else given
    valid = np.isin(given, np.arange(n_clusters))
    if not valid.all():
        row = valid.argmin()
        raise InputError(f"init gives row {row} the label {given[row]}; labels run from 0 to {n_clusters - 1}.")
    return partition_means(blocks, given.astype(np.int32), n_clusters)
