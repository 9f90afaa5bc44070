"""From prepared rows to a verdict, a number of segments and their borders."""

from dataclasses import dataclass, replace

import numpy as np

from covey import progress
from covey.blocks import MemoryBlocks
from covey.compute.rows import Array
from covey.decomposition import PCA
from covey.findings.borders import Borders, Members, along
from covey.findings.dimensions import Dimensions
from covey.findings.encoding import Encoding, general_encoding, group_encoding
from covey.findings.methods import MOST_STEPS, TreeCutter, clusterer_for, continuing
from covey.findings.samples import Samples
from covey.findings.settings import Settings
from covey.findings.stand_ins import known_means
from covey.kmeans import KMeans
from covey.kmeans.assignment import nearest_centres
from covey.kmeans.lloyd import too_few_rows
from covey.tables.preparation import Preparation
from covey.validation.bootstrap import best_jaccard
from covey.validation.choice import ChoiceOfK, counts_to_try, weigh_counts
from covey.validation.clusterers import Clusterer, partitions, quick_kmeans
from covey.validation.groups import natural_groups
from covey.validation.inputs import count_distinct
from covey.validation.sampling import sample_rows

N_STARTS = 20
MOST_TRIED = 8
TREE_ROWS = 10_000
_THE_SAME, _ROUGHLY_THE_SAME = 0.95, 0.85  # Jaccard indices of a segment with a natural group
_MOST_PARTS, _ROWS_PER_PART = 8, 10


@dataclass(frozen=True)
class Segmentation:
    choice: ChoiceOfK
    groups: Array  # the natural group of each searched row, or −1
    encoding: Encoding
    borders: Borders
    clusterer: Clusterer  # how the segments would be found again in other rows

    def usual_centres(self, searched: Array) -> Array:
        """For each part, the mean of the natural group that it belongs to, or else of the whole table.

        Measured from the mean of a mere slice, the ordinary rows at its open end would seem unusual.
        """
        borders, n_groups = self.borders, self.choice.n_clusters
        if borders.n_segments <= n_groups:
            return borders.means
        means = known_means(searched, self.groups, np.zeros((n_groups, searched.shape[1])))
        return means[nearest_centres(MemoryBlocks(borders.centres), along(means, borders.axes))]


def segment(
    samples: Samples,
    preparation: Preparation,
    dimensions: Dimensions,
    settings: Settings,
    generator: np.random.Generator,
) -> Segmentation:
    rows, clusterer, asked = samples.capped, clusterer_for(settings.method, settings.seed), settings.n_clusters
    if (n_distinct := count_distinct(rows, asked or 2)) < (asked or 2):
        raise too_few_rows(asked or 2, n_distinct)
    with progress.stage("Looking for natural groups"):
        # Questions that were skipped together would pass for a group.
        is_evidence = preparation.is_number | preparation.is_level
        is_evidence &= ~samples.redundancy.features(preparation, with_computed=True)
        groups = natural_groups(samples.uncapped[:, is_evidence], settings.seed)
    n_groups = int(groups.max()) + 1

    encoding = general_encoding(settings.encoding, dimensions, preparation)
    if settings.encoding == "auto" and n_groups > 1:
        found = partitions(clusterer, along(rows, encoding.axes), [n_groups]).get(n_groups)
        if not _follows(found, groups, _THE_SAME):
            encoding = group_encoding(rows, groups, keep_rest=(asked or 0) > n_groups)
    needed = asked or n_groups
    if settings.encoding == "auto" and count_distinct(along(rows, encoding.axes), needed) < needed:
        encoding = Encoding("indicators", "numeric signal", None)
    points = along(rows, encoding.axes)
    with progress.stage("Comparing numbers of segments"):
        counts = sorted({*counts_to_try(len(rows), MOST_TRIED, n_groups), asked or max(n_groups, 2)})
        # Always by k-means, so that the verdict does not depend on the method.
        choice = weigh_counts(
            _compact(points),
            quick_kmeans(settings.seed),
            counts,
            n_groups,
            generator,
            is_structured=dimensions.are_related,
        )

    count = asked or choice.n_segments
    with progress.stage(f"Forming {count} segments"):
        segments, is_by_parts = np.arange(count), False
        if isinstance(clusterer, TreeCutter):
            parts = clusterer(points, count)
        elif count == n_groups:
            clusterer = continuing(known_means(points, groups, np.zeros((count, points.shape[1]))), segments)
            parts = clusterer(points, count)
            if is_by_parts := not _follows(parts, groups, _ROUGHLY_THE_SAME):
                parts, segments = _parts_of(points, groups, settings.seed)
        else:
            clusterer = KMeans(count, n_init=N_STARTS, max_iter=MOST_STEPS, random_state=settings.seed)
            parts = clusterer.fit_predict(points)
            clusterer.set_params(n_init=N_STARTS // 4)
        borders = _borders(rows, parts, np.zeros((len(segments), rows.shape[1])), segments, encoding.axes)
        if is_by_parts:
            clusterer = continuing(borders.centres, segments)
        else:
            borders = _carried_on(borders, preparation.capped(samples.fitted), clusterer, generator)
    return Segmentation(choice, groups, encoding, borders, clusterer)


def _compact(points: Array) -> Array:
    """The same distances in no more directions than there are rows."""
    if points.shape[1] <= len(points):
        return points
    pca = PCA().fit(points)
    return along(points - pca.mean_, pca.components_.T)


def _follows(labels: Array | None, groups: Array, least: float) -> bool:
    is_in, numbers = groups >= 0, np.arange(groups.max() + 1)
    return labels is not None and bool(best_jaccard(groups[is_in], labels[is_in], numbers).min() >= least)


def _parts_of(points: Array, groups: Array, seed: int) -> tuple[Array, Array]:
    """One centre each cannot mark out groups that differ much in shape, so each gets several."""
    parts, segments = np.full(len(points), -1), list[int]()
    for number in range(groups.max() + 1):
        own = points[groups == number]
        count = max(1, count_distinct(own, _MOST_PARTS * _ROWS_PER_PART) // _ROWS_PER_PART)
        parts[groups == number] = len(segments) + KMeans(count, n_init=3, random_state=seed).fit_predict(own)
        segments += [number] * count
    return parts, np.array(segments)


def _borders(rows: Array, parts: Array, fallback: Array, segments: Array, axes: Array | None) -> Borders:
    means = known_means(rows, parts, fallback)
    variances = known_means(np.square(rows - means[parts]), np.minimum(parts, 0), np.zeros((1, rows.shape[1])))[0]
    return Borders(means, segments, variances, axes)


def _carried_on(borders: Borders, rows: Array, clusterer: Clusterer, generator: np.random.Generator) -> Borders:
    """From the searched rows with their stand-ins to more rows, with their gaps."""
    count, segments, axes = borders.n_segments, borders.segments, borders.axes
    if isinstance(clusterer, TreeCutter):
        rows = rows[sample_rows(rows.shape, TREE_ROWS, generator, rows.size)]
        filled = borders.place(rows).filled
        points = along(filled, axes)
        parts = clusterer(points, count)
        borders = _borders(rows, parts, known_means(filled, parts, borders.means), segments, axes)
        return replace(borders, members=Members(points, parts))
    # Gaps take their segment's mean, which then moves a little.
    for _ in range(3 if np.isnan(rows).any() else 1):
        parts = continuing(borders.centres, segments)(along(borders.place(rows).filled, axes), count)
        borders = _borders(rows, parts, borders.means, segments, axes)
    return borders
