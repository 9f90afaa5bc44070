"""The generated tables on which the thresholds of the verdict were set."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import stats
from scipy.spatial.distance import pdist

Array = NDArray[Any]
Labelled = tuple[pd.DataFrame, Array]


def _rows(rng: Generator) -> int:
    return int(np.exp(rng.uniform(np.log(120), np.log(2500))))


def _latent(rng: Generator, n: int = 0, p: int = 0) -> Array:
    """Standard normal columns: unrelated, or with one to three common factors."""
    n, p, factors = n or _rows(rng), p or rng.integers(2, 16), rng.integers(4)
    loadings = rng.normal(size=(factors, p)) * rng.uniform(0.5, 1.5)
    values = rng.normal(size=(n, factors)) @ loadings + rng.normal(size=(n, p))
    return values / np.sqrt(1 + np.square(loadings).sum(axis=0))


def _frame(values: Array) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("v")


def _with_margins(quantile: Callable[[Array, Generator], Array]) -> Callable[[Generator], pd.DataFrame]:
    return lambda rng: _frame(np.column_stack([quantile(u, rng) for u in stats.norm.cdf(_latent(rng)).T]))


def _zero_heavy(u: Array, rng: Generator) -> Array:
    zeros = rng.uniform(0.2, 0.85)
    return np.where(u < zeros, 0, stats.lognorm.ppf((u - zeros).clip(0) / (1 - zeros), 1) * 100)


def _masked(rng: Generator) -> pd.DataFrame:
    values = np.exp(4 + _latent(rng) * rng.uniform(0.3, 1.2))
    return _frame(values * (rng.random(values.shape) > rng.uniform(0.2, 0.8, values.shape[1])))


def _levels(values: Array, rng: Generator) -> Array:
    cuts = np.sort(rng.uniform(0.15, 0.85, rng.integers(1, 5)))
    return np.array(list("abcde"))[np.digitize(values, np.quantile(values, cuts))]


def _categorical(rng: Generator, every: int) -> pd.DataFrame:
    frame = _frame(_latent(rng))
    return frame.assign(**{name: _levels(frame[name], rng) for name in frame.columns[::every]})


def _t(rng: Generator) -> pd.DataFrame:
    values, degrees = _latent(rng), rng.uniform(1.5, 5)
    return _frame(values / np.sqrt(rng.chisquare(degrees, (len(values), 1)) / degrees))


def _gaps(frame: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    return frame.mask(rng.random(frame.shape) < rng.uniform(0.02, 0.15))


def _outliers(values: Array, rng: Generator) -> Array:
    rows = rng.choice(len(values), int(len(values) * rng.uniform(0.01, 0.02)), replace=False)
    columns = rng.random((len(rows), values.shape[1])) < rng.choice([0.3, 1])
    values[rows] += columns * values.std(axis=0) * rng.choice([30 * rng.normal(size=columns.shape), columns * 25.0])
    return values


WITHOUT_GROUPS: dict[str, Callable[[Generator], pd.DataFrame]] = {
    "Gaussian": lambda rng: _frame(_latent(rng)),
    "uniform": _with_margins(lambda u, rng: u),
    "uniform box": lambda rng: _frame(rng.random((_rows(rng), rng.integers(1, 9)))),
    "log-normal": _with_margins(lambda u, rng: stats.lognorm.ppf(u, rng.uniform(0.3, 2))),
    "gamma": _with_margins(lambda u, rng: stats.gamma.ppf(u, rng.uniform(0.3, 3))),
    "t": _t,
    "t margins": _with_margins(lambda u, rng: stats.t.ppf(u, rng.uniform(1, 4))),
    "Poisson": _with_margins(lambda u, rng: stats.poisson.ppf(u, np.exp(rng.uniform(-1.5, 3)))),
    "negative binomial": _with_margins(lambda u, rng: stats.nbinom.ppf(u, rng.uniform(0.3, 3), rng.uniform(0.05, 0.6))),
    "ratings": _with_margins(lambda u, rng: (rng.uniform(2, 4) + 1.3 * stats.norm.ppf(u)).round().clip(1, 5)),
    "censored": _with_margins(lambda u, rng: stats.norm.ppf(u).clip(rng.uniform(-1.5, 0.5), rng.uniform(1, 3))),
    "zero-heavy": _with_margins(_zero_heavy),
    "zeros at random": _masked,
    "categories": lambda rng: _categorical(rng, 1),
    "mixed with gaps": lambda rng: _gaps(_categorical(rng, 2), rng),
    "outliers": lambda rng: _frame(_outliers(_latent(rng), rng)),
    "small": lambda rng: _frame(_latent(rng, rng.integers(20, 100))),
    "wide": lambda rng: _frame(_latent(rng, rng.integers(50, 200), rng.integers(30, 600))),
}


def _blobs(rng: Generator, n: int = 0, p: int = 0, k: int = 0, evenness: float = 20) -> tuple[Array, Array]:
    """Groups of unit spread, the closest of which lie 5 to 9 apart."""
    n, p, k = n or _rows(rng) + 60, p or rng.integers(2, 11), k or rng.integers(2, 8)
    centres = max((rng.normal(size=(k, p)) for _ in range(10)), key=lambda c: pdist(c).min() / pdist(c).max())
    shares = 0.05 + (1 - 0.05 * k) * rng.dirichlet(np.full(k, evenness))
    labels = np.searchsorted(shares.cumsum(), (rng.permutation(n) + 0.5) / n)
    return centres[labels] * rng.uniform(5, 9) / pdist(centres).min() + rng.normal(size=(n, p)), labels


def _changed(change: Callable[[Array, Generator], Any], **shape: Any) -> Callable[[Generator], Labelled]:
    def make(rng: Generator) -> Labelled:
        values, labels = _blobs(rng, **shape)
        return pd.DataFrame(change(values, rng)).add_prefix("v"), labels

    return make


def _skew(values: Array, rng: Generator) -> Array:
    return np.exp(stats.zscore(values) * rng.uniform(0.6, 1.8, values.shape[1]))


def _noise(values: Array, rng: Generator) -> Array:
    return np.hstack([values, _latent(rng, len(values))])


def _noise_levels(values: Array, rng: Generator) -> pd.DataFrame:
    noise = {f"c{j}": _levels(rng.random(len(values)), rng) for j in range(rng.integers(1, 6))}
    return pd.DataFrame(values).assign(**noise)


def _stretched(values: Array, rng: Generator) -> Array:
    p = values.shape[1]
    return values @ stats.ortho_group.rvs(p, random_state=rng) * np.geomspace(1, 5, p) @ stats.ortho_group(p, rng).rvs()


def _unequal_spreads(rng: Generator) -> Labelled:
    values, labels = _blobs(rng)
    means = pd.DataFrame(values).groupby(labels).transform("mean").to_numpy()
    return _frame(means + (values - means) * rng.uniform(0.3, 1.2, labels.max() + 1)[labels, None]), labels


def _classes(rng: Generator) -> Labelled:
    k, n, p = rng.integers(2, 5), _rows(rng) + 100, rng.integers(8, 16)
    labels, loyalty = rng.integers(k, size=n), rng.uniform(0.75, 0.9)
    favourites = np.array([rng.permutation(4) for _ in range(p)]).T[labels]
    codes = np.where(rng.random((n, p)) < loyalty, favourites, rng.integers(4, size=(n, p)))
    noise = pd.DataFrame(rng.normal(size=(n, rng.integers(4)))).add_prefix("n")
    return _frame(np.array(list("abcd"))[codes]).join(noise), labels


def _counts(values: Array, rng: Generator) -> Array:
    """A Poisson count has a spread of 1 on the scale of twice its root."""
    return (np.square((values - values.min(axis=0)) / 2)).round()


def _wide(rng: Generator) -> Labelled:
    n, p, k = rng.integers(60, 200), rng.integers(100, 1000), rng.integers(2, 5)
    labels = rng.permutation(n) % k
    shifts = rng.normal(size=(k, p)) * (rng.random(p) < 0.2) * rng.uniform(1.2, 2)
    return _frame(shifts[labels] + rng.normal(size=(n, p))), labels


def _everything(values: Array, rng: Generator) -> pd.DataFrame:
    return _gaps(_noise_levels(_skew(_outliers(_noise(values, rng), rng), rng), rng), rng)


WITH_GROUPS: dict[str, Callable[[Generator], Labelled]] = {
    "mixed units": _changed(lambda values, rng: values * 10 ** rng.uniform(-3, 5, values.shape[1])),
    "unequal sizes": _changed(lambda values, rng: values, evenness=0.7),
    "unequal spreads": _unequal_spreads,
    "elongated": _changed(_stretched),
    "skew": _changed(_skew),
    "counts": _changed(_counts),
    "outliers": _changed(_outliers),
    "missing cells": _changed(lambda values, rng: _gaps(pd.DataFrame(values), rng)),
    "noise columns": _changed(_noise),
    "noise categories": _changed(_noise_levels),
    "one column": lambda rng: _changed(_noise, p=1, k=rng.integers(2, 5))(rng),
    "latent classes": _classes,
    "small": lambda rng: _changed(lambda values, rng: values, n=rng.integers(50, 120), k=rng.integers(2, 4))(rng),
    "wide": _wide,
    "all at once": _changed(_everything, evenness=3),
}
