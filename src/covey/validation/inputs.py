"""Checks on the rows and labels that are to be judged."""

from typing import Any

import numpy as np

from covey.compute.rows import Array
from covey.errors import InputError
from covey.hierarchy.precomputed import looks_precomputed
from covey.validation.dispersion import finite_matrix

_LABELS_AT_ONCE = 2**18  # text takes long to sort, and Ctrl-C would wait


def rows_to_judge(X: Any, function: str) -> Array:
    """For a `function` that makes up other rows like them."""
    if looks_precomputed(matrix := finite_matrix(X)):
        raise InputError(
            f"X is square and symmetric with zeros on its diagonal, as precomputed dissimilarities are, but {function} "
            "needs the rows themselves; if its lines are rows of data, centre its columns first."
        )
    return matrix


def count_distinct(matrix: Array, enough: int) -> int:
    """The number of different rows, counted no further than `enough`. Sorting them all could not be interrupted."""
    seen = set()
    for row in matrix:
        seen.add((row + 0.0).tobytes())  # adding 0 turns −0 into 0
        if len(seen) >= enough:
            break
    return len(seen)


def distinct_labels(labels: Array) -> tuple[Array, Array, Array]:
    """In sorted order; with each row's place among them, and the number of rows of each."""
    pieces = np.array_split(labels, 1 + len(labels) // _LABELS_AT_ONCE)
    try:
        values = np.unique(np.concatenate([np.unique(piece) for piece in pieces]))
        is_sound = None not in values.tolist() and (values == values).all()
    except TypeError:
        is_sound = False
    if not is_sound:
        raise InputError("labels has missing values, or mixes text with numbers.")
    places = np.concatenate([np.searchsorted(values, piece) for piece in pieces])
    return values, places, np.bincount(places)
