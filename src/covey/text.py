"""Wording shared by messages, summaries and reports."""

import re
from collections.abc import Sequence
from itertools import chain, count
from typing import Any

MISSING = "(missing)"  # how a missing level is shown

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


def as_texts(values: Any) -> list[str]:
    """An argument that may be None, one value or several. The columns of a pandas frame may be named by numbers."""
    return [] if values is None else [str(values)] if isinstance(values, str | int | float) else list(map(str, values))


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with "(2)", "(3)" and so on after each repeat."""
    result: dict[str, None] = {}
    for name in names:
        numbered = (f"{name} ({number})" for number in count(2))
        result[next(option for option in chain([name], numbered) if option not in result)] = None
    return list(result)


def percent(share: float) -> str:
    """A share in whole per cent, without rounding a part to nothing or to everything."""
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"


def format_number(value: float, digits: int = 4, *, may_be_year: bool = True) -> str:
    """`value` to about `digits` significant digits; whole parts are never rounded away."""
    commas = "" if may_be_year and 1900 <= value < 2100 else ","
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:{commas}.0f}"
    return f"{value:z{commas}.{digits}g}"
