"""The bottom-up tree: which search and which order of fusing suit a linkage and a metric."""

import math

import numpy as np

from covey.compute.rows import Array
from covey.compute.waiting import interruptible
from covey.errors import InputError
from covey.hierarchy.boxes import Boxes
from covey.hierarchy.duplicates import stand_ins
from covey.hierarchy.forest import Forest, new_forest
from covey.hierarchy.line_cache import line_work, new_line_cache, require_room_for_lines
from covey.hierarchy.linkages import CENTRE, MEAN, SINGLE, WARD, Linkage
from covey.hierarchy.links import Links, in_textbook_order, linkage_matrix, spanning_order
from covey.hierarchy.merging import merge_along_chain, merge_closest_first, merge_reducible, merge_round, search_all
from covey.hierarchy.metrics import Leaves
from covey.hierarchy.pairs import EUCLIDEAN, HALF_SQUARED, LIKE_EUCLIDEAN, SQUARED
from covey.hierarchy.screen import Screen
from covey.hierarchy.spaces import plant_in_space
from covey.hierarchy.spanning import span_in_rounds, span_leaf_by_leaf

_SMALL = 1000  # leaves, up to which it is quickest to measure every pair
_LIGHTEST = 1e-15  # beside the heaviest row; less would be lost in a sum
_QUICK_COLUMNS = 16


@interruptible(lambda leaves: leaves.values.size > 5_000_000)
def agglomerate(leaves: Leaves, linkage: Linkage, weights: Array | None, n_threads: int) -> Array:
    """The linkage matrix. Rows without weight, and then copies of a row, join at height 0 before all else."""
    weights, height_unit = (np.ones(leaves.count), 1.0) if weights is None else _below_one(weights)
    firsts = stand_ins(leaves, weights, n_threads)
    stands = firsts == np.arange(leaves.count)
    rows, others = np.flatnonzero(stands), np.flatnonzero(~stands)
    others = others[np.lexsort((firsts[others], weights[others] > 0))]
    parts = [Links(firsts[others], others, np.zeros(len(others)))]
    if len(rows) > 1:
        build = _span if linkage.formula == SINGLE else _fuse
        parts.append(build(leaves, linkage, rows, np.bincount(firsts, weights, leaves.count), n_threads))
    matrix = linkage_matrix(Links(*map(np.concatenate, zip(*parts, strict=True))))
    if linkage.formula == WARD:
        matrix[:, 2] *= height_unit
    return matrix


def _below_one(weights: Array) -> tuple[Array, float]:
    """The weights over a power of four, so that nothing overflows and nothing is rounded; and its root."""
    if weights[weights > 0].min() < _LIGHTEST * weights.max():
        raise InputError(f"Some weights are less than {_LIGHTEST} of the largest; set them to 0.")
    exponent = -(-math.frexp(weights.max())[1] // 2)
    return np.ldexp(weights, -2 * exponent), math.ldexp(1, exponent)


def _span(leaves: Leaves, linkage: Linkage, rows: Array, weights: Array, n_threads: int) -> Links:
    if leaves.kind in LIKE_EUCLIDEAN and len(rows) > _SMALL:
        links = span_in_rounds(*plant_in_space(leaves.values, rows, weights, linkage, n_threads), n_threads)
        _to_own_units(leaves, links.heights)
    else:
        links = span_leaf_by_leaf(leaves.paired_with(rows))
    return spanning_order(links, leaves.count)


def _fuse(leaves: Leaves, linkage: Linkage, rows: Array, weights: Array, n_threads: int) -> Links:
    # The mean of squared distances follows from the centres and the spreads.
    is_mean_square = linkage.formula == MEAN and leaves.kind in (SQUARED, HALF_SQUARED)
    if is_mean_square or (linkage.needs_centres and not leaves.are_given):
        space, forest = plant_in_space(leaves.values, rows, weights, linkage, n_threads)
        (merge_closest_first if linkage.formula == CENTRE else merge_reducible)(space, forest, n_threads)
        _to_own_units(leaves, forest.fusions["height"])
    else:
        forest = _fuse_by_lines(leaves, linkage, rows, weights, n_threads)
    fusions, first_rows = forest.fusions, forest.clusters["row"]
    links = Links(first_rows[fusions["kept"]], first_rows[fusions["absorbed"]], fusions["height"].copy())
    return links if linkage.formula == CENTRE else in_textbook_order(links, leaves.count)


def _fuse_by_lines(leaves: Leaves, linkage: Linkage, rows: Array, weights: Array, n_threads: int) -> Forest:
    require_room_for_lines(linkage, len(rows))
    if leaves.kind in LIKE_EUCLIDEAN and len(rows) > _SMALL:
        space, forest = plant_in_space(leaves.values, rows, weights, linkage, n_threads, with_members=True)
        _first_rounds(space, forest, n_threads)
        del space
        _to_own_units(leaves, forest.fusions["height"][: forest.made[0]])
    else:
        forest = new_forest(linkage, rows, weights, with_members=True)
    # A line that is quick to make is made when needed, and then few are held at once.
    are_quick = forest.made[0] < len(rows) / 16 and (leaves.are_given or leaves.values.shape[1] <= _QUICK_COLUMNS)
    cache = new_line_cache(
        leaves, forest, fill_with_threads=0 if are_quick and linkage.formula != CENTRE else n_threads
    )
    if linkage.formula == CENTRE:
        merge_closest_first(cache, forest, 1)
    else:
        merge_along_chain(cache, forest, 1)
    if linkage.needs_centres:
        np.sqrt(np.maximum(forest.fusions["height"], 0), out=forest.fusions["height"])
    return forest


def _first_rounds(space: Boxes | Screen, forest: Forest, n_threads: int) -> None:
    """While clusters are small, their centres rule out most pairs. Go on while that costs less than lines would."""
    clusters, n_columns = np.arange(len(forest.clusters)), space.points.rows.n_columns
    # Each round is expected to go as the last did, and the first to fuse a sixteenth.
    n_fused, n_pairs = len(clusters) // 16, 0.0
    while (before := len(clusters)) > _SMALL:
        cost = before * space.search_work(forest) / 2 + n_pairs * (300 + 8 * n_columns)
        if cost > n_fused * line_work(len(forest.clusters), before, n_columns):
            return
        if not forest.made[0]:
            search_all(space, forest, clusters, n_threads)
            space.points.floors[:] = forest.clusters["gap"]
        space.points.effort[:] = 0
        clusters = merge_round(space, forest, clusters, n_threads)
        n_fused, n_pairs = before - len(clusters), space.points.effort.sum()


def _to_own_units(leaves: Leaves, squared: Array) -> None:
    if leaves.kind == EUCLIDEAN:
        np.sqrt(squared, out=squared)
    elif leaves.kind == HALF_SQUARED:
        squared /= 2
