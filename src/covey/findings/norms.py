"""How far rows usually lie from their segment's mean, and so which rows fit no segment. Values are not capped here."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from covey.compute.rows import Array
from covey.decomposition import PCA
from covey.tables.preparation import Preparation
from covey.tables.scaling import CAP

_MOST_AXES = 30
_LEAST_SPREAD = 0.1  # of a z-score within segments, so that no ordinary step is extreme
_SPREAD_OF_LEVELS = 1.5  # so that one rare level is not enough
_LEAST_VARIANCE = 0.05  # in any direction, as a share of a column's
_LEAST_LIMIT = 5  # standard deviations
_FILLING_STEPS = 6


@dataclass(frozen=True, eq=False)
class Norms:
    """A row has two distances from its segment, both in standard deviations and allowing for correlations: that of
    the whole row (Mahalanobis's), and that of its most surprising cell, which many ordinary ones would dilute."""

    centres: Annotated[Array, "parts", "features"]  # of what is usual in each part of a segment
    scales: Annotated[Array, "features"]  # one over the spread within segments
    axes: Annotated[Array, "directions", "features"]  # of the correlations within segments
    variances: Annotated[Array, "directions"]
    other_variance: float  # in all further directions
    widths: Annotated[Array, "parts"]  # 1, or more for a part of a segment that is wider than the others
    row_limit: float
    cell_limit: float

    def __post_init__(self) -> None:
        positive = np.concatenate([self.variances, self.widths, [self.other_variance, self.row_limit, self.cell_limit]])
        if not (
            (positive > 0).all()
            and all(np.isfinite(part).all() for part in (positive, self.centres, self.scales, self.axes))
        ):
            raise ValueError("its limits have values that they cannot have")

    def oddness(self, rows: Array, parts: Array) -> Array:
        """Above 1 for a row that fits nothing. The `rows` are prepared, with NaN where unknown."""
        whole, cell = self._distances(rows - self.centres[parts])
        return np.maximum(whole / self.row_limit, cell / self.cell_limit) / self.widths[parts]

    def causes(self, rows: Array, parts: Array) -> tuple[Array, Array]:
        """Each row's most surprising feature, and how far it lies above what its segment and other cells suggest."""
        scores, pulls = self._scores_and_pulls(rows - self.centres[parts])
        # Of two related cells that disagree, the one that is extreme in itself is more likely at fault.
        features = np.abs(pulls * scores).argmax(axis=1)
        excess = pulls[np.arange(len(pulls)), features] / self._own_precisions()[features]
        return features, excess / np.maximum(self.scales[features], 1e-300)

    def _distances(self, offsets: Array) -> tuple[Array, Array]:
        scores, pulls = self._scores_and_pulls(offsets)
        whole = np.sqrt(np.maximum(np.einsum("ij,ij->i", scores, pulls), 0))
        pulls /= np.sqrt(self._own_precisions())
        return whole, np.abs(pulls, out=pulls).max(axis=1)

    def _scores_and_pulls(self, offsets: Array) -> tuple[Array, Array]:
        scores = offsets * self.scales
        gaps = np.isnan(scores)
        if len(gappy := np.flatnonzero(gaps.any(axis=1))):
            # An unknown cell descends to the least surprising value, so that it never counts against its row.
            gaps = gaps[gappy]
            rows = np.where(gaps, 0, scores[gappy])
            for _ in range(_FILLING_STEPS):
                slopes = self._pulls(rows) * gaps
                curvatures = np.einsum("ij,ij->i", slopes, self._pulls(slopes))
                rows -= (np.einsum("ij,ij->i", slopes, slopes) / np.maximum(curvatures, 1e-300))[:, None] * slopes
            scores[gappy] = rows
        pulls = self._pulls(scores)
        pulls[gappy] *= ~np.isnan(offsets[gappy])
        return scores, pulls

    def _pulls(self, scores: Array) -> Array:
        """The scores times the inverse of the correlation matrix."""
        pulls = (scores @ self.axes.T * (1 / self.variances - 1 / self.other_variance)) @ self.axes
        pulls += scores / self.other_variance
        return pulls

    def _own_precisions(self) -> Array:
        own = 1 / self.other_variance + (1 / self.variances - 1 / self.other_variance) @ np.square(self.axes)
        return np.maximum(own, 1e-12)


def learn_norms(rows: Array, parts: Array, centres: Array, preparation: Preparation, n_rows: int) -> Norms:
    """`n_rows` is the length of the table that the `rows` are from."""
    offsets, n_parts = rows - centres[parts], len(centres)
    is_known = ~np.isnan(offsets)
    tame = np.where(is_known, offsets, 0).clip(-CAP, CAP)
    # The farthest rows must not set the standard by which they are judged.
    lengths = np.einsum("ij,ij->i", tame, tame)
    is_near = lengths <= np.quantile(lengths, 0.95, method="higher" if len(tame) < 10 else "linear")
    tame, counts = tame[is_near], np.maximum(is_known[is_near].sum(axis=0), 1)
    least = np.where(preparation.is_number, _LEAST_SPREAD, _SPREAD_OF_LEVELS)
    spreads = np.maximum(np.sqrt(np.einsum("ij,ij->j", tame, tame) / counts), least)
    scales = (preparation.is_number | preparation.is_level) / spreads
    pca = PCA(min(_MOST_AXES, tame.shape[1], max(1, len(tame) // 10))).fit(tame * scales)
    variances, other = pca.explained_variance_ + _LEAST_VARIANCE, pca.noise_variance_ + _LEAST_VARIANCE
    norms = Norms(centres, scales, pca.components_, variances, float(other), np.ones(n_parts), 1.0, 1.0)

    whole, cell = norms._distances(offsets)
    usual = max(np.quantile(whole, 0.75), 1)
    by_part = [np.quantile(own, 0.75) if len(own := whole[parts == part]) >= 10 else 0 for part in range(n_parts)]
    widths = np.maximum(np.divide(by_part, usual), 1)
    return replace(
        norms,
        widths=widths,
        row_limit=_limit(whole / widths[parts], n_rows),
        cell_limit=_limit(cell / widths[parts], n_rows),
    )


def _limit(distances: Array, n_rows: int) -> float:
    """Carries the step from the median to the top tenth further out, to where a normal table hardly has a row."""
    middle, high = np.quantile(distances, [0.5, 0.9], method="lower")
    length = max(np.log10(n_rows / 1000), 0)
    far = high * min(high / max(middle, 1e-12), 2) ** (1.5 + length / 4)
    # In a wide table all rows lie about equally far, and new rows a little farther than those that set the means.
    return float(max(far, 1.5 * middle, _LEAST_LIMIT + length / 2))
