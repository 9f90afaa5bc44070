"""A covariance or correlation matrix: taken as input, and read for collinear and unrelated columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.linalg
import scipy.special

from covey.blocks import MemoryBlocks
from covey.compute.rows import Array
from covey.decomposition.centring import Mean
from covey.decomposition.eigen import EPSILON
from covey.decomposition.moments import Moments, input_noise
from covey.errors import InputError


def moments_from(matrix: Array, names: Sequence[str] | None, mean: Any, n_rows: int) -> Moments:
    """Those of `n_rows` rows with this covariance matrix."""
    size, labels = matrix.shape[1], names or range(matrix.shape[1])
    if len(matrix) != size:
        raise InputError(f"A covariance matrix is square, and this one is {len(matrix):,} × {size:,}.")
    MemoryBlocks(matrix, names=names).require_finite(matrix)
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
    centre = Mean(_as_mean(mean, size), np.zeros(size), float(n_rows))
    return Moments(centre, scatter, n_rows, float(np.finfo(matrix.dtype).eps), input_noise(matrix.dtype))


def collinear_groups(moments: Moments | None, names: Sequence[str]) -> list[list[str]]:
    """Sets of columns in which one is a combination of the others, as far as the rounding of the products shows."""
    if moments is None or np.count_nonzero(moments.scatter.diagonal()) < 2:
        return []
    correlations, varying = _correlations(moments)
    tolerance = max(moments.noise * len(varying), 30 * moments.rounding, 100 * EPSILON * len(varying))
    factor, pivots, rank, _ = scipy.linalg.lapack.dpstrf(correlations, tol=tolerance)
    basis, others = np.split(varying[pivots - 1], [rank])
    coefficients = np.abs(scipy.linalg.solve_triangular(factor[:rank, :rank], factor[:rank, rank:]))
    # A column takes part if the fit would be worse than the tolerance without it.
    inflation = (
        np.square(scipy.linalg.lapack.dtrtri(np.triu(factor[:rank, :rank]))[0]).sum(axis=1) if len(others) else 1
    )
    takes_part = tolerance * inflation < coefficients.T**2
    groups = [np.sort(np.append(basis[part], other)) for part, other in zip(takes_part, others, strict=True)]
    return [[names[column] for column in group] for group in sorted(groups, key=tuple)]


def are_unrelated(moments: Moments) -> bool:
    """Whether the correlations are all slight, or together no more than chance gives."""
    correlations, varying = _correlations(moments)
    if len(varying) < 2:
        return False
    pairs = correlations[np.triu_indices(len(varying), 1)]
    n_rows = max(moments.mean.weight, moments.n_counted)
    largest, by_chance = np.abs(pairs).max(), scipy.special.chdtrc(len(pairs), (n_rows - 1) * pairs @ pairs) > 0.05
    return bool(largest < 0.1 or (by_chance and largest < min(0.4, 4.5 / np.sqrt(n_rows))))


def _correlations(moments: Moments) -> tuple[Array, Array]:
    varying = np.flatnonzero(moments.scatter.diagonal())
    units = np.sqrt(moments.scatter.diagonal()[varying])
    return moments.scatter[np.ix_(varying, varying)] / units / units[:, None], varying


def _as_mean(mean: Any, size: int) -> Array:
    try:
        values = np.broadcast_to(np.asarray(0 if mean is None else mean, np.float64).squeeze(), size).copy()
    except (TypeError, ValueError):
        raise InputError(f"mean must be {size:,} numbers, one for each column.") from None
    if not np.isfinite(values).all():
        raise InputError("mean has a missing or infinite value.")
    return values
