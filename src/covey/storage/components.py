"""The records of PCA, its rotation and PCR."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

from covey.decomposition.batches import HeldRows
from covey.decomposition.filling import Imputer
from covey.decomposition.imputation import padded_imputer
from covey.decomposition.moments import Moments
from covey.decomposition.pca import PCA
from covey.decomposition.pca_results import PcaResults
from covey.decomposition.pcr import PCR
from covey.decomposition.rotation import Varimax
from covey.decomposition.solvers import Decomposition
from covey.storage.axes import Axes, Scaling
from covey.storage.estimators import SavedEstimator
from covey.storage.fields import Amount, Finite, Floats, NonNegative, Positive, require

_Precision = Amount | Annotated[NonNegative, "columns"]


@dataclass(frozen=True)
class _Products:
    scatter: Annotated[Finite, "columns", "columns", lambda scatter: (scatter.diagonal() >= 0).all()]
    rounding: Amount
    cell_precision: _Precision


@dataclass(frozen=True)
class _Fit:
    axes: Axes
    variance_left: Amount
    products: _Products | None  # of a tall table

    @classmethod
    def of(cls, result: Decomposition) -> Self:
        moments = result.moments
        products = None if moments is None else _Products(moments.scatter, moments.rounding, moments.precision)
        return cls(Axes.of(result.columns, result.axes, result.known_variances), result.variance_left, products)

    def restore(self, n_columns: int) -> Decomposition:
        result, products = self.axes.restore(n_columns, self.variance_left), self.products
        if products is None:
            return result
        mean, n_rows = result.columns.mean, result.columns.n_counted
        moments = Moments(mean, products.scatter, n_rows, products.rounding, products.cell_precision)
        return replace(result, moments=moments)


@dataclass(frozen=True)
class _HeldRows:
    rows: Annotated[Finite, "rows", "columns", len]
    weights: Annotated[Positive, "rows"]
    cell_precision: _Precision


@dataclass(frozen=True)
class _Imputer:
    mean: Annotated[Finite, "columns"]
    scale: Annotated[Positive, "columns"]
    deviations: Annotated[NonNegative, "columns"]
    shrunken_axes: Annotated[Finite, "columns", "components"]
    noise_shares: Annotated[NonNegative, "components"]

    @classmethod
    def of(cls, imputer: Imputer) -> Self:
        rank = imputer.rank
        return cls(imputer.mean, imputer.scale, imputer.deviations, imputer.axes[:, :rank], imputer.noise[:rank])

    def restore(self) -> Imputer:
        return padded_imputer(self.mean, self.scale, self.deviations, self.shrunken_axes, self.noise_shares)


@dataclass(frozen=True)
class SavedPCA(SavedEstimator):
    fit: _Fit | None  # none while `partial_fit` has too few rows
    mean_filled_fit: _Fit | None
    imputer: _Imputer | None
    n_imputed: int
    held_rows: _HeldRows | None
    continues_from_products: bool
    knows_mean: bool
    knows_n_rows: bool

    @classmethod
    def _state(cls, model: PCA) -> dict[str, Any]:
        is_fitted, seen = hasattr(model, "components_"), model._seen
        return {
            "fit": _Fit.of(replace(model._result, axes=model.components_)) if is_fitted else None,
            "mean_filled_fit": _Fit.of(model._evidence) if is_fitted and model.n_imputed_ else None,
            "imputer": None if model._imputer is None else _Imputer.of(model._imputer),
            "n_imputed": model.n_imputed_ if is_fitted else 0,
            "held_rows": _HeldRows(seen.matrix, seen.weights, seen.precision) if isinstance(seen, HeldRows) else None,
            "continues_from_products": isinstance(seen, Moments),
            "knows_mean": model._has_mean,
            "knows_n_rows": not is_fitted or model.n_samples_ is not None,
        }

    def _restore_state(self, model: PCA) -> None:
        held, n_columns = self.held_rows, self.n_features_in_
        require(self.fit or held, "it has neither components nor rows")
        model._seen = None if held is None else HeldRows(held.rows, held.weights, held.cell_precision)
        model._imputer, model._has_mean = None if self.imputer is None else self.imputer.restore(), self.knows_mean
        if self.fit is None:
            return
        result, evidence = self.fit.restore(n_columns), self.mean_filled_fit
        model._publish(result, None if evidence is None else evidence.restore(n_columns), self.n_imputed)
        if self.continues_from_products:
            model._seen = result.moments
        if not self.knows_n_rows:
            model.n_samples_ = None


@dataclass(frozen=True)
class SavedVarimax:
    pca: PcaResults
    rotation: Annotated[Finite, "components", "components"]

    @classmethod
    def of(cls, varimax: Varimax) -> Self:
        return cls(varimax.pca, varimax.rotation)

    def restore(self, cls: type[Varimax]) -> Varimax:
        require(1 <= len(self.rotation) <= self.pca.n_components_, "it rotates components that its PCA lacks")
        return self.pca._rotated(self.rotation)


@dataclass(frozen=True)
class SavedPCR(SavedEstimator):
    scaling: Scaling
    components_: Annotated[Finite, "components", "columns"]
    coef_: Annotated[Finite, "columns"]
    target_mean: float
    explained_variance_ratio_: Annotated[Floats, "computed components"]
    r2_: Annotated[Floats, "computed components"]
    cv_rmse_: Annotated[Floats, "errors"] | None
    collinear_columns_: list[list[str]]
    has_ordered_folds: bool

    @classmethod
    def _state(cls, model: PCR) -> dict[str, Any]:
        scaling = Scaling.of(model._columns)
        return {"scaling": scaling, "target_mean": model._level, "has_ordered_folds": model._has_ordered_folds}

    def _restore_state(self, model: PCR) -> None:
        count, errors = len(self.components_), self.cv_rmse_
        require(count <= len(self.r2_) and (errors is None or count < len(errors)), "its curves are too short")
        model._keep(self.scaling.restore(self.n_features_in_), self.target_mean)
        model._has_ordered_folds = self.has_ordered_folds
