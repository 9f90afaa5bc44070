"""The one training loop: Adam on shuffled batches, with a learning rate that warms up and then falls as a cosine."""

import math
import sys
import warnings
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array as Tensor
from sklearn.exceptions import ConvergenceWarning

from covey import progress
from covey.compute.memory import require_room
from covey.compute.rows import Array
from covey.errors import InputError
from covey.neural.batches import Batch, calls_of_epoch
from covey.neural.device import CHUNK_CELLS, by_chunks, compiled, most_steps, on_device, on_host, power_of_two
from covey.neural.examples import AnyExamples
from covey.neural.history import History
from covey.text import counted, format_number

_ADAM = optax.scale_by_adam(b2=0.99)
_WARM_UP_STEPS = 200
_LEAST_GAIN = 1e-4  # a smaller share of the loss is no improvement
_OVERFITTING = 0.8  # of the training loss at the best epoch


class Learner(Protocol):
    """What differs between the models. It is a JAX dataclass, so only a change to a static field compiles anew."""

    @property
    def measure(self) -> str: ...

    @property
    def lowers_it(self) -> bool:
        """Whether the gradient is that of the loss. An RBM's loss may rise as its likelihood does."""

    @property
    def effort(self) -> int:
        """The work of a step, beside that of plain backpropagation."""

    def gradient(self, network: Any, chains: Any, batch: Batch) -> tuple[Any, Any]:
        """The gradient, and the `chains`: whatever one step leaves for the next."""

    def losses(self, network: Any, rows: Tensor, labels: Tensor) -> Tensor:
        """One for each row, without noise."""


class State(NamedTuple):
    network: Any
    chains: Any = None
    moments: Any = None  # Adam's


class Plan(NamedTuple):
    n_epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    held_out_share: float  # 0 without early stopping
    patience: int
    verbose: bool
    is_last: bool = True  # False if more rows may follow, so that the rate must not fall
    unit: float = 1.0  # what the reported losses are multiplied by


def train(
    stage: str, learner: Learner, state: State, examples: AnyExamples, plan: Plan, generator: np.random.Generator
) -> tuple[State, History]:
    """The state after training, in NumPy arrays. The given state is not changed."""
    n_rows, samples, windows = examples.lessons(plan.held_out_share, generator)
    steps_per_epoch = math.ceil(n_rows / plan.batch_size)
    steps_per_call = _steps_per_call(learner, state.network, plan.batch_size, samples[0][0].shape[1], steps_per_epoch)

    learner, state = on_device((learner, state))
    state = state if state.moments else state._replace(moments=_start_adam(state.network))
    n_steps_done, curves, best, has_stopped = int(state.moments.count), [], state, False
    loss_before = plan.unit * _mean_loss(learner, state.network, *samples[0]) if learner.lowers_it else math.inf
    for epoch in range(plan.n_epochs):
        with progress.stage(f"{stage}, epoch {epoch + 1:,} of {plan.n_epochs:,}"):
            rates = _rates(plan, n_steps_done + epoch * steps_per_epoch, steps_per_epoch)
            calls = calls_of_epoch(windows(), rates, (steps_per_call, plan.batch_size), generator)
            for batches, n_steps, some_rates in calls:
                jax.block_until_ready(state)  # or JAX would queue up the whole table
                progress.step()
                state = _take_steps(learner, state, batches, n_steps, some_rates, np.float32(plan.weight_decay))
        curves.append([plan.unit * _mean_loss(learner, state.network, *sample) for sample in samples])
        _report(stage, learner.measure, curves, plan)
        if plan.held_out_share:
            best = on_host(state) if np.array(curves)[:, 1].argmin() == epoch else best
            if has_stopped := _should_stop(np.array(curves), plan.patience, needs_overfitting=not learner.lowers_it):
                break

    losses, *others = np.array(curves).T
    keeps_best = bool(others) and (has_stopped or learner.lowers_it)
    kept_epoch = int(others[0].argmin()) + 1 if keeps_best else len(losses)
    history = History(stage, learner.measure, losses, others[0] if others else None, kept_epoch)
    if losses[kept_epoch - 1] > 2 * loss_before + 1e-3 * plan.unit:
        message = f"{stage}: the {learner.measure} more than doubled in training; lower the learning rate."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return best if keeps_best else on_host(state), history


def require_room_to_train(sizes: list[int], batch_size: int) -> None:
    """For layers of these sizes: weights, gradients, two moments and copies, and a batch's activities."""
    n_weights = sum(map(math.prod, pairwise(sizes)))
    require_room(4 * n_weights + 2 * batch_size * sum(sizes), f"Training {counted(n_weights, 'weight')}")


_start_adam = compiled(_ADAM.init)


# XLA stops at 256 bits even where the CPU has wider vectors.
@partial(compiled, donate_argnums=1, compiler_options={"xla_cpu_prefer_vector_width": 512})
def _take_steps(learner: Learner, state: State, batches: Batch, n_steps: int, rates: Tensor, decay: float) -> State:
    def step(index: Tensor, state: State) -> State:
        gradient, chains = learner.gradient(state.network, state.chains, Batch(*(part[index] for part in batches)))
        directions, moments = _ADAM.update(gradient, state.moments)

        def moved(array: Tensor, direction: Tensor) -> Tensor:
            return array - rates[index] * (direction + decay * array if array.ndim == 2 else direction)

        return State(jax.tree.map(moved, state.network, directions), chains, moments)

    return jax.lax.fori_loop(0, n_steps, step, state)


@compiled
def _losses(both: tuple[Learner, Any], rows: Tensor, labels: Tensor) -> Tensor:
    learner, network = both
    # A unit that saturates would hide a weight that has run off.
    are_finite = jnp.stack([jnp.isfinite(array).all() for array in jax.tree.leaves(network)]).all()
    return jnp.where(are_finite, learner.losses(network, rows, labels), jnp.nan)


def _mean_loss(learner: Learner, network: Any, rows: Array, labels: Array) -> float:
    return float(by_chunks(_losses, (learner, network), rows, labels, dtype=np.float64).mean())


def _steps_per_call(learner: Learner, network: Any, batch_size: int, n_columns: int, steps_per_epoch: int) -> int:
    affordable = min(CHUNK_CELLS // n_columns // batch_size, most_steps((learner, network), batch_size, learner.effort))
    return max(1, min(affordable, max(16, power_of_two(steps_per_epoch)), 1024))


def _rates(plan: Plan, first_step: int, n_steps: int) -> Array:
    steps = np.arange(first_step, first_step + n_steps)
    if not plan.is_last:
        return plan.learning_rate * np.minimum(1, (steps + 1) / 10)
    total = plan.n_epochs * n_steps
    warmth = np.minimum(1, (steps + 1) / min(_WARM_UP_STEPS, total / 10))
    return plan.learning_rate * warmth * (1 + np.cos(np.pi * steps / total)) / 2


def _report(stage: str, measure: str, curves: list[list[float]], plan: Plan) -> None:
    if not np.isfinite(curves[-1]).all():
        raise InputError(
            f"{stage} stopped in epoch {len(curves):,}, because the loss is not finite; "
            f"try a learning rate below {plan.learning_rate:g}."
        )
    if plan.verbose:
        losses = ", held out ".join(map(format_number, curves[-1]))
        print(f"{stage}, epoch {len(curves):,} of {plan.n_epochs:,}: {measure} {losses}", file=sys.stderr, flush=True)


def _should_stop(curves: Array, patience: int, *, needs_overfitting: bool) -> bool:
    """An RBM's loss also stalls while it learns, so there the training rows must have gained what others did not."""
    if len(curves) <= patience:
        return False
    (training, held_out), earlier_held_out = curves[-patience:].min(axis=0), curves[:-patience, 1].min()
    is_overfitting = training < _OVERFITTING * curves[curves[:, 1].argmin(), 0]
    return bool(held_out > (1 - _LEAST_GAIN) * earlier_held_out and (is_overfitting or not needs_overfitting))
