"""What every Covey estimator does at its boundary: check parameters and input, and keep column names."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Protocol

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from covey.blocks import MemoryBlocks
from covey.errors import InputError
from covey.tables.arrays import as_matrix, as_weights


class HasColumns(Protocol):
    @property
    def names(self) -> Sequence[str] | None: ...

    @property
    def n_columns(self) -> int: ...


class Estimator(BaseEstimator):
    """The base of every estimator."""

    n_jobs: int | None
    n_features_in_: int

    def _check_columns(self, X: Any, table: HasColumns, *, reset: bool) -> None:
        """Compare the columns with those seen in `fit`, or with `reset`, record them."""
        same_names = list(table.names or ()) == list(getattr(self, "feature_names_in_", ()))
        if same_names and getattr(self, "n_features_in_", None) == table.n_columns:
            return  # nothing to report or record, and on a small table scikit-learn's call is a third of the work
        if reset and table.names and set(map(type, table.names)) == {str}:
            self.feature_names_in_, self.n_features_in_ = np.array(table.names, dtype=object), table.n_columns
            return
        columns = np.empty((0, table.n_columns)) if table.names is None else X
        validate_data(self, columns, reset=reset, skip_check_array=True)

    def _column_names(self) -> list[str]:
        return column_names(self, self.n_features_in_)


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """The base of estimators that turn rows into coordinates."""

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


def column_names(model: Any, n_columns: int) -> list[str]:
    """The names of the columns that the model was fitted on, or x0, x1, ... if they had none."""
    return [str(name) for name in getattr(model, "feature_names_in_", [f"x{j}" for j in range(n_columns)])]


def require_count(name: str, value: Any) -> int:
    """`value` as an int, if it is a whole number from 1 up."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise InputError(f"{name} must be a whole number, 1 or more, not {value!r}.")
    return int(value)


def require_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")


def as_generator(random_state: Any) -> np.random.Generator:
    """A NumPy generator from a seed, a generator, a `RandomState` or None."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise InputError(f"random_state must be a whole number from 0 up, not {random_state!r}.") from None
