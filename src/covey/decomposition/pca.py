"""The PCA estimator: parameters, input checks and fitted attributes."""

import operator
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from covey.blocks import Block
from covey.blocks.lazy import row_by_row
from covey.compute.pool import single_threaded_blas
from covey.compute.rows import Array
from covey.decomposition.batches import HeldRows, with_batch
from covey.decomposition.covariance import moments_from, warn_of_covariances_as_rows
from covey.decomposition.dense import DenseTable
from covey.decomposition.filling import Imputer
from covey.decomposition.imputation import fit_imputer, mean_filled_table
from covey.decomposition.inputs import dense_table, numeric_table, require_two_rows, wanted_of_numbers
from covey.decomposition.moments import Moments
from covey.decomposition.pca_results import NO_SAMPLE_SIZE, PcaResults
from covey.decomposition.solvers import Decomposition, Request, decompose, decompose_moments
from covey.decomposition.standardising import sample_scaling
from covey.decomposition.streamed import StreamedTable
from covey.decomposition.table import Table
from covey.errors import InputError
from covey.estimator import has_no_rows, require_choice, require_count, require_flag
from covey.text import counted

_CELLS_FOR_NOTES = 2**21


def _takes_batches(pca: PCA) -> bool:
    if pca.missing == "impute":
        raise AttributeError("Imputing reads all the rows many times, so it cannot take them in batches.")
    return True


class PCA(PcaResults):
    """Exact principal component analysis. The largest loading of each component is positive.

    X is an array, a frame, a SciPy sparse matrix, a scan or a Dask collection.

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
    random_state : int, numpy.random.Generator or None
        The seed of parallel analysis. The solvers do not use it.
    n_jobs : int or None
        Threads. None takes the CPUs that the process may use, at most OMP_NUM_THREADS.

    Attributes
    ----------
    components_, explained_variance_, explained_variance_ratio_, singular_values_ : as in scikit-learn, in float64
    mean_, noise_variance_, n_components_, n_samples_, n_features_in_, feature_names_in_ : as in scikit-learn
    known_variance_ratio_ : the shares of the kept components, and of the next ones as far as the fit computed them
    scale_ : what each column is divided by: its standard deviation with `scale`, otherwise 1
    constant_columns_ : names of the columns that never vary; they are not scaled, and add no variance
    collinear_columns_ : lists of columns that are combinations of one another; sought if the fit formed their products
    column_correlations_, column_cos2_, column_contributions_ : columns × components; contributions in percent
    reconstruction_error_ : the sum of the squared distances of the rows from their reconstructions, after scaling
    compression_ratio_ : the numbers in the table, over those in the scores, axes, means and scales
    n_imputed_ : how many cells the fit filled
    """

    _seen: Moments | HeldRows | None
    _imputer: Imputer | None = None
    _has_mean = True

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
        """A fitted PCA from a covariance or correlation `matrix`, or one triangle of it with NaN in the other.

        `n_components` and the other `options` are those of `PCA`. Scores need the columns' `mean`, which is 0 for
        centred rows. Parallel analysis and `singular_values_` need `n_samples`, the number of rows behind the matrix.
        """
        self, table = cls(n_components, **options), dense_table(matrix, None, None)
        if self.missing == "impute":
            raise InputError("missing='impute' needs rows, not a covariance matrix.")
        if n_samples is not None:
            require_two_rows("PCA", require_count("n_samples", n_samples))
        elif n_components == "parallel":
            raise InputError(f"Parallel analysis {NO_SAMPLE_SIZE}")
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
        """Find the components of `X`. `sample_weight` counts each row that many times, and `y` is ignored."""
        table, imputer, evidence, n_imputed = self._table(X, sample_weight), None, None, 0
        require_two_rows("PCA", table.n_counted)
        if self.missing == "impute" and isinstance(table, StreamedTable):
            raise InputError("missing='impute' needs the table in memory; fit on a sample, or drop or fill the gaps.")
        request = self._request(table.n_columns, table.n_counted)
        with single_threaded_blas():
            if self.missing == "impute" and isinstance(table, DenseTable):
                imputer, result, evidence, n_imputed = self._fit_with_gaps(table, request)
            else:
                result = self._chosen(decompose(table, request))
        if isinstance(table, DenseTable):
            warn_of_covariances_as_rows(table.matrix)
        self._check_columns(X, table, reset=True)
        self._seen, self._imputer, self._has_mean = result.moments, imputer, True
        self._publish(result, evidence, n_imputed)
        return self

    @available_if(_takes_batches)
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add the rows of `X` to those seen so far, with the result of one `fit` on them all.

        The fitted attributes appear once the rows outnumber the components. `sample_weight` counts each row that
        many times, and `y` is ignored. It is absent with `missing="impute"`.
        """
        if has_no_rows(X):
            return self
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
            elif len(seen.matrix) > (self.n_components if isinstance(self.n_components, Integral) else 1):
                held = seen.table(self.n_jobs)
                result = self._chosen(decompose(held, self._request(held.n_columns, held.n_rows)))
        if is_first:
            self._check_columns(X, table, reset=True)
        self._seen, self._imputer = seen, None
        if result is not None:
            self._publish(result)
        return self

    @row_by_row
    def inverse_transform(self, X: Any) -> Any:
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

    @row_by_row
    def impute(self, X: Any) -> Any:
        """`X` as a new array with its missing cells filled, from a fit with `missing="impute"`."""
        check_is_fitted(self)
        if self._imputer is None:
            raise InputError("impute needs a PCA that was fitted with missing='impute'.")
        table = self._rows(X)
        table.columns()  # for its check of the cells
        return np.array(table.take(slice(None)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = self.missing == "impute", self.missing != "impute"
        return tags

    def _table(self, X: Any, sample_weight: Any, is_far: Array | None = None) -> Table:
        if self.missing == "impute" and issparse(X):
            raise InputError("missing='impute' takes no sparse matrix, whose absent cells are zeros.")
        return numeric_table(X, sample_weight, self.n_jobs, is_far)

    def _rows(self, X: Any) -> Table:
        self._require_mean()
        is_known = issparse(X) and X.shape[-1] == self.n_features_in_
        table = self._table(X, None, self._columns.is_far if is_known else None)
        self._check_columns(X, table, reset=False)
        return self._imputer.filled(table) if self._imputer and isinstance(table, DenseTable) else table

    def _require_mean(self) -> None:
        check_is_fitted(self)
        if not self._has_mean:
            raise InputError("Scores need the columns' means: pass from_covariance mean=, which is 0 for centred rows.")

    def _score_units(self) -> Array | None:
        return np.sqrt(self._variances) if self.whiten else None

    def _request(self, n_columns: int, n_rows: int | None) -> Request:
        require_choice("missing", self.missing, ("error", "impute"))
        require_flag("scale", self.scale)
        require_flag("whiten", self.whiten)
        wanted = None if self.n_components == "parallel" else wanted_of_numbers(self.n_components, n_columns, n_rows)
        if wanted is None and (n_rows is None or n_rows > n_columns):
            wanted = n_columns
        return Request(partial(sample_scaling, scale=self.scale), wanted)

    def _chosen(self, result: Decomposition) -> Decomposition:
        if self.n_components != "parallel":
            return result
        return result.first(max(1, self._against_chance(result).n_components))

    def _fit_with_gaps(self, table: DenseTable, request: Request) -> tuple[Imputer, Decomposition, Decomposition, int]:
        gaps, filled = np.ascontiguousarray(np.isnan(table.matrix)), mean_filled_table(table)
        evidence = self._chosen(decompose(filled if gaps.any() else table, request))
        is_counted = self.n_components == "parallel" or isinstance(self.n_components, Integral)
        imputer = fit_imputer(filled, gaps, len(evidence.axes) if is_counted else None)
        if self.n_components == "parallel":
            request = request._replace(wanted=len(evidence.axes))
        result = decompose(imputer.filled(table), request) if gaps.any() else evidence
        return imputer, result, evidence, int(np.count_nonzero(gaps))

    def _sample(self, X: Any) -> tuple[Array, Array]:
        table = self._table(X, None)
        self._check_columns(X, table, reset=False)
        rows = DenseTable(table.take(slice(None, None, 1 + table.n_rows * table.n_columns // _CELLS_FOR_NOTES)))
        return rows.matrix, self._scores(self._imputer.filled(rows) if self._imputer else rows)
