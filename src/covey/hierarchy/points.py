"""Clusters of points in Euclidean space, measured exactly and without a matrix. Gaps are in squared units.

With d the distance between two centres, no gap is less than (d² + both sure spreads) × Ward's factor, where the
factor is 1 for any other linkage. That bound lets a search pass over most clusters.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.compute.jit import inline
from covey.compute.rows import SPAN, Array, Rows, as_rows, squared_distance, whole_spans
from covey.compute.vector import full, load, total
from covey.hierarchy.forest import NONE, Forest, offer, record_fusion
from covey.hierarchy.linkages import CENTRE, COMPLETE, MEAN, SINGLE, WARD, updated, ward_factor


class Points(NamedTuple):
    """A centre is leaves[cluster] + offsets[cluster]. Kept apart, the two lose no digits far from zero."""

    leaves: Array
    rows: Rows  # the leaves again
    offsets: Array
    floors: Array  # no leaf of the cluster is nearer than this to any other leaf
    effort: Array  # the pairs of leaves that each cluster has measured


def as_points(leaves: Array) -> Points:
    return Points(leaves, as_rows(leaves), np.zeros(leaves.shape), np.zeros(len(leaves)), np.zeros(len(leaves)))


@inline
def takes_mean_of_roots(forest: Forest) -> bool:
    return forest.formula == MEAN and len(forest.members) > 0


@inline
def sure_spread(forest: Forest, cluster: int) -> float:
    """d² + both spreads is the leaves' mean squared distance, which is more than the square of their mean distance."""
    return 0.0 if takes_mean_of_roots(forest) else forest.clusters[cluster].spread


@inline
def consider(points: Points, forest: Forest, cluster: int, other: int) -> None:
    own, theirs = forest.clusters[cluster], forest.clusters[other]
    if forest.formula == CENTRE and theirs.changed > own.changed:  # see `merge_closest_first`
        return
    if forest.formula == SINGLE:
        gap = squared_distance(points.rows, cluster, points.leaves, other)
    elif len(forest.members):
        gap = _between_leaves(points, forest, min(cluster, other), max(cluster, other), own.gap)
        points.effort[cluster] += forest.members[cluster].count * forest.members[other].count
    else:
        gap = _between_centres(points, cluster, other) + (own.spread + theirs.spread)
        if forest.formula == WARD:
            gap *= ward_factor(own.weight, theirs.weight)
    offer(forest, cluster, other, gap)


@inline
def join_points(points: Points, forest: Forest, kept: int, absorbed: int, height: float) -> None:
    share = record_fusion(forest, kept, absorbed, height)
    if forest.formula in (COMPLETE, MEAN):
        points.floors[kept] = min(points.floors[kept], points.floors[absorbed])
        own, theirs = forest.clusters[kept], forest.clusters[absorbed]
        own.spread = updated(MEAN, own.spread, theirs.spread, 0.0, share, 0.0, 0.0)
        own.spread += share * (1 - share) * _between_centres(points, kept, absorbed)
    for column in range(points.rows.n_columns):
        points.offsets[kept, column] += share * _difference(points, absorbed, kept, column)


@inline
def _difference(points: Points, cluster: int, other: int, column: int) -> float:
    leaves, offsets = points.leaves, points.offsets
    return (leaves[cluster, column] - leaves[other, column]) + (offsets[cluster, column] - offsets[other, column])


@inline
def _between_centres(points: Points, cluster: int, other: int) -> float:
    leaves, offsets, n_columns = points.leaves, points.offsets, points.rows.n_columns
    spanned, sums = whole_spans(points.rows), full(offsets, 0, SPAN)
    for column in range(0, spanned, SPAN):
        own, theirs = cluster * n_columns + column, other * n_columns + column
        differences = load(leaves, own, SPAN) - load(leaves, theirs, SPAN)
        differences += load(offsets, own, SPAN) - load(offsets, theirs, SPAN)
        sums += differences * differences
    result = total(sums) if spanned else 0.0
    for column in range(spanned, n_columns):
        result += _difference(points, cluster, other, column) ** 2
    return result


@inline
def _between_leaves(points: Points, forest: Forest, cluster: int, other: int, limit: float) -> float:
    """The largest or the mean distance, squared. Past `limit`, anything that is too."""
    members, largest, mean, leaf = forest.members, 0.0, 0.0, cluster
    while leaf != NONE and largest <= limit:
        to_other, partner = 0.0, other
        while partner != NONE:
            squared = squared_distance(points.rows, leaf, points.leaves, partner)
            if forest.formula == COMPLETE:
                largest = max(largest, squared)
            else:
                to_other += members[partner].share * math.sqrt(squared)
            partner = members[partner].next
        mean += members[leaf].share * to_other
        leaf = members[leaf].next
    return largest if forest.formula == COMPLETE else mean * mean
