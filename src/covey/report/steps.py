"""Every step of a method on a small table, laid out so that a student can check work done by hand."""

from collections.abc import Iterator, Sequence

import numpy as np

from covey.blocks import MemoryBlocks
from covey.compute.rows import Array
from covey.errors import InputError
from covey.hierarchy import Tree
from covey.hierarchy.linkages import SINGLE, WARD, Linkage, updated, ward_factor
from covey.kmeans.assignment import centre_distances
from covey.kmeans.lloyd import trace
from covey.summary import LabelledTable
from covey.text import counted, format_number, listed, printable

MOST_ROWS = 60
MOST_IN_A_MATRIX = 12
_MOST_NAMED = 8  # members of one cluster


def require_few(count: int, noun: str = "row") -> None:
    if count > MOST_ROWS:
        raise InputError(f"--steps is for up to {MOST_ROWS} {noun}s, and the table has {count:,}.")


def fusion_steps(tree: Tree, names: Sequence[str], linkage: Linkage, matrix: Array | None) -> Iterator[str]:
    """Each fusion, and if `matrix` holds the leaves' dissimilarities, what is left of it afterwards."""
    members, weights = _members(tree), np.ones(tree.n_leaves) if tree.weights is None else tree.weights.copy()
    # A cluster stays in the line of its first leaf.
    lines = {leaf: leaf for leaf in range(tree.n_leaves)}
    power = 2 if linkage.needs_centres else 1
    if matrix is not None:
        matrix = matrix**power * (ward_factor(weights, weights[:, None]) if linkage.formula == WARD else 1)

    for fusion, children in enumerate(tree.layout.children.tolist()):
        if matrix is not None:
            labels = [_braced(members[node], names) for node in lines.values()]
            shown = matrix[np.ix_(list(lines), list(lines))] ** (1 / power)
            yield f"\n{LabelledTable('Dissimilarities', labels, labels, shown)!r}\n"
        left, right = sorted(children, key=lambda node: members[node][0])
        pair, height = (_braced(members[node], names) for node in (left, right)), tree.heights[fusion]
        yield printable(f"Step {fusion + 1}: fuse {' and '.join(pair)} at {format_number(height, 6)}")
        kept, absorbed = members[left][0], members[right][0]
        lines[kept] = tree.n_leaves + fusion
        del lines[absorbed]
        if matrix is not None:
            _update(matrix, weights, linkage, kept, absorbed)


def split_steps(tree: Tree, names: Sequence[str], matrix: Array | None) -> Iterator[str]:
    """Each split, from the top."""
    members = _members(tree)
    if matrix is not None:
        yield f"{LabelledTable('Dissimilarities', names, names, matrix)!r}\n"
    for number, fusion in enumerate(reversed(range(tree.n_leaves - 1)), 1):
        parts = (_braced(part, names) for part in sorted(members[node] for node in tree.layout.children[fusion]))
        yield printable(f"Step {number}: split into {' and '.join(parts)} at {format_number(tree.heights[fusion], 6)}")


def lloyd_steps(
    blocks: MemoryBlocks, start: Array, labels: Array | None, max_steps: int, rows: Sequence[str]
) -> Iterator[str]:
    """The centres at each step, and each row's distances to them. `labels` are those that gave the `start`, if any."""
    assert blocks.names is not None
    numbers = [str(number) for number in range(len(start))]
    for step, (centres, nearest) in enumerate(trace(blocks, start, max_steps), 1):
        distances = centre_distances(blocks, centres)
        source = "the start" if labels is None else "the means of the clusters"
        yield f"{LabelledTable(f'Step {step}: centres from {source}', numbers, blocks.names, centres)!r}\n"
        columns, cells = [*(f"to {number}" for number in numbers), "cluster"], np.column_stack([distances, nearest])
        yield f"{LabelledTable('Distances to the centres, and the nearest', rows, columns, cells)!r}\n"
        inertia = f"Sum of squares {format_number(blocks.weights @ distances.min(axis=1) ** 2, 7)}."
        if labels is not None:
            moved = [rows[row] for row in np.flatnonzero(nearest != labels).tolist()]
            inertia += f" {counted(len(moved), 'row')} moved: {listed(moved, 12)}." if moved else " No row moved."
        yield printable(inertia) + "\n"
        if labels is not None and (nearest == labels).all():
            return
        labels = nearest


def _members(tree: Tree) -> list[list[int]]:
    members = [[leaf] for leaf in range(tree.n_leaves)]
    for left, right in tree.layout.children:
        members.append(sorted(members[left] + members[right]))
    return members


def _braced(members: list[int], names: Sequence[str]) -> str:
    shown = [names[leaf] for leaf in members[:_MOST_NAMED]]
    more = f" and {len(members) - _MOST_NAMED} more" if len(members) > _MOST_NAMED else ""
    return shown[0] if len(members) == 1 else f"{{{', '.join(shown)}{more}}}"


def _update(matrix: Array, weights: Array, linkage: Linkage, kept: int, absorbed: int) -> None:
    between, both = matrix[kept, absorbed], weights[kept] + weights[absorbed]
    share = 0.5 if linkage.halves else weights[absorbed] / both
    for other, (to_kept, to_absorbed) in enumerate(zip(matrix[kept].copy(), matrix[absorbed].copy(), strict=True)):
        if linkage.formula == SINGLE:
            value = min(to_kept, to_absorbed)
        else:
            value = updated(linkage.formula, to_kept, to_absorbed, between, share, weights[other], both)
        matrix[kept, other] = matrix[other, kept] = 0 if other == kept else max(value, 0)
    weights[kept] = both
