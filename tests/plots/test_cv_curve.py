from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from covey import PCA, PCR
from covey.errors import InputError
from covey.plots import cv_curve


def test_the_curve_is_the_held_out_error_with_the_choice_and_the_mean_marked(ax, hitters, shown):
    pcr = PCR().fit(hitters.drop(columns="Salary"), hitters.Salary)
    assert cv_curve(pcr, ax=ax) is ax
    curve, marker, _, mean = ax.lines
    np.testing.assert_array_equal(curve.get_xydata(), list(enumerate(pcr.cv_rmse_)))
    assert marker.get_xydata().tolist() == [[pcr.n_components_, pcr.cv_rmse_.min()]]
    assert mean.get_ydata()[0] == pcr.cv_rmse_[0]
    assert {f"Chosen: {pcr.n_components_}", f"The mean alone (0 components): {pcr.cv_rmse_[0]:.4g}"} <= set(shown())
    assert not any("Off the scale" in text for text in shown())


@pytest.mark.parametrize("size", [(7, 5), (4.5, 3.5)])
@pytest.mark.parametrize(("count", "chosen"), [(3, 1), (40, 5), (500, 4), (500, 300)])
def test_exploding_errors_leave_the_choice_readable(ax, shown, size, count, chosen):
    errors = np.append(np.linspace(10, 5, chosen + 1), np.linspace(5.1, 7, count - chosen - 1))
    errors[-1] = 1e6
    ax.figure.set_size_inches(size)
    cv_curve(SimpleNamespace(cv_rmse_=errors, n_components_=chosen), ax=ax).figure.canvas.draw()
    (start, top), (place, bottom) = ax.transAxes.inverted().transform(ax.transData.transform([(0, 10), (chosen, 5)]))
    assert 0 < bottom < top - 0.5 < 0.5
    assert place - start > 0.1
    boxes = [tick.get_window_extent() for tick in ax.get_xticklabels()]
    assert not any(a.overlaps(b) for a, b in pairwise(boxes))
    assert "Off the scale: 1 error, up to 1,000,000." in shown()


def test_a_constant_target_can_be_drawn(ax, arrests, shown):
    cv_curve(PCR().fit(arrests, np.ones(50)), ax=ax)
    assert "Chosen: 0" in shown()
    assert ax.get_ylim()[0] > -0.1


def test_only_a_cross_validated_pcr_has_a_curve(ax, arrests):
    with pytest.raises(InputError, match="fixed number of components"):
        cv_curve(PCR(2).fit(arrests, arrests.Murder), ax=ax)
    for model in PCR(), PCA().fit(arrests):
        with pytest.raises(InputError, match="needs a fitted PCR"):
            cv_curve(model, ax=ax)
    assert not ax.has_data()
