"""What can be read from a fitted PCA."""

from abc import abstractmethod
from copy import copy
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from covey.compute.pool import thread_count
from covey.compute.rows import Array
from covey.decomposition import notes, pca_notes
from covey.decomposition.correlations import are_unrelated, collinear_groups
from covey.decomposition.parallel import ParallelAnalysis, compare_with_chance, is_quick, raised
from covey.decomposition.projection import Projection
from covey.decomposition.rotation import Varimax, varimax_rotation
from covey.decomposition.solvers import Decomposition
from covey.decomposition.standardising import ratio
from covey.errors import InputError
from covey.estimator import as_generator, require_count, require_flag
from covey.summary import Summary
from covey.text import counted

NO_SAMPLE_SIZE = "needs n_samples, the number of rows behind the matrix."


class PcaResults(Projection):
    """The half of `PCA` that fits nothing."""

    scale: bool
    random_state: Any
    n_samples_: int | None
    _prefix = "PC"

    def parallel_analysis(self, *, quantile: float = 0.95, n_draws: int | None = None) -> ParallelAnalysis:
        """Compare each variance with its `quantile` over `n_draws` tables of the same size with unrelated columns.

        By default there are 20 to 1,000 draws, fewer for a large table.
        """
        check_is_fitted(self)
        if self.n_samples_ is None:
            raise InputError(f"Parallel analysis {NO_SAMPLE_SIZE}")
        if not (isinstance(quantile, Real) and 0 < quantile < 1):
            raise InputError(f"quantile must lie between 0 and 1, not {quantile!r}.")
        n_draws = n_draws if n_draws is None else require_count("n_draws", n_draws)
        analysis = self._against_chance(self._evidence, quantile, n_draws)
        return raised(analysis, self._evidence, self._result) if self.n_imputed_ else analysis

    def quick_parallel_analysis(self) -> ParallelAnalysis | None:
        """`parallel_analysis()`, or None if that would take over about a second, or the number of rows is unknown."""
        check_is_fitted(self)
        is_possible = self.n_samples_ is not None and is_quick(self._columns.n_rows - 1, self.n_features_in_)
        return self.parallel_analysis() if is_possible else None

    def varimax(self, n_components: int | None = None, *, normalize: bool = True) -> Varimax:
        """Rotate the first `n_components`, or all. `normalize` gives every column the same say, as R does."""
        check_is_fitted(self)
        require_flag("normalize", normalize)
        count = self.n_components_ if n_components is None else require_count("n_components", n_components)
        if count > self.n_components_:
            raise InputError(f"The PCA has only {counted(self.n_components_, 'component')} to rotate, not {count}.")
        return self._rotated(varimax_rotation(self._loadings(count), normalize=normalize))

    def summary(self, X: Any = None) -> Summary:
        """The tables "variance", "loadings" and "columns", with notes on what to watch out for.

        Given the rows `X`, it also notes columns that are not continuous, and rows that lie along a curve.
        """
        check_is_fitted(self)
        names, columns = self._names(), self._column_names()
        measures = self.column_correlations_, self.column_contributions_, self.column_cos2_
        tables = {
            "variance": notes.variance_table("Variance", names, self._variances, self.explained_variance_ratio_),
            "loadings": notes.loadings_table("Loadings", columns, names, self.components_.T),
            "columns": notes.points_table("Columns", "correlations", columns, names, *measures),
        }
        size = counted(self.n_features_in_, "column")
        size = f"the matrix of {size}" if self.n_samples_ is None else f"{counted(self.n_samples_, 'row')} and {size}"
        headline = f"PCA of {size}, centred {'and' if self.scale else 'but not'} scaled."
        chance = self.quick_parallel_analysis()
        return Summary(headline, tables, self._notes(X), [pca_notes.line_on_chance(chance)] if chance else [])

    @property
    def collinear_columns_(self) -> list[list[str]]:
        check_is_fitted(self)
        return collinear_groups(self._result.moments, self._column_names())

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
        self._require_sample_size()
        return np.sqrt(self._variances * (self._columns.n_rows - 1))

    @property
    def reconstruction_error_(self) -> float:
        self._require_sample_size()
        return self._result.variance_left * (self._columns.n_rows - 1)

    @property
    def compression_ratio_(self) -> float:
        self._require_sample_size()
        n_rows, n_columns = self._columns.n_counted, self.n_features_in_
        return n_rows * n_columns / (self.n_components_ * (n_rows + n_columns) + (1 + bool(self.scale)) * n_columns)

    @abstractmethod
    def _sample(self, X: Any) -> tuple[Array, Array]:
        """Some of the rows, and their scores."""

    def _publish(self, result: Decomposition, evidence: Decomposition | None = None, n_imputed: int = 0) -> None:
        """Imputed cells agree with the components by design, so the `evidence` comes from mean-filled ones."""
        self._keep(result)
        self._result, self._evidence, self.n_imputed_ = result, evidence or result, n_imputed
        self.mean_, self.scale_ = result.columns.mean.value, result.columns.scale
        self.explained_variance_, self.n_samples_ = result.variances, result.columns.n_counted
        n_possible = self.n_features_in_ if result.moments else min(result.columns.n_counted, self.n_features_in_)
        self.noise_variance_ = result.variance_left / max(n_possible - self.n_components_, 1)

    def _against_chance(
        self, result: Decomposition, quantile: float = 0.95, n_draws: int | None = None
    ) -> ParallelAnalysis:
        return compare_with_chance(
            result, quantile, n_draws, as_generator(self.random_state), thread_count(self.n_jobs)
        )

    def _require_sample_size(self) -> None:
        if self.n_samples_ is None:
            raise AttributeError(f"This {NO_SAMPLE_SIZE}")

    def _loadings(self, count: int) -> Array:
        return self.components_[:count].T * np.sqrt(self._variances[:count])

    def _rotated(self, rotation: Array) -> Varimax:
        loadings = self._loadings(len(rotation)) @ rotation
        variances = np.square(loadings).sum(axis=0)
        shares = variances / (self._columns.spreads.sum() or 1)
        return Varimax(loadings, rotation, variances, shares, self._column_names(), copy(self))

    def _unit_scores(self, count: int, X: Any) -> Array:
        return ratio(self._scores(self._rows(X))[:, :count], np.sqrt(self._variances[:count]))

    def _notes(self, X: Any) -> list[str]:
        columns, moments = self._column_names(), self._evidence.moments
        remarks = [
            *notes.notes_on_constants(self.constant_columns_.tolist()),
            *notes.notes_on_units(self._columns.spreads, columns),
            *notes.notes_on_collinearity(self.collinear_columns_),
            *notes.notes_on_ties(self._known_variances, self.n_components_, self._prefix),
        ]
        if self.n_imputed_:
            cells = counted(self.n_imputed_, "missing cell")
            remarks.append(f"Imputed: {cells}. Filled cells lie near the leading components and add to their shares.")
        if moments is not None and self.n_samples_ is not None and are_unrelated(moments):
            remarks.append("The columns are hardly correlated, so PCA cannot summarise them in fewer components.")
        if X is not None:
            rows, scores = self._sample(X)
            remarks += pca_notes.notes_on_codes(rows, columns) + pca_notes.notes_on_curves(scores, self._variances)
        return remarks
