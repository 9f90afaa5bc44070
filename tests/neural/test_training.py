"""The loop and the estimator protocol that the three models share."""

import pickle
from dataclasses import dataclass

import jax
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import covey
from covey import RBM, Autoencoder, DeepBeliefNet, InputError, progress
from covey.neural.device import compiled
from covey.neural.examples import Examples
from covey.neural.training import Plan, State, train

CHANCE = np.random.default_rng(0)
X = CHANCE.normal(size=(101, 2)) @ CHANCE.normal(size=(2, 5)) + CHANCE.normal(size=(101, 5)) * 0.3
Y = (X[:, 0] > 0).astype(int)
MODELS = [Autoencoder(3), RBM(3), DeepBeliefNet(3)]


@pytest.fixture(params=MODELS, ids=repr)
def model(request):
    return clone(request.param).set_params(n_epochs=3, batch_size=20)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Tally:
    """Adds up what it is shown, and pulls one weight towards 1."""

    measure, lowers_it, effort = "distance", True, 1

    def gradient(self, network, tally, batch):
        return network - 1, tally + batch.shares @ batch.rows

    def losses(self, network, rows, labels):
        return (network[0, 0] - 1) ** 2 + 0 * labels


@pytest.mark.parametrize(("n_rows", "batch_size"), [(1, 7), (7, 7), (101, 7), (1500, 1)])
def test_each_epoch_shows_each_row_once_and_adam_moves_as_in_its_paper(n_rows, batch_size):
    start = State(np.zeros((1, 1), np.float32), np.zeros(n_rows, np.float32))
    plan, rows = Plan(3, batch_size, 0.01, 0.5, 0, 1, False), np.eye(n_rows, dtype=np.float32)
    state, history = train("", Tally(), start, Examples.of(rows), plan, np.random.default_rng(0))
    assert_allclose(state.chains, 3 / batch_size, rtol=1e-6)
    assert not start.network.any()

    weight, mean, square, total = 0, 0, 0, 3 * -(-n_rows // batch_size)
    for step in range(1, total + 1):
        mean, square = 0.9 * mean + 0.1 * (weight - 1), 0.99 * square + 0.01 * (weight - 1) ** 2
        rate = 0.01 * min(1, step / min(200, total / 10)) * np.cos(np.pi * (step - 1) / total / 2) ** 2
        weight -= rate * (mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8) + 0.5 * weight)
    assert state.network[0, 0] == pytest.approx(weight, rel=1e-3)
    assert history.losses[-1] == pytest.approx((state.network[0, 0] - 1) ** 2)


def test_a_seed_reproduces_the_fit(model):
    codes = model.fit(X, Y).transform(X)
    assert_array_equal(clone(model).fit(np.asfortranarray(X), Y).transform(X), codes)
    assert not np.allclose(model.set_params(random_state=1).fit(X, Y).transform(X), codes)


def test_a_second_fit_of_the_same_shape_compiles_nothing(model, caplog):
    def use(model, rows):
        model.fit(rows, Y).inverse_transform(model.transform(rows))
        if isinstance(model, DeepBeliefNet):
            model.predict(rows), model.generate(1, n_steps=2)

    with jax.log_compiles():
        jax.jit(lambda rows: rows + 1)(X)
    assert "Compiling" in caplog.text
    use(model, X)
    caplog.clear()
    with jax.log_compiles():
        use(clone(model).set_params(random_state=5, n_epochs=2, learning_rate=0.02, weight_decay=0), X * 3)
    assert not caplog.text


@pytest.mark.parametrize("model", [Autoencoder((64, 3)), RBM(128, persistent=False), DeepBeliefNet(64)], ids=repr)
def test_early_stopping_keeps_the_best_epoch(model):
    noise = np.random.default_rng(1).integers(2, size=(101, 60))
    model = clone(model).set_params(n_epochs=500, early_stopping=True, n_iter_no_change=3).fit(noise, Y)
    history = next(stage for stage in model.history_ if stage.losses is model.loss_curve_)
    assert model.n_iter_ == len(model.validation_loss_curve_) < 500
    assert history.kept_epoch == model.validation_loss_curve_.argmin() + 1 < model.n_iter_
    assert "held-out loss" in repr(model.summary())
    if not isinstance(model, DeepBeliefNet):
        kept = history.kept_epoch - 1
        both = 90 * history.losses[kept] + 11 * history.held_out_losses[kept]
        assert model.reconstruction_error(noise).sum() == pytest.approx(both, rel=1e-5)


def test_partial_fit_follows_new_parameters_or_refuses_them():
    rbm = RBM(3, batch_size=20).partial_fit(X)
    assert rbm.set_params(batch_size=32).partial_fit(X).set_params(persistent=False).partial_fit(X).n_iter_ == 3
    for change in {"activation": "relu"}, {"tied": True}, {"hidden_sizes": 4}, {"visible": "bernoulli"}:
        with pytest.raises(InputError, match="call fit, not partial_fit"):
            Autoencoder(3, batch_size=20).partial_fit(X).set_params(**change).partial_fit(X)
    with pytest.raises(InputError, match="1 sample is too few"):
        RBM(3).partial_fit(X[:1])


@pytest.mark.parametrize("model", MODELS[:2], ids=repr)
def test_partial_fit_carries_on_also_after_saving(model, tmp_path):
    model = clone(model).set_params(batch_size=20)
    for _ in range(40):
        model.partial_fit(X[:70]).partial_fit(X[70:100]).partial_fit(X[100:])
    assert_allclose(model.mean_, X[:70].mean(axis=0))
    assert model.n_iter_ == 120
    assert model.reconstruction_error(X).mean() < 0.5 * model.loss_curve_[0]
    covey.save(model, tmp_path / "model.covey")
    copy, loaded = pickle.loads(pickle.dumps(model)), covey.load(tmp_path / "model.covey")
    assert_array_equal(copy.partial_fit(X).transform(X), model.partial_fit(X).transform(X))
    assert loaded.partial_fit(X).loss_curve_[-1] == pytest.approx(model.loss_curve_[-1], rel=0.2)


def test_imagined_rows_span_every_batch_of_partial_fit():
    inner = X.clip(-1, 1) * [1, 1, 1, 1, 0]
    rbm = RBM(3, batch_size=20).partial_fit(inner)
    assert rbm.constant_columns_.tolist() == ["x4"]
    rows = rbm.partial_fit(X).generate(500, n_steps=2)
    assert ((X.min(axis=0) <= rows) & (rows <= X.max(axis=0))).all()
    assert (np.abs(rows).max(axis=0) > np.abs(inner).max(axis=0)).all()
    assert not len(rbm.constant_columns_)


@pytest.mark.parametrize(("offset", "dtype"), [(1e9, "f8"), (1e4, "f4")])
def test_far_from_zero(model, offset, dtype):
    near = (X * 8).round()
    far = (near + offset).astype(dtype)
    assert_allclose(clone(model).fit(far, Y).transform(far), model.fit(near, Y).transform(near), atol=1e-4)


def test_a_constant_column_is_named_as_typed_and_a_tiny_one_is_scaled(model):
    frame = pd.DataFrame(X * [0, 1e-20, 1, 1, 1] + [0.1, 0, 0, 0, 0], columns=["<東京>", "tiny", "c", "d", "e"])
    summary = model.fit(frame, Y).summary()
    assert model.constant_columns_.tolist() == ["<東京>"]
    assert "'<東京>'" in str(summary)
    assert "<東京>" not in summary._repr_html_()
    assert_allclose(((frame - model.mean_) / model.scale_).var(), [0, 1, 1, 1, 1])
    assert np.isfinite(model.reconstruction_error(frame)).all()


@pytest.mark.parametrize("values", [[0.1], [0.1, 0.7]])
def test_one_or_two_distinct_rows_get_as_many_codes(model, values):
    rows = np.resize(values, 101)[:, None] * np.ones(5)
    codes = model.fit(rows, np.arange(101) % 2).transform(rows)
    assert np.isfinite(codes).all()
    assert len(np.unique(codes, axis=0)) == len(values)


def test_bernoulli_units_refuse_bytes_by_their_range(model):
    with pytest.raises(InputError, match="take values from 0 to 1, but the table's run from 0 to 255"):
        model.set_params(visible="bernoulli").fit(np.arange(505).reshape(101, 5) % 256, Y)


def test_progress_is_told(model, capsys):
    heard = []
    with progress.listening(heard.append):
        model.set_params(verbose=True).fit(X, Y)
    assert any(stages[0].endswith("epoch 3 of 3") for stages in heard if stages)
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == sum(len(stage.losses) for stage in model.history_)
    assert "epoch 1 of 3: squared error" in lines[0]


def test_a_loss_that_is_not_finite_stops_training_and_the_earlier_fit_stays(model):
    codes = model.fit(X, Y).transform(X)
    with pytest.raises(InputError, match="in epoch 1, because the loss is not finite; try a learning rate below"):
        model.set_params(learning_rate=1e30).fit(X + 1, Y)
    assert_array_equal(model.transform(X), codes)


def test_training_that_makes_it_worse_says_so():
    with pytest.warns(ConvergenceWarning, match="more than doubled"):
        Autoencoder(3, n_epochs=3, batch_size=20, learning_rate=3).fit(X)


def test_bad_cells_are_named(model):
    frame = pd.DataFrame(X, columns=list("abcde"))
    with pytest.raises(NotFittedError):
        model.transform(frame)
    model.fit(frame, Y)
    for use in model.transform, model.reconstruction_error, model.fit:
        with pytest.raises(InputError, match=r"Column 'b' has a missing value .* in row 7"):
            use(frame.mask(frame == X[7, 1]))
        with pytest.raises(InputError, match="too large"):
            use(frame * 1e200)


def test_a_row_gets_the_same_code_alone_and_among_many(model):
    many = np.tile(X, (3000, 1))
    codes = model.fit(X, Y).transform(many)
    assert_allclose(codes[-101:], codes[:101], atol=1e-6)
    assert_allclose(model.transform(X[7:8])[0], codes[7], atol=1e-6)


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (Autoencoder(()), "at least one layer"),
        (Autoencoder((4, 0)), "hidden_sizes"),
        (Autoencoder((10**6, 10**6)), "Training 2,000,010,000,000 weights would take"),
        (Autoencoder((10**6, 10**6), tied=True), "Training 1,000,005,000,000 weights would take"),
        (RBM(2**31 + 1), "Training 10,737,418,245 weights would take"),
        (DeepBeliefNet((65_537 * 16, 65_537)), "Training 68,726,816,864 weights would take"),
        (Autoencoder(activation="swish"), "activation must be one of 'silu'"),
        (Autoencoder(loss="mse"), "loss must be one of"),
        (Autoencoder(loss="cross_entropy"), "Bernoulli units take values from 0 to 1"),
        (Autoencoder(loss="cross_entropy", visible="gaussian"), "needs Bernoulli units"),
        (Autoencoder(tied="yes"), "tied"),
        (Autoencoder(scale="yes"), "scale"),
        (RBM(0), "n_components"),
        (RBM(visible="binary"), "visible"),
        (RBM(n_gibbs_steps=0), "n_gibbs_steps"),
        (RBM(persistent=None), "persistent"),
        (RBM(n_epochs=0), "n_epochs"),
        (RBM(batch_size=1.5), "batch_size"),
        (RBM(learning_rate=np.nan), "learning_rate"),
        (RBM(weight_decay=-1), "weight_decay"),
        (RBM(validation_fraction=1), "validation_fraction"),
        (DeepBeliefNet(dropout=1), "dropout"),
        (DeepBeliefNet(sam_radius=-1), "sam_radius"),
        (DeepBeliefNet(n_pretraining_epochs=-1), "n_pretraining_epochs"),
    ],
)
def test_bad_parameters(estimator, cause):
    with pytest.raises(InputError, match=cause):
        estimator.fit(X, Y)


def test_results_that_cannot_fit_are_refused(monkeypatch):
    rbm = RBM(3, n_epochs=1, batch_size=20).fit(X)
    monkeypatch.setattr("covey.compute.memory.free_bytes", lambda: 10**7)
    with pytest.raises(InputError, match="results for these rows would take 19 MB"):
        rbm.transform(np.tile(X, (8000, 1)))
    with pytest.raises(InputError, match="Annealing 1,000,000 chains would take"):
        rbm.log_partition(n_chains=10**6)
    with pytest.raises(InputError, match="Imagining 1,000,000 rows would take"):
        rbm.generate(10**6)


@pytest.mark.parametrize(
    ("backend", "chosen", "expected"), [("cpu", None, "DEFAULT"), ("gpu", None, "HIGHEST"), ("gpu", "high", "HIGH")]
)
def test_a_gpu_is_asked_for_full_products_unless_the_user_has_chosen(backend, chosen, expected, monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    with jax.default_matmul_precision(chosen):
        program = compiled(jax.grad(lambda weights: (weights @ weights.T @ weights).sum())).lower(X).as_text()
    assert program.count("dot_general") == program.count(f"precision = [{expected}, {expected}]") > 2


def test_a_fork_is_refused_not_hung(python):
    code = """
import os, numpy as np, covey
X = np.random.default_rng(0).random((20, 3))
covey.RBM(2, n_epochs=1).fit(X)
if not os.fork():
    try:
        covey.RBM(2).fit(X)
    except RuntimeError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert "cannot run in a fork" in python(code)


def test_without_the_extra_one_line_says_how_to_install_it(python):
    code = """
import sys
sys.modules["jax"] = None
from covey import *
import covey
try:
    covey.RBM
except ImportError as error:
    print(error)
"""
    (line,) = python(code).splitlines()
    assert "pip install" in line
    assert "[neural]" in line
    assert "covey[neural]" not in line.replace("/covey[", "")
