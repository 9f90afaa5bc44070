from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
import sklearn.decomposition

from covey import CA, FAMD, MCA, PCA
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


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_chance_level_is_drawn_and_sets_the_leading_bars_apart(ax, hitters):
    pca = PCA().fit(hitters)
    chance = pca.parallel_analysis()
    scree(pca, ax=ax)
    np.testing.assert_allclose(ax.lines[1].get_ydata(), chance.threshold_shares)
    is_blue = [bar.get_facecolor() == ax.patches[0].get_facecolor() for bar in ax.patches]
    assert is_blue == [m < chance.n_components for m in range(20)]
    assert legend(ax) == ["Beats chance", "The rest", "By chance (95%)", "Cumulative"]


def test_a_given_analysis_is_drawn_as_it_is(ax, hitters, shown):
    pca = PCA(2).fit(hitters)
    chance = pca.parallel_analysis(quantile=0.999, n_draws=30)
    scree(pca, parallel=chance, dropped=False, ax=ax)
    np.testing.assert_allclose(ax.lines[1].get_ydata()[::2], chance.threshold_shares[:2])
    assert {"By chance (99.9%)", "Components that were not kept may beat chance too."} <= set(shown())


@pytest.mark.parametrize("n_columns", [5, 80])
def test_noise_does_not_beat_chance(ax, n_columns):
    scree(PCA(scale=True).fit(np.random.default_rng(0).normal(size=(200, n_columns))), ax=ax)
    assert legend(ax)[0] == "None beats chance"
    assert ax.lines[-1].get_ydata().max() < ax.get_ylim()[1]


def test_chance_is_left_out_when_unwanted_unknown_or_slow(ax, arrests, monkeypatch):
    pca = PCA().fit(arrests)
    assert legend(scree(pca, parallel=False, ax=ax)) == ["Each component", "Cumulative"]
    monkeypatch.setattr("covey.decomposition.pca_results.is_quick", lambda *_: False)
    for model in pca, PCA.from_covariance(arrests.cov()), sklearn.decomposition.PCA().fit(arrests):
        assert legend(scree(model, ax=ax)) == ["Each component", "Cumulative"]
    assert "By chance (95%)" in legend(scree(pca, parallel=True, ax=ax))


@pytest.mark.parametrize("method", [CA, MCA, FAMD])
def test_other_methods_have_dimensions_and_inertia(ax, arrests, shown, method):
    model = method().fit(arrests > 0 if method is MCA else arrests.abs())
    scree(model, ax=ax)
    np.testing.assert_allclose([bar.get_height() for bar in ax.patches], model.explained_variance_ratio_)
    assert {"Dim1", "Dimension", "Share of inertia", "Each dimension"} <= set(shown())


def test_parallel_must_suit_the_model(ax, arrests, hitters):
    for model, parallel, message in [
        (CA().fit(arrests.abs()), True, "which this CA is not"),
        (sklearn.decomposition.PCA().fit(arrests), True, "is for a covey.PCA"),
        (PCA.from_covariance(arrests.cov()), True, "needs n_samples"),
        (PCA().fit(arrests), 0.9, "parallel must be"),
        (PCA().fit(hitters), PCA().fit(arrests).parallel_analysis(), "covers 4 components, but the PCA has 20"),
    ]:
        with pytest.raises(InputError, match=message):
            scree(model, parallel=parallel, ax=ax)
    assert not ax.has_data()


def test_the_bars_go_on_past_the_kept_components(ax):
    X = np.random.default_rng(0).normal(size=(50, 6))
    scree(PCA(2).fit(X), parallel=False, ax=ax)
    np.testing.assert_allclose([bar.get_height() for bar in ax.patches], PCA().fit(X).explained_variance_ratio_)
    assert "2 kept" in [text.get_text() for text in ax.texts]
