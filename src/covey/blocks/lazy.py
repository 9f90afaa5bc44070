"""Methods that give one result for each row. For a scan or a Dask collection, that is computed when it is needed."""

import operator
from collections.abc import Callable
from copy import copy
from functools import partial, wraps
from typing import Any

import numpy as np
from sklearn.base import is_clusterer
from sklearn.utils.validation import check_is_fitted

from covey.blocks.stream import Stream, is_streamed, streamed

_BY_ROW = "labels_", "_compressed", "init"  # what a model may hold for each row


def row_by_row[Method: Callable[..., Any]](method: Method) -> Method:
    @wraps(method)
    def lazily_if_streamed(self: Any, X: Any, *arguments: Any, **options: Any) -> Any:
        if not is_streamed(X):
            return method(self, X, *arguments, **options)
        check_is_fitted(self)
        frozen = copy(self)  # a later fit must not change the result
        vars(frozen).update({name: None for name in _BY_ROW if name in vars(frozen)})  # or every worker gets them
        frozen._sklearn_output_config = {"transform": "default"}
        names = [method.__name__.strip("_")]
        if names == ["transform"]:
            names = list(self.get_feature_names_out())
        elif names == ["predict"]:
            names = ["cluster" if is_clusterer(self) else "predicted"]
        return streamed(X).lazily(partial(_call, frozen, method.__name__, arguments, options), names)

    return lazily_if_streamed  # type: ignore[return-value]


def past_set_output(method: Any) -> Any:
    """scikit-learn's wrapper would compute a lazy result, to put it in a frame."""

    @wraps(method)
    def either(self: Any, X: Any, *arguments: Any, **options: Any) -> Any:
        return (method.__wrapped__ if is_streamed(X) else method)(self, X, *arguments, **options)

    return either


def without_streams(state: dict[str, Any]) -> dict[str, Any]:
    """A model's state for a pickle, which must not take the table's paths, functions or graph along."""
    return {name: value for name, value in state.items() if not is_streamed(value)}


def mean_of(values: Any) -> float:
    """Of the result of such a method."""
    if isinstance(values, Stream):
        return float(values.reduce(lambda part: part.cells.sum(dtype=np.float64), operator.add) / len(values))
    return float(values.mean(dtype=np.float64))


def _call(model: Any, name: str, arguments: tuple[Any, ...], options: dict[str, Any], cells: Any) -> Any:
    return getattr(model, name)(cells, *arguments, **options)
