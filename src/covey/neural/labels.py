"""Labels, of which some may be absent."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from covey.blocks import Stream, streamed
from covey.compute.rows import Array
from covey.errors import InputError
from covey.tables.arrays import is_missing_label
from covey.text import quoted


def apart(X: Any, y: Any) -> tuple[Any, Any]:
    """A stream and the name of one of its columns as the other columns and the labels."""
    if not (isinstance(y, str) and isinstance(stream := streamed(X), Stream)):
        return X, y
    stream = stream.with_field("target", y, "y")
    return stream, np.concatenate(list(stream.each(lambda part: np.asarray(part.target))))


def encode_labels(y: Any, n_rows: int, unlabelled: Any) -> tuple[Array, Array]:
    """The sorted classes, and each row's place among them, or −1 for a row without a label."""
    labels, is_given = known_labels(y, n_rows, unlabelled)
    classes, places = np.unique(labels, return_inverse=True)
    classes = classes.astype(object) if classes.dtype.kind == "U" else classes
    if len(classes) < 2:
        raise InputError(
            f"The labels must name at least two classes, but there is only one class, {quoted(list(classes))}."
        )
    codes = np.full(n_rows, -1, np.int32)
    codes[is_given] = places
    return classes, codes


def known_labels(y: Any, n_rows: int, unlabelled: Any) -> tuple[Array, Array]:
    """The labels that are given, and which rows have one."""
    labels = _as_vector(y)
    if len(labels) != n_rows:
        raise InputError(f"y has {len(labels):,} labels, but X has {n_rows:,} rows.")
    is_given = ~_are_missing(labels)
    if isinstance(unlabelled, str) and unlabelled == "auto":
        unlabelled = -1 if _minus_one_is_a_gap(labels[is_given]) else None
    if unlabelled is not None:
        # NumPy turns a list of names and −1 into text.
        given = labels[is_given].astype(object)
        is_given[is_given] = (given != unlabelled) & (given != str(unlabelled))
    if not is_given.any():
        raise InputError("No row has a label.")
    return _of_one_type(labels[is_given], had_gaps=not is_given.all()), is_given


def code_of(label: Any, classes: Array) -> int:
    options = classes.tolist()
    if np.ndim(label) or label not in options:
        problem = "Give the label of a class" if label is None else f"There is no class {label!r}"
        raise InputError(f"{problem}; the classes are {quoted(options)}.")
    return options.index(label)


def _as_vector(y: Any) -> Array:
    if isinstance(y, np.ma.MaskedArray):
        y = np.where(y.mask, None, y.data)  # type: ignore[call-overload]
    # NumPy would turn the NaN in a list of texts into the class "nan".
    labels = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
    if labels.ndim != 1 and labels.shape[1:] != (1,):
        raise InputError(f"y should be a 1d array with one label for each row, but has shape {labels.shape}.")
    return labels if labels.ndim == 1 else labels[column_or_1d(np.arange(len(labels))[:, None], warn=True), 0]


def _are_missing(labels: Array) -> Array:
    if labels.dtype == object:
        return np.array([is_missing_label(label) for label in labels], bool)
    return labels == "" if labels.dtype.kind == "U" else labels != labels


def _minus_one_is_a_gap(labels: Array) -> bool:
    """As in scikit-learn's semi-supervised models, unless it is plainly one end of a scale."""
    values = set(labels.tolist() if labels.dtype == object else np.unique(labels).tolist())
    if values == {-1, 0, 1} or "-1" in values:
        raise InputError("The label -1 may be a class or stand for no label; say which with unlabelled=None or -1.")
    return len(values) > 2 and not any(isinstance(value, Real) and value < 0 for value in values - {-1})


def _of_one_type(labels: Array, *, had_gaps: bool) -> Array:
    if labels.dtype == object:
        if all(isinstance(label, str) for label in labels):
            return labels
        if not all(isinstance(label, Real | np.bool_) for label in labels):
            raise InputError("Unknown label type: the labels must be all numbers or all text.")
        labels = np.array(labels.tolist())
    if labels.dtype.kind not in "biufU":
        raise InputError(f"Unknown label type: the labels must be numbers or text, not {labels.dtype}.")
    if labels.dtype.kind != "f":
        return labels
    if not (is_whole := (np.abs(labels) < 2**53) & (labels == labels.round())).all():
        raise InputError(f"Unknown label type: {labels[is_whole.argmin()]} is a continuous value, not a class.")
    return labels.astype(np.int64) if had_gaps else labels  # it was the gaps that made them floats
