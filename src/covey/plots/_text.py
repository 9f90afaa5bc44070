"""Users' text in a picture: shown as typed, cut to a length, in fonts that have its characters."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from unicodedata import east_asian_width

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

from covey.text import printable


def write(artist: Text, text: object) -> None:
    """Make the artist show the text as typed, never as mathtext or TeX."""
    shown = printable(str(text))
    own = get_font(findfont(artist.get_fontproperties()))
    fallbacks = [_family_with(character) for character in shown if not own.get_char_index(ord(character))]
    # Without repeats, since a tick label is written again whenever its axes change size.
    families = [*dict.fromkeys([*artist.get_fontfamily(), *sorted(set(filter(None, fallbacks)), key=_preference)])]
    artist.set(text=shown, parse_math=False, usetex=False, fontfamily=families)


def shorten(names: Iterable[object], width: int) -> list[str]:
    """Cut the middle out of long names, since both ends tell, unless the middle is what tells two apart."""
    full = [printable(str(name)) for name in names]
    short = [_elide(name, width) for name in full]
    clashes = Counter(dict(zip(full, short, strict=True)).values())
    result = []
    for name, cut in zip(full, short, strict=True):
        if clashes[cut] > 1 and cut != name:
            twins = [other for other, same in zip(full, short, strict=True) if same == cut and other != name]
            fork = max(_shared_start(name, twin) for twin in twins)
            # Resume at the word where this name parts from the one most like it.
            resume = max(name.rfind(" ", 0, fork) + 1, name.rfind("_", 0, fork) + 1, fork - width // 4)
            head = _fitting(name, width // 3)
            rest = _fitting(name[resume:], width - width // 3 - 2)
            cut = f"{head}…{rest}{'…' * (resume + len(rest) < len(name))}"
        result.append(cut)
    return result


def _elide(name: str, width: int) -> str:
    if _fitting(name, width) == name:
        return name
    return f"{_fitting(name, width // 2).rstrip()}…{_fitting(name[::-1], (width - 1) // 2)[::-1].lstrip()}"


def _shared_start(a: str, b: str) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _fitting(text: str, width: int) -> str:
    """The longest start of the text that fits the width, where East Asian characters count double."""
    ends = accumulate(2 if east_asian_width(character) in "WF" else 1 for character in text[: width + 1])
    return text[: sum(end <= width for end in ends)]


def _preference(family: str) -> tuple[bool, bool, bool, str]:
    # Matplotlib's Last Resort font has a placeholder for every character, so it must come last. Naming it
    # spares a warning per glyph, and an SVG still holds the real text for the reader's own fonts.
    return family.startswith("Last Resort"), "Sans" not in family, "Mono" in family, family


@cache
def _family_with(character: str) -> str | None:
    """An installed font family that has the character."""
    regular = {font.name for font in fontManager.ttflist if font.weight == 400 and font.style == "normal"}
    for family in sorted(regular, key=_preference):
        try:
            font = get_font(findfont(FontProperties(family=[family], weight=400), fallback_to_default=False))
        except (OSError, RuntimeError, ValueError):  # Removed since it was listed, or a bitmap font.
            continue
        if font.get_char_index(ord(character)) or family.startswith("Last Resort"):
            return family
    return None
