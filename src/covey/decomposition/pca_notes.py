"""Whether PCA suits these particular rows."""

from collections.abc import Sequence

import numpy as np

from covey.compute.rows import Array
from covey.decomposition.parallel import ParallelAnalysis
from covey.text import counted, quoted

_SLICES = 10
_LEAST_ROWS = 50


def line_on_chance(analysis: ParallelAnalysis) -> str:
    count = counted(analysis.n_components, "component")
    found = (
        "no component has"
        if analysis.n_components == 0
        else f"{count} {'has' if analysis.n_components == 1 else 'have'}"
    )
    return (
        f"Parallel analysis: {'at least ' * analysis.is_lower_bound}{found} more variance than unrelated columns give."
    )


def notes_on_codes(rows: Array, columns: Sequence[str]) -> list[str]:
    low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
    is_binary = (low < high) & ~((low < rows) & (rows < high)).any(axis=0) & (len(rows) > 10)
    if not is_binary.any():
        return []
    names, other = (
        quoted([columns[column] for column in np.flatnonzero(is_binary).tolist()]),
        "MCA" if is_binary.all() else "FAMD",
    )
    return [f"Only two values in {names}. PCA is for continuous columns; {other} takes categories, and CA counts."]


def notes_on_curves(scores: Array, variances: Array) -> list[str]:
    """Components are uncorrelated, so one can follow from the first only along a curve."""
    if len(scores) < _LEAST_ROWS:
        return []
    slices = np.array_split(scores[np.argsort(scores[:, 0])], _SLICES)
    for number in range(1, 1 + int(np.count_nonzero(variances[1:3] > 0.01 * variances[0]))):
        within = sum(len(part) * part[:, number].var() for part in slices) / len(scores)
        if (spread := scores[:, number].var()) > 0 and (share := 1 - within / spread) > 0.7:
            return [
                f"PC1 predicts {share:.0%} of the variance of PC{number + 1}: the rows lie on a curve, or in groups. "
                "PCA is linear and spends components on a curve, which an autoencoder can follow with fewer."
            ]
    return []
