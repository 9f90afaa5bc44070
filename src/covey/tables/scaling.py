"""A column's centre and spread, such that a few wild values cannot set them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

CAP = 4  # standard deviations
_TAIL = 0.025  # the share at each end that is not the bulk

Floats = NDArray[np.floating[Any]]


def without_tails(ordered: Floats) -> Floats:
    """Sorted columns whose outer values are drawn in to the edges of the bulk."""
    count = max(int(_TAIL * len(ordered)), int(len(ordered) >= 10))
    return ordered.clip(ordered[count], ordered[-1 - count])


def bulk_centre_and_spread(ordered: Floats) -> tuple[Floats, Floats]:
    """Of sorted columns. They are close to the mean and standard deviation unless there are wild values."""
    bulk = without_tails(ordered)
    centre, spread = bulk.mean(axis=0), bulk.std(axis=0)
    # Put back the spread that the tails bring once they are capped.
    spread = np.maximum(spread, ordered.clip(centre - CAP * spread, centre + CAP * spread).std(axis=0))
    # In a sparse column the tails are all that there is.
    sparse = np.where(ordered[0] == ordered[-1], 0, ordered.std(axis=0))
    return centre, np.where(bulk[0] == bulk[-1], sparse, spread)
