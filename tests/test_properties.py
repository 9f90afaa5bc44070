"""What must hold for every estimator, whatever the table."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from answers import by_first_row
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_clusterer

import covey
from covey import CA, FAMD, MCA, PCA, PCR, RBM, Autoencoder, DeepBeliefNet, KMeans, OnlineKMeans
from covey import AgglomerativeClustering as Agglomerative
from covey import DivisiveClustering as Divisive

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

# With what changes nothing: the rows' order, a shift of each column, one scale for all or a unit for each, and
# weights in place of repeated rows. Models that learn from shuffled batches depend on the order.
MODELS = [
    (PCA(2, whiten=True), "order shift scale weights"),
    (PCA(2, scale=True), "order shift scale units weights"),
    (PCR(2), "order shift scale units weights"),
    (CA(2), "order scale weights"),
    (MCA(2), "order weights"),
    (FAMD(2), "order shift scale units weights"),
    (KMeans(4), "order shift scale weights"),
    (KMeans(4, n_init=2), "order shift scale weights"),
    (KMeans(3, metric="cosine"), "order scale weights"),
    (OnlineKMeans(3, batch_size=8), "shift scale"),
    *(
        (Agglomerative(4, linkage=linkage), "order shift scale weights")
        for linkage in ("ward", "single", "complete", "average", "weighted", "centroid", "median")
    ),
    (Agglomerative(3, linkage="average", metric="correlation"), "order scale weights"),
    (Agglomerative(3, linkage="average", metric="gower"), "order shift scale units weights"),
    (Agglomerative(3, n_micro_clusters=12), "order shift scale weights"),
    (Divisive(4), "order shift scale"),
    (Divisive(4, method="kmeans"), "order shift scale"),
    (Autoencoder(2, n_epochs=3), "shift scale units"),
    (RBM(2, n_epochs=3), "shift scale units"),
    (DeepBeliefNet([3, 2], n_epochs=3), "shift scale units"),
]
N_ROWS, N_COLUMNS = 48, 5  # JAX compiles for each shape


def for_models(invariance=""):
    def decorate(test):
        test = settings(max_examples=5)(given(seed=st.integers(0, 2**32))(test))
        return pytest.mark.parametrize("model", [m for m, kept in MODELS if invariance in kept], ids=repr)(test)

    return decorate


def table(model, seed):
    """Rows with loose groups, which float32 holds exactly; a target; and the generator."""
    generator = np.random.default_rng(seed)
    centres = generator.uniform(4, 14, (4, N_COLUMNS))
    X = np.abs(centres[np.arange(N_ROWS) % 4] + generator.normal(size=(N_ROWS, N_COLUMNS))).astype(np.float32)
    y = X @ generator.normal(size=N_COLUMNS) + generator.normal(size=N_ROWS)
    return (X // 3 if isinstance(model, MCA) else X).astype(np.float64), y, generator


def as_input(model, X):
    """MCA takes no numbers."""
    return pd.DataFrame(X).astype(int).astype(str) if isinstance(model, MCA) else X


def fitted(model, X, y, **options):
    return clone(model).fit(as_input(model, X), y if isinstance(model, PCR) else None, **options)


def result(model, X):
    if is_clusterer(model):
        return np.array(by_first_row(model.predict(X)))
    return model.predict(X) if isinstance(model, PCR) else model.transform(as_input(model, X))


def assert_close(model, ours, expected, tolerance=1e-7):
    assert_allclose(ours, expected, rtol=0, atol=max(tolerance, 1e-3 * hasattr(model, "n_epochs")))


@for_models("order")
def test_the_order_of_the_rows(model, seed):
    X, y, generator = table(model, seed)
    order = generator.permutation(N_ROWS)
    assert_close(model, result(fitted(model, X[order], y[order]), X), result(fitted(model, X, y), X))


@for_models("shift")
def test_a_shift_far_from_zero(model, seed):
    X, y, generator = table(model, seed)
    shifted = X + generator.integers(2**20, 2**28, N_COLUMNS)
    assert_close(model, result(fitted(model, shifted, y), shifted), result(fitted(model, X, y), X))


@for_models("scale")
def test_one_scale_for_all_columns(model, seed):
    X, y, generator = table(model, seed)
    scaled = X * 10 ** generator.uniform(-20, 20)
    assert_close(model, result(fitted(model, scaled, y), scaled), result(fitted(model, X, y), X))


@for_models("units")
def test_a_unit_for_each_column(model, seed):
    X, y, generator = table(model, seed)
    scaled = X * 10 ** generator.uniform(-8, 8, N_COLUMNS)
    assert_close(model, result(fitted(model, scaled, y), scaled), result(fitted(model, X, y), X))


@for_models("weights")
def test_weights_are_repeated_rows(model, seed):
    X, y, generator = table(model, seed)
    weights = generator.integers(4, size=N_ROWS)
    weighted, repeated = fitted(model, X, y, sample_weight=weights), X.repeat(weights, axis=0)
    assert_close(model, result(weighted, repeated), result(fitted(model, repeated, y.repeat(weights)), repeated))


@for_models()
def test_float32(model, seed):
    X, y, _ = table(model, seed)
    single = X.astype(np.float32)
    assert_close(model, result(fitted(model, single, y), single), result(fitted(model, X, y), X), 1e-3)


@for_models()
def test_the_layout_does_not_matter_and_the_input_is_neither_changed_nor_kept(model, seed):
    X, y, _ = table(model, seed)
    expected = result(fitted(model, X, y), X)
    frozen = X.copy()
    frozen.flags.writeable = False
    for rows in frozen, X.copy(), np.asfortranarray(X), X[::-1].copy()[::-1], X.repeat(2, 0).repeat(3, 1)[::2, ::3]:
        target = y.copy()
        own = fitted(model, rows, target)
        assert_close(model, result(own, rows), expected)
        assert_array_equal(rows, X)
        assert_array_equal(target, y)
        if rows is not frozen:
            rows[:], target[:] = 1, 1
        assert_close(model, result(own, X), expected)


@for_models()
def test_a_row_gets_the_same_result_alone(model, seed):
    X, y, generator = table(model, seed)
    own, row = fitted(model, X, y), generator.integers(N_ROWS)
    apply = own.predict if is_clusterer(model) or isinstance(model, PCR) else own.transform
    X = as_input(model, X)
    assert_allclose(apply(X[row : row + 1])[0], apply(X)[row], atol=1e-5 if hasattr(model, "n_epochs") else 1e-12)


@for_models()
def test_pickle_copy_clone_and_a_saved_file_give_the_same_bits(model, seed, tmp_path):
    X, y, _ = table(model, seed)
    frame = pd.DataFrame(X, columns=list("abcde"))
    own = fitted(model, frame, y)
    covey.save(own, tmp_path / "model.covey")
    copies = pickle.loads(pickle.dumps(own)), copy.deepcopy(own), covey.load(tmp_path / "model.covey")
    for other in *copies, fitted(own, frame, y):
        assert_array_equal(result(other, frame), result(own, frame))
        assert repr(other.summary()) == repr(own.summary())


@pytest.mark.parametrize("names", [list("abcde"), [2019, 2020, 2021, 2022, 2023]])
@pytest.mark.parametrize("model", [model for model, _ in MODELS], ids=repr)
def test_other_columns_are_refused(model, names):
    X, y, _ = table(model, 0)
    frame = pd.DataFrame(X, columns=names)
    own = fitted(model, frame, y)
    for other in frame[names[::-1]], frame[names[1:]]:
        with pytest.raises(ValueError, match=r"feature names|columns"):
            result(own, other)


@pytest.mark.parametrize("centres", [np.ones((2, 1)), np.ones((2, 9)), np.ones((0, 5)), np.ones(5)])
@pytest.mark.parametrize("kind", [KMeans, OnlineKMeans])
def test_centres_that_were_set_by_hand_must_fit_the_rows(kind, centres):
    X = table(None, 0)[0]
    model = kind(2).fit(X)
    model.cluster_centers_ = centres
    for method in filter(None, [getattr(model, name, None) for name in ("predict", "transform", "partial_fit")]):
        with pytest.raises(covey.InputError, match=r"cluster_centers_|centres"):
            method(X)
