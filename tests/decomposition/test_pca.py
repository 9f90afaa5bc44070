import pickle
import tracemalloc

import naive
import numpy as np
import pandas as pd
import pytest
import sklearn.decomposition
from answers import from_r
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from covey import PCA, InputError

SHAPES = [(60, 7), (9, 40)]


def table(shape, seed=0):
    generator = np.random.default_rng(seed)
    return generator.normal(size=shape) * generator.uniform(1, 5, shape[1]) + generator.normal(size=(shape[0], 1))


def assert_same_fit(ours, theirs, tolerance=1e-9):
    assert_allclose(ours.explained_variance_, theirs.explained_variance_, rtol=tolerance)
    for name in "components_", "mean_", "scale_", "explained_variance_ratio_":
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=tolerance)


@pytest.mark.parametrize("name", ["usarrests_prcomp_scaled", "usarrests_prcomp_unscaled"])
def test_agrees_with_prcomp(name):
    frame, answer = from_r(name)
    model = PCA(scale=answer["scaled"]).fit(frame)
    scores = model.transform(frame).T
    assert_allclose(np.sqrt(model.explained_variance_), answer["sdev"], rtol=1e-11)
    assert_allclose(model.explained_variance_ratio_, answer["proportion_of_variance"], rtol=1e-11)
    assert_allclose(model.mean_, answer["center"], rtol=1e-13)
    assert_allclose(model.scale_, answer["scale"] if answer["scaled"] else 1, rtol=1e-13)
    assert_allclose(
        model.components_, naive.with_signs_of(model.components_, np.transpose(answer["loadings"])), atol=1e-11
    )
    assert_allclose(scores, naive.with_signs_of(scores, np.transpose(answer["scores"])), atol=1e-10)


def test_agrees_with_factominer():
    frame, answer = from_r("iris_pca")
    model = PCA(scale=True).fit(frame)
    coordinates = model.transform(frame).T * np.sqrt(150 / 149)
    assert_allclose(model.explained_variance_, answer["eig"]["eigenvalues"], rtol=1e-11)
    assert_allclose(coordinates, naive.with_signs_of(coordinates, np.transpose(answer["rows"]["coord"])), atol=1e-10)


@given(st.integers(2, 40), st.integers(1, 40), st.booleans(), st.booleans(), st.sampled_from("CF"))
def test_agrees_with_the_svd_on_any_shape(n, p, scale, whiten, order):
    X = np.array(table((n, p), n + p), order=order)
    model = PCA(scale=scale, whiten=whiten).fit(X)
    variances, axes = naive.pca(X, scale)
    scores = model.transform(X)
    assert_allclose(model.explained_variance_, variances, rtol=1e-8)
    assert_allclose(model.components_, naive.with_signs_of(model.components_, axes), atol=1e-7)
    assert_allclose(scores.T @ scores / (n - 1), np.eye(len(axes)) if whiten else np.diag(variances), atol=1e-7)
    assert_allclose(model.inverse_transform(scores), X, atol=1e-8)
    assert model.explained_variance_ratio_.sum() == pytest.approx(1)


@pytest.mark.parametrize("shape", [*SHAPES, (300_000, 9), (400, 120)])
@pytest.mark.parametrize("wanted", [3, 0.8])
def test_attributes_mean_what_they_do_in_scikit_learn(shape, wanted):
    X = table(shape)
    ours, theirs = (
        PCA(wanted, whiten=True).fit(X),
        sklearn.decomposition.PCA(wanted, whiten=True, svd_solver="full").fit(X),
    )
    for name in (name for name in vars(theirs) if name.endswith("_")):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-8, atol=1e-10, err_msg=name)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-8)


@pytest.mark.parametrize("shape", SHAPES)
def test_textbook_properties(shape):
    X = table(shape)
    model, order = PCA(4).fit(X), np.arange(shape[1])[::-1]
    stretched, swapped = PCA(4).fit(-3 * X), PCA(4).fit(X[:, order])
    extended = PCA(4).fit(np.vstack([X, model.mean_ + 50 * model.components_[0]]))
    assert_allclose(stretched.explained_variance_, 9 * model.explained_variance_)
    for axes in stretched.components_, swapped.components_[:, order], extended.components_:
        assert_allclose(axes, model.components_, atol=1e-9)
    assert extended.explained_variance_ratio_[0] > model.explained_variance_ratio_[0]
    error = np.square(X - model.inverse_transform(model.transform(X))).sum()
    assert error == pytest.approx(naive.pca(X)[0][4:].sum() * (len(X) - 1))


def test_positive_correlations_give_a_positive_first_component():
    X = table((200, 6)) + 10 * table((200, 1), 1)
    assert (PCA(scale=True).fit(X).components_[0] > 0).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("scale", [False, True])
def test_a_weight_is_a_repeated_row(shape, scale):
    X, weights = table(shape), np.arange(shape[0]) % 4
    X[0] = 1e12  # its weight is zero
    assert_same_fit(PCA(scale=scale).fit(X, sample_weight=weights), PCA(scale=scale).fit(np.repeat(X, weights, axis=0)))


def test_weights_that_add_up_to_one_are_shares():
    X = table((60, 7))
    shares, plain = PCA(2).fit(X, sample_weight=np.full(60, 1 / 60)), PCA(2).fit(X)
    assert_same_fit(shares, plain)
    assert_allclose(shares.parallel_analysis().thresholds, plain.parallel_analysis().thresholds)
    assert shares.reconstruction_error_ == pytest.approx(plain.reconstruction_error_)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n_batches", [1, 3, 9])
def test_partial_fit_equals_fit(shape, n_batches):
    X, weights, model = table(shape) + 1e6, 1 + np.arange(shape[0]) % 3, PCA(3, scale=True)
    for rows in np.array_split(np.arange(len(X)), n_batches):
        model.partial_fit(X[rows], sample_weight=weights[rows])
    assert_same_fit(model, PCA(3, scale=True).fit(X, sample_weight=weights))
    assert model.n_samples_ == len(X)


def test_partial_fit_waits_for_enough_rows_continues_a_fit_and_survives_a_bad_batch():
    X = table((60, 7))
    with pytest.raises(NotFittedError):
        PCA(2).partial_fit(X[:2]).transform(X)
    model = PCA().partial_fit(X + 99).fit(X[:30])
    with pytest.raises(InputError, match="NaN"):
        model.partial_fit(np.vstack([X, np.full(7, np.nan)]))
    assert_same_fit(model.partial_fit(X[30:]), PCA().fit(X))


def test_a_wide_fit_keeps_no_rows():
    X = table((50, 2000))
    model = PCA(2).fit(X)
    assert len(pickle.dumps(model)) < X.nbytes / 5
    with pytest.raises(InputError, match="partial_fit cannot add"):
        model.partial_fit(X)


@pytest.mark.parametrize(("offset", "dtype", "tolerance"), [(1e9, "f8", 1e-13), (1e4, "f4", 1e-6)])
def test_far_from_zero(offset, dtype, tolerance):
    X = (np.tile([[2, 0], [-2, 0], [0, 1], [0, -1]], (25, 1)) + offset).astype(dtype)
    streamed = PCA()
    for batch in np.array_split(X, 15):
        streamed.partial_fit(batch)
    for model in PCA().fit(X), streamed:
        assert_allclose(model.explained_variance_, [200 / 99, 50 / 99], rtol=tolerance)


def test_long_float32_sums():
    model = PCA().fit(np.full((2_000_000, 1), 0.1, np.float32))
    assert model.mean_[0] == np.float32(0.1)
    assert model.explained_variance_.tolist() == model.explained_variance_ratio_.tolist() == [0]


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_float32_products_neither_overflow_nor_vanish(unit):
    X = (table((200, 5)) * unit).astype(np.float32)
    assert_allclose(PCA().fit(X).explained_variance_, naive.pca(X.astype(float))[0], rtol=1e-5)


def test_signs_do_not_depend_on_row_order_or_solver():
    generator = np.random.default_rng(0)
    X = table((30, 2))
    for _ in range(20):
        rows = generator.permutation(X)
        for padded in rows, np.hstack([rows, np.zeros((30, 40))]):
            assert_array_equal(np.sign(PCA(2, scale=True).fit(padded).components_[:, :2]), [[1, 1], [1, -1]])


def test_wide_tables_are_not_approximated():
    X = np.random.default_rng(0).normal(size=(60, 600))
    assert_allclose(PCA(2).fit(X).explained_variance_, [17.4525, 16.0744], atol=5e-5)


@pytest.mark.parametrize(
    ("shape", "dtype", "last", "tolerance"),
    [((500, 12), "f8", -7, 1e-8), ((13, 500), "f8", -7, 1e-8), ((500, 12), "f4", -3.5, 1e-3)],
)
def test_faint_components_keep_their_digits(shape, dtype, last, tolerance):
    generator = np.random.default_rng(0)
    left = generator.normal(size=(shape[0], 12))
    left, right = np.linalg.qr(left - left.mean(axis=0))[0], np.linalg.qr(generator.normal(size=(shape[1], 12)))[0]
    singular_values = np.logspace(0, last, 12)
    X = (left * singular_values @ right.T).astype(dtype)
    assert_allclose(PCA().fit(X).singular_values_, singular_values, rtol=tolerance)


def test_columns_in_very_different_units_are_exact_in_batches_too():
    X = table((400, 4)) * [1, 1e9, 1e-1, 1e4]
    expected = naive.pca(X[:, [1, 3, 0, 2]])[0]  # the SVD is exact with the large columns first
    assert_allclose(PCA().fit(X).explained_variance_, expected, rtol=1e-9)
    assert_allclose(PCA().partial_fit(X[:99]).partial_fit(X[99:]).explained_variance_, expected, rtol=1e-9)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_constant_column_is_named_and_a_tiny_one_is_scaled(dtype):
    frame = pd.DataFrame({"flat": np.full(1000, 0.1), "tiny": np.arange(1000) * 1e-20}).astype(dtype)
    model = PCA(scale=True).fit(frame)
    assert model.constant_columns_.tolist() == ["flat"]
    assert "Constant, so without effect on the components: 'flat'" in str(model.summary())
    assert_allclose(model.explained_variance_, [1, 0], rtol=1e-6)
    assert_array_equal(model.components_, [[0, 1], [1, 0]])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_whitening_does_not_blow_up_an_empty_direction(method, dtype):
    X = table((300, 4)).round()
    X = np.column_stack([X, X[:, 0] + X[:, 1]]).astype(dtype)
    model = getattr(PCA(whiten=True), method)(X)
    assert model.explained_variance_[-1] == 0
    assert_allclose(model.transform(X).std(axis=0, ddof=1), [1, 1, 1, 1, 0], atol=1e-5)
    assert "exact combinations" in str(model.summary())


@pytest.mark.parametrize("unit", [30, 300, 1000, 3000])
def test_a_total_column_makes_no_component_whatever_the_units(unit):
    for seed in range(30):
        X = np.random.default_rng(seed).integers(0, 100, (500, 3)) * [1.0, unit, 1]
        assert np.count_nonzero(PCA().fit(np.column_stack([X, X[:, 0] + X[:, 1]])).explained_variance_) == 3


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_tall_and_wide_tables_agree_on_the_rank(dtype):
    X = (table((20, 2)) @ table((2, 50), 1)).astype(dtype)
    assert PCA().fit(X).n_components_ == np.count_nonzero(PCA().fit(X.T).explained_variance_) == 2


@pytest.mark.parametrize(("offset", "dtype"), [(1e7, "f8"), (1e3, "f4")])
@pytest.mark.parametrize("shape", [(30, 600), (600, 30)])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_rounding_far_from_zero_adds_no_rank(offset, dtype, shape, method):
    X = (table((shape[0], 4)) @ table((4, shape[1]), 1) + offset).astype(dtype)
    assert np.count_nonzero(getattr(PCA(), method)(X).explained_variance_) == 4


def test_a_column_that_varies_only_in_its_last_digit_takes_no_component_with_it():
    X = np.column_stack([table((100, 2)), 1 + np.arange(100) % 2 * 2.0**-52])
    assert PCA(scale=True).fit(X).explained_variance_.sum() == pytest.approx(3)


def test_a_faint_float32_component_survives_a_later_batch():
    X = (table((2000, 2)) @ [[1, 1], [0, 0.002]]).astype(np.float32)
    expected = naive.pca(X.astype(float))[0]
    assert_allclose(PCA().fit(X[:1000]).partial_fit(X[1000:]).explained_variance_, expected, rtol=1e-7)


def test_the_variance_left_over_is_exact_beside_a_huge_column():
    X = table((500, 4)) * [1, 1e9, 1, 1]
    assert PCA(1).fit(X).noise_variance_ == pytest.approx(naive.pca(X[:, [1, 0, 2, 3]])[0][1:].mean(), rel=1e-8)


@pytest.mark.parametrize("weight", [1e-50, 1e36])
def test_the_size_of_the_weights_does_not_matter_in_float32(weight):
    X = table((200, 3)).astype(np.float32)
    shares = PCA().fit(X, sample_weight=np.full(200, weight)).explained_variance_ratio_
    assert_allclose(shares, PCA().fit(X).explained_variance_ratio_, rtol=1e-5)


def test_a_few_components_of_many_columns_when_they_tie_or_fade():
    assert_allclose(PCA(2).fit(np.vstack([np.eye(200), -np.eye(200)])).explained_variance_, 2 / 399)
    X = table((300, 100)) * np.r_[1e9, np.ones(99)]
    assert_allclose(PCA(3).fit(X).explained_variance_, naive.pca(X)[0][:3], rtol=1e-8)


def test_a_share_that_is_met_exactly_is_met_and_ties_are_noted():
    model = PCA(0.5).fit(np.vstack([np.eye(4), -np.eye(4)]))
    assert model.n_components_ == 2
    assert "PC1, PC2 and PC3 tie" in str(model.summary())


def test_the_summary_says_when_units_dominate():
    frame, answer = from_r("usarrests_prcomp_unscaled")
    summary = PCA().fit(frame).summary()
    assert "'Assault' alone holds 95.6%" in str(summary)
    assert not PCA(scale=True).fit(frame).summary().notes
    assert list(summary["loadings"].rows) == answer["columns"]
    assert_allclose(summary["variance"].values[:, 0], answer["sdev"])


@pytest.mark.parametrize("order", "CF")
def test_a_tall_table_is_not_copied(order):
    X = np.array(table((100_000, 40)), order=order)
    model = PCA(n_jobs=2).fit(X[:100])
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 10
