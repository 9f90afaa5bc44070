"""Every step of Lloyd's algorithm on a small table, so that a student can check work done by hand."""

from collections.abc import Iterator, Sequence

import numpy as np

from covey.blocks import MemoryBlocks
from covey.compute.rows import Array
from covey.kmeans.assignment import centre_distances
from covey.kmeans.lloyd import trace
from covey.summary import LabelledTable
from covey.text import counted, format_number, listed, printable


def lloyd_steps(
    blocks: MemoryBlocks, start: Array, labels: Array | None, max_steps: int, rows: Sequence[str]
) -> Iterator[str]:
    """The centres at each step, and each row's distances to them. `labels` are those that gave the `start`, if any."""
    assert blocks.names is not None
    numbers = [str(number) for number in range(len(start))]
    for step, done in enumerate(trace(blocks, start, max_steps), 1):
        if step > 1:
            for row in np.flatnonzero(done.before != labels).tolist():
                taken = f"row {rows[row]}, the farthest from its centre"
                yield printable(f"Cluster {done.before[row]} is empty, so it takes {taken}.") + "\n"
            labels = done.before
        distances = centre_distances(blocks, done.centres)
        source = "the start" if labels is None else "the means of the clusters"
        yield f"{LabelledTable(f'Step {step}: centres from {source}', numbers, blocks.names, done.centres)!r}\n"
        columns = [*(f"to {number}" for number in numbers), "cluster"]
        cells = np.column_stack([distances, done.after])
        yield f"{LabelledTable('Distances to the centres, and the nearest', rows, columns, cells)!r}\n"

        outcome = f"Sum of squares {format_number(blocks.weights @ distances.min(axis=1) ** 2, 7)}."
        if labels is not None:
            moved = [rows[row] for row in np.flatnonzero(done.after != labels).tolist()]
            outcome += f" {counted(len(moved), 'row')} moved: {listed(moved, 12)}." if moved else " No row moved."
        yield printable(outcome) + "\n"
        if labels is not None and (done.after == labels).all():
            return
        labels = done.after
