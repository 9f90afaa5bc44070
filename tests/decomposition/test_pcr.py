import naive
import numpy as np
import pandas as pd
import pytest
from answers import REFERENCE, from_r
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import model_selection as selection
from sklearn.linear_model import LinearRegression

from covey import PCA, PCR, InputError

SALARY = pd.read_csv(REFERENCE / "data" / "hitters.csv")["Salary"]


def problem(shape, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=shape) * generator.uniform(1, 5, shape[1]) + 2 * generator.normal(size=(shape[0], 1))
    return X, X[:, :3] @ [1, -2, 0.5] + generator.normal(size=shape[0])


def refitted_errors(X, y, splits, length, scale=True):
    errors = [naive.pcr(X[train], y[train], X[test], scale) - y[test, None] for train, test in splits]
    errors = [np.pad(part, [(0, 0), (0, length)], "edge")[:, :length] for part in errors]
    return np.sqrt(np.square(np.vstack(errors)).mean(axis=0))


@pytest.mark.parametrize("count", [1, 5, 19])
def test_agrees_with_pls(count):
    frame, answer = from_r("hitters_pcr")
    model, expected = PCR(count).fit(frame, SALARY), answer["by_ncomp"][str(count)]
    assert_allclose(model.coef_, expected["coefficients"], rtol=1e-9)
    assert_allclose(model.scaled_coef_, expected["coefficients_scaled"], rtol=1e-9)
    assert_allclose(model.intercept_, expected["intercept"], rtol=1e-9)
    assert_allclose(model.predict(frame), expected["fitted"], rtol=1e-9)
    assert_allclose([model.score(frame, SALARY), model.r2_[-1]], expected["r_squared"], rtol=1e-11)
    assert_allclose(100 * model.explained_variance_ratio_, answer["x_percent_of_variance"][:count], rtol=1e-9)


def test_leave_one_out_agrees_with_pls():
    frame, answer = from_r("hitters_pcr")
    model = PCR(cv=selection.LeaveOneOut()).fit(frame, SALARY)
    assert_allclose(model.cv_rmse_, answer["loo"]["rmsep"], rtol=1e-10)
    assert model.n_components_ == answer["loo"]["best_ncomp"]
    assert_allclose(model.coef_, PCR(16).fit(frame, SALARY).coef_)
    assert "16 (used)" in str(model.summary())
    assert not hasattr(model.set_params(n_components=2).fit(frame, SALARY), "cv_rmse_")


@pytest.mark.parametrize("shape", [(60, 5), (24, 21), (20, 70), (70_000, 9)])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(
    "cv",
    [
        4,
        selection.ShuffleSplit(3, test_size=0.2, train_size=0.6, random_state=0),
        selection.TimeSeriesSplit(3),
        selection.GroupKFold(3),
        [([0, 1, 1, 2, 3, 5, 5, 5, 8, 9], [4, 6, 7])],
    ],
    ids=["folds", "shuffled", "time", "groups", "bootstrap"],
)
def test_each_fold_is_refitted_from_its_own_rows(shape, scale, cv):
    X, y = problem(shape)
    groups = np.arange(len(X)) % 5 if isinstance(cv, selection.GroupKFold) else None
    model = PCR(scale=scale, cv=cv).fit(X, y, groups=groups)
    splits = selection.check_cv(cv).split(X, y, groups)
    assert_allclose(model.cv_rmse_, refitted_errors(X, y, splits, len(model.cv_rmse_), scale), rtol=1e-7)
    assert model.cv_rmse_[model.n_components_] == pytest.approx(model.cv_rmse_.min())


def test_one_fold_cannot_disturb_the_others():
    """One column varies only there, one has an outlier there, and one is a copy everywhere else."""
    X, y = problem((60, 6))
    X[6:, 3], X[2, 4], X[6:, 5] = 0.1, 1e9, X[6:, 0]
    assert_allclose(PCR().fit(X, y).cv_rmse_, refitted_errors(X, y, selection.KFold(10).split(X), 7), rtol=1e-6)


@pytest.mark.parametrize("shape", [(60, 5), (20, 70)])
def test_a_weight_is_a_repeated_row(shape):
    (X, y), weights, folds = problem(shape), np.arange(shape[0]) % 3, np.arange(shape[0]) % 4
    weighted = PCR(cv=selection.PredefinedSplit(folds)).fit(X, y, weights)
    repeated = PCR(cv=selection.PredefinedSplit(folds.repeat(weights))).fit(
        X.repeat(weights, axis=0), y.repeat(weights)
    )
    assert_allclose(weighted.cv_rmse_, repeated.cv_rmse_[: len(weighted.cv_rmse_)])
    assert_allclose(weighted.predict(X), repeated.predict(X))


@pytest.mark.parametrize("shape", [(60, 5), (20, 70)])
def test_all_components_are_least_squares(shape):
    X, y = problem(shape)
    assert_allclose(PCR(None, scale=False).fit(X, y).coef_, LinearRegression().fit(X, y).coef_, atol=1e-11)


def test_nearly_collinear_columns_keep_their_coefficients():
    X = np.vander(np.linspace(1, 2, 200), 8)[:, :-1]
    assert_allclose(PCR(None).fit(X, X @ np.arange(1, 8)).coef_, np.arange(1, 8), rtol=1e-6)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("wanted", ["cv", None, 6])
def test_copies_share_their_coefficient_and_a_constant_has_none(dtype, wanted):
    X, y = problem((80, 4))
    frame = pd.DataFrame(np.column_stack([X, X[:, 0] / 3, np.full(80, 0.1)]).astype(dtype), columns=list("abcdef"))
    model = PCR(wanted).fit(frame, y)
    assert_allclose(model.predict(frame), LinearRegression().fit(X, y).predict(X), atol=1e-4)
    assert model.scaled_coef_[0] == pytest.approx(model.scaled_coef_[4], rel=1e-5)
    assert (model.coef_[5], model.constant_columns_.tolist(), model.collinear_columns_) == (0, ["f"], [["a", "e"]])


@pytest.mark.parametrize("types", ["f4", {"a": "f4", "b": "f4", "sum": "f4"}, "f8"], ids=str)
def test_the_rounding_of_collinear_columns_far_from_zero_is_no_component(types):
    for seed in range(10):
        a, b, noise = np.random.default_rng(seed).normal(1e7 if types == "f8" else 100, 1, (3, 200))
        frame = pd.DataFrame({"a": a, "b": b, "sum": a + b, "count": np.arange(200) % 7}).astype(types)
        model = PCR(None).fit(frame, a + noise)
        assert (model.n_components_, model.collinear_columns_) == (3, [["a", "b", "sum"]])
        assert np.abs(model.coef_).max() < 1


def test_a_short_first_fold_does_not_limit_the_choice():
    X = np.random.default_rng(0).normal(size=(200, 20))
    model = PCR(cv=selection.TimeSeriesSplit(15)).fit(X, X.sum(axis=1))
    assert model.n_components_ == 20
    assert_allclose(model.scores(X), PCA(scale=True).fit_transform(X), atol=1e-10)


def test_far_from_zero_and_on_any_number_of_threads():
    X, y = (values.round() for values in problem((150_000, 8)))
    near, far = PCR().fit(X, y), PCR(n_jobs=1).fit(X + 1e12, y + 1e9)
    assert_allclose(far.cv_rmse_, near.cv_rmse_, rtol=1e-7)
    assert_allclose(far.predict(X + 1e12) - 1e9, near.predict(X), atol=1e-6)
    assert_array_equal(PCR(n_jobs=1).fit(X, y).cv_rmse_, near.cv_rmse_)


def test_long_float32_sums():
    tenths = np.full(2_000_000, 0.1, np.float32)
    model = PCR(1).fit(tenths[:, None], tenths)
    assert (model.mean_[0], model.coef_[0], model.intercept_) == (tenths[0], 0, tenths[0])


def test_a_constant_column_is_named_and_a_tiny_one_gets_its_slope():
    model = PCR().fit(pd.DataFrame({"flat": np.full(1000, 0.1), "tiny": np.arange(1000) * 1e-20}), np.arange(1000))
    assert model.constant_columns_.tolist() == ["flat"]
    assert_allclose(model.coef_, [0, 1e20])


def test_signs_do_not_depend_on_row_order():
    (X, y), generator = problem((30, 3)), np.random.default_rng(0)
    for order in (generator.permutation(30) for _ in range(20)):
        assert_array_equal(np.sign(PCR(2).fit(X[order, :2], y[order]).components_), [[1, 1], [1, -1]])


def test_wide_tables_are_not_approximated():
    X = np.random.default_rng(0).normal(size=(60, 600))
    assert_allclose(PCR(2, scale=False).fit(X, X[:, 0]).scores(X).var(axis=0, ddof=1), [17.4525, 16.0744], atol=5e-5)


def test_no_component_is_used_if_none_helps():
    X, y = problem((50, 6))[0], np.random.default_rng(5).normal(size=50)
    for target in y, np.full(50, 0.1):
        model = PCR().fit(X, target)
        assert_allclose(model.predict(X), target.mean())
        assert "better than the mean" in str(model.summary())


def test_notes_on_sorted_rows_and_on_a_faint_component_that_matters():
    X = problem((100, 3))[0][:, :1] + problem((100, 3), 1)[0] / 20
    y = X[:, 0] - X[:, 1]
    notes = " ".join(PCR().fit(X[y.argsort()], np.sort(y)).summary().notes)
    assert "sorted by the target" in notes
    assert "variance is no guide" in notes


@pytest.mark.parametrize(
    ("model", "y", "cause"),
    [
        (PCR(), pd.Series([1, 2, None, 4], name="pay"), r"target 'pay' is missing \(NaN\) in row 2"),
        (PCR(), pd.Series([1, 2, pd.NA, 4]), r"missing \(NaN\) in row 2"),
        (PCR(), [1, 2, "x", 4], "text 'x' in row 2"),
        (PCR(), [1, 2, 3], "3 values, but X has 4 rows"),
        (PCR(), np.ones((4, 2)), "one column"),
        (PCR(), np.ma.masked_equal([1, 2, -9, 4], -9), r"missing \(NaN\) in row 2"),
        (PCR(cv=[1, 2]), [1, 2, 3, 4], "Cannot split"),
        (PCR(), None, "target y is None"),
        (PCR(4), [1, 2, 3, 4], "3 columns has at most 3 components, not 4"),
        (PCR(0.9), [1, 2, 3, 4], "n_components must be 'cv'"),
        (PCR(cv=1), [1, 2, 3, 4], "cv=1"),
        (PCR(cv="loo"), [1, 2, 3, 4], "cv='loo'"),
        (PCR(cv=[([0, 9], [1])]), [1, 2, 3, 4], "out of bounds"),
        (PCR(cv=[]), [1, 2, 3, 4], "holds out no row"),
    ],
)
def test_bad_input(model, y, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(problem((4, 3))[0], y)
