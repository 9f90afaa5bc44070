"""Tables like a given one but without its structure, to show what chance alone would give."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.utils import gen_batches

from covey.compute.rows import Array
from covey.decomposition import PCA
from covey.decomposition.parallel import ParallelAnalysis

_N_SHUFFLES = 20
_COLUMNS_AT_ONCE = 4096  # so that Ctrl-C gets through
_QUANTILE = 0.95
_NOTABLE = 1.1  # times what chance gives; in a long table, the faintest correlation is significant


def without_groups(
    matrix: Array, categories: Array, generator: np.random.Generator, *, is_normal: bool
) -> Iterator[Array]:
    """Endless draws from one cloud with the same rank correlations, and each column's own values or normal ones.

    This is Iman and Conover's reordering. The indicators of a category move together.
    """
    sources, owners = np.unique(_sources(categories), return_inverse=True)
    varies = np.ptp(matrix, axis=0) > 0  # of thousands of indicators, a sample has few
    keys, varying = matrix[:, sources], matrix[:, varies]
    for place in np.flatnonzero((np.bincount(owners) > 1) & (np.bincount(owners, varies) > 0)):
        keys[:, place] = _level_scores(varying, owners[varies] == place)
    ranks = np.hstack([rankdata(keys[:, some], axis=0) for some in gen_batches(len(sources), _COLUMNS_AT_ONCE)])
    scores = np.where(is_normal & (categories[sources] < 0), keys, ndtri((ranks - 0.5) / len(ranks)))
    scores -= scores.mean(axis=0)
    lengths, axes = _spread_of(scores)
    ordered = np.take_along_axis(matrix, ranks.argsort(axis=0)[:, owners], axis=0)
    while True:
        draws = generator.standard_normal((len(matrix), len(lengths))) * lengths @ axes
        reordered = np.take_along_axis(ordered, draws.argsort(axis=0).argsort(axis=0)[:, owners], axis=0)
        yield np.where(is_normal & (categories < 0), draws[:, owners], reordered)


def against_shuffled(matrix: Array, owners: Array, pca: PCA, generator: np.random.Generator) -> ParallelAnalysis:
    """Parallel analysis of `pca` that suits indicators too: the features of one owner are shuffled together."""
    centred = np.ascontiguousarray((matrix - matrix.mean(axis=0)).T, np.float32)
    in_order, draws = np.tile(np.arange(len(matrix)), (owners.max() + 1, 1)), []
    for _ in range(_N_SHUFFLES):
        shuffled = np.take_along_axis(centred, generator.permuted(in_order, axis=1)[owners], axis=1)
        products = shuffled @ shuffled.T if len(shuffled) < len(matrix) else shuffled.T @ shuffled
        draws.append(np.linalg.eigvalsh(products)[::-1].clip(0) / (products.trace() or 1))
    shares, observed = np.quantile(draws, _QUANTILE, axis=0).astype(np.float64), pca.explained_variance_ratio_
    # The allowance is for float32, where shuffling changes nothing.
    count = int(np.append(observed[: len(shares)] > shares[: len(observed)] + 1e-5, False).argmin())
    total = pca.explained_variance_[0] / (observed[0] or 1)
    return ParallelAnalysis(count, count == len(observed) < len(shares), shares * total, shares, _QUANTILE, _N_SHUFFLES)


def are_related(pca: PCA, chance: ParallelAnalysis) -> bool:
    """Whether the columns have a direction in common. A lone column is one."""
    first = pca.explained_variance_ratio_[0]
    return bool(first > min(_NOTABLE * chance.threshold_shares[0], 1 - 1e-5))


def famd_weights(matrix: Array, is_level: Array) -> Array:
    """One over the root of each level's share: a category then has a z-score's say in each of its dimensions."""
    shares = np.where(is_level, matrix.mean(axis=0), 1)
    return 1 / np.sqrt(np.where(shares > 0, shares, np.inf))


def owners_of(categories: Array) -> Array:
    return np.unique(_sources(categories), return_inverse=True)[1]


def _spread_of(centred: Array) -> tuple[Array, Array]:
    """Lengths and directions that give its covariances. The rows of a wide table do, with no long decomposition."""
    scaled = centred / np.sqrt(len(centred))
    if len(scaled) < scaled.shape[1]:
        return np.ones(len(scaled)), scaled
    return np.linalg.svd(scaled, full_matrices=False)[1:]


def _sources(categories: Array) -> Array:
    return np.where(categories < 0, np.arange(len(categories)), categories)


def _level_scores(matrix: Array, is_own: Array) -> Array:
    """Levels have no order, so they take that in which they go with the other columns."""
    centred = matrix - matrix.mean(axis=0)
    links = centred[:, is_own].T @ (centred if is_own.all() else centred[:, ~is_own])
    return matrix[:, is_own] @ np.linalg.eigh(links @ links.T)[1][:, -1]
