"""A covariance or correlation matrix as input."""

import warnings
from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from covey.compute.rows import Array
from covey.compute.waiting import interruptible
from covey.decomposition.centring import Mean
from covey.decomposition.eigen import LONG_SIDE
from covey.decomposition.moments import Moments, require_room_for_products
from covey.errors import InputError


@interruptible(lambda matrix: len(matrix) >= LONG_SIDE)
def moments_from(matrix: Array, names: Sequence[str] | None, mean: Any, n_rows: int) -> Moments:
    """Those of `n_rows` rows with this covariance matrix."""
    size, labels = matrix.shape[1], names or range(matrix.shape[1])
    if len(matrix) != size:
        raise InputError(f"A covariance matrix is square, and this one is {len(matrix):,} × {size:,}.")
    require_room_for_products(size)
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)  # one triangle is enough
    if not (is_finite := np.isfinite(matrix)).all():
        row, column = divmod(int(is_finite.argmin()), size)
        raise InputError(f"The matrix has a missing or infinite value for {labels[row]!r} with {labels[column]!r}.")
    slack, variances = float(np.finfo(matrix.dtype).eps) ** 0.5, matrix.diagonal().astype(np.float64)
    if variances.min() < 0:
        raise InputError(f"Column {labels[int(variances.argmin())]!r} has a negative variance on the diagonal.")
    units = np.sqrt(np.where(variances > 0, variances, 1))
    correlations = matrix / units / units[:, None]
    if (gaps := np.abs(correlations - correlations.T)).max() > slack:
        row, column = divmod(int(gaps.argmax()), size)
        raise InputError(
            f"A covariance matrix is symmetric, but this one has {matrix[row, column]:g} and {matrix[column, row]:g} "
            f"for {labels[row]!r} with {labels[column]!r}."
        )
    if (lowest := np.linalg.eigvalsh(correlations)[0]) < -slack * size:
        raise InputError(
            f"No table has these covariances: as correlations they have the negative eigenvalue {lowest:.3g}. "
            "Look for a mistyped or coarsely rounded cell, or for pairs that were computed from different rows."
        )
    scatter = (matrix.astype(np.float64) + matrix.T) * ((n_rows - 1) / 2)
    centre = Mean(_as_mean(mean, size, names), np.zeros(size), float(n_rows))
    return Moments(centre, scatter, n_rows, float(np.finfo(matrix.dtype).eps), float(np.finfo(matrix.dtype).eps))


def warn_of_covariances_as_rows(matrix: Array) -> None:
    """No error, since the lines of a matrix of similarities are sometimes meant as rows."""
    if len(matrix) != matrix.shape[1] or len(matrix) < 3 or not matrix.diagonal().min() > 0:
        return
    units = np.sqrt(matrix.diagonal())
    for place, unit in enumerate(units):  # a line at a time, so that the first rules out an ordinary table
        line, column = matrix[place] / unit / units, matrix[:, place] / unit / units
        if not (np.abs(line - column).max() <= 1e-6 and np.abs(line).max() <= 1 + 1e-6):
            return
    if len(np.unique(matrix)) > 2:  # or it is no more than indicators
        warnings.warn(
            "X looks like a covariance or correlation matrix, but its lines were taken as rows of data. "
            "For the components of the matrix itself, use PCA.from_covariance.",
            stacklevel=3,
        )


def _as_mean(mean: Any, size: int, names: Sequence[str] | None) -> Array:
    if names and nw.dependencies.is_pandas_series(mean) and set(mean.index) >= set(names):
        mean = mean.loc[list(names)]
    try:
        values = np.broadcast_to(np.asarray(0 if mean is None else mean, np.float64).squeeze(), size).copy()
    except TypeError, ValueError:
        raise InputError(f"mean must be {size:,} numbers, one for each column.") from None
    if not np.isfinite(values).all():
        raise InputError("mean has a missing or infinite value.")
    return values
