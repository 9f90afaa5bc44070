"""The shortest label that still says which category a point is."""

from collections import Counter
from collections.abc import Sequence

from covey.tables.categories import Level, level_name

# Answers that mean nothing without their question.
_STOCK_ANSWERS = """
    yes true false none some many all any both neither other unknown missing n/a maybe never rarely sometimes often
    always daily weekly monthly yearly low medium mid high small large light heavy short long good bad poor fair average
    excellent agree disagree neutral strongly very somewhat satisfied dissatisfied present absent oui non nein no not
"""
_VAGUE = frozenset(_STOCK_ANSWERS.split())


def level_labels(categories: Sequence[tuple[str, Level]]) -> list[str]:
    """The bare level where it speaks for itself, and otherwise "column=level"."""
    keys = [(level or "").strip().casefold() for _, level in categories]
    uses = Counter(keys)
    is_unclear = [uses[key] > 1 or _is_vague(key) for key in keys]
    # One "other" among names needs its column alone, but a scale of answers is labelled alike throughout.
    sizes, unclear = Counter[str](), Counter[str]()
    for (column, level), flag in zip(categories, is_unclear, strict=True):
        sizes[column] += level is not None
        unclear[column] += flag and level is not None
    return [
        level_name(column, level) if level is None or flag or 3 * unclear[column] >= sizes[column] else level
        for (column, level), flag in zip(categories, is_unclear, strict=True)
    ]


def _is_vague(level: str) -> bool:
    """Numbers, ranges and short codes are, and so are stock answers."""
    is_code = sum(map(str.isalpha, level)) < (3 if level.isascii() else 2)
    return is_code or level[0].isdigit() or _VAGUE.issuperset(level.split())
