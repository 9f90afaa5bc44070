import naive
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import BernoulliRBM

from covey import RBM, InputError, progress

CHANCE = np.random.default_rng(0)
PATTERNS = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 1, 1, 1, 0], [1, 0, 0, 0, 1, 1]])
BITS = (PATTERNS[CHANCE.integers(3, size=600)] ^ (CHANCE.random((600, 6)) < 0.1)).astype(float)
BLOBS = (np.array([[-2, -2], [2, 2], [2, -2]])[CHANCE.integers(3, size=600)] + CHANCE.normal(size=(600, 2))) * [1, 50]
STATES = naive.binary_states(6)


@pytest.fixture(scope="module")
def binary():
    return RBM(5).fit(BITS)


@pytest.fixture(scope="module")
def gaussian():
    return RBM(5).fit(BLOBS)


def exact_log_likelihood(rbm, X):
    return -naive.rbm_free_energy(rbm, X) - naive.rbm_log_partition(rbm) - np.log(rbm.scale_).sum()


def state_shares(rows):
    return np.bincount((rows @ 2 ** np.arange(6)[::-1]).astype(int), minlength=64) / len(rows)


def test_the_hidden_means_are_scikit_learns(binary):
    peer = BernoulliRBM(5)
    peer.components_, peer.intercept_hidden_ = binary.components_, binary.intercept_hidden_
    assert_allclose(binary.transform(BITS), peer.transform(BITS), atol=1e-5)


def test_free_energy_is_the_sum_over_hidden_states(binary, gaussian):
    assert (binary.visible_, gaussian.visible_) == ("bernoulli", "gaussian")
    for rbm, X in (binary, BITS), (gaussian, BLOBS):
        assert_allclose(rbm.free_energy(X), naive.rbm_free_energy(rbm, X), atol=1e-4)


def test_annealing_finds_the_exact_sum(binary, gaussian):
    for rbm, X in (binary, BITS), (gaussian, BLOBS):
        estimate = rbm.log_partition(n_steps=2000)
        assert abs(estimate.value - naive.rbm_log_partition(rbm)) < 4 * estimate.standard_error < 0.1
        assert_allclose(rbm.score_samples(X, estimate), exact_log_likelihood(rbm, X), atol=0.05)


def test_long_annealing_returns_to_python_between_steps_and_gives_the_same(binary, monkeypatch):
    expected, heard = binary.log_partition(n_steps=50), []
    monkeypatch.setattr("covey.neural.device._MOST_WORK", 10**5)
    with progress.listening(heard.append):
        assert_allclose(binary.log_partition(n_steps=50), expected, rtol=1e-4)
    assert len(heard) == 50


def test_annealing_is_unbiased_even_in_three_steps(binary):
    estimate = binary.log_partition(n_chains=50_000, n_steps=3)
    assert abs(estimate.value - naive.rbm_log_partition(binary)) < 4 * estimate.standard_error < 0.1


def test_the_gaussian_density_adds_up_to_one_in_the_columns_own_units(gaussian):
    grid = np.mgrid[-9:9:0.2, -450:450:10].reshape(2, -1).T
    assert np.exp(gaussian.score_samples(grid)).sum() * 0.2 * 10 == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("n_gibbs_steps", "persistent"), [(1, True), (1, False), (5, False)])
def test_training_nears_the_likelihood_of_the_true_model(n_gibbs_steps, persistent):
    flips = (BITS[:, None] != PATTERNS).sum(axis=2)
    true = np.log((0.1**flips * 0.9 ** (6 - flips)).mean(axis=1)).mean()
    independent = stats.bernoulli(BITS.mean(axis=0)).logpmf(BITS).sum(axis=1).mean()
    rbm = RBM(5, n_gibbs_steps=n_gibbs_steps, persistent=persistent).fit(BITS)
    assert exact_log_likelihood(rbm, BITS).mean() > true - 0.1 > independent + 0.7


def test_gaussian_units_learn_more_than_a_gaussian(gaussian):
    one_cloud = stats.multivariate_normal(BLOBS.mean(axis=0), np.cov(BLOBS.T)).logpdf(BLOBS).mean()
    assert exact_log_likelihood(gaussian, BLOBS).mean() > one_cloud + 0.2


def test_gibbs_sampling_reaches_the_machines_distribution(binary):
    exact, start = np.exp(exact_log_likelihood(binary, STATES)), np.zeros((20_000, 6))
    assert_allclose(state_shares(binary.gibbs(start, 300)), exact, atol=0.01)
    for _ in range(100):
        start = binary.gibbs(start)
    assert_allclose(state_shares(start), exact, atol=0.01)


def test_imagined_rows_follow_the_data(binary, gaussian):
    assert_allclose(binary.generate(4000, n_steps=200).mean(axis=0), BITS.mean(axis=0), atol=0.06)
    rows = gaussian.generate(4000, n_steps=200)
    assert_allclose(rows.std(axis=0), BLOBS.std(axis=0), rtol=0.1)
    assert ((rows[:, 0] < -1) & (rows[:, 1] > 50)).mean() < 0.02  # the corner without a blob
    assert_array_equal(rows, gaussian.generate(4000, n_steps=200))
    assert not np.allclose(rows, gaussian.generate(4000, n_steps=200, random_state=1))


def test_early_stopping_does_not_cut_short_a_machine_that_is_still_learning(gaussian):
    stopped = RBM(5, early_stopping=True).fit(BLOBS)
    assert exact_log_likelihood(stopped, BLOBS).mean() > exact_log_likelihood(gaussian, BLOBS).mean() - 0.1


def test_an_estimate_that_one_chain_decides_says_so():
    rbm = RBM(20, n_epochs=100).fit(np.tile(np.random.default_rng(0).random((6, 300)) < 0.5, (20, 1)))
    with pytest.warns(ConvergenceWarning, match="A few chains decide"):
        rbm.log_partition(n_steps=1)


def test_a_row_has_one_likelihood_until_the_machine_changes():
    rbm = RBM(5, n_epochs=1, random_state=np.random.default_rng(0)).fit(BITS)
    assert_allclose(rbm.score_samples(BITS[7:8]), rbm.score_samples(BITS)[7], rtol=1e-6)
    for train in rbm.partial_fit, rbm.set_params(n_epochs=20).fit:
        assert_allclose(train(BITS).score_samples(BITS), exact_log_likelihood(rbm, BITS), atol=0.02)


def test_grey_values_have_no_likelihood(binary):
    with pytest.raises(InputError, match="only to rows of 0 and 1"):
        binary.score(BITS * 0.9)
