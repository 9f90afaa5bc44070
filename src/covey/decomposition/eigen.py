"""Eigenvalues of a matrix of products, with the faint ones as exact as an SVD would give them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey.compute.rows import Array
from covey.decomposition.lapack import leading_eigenpairs

EPSILON = float(np.finfo(np.float64).eps)
LONG_SIDE = 1000  # a smaller matrix is decomposed in well under a second
_NEGLIGIBLE = 1e-24  # of the largest variance: what rounding leaves in an empty direction


class Spectrum(NamedTuple):
    """All the eigenpairs, or the leading ones."""

    variances: Array  # from the largest down
    vectors: Array  # as columns
    floor: float  # a variance up to this may be rounding alone

    @property
    def is_whole(self) -> bool:
        return len(self.variances) == len(self.vectors)


def spectrum_of(products: Array, count: int, rounding: float) -> Spectrum:
    """Only `count` eigenpairs, where that saves time and they need no refining; otherwise all."""
    size = len(products)
    if size >= 20 * count > 0:
        values, vectors = leading_eigenpairs(products, count)
        if len(values) == count == n_resolved(values, rounding):
            return Spectrum(values, vectors, _NEGLIGIBLE * values[0])
    values, vectors = np.linalg.eigh(products)
    return Spectrum(np.maximum(values[::-1], 0), vectors[:, ::-1], _NEGLIGIBLE * values.max(initial=0))


def n_resolved(variances: Array, rounding: float) -> int:
    """How many keep 60% of their digits beside the first."""
    return int(np.count_nonzero(variances >= variances[:1] * rounding**0.4))


def floor_below(resolved: Array, floor: float) -> float:
    """The floor, raised by as much of the last `resolved` variance as may have leaked into fainter directions."""
    return max(floor, _NEGLIGIBLE * resolved[0], (30 * EPSILON) ** 2 * resolved[0] * (resolved[0] / resolved[-1]))


def refined(spectrum: Spectrum, needed: int, rounding: float, products_along: Callable[[Array], Array]) -> Spectrum:
    """Eigenvalues are exact only beside the largest. So decompose the faint directions again, on their own."""
    variances, vectors, floor = spectrum
    first = 0
    while first < needed and variances[first] > floor:
        resolved = variances[first : first + n_resolved(variances[first:], rounding)]
        first += len(resolved)
        if first < needed:
            floor = floor_below(resolved, floor)
            variances[first:], rotation, _ = spectrum_of(products_along(vectors[:, first:]), len(variances), rounding)
            vectors[:, first:] = vectors[:, first:] @ rotation
    return Spectrum(variances, vectors, floor)
