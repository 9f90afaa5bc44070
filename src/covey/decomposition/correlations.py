"""What the correlations say of the columns: that some are collinear, or that all are unrelated."""

from collections.abc import Sequence

import numpy as np
import scipy.special

from covey.compute.rows import Array
from covey.compute.waiting import interruptible
from covey.decomposition.eigen import EPSILON, LONG_SIDE
from covey.decomposition.lapack import pivoted_cholesky, triangular_inverse
from covey.decomposition.moments import Moments


@interruptible(lambda moments: moments is not None and len(moments.scatter) >= LONG_SIDE)
def collinear_groups(moments: Moments | None, names: Sequence[str]) -> list[list[str]]:
    """Sets of columns in which one is a combination of the others, as far as the rounding of the products shows."""
    if moments is None or np.count_nonzero(moments.scatter.diagonal()) < 2:
        return []
    correlations, varying = _correlations(moments)
    # In units of each column's rounding, what is left of a combination is below 1.
    noise = 4 * moments.columns.noise()[varying] / moments.scatter.diagonal()[varying]
    units = np.sqrt(np.maximum(noise, max(30 * moments.rounding, 100 * EPSILON * len(varying))))
    factor, order = pivoted_cholesky(correlations / units / units[:, None], tolerance=1)
    if (rank := len(factor)) == len(varying):
        return []
    basis, others = np.split(varying[order], [rank])
    inverse = triangular_inverse(factor[:, :rank])
    # A column takes part if the fit would be worse than that without it.
    coefficients, inflation = inverse @ factor[:, rank:], np.square(inverse).sum(axis=1)
    takes_part = inflation < coefficients.T**2
    groups = [np.sort(np.append(basis[part], other)) for part, other in zip(takes_part, others, strict=True)]
    return [[names[column] for column in group] for group in sorted(groups, key=tuple)]


def are_unrelated(moments: Moments) -> bool:
    """Whether the correlations are all slight, or together no more than chance gives."""
    correlations, varying = _correlations(moments)
    if len(varying) < 2:
        return False
    pairs = correlations[np.triu_indices(len(varying), 1)]
    n_rows = moments.columns.n_rows
    largest, by_chance = np.abs(pairs).max(), scipy.special.chdtrc(len(pairs), (n_rows - 1) * pairs @ pairs) > 0.05
    return bool(largest < 0.1 or (by_chance and largest < min(0.4, 4.5 / np.sqrt(n_rows))))


def _correlations(moments: Moments) -> tuple[Array, Array]:
    varying = np.flatnonzero(moments.scatter.diagonal())
    units = np.sqrt(moments.scatter.diagonal()[varying])
    return moments.scatter[np.ix_(varying, varying)] / units / units[:, None], varying
