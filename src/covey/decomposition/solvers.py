"""The one decomposition behind PCA, PCR, CA, MCA and FAMD, by the route that suits the table's shape."""

import dataclasses
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from covey.compute.memory import require_room
from covey.compute.pool import run_all, thread_count
from covey.compute.rows import Array
from covey.compute.waiting import interruptible
from covey.decomposition.centring import Centring, Columns, Mean
from covey.decomposition.eigen import EPSILON, LONG_SIDE, Spectrum, n_resolved, refined, spectrum_of
from covey.decomposition.lanczos import leading_spectrum
from covey.decomposition.moments import SQUARES_TO_DECOMPOSE, Moments
from covey.decomposition.standardising import Scaling
from covey.decomposition.table import Table

_TOLERANCES = {8: 1e-10, 4: 1e-6}  # of Lanczos' residuals, by the bytes in a cell; eigenvalues err by their square
_CELLS_AT_ONCE = 2**19
FEWER_COMPONENTS = "; ask for only a few components"


class Request(NamedTuple):
    scaling: Scaling
    wanted: float | None = None  # a count, a share of the variance, or all that have variance
    rank: int | None = None  # if the table is known to have no more components than this


class Standardisation(NamedTuple):
    mean: Mean
    n_counted: int
    n_rows: float  # as for repeated rows
    divisor: float  # from sums of squares to variances
    scale: Array
    spreads: Array  # the variances of the scaled columns
    noise: Array  # the part of each of those that may be rounding

    @classmethod
    def of(cls, columns: Columns, scaling: Scaling) -> Standardisation:
        divisor, scale = scaling(columns)
        spreads, noise = (squares / divisor / scale**2 for squares in (columns.squares, columns.noise()))
        return cls(columns.mean, columns.n_counted, columns.n_rows, divisor, scale, spreads, noise)

    @property
    def is_far(self) -> Array:
        """The columns that would lose more than a digit if their means were taken off after a product."""
        return np.abs(self.mean.value) > 8 * self.scale * np.sqrt(self.spreads)

    @property
    def centring(self) -> Centring:
        """With it, ZᵀZ is the covariance matrix."""
        return Centring(self.mean, 1 / (self.scale * np.sqrt(self.divisor)))


@dataclass(frozen=True)
class Decomposition:
    columns: Standardisation
    variances: Array  # of the kept components; 0 beyond the rank
    axes: Array  # as rows
    dropped: Array  # the variances of the next components, as far as they are known
    variance_left: float
    moments: Moments | None = None  # of a tall table

    @property
    def known_variances(self) -> Array:
        return np.append(self.variances, self.dropped)

    def first(self, count: int) -> Self:
        kept, dropped = np.split(self.variances, [count])
        left, dropped = self.variance_left + dropped.sum(), np.append(dropped, self.dropped)
        return dataclasses.replace(self, variances=kept, axes=self.axes[:count], dropped=dropped, variance_left=left)


@interruptible(lambda table: min(table.n_counted, table.n_columns) >= LONG_SIDE)
def decompose(table: Table, request: Request) -> Decomposition:
    """Call it with BLAS held to one thread."""
    size, wanted = min(table.n_counted, table.n_columns), request.wanted or 0
    if is_by_lanczos(table, request):
        # Its basis, and copies of the axes.
        require_room((3 * int(wanted) + 120) * size + 3 * int(wanted) * table.n_columns, "The axes", FEWER_COMPONENTS)
        return _with_exact_remainder(_decompose_leading(table, request, int(wanted)), table)
    is_tall = table.n_counted > table.n_columns
    n_axes = 0 if is_tall else int(wanted) if wanted >= 1 else size
    require_room(SQUARES_TO_DECOMPOSE * size**2 + n_axes * table.n_columns, "The axes", FEWER_COMPONENTS)
    return decompose_moments(table.moments(table.dtype), table, request) if is_tall else _decompose_wide(table, request)


def is_by_lanczos(table: Table, request: Request) -> bool:
    """Whether so few components are wanted that passes over the rows cost less than a matrix of products."""
    size, wanted = min(table.n_counted, table.n_columns), request.wanted or 0
    return wanted >= 1 and size >= (500 + 10 * wanted if table.is_sparse else 1000 + 40 * wanted)


@interruptible(lambda moments: len(moments.scatter) >= LONG_SIDE)
def decompose_moments(moments: Moments, table: Table | None, request: Request) -> Decomposition:
    """From the columns' products. `table` has the rows behind them, if they can be read again."""
    columns = Standardisation.of(moments.columns, request.scaling)
    centring, varying = columns.centring, np.flatnonzero(columns.spreads)
    covariance = moments.scatter * centring.factors * centring.factors[:, None]
    size, all_vary = len(covariance), len(varying) == len(covariance)

    def among_all(vectors: Array) -> Array:
        axes = np.zeros((size, vectors.shape[1]))
        axes[varying] = vectors
        return axes

    def covariance_along(vectors: Array) -> Array:
        axes = among_all(vectors)
        return axes.T @ covariance @ axes if table is None else table.scatter_along(centring, axes)

    rank = min(len(varying), request.rank or size)
    spectrum, needed = _spectrum(
        covariance if all_vary else covariance[varying][:, varying], request, rank, moments.rounding
    )
    if n_resolved(spectrum.variances, moments.rounding) < needed:
        if table is not None and moments.rounding > EPSILON:
            return decompose_moments(table.moments(np.float64), table, request)
        spectrum = refined(spectrum, needed, moments.rounding, covariance_along)

    variances, axes = spectrum.variances, spectrum.vectors.T
    if not all_vary:  # a constant column is an axis by itself, after all the others
        constant = np.flatnonzero(columns.spreads == 0)[: size * spectrum.is_whole]
        variances = np.append(variances, np.zeros(len(constant)))
        axes = np.vstack([among_all(spectrum.vectors).T, np.arange(size) == constant[:, None]])
    noise = columns.noise if table else np.maximum(columns.noise, 100 * moments.rounding * columns.spreads)
    variances, order = _ranked(variances, axes, noise, spectrum.floor)
    variances[rank:] = 0
    axes = axes[order[: _how_many(request.wanted, variances)]]
    result = _finished(columns, variances, axes, spectrum.is_whole, moments.rounding, 1)
    return dataclasses.replace(result, moments=moments)


def _decompose_wide(table: Table, request: Request) -> Decomposition:
    """From the rows' products, for at most as many rows as columns."""
    columns = Standardisation.of(table.columns(), request.scaling)
    table, centring = table.counted(), columns.centring
    rank = min(table.n_rows - 1, request.rank or table.n_rows)  # centring uses up one dimension

    def products_along(vectors: Array) -> Array:
        axes = table.combine(centring, vectors.T)
        return axes @ axes.T

    spectrum, needed = _spectrum(table.row_products(centring), request, rank, EPSILON)
    spectrum = refined(spectrum, needed, EPSILON, products_along)
    spectrum.variances[rank:] = 0
    return _from_row_side(table, columns, spectrum, request.wanted, EPSILON)


def _decompose_leading(table: Table, request: Request, count: int) -> Decomposition:
    """A few components of a large table, without either matrix of products."""
    table = table.for_many_passes()
    columns = Standardisation.of(table.columns(), request.scaling)
    table, centring = table.counted(), columns.centring
    tolerance, rounding = _TOLERANCES[table.dtype.itemsize], float(np.finfo(table.dtype).eps)

    def row_products_times(vectors: Array) -> Array:
        return table.times(centring, table.combine(centring, vectors.T).T)

    # Beside a dense table, the basis is small on either side.
    if table.is_sparse and table.n_counted < table.n_columns:
        spectrum = leading_spectrum(row_products_times, table.n_rows, count, tolerance)
        return _from_row_side(table, columns, spectrum, count, rounding)
    spectrum = leading_spectrum(partial(table.scatter_times, centring), table.n_columns, count, tolerance)
    axes = spectrum.vectors.T
    variances, order = _ranked(spectrum.variances, axes, columns.noise, spectrum.floor)
    return _finished(columns, variances, axes[order], False, rounding, table.n_jobs)


def _with_exact_remainder(result: Decomposition, table: Table) -> Decomposition:
    """The total less the kept variances has few digits where those are nearly all of it."""
    if result.variance_left > 1e-6 * result.variances[0] or result.variances[-1] == 0:
        return result
    return dataclasses.replace(result, variance_left=table.total_residual(result.columns.centring, result.axes.T))


def _spectrum(products: Array, request: Request, rank: int, rounding: float) -> tuple[Spectrum, int]:
    """With how many of its variances must be exact. The first dropped one is among them, for what is left over."""
    wanted = request.wanted or len(products)
    spectrum = spectrum_of(products, int(wanted) + 1 if wanted >= 1 else len(products), rounding)
    return spectrum, rank and min(rank, _how_many(wanted, spectrum.variances) + 1)


def _from_row_side(
    table: Table, columns: Standardisation, spectrum: Spectrum, wanted: float | None, rounding: float
) -> Decomposition:
    variances = np.where(spectrum.variances > spectrum.floor, spectrum.variances, 0)
    count = _how_many(wanted, variances)
    recipe = spectrum.vectors[:, :count] / np.sqrt(np.where(variances[:count] > 0, variances[:count], 1))
    axes = table.combine(columns.centring, recipe.T)
    if variances[count - 1] <= columns.noise.max() or n_resolved(variances, EPSILON) < count:
        # A faint axis holds a trace of the strong ones, and an empty one is yet to be chosen.
        axes = np.linalg.qr(axes.T)[0].T
        variances[:count], order = _ranked(variances[:count], axes, columns.noise, 0)
        axes = axes[order[: _how_many(wanted, variances)]]
    return _finished(columns, variances, axes, spectrum.is_whole, rounding, table.n_jobs)


def _how_many(wanted: float | None, variances: Array) -> int:
    if wanted is None:
        return max(1, int(np.count_nonzero(variances)))
    if wanted >= 1:
        return int(wanted)
    # A share that is met exactly, but for rounding, is met.
    running = variances.cumsum()
    return int(np.searchsorted(running, (wanted - 1e-12) * running[-1])) + 1


def _ranked(variances: Array, axes: Array, noise: Array, floor: float) -> tuple[Array, Array]:
    """The variances from the largest down, with 0 for those that rounding alone could have made, and their order."""
    if variances.min() <= max(floor, noise.max()):
        variances = np.where(variances <= np.maximum(floor, np.square(axes) @ noise), 0, variances)
    order = np.argsort(-variances, kind="stable")
    return variances[order], order


def _finished(
    columns: Standardisation, variances: Array, axes: Array, is_whole: bool, rounding: float, n_jobs: int | None
) -> Decomposition:
    kept, dropped = variances[: len(axes)], variances[len(axes) :]
    left = dropped.sum() if is_whole or kept[-1] == 0 else max(0, columns.spreads.sum() - kept.sum())
    axes, step = np.ascontiguousarray(axes), -(-_CELLS_AT_ONCE // axes.shape[1])
    parts = [axes[first : first + step] for first in range(0, len(axes), step)]
    run_all(partial(fix_signs, rounding=rounding), parts, thread_count(n_jobs))
    return Decomposition(columns, kept, axes, dropped, float(left))


def fix_signs(axes: Array, rounding: float) -> Array:
    """Make each axis's largest loading positive; of loadings that tie but for rounding, the first.

    Returns the signs that the axes were multiplied by.
    """
    highest, lowest = axes.max(axis=1), -axes.min(axis=1)
    leading = np.maximum(highest, lowest) * (1 - rounding**0.5)
    signs = np.where(highest >= lowest, 1.0, -1.0)
    for axis in np.flatnonzero(np.minimum(highest, lowest) >= leading):
        signs[axis] = np.sign(axes[axis, (np.abs(axes[axis]) >= leading[axis]).argmax()]) or 1
    for axis in np.flatnonzero(signs < 0):
        np.negative(axes[axis], out=axes[axis])
    return signs
