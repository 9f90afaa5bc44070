"""Checks on what a picture is given. They come before anything is drawn."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from covey.errors import InputError
from covey.text import counted


def require_fitted(model: Any, attribute: str, kind: str) -> None:
    if not hasattr(model, attribute):
        raise InputError(
            f"This picture needs a fitted {kind}, but the {type(model).__name__} given has no {attribute}."
        )


def require_result(given: Any, kind: type, function: str) -> None:
    if not isinstance(given, kind):
        raise InputError(f"This picture needs what covey.{function} returns, not a {type(given).__name__}.")


def component_indices(components: Any, count: int, lengths: Collection[int] = (2,)) -> list[int]:
    """From numbers counted from 1 to indices."""
    chosen = list(components) if isinstance(components, Iterable) else []
    are_known = all(isinstance(m, Integral) and 1 <= int(m) <= count for m in chosen)
    if not are_known or len(chosen) not in lengths or len(set(chosen)) < len(chosen):
        wanted = f"two different numbers from 1 to {count}" if count > 1 else "(1,), since the model has only one"
        raise InputError(f"components must be {wanted}, not {components!r}.")
    return [int(m) - 1 for m in chosen]


def as_table(X: Any, model: Any, kind: str, dtype: type | None = None) -> Any:
    """X with a shape that suits the model. Nested lists become an array of ``dtype``."""
    X = X if hasattr(X, "shape") else np.asarray(X, dtype)
    if len(X.shape) != 2 or X.shape[0] == 0 or X.shape[1] != model.n_features_in_:
        raise InputError(
            f"X must have rows of {model.n_features_in_} columns, like the {kind}, but has shape {X.shape}."
        )
    return X


def one_each(values: Any, count: int, argument: str, noun: str = "row") -> Any:
    """The values, which are not copied if they can be indexed."""
    if isinstance(values, str) or not isinstance(values, Iterable) or len(getattr(values, "shape", [count])) != 1:
        raise InputError(f"{argument} must be a flat sequence with one value for each {noun}.")
    if isinstance(values, Mapping):
        raise InputError(f"{argument} must be in the order of the {noun}s, which the keys of a mapping need not be.")
    listed: Any = values if hasattr(values, "__getitem__") else list(values)
    if len(listed) != count:
        raise InputError(f"{argument} has {counted(len(listed), 'value')} for {counted(count, noun)}.")
    return listed


def by_position(names: Any, count: int, noun: str = "row") -> Sequence[Any]:
    """The names, to be indexed from 0. They are not copied, since few of a million are ever shown."""
    listed = one_each(names, count, "names", noun)
    return getattr(listed, "iloc", listed)  # A pandas series would look up its index.


def one_per_row(values: Any, n_rows: int, argument: str) -> list[Any]:
    listed = one_each(values, n_rows, argument)
    return listed.tolist() if isinstance(listed, np.ndarray) and listed.dtype.kind != "M" else list(listed)
