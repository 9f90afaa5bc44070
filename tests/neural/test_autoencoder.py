import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles
from scipy.special import expit, xlogy
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from covey import Autoencoder, InputError

CHANCE = np.random.default_rng(0)
FLAT = CHANCE.normal(size=(500, 6)) * [50, 30, 10, 6, 3, 2] @ np.linalg.qr(CHANCE.normal(size=(6, 6)))[0]
DIGITS = load_digits().data


def errors_of_pca(X, new_rows, n_components):
    pca = PCA(n_components).fit(X)
    return ((pca.inverse_transform(pca.transform(new_rows)) - new_rows) ** 2).sum(axis=1)


@pytest.mark.parametrize(("tied", "offset"), [(False, 0), (True, 0), (False, 1e12)])
def test_a_linear_one_finds_the_subspace_of_pca(tied, offset):
    model = Autoencoder(2, activation="linear", tied=tied, scale=False).fit(FLAT + offset)
    assert np.degrees(subspace_angles(model.coefs_[-1].T, PCA(2).fit(FLAT).components_.T)).max() < 0.5
    assert model.loss_curve_[-1] == pytest.approx(errors_of_pca(FLAT, FLAT, 2).mean(), rel=0.01)
    assert -model.score(FLAT + offset) == pytest.approx(model.loss_curve_[-1], rel=1e-4)
    rebuilt = model.inverse_transform(model.transform(FLAT + offset)) - offset
    assert_allclose(model.reconstruction_error(FLAT + offset), ((rebuilt - FLAT) ** 2).sum(axis=1), rtol=0.01)
    assert np.array_equal(model.coefs_[0], model.coefs_[1].T) == tied


def test_by_default_it_is_the_subspace_of_scaled_pca():
    X = FLAT * [1, 1000, 0.001, 1, 1, 1]
    axes = PCA(2).fit(StandardScaler().fit_transform(X)).components_
    model = Autoencoder(2, activation="linear").fit(X)
    assert np.degrees(subspace_angles(model.coefs_[-1].T, axes.T)).max() < 0.5


def test_a_non_linear_one_beats_pca_on_a_curve():
    angles = CHANCE.uniform(-2.5, 2.5, 1200)
    helix = np.column_stack([np.cos(angles), np.sin(angles), angles / 2]) + CHANCE.normal(size=(1200, 3)) * 0.02
    X, new_rows = helix[:800], helix[800:]
    model = Autoencoder((32, 32, 1), scale=False).fit(X)
    assert model.reconstruction_error(new_rows).mean() < errors_of_pca(X, new_rows, 1).mean() / 20
    assert model.reconstruction_error([[0, 0, 0]])[0] > 20 * np.quantile(model.reconstruction_error(new_rows), 0.9)


def test_the_defaults_serve_new_rows_of_a_small_table():
    X = np.random.default_rng(1).permutation(load_wine().data)
    model = Autoencoder().fit(X[:120])
    scaled = (X - model.mean_) / model.scale_
    assert -model.score(X[120:]) < errors_of_pca(scaled[:120], scaled[120:], 2).mean()


@pytest.mark.parametrize(("loss", "tied"), [("squared", False), ("cross_entropy", True)])
def test_pictures_in_their_own_units(loss, tied):
    X, new_rows = DIGITS[:1000], DIGITS[1000:]
    model = Autoencoder((64, 8), activation="tanh", loss=loss, tied=tied, n_epochs=60).fit(X)
    rebuilt = model.inverse_transform(model.transform(new_rows))
    assert 0 <= rebuilt.min() <= rebuilt.max() <= 16
    assert ((rebuilt - new_rows) ** 2).sum(axis=1).mean() < errors_of_pca(X, new_rows, 8).mean()

    (w1, w2, w3, w4), (b1, b2, b3, b4), pixels = model.coefs_, model.intercepts_, X / 16
    codes = np.tanh(pixels @ w1 + b1) @ w2 + b2
    outputs = expit(np.tanh(codes @ w3 + b3) @ w4 + b4)
    assert_allclose(model.transform(X), codes, atol=1e-4)
    losses = (outputs - pixels) ** 2 if loss == "squared" else -xlogy(pixels, outputs) - xlogy(1 - pixels, 1 - outputs)
    assert model.loss_curve_[-1] == pytest.approx(losses.sum(axis=1).mean(), rel=1e-4)


def test_a_single_hidden_layer_is_not_linear():
    model = Autoencoder(2, activation="relu", n_epochs=1).fit(FLAT)
    assert_array_equal(model.transform(FLAT).min(axis=0), 0)
    with pytest.raises(InputError, match="The codes have 6 columns, not 2"):
        model.inverse_transform(FLAT)
