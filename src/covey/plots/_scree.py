"""The scree plot."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter, StrMethodFormatter

from covey.compute.rows import Array
from covey.decomposition import PCA
from covey.decomposition.correspondence import Correspondence
from covey.decomposition.parallel import ParallelAnalysis
from covey.decomposition.projection import Projection
from covey.errors import InputError
from covey.plots._arguments import require_fitted
from covey.plots._colours import ACCENT, INK, MAIN, MUTED, PALE
from covey.plots._frame import SMALL, height_of, rule, style, styled_axes, width_of
from covey.plots._labels import BACKING
from covey.plots._legends import legend_beneath
from covey.plots._notes import UNDER_LABEL, footnote
from covey.text import counted, percent

_MAX_LABELLED = 10
_MAX_BARS = 50


class _Words(NamedTuple):
    prefix: str
    title: str
    noun: str
    whole: str


_OF_NUMBERS = _Words("PC", "Principal component", "component", "variance")
_OF_CATEGORIES = _Words("Dim", "Dimension", "dimension", "inertia")


def scree(
    model: Any, *, parallel: bool | ParallelAnalysis | None = None, dropped: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw each component's share of the variance or inertia, and the cumulative share.

    Past 50 components the horizontal scale is logarithmic, so that the leading ones stay visible. If no component
    reaches 15%, the cumulative share moves to a scale of its own on the right.

    Parameters
    ----------
    model
        A fitted PCA, CA, MCA or FAMD.
    parallel
        For a PCA, whether to draw the share that parallel analysis expects by chance. Bars are then grey from the
        first that does not beat it. The default is to draw it if that takes no more than about a second. A result of
        ``model.parallel_analysis(...)`` is drawn as given.
    dropped
        Whether to go on past the kept components, as far as the fit computed them.
    ax
        Where to draw, and what is returned. The default is a new pyplot figure.
    """
    require_fitted(model, "explained_variance_ratio_", "PCA, CA, MCA or FAMD")
    n_kept = len(model.explained_variance_ratio_)
    is_extended = dropped and isinstance(model, Projection)
    shares = np.asarray(model.known_variance_ratio_ if is_extended else model.explained_variance_ratio_, dtype=float)
    words, count = _OF_CATEGORIES if isinstance(model, Correspondence) else _OF_NUMBERS, len(shares)
    chance = _chance(model, parallel, count)
    numbers, n_blue = np.arange(1, count + 1), chance.n_components if chance else count
    levels = chance.threshold_shares[:count] if chance else np.zeros(count)
    ax = styled_axes(ax)
    rule(ax)
    ax.set(xlabel=words.title, ylabel=f"Share of {words.whole}")
    is_flat = shares.max() < 0.15
    top = (1.3 * max(shares.max(), levels.max()) or 1) if is_flat else 1.04
    if count > _MAX_BARS:
        _draw_steps(ax, shares, n_blue, words)
    elif _draw_bars(ax, shares, n_blue, words):
        _label_bars(ax, shares, levels, n_blue, top)

    if n_kept < count:
        ax.axvline(n_kept + 0.5, color=MUTED, lw=1, ls=":")
        ax.annotate(
            f"{n_kept:,} kept",
            (n_kept + 0.5, 1),
            (0, 3),
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            ha="center",
            color=MUTED,
            fontsize=SMALL,
        )

    right = ax
    if is_flat:
        right = ax.twinx()
        style(right, ACCENT)
        right.spines["top"].set_visible(False)
        right.set_ylabel("Cumulative share")
        ax.set_ylim(0, top)
    (total,) = right.plot(numbers, shares.cumsum(), color=ACCENT, lw=2, marker="o" if count <= 25 else "", ms=5)
    right.set_ylim(0, 1.04)
    for axes in {ax, right}:
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0 if axes.get_ylim()[1] > 0.06 else None))

    entries: dict[str, Artist] = {}
    if n_blue:
        entries["Beats chance" if chance else f"Each {words.noun}"] = Patch(color=MAIN)
    if n_blue < count:
        entries["The rest" if n_blue else "None beats chance"] = Patch(color=PALE)
    if chance:
        if count <= _MAX_LABELLED:  # Level across each bar, so that even a single one can be compared.
            numbers, levels = np.add.outer(numbers, [-0.5, 0.5]).ravel(), levels.repeat(2)
        (line,) = ax.plot(numbers, levels, color=INK, lw=1.2, ls=(0, (3, 1.5)))
        entries[f"By chance ({100 * chance.quantile:g}%)"] = line
    entries["Cumulative"] = total
    note = "Components that were not kept may beat chance too." if chance and _has_more(chance, count) else ""
    footnote(ax, [note], UNDER_LABEL + legend_beneath(ax, entries))
    return ax


def _chance(model: Any, parallel: Any, count: int) -> ParallelAnalysis | None:
    if parallel is None:
        parallel = (isinstance(model, PCA) and model.quick_parallel_analysis()) or False
    if not isinstance(parallel, bool | np.bool_ | ParallelAnalysis):
        raise InputError(f"parallel must be True, False, None or a result of parallel_analysis, not {parallel!r:.60}.")
    if not parallel:
        return None
    if isinstance(model, Correspondence) or not (isinstance(parallel, ParallelAnalysis) or isinstance(model, PCA)):
        raise InputError(f"Parallel analysis is for a covey.PCA, which this {type(model).__name__} is not.")
    chance = parallel if isinstance(parallel, ParallelAnalysis) else model.parallel_analysis()
    if (known := len(chance.threshold_shares)) < count:
        raise InputError(f"The parallel analysis covers {counted(known, 'component')}, but the PCA has {count:,}.")
    return chance


def _has_more(chance: ParallelAnalysis, count: int) -> bool:
    return chance.is_lower_bound or chance.n_components > count


def _draw_steps(ax: Axes, shares: Array, n_blue: int, words: _Words) -> None:
    count = len(shares)
    edges = np.arange(count + 1) + 0.5
    for start, stop, colour in (0, n_blue, MAIN), (n_blue, count, PALE):
        if len(part := shares[start:stop]):
            ax.stairs(part, edges[start : stop + 1], fill=True, color=colour)
    ax.set(xscale="log", xlim=(0.7, count * 1.1), xlabel=f"{words.title} (logarithmic scale)")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if count < 1000 else (1, 3)))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_locator(NullLocator())


def _draw_bars(ax: Axes, shares: Array, n_blue: int, words: _Words) -> bool:
    """Returns whether they are wide enough for labels."""
    count = len(shares)
    numbers = np.arange(1, count + 1)
    ax.bar(numbers, shares, width=0.72, color=[MAIN if number <= n_blue else PALE for number in numbers])
    spare = 0.6 + max(3 - count, 0) / 2  # Keeps one or two bars from filling the frame.
    ax.set_xlim(1 - spare, count + spare)
    room = width_of(ax) / count / SMALL  # In ems.
    if count > _MAX_LABELLED or room < 3.2:
        ax.set_xticks([1, *numbers[4::5]] if count > 15 else numbers)
        return False
    ax.set_xticks(numbers, [f"{words.prefix}{number}" for number in numbers])
    return True


def _label_bars(ax: Axes, shares: Array, levels: Array, n_blue: int, top: float) -> None:
    reach = top * 22 / height_of(ax)  # How much of the scale a label takes.
    for number, (share, level) in enumerate(zip(shares, levels, strict=True), 1):
        # A label goes inside its bar to avoid the line that starts on the first, or a chance level just above.
        inside = number == 1 or reach < share < level < share + reach
        is_blue = number <= n_blue
        # The backing interrupts the chance level where it runs through a label.
        backing = BACKING | {"alpha": 1, "facecolor": (MAIN if is_blue else PALE) if inside else "white"}
        ax.annotate(
            percent(share),
            (number, share),
            (0, -16 if inside else 5),
            textcoords="offset points",
            ha="center",
            color="white" if inside and is_blue else INK,
            fontsize=SMALL if len(shares) < 9 else SMALL - 1,
            bbox=backing,
        )
