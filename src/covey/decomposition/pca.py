"""The PCA estimator: parameters, input checks and fitted attributes."""

import operator
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from covey.blocks import Block, MemoryBlocks
from covey.compute.pool import single_threaded_blas
from covey.compute.rows import Array
from covey.decomposition.centring import Mean, centred_chunks
from covey.decomposition.moments import Moments, merge_moments, moments_of
from covey.decomposition.notes import component_names, notes_on
from covey.decomposition.solvers import Decomposition, decompose_tall, decompose_wide
from covey.errors import InputError
from covey.estimator import Transformer
from covey.summary import LabelledTable, Summary
from covey.text import counted


class _HeldRows(NamedTuple):
    """What `partial_fit` has seen, for as long as that is smaller than its moments."""

    matrix: Array
    weights: Array


class PCA(Transformer):
    """Exact principal component analysis. The largest loading of each component is positive.

    Parameters
    ----------
    n_components : int, float or None
        How many to keep; a number between 0 and 1 keeps the fewest that explain that share of the variance.
        None keeps one per column, or in a table with no more rows than columns, all that have any variance.
    scale : bool
        Divide each column by its standard deviation, which is PCA of the correlation matrix.
    whiten : bool
        Give the scores of each component variance 1.
    missing : "error"
        A missing value is an error that names its cell.
    random_state : int or None
        Without effect, since the solvers are exact; it lets scikit-learn code run unchanged.
    n_jobs : int or None
        Threads. None takes the CPUs that the process may use, at most OMP_NUM_THREADS.

    Attributes
    ----------
    components_, explained_variance_, explained_variance_ratio_, singular_values_, noise_variance_, mean_,
    n_components_, n_samples_, n_features_in_, feature_names_in_ : as in scikit-learn, in float64
    scale_ : what each column is divided by: its standard deviation with `scale`, otherwise 1
    constant_columns_ : names of the columns that never vary; they are not scaled, and add no variance
    """

    _seen: Moments | _HeldRows | None

    def __init__(
        self,
        n_components: float | None = None,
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

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the components of `X`. A weight counts its row that many times."""
        blocks = self._blocks(X, sample_weight)
        if blocks.n_counted < 2:
            raise InputError("PCA needs at least 2 rows, and the table has one sample.")
        self._check_parameters(blocks.n_columns, blocks.n_counted)
        with single_threaded_blas():
            moments = moments_of(blocks, blocks.dtype) if blocks.n_counted > blocks.n_columns else None
            result = self._decompose(moments, blocks)
        self._check_columns(X, blocks, reset=True)
        self._seen = result.moments
        return self._publish(result)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add rows to those seen so far. The fitted attributes appear once the rows outnumber the components."""
        blocks, is_first = self._blocks(X, sample_weight), not hasattr(self, "_seen")
        if not is_first:
            self._check_columns(X, blocks, reset=False)
        self._check_parameters(blocks.n_columns)
        with single_threaded_blas():
            seen = self._seen_with(blocks)
            if isinstance(seen, Moments):
                result = self._decompose(seen, None)
            elif len(seen.matrix) > (self.n_components if isinstance(self.n_components, Integral) else 1):
                result = self._decompose(None, MemoryBlocks(*seen, n_jobs=self.n_jobs))
            else:
                result = None
        if is_first:
            self._check_columns(X, blocks, reset=True)
        self._seen = seen
        return self if result is None else self._publish(result)

    def transform(self, X: Any) -> Array:
        """The scores of the rows of `X`, in its precision."""
        blocks = self._new_blocks(X)
        deviations = self._score_units()
        axes = np.divide(self.components_.T, deviations, out=np.zeros_like(self.components_.T), where=deviations > 0)
        axes, mean = axes.astype(blocks.dtype, copy=False), Mean(self.mean_.copy(), np.zeros_like(self.mean_), 0.0)
        scores = np.empty((blocks.n_rows, self.n_components_), blocks.dtype)

        def project(block: Block) -> float:
            for span, chunk in centred_chunks(block, mean, 1 / self.scale_, blocks.dtype):
                np.matmul(chunk, axes, out=scores[span])
            return scores[block.span, 0].sum(dtype=np.float64)

        with single_threaded_blas(), np.errstate(invalid="ignore", over="ignore"):
            blocks.require_finite(blocks.reduce(project, operator.iadd))
        return scores

    def inverse_transform(self, X: Any) -> Array:
        """The rows, in their original units, that have the scores `X`."""
        check_is_fitted(self)
        blocks = self._blocks(X, width=self.n_features_in_)
        if blocks.n_columns != self.n_components_:
            raise InputError(f"The scores have {counted(blocks.n_columns, 'column')}, not {self.n_components_}.")
        axes = (self.components_ * self._score_units()[:, None] * self.scale_).astype(blocks.dtype, copy=False)
        rows = np.empty((blocks.n_rows, self.n_features_in_), blocks.dtype)

        def rebuild(block: Block) -> float:
            part = np.matmul(block.matrix, axes, out=rows[block.span])
            part += self.mean_
            return part[:, 0].sum(dtype=np.float64)

        with single_threaded_blas(), np.errstate(invalid="ignore", over="ignore"):
            blocks.require_finite(blocks.reduce(rebuild, operator.iadd))
        return rows

    def summary(self) -> Summary:
        """The tables "variance" and "loadings", with notes on constant, dominant and collinear columns and on ties."""
        check_is_fitted(self)
        names, variances, shares = (
            component_names(self.n_components_),
            self.explained_variance_,
            self.explained_variance_ratio_,
        )
        variance = LabelledTable(
            "Variance",
            names,
            ["standard deviation", "variance", "share", "cumulative"],
            np.column_stack([np.sqrt(variances), variances, shares, shares.cumsum()]),
            {"share": ".1%", "cumulative": ".1%"},
        )
        formats = dict.fromkeys(names, "z.4f")
        loadings = LabelledTable("Loadings", self._column_names(), names, self.components_.T, formats)
        headline = (
            f"PCA of {counted(self.n_samples_, 'row')} and {counted(self.n_features_in_, 'column')}, "
            f"centred {'and' if self.scale else 'but not'} scaled."
        )
        notes = notes_on(variances, self._spreads, self._column_names())
        return Summary(headline, {"variance": variance, "loadings": loadings}, notes)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _score_units(self) -> Array:
        return np.sqrt(self.explained_variance_) if self.whiten else np.ones(self.n_components_)

    def _check_parameters(self, n_columns: int, n_rows: int | None = None) -> None:
        if self.missing != "error":
            raise InputError(f"missing must be 'error', not {self.missing!r}.")
        for name in ("scale", "whiten"):
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        wanted: Any = self.n_components
        if isinstance(wanted, Integral) and not isinstance(wanted, bool) and int(wanted) >= 1:
            most = n_columns if n_rows is None else min(n_columns, n_rows - 1)
            if int(wanted) > most:
                limit = counted(n_columns, "column") if most == n_columns else counted(most + 1, "row")
                raise InputError(f"A table of {limit} has at most {counted(most, 'component')}, not {wanted}.")
        elif not (wanted is None or (isinstance(wanted, Real) and 0 < float(wanted) < 1)):
            raise InputError(f"n_components must be a whole number from 1 up or a share below 1, not {wanted!r}.")

    def _seen_with(self, blocks: MemoryBlocks) -> Moments | _HeldRows:
        seen = getattr(self, "_seen", _HeldRows(np.empty((0, blocks.n_columns)), np.empty(0)))
        if seen is None:
            raise InputError(
                "fit keeps no rows of a wide table, so partial_fit cannot add to it; use it from the start."
            )
        if isinstance(seen, _HeldRows):
            if len(seen.matrix) + blocks.n_counted <= blocks.n_columns:
                blocks.require_finite(blocks.matrix)
                kept = blocks.weights > 0
                return _HeldRows(
                    np.vstack([seen.matrix, blocks.matrix[kept]]), np.append(seen.weights, blocks.weights[kept])
                )
            if not len(seen.matrix):
                return moments_of(blocks, np.float64)
            seen = moments_of(MemoryBlocks(*seen, width=blocks.n_columns, n_jobs=self.n_jobs), np.float64)
        # Float64 products whatever the input, since these rows cannot be read again to refine faint components.
        return merge_moments(moments_of(blocks, np.float64), seen)

    def _decompose(self, moments: Moments | None, blocks: MemoryBlocks | None) -> Decomposition:
        choose = partial(_how_many, self.n_components, wide=moments is None)
        if moments is not None:
            most = int(self.n_components) if isinstance(self.n_components, Integral) else None
            return decompose_tall(moments, blocks, scale=self.scale, choose=choose, most=most)
        assert blocks is not None
        return decompose_wide(blocks, scale=self.scale, choose=choose, n_jobs=self.n_jobs)

    def _publish(self, result: Decomposition) -> Self:
        n_kept, self._spreads = len(result.axes), result.column_variances / result.scale**2
        self.components_, self.n_components_, self.n_samples_ = result.axes, n_kept, result.n_counted
        self.mean_, self.scale_ = result.mean.value, result.scale
        self.explained_variance_ = result.variances
        self.explained_variance_ratio_ = self.explained_variance_ / (self._spreads.sum() or 1)
        self.singular_values_ = np.sqrt(self.explained_variance_ * result.divisor)
        n_dropped = min(result.n_counted, self.n_features_in_) - n_kept
        self.noise_variance_ = float(result.variance_left / max(n_dropped, 1))
        self.constant_columns_ = np.array(self._column_names(), dtype=object)[self._spreads == 0]
        return self


def _how_many(wanted: float | None, variances: Array, *, wide: bool) -> int:
    if wanted is None:
        return max(1, int(np.count_nonzero(variances))) if wide else len(variances)
    if wanted >= 1:
        return int(wanted)
    # A share that is met exactly, but for rounding, is met.
    running = variances.cumsum()
    return int(np.searchsorted(running, (wanted - 1e-12) * running[-1])) + 1
