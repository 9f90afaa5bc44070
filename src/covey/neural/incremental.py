"""`fit` and `partial_fit` for the models that are trained in one stage."""

from abc import abstractmethod
from functools import partial
from typing import Any, Self

import numpy as np

from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import as_generator, has_no_rows
from covey.neural.base import NeuralModel
from covey.neural.examples import AnyExamples, examples_of
from covey.neural.history import History
from covey.neural.training import Learner, Plan, State, train
from covey.neural.units import Units, require_unit_range

_ROWS_TO_COME = 2**40  # `partial_fit` plans as for a large table


class IncrementalModel(NeuralModel):
    """A model that is trained in one stage, which `partial_fit` can carry on."""

    _progress: tuple[State, np.random.Generator] | None = None  # for the next `partial_fit`

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train a new model on the rows of `X`. `y` is ignored."""
        blocks, generator = self._training_blocks(X), as_generator(self.random_state)
        sizes = [blocks.n_columns, *self._hidden_sizes()]
        plan, units = self._plan(blocks.n_rows, sizes, self.n_epochs), self._choose_units(blocks)
        examples = examples_of(blocks, partial(units.activities, are_checked=True), generator)
        network = self._untrained(sizes, examples.sample(), units, generator)
        state, history = self._train(self._first_state(network, plan), examples, plan, units, generator)
        self._check_columns(X, blocks, reset=True)
        self._keep(units, state.network, history)
        self._progress = None
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Train for one epoch on the rows of `X`, at a steady learning rate and without early stopping.

        The first call settles the units and the scaling. `y` is ignored.
        """
        if has_no_rows(X):
            return self
        is_first = not hasattr(self, "history_")
        blocks = self._training_blocks(X)
        if not is_first:
            self._check_columns(X, blocks, reset=False)
        sizes = [blocks.n_columns, *self._hidden_sizes()]
        if not is_first and not (sizes == self._network.sizes and self._is_as_built()):
            raise InputError("The layers or units have changed since the last fit; call fit, not partial_fit.")
        plan = self._plan(_ROWS_TO_COME, sizes, 1)._replace(held_out_share=0.0, is_last=False)
        units = self._choose_units(blocks) if is_first else self._units.widened(blocks)
        if is_first and units.is_gaussian and blocks.n_rows < 2:
            raise InputError("The first call of partial_fit measures the columns' spread, so 1 sample is too few.")
        if self.visible == "bernoulli":
            require_unit_range(blocks)
        generator = as_generator(self.random_state) if self._progress is None else self._progress[1]
        convert = units.activities if units.is_gaussian else lambda some: units.activities(some).clip(0, 1)
        examples = examples_of(blocks, convert, generator)
        if self._progress is None:
            network = self._untrained(sizes, examples.sample(), units, generator) if is_first else self._network
            state = self._first_state(network, plan)
        else:
            state = self._progress[0]
            fresh = self._first_state(state.network, plan).chains
            state = state if np.shape(state.chains) == np.shape(fresh) else state._replace(chains=fresh)
        state, history = self._train(state, examples, plan, units, generator)
        self._check_columns(X, blocks, reset=is_first)
        earlier = np.empty(0) if is_first else self.loss_curve_
        losses = np.concatenate([earlier, history.losses])
        self._keep(units, state.network, History(history.stage, history.measure, losses, None, len(losses)))
        self._progress = state, generator
        return self

    def _train(
        self, state: State, examples: AnyExamples, plan: Plan, units: Units, generator: np.random.Generator
    ) -> tuple[State, History]:
        return train("Training", self._learner(units), state, examples, plan._replace(unit=units.error_unit), generator)

    def _keep(self, units: Units, network: Any, history: History) -> None:
        self._units, self._network, self.history_ = units, network, [history]

    def _is_as_built(self) -> bool:
        """Whether the parameters still describe the fitted network."""
        return self.visible in ("auto", self.visible_)

    def _first_state(self, network: Any, plan: Plan) -> State:
        return State(network)

    @abstractmethod
    def _hidden_sizes(self) -> list[int]: ...

    @abstractmethod
    def _untrained(self, sizes: list[int], sample: Array, units: Units, generator: np.random.Generator) -> Any: ...

    @abstractmethod
    def _learner(self, units: Units) -> Learner: ...
