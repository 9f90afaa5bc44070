"""A tree as Newick text."""

import re
from collections.abc import Sequence

from covey.hierarchy.layout import Layout
from covey.text import printable

# Unquoted, an underscore would be read as a space.
_PLAIN = re.compile(r"[A-Za-z0-9.+-]+")


def as_newick(layout: Layout, names: Sequence[str]) -> str:
    n_leaves, children = len(names), layout.children.tolist()
    heights = [0.0] * n_leaves + layout.heights.tolist()
    parts: list[str] = []
    pending: list[int | str] = [";", len(heights) - 1]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            parts.append(item)
        elif item < n_leaves:
            name = printable(names[item])
            parts.append(name if _PLAIN.fullmatch(name) else "'" + name.replace("'", "''") + "'")
        else:
            (left, right), height = children[item - n_leaves], heights[item]
            pending += [f":{height - heights[right]!r})", right, f":{height - heights[left]!r},", left, "("]
    return "".join(parts)
