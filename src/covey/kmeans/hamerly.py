"""One bound for each row: its lead over the runner-up, after Hamerly. A row is skipped while the lead must last."""

from typing import NamedTuple

import numpy as np

from covey.compute.jit import kernel
from covey.compute.nearest import DISTANCE_ROUNDING, find_nearest
from covey.compute.rows import Array, Rows
from covey.compute.targets import Targets
from covey.compute.tile import Tile
from covey.kmeans.totals import Moved

_BATCH = 1024  # rows searched at a time


class Leads(NamedTuple):
    """Hamerly's two bounds, folded into one number per row that is not rewritten while the row is skipped.

    `drift[c]` adds up how much the moves of the centres can have cut the lead of centre c, for any row.
    A row keeps its label until the drift of its cluster reaches the row's `expiry`.
    """

    labels: Array
    expiry: Array
    drift: Array  # one entry per cluster, and a last one for rows that have no cluster yet


class Batch(NamedTuple):
    """Working memory."""

    rows: Array
    labels: Array
    margins: Array


def new_batch() -> Batch:
    return Batch(np.empty(_BATCH, np.intp), np.empty(_BATCH, np.int32), np.empty(_BATCH))


@kernel
def add_drift(drift: Array, moves: Array) -> None:
    """Take up the `moves`, and set them to 0."""
    longest = runner_up = 0.0
    for move in moves:
        longest, runner_up = max(longest, move), max(runner_up, min(longest, move))
    for cluster in range(len(moves)):
        # A row's own centre may have moved straight away from it, and any other straight towards it.
        others = runner_up if moves[cluster] == longest else longest
        drift[cluster] = (drift[cluster] + moves[cluster] + others) * (1 + DISTANCE_ROUNDING)
        moves[cluster] = 0


@kernel
def reassign(rows: Rows, targets: Targets, tile: Tile, batch: Batch, leads: Leads, moved: Moved) -> int:
    """Give each row its nearest centre, list those that moved, and count them."""
    labels, expiry, drift = leads
    scanned = n_moved = 0
    while scanned < len(labels):
        count = 0
        while scanned < len(labels) and count < _BATCH:
            # No branch: which rows have expired is too irregular to predict.
            at = np.uintp(scanned)
            batch.rows[np.uintp(count)] = scanned
            count += not expiry[at] > drift[np.uintp(labels[at])]
            scanned += 1
        find_nearest(rows, batch.rows[:count], targets, tile, batch.labels, batch.margins)
        for index in range(count):
            at, label = np.uintp(batch.rows[index]), batch.labels[index]
            expiry[at] = drift[np.uintp(label)] + batch.margins[index]
            moved.rows[np.uintp(n_moved)], moved.sources[np.uintp(n_moved)] = at, labels[at]
            n_moved += label != labels[at]
            labels[at] = label
    return n_moved
