"""A search of all centres at the pace of a float32 matrix product. What it cannot rule out is measured exactly."""

import math
from typing import NamedTuple, Self

import numpy as np

from covey.compute.jit import inline, kernel
from covey.compute.lanes import first_lane, lanes_at_most, lanes_unlike
from covey.compute.memory import NO_MEMORY, aligned
from covey.compute.registers import LANES, add_outer, panel_width, zero_panel
from covey.compute.rows import Array
from covey.compute.tile import typical_row, unit_scale
from covey.compute.vector import Lanes, full, load, store, where_less
from covey.hierarchy.forest import Forest
from covey.hierarchy.linkages import WARD
from covey.hierarchy.points import Points, consider, join_points

_PANEL = panel_width(4)
BATCH = 8 * _PANEL  # clusters that meet a tile while it is in the fastest cache
# A tile has a line for each column, and then these two. A searching cluster's line ends in two numbers as well.
_NORM, _LIGHTNESS = 0, 1
_ROOM, _ROOM_PER_LIGHTNESS = 0, 1
_FAINTEST = 1e-24  # covers underflow, and times a squared offset, the rounding of a centre in float64
_FARTHEST = 1e15  # beyond it coordinates are cut off, which makes no distance longer

_PLACE = np.dtype([("cluster", np.intp), ("of_cluster", np.intp), ("norm", np.float64)])


class Screen(NamedTuple):
    """The centres that are left fill the first places of `tiles`, as (centre − origin) × scale.

    Cluster c passes the search of q if  norm(c) − 2 c·q ≤ room(q) + room per lightness(q) × lightness(c).
    That is the bound of `points`, with each term moved by as much as rounding could have moved it the other way.
    """

    points: Points
    origin: Array
    scale: float
    rounding: float
    lightest: float  # lightness is this over the weight
    tiles: Array
    groups: Array  # by place
    places: Array
    searchers: Array = NO_MEMORY  # working memory: −2 × their centres, and their rooms
    products: Array = NO_MEMORY  # working memory: one panel

    def search(self, forest: Forest, clusters: Array) -> None:
        for first in range(0, len(clusters), BATCH):
            batch = clusters[first : first + BATCH]
            _enter(self, forest, batch)
            for place in range(0, len(forest.clusters) - forest.made[0], LANES):
                if len(batch) == 1:  # a panel divided down to one line
                    _screen(self, forest, batch, 0, place, zero_panel(self.tiles, _PANEL))
                else:
                    for index in range(0, len(batch), _PANEL):
                        _screen(self, forest, batch, index, place, zero_panel(self.tiles, 1))

    def join(self, forest: Forest, kept: int, absorbed: int, height: float) -> None:
        join_points(self.points, forest, kept, absorbed, height)
        last = len(forest.clusters) - forest.made[0]
        _write(self, forest, self.places[last].cluster, self.places[absorbed].of_cluster)
        _write(self, forest, kept, self.places[kept].of_cluster)
        self.tiles[_start(self, last) + (len(self.origin) + _NORM) * LANES] = np.nan

    def for_thread(self) -> Self:
        searchers = np.zeros((BATCH, len(self.origin) + 2), np.float32)
        return self._replace(searchers=searchers, products=aligned(_PANEL * LANES, np.float32))

    def search_work(self, forest: Forest) -> float:
        return forest.n_left * (len(self.origin) + 6) + 30_000

    def regroup(self, forest: Forest) -> None:
        """Take in new groups, before any fusion."""
        self.groups[: len(forest.clusters)] = forest.clusters["group"]


def new_screen(points: Points, forest: Forest) -> Screen:
    n_leaves, n_columns = points.leaves.shape
    n_places, origin = -(-n_leaves // LANES) * LANES, typical_row(points.leaves)
    usual = np.sort(np.abs(points.leaves[:63] - origin).max(axis=1))[min(n_leaves, 63) // 2]
    rounding = math.expm1((n_columns + 8) * float(np.finfo(np.float32).eps) / 2)
    tiles = aligned(n_places * (n_columns + 2), np.float32)
    tiles[-LANES * (n_columns + 2) :] = np.nan  # an empty place never passes
    lightest = float(forest.clusters["weight"].min())
    places = np.zeros(n_places), np.empty(n_leaves, _PLACE)
    screen = Screen(points, origin, unit_scale(usual), rounding, lightest, tiles, *places).for_thread()
    _write_all(screen, forest)
    return screen


@inline
def _start(screen: Screen, place: int) -> int:
    return (place - place % LANES) * (len(screen.origin) + 2) + place % LANES


@inline
def _write(screen: Screen, forest: Forest, cluster: int, place: int) -> None:
    own, start, n_columns = forest.clusters[cluster], _start(screen, place), len(screen.origin)
    leaf, offset = screen.points.leaves[cluster], screen.points.offsets[cluster]
    norm, doubt = min(own.spread * screen.scale * screen.scale, _FARTHEST**2), 0.0
    for column in range(n_columns):
        coordinate = (leaf[column] - screen.origin[column] + offset[column]) * screen.scale
        coordinate = max(-_FARTHEST, min(coordinate, _FARTHEST))
        screen.tiles[np.uintp(start + column * LANES)] = coordinate
        norm += coordinate * coordinate
        doubt += 1 + (offset[column] * screen.scale) ** 2
    norm = norm * (1 - screen.rounding) - _FAINTEST * doubt
    screen.tiles[start + (n_columns + _NORM) * LANES] = norm
    screen.tiles[start + (n_columns + _LIGHTNESS) * LANES] = max(screen.lightest / own.weight, 1e-30)
    screen.groups[place], screen.places[place].cluster = own.group, cluster
    screen.places[cluster].of_cluster, screen.places[cluster].norm = place, norm


@kernel
def _write_all(screen: Screen, forest: Forest) -> None:
    for cluster in range(len(forest.clusters)):
        _write(screen, forest, cluster, cluster)


@inline
def _enter(screen: Screen, forest: Forest, batch: Array) -> None:
    n_columns = len(screen.origin)
    for index in range(len(batch)):
        start, line = _start(screen, screen.places[batch[index]].of_cluster), screen.searchers[index]
        for column in range(n_columns):
            line[column] = -2 * screen.tiles[np.uintp(start + column * LANES)]
        _set_room(screen, forest, batch[index], index)
    for index in range(len(batch), -(-len(batch) // _PANEL) * _PANEL):
        screen.searchers[index, n_columns + _ROOM] = np.nan


@inline
def _set_room(screen: Screen, forest: Forest, cluster: int, index: int) -> None:
    own, rooms = forest.clusters[cluster], screen.searchers[index, len(screen.origin) :]
    room, per_lightness = own.gap * screen.scale * screen.scale * (1 + screen.rounding), 0.0
    if forest.formula == WARD:
        room, per_lightness = room / (2 * own.weight), room / (2 * screen.lightest)
    rooms[_ROOM], rooms[_ROOM_PER_LIGHTNESS] = room - screen.places[cluster].norm, per_lightness


@inline
def _excess(screen: Screen, index: int, products: Lanes, lightness: Lanes) -> Lanes:
    """Not above 0 in the lanes that pass."""
    rooms = screen.searchers[np.uintp(index), len(screen.origin) :]
    return products - (lightness * rooms[_ROOM_PER_LIGHTNESS] + rooms[_ROOM])


@inline
def _screen(screen: Screen, forest: Forest, batch: Array, first: int, place: int, panel: Lanes) -> None:
    """A panel of the batch, from `first` on, against the tile at `place`."""
    tiles, n_columns = screen.tiles, len(screen.origin)
    start, width = place * (n_columns + 2), n_columns + 2
    for column in range(n_columns):
        values = load(tiles, start + column * LANES, LANES)
        panel = add_outer(panel, values, screen.searchers, first * width + column, width)
    norms = load(tiles, start + (n_columns + _NORM) * LANES, LANES)
    lightness = load(tiles, start + (n_columns + _LIGHTNESS) * LANES, LANES)
    least = full(tiles, np.inf, LANES)
    for j in range(len(panel)):
        excess = _excess(screen, first + j, panel[j] + norms, lightness)
        least = where_less(excess, least, excess, least)
    if lanes_at_most(least, 0):
        for j in range(len(panel)):
            store(screen.products, j * LANES, panel[j] + norms)
        _measure_passed(screen, forest, batch[first : first + len(panel)], first, place, lightness)


@inline
def _measure_passed(screen: Screen, forest: Forest, clusters: Array, first: int, place: int, lightness: Lanes) -> None:
    for j in range(len(clusters)):
        cluster, products = clusters[j], load(screen.products, j * LANES, LANES)
        passed = lanes_at_most(_excess(screen, first + j, products, lightness), 0)
        if passed:
            own = forest.clusters[cluster]
            passed &= lanes_unlike(load(screen.groups, place, LANES), own.group)
            while passed:
                before = own.gap
                consider(screen.points, forest, cluster, screen.places[place + first_lane(passed)].cluster)
                passed &= passed - 1
                if own.gap < before:
                    _set_room(screen, forest, cluster, first + j)
                    passed &= lanes_at_most(_excess(screen, first + j, products, lightness), 0)
