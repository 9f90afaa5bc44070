"""The main dimensions of a prepared table: PCA of its numbers, and with categories, FAMD's weighted PCA."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from covey.compute.rows import Array
from covey.decomposition import FAMD, PCA
from covey.decomposition.parallel import ParallelAnalysis
from covey.findings.redundancy import Redundancy
from covey.tables.frames import as_levels, taken
from covey.tables.preparation import Levels, Preparation
from covey.validation.references import against_shuffled, are_related, famd_weights

_MOST_COMPONENTS, _MOST_SCORES, _MOST_LOADINGS = 30, 5, 5
_MOST_MAPPED_FEATURES = 400


@dataclass(frozen=True)
class Dimensions:
    weights: Array  # by feature
    pca: PCA  # of the weighted features
    chance: ParallelAnalysis
    are_related: bool

    @property
    def n_real(self) -> int:
        """How many stand out from the noise."""
        return self.chance.n_components

    def axes(self, count: int) -> Array:
        """Features × components, for rows that are not weighted."""
        return self.weights[:, None] * self.pca.components_[:count].T

    def scores(self, rows: Array) -> Array:
        return rows @ self.axes(_MOST_SCORES) - self.pca.components_[:_MOST_SCORES] @ self.pca.mean_

    def weighted(self, rows: Array, names: list[str]) -> pl.DataFrame:
        return pl.DataFrame(rows * self.weights, names, orient="row")

    def loadings(self, names: list[str]) -> list[list[tuple[str, float]]]:
        """For the leading dimensions, the features that shape each most, with their correlations with it."""
        count = min(max(self.n_real, 2), _MOST_SCORES, int(np.count_nonzero(self.pca.explained_variance_)))
        loadings = []
        for correlations in self.pca.column_correlations_.T[:count]:
            strongest = np.argsort(-np.abs(correlations), kind="stable")[:_MOST_LOADINGS]
            loadings.append([(names[j], float(correlations[j])) for j in strongest if abs(correlations[j]) >= 0.1])
        return loadings

    def refitted(self, rows: Array, preparation: Preparation) -> Dimensions:
        """On more rows, with the same evidence of what is noise."""
        weights = famd_weights(rows, preparation.is_level) * (self.weights > 0)
        return replace(self, weights=weights, pca=_pca(rows, weights, preparation))


def find_dimensions(
    rows: Array, preparation: Preparation, redundancy: Redundancy, generator: np.random.Generator
) -> Dimensions:
    """A column that repeats another has no weight, or their agreement would be the main dimension."""
    weights = famd_weights(rows, preparation.is_level) * ~redundancy.features(preparation, with_computed=False)
    pca = _pca(rows, weights, preparation)
    chance = against_shuffled(rows * weights, preparation.owners, pca, generator)
    return Dimensions(weights, pca, chance, len(preparation.recipes) == 1 or are_related(pca, chance))


def category_model(rows: Array, preparation: Preparation, weights: Array) -> tuple[FAMD, pl.DataFrame] | None:
    """The same dimensions in the form that a category map takes, with its table; None if there is nothing to map."""
    columns = []
    for recipe, start, end in zip(preparation.recipes, preparation.starts, preparation.starts[1:], strict=False):
        if not weights[start:end].any():
            continue
        if isinstance(recipe, Levels):
            columns.append(as_levels(taken(pl.Series(recipe.name, recipe.labels), rows[:, start:end].argmax(axis=1))))
        else:
            columns.append(pl.Series(recipe.name, rows[:, start]))
    is_varied = np.ptp(rows[:, preparation.is_level & (weights > 0)], axis=0).any()
    if not is_varied or len(columns) < 2 or rows.shape[1] > _MOST_MAPPED_FEATURES:
        return None
    return FAMD().set_output(transform="default").fit(table := pl.DataFrame(columns)), table


def _pca(rows: Array, weights: Array, preparation: Preparation) -> PCA:
    # A column's indicators add up to 1, which takes one dimension away.
    rank = int(np.count_nonzero(weights)) - len(set(preparation.owners[preparation.is_level & (weights > 0)]))
    pca = PCA(max(1, min(_MOST_COMPONENTS, rank, len(rows) - 1))).set_output(transform="default")
    return pca.fit(pl.DataFrame(rows * weights, preparation.names, orient="row"))
