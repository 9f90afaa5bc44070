import jax
import numpy as np
from scipy import stats

from covey.neural import noise

SEEDS = noise.new_seeds(np.random.default_rng(0), 2000)
uniform = jax.jit(noise.uniform, static_argnums=1)


def test_draws_have_their_distributions():
    values = np.asarray(uniform(SEEDS[0], (400, 500))).ravel()
    assert 0 < values.min() < values.max() < 1
    assert stats.kstest(values, "uniform").pvalue > 0.001
    assert (
        stats.kstest(np.asarray(jax.jit(noise.normal, static_argnums=1)(SEEDS[1], (200_000,))), "norm").pvalue > 0.001
    )


def test_neighbours_are_independent():
    values = np.asarray(uniform(SEEDS[2], (400, 500)))
    for left, right in (values[1:], values[:-1]), (values[:, 1:], values[:, :-1]):
        counts = np.histogram2d(left.ravel(), right.ravel(), 16)[0]
        assert stats.chisquare(counts.ravel()).pvalue > 0.001


def test_a_seed_and_its_branches_are_independent():
    def draws(seed):
        seeds = [seed, *(noise.branch(seed, number) for number in range(3)), noise.branch(noise.branch(seed, 1), 0)]
        return jax.numpy.concatenate([noise.uniform(seed, (4,)) for seed in seeds])

    correlations = np.corrcoef(np.asarray(jax.jit(jax.vmap(draws))(SEEDS)).T)
    assert np.abs(correlations - np.eye(20)).max() < 4 / len(SEEDS) ** 0.5
