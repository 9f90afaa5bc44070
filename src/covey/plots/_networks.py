"""What the pictures of neural networks ask of a model, without importing JAX."""

from math import isqrt
from numbers import Integral
from string import digits
from typing import Any

import numpy as np

from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import column_names
from covey.plots._arguments import require_fitted

Shape = tuple[int, int]

_SMALLEST_SIDE = 6
_MAX_COLUMNS = 40


def require_network(model: Any) -> None:
    require_fitted(model, "history_", "Autoencoder, RBM or DeepBeliefNet")


def picture_shape(model: Any, shape: Any) -> Shape | None:
    """The height and width of a row as a picture, or None if it is to be shown as a line of a table."""
    n_columns = model.n_features_in_
    if shape is None:
        side = isqrt(n_columns)
        return (side, side) if side >= _SMALLEST_SIDE and side**2 == n_columns and _has_pixels(model) else None
    if isinstance(shape, str) and shape == "table":
        return None
    sides = list(shape) if isinstance(shape, tuple | list) else []
    if len(sides) != 2 or not all(isinstance(side, Integral) and int(side) > 0 for side in sides):
        raise InputError(f"shape must be (height, width) in whole numbers from 1 up, or 'table', not {shape!r}.")
    height, width = map(int, sides)
    if height * width != n_columns:
        raise InputError(
            f"A picture of {height} × {width} has {height * width:,} pixels, but the model has {n_columns:,} columns."
        )
    return height, width


def telling_columns(interest: Array, which: str) -> tuple[Array, str]:
    """As many as a heat map can name, in the table's order, and a note if that leaves some out."""
    shown = np.sort(np.argsort(-interest, kind="stable")[:_MAX_COLUMNS])
    return shown, f"The {len(shown)} of {len(interest):,} columns {which}." * (len(shown) < len(interest))


def _has_pixels(model: Any) -> bool:
    """Pixels share a scale, are not negative, and have names that differ only in their numbers."""
    stems = {name.translate(str.maketrans("", "", digits)) for name in column_names(model, model.n_features_in_)}
    return len(stems) == 1 and bool((model.scale_ == model.scale_[0]).all() and (model.mean_ >= 0).all())
