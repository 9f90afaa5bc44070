"""The restricted Boltzmann machine estimator."""

import math
from typing import Any

import numpy as np
from jax import Array as Tensor

from covey.blocks import Stream, streamed
from covey.blocks.lazy import mean_of, row_by_row
from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import as_generator, require_count, require_flag, require_number
from covey.neural import annealing
from covey.neural.boltzmann import ContrastiveDivergence, Machine, Stack, untrained
from covey.neural.device import compiled
from covey.neural.history import History
from covey.neural.incremental import IncrementalModel
from covey.neural.sampling import gibbs_steps, imagine
from covey.neural.training import Plan, State
from covey.neural.units import Units


class RBM(IncrementalModel):
    """A restricted Boltzmann machine: a probability model of the rows, with one layer of binary hidden units.

    Parameters
    ----------
    n_components : int
        Hidden units.
    visible : "auto", "bernoulli" or "gaussian"
        Bernoulli units take values from 0 to 1. "auto" chooses them for pixels and yes/no answers.
        Gaussian units each learn a variance.
    n_gibbs_steps : int
        The k of contrastive divergence.
    persistent : bool
        Let the chains run on from step to step, instead of starting them at each batch.
    scale, n_epochs, batch_size, learning_rate, weight_decay : as for `Autoencoder`
    early_stopping, validation_fraction, n_iter_no_change : as for `Autoencoder`
        But it stops early only if the training loss has also fallen by a fifth since the best epoch.
    random_state, verbose : as for `Autoencoder`

    Attributes
    ----------
    components_, intercept_hidden_, intercept_visible_ : as in scikit-learn
    variance_ : of each Gaussian unit given the hidden ones; None for Bernoulli units
    visible_, mean_, scale_, constant_columns_ : as for `Autoencoder`
    loss_curve_, validation_loss_curve_, history_, n_iter_ : as for `Autoencoder`
        The loss is the reconstruction error, since the likelihood takes too long to follow.
    """

    _network: Machine
    _draws: np.random.Generator | None = None
    _log_z: float | None = None  # the estimate that `score_samples` made

    def __init__(
        self,
        n_components: int = 256,
        *,
        visible: str = "auto",
        n_gibbs_steps: int = 1,
        persistent: bool = True,
        scale: bool | str = "auto",
        n_epochs: int | str = "auto",
        batch_size: int | str = "auto",
        learning_rate: float | str = "auto",
        weight_decay: float | str = "auto",
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 10,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.visible = visible
        self.n_gibbs_steps = n_gibbs_steps
        self.persistent = persistent
        self.scale = scale
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state
        self.verbose = verbose

    @row_by_row
    def free_energy(self, X: Any) -> Any:
        """For each row of `X`, minus its log-probability, but for the constant log Z. Higher is more unusual."""
        return self._for_rows(_free_energy, self._fitted_network(), X)

    def log_partition(self, *, n_chains: int = 100, n_steps: int = 10_000) -> annealing.Estimate:
        """log Z as (`value`, `standard_error`), by annealed importance sampling with `n_chains` chains of `n_steps`.

        Too few steps give too low a value, and so too high a likelihood.
        """
        n_chains, n_steps = require_count("n_chains", n_chains), require_count("n_steps", n_steps)
        return annealing.log_partition(self._fitted_network(), n_chains, n_steps, as_generator(self.random_state))

    def score_samples(self, X: Any, log_partition: annealing.Estimate | float | None = None) -> Any:
        """The log-likelihood of each row of `X` in nats; for Gaussian units, a density in the columns' own units.

        `log_partition` is log Z, or the result of that method. Without it, the first call after a fit estimates
        log Z, and later calls use the same value. Bernoulli units need rows that are fully on or off.
        """
        if not isinstance(streamed(X), Stream):
            self._require_states(X)  # before the long estimate
        if log_partition is None and self._log_z is None:
            self._log_z = self.log_partition().value
        log_z = self._log_z if log_partition is None else log_partition
        value = log_z.value if isinstance(log_z, annealing.Estimate) else log_z
        return self._log_likelihood(X, require_number("log_partition", value, "that is finite", math.isfinite))

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of the rows of `X`. `y` is ignored."""
        return mean_of(self.score_samples(X))

    def gibbs(self, X: Any, n_steps: int = 1) -> Array:
        """The rows of `X` after `n_steps` Gibbs steps. Each call draws afresh, so that calls can be chained."""
        machine, blocks = self._fitted_network(), self._new_blocks(X)
        self._draws = self._draws or as_generator(self.random_state)
        rows = gibbs_steps(machine, self._units.activities(blocks), require_count("n_steps", n_steps), self._draws)
        return self._units.cells(rows.astype(blocks.dtype))

    def generate(self, n_samples: int = 1, *, n_steps: int = 1000, random_state: Any = None) -> Array:
        """`n_samples` imagined rows, each the end of its own chain of `n_steps` Gibbs steps.

        Bernoulli units give their probabilities, and Gaussian ones draws within each column's range in training.
        `random_state` is the model's own unless it is given.
        """
        generator = as_generator(self.random_state if random_state is None else random_state)
        return imagine((), self._fitted_network(), None, self._units, n_samples, n_steps, generator)

    @property
    def components_(self) -> Array:
        return self._network.components

    @property
    def intercept_hidden_(self) -> Array:
        weights, bias = self._network.as_layer()
        return bias - self._network.centre @ weights

    @property
    def intercept_visible_(self) -> Array:
        return np.asarray(self._network.intercept)

    @property
    def variance_(self) -> Array | None:
        return np.square(np.asarray(self._network.deviation)) if self._units.is_gaussian else None

    @row_by_row
    def _log_likelihood(self, X: Any, log_z: float) -> Any:
        self._require_states(X)
        stretch = np.log(self._units.scale).sum() if self._units.is_gaussian else 0.0
        return -self.free_energy(X).astype(np.float64) - stretch - log_z

    def _require_states(self, X: Any) -> None:
        cells, units = self._new_blocks(X).matrix, self._units
        if not units.is_gaussian and not ((cells == 0) | (cells == units.scale[0])).all():
            self._blocks(X).require_finite(cells)
            raise InputError(
                f"Bernoulli units give a likelihood only to rows of 0 and {units.scale[0]:g}; "
                "binarise the rows, or use the free energy."
            )

    def _usual_decay(self, n_rows: int) -> float:
        return 0.05

    def _description(self, sizes: str) -> str:
        return f"Restricted Boltzmann machine {sizes}"

    def _hidden_sizes(self) -> list[int]:
        return [require_count("n_components", self.n_components)]

    def _untrained(self, sizes: list[int], sample: Array, units: Units, generator: np.random.Generator) -> Machine:
        return untrained(sample, sizes[-1], generator, is_gaussian=units.is_gaussian)

    def _first_state(self, network: Machine, plan: Plan) -> State:
        require_flag("persistent", self.persistent)
        return State(network, network.new_chains(plan.batch_size) if self.persistent else None)

    def _learner(self, units: Units) -> ContrastiveDivergence:
        return ContrastiveDivergence(Stack(()), require_count("n_gibbs_steps", self.n_gibbs_steps))

    def _keep(self, units: Units, network: Any, history: History) -> None:
        super()._keep(units, network, history)
        self._draws = None
        self.__dict__.pop("_log_z", None)


@compiled
def _free_energy(machine: Machine, rows: Tensor) -> Tensor:
    return machine.free_energy(rows)
