"""What every Covey estimator does at its boundary: check parameters and input, and keep column names."""

from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple, Protocol

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from covey.blocks import MemoryBlocks, SparseBlocks, Stream, StreamedBlocks, streamed
from covey.blocks.lazy import past_set_output
from covey.blocks.sphere import unit_rows
from covey.blocks.stream import is_streamed
from covey.errors import InputError
from covey.tables.arrays import as_csr, as_matrix, as_weights
from covey.text import quoted


class HasColumns(Protocol):
    @property
    def names(self) -> Sequence[str] | None: ...

    @property
    def n_columns(self) -> int: ...


class Header(NamedTuple):
    """The columns of a table that is not turned into blocks."""

    names: Sequence[str] | None
    n_columns: int

    @classmethod
    def of(cls, X: Any) -> Header | None:
        """None for what is no table, to which converting it gives a better message."""
        if nw.dependencies.is_pandas_dataframe(X):
            return cls(X.columns.tolist(), X.shape[1])
        if isinstance(frame := nw.from_native(X, pass_through=True), nw.DataFrame | nw.LazyFrame):
            return cls(names := frame.collect_schema().names(), len(names))
        shape = X.shape if hasattr(X, "shape") else np.asarray(X, object).shape
        return cls(None, shape[1]) if len(shape) == 2 else None


class Estimator(BaseEstimator):
    """The base of every estimator."""

    n_jobs: int | None
    n_features_in_: int
    _labels: list[str] | None  # of columns that are not named by text, which scikit-learn does not keep

    def _check_columns(self, X: Any, table: HasColumns, *, reset: bool) -> None:
        """Compare the columns with those seen in `fit`, or with `reset`, record them."""
        names = list(table.names or ())
        are_text = set(map(type, names)) == {str}
        is_named = any(getattr(getattr(X, "columns", None), "names", ())) if names and not are_text else False
        labels = None if are_text else labels_of(names, is_named=is_named)
        if reset:
            self.n_features_in_, self._labels = table.n_columns, labels
            if are_text:
                self.feature_names_in_ = np.array(names, dtype=object)
            elif hasattr(self, "feature_names_in_"):
                del self.feature_names_in_
            return
        if labels and self._labels and labels != self._labels:
            raise InputError(f"The columns are {quoted(labels)}, but those of the fit were {quoted(self._labels)}.")
        names = names if are_text else []
        # On a small table scikit-learn's comparison is a third of the work, so it is left the differences to report.
        if names != list(getattr(self, "feature_names_in_", ())) or table.n_columns != self.n_features_in_:
            import polars as pl

            empty = pl.DataFrame(schema=names) if are_text else np.empty((0, table.n_columns))
            validate_data(self, empty, reset=False, skip_check_array=True)

    def _column_names(self) -> list[str]:
        return column_names(self, self.n_features_in_)


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """The base of estimators that turn rows into coordinates."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in vars(cls).keys() & {"transform", "fit_transform"}:
            setattr(cls, name, past_set_output(vars(cls)[name]))

    def fit_transform(self, X: Any, y: Any = None, **options: Any) -> Any:
        """Fit, and transform the same rows."""
        self.fit(X, y, **options)
        if is_streamed(X):
            used = getattr(self, "feature_names_in_", ())
            for name in y, options.get("sample_weight"):
                X = streamed(X).with_field("target", name, "") if isinstance(name, str) and name not in used else X
        return self.transform(X)

    def _blocks(self, X: Any, sample_weight: Any = None, *, width: int | None = None) -> MemoryBlocks:
        """`X` in blocks. `width` is how many centres or axes each row meets; by default one per column."""
        matrix, names = as_matrix(X)
        weights = as_weights(sample_weight, len(matrix))
        return MemoryBlocks(matrix, weights, names=names, width=width or min(matrix.shape), n_jobs=self.n_jobs)

    def _new_blocks(self, X: Any, sample_weight: Any = None) -> MemoryBlocks:
        """Rows for a fitted estimator. They must have the columns that it was fitted on."""
        check_is_fitted(self)
        blocks = self._blocks(X, sample_weight, width=self._n_features_out)
        self._check_columns(X, blocks, reset=False)
        return blocks

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


# The hook above sees only subclasses.
Transformer.fit_transform = past_set_output(Transformer.fit_transform)  # type: ignore[method-assign]


def has_no_rows(X: Any) -> bool:
    """An empty batch, which `partial_fit` passes over."""
    shape: Any = () if is_streamed(X) else getattr(X, "shape", ())
    return len(shape) == 2 and shape[0] == 0


def blocks_of(
    X: Any, sample_weight: Any, width: int, n_jobs: int | None, *, on_sphere: bool = False, may_be_sparse: bool = False
) -> MemoryBlocks | StreamedBlocks:
    """For k-means, which can take a scan or a Dask collection as it comes. `on_sphere` gives every row length 1."""
    if isinstance(stream := streamed(X), Stream):
        return StreamedBlocks(stream, sample_weight, width=width, n_jobs=n_jobs, on_sphere=on_sphere)
    is_sparse = may_be_sparse and issparse(X)
    matrix, names = (as_csr(X), None) if is_sparse else as_matrix(X)
    weights, matrix = as_weights(sample_weight, matrix.shape[0]), unit_rows(matrix, n_jobs) if on_sphere else matrix
    kind = SparseBlocks if is_sparse else MemoryBlocks
    return kind(matrix, weights, names=names, width=width, summary_lines=1, n_jobs=n_jobs, on_sphere=on_sphere)


def column_names(model: Any, n_columns: int) -> list[str]:
    """The names of the columns that the model was fitted on, or x0, x1, ... if they had none."""
    names = getattr(model, "feature_names_in_", getattr(model, "_labels", None))
    return [f"x{j}" for j in range(n_columns)] if names is None else [str(name) for name in names]


def labels_of(names: Sequence[Any] | None, *, is_named: bool = False) -> list[str] | None:
    """Pandas' labels of any type as text, unless they only number the places of an axis that has no name."""
    if not names or (not is_named and list(names) == list(range(len(names)))):
        return None
    return [", ".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in names]


def require_count(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def require_number(
    name: str,
    value: Any,
    wanted: str = "that is 0 or more",
    is_allowed: Callable[[float], bool] = lambda number: number >= 0,
) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not is_allowed(float(value)):
        raise InputError(f"{name} must be a number {wanted}, not {value!r}.")
    return float(value)


def require_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")


def require_choice(name: str, value: Any, options: tuple[str | bool, ...]) -> None:
    if not isinstance(value, str | bool | np.bool_) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")


def as_generator(random_state: Any) -> np.random.Generator:
    """A NumPy generator from a seed, a generator, a `RandomState` or None."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    try:
        return np.random.default_rng(random_state)
    except TypeError, ValueError:
        raise InputError(f"random_state must be a whole number from 0 up, not {random_state!r}.") from None
