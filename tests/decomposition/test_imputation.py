import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from answers import from_r
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.exceptions import ConvergenceWarning

from covey import PCA, InputError


def with_gaps(shape, share=0.1, rank=2, noise=0.3):
    generator = np.random.default_rng(0)
    whole = generator.normal(size=(shape[0], rank)) @ generator.normal(size=(rank, shape[1]))
    whole += noise * generator.normal(size=shape)
    return np.where(generator.random(shape) < share, np.nan, whole), whole


@pytest.mark.parametrize(
    ("key", "rank", "scale"), [("scaled_1", 1, True), ("scaled_2", 2, True), ("scaled_2", 2, False)]
)
def test_agrees_with_missmda(key, rank, scale):
    frame, answer = from_r("usarrests_impute")
    places = np.arange(200).reshape(50, 4)
    gaps = (places % 7 == 3) | (places % 31 == 0)
    model = PCA(rank, scale=scale, missing="impute").fit(frame.mask(gaps))
    filled = model.impute(frame.mask(gaps))
    assert_allclose(filled[gaps], answer[key], rtol=1e-8)
    assert_array_equal(filled[~gaps], frame.to_numpy()[~gaps])
    assert_allclose(model.components_, PCA(rank, scale=scale).fit(filled).components_, atol=1e-13)
    assert f"{gaps.sum()} missing cells" in str(model.summary())


@pytest.mark.parametrize("shape", [(300, 12), (25, 80)])
@pytest.mark.parametrize("wanted", [2, None, 0.9, "parallel"])
def test_it_recovers_the_missing_cells(shape, wanted):
    X, whole = with_gaps(shape)
    errors = (PCA(wanted, missing="impute").fit(X).impute(X) - whole)[np.isnan(X)]
    assert errors.std() < 0.4 < whole.std() / 3


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
@pytest.mark.parametrize("wanted", [None, 2, 12])
def test_it_beats_the_mean_for_columns_in_any_units(load, wanted):
    whole = load().data
    gaps = np.random.default_rng(0).random(whole.shape) < 0.2
    filled = (model := PCA(wanted, missing="impute")).fit(X := np.where(gaps, np.nan, whole)).impute(X)
    assert ((filled - whole) / whole.std(axis=0))[gaps].std() < 0.85
    with pytest.raises(InputError, match="infinite"):
        model.impute(whole + np.inf)


def test_imputed_cells_are_no_evidence_for_a_component():
    found = []
    for seed in range(20):
        generator = np.random.default_rng(seed)
        X = np.where(generator.random((150, 8)) < 0.25, np.nan, generator.normal(size=(150, 8)))
        model = PCA(1, scale=True, missing="impute").fit(X)
        analysis = model.parallel_analysis(n_draws=200)
        assert (model.explained_variance_[0] > analysis.thresholds[0]) == (analysis.n_components > 0)
        found.append(analysis.n_components)
    assert np.count_nonzero(found) <= 3


def test_a_table_of_low_rank_is_completed_exactly():
    X, whole = with_gaps((200, 10), noise=0)
    assert_allclose(PCA(2, missing="impute").fit(X).impute(X), whole, atol=1e-6)


def test_a_new_row_does_not_depend_on_its_batch_and_needs_no_gap_in_the_fit():
    X, whole = with_gaps((100, 6), 0.3)
    X[0] = np.nan
    model = PCA(2, scale=True, missing="impute").fit(whole)
    scores = model.transform(X)
    assert_allclose(np.vstack([model.transform(row[None]) for row in X]), scores, atol=1e-13)
    assert_allclose(scores[0], 0, atol=1e-13)
    assert np.corrcoef(scores[:, 0], model.transform(whole)[:, 0])[0, 1] > 0.9
    assert_array_equal(model.components_, PCA(2, scale=True).fit(whole).components_)


def test_an_early_stop_is_said_and_the_fit_is_that_of_the_filled_table(monkeypatch):
    monkeypatch.setattr("covey.decomposition.imputation._MOST_ROUNDS", 1)
    with pytest.warns(ConvergenceWarning, match="imputed cells still move"):
        model = PCA(2, missing="impute").fit(X := with_gaps((60, 5))[0])
    assert_allclose(model.transform(X), PCA(2).fit_transform(model.impute(X)), atol=1e-12)


def test_weights_shifts_and_constant_columns():
    X, weights = with_gaps((60, 5))[0], np.arange(60) % 3
    expected = PCA(2, scale=True, missing="impute").fit(np.repeat(X, weights, axis=0))
    padded = np.column_stack([X + 1e8, np.where(np.isnan(X[:, 0]), np.nan, 0.1)])
    model = PCA(2, scale=True, missing="impute").fit(padded, sample_weight=weights)
    assert_allclose(model.explained_variance_, expected.explained_variance_, rtol=1e-6)
    assert model.constant_columns_.tolist() == ["x5"]


def test_frames_and_float32_keep_their_gaps():
    X = with_gaps((60, 3))[0].astype("f4")
    expected = PCA(1, missing="impute").fit_transform(X)
    assert expected.dtype == np.float32
    for frame in pl.DataFrame(X).fill_nan(None), pd.DataFrame(X).convert_dtypes():
        assert_allclose(PCA(1, missing="impute").fit_transform(frame), expected, atol=1e-5)
    assert np.isnan(X).any()


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (pd.DataFrame({"a": [1.0, 2, 4], "b": np.nan}), "Every value is missing in 'b'"),
        (pd.DataFrame({"a": [np.nan, 2, 4], "b": [1, 2, np.inf]}), "'b' has an infinite value in row 2"),
        (scipy.sparse.eye_array(3), "no sparse matrix"),
    ],
)
def test_bad_input(X, cause):
    with pytest.raises(InputError, match=cause):
        PCA(missing="impute").fit(X)
