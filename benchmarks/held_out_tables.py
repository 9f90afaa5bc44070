"""Held-out tables with known answers, written without sight of the method. Measure on them; do not tune on them.

`WITHOUT_GROUPS` maps a family name to a function that draws a table from one population. `WITH_GROUPS` maps a
family name to a function that draws a table with 2 to 7 clear groups, and the true label of each row. A row with a
gross outlier keeps the label of the group that it came from. Each call draws its own size and parameters.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats
from scipy.spatial.distance import pdist

Labelled = tuple[pd.DataFrame, np.ndarray]


# Building blocks


def _between(rng: Generator, low: int, high: int) -> int:
    return int(rng.integers(low, high + 1))


def _rows(rng: Generator, low: int = 150, high: int = 3000) -> int:
    return round(np.exp(rng.uniform(np.log(low), np.log(high))))


def _correlated(rng: Generator, n: int, d: int, strongest: float = 0.9) -> np.ndarray:
    """Standard normal columns that share one to three factors."""
    loadings = rng.normal(size=(d, _between(rng, 1, 3)))
    shared = rng.uniform(0.3, strongest, d)
    loadings *= (shared / np.linalg.norm(loadings, axis=1))[:, None]
    return rng.normal(size=(n, loadings.shape[1])) @ loadings.T + rng.normal(size=(n, d)) * np.sqrt(1 - shared**2)


def _standard(x: np.ndarray) -> np.ndarray:
    return (x - x.mean(axis=0)) / x.std(axis=0)


def _units(rng: Generator, x: np.ndarray) -> np.ndarray:
    """Give each column its own unit and origin, and record it to a finite precision."""
    d = x.shape[1]
    x = (_standard(x) + rng.uniform(0, 10, d)) * 10 ** rng.uniform(-2, 4, d)
    digits = rng.integers(2, 4, d) - np.floor(np.log10(x.std(axis=0))).astype(int)
    return (x * 10.0**digits).round() / 10.0**digits


def _amounts(rng: Generator, z: np.ndarray) -> np.ndarray:
    """Turn columns into positive, right-skewed sums of money."""
    d = z.shape[1]
    return np.exp(_standard(z) * rng.uniform(0.5, 1.3, d) + rng.uniform(3, 10, d)).round(2)


def _counts(rng: Generator, z: np.ndarray) -> np.ndarray:
    """Overdispersed counts that follow standard normal columns."""
    size, mean = rng.uniform(1, 6, z.shape[1]), np.exp(rng.uniform(0, 3.5, z.shape[1]))
    return stats.nbinom.ppf(stats.norm.cdf(z), size, size / (size + mean)).astype(int)


def _zero_heavy(rng: Generator, z: np.ndarray) -> np.ndarray:
    """Amounts that are often zero and rise from zero without a gap."""
    zeros = rng.uniform(0.25, 0.75, z.shape[1])
    rank = np.clip((stats.norm.cdf(z) - zeros) / (1 - zeros), 0, None)
    return (stats.gamma.ppf(rank, rng.uniform(0.6, 1, len(zeros))) * 10 ** rng.uniform(1, 3, len(zeros))).round(2)


def _ratings(rng: Generator, z: np.ndarray) -> np.ndarray:
    top = rng.choice([5, 7, 10])
    middle = (top + 1) / 2 + rng.uniform(-0.05, 0.12, z.shape[1]) * top
    return np.clip((middle + z * top * 0.17).round(), 1, top).astype(int)


def _text(codes: np.ndarray) -> np.ndarray:
    return np.char.add("level_", codes.astype(str))


def _categories(rng: Generator, n: int, d: int, lean: np.ndarray | None = None) -> np.ndarray:
    """Text columns with uneven levels: unrelated to anything, or weakly related to the column `lean`."""
    columns = np.empty((n, d), dtype=int)
    for j in range(d):
        levels = _between(rng, 2, 8)
        scores = np.log(rng.dirichlet(np.full(levels, 3.0))) + rng.gumbel(size=(n, levels))
        if lean is not None:
            scores += np.outer(lean, rng.uniform(-0.4, 0.4, levels))
        columns[:, j] = scores.argmax(axis=1)
    return _text(columns)


def _outliers(rng: Generator, x: np.ndarray) -> np.ndarray:
    """Spoil one cell in about 1% of the rows, each by a different amount."""
    spoilt = x.astype(float)
    rows = rng.choice(len(x), max(1, round(len(x) * rng.uniform(0.006, 0.014))), replace=False)
    columns = rng.integers(x.shape[1], size=len(rows))
    signs = np.where(x.min(axis=0)[columns] >= 0, 1, rng.choice([-1, 1], len(rows)))
    spoilt[rows, columns] += signs * x.std(axis=0)[columns] * 10 ** rng.uniform(0.9, 2, len(rows))
    return spoilt


def _table(rng: Generator, *blocks: np.ndarray, missing: float = 0.0) -> pd.DataFrame:
    """Join blocks in a random column order, and blank about the share `missing` of the cells."""
    columns = [column for block in blocks for column in block.T]
    table = pd.DataFrame({f"x{i + 1}": columns[j] for i, j in enumerate(rng.permutation(len(columns)))})
    if missing:
        table = table.mask(rng.random(table.shape) < rng.uniform(0, 2 * missing, len(columns)))
    return table


# One population. Rows are independent draws, so their order is already random.


def _independent_gaussian(rng: Generator) -> pd.DataFrame:
    d = _between(rng, 2, 20)
    return _table(rng, rng.normal(0, rng.uniform(0.5, 3, d), (_rows(rng), d)))


def _correlated_gaussian(rng: Generator) -> pd.DataFrame:
    return _table(rng, _units(rng, _correlated(rng, _rows(rng), _between(rng, 2, 25), strongest=0.98)))


def _wide_gaussian(rng: Generator) -> pd.DataFrame:
    # Neighbouring columns are alike, as in a spectrum.
    d = _between(rng, 40, 120)
    covariance = rng.uniform(0.3, 0.95) ** np.abs(np.subtract.outer(np.arange(d), np.arange(d)))
    return _table(rng, rng.normal(size=(_rows(rng, high=1000), d)) @ np.linalg.cholesky(covariance).T)


def _uniform_box(rng: Generator) -> pd.DataFrame:
    return _table(rng, _units(rng, rng.random((_rows(rng), _between(rng, 2, 10)))))


def _uniform_and_bounded(rng: Generator) -> pd.DataFrame:
    # A tilted flat box, whole numbers spread evenly (ages), and percentages.
    n, d, shares = _rows(rng), _between(rng, 2, 4), _between(rng, 0, 4)
    box = (rng.random((n, d)) * rng.uniform(1, 3, d)) @ stats.ortho_group.rvs(d, random_state=rng)
    percent = 100 * rng.beta(rng.uniform(1.2, 6, shares), rng.uniform(1.2, 6, shares), (n, shares))
    return _table(rng, box, rng.integers(18, _between(rng, 50, 90), (n, _between(rng, 0, 2))), percent.round(1))


def _lognormal_amounts(rng: Generator) -> pd.DataFrame:
    return _table(rng, _amounts(rng, _correlated(rng, _rows(rng), _between(rng, 2, 14))))


def _skewed_both_ways(rng: Generator) -> pd.DataFrame:
    n, a, b, c = _rows(rng), _between(rng, 1, 5), _between(rng, 0, 4), _between(rng, 1, 4)
    waits, lives = rng.gamma(rng.uniform(0.7, 4, a), 20, (n, a)), 500 * rng.weibull(rng.uniform(0.8, 2, b), (n, b))
    marks = 100 * rng.beta(rng.uniform(4, 10, c), rng.uniform(1.2, 2.5, c), (n, c))
    return _table(rng, waits.round(2), lives.round(1), marks.round())


def _heavy_tailed_returns(rng: Generator) -> pd.DataFrame:
    # Multivariate t: the columns are extreme together.
    n, freedom = _rows(rng), rng.uniform(2.5, 6)
    z = _correlated(rng, n, _between(rng, 2, 18))
    return _table(rng, 0.01 * z / np.sqrt(rng.chisquare(freedom, (n, 1)) / freedom))


def _heavy_tailed_columns(rng: Generator) -> pd.DataFrame:
    n, a, b = _rows(rng), _between(rng, 1, 5), _between(rng, 1, 4)
    errors, sizes = rng.standard_t(rng.uniform(1.5, 4, a), (n, a)), 1 + rng.pareto(rng.uniform(1.2, 3, b), (n, b))
    return _table(rng, errors, 100 * sizes, rng.laplace(50, 5, (n, _between(rng, 0, 3))))


def _poisson_counts(rng: Generator) -> pd.DataFrame:
    d = _between(rng, 2, 15)
    return _table(rng, rng.poisson(np.exp(rng.uniform(-1, 4, d)), (_rows(rng), d)))


def _overdispersed_counts(rng: Generator) -> pd.DataFrame:
    # One activity level per row drives every count; the rare events are mostly zero.
    n, d, shape = _rows(rng), _between(rng, 3, 20), rng.uniform(1, 4)
    rates = rng.gamma(shape, 1 / shape, (n, 1)) * rng.gamma(3, 1 / 3, (n, d)) * np.exp(rng.uniform(-2, 3, d))
    return _table(rng, rng.poisson(rates))


def _zero_heavy_spending(rng: Generator) -> pd.DataFrame:
    a = _between(rng, 2, 9)
    z = _correlated(rng, _rows(rng), a + _between(rng, 0, 3), strongest=0.7)
    return _table(rng, _zero_heavy(rng, z[:, :a]), _amounts(rng, z[:, a:]))


def _survey_ratings(rng: Generator) -> pd.DataFrame:
    n = _rows(rng)
    z = _correlated(rng, n, _between(rng, 5, 20), strongest=0.8)
    ages = (18 + 65 * rng.beta(2, 3, (n, 1))).astype(int)
    return _table(rng, _ratings(rng, z), ages, _categories(rng, n, _between(rng, 1, 3)), missing=rng.uniform(0, 0.03))


def _measurements_with_errors(rng: Generator) -> pd.DataFrame:
    n, a = _rows(rng), _between(rng, 3, 10)
    z = _correlated(rng, n, a + _between(rng, 1, 4))
    readings = (z[:, :a] * rng.uniform(2, 15, a) + rng.uniform(70, 180, a)).round()
    numbers = _outliers(rng, np.hstack([readings, _amounts(rng, z[:, a:])]))
    return _table(rng, numbers, _categories(rng, n, _between(rng, 0, 2)), missing=rng.uniform(0.01, 0.04))


def _customer_records(rng: Generator) -> pd.DataFrame:
    n, widths = _rows(rng), rng.integers(1, 4, 5)
    plain, money, events, extras, scores = np.hsplit(_correlated(rng, n, widths.sum(), 0.75), widths.cumsum()[:-1])
    numbers = _outliers(rng, np.hstack([_units(rng, plain), _amounts(rng, money)]))
    text = _categories(rng, n, _between(rng, 1, 4), lean=money[:, 0])
    blocks = numbers, _counts(rng, events), _zero_heavy(rng, extras), _ratings(rng, scores), text
    return _table(rng, *blocks, missing=rng.uniform(0, 0.03))


# Clear groups


def _labels(rng: Generator, most: int = 7, uneven: bool = False) -> np.ndarray:
    """Shuffled labels; every group has at least 5% of the rows and at least 20 rows."""
    k = _between(rng, 2, most)
    n = _rows(rng, low=max(150, 50 * k))
    least = max(20, int(np.ceil(0.05 * n)))
    sizes = least + rng.multinomial(n - k * least, rng.dirichlet(np.full(k, 0.5 if uneven else 6.0)))
    return rng.permutation(np.repeat(np.arange(k), sizes))


def _centres(rng: Generator, k: int, d: int) -> np.ndarray:
    """The most evenly spaced of many layouts, so that groups do not nest in larger groups."""
    return min(rng.normal(size=(100 * k, k, d)), key=lambda layout: pdist(layout).max() / pdist(layout).min())


def _separation(step: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """Distance between two groups along their discriminant, in units of their mean standard deviation."""
    direction = np.linalg.solve(first + second, step)
    return 2 * (direction @ step) / (np.sqrt(direction @ first @ direction) + np.sqrt(direction @ second @ direction))


def _blobs(
    rng: Generator, labels: np.ndarray, d: int, shapes: np.ndarray | None = None, freedom: float | None = None
) -> np.ndarray:
    """Gaussian (or t) groups whose closest pair is 6 to 9 standard deviations apart."""
    n, k = len(labels), labels.max() + 1
    if shapes is None:
        shapes = np.stack([_shape(rng, rng.uniform(0.75, 1.25, d)) for _ in range(k)])
    centres, covariances = _centres(rng, k, d), shapes @ shapes.transpose(0, 2, 1)
    closest = min(
        _separation(centres[a] - centres[b], covariances[a], covariances[b]) for a, b in combinations(range(k), 2)
    )
    z = rng.normal(size=(n, d))
    if freedom is not None:
        z /= np.sqrt(rng.chisquare(freedom, (n, 1)) / (freedom - 2))
    return centres[labels] * rng.uniform(6, 9) / closest + np.einsum("nij,nj->ni", shapes[labels], z)


def _shape(rng: Generator, spreads: np.ndarray) -> np.ndarray:
    return stats.ortho_group.rvs(len(spreads), random_state=rng) * spreads


def _telling_categories(rng: Generator, labels: np.ndarray, d: int, slip: float) -> np.ndarray:
    """Text columns in which each group has a usual level; any two groups differ in at least 70% of them."""
    k = labels.max() + 1
    while True:
        levels = rng.integers(max(2, k - 1), k + 3, d)
        usual = rng.integers(levels, size=(k, d))
        if pdist(usual, "hamming").min() >= 0.7:
            shape = len(labels), d
            return _text(np.where(rng.random(shape) < slip, rng.integers(levels, size=shape), usual[labels]))


def _plain_groups(rng: Generator) -> Labelled:
    labels = _labels(rng)
    return _table(rng, _blobs(rng, labels, _between(rng, 2, 10))), labels


def _unequal_sizes(rng: Generator) -> Labelled:
    labels = _labels(rng, most=6, uneven=True)
    return _table(rng, _units(rng, _blobs(rng, labels, _between(rng, 2, 8)))), labels


def _mixed_units_with_missing_cells(rng: Generator) -> Labelled:
    labels = _labels(rng)
    x = _units(rng, _blobs(rng, labels, _between(rng, 6, 14)))
    return _table(rng, x, missing=rng.uniform(0.02, 0.07)), labels


def _skewed_groups(rng: Generator) -> Labelled:
    labels = _labels(rng, most=6)
    return _table(rng, _amounts(rng, _blobs(rng, labels, _between(rng, 2, 8)))), labels


def _gross_outliers(rng: Generator) -> Labelled:
    labels = _labels(rng)
    return _table(rng, _outliers(rng, _units(rng, _blobs(rng, labels, _between(rng, 2, 10))))), labels


def _heavy_tailed_groups(rng: Generator) -> Labelled:
    labels = _labels(rng, most=6)
    return _table(rng, _blobs(rng, labels, _between(rng, 2, 10), freedom=rng.uniform(4, 7))), labels


def _noise_columns(rng: Generator) -> Labelled:
    labels = _labels(rng, most=6)
    n, signal = len(labels), _blobs(rng, labels, _between(rng, 2, 5))
    noise = _correlated(rng, n, _between(rng, 2, 8)), rng.normal(size=(n, _between(rng, 1, 5)))
    x = _units(rng, np.hstack([signal, *noise, rng.random((n, _between(rng, 0, 3)))]))
    return _table(rng, x, _categories(rng, n, _between(rng, 0, 3))), labels


def _one_column_only(rng: Generator) -> Labelled:
    labels = _labels(rng, most=4)
    n = len(labels)
    signal = rng.uniform(6, 9, labels.max() + 1).cumsum()[labels] + rng.normal(size=n)
    x = np.column_stack([signal, _correlated(rng, n, _between(rng, 1, 9), strongest=0.7)])
    return _table(rng, _units(rng, x)), labels


def _unequal_spreads(rng: Generator) -> Labelled:
    labels, d = _labels(rng, most=5), _between(rng, 2, 8)
    spreads = rng.permutation(np.geomspace(1, rng.uniform(2, 5), labels.max() + 1))
    return _table(rng, _blobs(rng, labels, d, spreads[:, None, None] * np.eye(d))), labels


def _elongated_groups(rng: Generator) -> Labelled:
    labels, d = _labels(rng, most=5), _between(rng, 2, 6)
    shapes = np.stack([_shape(rng, np.r_[rng.uniform(3, 6), np.ones(d - 1)]) for _ in range(labels.max() + 1)])
    if rng.random() < 0.5:  # Side by side, instead of each in its own direction.
        shapes[:] = shapes[0]
    return _table(rng, _units(rng, _blobs(rng, labels, d, shapes))), labels


def _count_profiles(rng: Generator) -> Labelled:
    labels, d = _labels(rng, most=6), _between(rng, 4, 14)
    # The root of a Poisson count has a spread near 0.5, and near 0.55 with the extra variation below.
    roots = _centres(rng, labels.max() + 1, d)
    roots *= 0.55 * rng.uniform(6.5, 9) / pdist(roots).min()
    roots += rng.uniform(0.5, 2.5, d) - roots.min(axis=0)
    rates = np.square(roots[labels] + rng.normal(0, 0.2, (len(labels), d)))
    return _table(rng, rng.poisson(rates)), labels


def _categorical_signal(rng: Generator) -> Labelled:
    labels = _labels(rng, most=5)
    n, signal = len(labels), _telling_categories(rng, labels, _between(rng, 6, 12), rng.uniform(0.04, 0.12))
    noise = _categories(rng, n, _between(rng, 0, 3)), _units(rng, rng.normal(size=(n, _between(rng, 0, 3))))
    return _table(rng, signal, *noise), labels


def _numbers_and_categories(rng: Generator) -> Labelled:
    labels = _labels(rng, most=6)
    n, numbers = len(labels), _units(rng, _blobs(rng, labels, _between(rng, 2, 6)))
    text = _telling_categories(rng, labels, _between(rng, 1, 4), rng.uniform(0.1, 0.3))
    noise = _categories(rng, n, _between(rng, 1, 2)), _ratings(rng, rng.normal(size=(n, _between(rng, 0, 3))))
    return _table(rng, numbers, text, *noise), labels


def _wide_groups(rng: Generator) -> Labelled:
    labels, d = _labels(rng, most=6), _between(rng, 40, 120)
    centres = _centres(rng, labels.max() + 1, round(d * rng.uniform(0.15, 0.6)))
    x = _correlated(rng, len(labels), d, strongest=0.55)
    x[:, : centres.shape[1]] += centres[labels] * rng.uniform(8, 12) / pdist(centres).min()
    return _table(rng, _units(rng, x)), labels


def _everything_at_once(rng: Generator) -> Labelled:
    labels, d = _labels(rng, most=5, uneven=rng.random() < 0.5), _between(rng, 5, 9)
    n, signal, skewed = len(labels), _blobs(rng, labels, d), _between(rng, 1, d - 2)
    noise = _correlated(rng, n, _between(rng, 3, 7), strongest=0.8)
    numbers = np.hstack([_amounts(rng, signal[:, :skewed]), _units(rng, np.hstack([signal[:, skewed:], noise[:, 2:]]))])
    extras = _counts(rng, noise[:, :1]), _zero_heavy(rng, noise[:, 1:2]), _categories(rng, n, _between(rng, 1, 3))
    return _table(rng, _outliers(rng, numbers), *extras, missing=rng.uniform(0.01, 0.03)), labels


WITHOUT_GROUPS: dict[str, Callable[[Generator], pd.DataFrame]] = {
    "independent Gaussian": _independent_gaussian,
    "correlated Gaussian": _correlated_gaussian,
    "wide Gaussian": _wide_gaussian,
    "uniform box": _uniform_box,
    "uniform and bounded": _uniform_and_bounded,
    "lognormal amounts": _lognormal_amounts,
    "skewed both ways": _skewed_both_ways,
    "heavy-tailed returns": _heavy_tailed_returns,
    "heavy-tailed columns": _heavy_tailed_columns,
    "Poisson counts": _poisson_counts,
    "overdispersed counts": _overdispersed_counts,
    "zero-heavy spending": _zero_heavy_spending,
    "survey ratings": _survey_ratings,
    "measurements with errors": _measurements_with_errors,
    "customer records": _customer_records,
}

WITH_GROUPS: dict[str, Callable[[Generator], Labelled]] = {
    "plain groups": _plain_groups,
    "unequal sizes": _unequal_sizes,
    "mixed units, missing cells": _mixed_units_with_missing_cells,
    "skewed groups": _skewed_groups,
    "gross outliers": _gross_outliers,
    "heavy-tailed groups": _heavy_tailed_groups,
    "noise columns": _noise_columns,
    "one column only": _one_column_only,
    "unequal spreads": _unequal_spreads,
    "elongated groups": _elongated_groups,
    "count profiles": _count_profiles,
    "categorical signal": _categorical_signal,
    "numbers and categories": _numbers_and_categories,
    "wide groups": _wide_groups,
    "everything at once": _everything_at_once,
}
