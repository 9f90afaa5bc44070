"""The records of the neural models."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np

from covey.compute.rows import Array
from covey.neural import RBM, Autoencoder, DeepBeliefNet
from covey.neural.belief import BeliefNet
from covey.neural.boltzmann import Machine, Stack
from covey.neural.coder import Coder
from covey.neural.history import History
from covey.neural.layers import Layer
from covey.neural.units import Units
from covey.storage.estimators import SavedEstimator
from covey.storage.fields import Amount, Count, Finite, Names, NonNegative, Positive, require

Weights = Annotated[Array, lambda array: array.dtype == np.float32 and array.size and np.isfinite(array).all()]


@dataclass(frozen=True)
class SavedLayer:
    weights: Annotated[Weights, "inputs", "outputs"]
    bias: Annotated[Weights, "outputs"]


@dataclass(frozen=True)
class SavedMachine:
    """Its sizes have no names, since a net has machines of several."""

    weights: Weights
    visible_bias: Weights
    hidden_bias: Weights
    centre: Weights
    log_variance: Weights | None

    def restore(self) -> Machine:
        vectors = (self.visible_bias, self.centre, self.centre if self.log_variance is None else self.log_variance)
        shapes = {(*self.hidden_bias.shape, *vector.shape) for vector in vectors}
        require(
            shapes == {self.weights.shape} and self.hidden_bias.ndim == self.centre.ndim == 1, "an RBM is misshapen"
        )
        return Machine(**vars(self))


@dataclass(frozen=True)
class SavedUnits:
    is_gaussian: bool
    offset: Annotated[Finite, "columns"]
    scale: Annotated[Positive, "columns"]
    lowest: Annotated[Finite, "columns"]
    highest: Annotated[Finite, "columns"]
    error_unit: Amount


@dataclass(frozen=True)
class SavedHistory:
    stage: str
    measure: str
    losses: Annotated[NonNegative, "epochs", len]
    held_out_losses: Annotated[NonNegative, "epochs"] | None
    kept_epoch: Count

    def __post_init__(self) -> None:
        require(self.kept_epoch <= len(self.losses), "it kept an epoch that it never ran")


@dataclass(frozen=True)
class SavedNeural(SavedEstimator):
    units: SavedUnits
    stages: Annotated[list[SavedHistory], len]

    @classmethod
    def _state(cls, model: Any) -> dict[str, Any]:
        stages = [SavedHistory(**vars(history)) for history in model.history_]
        return {"units": SavedUnits(**vars(model._units)), "stages": stages}

    def _restore_state(self, model: Any) -> None:
        model._units = Units(**vars(self.units))
        model.history_ = [History(**vars(stage)) for stage in self.stages]

    def _stack(self, saved: list[SavedMachine]) -> Stack:
        stack = Stack(tuple(machine.restore() for machine in saved))
        sizes = [self.n_features_in_, *stack.sizes[1:]]
        require([tuple(machine.sizes) for machine in stack.machines] == list(pairwise(sizes)), "its layers do not meet")
        are_gaussian = [machine.log_variance is not None for machine in saved]
        require(are_gaussian == [self.units.is_gaussian] + [False] * (len(saved) - 1), "a layer has the wrong units")
        return stack


@dataclass(frozen=True)
class SavedAutoencoder(SavedNeural):
    activation: Literal["silu", "relu", "tanh", "sigmoid", "linear"]
    centre: Annotated[Weights, "columns"]
    encoder: Annotated[list[SavedLayer], len]
    decoder: list[SavedLayer | Weights]  # only biases, if the weights are tied

    @classmethod
    def _state(cls, model: Autoencoder) -> dict[str, Any]:
        coder = model._network
        return super()._state(model) | {
            "activation": coder.activation,
            "centre": coder.centre,
            "encoder": [SavedLayer(*layer) for layer in coder.encoder],
            "decoder": [layer.bias if layer.weights is None else SavedLayer(*layer) for layer in coder.decoder],
        }

    def _restore_state(self, model: Autoencoder) -> None:
        super()._restore_state(model)
        encoder = tuple(Layer(**vars(layer)) for layer in self.encoder)
        decoder = tuple(Layer(**vars(it)) if isinstance(it, SavedLayer) else Layer(None, it) for it in self.decoder)
        model._progress = None
        model._network = coder = Coder(encoder, decoder, self.centre, self.activation, not self.units.is_gaussian)
        _require_sizes(coder.layers, [*coder.sizes, *coder.sizes[-2::-1]])


@dataclass(frozen=True)
class SavedRBM(SavedNeural):
    machine: SavedMachine

    @classmethod
    def _state(cls, model: RBM) -> dict[str, Any]:
        return super()._state(model) | {"machine": SavedMachine(*model._network)}

    def _restore_state(self, model: RBM) -> None:
        super()._restore_state(model)
        model._progress = model._draws = None
        (model._network,) = self._stack([self.machine]).machines


@dataclass(frozen=True)
class SavedLabels:
    classes: Annotated[Array, "classes"] | Annotated[Names, "classes"]
    n_labelled: Count
    classifier: list[SavedLayer]
    top: SavedMachine

    @classmethod
    def of(cls, model: DeepBeliefNet, belief: BeliefNet) -> Self:
        layers = [SavedLayer(*layer) for layer in belief.classifier]
        return cls(model.classes_, model.n_labelled_, layers, SavedMachine(*belief.top))


@dataclass(frozen=True)
class SavedDeepBeliefNet(SavedNeural):
    machines: Annotated[list[SavedMachine], len]
    labels: SavedLabels | None

    @classmethod
    def _state(cls, model: DeepBeliefNet) -> dict[str, Any]:
        return super()._state(model) | {
            "machines": [SavedMachine(*machine) for machine in model._network.machines],
            "labels": model._belief and SavedLabels.of(model, model._belief),
        }

    def _restore_state(self, model: DeepBeliefNet) -> None:
        super()._restore_state(model)
        model._network, model._belief, model.n_labelled_ = self._stack(self.machines), None, 0
        require(len(self.stages) == len(self.machines) + 2 * bool(self.labels), "a stage of its training is missing")
        if labels := self.labels:
            n_classes, sizes, top = len(labels.classes), model._network.sizes, labels.top.restore()
            require(len(np.unique(labels.classes)) == n_classes >= 2, "its classes are not distinct")
            _require_sizes(classifier := [Layer(**vars(layer)) for layer in labels.classifier], [*sizes, n_classes])
            has_the_units = (top.log_variance is None) == (self.machines[-1].log_variance is None)
            require(has_the_units and top.sizes == [sizes[-2] + n_classes, sizes[-1]], "its top layer does not fit")
            model._belief, model.classes_ = BeliefNet(tuple(classifier), top), labels.classes
            model.n_labelled_ = labels.n_labelled


def _require_sizes(layers: list[Layer], sizes: list[int]) -> None:
    shapes = [(layer.weights.shape, layer.bias.shape) for layer in layers]
    require(shapes == [(pair, pair[1:]) for pair in pairwise(sizes)], "its layers do not meet")
