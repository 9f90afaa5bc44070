"""The colours that every picture shares."""

import colorsys
from numbers import Integral

from matplotlib.colors import to_hex, to_rgb

from covey.errors import InputError

INK = "#222b36"
MUTED = "#5b6573"
NEUTRAL = "#9aa3ad"
PALE = "#c6ccd3"
FAINT = "#e1e5ea"
MAIN = "#4a86b8"
ACCENT = "#b84a00"

# Six of Okabe and Ito's colours, then four that stay apart from them under simulated colour blindness.
_PALETTE = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#332288",
    "#661100",
    "#ddcc77",
    "#225555",
)
_GAMMA = 2.2
_GOLDEN_TURN = (3 - 5**0.5) / 2


def cluster_colour(number: int) -> str:
    """Return the hex colour of cluster ``number``, counted from 0. The first ten suit colour-blind readers."""
    if not isinstance(number, Integral) or number < 0:
        raise InputError(f"A cluster number is a whole number from 0 up, not {number!r}.")
    if number < len(_PALETTE):
        return _PALETTE[number]
    # Steps of the golden angle never come back to a hue, and put consecutive numbers far apart.
    return to_hex(colorsys.hls_to_rgb(number * _GOLDEN_TURN % 1, (0.34, 0.5, 0.66)[number % 3], 0.6))


def as_ink(colour: str) -> str:
    """The colour, darkened where small text in it would be hard to read on white."""
    dimming = min(1, (0.14 / (_luminance(colour) or 1)) ** (1 / _GAMMA))
    red, green, blue = (dimming * channel for channel in to_rgb(colour))
    return to_hex((red, green, blue))


def ink_on(background: str) -> str:
    """Black or white, whichever has the higher contrast on the background."""
    return "black" if _luminance(background) > 0.18 else "white"


def _luminance(colour: str) -> float:
    red, green, blue = (channel**_GAMMA for channel in to_rgb(colour))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
