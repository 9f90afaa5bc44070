import numpy as np
import pytest
from answers import col
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import MiniBatchKMeans
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from covey import InputError, KMeans, OnlineKMeans

X = make_blobs(20_000, 6, centers=7, cluster_std=3, random_state=0)[0]


def by_the_textbook(rows, centres, batch_size, weights):
    centres, counts = centres.copy(), np.zeros(len(centres))
    for first in range(0, len(rows), batch_size):
        batch = slice(first, first + batch_size)
        nearest = cdist(rows[batch], centres).argmin(axis=1)
        for row, weight, cluster in zip(rows[batch], weights[batch], nearest, strict=True):
            counts[cluster] += weight
            centres[cluster] += (row - centres[cluster]) * weight / (counts[cluster] or 1)
    return centres, counts


@pytest.mark.parametrize("batch_size", [1, 7, 100])
def test_partial_fit_is_macqueens_rule_and_its_batches(batch_size):
    model, weights = OnlineKMeans(5, batch_size=batch_size, init=X[:5]), np.arange(1400) % 3
    for half in slice(700), slice(700, 1400):
        model.partial_fit(X[half], sample_weight=weights[half])
    centres, counts = by_the_textbook(X[:1400], X[:5], batch_size, weights)
    assert_allclose(model.cluster_centers_, centres)
    assert_array_equal(model.counts_, counts)
    assert_array_equal(model.labels_, model.predict(X[700:1400]))


def test_rows_wait_until_there_are_enough_distinct_ones():
    model = OnlineKMeans(3, batch_size=1)
    for value in 0, 0, 10, 0:
        model.partial_fit([[value]])
    with pytest.raises(NotFittedError):
        model.predict([[0]])
    model.partial_fit([[20]]).partial_fit([[4]])
    assert sorted(zip(model.cluster_centers_[:, 0], model.counts_, strict=True)) == [(1, 4), (10, 1), (20, 1)]


@pytest.mark.parametrize("shift", [0, 1e9])
def test_fit_stops_early_near_lloyds_inertia(shift):
    model = OnlineKMeans(7).fit(X + shift)
    assert model.converged_
    assert model.n_iter_ <= 3
    assert model.inertia_ == pytest.approx(-model.score(X + shift))
    assert model.inertia_ < 1.002 * KMeans(7, n_init=5).fit(X).inertia_
    assert model.inertia_ < 1.002 * MiniBatchKMeans(7, random_state=0).fit(X).inertia_


def test_an_early_stop_says_so_and_its_labels_are_the_nearest():
    rows = col([0, 1, 2, 3, 10])
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        model = OnlineKMeans(2, init=[[0], [1]], max_iter=1).fit(rows)
    assert not model.converged_
    assert_array_equal(model.labels_, model.predict(rows))


@pytest.mark.parametrize("init", ["k-means++", [[0], [1e6], [2e6]]])
def test_every_centre_is_distinct_and_has_rows(init):
    rows = np.append(np.zeros(50_000), [1, 2])[:, None]
    model = OnlineKMeans(3, init=init).fit(rows)
    assert sorted(np.bincount(model.labels_)) == [1, 1, 50_000]
    with pytest.raises(InputError, match="only 2 distinct rows"):
        model.fit(rows[:-1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"init": [[1] * 6] * 2}, "are the same"),
        ({"init": "random"}, "init must be"),
        ({"batch_size": 0}, "batch_size"),
    ],
)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_bad_parameters(options, message, method):
    with pytest.raises(InputError, match=message):
        getattr(OnlineKMeans(2, **options), method)(X)


def test_a_bad_batch_loses_nothing():
    model = OnlineKMeans(2).partial_fit(X[:50])
    before = model.cluster_centers_.copy()
    with pytest.raises(InputError, match="missing value"):
        model.partial_fit(np.vstack([X[:9], [[np.nan] * 6]]))
    assert_array_equal(model.cluster_centers_, before)
