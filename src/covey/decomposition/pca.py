"""The PCA estimator: parameters, input checks and fitted attributes."""

import operator
from copy import copy
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from covey.blocks import Block
from covey.compute.pool import single_threaded_blas, thread_count
from covey.compute.rows import Array
from covey.decomposition import notes, pca_notes
from covey.decomposition.batches import HeldRows, with_batch
from covey.decomposition.covariance import are_unrelated, collinear_groups, moments_from
from covey.decomposition.dense import DenseTable
from covey.decomposition.imputation import Imputer, fit_imputer
from covey.decomposition.inputs import dense_table, numeric_table, require_two_rows, wanted_of_numbers
from covey.decomposition.moments import Moments
from covey.decomposition.parallel import ParallelAnalysis, compare_with_chance, is_quick
from covey.decomposition.projection import Projection, ratio
from covey.decomposition.rotation import Varimax, varimax_rotation
from covey.decomposition.solvers import Decomposition, Request, Standardisation, decompose, decompose_moments
from covey.decomposition.standardising import sample_scaling
from covey.decomposition.table import Table
from covey.errors import InputError
from covey.estimator import as_generator, require_count, require_flag
from covey.summary import Summary
from covey.text import counted

_CELLS_FOR_NOTES = 2**21


def _takes_batches(pca: "PCA") -> bool:
    if pca.missing == "impute":
        raise AttributeError("Imputing reads all the rows many times, so it cannot take them in batches.")
    return True


class PCA(Projection):
    """Exact principal component analysis. The largest loading of each component is positive.

    Parameters
    ----------
    n_components : int, float, "parallel" or None
        How many to keep. A number between 0 and 1 keeps the fewest that explain that share of the variance, and
        "parallel" those that `parallel_analysis` finds, or one. None keeps one per column, or in a table with no
        more rows than columns, all that have any variance.
    scale : bool
        Divide each column by its standard deviation, which is PCA of the correlation matrix.
    whiten : bool
        Give the scores of each component variance 1.
    missing : "error" or "impute"
        Refuse a missing value by naming its cell, or fill it by regularised iterative PCA, in new rows too.
    random_state : int or None
        The seed of parallel analysis. The solvers do not use it.
    n_jobs : int or None
        Threads. None takes the CPUs that the process may use, at most OMP_NUM_THREADS.

    Attributes
    ----------
    components_, explained_variance_, explained_variance_ratio_, singular_values_, noise_variance_, mean_,
    n_components_, n_samples_, n_features_in_, feature_names_in_ : as in scikit-learn, in float64
    scale_ : what each column is divided by: its standard deviation with `scale`, otherwise 1
    constant_columns_ : names of the columns that never vary; they are not scaled, and add no variance
    collinear_columns_ : lists of the names of columns that are exact combinations of one another
    column_correlations_, column_cos2_, column_contributions_ : columns × components; contributions in percent
    reconstruction_error_ : the sum of the squared distances of the rows from their reconstructions, after scaling
    compression_ratio_ : the numbers in the table, over those in the scores, axes, means and scales
    n_imputed_ : how many cells the fit filled
    """

    _prefix = "PC"
    _seen: Moments | HeldRows | None
    _imputer: Imputer | None = None
    n_samples_: int | None

    def __init__(
        self,
        n_components: float | str | None = None,
        *,
        scale: bool = False,
        whiten: bool = False,
        missing: str = "error",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.whiten = whiten
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def from_covariance(
        cls,
        matrix: Any,
        n_components: float | str | None = None,
        *,
        mean: Any = None,
        n_samples: int | None = None,
        **options: Any,
    ) -> Self:
        """A fitted PCA from a covariance or correlation matrix, with the other `options` of `PCA`.

        Scores need the columns' `mean`, which is 0 for centred rows. Parallel analysis needs `n_samples`.
        """
        self, table = cls(n_components, **options), dense_table(matrix, None, None)
        if self.missing == "impute":
            raise InputError("missing='impute' needs rows, not a covariance matrix.")
        if n_samples is not None:
            require_two_rows("PCA", require_count("n_samples", n_samples))
        elif n_components == "parallel":
            raise InputError("Parallel analysis needs n_samples, the number of rows behind the matrix.")
        request = self._request(table.n_columns, None)
        with single_threaded_blas():
            moments = moments_from(table.matrix, table.names, mean, n_samples or 2)
            result = self._chosen(decompose_moments(moments, None, request))
        self._check_columns(matrix, table, reset=True)
        self._seen = None if mean is None or n_samples is None else moments
        self._publish(result)
        self._has_mean, self.n_samples_ = mean is not None, n_samples
        return self

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the components of `X`. A weight counts its row that many times."""
        table, imputer, n_imputed = self._table(X, sample_weight), None, 0
        require_two_rows("PCA", table.n_counted)
        request = self._request(table.n_columns, table.n_counted)
        with single_threaded_blas():
            if self.missing == "impute" and isinstance(table, DenseTable):
                rank = request.wanted if request.wanted == self.n_components else None
                imputer = fit_imputer(table, request.scaling, rank if isinstance(rank, int) else None)
                table, n_imputed = imputer.filled(table), int(np.count_nonzero(np.isnan(table.matrix)))
            result = self._chosen(decompose(table, request))
        self._check_columns(X, table, reset=True)
        self._seen, self._imputer = result.moments, imputer
        self._publish(result)
        self.n_imputed_ = n_imputed
        return self

    @available_if(_takes_batches)
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add rows to those seen so far. The fitted attributes appear once the rows outnumber the components."""
        table, is_first = self._table(X, sample_weight), not hasattr(self, "_seen")
        if not is_first:
            self._check_columns(X, table, reset=False)
        request, seen = self._request(table.n_columns, None), HeldRows.none(table.n_columns) if is_first else self._seen
        if seen is None:
            raise InputError(
                "The fit kept too little of its table, so partial_fit cannot add to it; use it from the start."
            )
        with single_threaded_blas():
            seen, result = with_batch(seen, table), None
            if isinstance(seen, Moments):
                result = self._chosen(decompose_moments(seen, None, request))
            elif len(seen.matrix) > (
                self.n_components if isinstance(self.n_components, Real) and self.n_components >= 1 else 1
            ):
                held = DenseTable(*seen, n_jobs=self.n_jobs)
                result = self._chosen(decompose(held, self._request(held.n_columns, held.n_rows)))
        if is_first:
            self._check_columns(X, table, reset=True)
        self._seen = seen
        if result is not None:
            self._publish(result)
        return self

    def inverse_transform(self, X: Any) -> Array:
        """The rows, in their original units, that have the scores `X`."""
        self._require_mean()
        blocks, units = self._blocks(X, width=self.n_features_in_), self._score_units()
        if blocks.n_columns != self.n_components_:
            raise InputError(f"The scores have {counted(blocks.n_columns, 'column')}, not {self.n_components_}.")
        axes = self.components_ * self.scale_ * (1 if units is None else units[:, None])
        axes, rows = axes.astype(blocks.dtype, copy=False), np.empty((blocks.n_rows, self.n_features_in_), blocks.dtype)

        def rebuild(block: Block) -> float:
            part = np.matmul(block.matrix, axes, out=rows[block.span])
            part += self.mean_
            return part[:, 0].sum(dtype=np.float64)

        with single_threaded_blas(), np.errstate(invalid="ignore", over="ignore"):
            blocks.require_finite(blocks.reduce(rebuild, operator.iadd))
        return rows

    def impute(self, X: Any) -> Array:
        """A copy of `X` with its missing cells filled, from a fit with `missing="impute"`."""
        check_is_fitted(self)
        if self._imputer is None:
            raise InputError("impute needs a PCA that was fitted with missing='impute'.")
        return np.array(self._rows(X).take(slice(None)))

    def parallel_analysis(self, *, quantile: float = 0.95, n_draws: int | None = None) -> ParallelAnalysis:
        """Compare each variance with its `quantile` over tables of the same size whose columns are unrelated."""
        check_is_fitted(self)
        if self.n_samples_ is None:
            raise InputError("Parallel analysis needs n_samples, the number of rows behind the matrix.")
        if not (isinstance(quantile, Real) and 0 < quantile < 1):
            raise InputError(f"quantile must lie between 0 and 1, not {quantile!r}.")
        n_draws = n_draws if n_draws is None else require_count("n_draws", n_draws)
        return self._against_chance(self._known_variances, self._columns, quantile, n_draws)

    def varimax(self, n_components: int | None = None, *, normalize: bool = True) -> Varimax:
        """Rotate the first `n_components`, or all. `normalize` gives every column the same say, as R does."""
        check_is_fitted(self)
        require_flag("normalize", normalize)
        count = self.n_components_ if n_components is None else require_count("n_components", n_components)
        if count > self.n_components_:
            raise InputError(f"The PCA has only {counted(self.n_components_, 'component')} to rotate, not {count}.")
        deviations = np.sqrt(self._variances[:count])
        loadings = self.components_[:count].T * deviations
        rotation = varimax_rotation(loadings, normalise=normalize)
        variances = np.square(loadings @ rotation).sum(axis=0)
        shares, scores = variances / (self._columns.spreads.sum() or 1), partial(copy(self)._unit_scores, count)
        return Varimax(loadings @ rotation, rotation, variances, shares, self._column_names(), scores)

    def summary(self, X: Any = None) -> Summary:
        """The tables "variance", "loadings" and "columns", with notes on what to watch out for.

        Given the rows `X`, it also notes columns that are not continuous, and rows that lie along a curve.
        """
        check_is_fitted(self)
        names, columns, moments = self._names(), self._column_names(), self._moments
        tables = {
            "variance": notes.variance_table("Variance", names, self._variances, self.explained_variance_ratio_),
            "loadings": notes.loadings_table("Loadings", columns, names, self.components_.T),
            "columns": notes.points_table(
                "Correlations with the columns, contributions in % and cos²",
                *(columns, names, self.column_correlations_, self.column_contributions_, self.column_cos2_),
            ),
        }
        size = counted(self.n_features_in_, "column")
        size = f"the matrix of {size}" if self.n_samples_ is None else f"{counted(self.n_samples_, 'row')} and {size}"
        headline = f"PCA of {size}, centred {'and' if self.scale else 'but not'} scaled."
        lines = [pca_notes.line_on_chance(self.parallel_analysis())] if self._is_quick_to_compare else []
        remarks = [
            *notes.notes_on_constants(self.constant_columns_.tolist()),
            *notes.notes_on_units(self._columns.spreads, columns),
            *notes.notes_on_collinearity(self.collinear_columns_),
            *notes.notes_on_ties(self._known_variances, self.n_components_, self._prefix),
        ]
        if self._imputer is not None and self.n_imputed_:
            cells, rank = counted(self.n_imputed_, "missing cell"), counted(len(self._imputer.noise), "component")
            remarks.append(
                f"Imputed from {rank}: {cells}. Filled cells lie near the components and add to their shares."
            )
        if moments is not None and self.n_samples_ is not None and are_unrelated(moments):
            remarks.append("The columns are hardly correlated, so PCA cannot summarise them in fewer components.")
        if X is not None:
            remarks += self._notes_on_rows(X)
        return Summary(headline, tables, remarks, lines)

    @property
    def collinear_columns_(self) -> list[list[str]]:
        check_is_fitted(self)
        names = self._column_names()
        with single_threaded_blas():
            groups = [] if self._moments is None else collinear_groups(self._moments)
        return [[names[column] for column in group] for group in groups]

    @property
    def constant_columns_(self) -> Array:
        return np.array(self._column_names(), dtype=object)[self._columns.spreads == 0]

    @property
    def column_correlations_(self) -> Array:
        return self._correlations()

    @property
    def column_cos2_(self) -> Array:
        return np.square(self._correlations())

    @property
    def column_contributions_(self) -> Array:
        return self._contributions()

    @property
    def singular_values_(self) -> Array:
        return np.sqrt(self._variances * self._squares_per_variance())

    @property
    def reconstruction_error_(self) -> float:
        return self._variance_left * self._squares_per_variance()

    @property
    def compression_ratio_(self) -> float:
        self._squares_per_variance()
        n_rows, n_columns = self._columns.n_counted, self.n_features_in_
        return n_rows * n_columns / (self.n_components_ * (n_rows + n_columns) + (1 + self.scale) * n_columns)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = self.missing == "impute", self.missing != "impute"
        return tags

    @property
    def _is_quick_to_compare(self) -> bool:
        return self.n_samples_ is not None and is_quick(self._columns.divisor, self.n_features_in_)

    def _table(self, X: Any, sample_weight: Any) -> Table:
        if self.missing == "impute" and issparse(X):
            raise InputError("missing='impute' takes no sparse matrix, whose absent cells are zeros.")
        return numeric_table(X, sample_weight, self.n_jobs)

    def _rows(self, X: Any) -> Table:
        self._require_mean()
        table = self._table(X, None)
        self._check_columns(X, table, reset=False)
        return self._imputer.filled(table) if self._imputer and isinstance(table, DenseTable) else table

    def _require_mean(self) -> None:
        check_is_fitted(self)
        if not self._has_mean:
            raise InputError("Scores need the columns' means: pass from_covariance mean=, which is 0 for centred rows.")

    def _squares_per_variance(self) -> float:
        if self.n_samples_ is None:
            raise AttributeError("This needs n_samples, the number of rows behind the matrix.")
        return self._columns.divisor

    def _score_units(self) -> Array | None:
        return np.sqrt(self._variances) if self.whiten else None

    def _unit_scores(self, count: int, X: Any) -> Array:
        return ratio(self._scores(self._rows(X))[:, :count], np.sqrt(self._variances[:count]))

    def _request(self, n_columns: int, n_rows: int | None) -> Request:
        if self.missing not in ("error", "impute"):
            raise InputError(f"missing must be 'error' or 'impute', not {self.missing!r}.")
        require_flag("scale", self.scale)
        require_flag("whiten", self.whiten)
        wanted = None if self.n_components == "parallel" else wanted_of_numbers(self.n_components, n_columns, n_rows)
        if wanted is None and (n_rows is None or n_rows > n_columns):
            wanted = n_columns
        return Request(partial(sample_scaling, scale=self.scale), wanted)

    def _against_chance(
        self, variances: Array, columns: Standardisation, quantile: float = 0.95, n_draws: int | None = None
    ) -> ParallelAnalysis:
        generator, n_threads = as_generator(self.random_state), thread_count(self.n_jobs)
        return compare_with_chance(
            variances,
            columns.spreads,
            columns.divisor,
            quantile=quantile,
            n_draws=n_draws,
            generator=generator,
            n_threads=n_threads,
        )

    def _chosen(self, result: Decomposition) -> Decomposition:
        if self.n_components != "parallel":
            return result
        return result.first(max(1, self._against_chance(result.variances, result.columns).n_components))

    def _notes_on_rows(self, X: Any) -> list[str]:
        table = self._table(X, None)
        self._check_columns(X, table, reset=False)
        rows = DenseTable(table.take(slice(None, None, 1 + table.n_rows * table.n_columns // _CELLS_FOR_NOTES)))
        scores = self._scores(self._imputer.filled(rows) if self._imputer else rows)
        codes = pca_notes.notes_on_codes(rows.matrix, self._column_names())
        return codes + pca_notes.notes_on_curves(scores, self._variances)

    def _publish(self, result: Decomposition) -> None:
        self._keep(result)
        self._moments, self._variance_left, self._has_mean = result.moments, result.variance_left, True
        self.mean_, self.scale_ = result.columns.mean.value, result.columns.scale
        self.explained_variance_, self.n_samples_, self.n_imputed_ = result.variances, result.columns.n_counted, 0
        n_possible = self.n_features_in_ if result.moments else min(result.columns.n_counted, self.n_features_in_)
        self.noise_variance_ = result.variance_left / max(n_possible - self.n_components_, 1)
