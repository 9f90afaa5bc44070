"""Names along an axis, sized and thinned to the room that there is when it is drawn."""

from collections.abc import Iterable, Sequence
from math import ceil, floor

from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import FuncFormatter, Locator

from covey.plots._colours import MUTED
from covey.plots._frame import SMALL
from covey.plots._notes import NOTE_SIZE, as_lines
from covey.plots._text import shorten, text_width, write, write_ticks

_SMALLEST, _THINNED, _LARGEST = 5, 8, SMALL - 0.5  # Font sizes in points.
_LEADING = 1.2
_NOTE_SHARE = 0.86  # Less than a footnote has, since the label of an axis moves sideways with it.
_WIDTH = 20  # In characters.


def name_lines(axis: Axis, places: Iterable[float], names: Sequence[object], length: float) -> None:
    """For names at uneven places along ``length`` points, which cannot be thinned: all of them, or else none."""
    size = min(length / _LEADING / max(len(names), 1), _LARGEST)
    if names and size >= _SMALLEST:
        axis.set_tick_params(length=0, pad=5, labelsize=size)
        write_ticks(axis, places, [[name] for name in shorten(names, _WIDTH)])
    else:
        axis.set_ticks([])


class Names(Locator):
    """Puts ``names`` at 0, 1, 2 and so on, with ``notes`` beyond them as the label of the axis.

    Where even small type would overlap, only every so many are shown; or none, if that is fewer than one in
    ``sparsest``. Matplotlib asks a locator before each layout and each drawing, so this follows the final size.
    """

    def __init__(self, axis: Axis, names: Sequence[object], notes: Iterable[str], sparsest: int | None = None) -> None:
        self._axis, self._names, self._sparsest = axis, names, sparsest or len(names)
        self._notes = self._caption = "\n".join(lines := as_lines(axis.axes, notes, _NOTE_SHARE))
        self._shown: dict[float, str] = {}
        self._arranged: tuple[range, float] | None = None
        axis.set_major_locator(self)
        axis.set_major_formatter(FuncFormatter(self._name_at))
        axis.label.set(color=MUTED, fontsize=NOTE_SIZE, linespacing=1.35)
        write(axis.label, *lines)
        axis.labelpad = 7

    def __call__(self) -> Sequence[float]:
        axes = self._axis.axes
        low, high = sorted(self._axis.get_view_interval())
        length = axes.bbox.width if isinstance(self._axis, XAxis) else axes.bbox.height
        pitch = max(length * 72 / axes.figure.dpi / (high - low), 1e-6)
        step = 1 if pitch >= _SMALLEST * _LEADING else ceil(_THINNED * _LEADING / pitch)
        end = min(floor(high) + 1, len(self._names)) if step <= self._sparsest else 0
        places = range(max(ceil(low), 0), end, step)
        if self._arranged != (places, pitch):
            self._arranged = places, pitch
            self._arrange(places, pitch * step)
        return list(places)

    def _name_at(self, place: float, _: int | None) -> str:
        return self._shown.get(place, "")

    def _arrange(self, places: range, room: float) -> None:
        self._shown = dict(zip(places, shorten((self._names[place] for place in places), _WIDTH), strict=True))
        ticks = self._axis.get_major_ticks(len(places))
        labels = [tick.label2 if tick.label2.get_visible() else tick.label1 for tick in ticks]
        size = min(floor(2 * room / _LEADING) / 2, _LARGEST)  # In steps, so that a layout need not measure them anew.
        for tick, label, name in zip(ticks, labels, self._shown.values(), strict=True):
            label.set_fontsize(size)
            write(label, name)
            tick.tick1line.set_markersize(2.5 * (places.step > 1))  # Shows which one a name belongs to.
            tick.tick2line.set_markersize(2.5 * (places.step > 1))
        if isinstance(self._axis, XAxis):
            is_flat = all(text_width(label.get_text(), size) + size / 2 < room for label in labels)
            for label in labels:
                turn = {"ha": "center", "va": "top"} if is_flat else {"ha": "right", "va": "center_baseline"}
                label.set(rotation=0 if is_flat else 90, rotation_mode="anchor", **turn)
        if self._axis.label.get_text() == self._caption:  # Else the caller has put a label of their own.
            thinned = f"One in {places.step:,} is named." if places and places.step > 1 else ""
            self._caption = "\n".join(filter(None, [thinned, self._notes]))
            self._axis.label.set_text(self._caption)
