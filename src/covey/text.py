"""Wording shared by messages, summaries and reports."""

import re
from collections.abc import Sequence

# Control characters, lone surrogates, non-characters and the marks that reverse the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """`text` with each character that could steer a terminal or break a page shown as its escape."""
    return _UNPRINTABLE.sub(lambda match: match.group().encode("unicode_escape").decode(), text)


def counted(number: int, noun: str) -> str:
    """'1 row', '1,200 rows'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], most: int = 6) -> str:
    """'a, b and c', cut short after `most` items."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(names: Sequence[str]) -> str:
    """Users' names as a list inside a sentence."""
    return listed([repr(str(name)) for name in names])


def format_number(value: float, digits: int = 4) -> str:
    """`value` to about `digits` significant digits; whole parts are never rounded away."""
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.{digits}g}"
