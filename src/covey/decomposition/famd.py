"""Factor analysis of mixed data."""

from typing import Any, final

import numpy as np
from sklearn.utils.validation import check_is_fitted

from covey.compute.pool import single_threaded_blas
from covey.compute.rows import Array
from covey.decomposition import notes
from covey.decomposition.coding import Coding, MixedCells
from covey.decomposition.mixed import MixedAnalysis
from covey.decomposition.solvers import Decomposition
from covey.decomposition.sparse import covariance_norms
from covey.decomposition.standardising import ratio
from covey.decomposition.table import Table
from covey.summary import Summary
from covey.text import counted


@final
class FAMD(MixedAnalysis):
    """Factor analysis of mixed data: PCA of the scaled numbers and MCA of the categories, in one.

    Integers are numbers unless they are typed as categories. A missing number is the mean of its column, and a
    missing category is a level of its own. It has the attributes of `MCA` too, but a category lies at the mean of its
    rows, and `column_eta2_` is r² for numbers.

    Parameters
    ----------
    n_components : int, float or None
        How many dimensions to keep, or the share of the inertia that they must reach. None keeps all that have any.
    n_jobs : int or None
        Threads. None takes the CPUs that the process may use, at most OMP_NUM_THREADS.

    Attributes
    ----------
    numeric_names_, numeric_correlations_, numeric_contributions_, numeric_cos2_ : for the numeric columns
    """

    @property
    def numeric_names_(self) -> Array:
        return np.array(self._column_names(), dtype=object)[self._coding.numeric]

    @property
    def numeric_correlations_(self) -> Array:
        return self._correlations()[: len(self._coding.numeric)]

    @property
    def numeric_contributions_(self) -> Array:
        return self._contributions()[: len(self._coding.numeric)]

    @property
    def numeric_cos2_(self) -> Array:
        return np.square(self.numeric_correlations_)

    def summary(self) -> Summary:
        """The tables "inertia", "columns", and where there are any, "numbers" and "categories", with notes."""
        check_is_fitted(self)
        tables = {"inertia": self._inertia_table(), "columns": self._column_table("r² or η²")}
        if self._coding.numeric:
            tables["numbers"] = notes.points_table(
                "Numbers",
                "correlations",
                *(self.numeric_names_.tolist(), self._names()),
                *(self.numeric_correlations_, self.numeric_contributions_, self.numeric_cos2_),
            )
        if self.categories_:
            tables["categories"] = self._category_table("Categories")
        size = f"{len(self._coding.numeric):,} numeric and {counted(len(self._coding.levels), 'categorical column')}"
        return Summary(f"FAMD of {counted(self.n_samples_, 'row')}, {size}.", tables, self._notes())

    def _cells(self, X: Any) -> MixedCells:
        return MixedCells.of(X, self.n_jobs)

    def _unit(self, coding: Coding) -> int:
        return 1

    def _category_stretch(self) -> Array:
        return np.ones(self.n_components_)

    def _category_coordinates(self) -> Array:
        return self.components_.T[self._indicators] * self.eigenvalues_ / np.sqrt(self._shares)[:, None]

    def _category_cos2(self, table: Table, result: Decomposition) -> Array:
        # A category's centre is its line of the covariance matrix over the root of its share.
        factors = result.columns.centring.factors
        with single_threaded_blas():
            if result.moments is None:
                norms = covariance_norms(table, result.columns.centring)
            else:
                norms = np.square(result.moments.scatter) @ factors**2 * factors**2
        return ratio(np.square(self.category_coordinates_), (norms[self._indicators] / self._shares)[:, None])
