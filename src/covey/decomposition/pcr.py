"""The PCR estimator: parameters, input checks and fitted attributes."""

from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from covey.blocks.lazy import row_by_row
from covey.blocks.stream import is_streamed
from covey.compute.pool import single_threaded_blas
from covey.compute.rows import Array
from covey.decomposition import notes
from covey.decomposition.centring import Centring
from covey.decomposition.correlations import collinear_groups
from covey.decomposition.inputs import dense_table, require_two_rows, wanted_of_numbers
from covey.decomposition.observations import observations_of
from covey.decomposition.regression import Regression, explained_share
from covey.decomposition.solvers import Request, Standardisation
from covey.decomposition.standardising import sample_scaling
from covey.decomposition.table import Table
from covey.errors import InputError
from covey.estimator import Estimator, require_flag
from covey.summary import LabelledTable, Summary
from covey.text import counted, format_number


class PCR(RegressorMixin, Estimator):
    """Principal component regression: least squares on the leading components of the predictors.

    Parameters
    ----------
    n_components : "cv", int or None
        How many components to use. "cv" takes the number with the least held-out error, which may be 0; each fold
        has its own centring, scaling and components. None uses all, which is least squares.
    scale : bool
        Divide each predictor by its standard deviation.
    cv : int, splitter or iterable of (train, test)
        As in scikit-learn: a number gives folds of consecutive rows. With fewer rows than folds, each row is one.
    n_jobs : int or None
        Threads. None takes the CPUs that the process may use, at most OMP_NUM_THREADS.

    Attributes
    ----------
    coef_, intercept_ : in the original units
    scaled_coef_ : per standard deviation of each predictor with `scale`; otherwise `coef_`
    n_components_ : how many are used
    cv_rmse_ : the held-out root mean squared error with 0, 1, … components; only with "cv"
    r2_, explained_variance_ratio_ : for each component that was computed, the share of the variance of the target
        that the components up to it explain in the fit, and its own share of that of the predictors
    components_, mean_, scale_, constant_columns_, collinear_columns_, n_features_in_, feature_names_in_ : as in `PCA`
    """

    components_: Array
    coef_: Array

    def __init__(
        self, n_components: int | str | None = "cv", *, scale: bool = True, cv: Any = 10, n_jobs: int | None = None
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.cv = cv
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Regress `y`, one column of numbers, on the components of `X`.

        `sample_weight` counts each row that many times, in the held-out error too. `groups` goes to the splitter.
        With a scan or a Dask frame, `y` and `sample_weight` may name columns of `X`.
        """
        rows = observations_of(X, y, sample_weight, self.n_jobs)
        table, is_chosen = rows.table, self.n_components == "cv"
        require_two_rows("PCR", table.n_counted)
        require_flag("scale", self.scale)
        request = Request(partial(sample_scaling, scale=self.scale), self._wanted(table))
        with single_threaded_blas():
            regression = Regression(rows, request)
            path = regression.path()
            result, count = path.components, request.wanted or int(np.count_nonzero(path.components.variances))
            if is_chosen:
                most = min(table.n_columns, table.n_counted - 1)
                errors = regression.held_out_errors(rows.folds(self.cv, groups), most)
                # Of errors that differ only by rounding, the first.
                count = min(count, int((errors <= errors.min() * (1 + 1e-10) + 1e-13 * errors[0]).argmax()))
        self._check_columns(X, table, reset=True)

        if is_chosen:
            self.cv_rmse_ = errors
        elif hasattr(self, "cv_rmse_"):
            del self.cv_rmse_
        columns = result.columns
        self.components_, self.coef_ = result.axes[: int(count)].copy(), path.coefficients(int(count))
        self._keep(columns, path.level)
        self.explained_variance_ratio_ = result.variances / (columns.spreads.sum() or 1)
        self.r2_ = np.cumsum(path.slopes**2 * result.variances * columns.divisor) / (path.squares or 1)
        self.collinear_columns_ = collinear_groups(result.moments, self._column_names())
        self._has_ordered_folds = is_chosen and isinstance(self.cv, Integral) and _is_sorted(rows.target)
        return self

    @row_by_row
    def predict(self, X: Any) -> Any:
        """The predicted target of each row of `X`."""
        check_is_fitted(self)
        # About the mean, because far from zero the intercept cancels most of the sum.
        return self._centred_times(X, self.coef_[:, None])[:, 0] + self._level

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the predictions for `X` against `y`. `sample_weight` counts each row that many times."""
        if not is_streamed(X):
            return super().score(X, y, sample_weight)
        check_is_fitted(self)
        rows = observations_of(X, y, sample_weight, self.n_jobs)
        self._check_columns(X, rows.table, reset=False)
        return explained_share(rows, self._columns.mean, self._level, self.coef_)

    @row_by_row
    def scores(self, X: Any) -> Any:
        """The scores of the rows of `X` on the components that are used."""
        check_is_fitted(self)
        axes = (self.components_ / self.scale_).T
        return self._centred_times(X, axes) if self.n_components_ else np.empty((len(self.predict(X)), 0))

    def summary(self) -> Summary:
        """The tables "components", with the fit and the held-out error for each number, and "coefficients"."""
        check_is_fitted(self)
        columns, errors, used = self._column_names(), getattr(self, "cv_rmse_", None), self.n_components_
        shares = {"predictors' variance": self.explained_variance_ratio_.cumsum(), "R²": self.r2_}
        curves = {name: np.append(0, values) for name, values in shares.items()}
        headline = f"PCR of {counted(self._columns.n_counted, 'row')} on {counted(used, 'component')} of "
        headline += f"{counted(len(columns), 'scaled column' if self.scale else 'column')}: R² {curves['R²'][used]:.3f}"
        if errors is not None:
            curves["held-out RMSE"] = errors
            headline += f", held-out RMSE {format_number(errors[used])} against {format_number(errors[0])} for the mean"
        length = min(map(len, curves.values()))
        values, formats = (
            np.column_stack([curve[:length] for curve in curves.values()]),
            {"predictors' variance": ".1%", "R²": ".3f"},
        )
        counts = [f"{count}{' (used)' * (count == used)}" for count in range(length)]
        coefficients = {"coefficient": np.append(self.intercept_, self.coef_)}
        if self.scale:
            coefficients["for scaled columns"] = np.append(self._level, self.scaled_coef_)
        tables = {
            "components": LabelledTable("Components", counts, list(curves), values, formats),
            "coefficients": LabelledTable(
                "Coefficients",
                ["(intercept)", *columns],
                list(coefficients),
                np.column_stack(list(coefficients.values())),
            ),
        }
        return Summary(f"{headline}.", tables, self._notes())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def _keep(self, columns: Standardisation, level: float) -> None:
        """With what follows from these, the components and the coefficients. `level` is the mean of the target."""
        self._columns, self._level, self.n_components_ = columns, level, len(self.components_)
        self.mean_, self.scale_ = columns.mean.value, columns.scale
        self.scaled_coef_, self.intercept_ = self.coef_ * self.scale_, float(level - self.mean_ @ self.coef_)
        self.constant_columns_ = np.array(self._column_names(), dtype=object)[columns.spreads == 0]

    def _centred_times(self, X: Any, axes: Array) -> Array:
        table = dense_table(X, None, self.n_jobs)
        self._check_columns(X, table, reset=False)
        with single_threaded_blas():
            return table.times(Centring(self._columns.mean, np.ones(table.n_columns)), axes)

    def _notes(self) -> list[str]:
        remarks = notes.notes_on_constants(self.constant_columns_.tolist())
        remarks += notes.notes_on_units(self._columns.spreads, self._column_names())
        remarks += notes.notes_on_collinearity(self.collinear_columns_)
        if self._has_ordered_folds:
            remarks.append(
                "The rows are sorted by the target, so folds of consecutive rows overstate the error. "
                "Unless they are in order of time, pass cv=KFold(10, shuffle=True, random_state=0)."
            )
        gains = np.diff(self.r2_[: self.n_components_], prepend=0)
        if self.n_components_ == 0:
            remarks.append("No number of components predicts better than the mean, so every coefficient is 0.")
        elif hasattr(self, "cv_rmse_") and self.cv_rmse_[self.n_components_] > 0.9 * self.cv_rmse_[0]:
            remarks.append("The held-out error is within 10% of that of the mean; so small a gain may be chance.")
        elif (best := int(gains.argmax())) > 0 and gains[best] > 0.05:
            remarks.append(
                f"PC{best + 1} adds most to R², with {self.explained_variance_ratio_[best]:.1%} of the "
                "predictors' variance. Components ignore the target, so their variance is no guide to how many to use."
            )
        if 0 < self.n_components_ < np.count_nonzero(self._columns.spreads):
            remarks.append("PCR selects no columns: every component draws on all of them.")
        return remarks

    def _wanted(self, table: Table) -> float | None:
        if self.n_components is None or self.n_components == "cv":
            return None
        if not isinstance(self.n_components, Integral) or isinstance(self.n_components, bool) or self.n_components < 1:
            raise InputError(f"n_components must be 'cv', None or a whole number from 1 up, not {self.n_components!r}.")
        return wanted_of_numbers(self.n_components, table.n_columns, table.n_counted)


def _is_sorted(values: Array) -> bool:
    steps = np.diff(values)
    return bool(len(values) > 10 and steps.any() and ((steps >= 0).all() or (steps <= 0).all()))
