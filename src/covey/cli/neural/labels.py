"""Labels as a file or an option spells them, and the classes that they mean."""

import contextlib
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from covey.compute.rows import Array
from covey.errors import InputError
from covey.tables.categories import level_texts
from covey.tables.frames import taken
from covey.tables.selection import Selection
from covey.text import quoted


def read_labels(chosen: Selection, name: str) -> list[Any]:
    """One for each selected row: a number, a truth value or text, or None for an empty cell."""
    column = taken(chosen.table.get_column(name), chosen.rows)
    if column.dtype.is_float():
        return column.alias("").fill_nan(None).to_list()
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return column.to_list()
    return level_texts(column).replace("", None).to_list()


def unlabelled_value(typed: str, labels: Sequence[Any]) -> Any:
    """The estimator's parameter for --unlabelled, in the type of the labels."""
    values = distinct_labels(labels)
    if (place := places_among([typed], values)[0]) >= 0:
        return values[place]
    if typed.casefold() != "none":
        warnings.warn(f"No row has the label {typed!r}, which --unlabelled names.", stacklevel=1)
        return typed
    return None


def distinct_labels(labels: Sequence[Any]) -> list[Any]:
    return sorted(set(labels) - {None})


def are_labelled(labels: Sequence[Any], classes: Sequence[Any], unlabelled: Any) -> Array:
    """`unlabelled` is the estimator's parameter. Its "auto" is −1, unless that is one of the classes."""
    marks = [] if unlabelled is None else [-1 if unlabelled == "auto" else unlabelled]
    is_marked = (places_among(labels, marks) == 0) & (places_among(labels, classes) < 0)
    return np.array([label is not None for label in labels]) & ~is_marked


def require_classes(typed: Sequence[str], classes: Sequence[Any]) -> list[Any]:
    """Those that --class names."""
    places = places_among(typed, classes)
    if (places < 0).any():
        raise InputError(f"There is no class {typed[int(places.argmin())]!r}; the classes are {quoted(classes)}.")
    return [classes[place] for place in dict.fromkeys(places.tolist())]


def places_among(labels: Sequence[Any], classes: Sequence[Any]) -> Array:
    """Each label's place among the classes, or −1.

    The type of a column depends on what else its file holds, so 7 may come as 7.0 or "007", and True as "true". The
    same spelling decides; failing that, the one class with the same meaning.
    """
    spelled = {str(value): place for place, value in enumerate(classes)}
    meant: dict[float | str, int] = {}
    for place, value in enumerate(classes):
        meant[_meaning(value)] = -1 if _meaning(value) in meant else place
    found = {label: spelled.get(str(label), meant.get(_meaning(label), -1)) for label in distinct_labels(labels)}
    if unclear := [label for label in found if isinstance(label, float) and meant.get(label) == -1]:  # 1.1 or 1.10
        raise InputError(f"The label {unclear[0]} could be more than one class; read its column with --text.")
    return np.array([found.get(label, -1) for label in labels], np.intp)


def _meaning(label: Any) -> float | str:
    text = str(label).strip().removeprefix("'").casefold()  # Covey's own CSV puts an apostrophe before a formula
    with contextlib.suppress(ValueError):
        if abs(number := float({"false": "0", "true": "1"}.get(text, text))) < 2**53:  # larger codes would collide
            return number
    return text
