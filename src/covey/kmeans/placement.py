"""Where the centres of a run are, and how far they have moved since the rows last met them."""

import math
from typing import NamedTuple

import numpy as np

from covey.blocks import Blocks
from covey.blocks.sphere import unit_slack
from covey.compute.jit import inline, kernel
from covey.compute.rows import Array
from covey.compute.targets import Targets
from covey.kmeans.totals import Totals, place_mean


class Centres(NamedTuple):
    targets: Targets
    moves: Array
    destination: Array  # working memory
    is_single: bool  # the centres of a float32 table are rounded to it
    slack: float  # how far from 1 the length of a centre may be; infinite off the sphere


def new_centres(blocks: Blocks, targets: Targets) -> Centres:
    slack = unit_slack(blocks.dtype) if blocks.on_sphere else math.inf
    return Centres(
        targets, np.zeros(len(targets.points)), np.empty(blocks.n_columns), blocks.dtype == np.float32, slack
    )


@kernel
def move_to_means(centres: Centres, totals: Totals) -> float:
    """Of the clusters whose rows have changed. Returns the sum of the squared moves."""
    shift = 0.0
    for cluster in range(len(centres.moves)):
        if totals.changed[cluster]:
            totals.changed[cluster] = False
            place_mean(totals, cluster, centres.destination)
            shift += _move(centres, cluster)
    return shift


@kernel
def move_to(centres: Centres, clusters: Array, points: Array) -> float:
    """Returns the sum of the squared moves."""
    shift = 0.0
    for index in range(len(clusters)):
        for column in range(points.shape[1]):
            centres.destination[column] = points[index, column]
        shift += _move(centres, clusters[index])
    return shift


@inline
def _move(centres: Centres, cluster: int) -> float:
    destination, point, length = centres.destination, centres.targets.points[cluster], 1.0
    if centres.slack < 1:
        squares = 0.0
        for value in destination:
            squares += value * value
        if not squares:  # rows that cancel out are as near to one direction as to any other
            return 0.0
        length = math.sqrt(squares)
    factor, squared = 1 / length if abs(length - 1) > centres.slack else 1.0, 0.0
    for column in range(len(point)):
        value = destination[column] * factor
        value = np.float64(np.float32(value)) if centres.is_single else value
        squared += (value - point[column]) ** 2
        point[column] = value
    centres.moves[cluster] += math.sqrt(squared)
    return squared
