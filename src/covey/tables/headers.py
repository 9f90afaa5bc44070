"""One name for each column, from a header that may also have a row of groups, a row of units or a rule."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from covey.tables.cells import MISSING_AMONG_NUMBERS, UNIT_WORD, looks_numeric

_is_unit = re.compile(
    rf"(?i)\(.+\)|\[.+\]|.{{0,8}}[%‰°$€£¥₹²³].{{0,8}}|[a-zµμ]{{1,5}}/\w{{1,5}}|(in )?({UNIT_WORD}"
    r"|[kcdmµμn]?(g|m|l|s|mol|pa|hz|w|v|j|bar)[23]?|t|h|hrs?|min|sec|yrs?|in|mi|rpm|bpm|ppm|deg ?[cf]?|pcs|percent"
    r"|(year|month|week|day|hour|minute|second|gram|unit|point|count)s?)"
).fullmatch
_is_year = re.compile(r"(19|20)\d\d").fullmatch


def read_header(above: list[str], rows: list[list[str]], numeric: list[int], corner: int) -> tuple[list[str], int]:
    """The names in the header that starts with `rows[0]`, and how many of `rows` it takes up."""
    width = len(rows[0])
    above, *rows = [(row + [""] * width)[:width] for row in [above, *rows]]
    numeric = [position for position in numeric if position < width]
    names, groups, units, depth = rows[0], above, [""] * width, 1
    # Where names are merged over several columns, the units are the first full row. A name may be a unit too.
    if _are_groups(above, corner) and _are_units(names, numeric) and not names[corner] and above[corner]:
        names, groups, units = above, units, names
    elif len(rows) > 2 and not _are_units(rows[1], numeric) and _are_subnames(rows, numeric):
        names, groups, depth = rows[1], names, 2
    if depth == 2 or _are_groups(groups, corner):
        names = _filled_down(names, groups)
        # Under two rows of names, pandas gives the name of its index a row of its own.
        if not names[corner] and depth < len(rows) and not any(rows[depth][corner + 1 :]):
            names, depth = _filled_down(names, rows[depth]), depth + 1
    if depth < len(rows) - 1 and _are_units(rows[depth], numeric):
        units, depth = rows[depth], depth + 1
    if width > 1 and depth < len(rows) and not "".join(rows[depth]).strip("-"):  # A rule of dashes under the names.
        depth += 1
    names = _spread(names, units)
    if _are_groups(groups, corner):
        names = _told_apart(names, _spread(groups, names), "{qualifier}_{name}")
    return _told_apart(names, [unit.strip("()[]") for unit in units], "{name}_{qualifier}"), depth


def distinct_names(given: list[str], corner: int, corner_name: str) -> list[str]:
    """Number the columns without a name, from the table's first column at `corner`, and the copies of a name."""
    reserved = set(given)
    copies: dict[str, int] = {}
    names = []
    for number, cell in enumerate(given, 1 - corner):
        name = stem = cell or (corner_name if number == 1 else f"column_{max(number, 0)}")
        while name in copies or (name != cell and name in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        copies[name] = 1
        names.append(name)
    return names


def _is_word(cell: str) -> bool:
    return not looks_numeric(cell) and cell.lower() not in MISSING_AMONG_NUMBERS


def _are_units(row: list[str], numeric: list[int]) -> bool:
    words = [row[position] for position in numeric if _is_word(row[position])]
    return not any(map(looks_numeric, row)) and sum(bool(_is_unit(word)) for word in words) > len(words) / 2


def _are_groups(row: list[str], corner: int) -> bool:
    """A title or a note has one cell, or a label and its value."""
    return sum(map(bool, row[corner:])) > 1 and not any(cell.endswith(":") for cell in row)


def _are_subnames(rows: list[list[str]], numeric: list[int]) -> bool:
    """Whether the second row names the columns that the first leaves without a name of their own."""
    upper, lower, *data = rows
    years = [lower[position] for position in numeric if lower[position]]
    are_years = len(set(years)) < len(years) and not any(_is_year(data[0][position]) for position in numeric)
    labelled = {position for position, cell in enumerate(lower) if _is_word(cell) or (are_years and _is_year(cell))}
    if any(cell and position not in labelled for position, cell in enumerate(lower)):
        return False

    def cannot_be_data(position: int) -> bool:
        values = {row[position] for row in data}
        return position in numeric or (len(values) <= len(data) / 2 and lower[position] not in values)

    shared = [at for at in range(1, len(upper)) if lower[at] and upper[at] in ("", upper[at - 1])]
    labels = {lower[position] for position in labelled if cannot_be_data(position)}
    return bool(shared) and all(map(cannot_be_data, shared)) and len(labels) > 1


def _filled_down(names: list[str], above: list[str]) -> list[str]:
    """A cell merged over two rows has its text in the upper one."""
    return [name or upper for name, upper in zip(names, above, strict=True)]


def _or_left(left: str, cell: str) -> str:
    return cell or left


def _spread(groups: list[str], below: list[str]) -> list[str]:
    """A cell merged over several columns has its text in the first one."""
    spread = accumulate(groups, _or_left)
    return [group if cell else own for group, own, cell in zip(spread, groups, below, strict=True)]


def _told_apart(names: list[str], qualifiers: Sequence[str], form: str) -> list[str]:
    """Qualify the names that occur with more than one qualifier."""
    pairs = list(zip(names, qualifiers, strict=True))
    kinds = Counter(name for name, _ in set(pairs))
    return [
        form.format(name=name, qualifier=qualifier)
        if kinds[name] > 1 and name and qualifier not in ("", name)
        else name
        for name, qualifier in pairs
    ]
