"""The autoencoder estimator."""

from typing import Any

import numpy as np

from covey.blocks import Blocks
from covey.blocks.lazy import mean_of
from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import require_choice, require_flag
from covey.neural.base import require_sizes
from covey.neural.coder import ACTIVATIONS, Coder, Reconstruction
from covey.neural.incremental import IncrementalModel
from covey.neural.units import Units, choose_units

_MEASURES = {"squared": "squared error", "cross_entropy": "cross-entropy"}


class Autoencoder(IncrementalModel):
    """A network that learns to reproduce each row from a short code.

    Parameters
    ----------
    hidden_sizes : int or sequence of int
        The layers from the input to the code, which is the last. The decoder mirrors them.
    activation : "silu", "relu", "tanh", "sigmoid" or "linear"
        With "linear" the code spans the subspace of PCA.
    tied : bool
        Decode with the transposed weights of the encoder.
    loss : "squared" or "cross_entropy"
        Cross-entropy needs Bernoulli units.
    visible : "auto", "bernoulli" or "gaussian"
        Bernoulli units take values from 0 to 1. "auto" chooses them for pixels and yes/no answers.
    scale : "auto" or bool
        Standardise the columns for Gaussian units. "auto" does, unless the cells are like pixels.
    n_epochs, batch_size, learning_rate, weight_decay : number or "auto"
        "auto" goes by the size of the table and of the layers.
    early_stopping, validation_fraction, n_iter_no_change : bool, float and int
        Hold out `validation_fraction` of the rows, stop when their loss has not fallen for `n_iter_no_change`
        epochs, and keep the best epoch.
    random_state : int, numpy.random.Generator or None
        The seed of the first weights and of the shuffling.
    verbose : bool
        Print the loss after each epoch to standard error.

    Attributes
    ----------
    coefs_, intercepts_ : each layer's weights (inputs × outputs) and biases, from the input to the output
    components_ : the weights of the first layer, one row for each of its units
    visible_ : the kind of visible unit
    mean_, scale_ : the network sees (X − mean_) / scale_
    constant_columns_ : names of the columns that never varied in training
    loss_curve_, validation_loss_curve_ : loss per row after each epoch; the second is None without early stopping
    history_ : those curves, in a list with one entry for each stage of training
    n_iter_ : epochs run
    """

    _network: Coder

    def __init__(
        self,
        hidden_sizes: Any = (64, 32, 2),
        *,
        activation: str = "silu",
        tied: bool = False,
        loss: str = "squared",
        visible: str = "auto",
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
        self.hidden_sizes = hidden_sizes
        self.activation = activation
        self.tied = tied
        self.loss = loss
        self.visible = visible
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

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the mean reconstruction error of the rows of `X`. `y` is ignored."""
        return -mean_of(self.reconstruction_error(X))

    @property
    def coefs_(self) -> list[Array]:
        return [layer.weights for layer in self._network.layers]

    @property
    def intercepts_(self) -> list[Array]:
        first, *others = self._network.layers
        return [first.bias - self._network.centre @ first.weights, *(layer.bias for layer in others)]

    @property
    def components_(self) -> Array:
        return self.coefs_[0].T

    def _usual_decay(self, n_rows: int) -> float:
        """Few rows need more, or the net threads a curve through each of them. A linear one cannot."""
        return 0.0 if self.activation == "linear" else min(1.0, max(0.1, 300 / n_rows))

    def _description(self, sizes: str) -> str:
        coder = self._network
        return f"Autoencoder {sizes} and back, with {coder.activation} units{' and tied weights' * coder.is_tied}"

    def _is_as_built(self) -> bool:
        coder = self._network
        return super()._is_as_built() and (self.activation, self.tied) == (coder.activation, coder.is_tied)

    def _hidden_sizes(self) -> list[int]:
        return require_sizes(self.hidden_sizes)

    def _trained_sizes(self, sizes: list[int]) -> list[int]:
        return sizes if self.tied else [*sizes, *sizes[-2::-1]]

    def _choose_units(self, blocks: Blocks) -> Units:
        require_choice("activation", self.activation, tuple(ACTIVATIONS))
        require_choice("loss", self.loss, tuple(_MEASURES))
        require_flag("tied", self.tied)
        is_linear = self.activation == "linear" and self.loss == "squared" and self.visible == "auto"
        must_be_bounded = self.loss == "cross_entropy" and self.visible == "auto"
        return choose_units(
            blocks, "gaussian" if is_linear else self.visible, self.scale, must_be_bounded=must_be_bounded
        )

    def _untrained(self, sizes: list[int], sample: Array, units: Units, generator: np.random.Generator) -> Coder:
        return Coder.untrained(
            sizes, sample.mean(axis=0), generator, self.activation, tied=self.tied, bounded=not units.is_gaussian
        )

    def _learner(self, units: Units) -> Reconstruction:
        require_choice("loss", self.loss, tuple(_MEASURES))
        if self.loss == "cross_entropy" and units.is_gaussian:
            raise InputError("The cross-entropy loss needs Bernoulli units, not Gaussian ones.")
        return Reconstruction(_MEASURES[self.loss])
