"""K-means on a prepared table, with the number of clusters chosen by silhouette."""

from dataclasses import dataclass

import numpy as np

from covey import progress
from covey.compute.rows import Array
from covey.errors import InputError, TooFewRowsError
from covey.kmeans import KMeans
from covey.tables.preparation import Prepared
from covey.validation import silhouette_samples

N_STARTS = 10
MOST_TRIED = 10
_MOST_ASKED = 50
_FITTED_ROWS = 20_000
_SCORED_ROWS = 5_000  # silhouettes take time quadratic in the rows
_MOST_STEPS = 1000
_CLEAR_LEAD = 0.01
_BORDERLINE = 0.1  # a silhouette below this: the next cluster is at most a ninth farther than the row's own


@dataclass(frozen=True)
class Segmentation:
    kmeans: KMeans
    was_asked: bool
    silhouettes: dict[int, float]  # mean, by number of clusters
    cluster_silhouettes: list[float | None]  # None for a cluster with no scored row
    borderline_share: float
    n_fitted: int  # rows on which each number of clusters was tried
    n_scored: int  # rows behind the silhouettes

    @property
    def n_clusters(self) -> int:
        return len(self.kmeans.cluster_centers_)

    @property
    def silhouette(self) -> float:
        return self.silhouettes[self.n_clusters]

    @property
    def rivals(self) -> list[int]:
        """Other numbers of clusters that score as well, or nearly."""
        least = self.silhouette - _CLEAR_LEAD
        return [k for k, score in self.silhouettes.items() if k != self.n_clusters and score > least]


def segment(prepared: Prepared, n_clusters: int | None, seed: int) -> Segmentation:
    matrix = prepared.matrix
    if len(matrix) < 3:
        raise InputError(f"Segments need at least 3 rows, and the table has {len(matrix)}.")
    if n_clusters is not None and not 2 <= n_clusters <= _MOST_ASKED:
        raise InputError(f"The number of clusters must be from 2 to {_MOST_ASKED}, not {n_clusters}.")
    generator = np.random.default_rng(seed)
    fitted = _sample(generator, len(matrix), _FITTED_ROWS)
    scored = _sample(generator, len(fitted), _SCORED_ROWS)
    sample = np.ascontiguousarray(matrix[fitted])
    scored_rows = sample[scored]

    models, silhouettes = {}, {}
    for k in sorted({*range(2, min(MOST_TRIED, max(2, len(matrix) // 2)) + 1), n_clusters or 2}):
        with progress.stage(f"Trying {k} segments"):
            model = KMeans(k, n_init=N_STARTS, max_iter=_MOST_STEPS, random_state=seed)
            try:
                models[k] = model.fit(sample)
            except TooFewRowsError:
                if k != (n_clusters or 2):
                    continue
                # The sample may have missed rare rows. If the whole table has too few as well, this says so.
                models[k] = model.fit(matrix)
            silhouettes[k] = float(_widths(scored_rows, model.predict(scored_rows)).mean())
    # Of scores that differ only by rounding, the fewest clusters win.
    chosen = n_clusters or max(silhouettes, key=lambda k: round(silhouettes[k], 6))

    with progress.stage(f"Assigning every row to {chosen} segments"):
        kmeans = _continued(models[chosen].cluster_centers_, prepared)
        if (np.diff(kmeans.cluster_sizes_) > 0).any():
            kmeans = _continued(kmeans.cluster_centers_[np.argsort(-kmeans.cluster_sizes_, kind="stable")], prepared)
        labels = kmeans.labels_[fitted[scored]]
        widths = _widths(scored_rows, labels)
    by_cluster = [float(widths[labels == c].mean()) if c in labels else None for c in range(chosen)]
    borderline = float(np.mean(widths < _BORDERLINE))
    return Segmentation(kmeans, n_clusters is not None, silhouettes, by_cluster, borderline, len(fitted), len(scored))


def _sample(generator: np.random.Generator, n_rows: int, most: int) -> Array:
    return np.arange(n_rows) if n_rows <= most else np.sort(generator.choice(n_rows, most, replace=False))


def _widths(rows: Array, labels: Array) -> Array:
    return silhouette_samples(rows, labels) if np.ptp(labels) else np.zeros(len(labels))


def _continued(centres: Array, prepared: Prepared) -> KMeans:
    return KMeans(len(centres), init=centres, max_iter=_MOST_STEPS).fit(prepared.frame)
