"""The scree plot."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter, StrMethodFormatter

from covey.plots._colours import ACCENT, INK, MAIN
from covey.plots._frame import SMALL, require_fitted, rule, shifted, style, styled_axes
from covey.text import percent

_MAX_LABELLED = 10
_MAX_BARS = 50


def scree(pca: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each component's share of the variance and the cumulative share, from a fitted PCA.

    Past 50 components the horizontal scale is logarithmic, so that the leading ones stay visible. If no component
    reaches 15%, the cumulative share moves to a scale of its own on the right. Returns the axes.
    """
    require_fitted(pca, "explained_variance_ratio_", "PCA")
    shares = np.asarray(pca.explained_variance_ratio_, dtype=float)
    count = len(shares)
    numbers = np.arange(1, count + 1)
    ax = styled_axes(ax)
    rule(ax)
    ax.set(xlabel="Principal component", ylabel="Share of variance")

    each: Artist
    if count > _MAX_BARS:
        each = ax.stairs(shares, np.arange(count + 1) + 0.5, fill=True, color=MAIN)
        ax.set(xscale="log", xlim=(0.7, count * 1.1), xlabel="Principal component (logarithmic scale)")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if count < 1000 else (1, 3)))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        ax.xaxis.set_minor_locator(NullLocator())
    else:
        each = ax.bar(numbers, shares, width=0.72, color=MAIN)[0]
        spare = 0.6 + max(3 - count, 0) / 2  # Keeps one or two bars from filling the frame.
        ax.set_xlim(1 - spare, count + spare)
        if count > _MAX_LABELLED:
            ax.set_xticks([1, *numbers[4::5]] if count > 15 else numbers)
        else:
            ax.set_xticks(numbers, [f"PC{number}" for number in numbers])
            for number, share in zip(numbers, shares, strict=True):
                # The line starts on top of the first bar, so that bar holds its label inside.
                inside = number == 1
                ax.annotate(
                    percent(share),
                    (number, share),
                    (0, -16 if inside else 4),
                    textcoords="offset points",
                    ha="center",
                    color="white" if inside else INK,
                    fontsize=SMALL if count < 9 else SMALL - 1,
                )

    right = ax
    if shares.max() < 0.15:
        right = ax.twinx()
        style(right, ACCENT)
        right.spines["top"].set_visible(False)
        right.set_ylabel("Cumulative share")
        ax.set_ylim(0, 1.3 * shares.max() or 1)
    (total,) = right.plot(numbers, shares.cumsum(), color=ACCENT, lw=2, marker="o" if count <= 25 else "", ms=5)
    right.set_ylim(0, 1.04)
    for axes in {ax, right}:
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0 if axes.get_ylim()[1] > 0.06 else None))
    ax.legend(
        [each, total],
        ["Each component", "Cumulative"],
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=shifted(ax, 0, -34),
        ncols=2,
        frameon=False,
        fontsize=SMALL,
        labelcolor=INK,
    )
    return ax
