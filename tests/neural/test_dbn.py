import jax
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from sklearn.datasets import load_digits, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

from covey import DeepBeliefNet, InputError
from covey.neural.batches import Batch
from covey.neural.classifier import Classification
from covey.neural.labels import encode_labels
from covey.neural.layers import Layer

X, NEW_ROWS, Y, NEW_Y = train_test_split(*load_digits(return_X_y=True), random_state=0)


@pytest.fixture(scope="module")
def net():
    return DeepBeliefNet().fit(X, Y)


def test_it_classifies_digits_better_than_a_linear_model(net):
    assert net.score(NEW_ROWS, NEW_Y) > max(
        0.97, LogisticRegression(max_iter=2000).fit(X / 16, Y).score(NEW_ROWS / 16, NEW_Y)
    )
    probabilities = net.predict_proba(NEW_ROWS)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.max(axis=1).mean() == pytest.approx(net.score(NEW_ROWS, NEW_Y), abs=0.03)


def test_the_score_counts_only_rows_with_a_label(net):
    some = np.where(np.arange(len(NEW_Y)) < 100, NEW_Y, -1)
    assert net.score(NEW_ROWS, some) == np.mean(net.predict(NEW_ROWS[:100]) == NEW_Y[:100])
    assert net.score(NEW_ROWS, np.where(some < 0, 99, some)) == pytest.approx(net.score(NEW_ROWS, some) * 100 / 450)
    with pytest.raises(InputError, match="not of the same type"):
        net.score(NEW_ROWS, NEW_Y.astype(str))


def test_after_fine_tuning_it_imagines_new_and_varied_digits(net):
    judge, hits, spreads = SVC().fit(X, Y), [], []
    for label in range(10):
        imagined, real = net.generate(label, 30), X[label == Y]
        hits.append(np.mean(judge.predict(imagined) == label))
        spreads.append(pdist(imagined).mean() / pdist(real).mean())
        assert cdist(imagined, X).min() > 5
    assert np.mean(hits) >= 0.9
    assert np.mean(spreads) > 0.4  # probabilities vary less than the pixels that are drawn from them


def test_the_code_leads_back_to_the_row(net):
    rebuilt = net.inverse_transform(net.transform(NEW_ROWS))
    assert np.mean((rebuilt - NEW_ROWS) ** 2) < 0.6 * NEW_ROWS.var(axis=0).mean()


def test_rows_without_a_label_help():
    few = np.concatenate([np.flatnonzero(label == Y)[:3] for label in range(10)])
    labels = np.full(len(Y), -1)
    labels[few] = Y[few]
    gains = []
    for seed in range(3):  # the gain differs by about half a point from one to another
        with_all = DeepBeliefNet(n_pretraining_epochs=60, random_state=seed).fit(X, labels)
        alone = DeepBeliefNet(random_state=seed).fit(X[few], Y[few])
        gains.append(with_all.score(NEW_ROWS, NEW_Y) - alone.score(NEW_ROWS, NEW_Y))
    assert (with_all.n_labelled_, with_all.classes_.tolist()) == (30, list(range(10)))
    assert np.mean(gains) > 0.01


def test_the_sharpness_aware_gradient_is_that_of_a_point_uphill():
    weights, rows, labels = np.linspace(-1, 1, 6, dtype="f4").reshape(2, 3), np.float32([[1, 2], [0, -1]]), [2, 0]

    def naive_gradient(both):
        inputs = np.column_stack([rows, np.ones(2)])
        return inputs.T @ (softmax(inputs @ both, axis=1) - np.eye(3)[labels])

    first = naive_gradient(start := np.vstack([weights, np.zeros(3)]))
    batch = Batch(rows, np.array(labels), np.ones(2, "f4"), np.zeros(2, np.uint32))
    ((layer,), _) = jax.jit(Classification.gradient)(
        Classification((0.0,), (0.0,), 0.0, 0.5), (Layer(weights, np.zeros(3, "f4")),), None, batch
    )
    assert_allclose(np.vstack(layer), naive_gradient(start + 0.5 * first / np.linalg.norm(first)), atol=1e-5)


def test_labels_do_not_touch_the_stack():
    model = DeepBeliefNet((16, 8), n_epochs=2)
    codes, bottom = model.fit(X, Y).transform(X), model.components_
    assert_array_equal(model.fit(X, Y[::-1]).transform(X), codes)
    assert_array_equal(model.fit(X).components_, bottom)
    assert not hasattr(model, "classes_")
    assert model.generate(n_samples=3, n_steps=2).shape == (3, 64)
    for use in lambda: model.predict(X), lambda: model.generate(3):
        with pytest.raises(InputError, match="fitted without labels"):
            use()


@pytest.mark.parametrize("sizes", [(64,), (64, 64)])
def test_an_ordinary_table_with_names(sizes):
    wine = load_wine(as_frame=True)
    names = wine.target.map({0: "=a", 1: "東京", 2: "c"})
    rows, new_rows, labels, new_labels = train_test_split(wine.data, names, random_state=0)
    net = DeepBeliefNet(sizes).fit(rows, labels)
    assert net.score(new_rows, new_labels) > 0.93
    for label in net.classes_:
        imagined, real = net.generate(label, 500), rows[labels == label].to_numpy()
        assert np.abs((imagined.mean(axis=0) - real.mean(axis=0)) / net.scale_).max() < 0.6
        assert 0.7 < np.median(imagined.std(axis=0) / real.std(axis=0)) < 1.4
        assert (imagined >= rows.min().to_numpy()).all()
    with pytest.raises(InputError, match="There is no class 'b'; the classes are '=a', 'c' and '東京'"):
        net.generate("b")


@pytest.mark.parametrize(
    ("y", "classes", "codes"),
    [
        ([3, -1, 5, 3], [3, 5], [0, -1, 1, 0]),
        ([1, -1, 1, -1], [-1, 1], [1, 0, 1, 0]),
        ([-2, -1, 0, 1], [-2, -1, 0, 1], [0, 1, 2, 3]),
        (np.array([3, np.nan, 5, 3]), [3, 5], [0, -1, 1, 0]),
        (["b", np.nan, "a", ""], ["a", "b"], [1, -1, 0, -1]),
        (["b", -1, "a", None], ["a", "b"], [1, -1, 0, -1]),
        (["NA", "None", "01234", None], ["01234", "NA", "None"], [1, 2, 0, -1]),
        ([True, None, False, True], [False, True], [1, -1, 0, 1]),
        (pd.array([3, None, 5, 3]), [3, 5], [0, -1, 1, 0]),
        (pd.Series(["b", pd.NA, "a", "b"], dtype="string"), ["a", "b"], [1, -1, 0, 1]),
        (pd.Series(["b", None, "a", "b"], dtype="category"), ["a", "b"], [1, -1, 0, 1]),
        (pl.Series([3, None, 5, 3]), [3, 5], [0, -1, 1, 0]),
        (np.ma.masked_equal([3, 0, 5, 3], 0), [3, 5], [0, -1, 1, 0]),
    ],
)
def test_ways_to_have_no_label(y, classes, codes):
    found = encode_labels(y, 4, "auto")
    assert repr([part.tolist() for part in found]) == repr([classes, codes])


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        ([-1, 0, 1, 1], "say which with unlabelled"),
        (np.array(["a", "b", -1, "a"]), "say which with unlabelled"),
        ([1, 1, None, 1], "only one class"),
        ([None] * 4, "No row has a label"),
        ([0.5, 1, 2, 3], "0.5 is a continuous value"),
        ([1, "a", 2, 2], "all numbers or all text"),
        ([1, 2, 3], "3 labels, but X has 4 rows"),
        (np.eye(4), r"shape \(4, 4\)"),
    ],
)
def test_bad_labels(y, cause):
    with pytest.raises(InputError, match=cause):
        DeepBeliefNet().fit(X[:4], y)


def test_the_user_settles_what_minus_one_means():
    assert encode_labels([-1, 0, 1], 3, None)[1].tolist() == [0, 1, 2]
    assert encode_labels([-1, 0, 1], 3, -1)[1].tolist() == [-1, 0, 1]
    assert encode_labels(np.array([-1, "a", "b"]), 3, -1)[1].tolist() == [-1, 0, 1]
    assert encode_labels(["?", "a", "b"], 3, "?")[1].tolist() == [-1, 0, 1]
