"""Every fusion or split of a small tree, so that a student can check work done by hand."""

from collections.abc import Iterator, Sequence

import numpy as np

from covey.compute.rows import Array
from covey.hierarchy import Tree
from covey.hierarchy.linkages import WARD, Linkage, updated, ward_factor
from covey.summary import LabelledTable
from covey.text import counted, format_number, printable

_MOST_IN_A_MATRIX = 12
_MOST_NAMED = 8  # members of one cluster


def fusion_steps(tree: Tree, names: Sequence[str], linkage: Linkage, dissimilarities: Array) -> Iterator[str]:
    """Each fusion, after the dissimilarities that it is chosen from if those are few."""
    members, weights = _members(tree), np.ones(tree.n_leaves) if tree.weights is None else tree.weights.copy()
    # A cluster stays in the line of its first row that has weight.
    nodes = {leaf: leaf for leaf in np.flatnonzero(weights).tolist()}
    lines = {node: line for line, node in nodes.items()}
    is_shown, power = len(nodes) <= _MOST_IN_A_MATRIX, 2 if linkage.needs_centres else 1
    weights[weights == 0] = 1  # their lines are never read
    matrix = dissimilarities**power * (ward_factor(weights, weights[:, None]) if linkage.formula == WARD else 1)

    for fusion, children in enumerate(tree.layout.children.tolist()):
        pair = " and ".join(_braced(part, names) for part in sorted(members[node] for node in children))
        step = f"Step {fusion + 1}: fuse {pair} at {format_number(tree.heights[fusion], 6)}"
        kept, *absorbed = sorted(lines[node] for node in children if node in lines)
        if absorbed:
            gaps = matrix[np.ix_(list(nodes), list(nodes))] ** (1 / power)
            if is_shown:
                labels = [_braced(members[node], names) for node in nodes.values()]
                yield f"\n{LabelledTable('Dissimilarities', labels, labels, gaps)!r}\n"
            n_tied = int(np.triu(gaps <= tree.heights[fusion] * (1 + 1e-9), 1).sum()) - 1
            step += f", tied with {counted(n_tied, 'other pair')}" if n_tied > 0 else ""
            _update(matrix, weights, linkage, kept, *absorbed)
            del nodes[absorbed[0]]
        else:
            step += ", since one has no weight"
        nodes[kept], lines[tree.n_leaves + fusion] = tree.n_leaves + fusion, kept
        yield printable(step)


def split_steps(tree: Tree, names: Sequence[str], dissimilarities: Array) -> Iterator[str]:
    """Each split, from the top."""
    members = _members(tree)
    if tree.n_leaves <= _MOST_IN_A_MATRIX:
        yield f"{LabelledTable('Dissimilarities', names, names, dissimilarities)!r}\n"
    for number, fusion in enumerate(reversed(range(tree.n_leaves - 1)), 1):
        parts = (_braced(part, names) for part in sorted(members[node] for node in tree.layout.children[fusion]))
        yield printable(f"Step {number}: split into {' and '.join(parts)} at {format_number(tree.heights[fusion], 6)}")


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
    sides = zip(matrix[kept], matrix[absorbed], weights, strict=True)
    line = [max(updated(linkage.formula, a, b, between, share, own, both), 0) for a, b, own in sides]
    matrix[kept] = matrix[:, kept] = line
    matrix[kept, kept], weights[kept] = 0, both
