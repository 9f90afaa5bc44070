"""Horn's parallel analysis: the variances that components get by chance, from columns that are unrelated."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from covey.compute.memory import require_room
from covey.compute.pool import run_all, single_threaded_blas
from covey.compute.rows import Array
from covey.compute.waiting import interruptible
from covey.decomposition.eigen import LONG_SIDE
from covey.decomposition.solvers import Decomposition
from covey.errors import TooLargeError

_MOST_COMPONENTS = 5000
_WORK = 2e9  # multiply-adds for the usual number of draws; large tables vary little by chance, and need few
_FEWEST_DRAWS, _MOST_DRAWS = 20, 1000
_CELLS_AT_ONCE = 2**16


@dataclass(frozen=True, eq=False)
class ParallelAnalysis:
    """The result of `PCA.parallel_analysis`.

    Attributes
    ----------
    n_components : how many leading components have a variance above their threshold
    is_lower_bound : whether every component that the fit computed is above, so that there may be more
    thresholds, threshold_shares : the `quantile` of each variance over the `n_draws`, and its share of the total
    """

    n_components: int
    is_lower_bound: bool
    thresholds: Annotated[Array, "components"]
    threshold_shares: Annotated[Array, "components"]
    quantile: float
    n_draws: int


def raised(analysis: ParallelAnalysis, before: Decomposition, after: Decomposition) -> ParallelAnalysis:
    """With each threshold changed by the same factor as its component's variance, where both are known."""
    old, new, thresholds = before.known_variances, after.known_variances, analysis.thresholds.copy()
    count = min(np.count_nonzero(old), np.count_nonzero(new))
    thresholds[:count] *= new[:count] / old[:count]
    return replace(analysis, thresholds=thresholds, threshold_shares=thresholds / (after.columns.spreads.sum() or 1))


def draw_cost(degrees: float, n_columns: int) -> float:
    size = min(degrees, n_columns)
    return (size + 1000) * size * n_columns + 10 * size**3


def is_quick(degrees: float, n_columns: int) -> bool:
    """Whether the usual analysis takes no more than about a second."""
    return _FEWEST_DRAWS * draw_cost(degrees, n_columns) < 25 * _WORK


@interruptible(lambda result: min(result.columns.n_counted, len(result.columns.spreads)) >= LONG_SIDE)
def compare_with_chance(
    result: Decomposition, quantile: float, n_draws: int | None, generator: np.random.Generator, n_threads: int
) -> ParallelAnalysis:
    """Draws have as many rows as the table, and normal columns with its variances."""
    variances, spreads, degrees = result.known_variances, result.columns.spreads, result.columns.n_rows - 1
    varying, degrees = spreads[spreads > 0], max(1, round(min(degrees, 1e15)))
    size = min(degrees, len(varying))
    if size > _MOST_COMPONENTS:
        raise TooLargeError(f"Parallel analysis is for tables of up to {_MOST_COMPONENTS:,} rows or columns.")
    require_room(3 * n_threads * size * len(varying), "Parallel analysis")
    n_draws = n_draws or int(np.clip(_WORK / (1 + draw_cost(degrees, len(varying))), _FEWEST_DRAWS, _MOST_DRAWS))
    step = max(1, _CELLS_AT_ONCE // (1 + size * len(varying)))
    counts = [min(step, n_draws - first) for first in range(0, n_draws, step)]
    tasks = list(zip(counts, generator.spawn(len(counts)), strict=True))
    with single_threaded_blas():
        draws = np.vstack(run_all(lambda task: _chance_variances(varying, degrees, *task), tasks, n_threads))
    thresholds = np.zeros(max(size, len(variances)))
    thresholds[:size] = np.quantile(draws, quantile, axis=0)
    count = int(np.append(variances > thresholds[: len(variances)] * (1 + 1e-12), False).argmin())
    shares = thresholds / (varying.sum() or 1)
    return ParallelAnalysis(count, count == len(variances) < size, thresholds, shares, quantile, n_draws)


def _chance_variances(spreads: Array, degrees: int, count: int, generator: np.random.Generator) -> Array:
    """Bartlett's triangle has the products of `degrees` normal rows, so no draw needs more rows than columns."""
    size = min(degrees, len(spreads))
    rows = np.triu(generator.standard_normal((count, size, len(spreads))))
    rows[:, range(size), range(size)] = np.sqrt(generator.chisquare(degrees - np.arange(size), (count, size)))
    rows *= np.sqrt(spreads / np.einsum("dij,dij->dj", rows, rows))[:, None]
    return np.maximum(np.linalg.eigvalsh(rows @ rows.mT)[:, ::-1], 0)
