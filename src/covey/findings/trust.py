"""How far the segments can be relied on."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from covey.compute.rows import Array
from covey.findings.borders import along
from covey.findings.methods import TreeCutter, continuing
from covey.findings.placement import Placement
from covey.findings.samples import Samples
from covey.findings.segmentation import Segmentation
from covey.findings.settings import Settings
from covey.hierarchy import Tree
from covey.kmeans import KMeans
from covey.validation import Stability, silhouette_samples
from covey.validation.bootstrap import DOUBTFUL, STABLE, best_jaccard, bootstrap
from covey.validation.clusterers import Clusterer, partitions
from covey.validation.columns import category_numbers
from covey.validation.groups import clearest_valley
from covey.validation.sampling import SCORED_ROWS, sample_rows

BORDERLINE = 0.1  # a margin below this: the next centre is at most a ninth farther than the row's own
FEW_ROWS = 10
_N_RESAMPLES = 50
_A_GROUP = 0.8  # the Jaccard index with a natural group


@dataclass(frozen=True)
class Closest:
    """The two neighbouring segments that are least apart."""

    positions: Array  # of their rows, along the line between them
    labels: Array


@dataclass(frozen=True)
class Trust:
    labels: Array  # of the rows that were scored
    widths: Array  # their silhouettes
    stability: Stability
    jaccard: list[float | None]  # by segment; None for one that has no scored row
    silhouettes: list[float | None]
    borderline: Array  # the share of all its rows
    is_group: Array
    words: list[str]
    other_method: str
    agreement: float | None  # the share of the rows that it puts in the same segments
    adjusted_rand: float | None
    moved_by_unusual: float | None  # the share of the other rows that change segment without the unusual ones
    tree: Tree
    tree_depth: int | None  # the number of branches in its cut
    closest: Closest | None


def assess(
    samples: Samples,
    segmentation: Segmentation,
    means: Array,
    placed: Placement,
    settings: Settings,
    generator: np.random.Generator,
) -> Trust:
    count, searched_labels = segmentation.borders.n_segments, placed.labels[samples.searched_rows]
    scored = sample_rows(samples.capped.shape, SCORED_ROWS, generator, samples.capped.size)
    points, labels = along(samples.capped[scored], segmentation.encoding.axes), searched_labels[scored]
    widths = silhouette_samples(points, labels) if np.ptp(labels) else np.zeros(len(labels))
    (stability,) = bootstrap(points, segmentation.clusterer, {count: labels}, _N_RESAMPLES, generator)
    by_number = dict(zip(stability.clusters.tolist(), stability.jaccard.tolist(), strict=True))
    jaccard, sizes = [by_number.get(number) for number in range(count)], np.bincount(placed.labels, minlength=count)
    is_group = best_jaccard(searched_labels, segmentation.groups, np.arange(count)) >= _A_GROUP
    is_group &= segmentation.choice.has_groups

    is_kmeans = settings.method == "kmeans"
    cutter = TreeCutter("ward" if is_kmeans else settings.method)
    cut = _again(cutter, points, count)
    others = cut if is_kmeans else _again(KMeans(n_init=10, random_state=settings.seed), points, count)
    is_usual = ~placed.fits_nothing[samples.searched_rows[scored]]
    return Trust(
        labels=labels,
        widths=widths,
        stability=stability,
        jaccard=jaccard,
        silhouettes=[
            float(widths[labels == number].mean()) if number in by_number else None for number in range(count)
        ],
        borderline=np.bincount(placed.labels, placed.margins < BORDERLINE, count) / np.maximum(sizes, 1),
        is_group=is_group,
        words=[_word(segmentation, *facts) for facts in zip(jaccard, is_group, sizes.tolist(), strict=True)],
        other_method="Ward's linkage" if is_kmeans else "k-means",
        agreement=None if others is None else _agreement(labels, others),
        adjusted_rand=None if others is None else float(adjusted_rand_score(labels, others)),
        moved_by_unusual=None if is_usual.all() else _moved(points, is_usual, segmentation, is_kmeans),
        tree=cutter.tree(points),
        tree_depth=None if cut is None else cutter.depth(points, count),
        closest=_closest(samples.uncapped, searched_labels, along(means, segmentation.encoding.axes), generator),
    )


def _word(segmentation: Segmentation, jaccard: float | None, is_group: bool, size: int) -> str:
    if segmentation.choice.verdict == "none":
        return "arbitrary"
    if jaccard is None or size < FEW_ROWS:
        return "too small to judge"
    if jaccard >= STABLE:
        return "distinct group" if is_group else "stable slice"
    return "uncertain" if jaccard >= DOUBTFUL else "unreliable"


def _again(clusterer: Clusterer, points: Array, count: int) -> Array | None:
    return partitions(clusterer, points, [count]).get(count) if len(points) >= count else None


def _agreement(labels: Array, others: Array) -> float:
    both = contingency_matrix(labels, others)
    return float(both[linear_sum_assignment(both, maximize=True)].sum() / len(labels))


def _moved(points: Array, is_usual: Array, segmentation: Segmentation, is_kmeans: bool) -> float | None:
    """K-means goes on from the centres, so that the luck of its starts is not blamed on the unusual rows."""
    count = segmentation.borders.n_segments
    clusterer = (
        continuing(segmentation.borders.centres, segmentation.borders.segments) if is_kmeans else segmentation.clusterer
    )
    before, after = _again(clusterer, points, count), _again(clusterer, points[is_usual], count)
    return None if before is None or after is None else 1 - _agreement(before[is_usual], after)


def _closest(rows: Array, labels: Array, centres: Array, generator: np.random.Generator) -> Closest | None:
    numbers = np.flatnonzero(np.bincount(labels) >= 3)
    if len(numbers) < 2:
        return None
    distances = np.array([np.square(centres[numbers] - centre).sum(axis=1) for centre in centres[numbers]])
    np.fill_diagonal(distances, np.inf)
    pairs = sorted({(min(pair), max(pair)) for pair in zip(numbers, numbers[distances.argmin(axis=1)], strict=True)})
    categories, members = category_numbers(rows), {number: np.flatnonzero(labels == number) for number in numbers}
    valleys = {(a, b): clearest_valley(rows, categories, members[a], members[b]) for a, b in pairs}
    first, second = min(valleys, key=lambda pair: valleys[pair].clarity)
    valley = valleys[first, second]
    # As in the test, the steps between whole numbers or levels are not to look like gaps.
    positions = valley.positions + valley.blur * generator.standard_normal(len(valley.positions))
    return Closest(positions, np.repeat([first, second], [len(members[first]), len(members[second])]))
