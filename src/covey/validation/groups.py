"""The search for natural groups: cut the rows into pieces, and join the pieces that no valley parts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, product

import numpy as np

from covey import progress
from covey.compute.pool import single_threaded_blas
from covey.compute.rows import Array
from covey.errors import TooFewRowsError
from covey.kmeans import KMeans
from covey.validation.columns import category_numbers
from covey.validation.valleys import Valley, View, along_discriminant, valley_between
from covey.validation.views import Views

SMALLEST_SHARE = 0.025  # fewer rows than this are outliers or a niche
_FEWEST_ROWS = 5
_FAINT, _FURTHER = 0.6, 0.45  # evidence: the least for any valley, and what each faint one must add to the first
_PLAIN = 2
_STARTS, _POLISHES = 3, 8

Numbers = tuple[int, ...]  # of the pieces that have been joined
Test = Callable[[Array, Array], Valley]


def smallest_group(n_rows: int) -> int:
    return max(_FEWEST_ROWS, math.ceil(SMALLEST_SHARE * n_rows))


def natural_groups(matrix: Array, seed: int) -> Array:
    """A group number for each row, or −1 for a stray one. Without natural groups, every row has 0."""
    distinct, copies = np.unique(matrix, axis=0, return_inverse=True)
    if _are_repeated(distinct, len(matrix)):
        return natural_groups(distinct, seed)[copies]
    categories, least = category_numbers(matrix), smallest_group(len(matrix))
    waiting, found = [np.arange(len(matrix))], list[Array]()
    with single_threaded_blas():
        whole = Views(matrix, categories)
        while waiting:
            progress.step(f"{len(waiting) + len(found)} so far")
            rows = waiting.pop()
            views = whole if len(rows) == len(matrix) else Views(matrix[rows], categories)
            parts = _split(views, least, seed) if len(rows) >= 2 * least else []
            waiting += [rows[part] for part in parts]
            found += [] if parts else [rows]
        # A cut between two groups may have gone through a third.
        n_looks = max(1, len(found) // 2)
        test = partial(clearest_valley, matrix, categories, n_looks=n_looks, also=[whole.main])
        groups = _joined(_mended(found, matrix, categories, test, least), np.zeros((len(found),) * 2), test)[0]
    labels = np.full(len(matrix), -1 if len(groups) > 1 else 0)
    for number, rows in enumerate(sorted(groups, key=len, reverse=True)):
        labels[rows] = number
    return labels


def clearest_valley(
    matrix: Array, categories: Array, first: Array, second: Array, n_looks: int = 1, also: Sequence[View] = ()
) -> Valley:
    """Between two sets of rows that differ, in whichever view of them, or `also` of the whole matrix, shows it best.

    More looks find more by chance.
    """
    views = Views(matrix[np.concatenate([first, second])], categories)
    sets = np.arange(len(first)), len(first) + np.arange(len(second))
    looks = [(view, sets) for view in views.between(*sets)] + [(view, (first, second)) for view in also]
    valleys = [valley_between(replace(view, n_choices=view.n_choices * n_looks), *rows) for view, rows in looks]
    return max(valleys, key=lambda valley: valley.clarity)


def _are_repeated(distinct: Array, n_rows: int) -> bool:
    """Whether many rows are copies, and so no evidence, although their values are too fine to agree by chance."""
    if len(distinct) > 0.8 * n_rows:
        return False
    n_values = 1 + np.count_nonzero(np.diff(np.sort(distinct, axis=0), axis=0), axis=0)
    fine = n_values[n_values > 10]
    return len(fine) > 1 and np.log(fine).sum() > math.log(20 * len(distinct))


def _split(views: Views, least: int, seed: int) -> list[Array]:
    """The most groups that any view shows, or none."""
    best: list[Array] = []
    best_merit = (1, math.inf)
    for view, counts in views.for_search():
        for count in (count for count in counts if count == 2 or count * 8 <= len(view.coordinates)):
            try:
                kmeans = KMeans(count, n_init=_STARTS, tol=1e-3, random_state=seed).fit(view.coordinates)
            except TooFewRowsError:
                break
            pieces, distances = _pieces(kmeans)
            parts, evidence = _joined(pieces, distances, partial(valley_between, view))
            parts = [part for part in parts if len(part) >= least]
            if count == 2 == len(pieces) > len(parts):
                parts, evidence = _polished(views.main, pieces[0], pieces[1], least)
            if (merit := (len(parts), evidence)) > best_merit:
                best, best_merit = parts, merit
    return best


def _pieces(kmeans: KMeans) -> tuple[list[Array], Array]:
    """With their distances. One too small to test joins the nearest; left out, it would leave a gap."""
    centres, numbers = kmeans.cluster_centers_, np.flatnonzero(kmeans.cluster_sizes_ >= _FEWEST_ROWS)
    distances = np.square(centres[:, None] - centres[numbers]).sum(axis=2)
    labels = distances.argmin(axis=1)[kmeans.labels_]
    return [np.flatnonzero(labels == place) for place in range(len(numbers))], distances[numbers]


def _polished(view: View, first: Array, second: Array, least: int) -> tuple[list[Array], float]:
    """A split that is nearly right can hide its valley. Move its border to suit all the columns, and look again."""
    for _ in range(_POLISHES):
        rows, positions = np.concatenate([first, second]), along_discriminant(view, first, second)[0]
        is_second = positions > (positions[: len(first)].mean() + positions[len(first) :].mean()) / 2
        is_settled = not is_second[: len(first)].any() and is_second[len(first) :].all()
        first, second = rows[~is_second], rows[is_second]
        if min(len(first), len(second)) < least:
            return [], 0
        if is_settled:
            break
    # With few rows for each direction, polishing can find a valley in anything.
    n_choices = 1 + (12 * view.coordinates.shape[1] / len(rows)) ** 2
    valley = valley_between(replace(view, n_choices=n_choices), first, second)
    return [first, second] if valley.is_clear else [], valley.evidence


def _mended(groups: list[Array], matrix: Array, categories: Array, test: Test, least: int) -> list[Array]:
    """With better borders between the groups that are not plainly apart."""
    for a, b in combinations(range(len(groups)), 2):
        if (before := test(groups[a], groups[b]).evidence) < _PLAIN:
            rows = np.concatenate([groups[a], groups[b]])
            first, second = np.split(np.arange(len(rows)), [len(groups[a])])
            parts = [rows[part] for part in _polished(Views(matrix[rows], categories).main, first, second, least)[0]]
            if parts and test(*parts).evidence > before:
                groups[a], groups[b] = parts
    return groups


def _joined(pieces: list[Array], distances: Array, test: Test) -> tuple[list[Array], float]:
    """Join pieces until a valley parts every pair. Also the evidence for the least clear valley."""
    parts: dict[Numbers, Array] = {(number,): piece for number, piece in enumerate(pieces)}
    evidence: dict[tuple[Numbers, Numbers], float] = {}

    def join_below(least: float, rank: Callable[[tuple[Numbers, Numbers]], float]) -> tuple[list[Array], float]:
        while doubtful := [pair for pair in combinations(parts, 2) if evidence.get(pair, 0) < least]:
            pair = first, second = min(doubtful, key=rank)
            if pair in evidence:
                parts[first + second] = np.concatenate([parts.pop(first), parts.pop(second)])
            else:
                evidence[pair] = test(parts[first], parts[second]).evidence
        return list(parts.values()), min((evidence[pair] for pair in combinations(parts, 2)), default=0)

    lenient = join_below(_FAINT, lambda pair: min(distances[a, b] for a, b in product(*pair)))
    weakest = {
        min((pair for pair in combinations(parts, 2) if part in pair), key=evidence.__getitem__)
        for part in parts
        if len(parts) > 1
    }
    faint = [evidence[pair] for pair in weakest if evidence[pair] < 1]
    strict = join_below(1, lambda pair: evidence.get(pair, -1))
    # Chance leaves a faint valley now and then, but hardly several at once.
    are_several = len(lenient[0]) > len(strict[0]) + 1 and sum(faint) >= 1 + _FURTHER * (len(faint) - 1)
    return lenient if are_several else strict
