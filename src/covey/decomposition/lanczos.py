"""The leading eigenpairs of a matrix that is known only by its products: block Lanczos with thick restarts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey import progress
from covey.compute.rows import SPAN, Array
from covey.decomposition.eigen import EPSILON, Spectrum, floor_below, n_resolved
from covey.errors import InputError

_MOST_STEPS = 20_000


class _Search(NamedTuple):
    times: Callable[[Array], Array]  # from vectors, as columns, to their products with the matrix
    tolerance: float  # of each residual, relative to its eigenvalue
    generator: np.random.Generator


def leading_spectrum(times: Callable[[Array], Array], size: int, count: int, tolerance: float) -> Spectrum:
    """It runs until every residual is within the tolerance. `size` must be many times `count`.

    Faint eigenpairs are sought afresh, at right angles to the strong ones.
    """
    search = _Search(times, tolerance, np.random.default_rng(0))
    found = Spectrum(np.empty(0), np.empty((size, 0)), 0.0)
    while (wanted := count - len(found.variances)) > 0:
        width = SPAN
        values, vectors = _converge(search, found, wanted, width)
        while _may_hide_copies(values, width, 1000 * tolerance):
            width *= 2
            values, vectors = _converge(search, found, wanted, width)
        floor = floor_below(values, found.floor) if len(values) < wanted else found.floor
        found = Spectrum(np.append(found.variances, values), np.hstack([found.vectors, vectors]), floor)
    return found


def _may_hide_copies(values: Array, width: int, closeness: float) -> bool:
    """A block of vectors finds at most `width` copies of one eigenvalue, and would list smaller ones next."""
    lowest = values[: max(0, len(values) - width + 1)] * (1 - closeness)
    return bool(((values[width - 1 :] >= lowest) & (values[-1] < lowest)).any())


def _converge(search: _Search, found: Spectrum, wanted: int, width: int) -> tuple[Array, Array]:
    """The next `wanted` eigenpairs after those `found`, or as many as are resolved beside the first of them."""
    size, first = found.vectors.shape
    capacity = min(wanted + max(14 * SPAN, wanted, 4 * width), size - first - width)
    basis, projected = np.empty((first + capacity, size)), np.zeros((capacity, capacity))
    basis[:first] = found.vectors.T
    block, length = _orthonormal(search.generator.standard_normal((width, size)), basis[:first]), 0

    for step in range(_MOST_STEPS):
        progress.step(f"pass {step + 1}")
        length += width
        known = basis[: first + length]
        known[-width:] = block
        block = np.ascontiguousarray(search.times(block.T).T)
        overlaps = block @ known.T
        block -= overlaps @ known
        projected[length - width : length, :length] = overlaps[:, first:]
        directions, lengths, mixing = np.linalg.svd(block.T, full_matrices=False)
        # Where the basis already holds all that the products reach, go on in a new direction.
        is_spent = lengths <= EPSILON * np.abs(overlaps).max()
        directions[:, is_spent] = search.generator.standard_normal((size, int(is_spent.sum())))
        block = _orthonormal(directions.T, known)

        is_full = length + width > capacity
        if length < wanted or not (is_full or step % (1 + length // 64) == 0):
            continue
        values, rotation = (part[..., ::-1] for part in np.linalg.eigh(projected[:length, :length]))
        if values[0] <= found.floor:
            return np.zeros(wanted), known[first : first + wanted].T
        count = min(wanted, n_resolved(values, EPSILON))
        residuals = np.linalg.norm(lengths[:, None] * (mixing @ rotation[-width:, :count]), axis=0)
        rounding = 30 * EPSILON * np.sqrt(values[0]) * np.sqrt(found.variances.max(initial=values[0]))
        if (residuals <= search.tolerance * values[:count] + rounding).all():
            return values[:count], known[first:].T @ rotation[:, :count]
        if is_full:
            length = wanted + (length - wanted) // 3
            basis[first : first + length] = np.ascontiguousarray(rotation[:, :length].T) @ known[first:]
            projected[:length, :length] = np.diag(values[:length])
    raise InputError("The leading components are too nearly tied to tell apart; ask for more of them, or for all.")


def _orthonormal(block: Array, known: Array) -> Array:
    """`block` must be far from the span of `known`, and its rows far from one another."""
    block = block - block @ known.T @ known
    return np.linalg.inv(np.linalg.cholesky(block @ block.T)) @ block
