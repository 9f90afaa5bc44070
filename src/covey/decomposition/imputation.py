"""Missing cells, filled by regularised iterative PCA (Josse and Husson)."""

import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from covey import progress
from covey.compute.rows import SPAN, Array
from covey.decomposition.dense import DenseTable
from covey.decomposition.filling import Imputer, mean_filled
from covey.decomposition.solvers import Decomposition, Request, decompose
from covey.decomposition.standardising import sample_scaling
from covey.errors import InputError
from covey.text import quoted

_MOST_ROUNDS = 1000
_TOLERANCE = 1e-9  # standard deviations that a filled cell may still move in a round
_MOST_CHOSEN_RANK = 50


def mean_filled_table(table: DenseTable) -> DenseTable:
    gaps = np.isnan(table.counted().matrix)
    if len(empty := np.flatnonzero(gaps.all(axis=0))):
        names = quoted([table.names[column] if table.names else f"x{column}" for column in empty.tolist()])
        raise InputError(f"Every value is missing in {names}, so there is nothing to impute from.")
    return table.with_rows(mean_filled(table.matrix, table.weights, table.names)[0], table.weights)


def fit_imputer(table: DenseTable, gaps: Array, rank: int | None) -> Imputer:
    """Decompose and refill in turns until nothing moves, starting from the mean-filled `table`, which is used up.

    The columns are always scaled for this: otherwise those in small units get worse values than their means.
    """
    scaling = partial(sample_scaling, scale=True)
    origin, most = table.columns().mean.value, min(table.n_counted - 1, table.n_columns)
    table.matrix -= origin  # or far from zero, rounding alone would keep the cells moving
    result = decompose(table, Request(scaling, min(most, (rank or _MOST_CHOSEN_RANK) + 1)))
    by_row = gaps[:, result.columns.spreads > 0].sum(axis=1)
    rank = _rank(result, rank, np.average(by_row, weights=table.weights) * result.columns.n_rows)
    for number in range(_MOST_ROUNDS):
        progress.step(f"imputing, round {number + 1}")
        imputer = _imputer(result, rank)
        if (move := imputer.fill(table, gaps)) <= _TOLERANCE:
            break
        result = decompose(table, Request(scaling, rank + 1))
    else:
        message = f"After {_MOST_ROUNDS:,} rounds, imputed cells still move by {move:.0e} standard deviations a round."
        warnings.warn(f"{message} Fewer components settle sooner.", ConvergenceWarning, stacklevel=4)
    return imputer._replace(mean=imputer.mean + origin)


def _n_varying(result: Decomposition) -> int:
    return int(np.count_nonzero(result.columns.spreads))


def _free_cells(result: Decomposition, rank: int) -> float:
    """The degrees of freedom that `rank` components leave."""
    return (result.columns.n_rows - 1 - rank) * (_n_varying(result) - rank)


def _rank(result: Decomposition, wanted: int | None, n_gaps: float) -> int:
    """At most as many as leave the cells twice the freedom that the gaps take; more would fit the gaps to noise."""
    ranks = [rank for rank in range(1, len(result.axes)) if _free_cells(result, rank) > 2 * n_gaps]
    if wanted is not None or not ranks:
        return min(wanted or 0, len(ranks))
    # The first minimum of the generalised cross-validation error.
    errors = [result.first(rank).variance_left / (_free_cells(result, rank) - n_gaps) ** 2 for rank in ranks]
    return 1 + int(np.append(np.diff(errors) >= 0, True).argmax())


def _imputer(result: Decomposition, rank: int) -> Imputer:
    columns, kept, n_rows, n_columns = result.columns, result.first(rank), result.columns.n_rows, _n_varying(result)
    noise = rank and kept.variance_left * n_rows * n_columns / min(n_columns, n_rows - 1) / _free_cells(result, rank)
    noise = min(noise, result.variances[rank])
    shares = np.divide(noise, kept.variances, out=np.ones(rank), where=kept.variances > 0)
    axes = kept.axes.T * np.sqrt(1 - shares) * (columns.spreads > 0)[:, None]
    return padded_imputer(columns.mean.value, columns.scale, np.sqrt(columns.spreads) * columns.scale, axes, shares)


def padded_imputer(mean: Array, scale: Array, deviations: Array, axes: Array, noise: Array) -> Imputer:
    rank, width = len(noise), SPAN * max(1, -(-len(noise) // SPAN))
    imputer = Imputer(rank, mean, scale, deviations, np.zeros((len(mean), width)), np.ones(width))
    imputer.axes[:, :rank], imputer.noise[:rank] = axes, noise
    return imputer
