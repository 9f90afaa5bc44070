"""The choice between the two searches among points. Both are exact, so it affects only the time."""

import numpy as np

from covey.compute.registers import LANES
from covey.compute.rows import Array
from covey.hierarchy.boxes import FAN, Boxes, new_boxes
from covey.hierarchy.forest import Forest, new_forest
from covey.hierarchy.kd_order import kd_order
from covey.hierarchy.linkages import SINGLE, Linkage
from covey.hierarchy.merging import search_afresh
from covey.hierarchy.points import as_points
from covey.hierarchy.screen import Screen, new_screen

_FEW_COLUMNS = 4
_ROWS_PER_BOX = 22 * LANES  # opening a box takes as long as screening that many
_TRIAL_SEARCHES = 32


def plant_in_space(
    values: Array, rows: Array, weights: Array, linkage: Linkage, n_threads: int, *, with_members: bool = False
) -> tuple[Boxes | Screen, Forest]:
    """A forest of the given rows of `values`, and a search in it."""
    n_columns = values.shape[1]
    if n_columns <= _FEW_COLUMNS or len(rows) > _ROWS_PER_BOX * n_columns:
        # Boxes suit any table whose rows lie close to a surface of few dimensions, which only a trial can tell.
        order = kd_order(values, rows, FAN, n_threads)
        forest = new_forest(linkage, order, weights, with_members=with_members)
        boxes = new_boxes(as_points(values.take(order, axis=0)), forest)
        # A spanning tree's later rounds skip whole boxes, and cost the screen as much as the first.
        rows_per_box = _ROWS_PER_BOX / (3 if linkage.formula == SINGLE else 1)
        if n_columns <= _FEW_COLUMNS or _boxes_opened(boxes, forest) * rows_per_box < len(rows):
            return boxes, forest
        del boxes
    # In sorted rows, each would be the nearest so far, and be measured exactly.
    order = np.random.default_rng(0).permutation(rows)
    forest = new_forest(linkage, order, weights, with_members=with_members)
    return new_screen(as_points(values.take(order, axis=0)), forest), forest


def _boxes_opened(boxes: Boxes, forest: Forest) -> float:
    sample = np.arange(0, len(forest.clusters), len(forest.clusters) // _TRIAL_SEARCHES | 1)
    search_afresh(boxes, forest, sample)
    return float(boxes.opened[sample].mean())
