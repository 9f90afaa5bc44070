import tracemalloc
from unittest import mock

import naive
import numpy as np
import pytest
import sklearn.cluster
from answers import from_r
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from covey import InputError, KMeans
from covey.kmeans import membership

INITS = ["k-means++", "random", "random-partition"]
may_not_converge = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def col(values):
    return np.array(values, float)[:, None]


@pytest.mark.parametrize("options", [{}, {"tol": 0}])
def test_lloyd_agrees_with_r(options):
    frame, answer = from_r("iris_lloyd")
    for run in answer["runs"]:
        model = KMeans(len(run["sizes"]), init=frame.iloc[run["start_rows"]], **options).fit(frame)
        assert_array_equal(model.labels_, run["labels"])
        assert_array_equal(model.cluster_sizes_, run["sizes"])
        assert_allclose(model.cluster_centers_, run["centers"], rtol=1e-12)
        assert_allclose(model.within_ss_, run["withinss"], rtol=1e-12)
        assert model.inertia_ == pytest.approx(run["tot_withinss"], rel=1e-12)
        assert model.n_iter_ == run["iterations"]


@st.composite
def problems(draw):
    generator = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, k = draw(st.integers(10, 120)), draw(st.integers(1, 10))
    if draw(st.booleans()):  # full of ties, which sums of fewer than 8 squares round as NumPy does
        X = generator.integers(0, 6, (n, draw(st.integers(1, 4))))
    else:
        X = generator.normal(size=(n, draw(st.integers(1, 20)))) + 3 * generator.integers(0, 3, (n, 1))
    dtype, offset = draw(st.sampled_from([("f8", 0), ("f8", 1e9), ("f4", 0), ("f4", 1e3)]))
    X = np.array(X + offset, dtype, order=draw(st.sampled_from("CF")))
    weights = generator.lognormal(size=n) * (generator.random(n) < 0.9) if draw(st.booleans()) else np.ones(n)
    assume(len(np.unique(X[weights > 0], axis=0)) >= k)
    # Rows drawn with repeats, or pushed far away, leave clusters empty.
    start = X[generator.integers(n, size=k)] + draw(st.sampled_from([0, 50])) * generator.integers(0, 2, (k, 1))
    return X, start, weights


@may_not_converge
@given(problems(), st.sampled_from([1, 3, 300]))
def test_lloyd_agrees_with_a_naive_version(problem, max_steps):
    X, start, weights = problem
    model = KMeans(len(start), init=start, tol=0, max_iter=max_steps).fit(X, sample_weight=weights)
    labels, centres = naive.lloyd(X, start, weights, max_steps)
    assert_array_equal(model.labels_, labels)
    assert_array_equal(model.cluster_centers_, centres)
    assert_array_equal(model.predict(X), labels)
    assert model.inertia_ == pytest.approx(weights @ naive.squared_distances(X, centres).min(axis=1), rel=1e-12)
    assert model.score(X, sample_weight=weights) == -model.inertia_


@may_not_converge
@given(problems(), st.sampled_from(INITS), st.sampled_from([1, 300]))
def test_every_start_ends_with_nearest_labels_and_no_empty_cluster(problem, init, max_steps):
    X, start, weights = problem
    model = KMeans(len(start), init=init, n_init=2, tol=0, max_iter=max_steps).fit(X, sample_weight=weights)
    assert_array_equal(model.labels_, naive.squared_distances(X, model.cluster_centers_).argmin(axis=1))
    assert_allclose(model.cluster_sizes_, np.bincount(model.labels_, weights))
    assert len(model.cluster_sizes_) == len(start)
    assert model.cluster_sizes_.all()
    assert model.inertia_ in model.start_inertias_
    if max_steps > 1:
        assert (np.diff(model.cluster_sizes_) <= 0).all()
        assert_array_equal(model.cluster_centers_, naive.lloyd(X, model.cluster_centers_, weights)[1])


@pytest.mark.parametrize("tol", [0, 1e-4, 1e-2])
def test_many_blocks_and_steps_agree_with_scikit_learn(tol):
    X = np.random.default_rng(0).normal(size=(60_000, 4))
    X[:, 0] += 3 * (np.arange(len(X)) % 6)
    ours, theirs = (kind(24, init=X[:24], tol=tol, max_iter=999).fit(X) for kind in (KMeans, sklearn.cluster.KMeans))
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-10)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-8)
    assert ours.n_iter_ == theirs.n_iter_


@may_not_converge
@given(
    st.integers(0, 2**32),
    st.sampled_from([(1400, 24), (901, 37), (333, 99)]),
    st.sampled_from([(0, 1), (1e9, 1), (0, 1e-99), (0, 1e99)]),
    st.sampled_from(["noise", "groups", "ties", "strays"]),
)
def test_wide_rows_take_the_same_steps_with_a_bound_for_each_centre(seed, shape, place, kind):
    generator, (n_columns, k) = np.random.default_rng(seed), shape
    X = generator.normal(size=(201, 3)) @ generator.normal(size=(3, n_columns))
    X = {
        "noise": generator.normal(size=X.shape),
        "groups": X + 9 * generator.normal(size=(9, n_columns))[np.arange(201) % 9],
        "ties": generator.integers(0, 2, X.shape) * (np.arange(n_columns) % 32 == 0) + np.eye(201, n_columns),
        "strays": X * np.where(generator.random((201, 1)) < 0.02, 1e30, 1),
    }[kind]
    X = np.array(X * place[1] + place[0], order="CF"[seed % 2])
    start = X[generator.integers(201, size=k)]
    model = KMeans(k, init=start, tol=0, max_iter=15).fit(X)
    with mock.patch.object(membership, "_MANY_CELLS", np.inf):
        assert_array_equal(model.labels_, KMeans(k, init=start, tol=0, max_iter=15).fit_predict(X))
    distances = naive.squared_distances(X, model.cluster_centers_)
    assert_allclose(distances[range(201), model.labels_], distances.min(axis=1), rtol=1e-13)
    assert_array_equal(model.labels_, model.predict(X))


@may_not_converge
@pytest.mark.parametrize("k", [7, 110])
def test_many_blocks_of_wide_rows_agree_with_scikit_learn(k):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(5001, 6)) @ generator.normal(size=(6, 301)) + generator.normal(size=(5001, 301))
    ours, theirs = (kind(k, init=X[:k], tol=0, max_iter=25).fit(X) for kind in (KMeans, sklearn.cluster.KMeans))
    assert_array_equal(ours.labels_, theirs.labels_)
    numbered = KMeans(k, n_init=2).fit(X)
    assert_array_equal(numbered.labels_, numbered.predict(X))


def test_empty_clusters_are_refilled_as_in_scikit_learn():
    X = np.random.default_rng(0).normal(size=(2000, 4))
    start = np.vstack([X[:6], X[:3] + 99])
    ours, theirs = (kind(9, init=start, tol=0).fit(X) for kind in (KMeans, sklearn.cluster.KMeans))
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-12)
    assert sorted(ours.cluster_sizes_) == sorted(np.bincount(theirs.labels_))


@may_not_converge
def test_the_objective_never_rises():
    X = np.random.default_rng(0).normal(size=(500, 3))
    inertias = [KMeans(7, init=X[:7], max_iter=steps, tol=0).fit(X).inertia_ for steps in range(1, 30)]
    assert (np.diff(inertias) <= 0).all()
    assert inertias[-1] < inertias[0]


@may_not_converge
@pytest.mark.parametrize("max_steps", [1, 300])
def test_both_forms_of_variation(max_steps):
    generator = np.random.default_rng(0)
    X, weights = generator.normal(size=(80, 3)), generator.integers(1, 4, 80)
    model = KMeans(4, max_iter=max_steps, tol=0).fit(X, sample_weight=weights)
    for cluster in range(4):
        rows = np.repeat(X, weights * (model.labels_ == cluster), axis=0)
        assert model.pairwise_variation_[cluster] == pytest.approx(
            naive.squared_distances(rows, rows).sum() / len(rows)
        )
        assert model.within_ss_[cluster] == pytest.approx(np.square(rows - model.cluster_centers_[cluster]).sum())
    rows = np.repeat(X, weights, axis=0)
    assert model.total_ss_ == pytest.approx(np.square(rows - rows.mean(axis=0)).sum())


def test_given_labels_start_from_their_means_and_keep_their_numbers():
    X = np.array([[1.0, 4], [1, 3], [0, 4], [5, 1], [6, 2], [4, 0], [5, 2]])
    model = KMeans(2, init=[0, 0, 1, 1, 0, 1, 1]).fit(X)
    assert model.labels_.tolist() == [0, 0, 0, 1, 1, 1, 1]
    assert_allclose(model.cluster_centers_, [[2 / 3, 11 / 3], [5, 5 / 4]])


def test_equal_sizes_are_numbered_by_their_centres():
    for seed in range(5):
        assert KMeans(3, random_state=seed).fit_predict(col([20, 21, 0, 1, 10, 11])).tolist() == [2, 2, 0, 0, 1, 1]


@pytest.mark.parametrize("init", INITS)
def test_far_from_zero(init):
    X = 1.7e9 + col([0, 1, 10, 11])
    model = KMeans(2, init=init).fit(X)
    assert model.labels_.tolist() == model.predict(X).tolist() == [0, 0, 1, 1]
    assert model.inertia_ == 1
    assert model.transform(X)[0].tolist() == [0.5, 10.5]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_long_sums_do_not_drift(dtype):
    model = KMeans(1).fit(np.full((2_000_000, 1), 0.1, dtype))
    assert model.cluster_centers_.dtype == dtype
    assert model.cluster_centers_[0, 0] == dtype(0.1)
    assert model.inertia_ == 0


def test_the_weighted_mean_of_equal_values_is_that_value():
    X = np.tile([0.1, 1.7e18, 0.7], (30, 3))
    assert KMeans(1).fit(X, sample_weight=np.random.default_rng(0).random(30)).inertia_ == 0


@pytest.mark.parametrize("size", [1e20, 1e37, 1e100])
def test_fill_values_that_pass_through_a_cluster_leave_no_trace(size):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(1000, 1)) + 10
    X[:100, 0] = size * generator.uniform(2, 5, 100)
    model = KMeans(2, init=X[[500, X.argmax()]], tol=0).fit(X)
    assert model.cluster_centers_[0, 0] == pytest.approx(X[100:].mean(), rel=1e-14)


@pytest.mark.parametrize("init", [*INITS, col([0, 0.5, 1]), [0, 1, 2] * 3 + [0]])
def test_too_few_distinct_rows(init):
    with pytest.raises(InputError, match="3 clusters from only 2 distinct rows"):
        KMeans(3, init=init).fit(col([0.1] * 5 + [0.7] * 5))


def test_an_early_stop_says_so_and_its_labels_are_the_nearest():
    X = col([0, 1, 2, 3, 10])
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        model = KMeans(2, init=col([0, 1]), max_iter=1).fit(X)
    assert not model.converged_
    assert "did not converge" in str(model.summary())
    assert model.labels_.tolist() == model.predict(X).tolist() == [0, 0, 0, 1, 1]


def test_a_grid_full_of_ties_is_the_same_on_any_number_of_threads():
    grid = np.indices((64, 64)).reshape(2, -1).T
    results = [KMeans(4, n_jobs=n_jobs).fit(grid) for n_jobs in (1, 2, 4)]
    assert len({(model.labels_.tobytes(), model.cluster_centers_.tobytes(), model.inertia_) for model in results}) == 1


@pytest.mark.parametrize(("dtype", "order"), [("f4", "C"), ("f8", "C"), ("f8", "F")])
def test_the_table_is_not_copied(dtype, order):
    X = np.array(np.random.default_rng(0).normal(size=(40_000, 128)), dtype, order=order)
    model = KMeans(5, tol=0.1, n_jobs=2).fit(X[:100])
    tracemalloc.start()
    model.fit(X).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 5
