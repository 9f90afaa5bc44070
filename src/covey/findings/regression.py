"""Principal component regression of a numeric target on the prepared columns."""

from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import KFold

from covey.compute.rows import Array
from covey.decomposition import PCR
from covey.tables.preparation import Preparation

_FEWEST_ROWS, _N_FOLDS, _MOST_EFFECTS = 10, 10, 8


@dataclass(frozen=True)
class Regression:
    pcr: PCR
    n_rows: int
    held_out_r2: float
    effects: list[tuple[str, float]]  # those that matter most: of a standard deviation, or of a level against the rest


def regress(rows: Array, preparation: Preparation, values: Array, seed: int) -> Regression | None:
    """None if too few of the `values` are known."""
    rows, values = rows[~np.isnan(values)], values[~np.isnan(values)]
    if len(values) < _FEWEST_ROWS or not values.var():
        return None
    pcr = PCR(cv=KFold(_N_FOLDS, shuffle=True, random_state=int(seed) % 2**32)).fit(rows, values)
    r2 = 1 - (pcr.cv_rmse_[pcr.n_components_] / pcr.cv_rmse_[0]) ** 2
    return Regression(pcr, len(values), float(r2), _effects(pcr, rows, preparation))


def _effects(pcr: PCR, rows: Array, preparation: Preparation) -> list[tuple[str, float]]:
    owners, is_level, means, spreads = preparation.owners, preparation.is_level, rows.mean(axis=0), rows.std(axis=0)
    # A row that gains one level loses another.
    against_rest = (pcr.coef_ - np.bincount(owners, pcr.coef_ * means * is_level)[owners]) / np.maximum(1 - means, 1e-9)
    slopes = np.where(is_level, against_rest, pcr.coef_)
    is_mirror = is_level & (np.bincount(owners)[owners] == 2) & (np.diff(owners, prepend=-1) > 0)
    importance = np.abs(slopes) * spreads * ~is_mirror
    largest = np.argsort(-importance, kind="stable")[: min(_MOST_EFFECTS, int(np.count_nonzero(importance)))]
    effects = np.where(preparation.is_number, slopes * spreads, slopes)
    return [(preparation.names[feature], float(effects[feature])) for feature in largest]
