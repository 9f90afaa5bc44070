import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits, load_iris
from sklearn.preprocessing import minmax_scale

from covey import RBM, InputError
from covey.blocks import MemoryBlocks
from covey.neural.units import choose_units

DIGITS, IRIS, CHANCE = load_digits().data, load_iris().data, np.random.default_rng(0)
BYTES = (DIGITS * 15.9).astype(np.uint8)
FLAGS = CHANCE.integers(2, size=(150, 3)).astype(float)


@pytest.mark.parametrize(
    ("X", "top"), [(DIGITS, 16), (DIGITS / 16, 1), (BYTES.astype(float), 255), (FLAGS, 1), (FLAGS * 0.7, 1)]
)
def test_pixels_and_answers_get_bernoulli_units(X, top):
    units = choose_units(MemoryBlocks(X), "auto", "auto")
    assert not units.is_gaussian
    assert_allclose(units.activities(MemoryBlocks(X)), X / top, rtol=1e-6)


@pytest.mark.parametrize(
    "X",
    [
        IRIS,
        minmax_scale(IRIS),
        IRIS / 1000,
        np.where(np.arange(750).reshape(150, 5) == 7, 2.0, FLAGS[:, [0, 1, 2, 0, 1]]),
        np.column_stack([FLAGS, CHANCE.integers(18, 90, 150)]),
        np.column_stack([FLAGS, CHANCE.integers(0, 90, 150)]),
        FLAGS * CHANCE.exponential(1000, FLAGS.shape),
    ],
)
def test_other_tables_are_standardised(X):
    units = choose_units(MemoryBlocks(X), "auto", "auto")
    assert units.is_gaussian
    assert_allclose(units.activities(MemoryBlocks(X)), (X - X.mean(axis=0)) / X.std(axis=0, ddof=1), atol=1e-6)


def test_long_float32_sums():
    units = choose_units(blocks := MemoryBlocks(np.full((2_000_000, 1), 0.1, np.float32)), "auto", "auto")
    assert units.offset == np.float32(0.1)
    assert not units.activities(blocks).any()


def test_gaussian_units_leave_the_proportions_of_pixels():
    assert np.ptp(choose_units(MemoryBlocks(DIGITS), "gaussian", "auto").scale) == 0


def test_bernoulli_units_refuse_values_outside_their_range():
    rbm = RBM(3, visible="bernoulli", n_epochs=1)
    for use in rbm.fit, rbm.partial_fit, lambda X: rbm.fit(X / 255).transform(X), rbm.partial_fit:
        with pytest.raises(InputError, match="take values from 0 to 1, but the table's run from 0 to 254"):
            use(BYTES)
    with pytest.raises(InputError, match=r"run from -0\.01 to 0\.99"):
        rbm.fit(FLAGS - 0.01)
    assert np.isfinite(rbm.fit(DIGITS / 16 * (1 + 1e-15)).transform(DIGITS / 15)).all()
