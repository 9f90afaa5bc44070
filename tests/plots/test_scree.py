from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from covey import PCA
from covey.errors import InputError
from covey.plots import scree


def test_bars_are_the_shares_and_the_line_is_their_running_total(ax, arrests, shown):
    pca = PCA().fit(arrests)
    assert scree(pca, ax=ax) is ax
    np.testing.assert_allclose([bar.get_height() for bar in ax.patches], pca.explained_variance_ratio_)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), pca.explained_variance_ratio_.cumsum())
    assert {"PC1", "PC4", "62%", "25%", "9%", "4%"} <= set(shown())


@pytest.mark.parametrize("count", [1, 10, 15, 50, 51, 999, 2000])
def test_any_number_of_components_is_legible(ax, count):
    shares = np.linspace(2, 1, count)
    shares /= shares.sum()
    scree(SimpleNamespace(explained_variance_ratio_=shares), ax=ax).figure.canvas.draw()
    low, high = ax.get_xlim()
    boxes = [tick.get_window_extent() for tick in ax.get_xticklabels() if low <= tick.get_position()[0] <= high]
    assert not any(a.overlaps(b) for a, b in pairwise(boxes))
    assert 0.14 < shares[0] / ax.get_ylim()[1] < 1
    np.testing.assert_allclose(ax.figure.axes[-1].lines[0].get_ydata(), shares.cumsum())


def test_the_pca_must_be_fitted(ax):
    with pytest.raises(InputError, match="needs a fitted PCA"):
        scree(PCA(), ax=ax)
