"""How much say each column has in the distance between two rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy.linalg

from covey.compute.rows import Array
from covey.findings.dimensions import Dimensions
from covey.findings.stand_ins import known_means
from covey.tables.preparation import Preparation
from covey.validation.columns import steps

ENCODINGS = ("auto", "indicators", "famd")
_MANY_FEATURES = 60
_ROWS_PER_FEATURE = 8


@dataclass(frozen=True)
class Encoding:
    kind: Literal["indicators", "famd", "groups"]
    reason: Literal["asked", "numeric signal", "categorical signal", "wide", "hidden groups"]
    axes: Array | None  # features × directions


def general_encoding(asked: str, dimensions: Dimensions, preparation: Preparation) -> Encoding:
    """Z-scores beside indicators do best where the signal is numeric, and FAMD's leading dimensions elsewhere."""
    axes, pca, count = dimensions.axes(max(dimensions.n_real, 2)), dimensions.pca, dimensions.n_real
    if asked != "auto":
        return Encoding("famd", "asked", axes) if asked == "famd" else Encoding("indicators", "asked", None)
    has_say = dimensions.weights > 0
    signal = pca.explained_variance_[:count] @ np.square(pca.components_[:count])
    if count and signal[preparation.is_level].sum() > signal.sum() / 2:
        return Encoding("famd", "categorical signal", axes)
    if count and len(signal) > _MANY_FEATURES:
        return Encoding("famd", "wide", axes)
    axes_with_say = None if has_say.all() else _picking(np.flatnonzero(has_say), len(has_say))
    return Encoding("indicators", "numeric signal", axes_with_say)


def group_encoding(rows: Array, groups: Array, *, keep_rest: bool) -> Encoding:
    """Fisher's discriminant directions, in which groups are round and columns of noise have no say.

    With `keep_rest` the features follow them, for when the groups are to be divided further.
    """
    rows, groups, n_features = rows[groups >= 0], groups[groups >= 0], rows.shape[1]
    offsets = known_means(rows, groups, np.zeros((groups.max() + 1, n_features)))[groups] - rows.mean(axis=0)
    telling = offsets.var(axis=0) / np.maximum(rows.var(axis=0), 1e-12)
    kept = np.argsort(-telling, kind="stable")[: max(2, min(len(rows) // _ROWS_PER_FEATURE, 100))]
    between, residuals = offsets[:, kept], (rows - rows.mean(axis=0) - offsets)[:, kept]
    within = residuals.T @ residuals / len(rows)
    # A coarse column can be constant within the groups, and would then be all that counts.
    within += np.diag(steps(np.sort(rows[:, kept], axis=0)) ** 2 / 4 + within.trace() / len(rows) + 1e-6)
    directions = scipy.linalg.eigh(between.T @ between, within)[1][:, ::-1][:, : groups.max()]
    axes = np.zeros((n_features, directions.shape[1]))
    axes[kept] = directions
    if keep_rest:
        axes = np.hstack([2 * axes, _picking(kept, n_features)])
    return Encoding("groups", "hidden groups", axes)


def _picking(features: Array, n_features: int) -> Array:
    """Axes that keep these features as they are. The whole identity matrix of a wide table would not fit in memory."""
    return np.equal.outer(np.arange(n_features), features).astype(np.float64)
