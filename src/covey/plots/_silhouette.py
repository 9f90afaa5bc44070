"""The mean silhouette against the number of clusters."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from covey.errors import InputError
from covey.plots._colours import MAIN
from covey.plots._frame import mark_chosen, rule, styled_axes


def silhouette_by_k(scores: Mapping[int, float], *, chosen: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw ``scores``, the mean silhouette for each number of clusters, and mark ``chosen``. Returns the axes."""
    if not isinstance(scores, Mapping) or not scores:
        raise InputError("scores must map at least one number of clusters to its mean silhouette.")
    if chosen is not None and chosen not in scores:
        raise InputError(f"chosen is {chosen!r}, but scores has no silhouette for that number of clusters.")
    ks = sorted(scores)
    ax = styled_axes(ax)
    rule(ax)
    ax.plot(ks, [scores[k] for k in ks], color=MAIN, lw=2, marker="o", ms=6 if len(ks) < 40 else 3)
    if chosen is not None:
        mark_chosen(ax, chosen, scores[chosen])
    # The scale includes zero, so that small differences between weak clusterings look small.
    low, high = min(0, *scores.values()), max(0.1, *scores.values())
    spare = max(0.5, 0.04 * (ks[-1] - ks[0]))
    ax.set(xlim=(ks[0] - spare, ks[-1] + spare), ylim=(low - 0.1 * (high - low) * (low < 0), high + 0.1 * (high - low)))
    ax.set(xlabel="Number of clusters", ylabel="Mean silhouette")
    ax.xaxis.set_major_locator(MaxNLocator(15, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    return ax
