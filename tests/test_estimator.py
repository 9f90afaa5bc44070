"""What PCA and KMeans have in common: the scikit-learn protocol, frames and bad input."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from covey import CA, FAMD, PCA, PCR, InputError, KMeans, OnlineKMeans

X = np.random.default_rng(0).normal(size=(40, 3))
NAMES = ["a", "b", "c"]


@pytest.fixture(params=[PCA(2), KMeans(2)], ids=repr)
def model(request):
    return clone(request.param)


@estimator_checks.parametrize_with_checks(
    [
        PCA(),
        PCA(2, scale=True, whiten=True),
        PCA(missing="impute"),
        PCR(),
        PCR(None, scale=False),
        CA(),
        FAMD(),
        KMeans(3),
        OnlineKMeans(3),
    ]
)
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "name",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform_pandas",
        "check_global_set_output_transform_polars",
    ],
)
def test_scikit_learn_checks_of_names_and_output(model, name):
    getattr(estimator_checks, name)(type(model).__name__, model)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_pipeline_keeps_frames(library):
    frame = library.DataFrame(dict(zip(NAMES, X.T, strict=True)))
    pipeline = make_pipeline(StandardScaler(), PCA(2), KMeans(3)).set_output(transform=library.__name__)
    distances = pipeline.fit_transform(frame)
    assert isinstance(distances, library.DataFrame)
    assert list(distances.columns) == ["kmeans0", "kmeans1", "kmeans2"]
    assert pipeline[1].feature_names_in_.tolist() == list(pipeline[1].summary()["loadings"].rows) == NAMES
    assert_array_equal(pipeline.predict(frame), distances.to_numpy().argmin(axis=1))


@pytest.mark.parametrize("library", [pd, pl])
def test_float32_frames_stay_float32(model, library):
    assert model.fit_transform(library.DataFrame(dict(zip(NAMES, X.T.astype("f4"), strict=True)))).dtype == np.float32


def test_columns_of_any_numeric_type(model):
    columns = {"a": [1, 5, 2, 9], "b": [True, False, True, True], "c": [0.5, 1.5, 2.5, 0.25]}
    expected = model.fit_transform(np.array(list(columns.values()), float).T)
    frames = [pd.DataFrame(columns).convert_dtypes(), pd.DataFrame(columns, dtype=object), pl.DataFrame(columns)]
    for frame in [*frames, frames[-1].cast({"c": pl.Decimal(9, 2)}), frames[-1].rename({"a": "*", "b": "^c$"})]:
        assert_allclose(model.fit_transform(frame), expected)


def test_the_input_is_not_changed_and_its_layout_does_not_matter(model):
    frozen = X.copy()
    frozen.flags.writeable = False
    records = np.zeros(len(X), [("flag", "i1"), ("values", "f8", 3)])
    records["values"] = X
    expected = model.fit_transform(frozen)
    for rows in (
        np.asfortranarray(X),
        X[::-1].copy()[::-1],
        np.repeat(X, 2, 1)[:, ::2],
        records["values"],
        X.astype(">f8"),
    ):
        assert_allclose(model.fit_transform(rows), expected, atol=1e-12)
        assert_array_equal(rows, X)


@pytest.mark.parametrize("n_rows", [3, 40])
@pytest.mark.parametrize(("value", "what"), [(np.nan, "a missing value"), (-np.inf, "an infinite value")])
def test_a_bad_cell_is_named_and_the_fitted_model_is_kept(model, value, what, n_rows):
    good = pd.DataFrame(X[:n_rows], columns=NAMES)
    bad, expected = good.copy(), model.fit_transform(good)
    bad.loc[2, "b"] = value
    for method in "fit", "transform", "predict", "score", "partial_fit":
        if hasattr(model, method):
            with pytest.raises(InputError, match=f"Column 'b' has {what}.* in row 2"):
                getattr(model if method != "partial_fit" else clone(model), method)(bad)
    with pytest.raises(InputError, match=f"Column 1 has {what}.* in row 2"):
        model.fit(bad.to_numpy()[:, :2], sample_weight=np.arange(n_rows) != 2) if n_rows > 3 else model.fit(
            bad.to_numpy()
        )
    assert_array_equal(model.transform(good), expected)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pd.DataFrame({"a": [1, 2, 3], "b": [1, "oops", 3]}), "Column 'b' has the text 'oops' in row 1"),
        (pl.DataFrame({"a": [1, 2, 3], "b": ["1", "2", "x"]}), "Column 'b' has the text 'x' in row 2"),
        ([[1, 2], [3, 4], ["five", 6]], "Column 0 has the text 'five' in row 2"),
        (pl.DataFrame({"zip": ["01234", "02345", "9"]}), "Column 'zip' holds String"),
        (pd.DataFrame({"day": pd.date_range("2020", periods=3)}), "Column 'day' has a datetime in row 0"),
        (pd.DataFrame({"a": [1, 2, 3], "b": pd.array([1, None, 3])}), "Column 'b' has a missing value .* row 1"),
        (pd.DataFrame({"a": [1, 2, 3], "b": [1, pd.NA, 3]}), "Column 'b' has a missing value .* row 1"),
        (pl.DataFrame({"a": [1, 2, 3], "b": [1, 2, None]}), "Column 'b' has a missing value .* row 2"),
        (np.ma.masked_equal([[1, 2], [3, -9], [5, 6]], -9), "Column 1 has a missing value .* row 1"),
        (pd.DataFrame({"a": [1.5, 2, 3], "b": pd.array([True, None, False])}), "Column 'b' has a missing value"),
        (pd.DataFrame({"a": pd.array([1.5, None, 3]), "b": 1.0}), "Column 'a' has a missing value"),
        (np.empty((0, 3)), "empty"),
        (pd.DataFrame({"a": []}), "empty"),
        (pl.DataFrame(), "empty"),
        (X * 1e200, "too large"),
        (X * 1e-200, "too small"),
    ],
)
def test_bad_tables(model, table, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(table)


@pytest.mark.parametrize("column", [[1j, 2, 3], pd.period_range("2020", periods=3)])
def test_other_objects_are_not_taken_for_numbers(model, column):
    with pytest.raises(TypeError, match=r"complex|Column 'b' has a Period"):
        model.fit(pd.DataFrame({"a": [1, 2, 4], "b": column}))


@pytest.mark.parametrize(
    ("weights", "cause"), [([1] * 39, "40 rows"), ([1] * 39 + [-1], "row 39"), ([np.nan] * 40, "row 0"), (0, "zero")]
)
def test_bad_weights(model, weights, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(X, sample_weight=weights)


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (PCA(4), "3 columns has at most 3 components, not 4"),
        (PCA(0), "n_components"),
        (PCA(1.5), "n_components"),
        (PCA("all"), "n_components"),
        (PCA(scale="no"), "scale"),
        (PCA(missing="drop"), "missing"),
        (PCA(n_jobs=0), "n_jobs"),
        (KMeans(41), "41 clusters from only 40 rows"),
        (KMeans(2.0), "n_clusters"),
        (KMeans(2, init="best"), "init must be one of"),
        (KMeans(2, init=X[:3]), r"shape \(2, 3\)"),
        (KMeans(2, init=X[:2] * np.nan), "missing or infinite"),
        (KMeans(2, init=[1, 2] * 20), "row 1 the label 2"),
        (KMeans(2, init=[0] * 40), "cluster 1 no rows"),
        (KMeans(2, n_init=0), "n_init"),
        (KMeans(2, max_iter=0), "max_iter"),
        (KMeans(2, tol=-1), "tol"),
        (KMeans(2, random_state="x"), "random_state"),
    ],
)
def test_bad_parameters(estimator, cause):
    with pytest.raises(InputError, match=cause):
        estimator.fit(X)
