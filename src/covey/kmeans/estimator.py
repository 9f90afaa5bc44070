"""The k-means estimator: parameters, input checks and fitted attributes."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from covey.blocks import MemoryBlocks
from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import Transformer, as_generator, require_count
from covey.kmeans.assignment import centre_distances, nearest_centres, sums_of_squares
from covey.kmeans.lloyd import best_of, too_few_rows
from covey.kmeans.seeding import RULES, Seeder, partition_means
from covey.summary import LabelledTable, Summary
from covey.text import counted, format_number, quoted


class KMeans(ClusterMixin, Transformer):
    """K-means clustering by Lloyd's algorithm, exact at any distance from the origin and on any number of threads.

    Clusters are numbered from the largest down. Given centres or labels keep their numbers.

    Parameters
    ----------
    n_clusters : int
    init : "k-means++", "random", "random-partition", centres (n_clusters × columns) or one label per row
    n_init : int or "auto"
        Starts, of which the best is kept. "auto" is 1 for k-means++ and 10 for the random rules.
        Given centres or labels make one start.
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
    cluster_sizes_ : rows in each cluster, or their total weight
    within_ss_ : each cluster's sum of squared distances to its centre; they add up to `inertia_`
    pairwise_variation_ : each cluster's sum of squared distances over ordered pairs of rows, divided by its size
    total_ss_ : sum of squared distances to the mean of all rows
    start_inertias_ : the inertia that each start reached
    converged_ : False if `max_iter` ended the kept start
    """

    cluster_centers_: Array
    labels_: Array
    inertia_: float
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
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`. A weight counts its row that many times."""
        n_clusters, max_steps = require_count("n_clusters", self.n_clusters), require_count("max_iter", self.max_iter)
        n_starts = None if self.n_init == "auto" else require_count("n_init", self.n_init)
        if not (isinstance(self.tol, Real) and self.tol >= 0):
            raise InputError(f"tol must be a number, 0 or more, not {self.tol!r}.")
        blocks = self._blocks(X, sample_weight, width=n_clusters)
        if n_clusters > blocks.n_counted:
            raise too_few_rows(n_clusters, blocks.n_counted, "row" if sample_weight is None else "weighted row")

        starts, given = self._starts(blocks, n_clusters, n_starts), not isinstance(self.init, str)
        result = best_of(blocks, starts, max_steps=max_steps, tolerance=self.tol, keep_order=given)

        self._check_columns(X, blocks, reset=True)
        self.cluster_centers_, self.labels_, self.cluster_sizes_ = result.centres, result.labels, result.sizes
        self.within_ss_, self.total_ss_ = result.variation.within, result.variation.total
        self.pairwise_variation_ = 2 * result.variation.about_means
        self.inertia_ = float(self.within_ss_.sum())
        self.n_iter_, self.converged_, self.start_inertias_ = result.n_steps, result.converged, result.start_inertias
        if not self.converged_:
            warnings.warn(self._unconverged_note(), ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Array:
        """The nearest centre of each row; of equally near ones, the first."""
        return nearest_centres(self._new_blocks(X), self.cluster_centers_)

    def transform(self, X: Any) -> Array:
        """The distance from each row to each centre."""
        return centre_distances(self._new_blocks(X), self.cluster_centers_)

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Array:
        """Fit, and return `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the sum of squared distances from the rows to their nearest centres."""
        blocks, centres = self._new_blocks(X, sample_weight), self.cluster_centers_
        return -float(sums_of_squares(blocks, centres, nearest_centres(blocks, centres)).sum())

    def summary(self) -> Summary:
        """The tables "clusters" (sizes and both forms of variation) and "centres"."""
        check_is_fitted(self)
        numbers, sizes = [str(number) for number in range(self._n_features_out)], self.cluster_sizes_
        clusters = LabelledTable(
            "Clusters",
            numbers,
            ["size", "share", "sum of squares", "pairwise variation"],
            np.column_stack([sizes, sizes / sizes.sum(), self.within_ss_, self.pairwise_variation_]),
            {"share": ".1%"},
        )
        centres = LabelledTable("Centres", self._column_names(), numbers, self.cluster_centers_.T)
        between = max(0.0, 1 - self.inertia_ / self.total_ss_) if self.total_ss_ else 0.0
        headline = (
            f"K-means: {counted(len(sizes), 'cluster')} of {counted(len(self.labels_), 'row')}. "
            f"Inertia {format_number(self.inertia_, 7)}; {between:.1%} of the variation lies between the clusters."
        )
        notes = [] if self.converged_ else [self._unconverged_note()]
        if len(inertias := self.start_inertias_) > 1:
            n_best = np.count_nonzero(inertias <= inertias.min() * (1 + 1e-9))
            worst = format_number(inertias.max(), 7)
            spread = "" if n_best == len(inertias) else f"; the worst ended at {worst}"
            notes.append(f"{n_best} of {len(inertias)} starts reached this inertia{spread}.")
        return Summary(headline, {"clusters": clusters, "centres": centres}, notes)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _unconverged_note(self) -> str:
        return f"K-means did not converge in {counted(self.n_iter_, 'step')}: labels were still changing."

    def _starts(self, blocks: MemoryBlocks, n_clusters: int, n_starts: int | None) -> list[Callable[[], Array]]:
        if not isinstance(self.init, str):
            return [partial(_given_start, self.init, blocks, n_clusters)]
        if self.init not in RULES:
            raise InputError(f"init must be one of {quoted(list(RULES))}, or centres or labels, not {self.init!r}.")
        seeder = Seeder(blocks, n_clusters, as_generator(self.random_state))
        return [partial(RULES[self.init], seeder)] * (n_starts or (1 if self.init == "k-means++" else 10))


def in_column_order(init: Any, names: Sequence[str] | None) -> Any:
    """A frame of centres with its columns in the order of `names`. Anything else stays as it is."""
    columns = list(getattr(init, "columns", ()))
    return init[list(names)] if columns and names is not None and set(columns) == set(names) else init


def _given_start(init: Any, blocks: MemoryBlocks, n_clusters: int) -> Array:
    given = np.asarray(in_column_order(init, blocks.names))
    centres_shape = (n_clusters, blocks.n_columns)
    if given.dtype.kind not in "iuf" or given.shape not in (centres_shape, (blocks.n_rows,)):
        raise InputError(
            f"init must be centres of shape {centres_shape} or {blocks.n_rows:,} labels, "
            f"not {given.dtype} values of shape {given.shape}."
        )
    if given.ndim == 2:
        if not (np.abs(given) <= np.finfo(blocks.dtype).max).all():
            raise InputError("The centres in init have a missing or infinite value.")
        return given
    valid = np.isin(given, np.arange(n_clusters))
    if not valid.all():
        row = valid.argmin()
        raise InputError(f"init gives row {row} the label {given[row]}; labels run from 0 to {n_clusters - 1}.")
    labels = given.astype(np.int32)
    sizes = np.bincount(labels, blocks.weights, n_clusters)
    if not sizes.all():
        raise InputError(f"init gives cluster {sizes.argmin()} no rows.")
    return partition_means(blocks, labels, n_clusters)
