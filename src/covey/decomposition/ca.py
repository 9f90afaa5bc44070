"""Correspondence analysis of a table of counts."""

from typing import Any, Self

import numpy as np
import scipy.special
from sklearn.utils.validation import check_is_fitted

from covey.compute.memory import require_room
from covey.compute.rows import Array
from covey.decomposition import notes
from covey.decomposition.centring import Columns
from covey.decomposition.correspondence import Correspondence
from covey.decomposition.counts import Counts
from covey.decomposition.inputs import wanted_components
from covey.decomposition.solvers import FEWER_COMPONENTS, Decomposition, Request
from covey.decomposition.standardising import ratio
from covey.decomposition.supplementary import as_table, require_same_index, require_same_rows
from covey.decomposition.table import Table
from covey.errors import InputError
from covey.estimator import labels_of
from covey.summary import Summary
from covey.text import counted, format_number, quoted


class CA(Correspondence):
    """Correspondence analysis: a map of the rows and columns of a table of counts, by their χ² distances.

    X is an array, a frame or a SciPy sparse matrix. A first column of text, or a pandas index, names the rows.

    Parameters
    ----------
    n_components : int, float or None
        How many dimensions to keep, or the share of the inertia that they must reach. None keeps all that have any.
    n_jobs : int or None
        Threads. None takes the CPUs that the process may use, at most OMP_NUM_THREADS.

    Attributes
    ----------
    eigenvalues_, explained_variance_ratio_ : each dimension's inertia, and its share of `total_inertia_`
    n_components_, known_variance_ratio_, n_features_in_, feature_names_in_ : as in `PCA`
    chi_square_, degrees_of_freedom_, p_value_ : Pearson's test of independence; χ² is the total count × the inertia
    row_names_, row_masses_, row_coordinates_, row_contributions_, row_cos2_ : contributions are in percent
    category_names_, category_masses_, category_coordinates_, category_contributions_, category_cos2_ : the same for
        the columns
    empty_rows_, empty_columns_, total_rows_, total_columns_ : names of those without counts, and of margins such
        as "Total"; they are set aside, and are in none of the arrays above
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Map the counts `X`. `sample_weight` counts each row that many times, and `y` is ignored."""
        counts = Counts.of(X)
        counts.refuse_counts_as_names()
        is_total_row, is_total_column = counts.margins()
        given = super()._row_weights(X, sample_weight, len(is_total_row)) * ~is_total_row
        is_kept = (given @ counts.cells > 0) & ~is_total_column
        totals = counts.totals(is_kept)
        weights = totals * given
        n_rows, n_columns = int(np.count_nonzero(weights)), int(is_kept.sum())
        size = f"{counted(n_rows, 'row')} and {counted(n_columns, 'column')} with counts"
        if (rank := min(n_rows, n_columns) - 1) < 1:
            few = "one sample" if len(totals) == 1 else "1 feature(s)" if len(is_kept) == 1 else size
            raise InputError(f"CA needs at least 2 rows and 2 columns with counts, and the table has {few}.")
        request = Request(_by_masses, wanted_components(self.n_components, rank, size), rank)
        # With their contributions and cos². How many dimensions a share takes is not known yet.
        require_room(4 * len(totals) * int(request.wanted or rank), "The rows' coordinates", FEWER_COMPONENTS)
        profiles = counts.profiles(is_kept, weights, self.n_jobs)
        result = self._decompose(profiles, request)
        self._check_columns(counts.source, counts, reset=True)

        total, is_used = weights.sum(), weights > 0
        self._publish(result, is_kept, total, n_rows)
        rows = np.array(counts.row_names or [str(row) for row in range(len(totals))], dtype=object)
        columns = np.array(self._column_names(), dtype=object)
        self.total_rows_, self.empty_rows_ = rows[is_total_row], rows[(totals == 0) & ~is_total_row]
        self.total_columns_, self.empty_columns_ = columns[is_total_column], columns[~is_kept & ~is_total_column]

        scores = self._scores(profiles)[is_used] / np.sqrt(weights[is_used, None])
        residuals = self._residuals(profiles)[is_used] / weights[is_used]
        self.row_names_, self.row_masses_, self.row_coordinates_ = rows[is_used], weights[is_used] / total, scores
        self.row_contributions_, self.row_cos2_ = (
            self._shares_of(scores, weights[is_used]),
            self._cos2(scores, residuals),
        )
        self._doubts = counts.doubts(self.row_names_.tolist(), self.category_names_.tolist(), totals[is_used])
        self._are_whole = counts.are_whole()
        return self

    def supplementary(self, X: Any, columns: Any, sample_weight: Any = None) -> Summary:
        """Place further `columns` of counts for the rows `X`, as the table "categories".

        `sample_weight` counts each row that many times.
        """
        require_same_index(X, columns)
        scores, counts = self._scores(self._new_rows(X)), Counts.of(as_table(columns))
        require_same_rows(counts.cells.shape[0], len(scores))
        weights = super()._row_weights(X, sample_weight, len(scores)) * ~Counts.of(X).margins()[0]
        centres = ratio(counts.cells.T @ (scores * weights[:, None]), (weights @ counts.cells)[:, None])
        names = labels_of(counts.names) or [f"x{j}" for j in range(counts.n_columns)]
        table = notes.loadings_table("Supplementary columns", names, self._names(), centres * self._category_stretch())
        return Summary(f"{counted(len(names), 'supplementary column')}.", {"categories": table})

    def summary(self) -> Summary:
        """The tables "inertia", "rows" and "categories", with the χ² test and notes."""
        check_is_fitted(self)
        size = f"{counted(len(self.row_names_), 'row')} and {counted(len(self.category_names_), 'column')}"
        rows = notes.points_table(
            "Rows",
            "coordinates",
            *(self.row_names_.tolist(), self._names(), self.row_coordinates_),
            *(self.row_contributions_, self.row_cos2_, self.row_masses_),
        )
        tables = {"inertia": self._inertia_table(), "rows": rows, "categories": self._category_table("Columns")}
        chance = "p < 0.0001" if self.p_value_ < 1e-4 else f"p = {self.p_value_:.2g}"
        test = (
            f"Total inertia {format_number(self.total_inertia_)}; χ² = {format_number(self.chi_square_)} on "
            f"{counted(self.degrees_of_freedom_, 'degree')} of freedom, {chance}."
        )
        return Summary(f"CA of {size}, with a total of {format_number(self._total)}.", tables, self._notes(), [test])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def _publish(self, result: Decomposition, is_kept: Array, total: float, n_rows: int) -> None:
        """The test and the columns' side of the map, which need no cells."""
        self._keep(result)
        self._is_kept, self._total = is_kept, total
        self.total_inertia_ *= bool(self.eigenvalues_[0])
        self.chi_square_ = total * self.total_inertia_
        self.degrees_of_freedom_ = (n_rows - 1) * (int(is_kept.sum()) - 1)
        self.p_value_ = float(scipy.special.chdtrc(self.degrees_of_freedom_, self.chi_square_))
        self.category_names_ = np.array(self._column_names(), dtype=object)[is_kept]
        self.category_masses_ = result.columns.mean.value
        self.category_coordinates_ = self._principal_coordinates(self.components_.T)
        self.category_contributions_, self.category_cos2_ = self._contributions(), np.square(self._correlations())

    def _notes(self) -> list[str]:
        set_aside = {
            "Rows without counts": self.empty_rows_,
            "Columns without counts": self.empty_columns_,
            "Totals of other rows": self.total_rows_,
            "Totals of other columns": self.total_columns_,
        }
        remarks = [
            f"{what}, so set aside: {quoted(names.tolist())}." for what, names in set_aside.items() if len(names)
        ]
        if not self._are_whole:
            remarks.append(
                "Not all cells are whole numbers. The map holds for any amounts, but the test only for counts."
            )
        elif self._total * self.row_masses_.min() * self.category_masses_.min() < 5:
            remarks.append("Some expected counts are below 5, so the p-value is rough.")
        if self._are_whole and self.p_value_ > 0.05:
            remarks.append("Rows and columns may well be independent, so the map may show only chance.")
        if self.eigenvalues_[0] > 1 - 1e-10:
            remarks.append("An eigenvalue of 1 means that the table falls into blocks with no counts between them.")
        return remarks + self._doubts + self._notes_on_ties()

    def _rows(self, X: Any) -> Table:
        counts = Counts.of(X)
        self._check_columns(counts.source, counts, reset=False)
        # A row without counts has the weight 0, which puts it at the centre.
        return counts.profiles(self._is_kept, (counts.totals(self._is_kept) > 0).astype(np.float64), self.n_jobs)

    def _row_weights(self, X: Any, sample_weight: Any, n_rows: int) -> Array:
        return super()._row_weights(X, sample_weight, n_rows) * Counts.of(X).totals(self._is_kept)


def _by_masses(columns: Columns) -> tuple[float, Array]:
    """Euclidean distances between profiles then are χ² distances."""
    return columns.mean.weight, np.sqrt(columns.mean.value)
