"""Multiple correspondence analysis."""

from typing import Any, final

import numpy as np
from sklearn.utils.validation import check_is_fitted

from covey.compute.rows import Array
from covey.decomposition.coding import Coding, MixedCells
from covey.decomposition.mixed import MixedAnalysis
from covey.decomposition.solvers import Decomposition
from covey.decomposition.table import Table
from covey.errors import InputError
from covey.summary import Summary
from covey.tables.categories import Numbers
from covey.text import counted, quoted


@final
class MCA(MixedAnalysis):
    """Multiple correspondence analysis: CA of the indicators of categorical columns, without any correction.

    Columns hold text, true and false, or are typed as categories. A missing cell is a level of its own.

    Parameters
    ----------
    n_components : int, float or None
        How many dimensions to keep, or the share of the inertia that they must reach. None keeps all that have any.
    n_jobs : int or None
        Threads. None takes the CPUs that the process may use, at most OMP_NUM_THREADS.

    Attributes
    ----------
    eigenvalues_, explained_variance_ratio_ : each dimension's inertia, and its share of `total_inertia_`
    categories_, category_names_ : (column, level) pairs, with None for missing; and distinct names "column=level"
    category_masses_, category_coordinates_, category_contributions_, category_cos2_ : contributions are in percent
    column_eta2_, column_contributions_ : for each column of X, the share of each dimension's variance that lies
        between its levels, and their contributions together
    constant_columns_ : names of the columns with one level, which are set aside
    n_components_, known_variance_ratio_, n_samples_, n_features_in_, feature_names_in_ : as in `PCA`
    """

    def summary(self) -> Summary:
        """The tables "inertia", "columns" and "categories", with notes."""
        check_is_fitted(self)
        n_columns = len(self._coding.levels)
        size = f"{counted(n_columns, 'column')} with {counted(len(self.categories_), 'level')}"
        tables = {
            "inertia": self._inertia_table(),
            "columns": self._column_table("η²"),
            "categories": self._category_table("Categories"),
        }
        line = (
            f"Total inertia {self.total_inertia_:.4g}. Shares are always small in MCA; "
            f"a dimension says more than a single column if its eigenvalue is above {1 / n_columns:.3g}."
        )
        return Summary(f"MCA of {counted(self.n_samples_, 'row')} and {size}.", tables, self._notes(), [line])

    def _cells(self, X: Any) -> MixedCells:
        is_text = isinstance(X, np.ndarray) and X.dtype.kind == "U"  # here digits are surely meant as levels
        return MixedCells.of(X.astype(object) if is_text else X, self.n_jobs)

    def _check(self, cells: MixedCells) -> None:
        numeric = [c.name for c in cells.columns if isinstance(c, Numbers) and not np.isnan(c.values).all()]
        if numeric:
            raise InputError(
                f"MCA takes only categories, and there are numbers in {quoted(numeric)}: "
                "use FAMD, or if the numbers are codes, convert them to text or the categorical type."
            )

    def _unit(self, coding: Coding) -> int:
        return len(coding.levels)

    def _category_coordinates(self) -> Array:
        return self._principal_coordinates(self.components_.T[self._indicators])

    def _category_cos2(self, table: Table, result: Decomposition) -> Array:
        return np.square(self._correlations()[self._indicators])
