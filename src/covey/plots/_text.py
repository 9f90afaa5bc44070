"""Users' text in a picture: shown as typed, cut to a length, in fonts that have its characters."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate
from unicodedata import east_asian_width

import numpy as np
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator

from covey.text import printable

_SHORTEST = 6  # In characters.


def write(artist: Text, *lines: object) -> None:
    """Make the artist show the lines as typed, never as mathtext or TeX."""
    typed = [printable(str(line)) for line in lines]
    own = get_font(findfont(artist.get_fontproperties()))
    fallbacks = [_family_with(character) for character in "".join(typed) if not own.get_char_index(ord(character))]
    # Without repeats, since a tick label is written again whenever its axes change size.
    families = [*dict.fromkeys([*artist.get_fontfamily(), *sorted(set(filter(None, fallbacks)), key=_preference)])]
    artist.set(text="\n".join(typed), parse_math=False, usetex=False, fontfamily=families)


def write_ticks(axis: Axis, places: Iterable[float], names: Sequence[Sequence[str]]) -> None:
    """Each name is given as its lines."""
    axis.set_major_locator(FixedLocator(list(places)))
    axis.set_major_formatter(FixedFormatter(["\n".join(lines) for lines in names]))
    for tick, lines in zip(axis.get_major_ticks(len(names)), names, strict=True):
        write(tick.label1, *lines)


def text_width(text: str, size: float) -> float:
    """In points, in Matplotlib's own font, which is as wide as any that a browser is likely to put in its place."""
    return size * sum(map(_advance, text))


def wrapped(text: str, width: float, size: float) -> list[str]:
    """The text in lines of at most ``width`` points, broken at spaces, and about equally long."""
    needed = text_width(text, size)
    n_lines = len(_lines(text, width, size))
    evened = (_lines(text, trial, size) for trial in np.linspace(min(needed / n_lines, width), width, 8))
    return next(lines for lines in evened if len(lines) <= n_lines)


def fitted(names: Sequence[object], width: float, size: float, n_lines: int) -> list[list[str]]:
    """The lines of each name, shortened only as far as it takes to fit ``n_lines`` of ``width`` points."""
    found: dict[int, list[str]] = {}
    length = int(2.2 * n_lines * width / size)  # More characters than are likely to fit.
    while len(found) < len(names):
        for place, name in enumerate(shorten(names, max(length, _SHORTEST))):
            if place not in found:
                lines = _lines(name, width, size) if n_lines > 1 else [name]
                if length <= _SHORTEST or (len(lines) <= n_lines and all(text_width(x, size) <= width for x in lines)):
                    found[place] = lines
        length -= 1 + length // 16
    return [found[place] for place in range(len(names))]


def in_sentence(title: str) -> str:
    """A heading such as "Segment" as it is written inside a sentence. Any other capitals are kept."""
    return title.lower() if title[1:].islower() else title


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


def _lines(text: str, width: float, size: float) -> list[str]:
    first, *words = printable(text).split(" ")
    lines = [first]
    for word in words:
        if text_width(longer := f"{lines[-1]} {word}", size) <= width:
            lines[-1] = longer
        else:
            lines.append(word)
    return lines


@cache
def _advance(character: str) -> float:
    """In ems. A character that the font lacks counts as a full square."""
    font = get_font(findfont(FontProperties(family=["DejaVu Sans"], style="normal", weight=400)))
    if not font.get_char_index(ord(character)):
        return 1.0
    font.set_size(100, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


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
        except OSError, RuntimeError, ValueError:  # Removed since it was listed, or a bitmap font.
            continue
        if font.get_char_index(ord(character)) or family.startswith("Last Resort"):
            return family
    return None
