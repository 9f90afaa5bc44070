"""What the three neural estimators share: the training parameters, their checks, and the way rows go in and out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from covey.blocks import Blocks, MemoryBlocks, Stream, StreamedBlocks, streamed
from covey.blocks.lazy import row_by_row
from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import Transformer, require_count, require_flag, require_number
from covey.neural import shuffled
from covey.neural.codes import decode, encode, squared_error
from covey.neural.device import by_chunks, power_of_two
from covey.neural.history import History
from covey.neural.training import Plan, require_room_to_train
from covey.neural.units import Units, choose_units
from covey.summary import LabelledTable, Summary
from covey.text import counted, quoted

_FEWEST_STEPS, _USUAL_EPOCHS, _MOST_STEPS, _MOST_EPOCHS = 4_000, 20, 40_000, 500


class NeuralModel(Transformer, ABC):
    n_jobs = None
    visible: str
    scale: bool | str
    n_epochs: int | str
    batch_size: int | str
    learning_rate: float | str
    weight_decay: float | str
    early_stopping: bool
    validation_fraction: float
    n_iter_no_change: int
    random_state: Any
    verbose: bool

    history_: list[History]
    _units: Units
    _network: Any  # it has `encode` and `decode`, and `sizes` from the columns to the code

    @row_by_row
    def transform(self, X: Any) -> Any:
        """The code of each row of `X`. For an RBM or a net, that is the probabilities of the top hidden units."""
        return self._for_rows(encode, self._fitted_network(), X)

    @row_by_row
    def inverse_transform(self, X: Any) -> Any:
        """The rows, in their original units, that have the codes `X`."""
        network, blocks = self._fitted_network(), self._blocks(X)
        if blocks.n_columns != self._n_features_out:
            raise InputError(f"The codes have {counted(blocks.n_columns, 'column')}, not {self._n_features_out}.")
        with np.errstate(over="ignore"):
            codes = blocks.matrix.astype(np.float32, copy=False)
        blocks.require_finite(codes)
        rows = by_chunks(decode, network, codes, dtype=blocks.dtype)
        blocks.require_finite(rows)
        return self._units.cells(rows)

    @row_by_row
    def reconstruction_error(self, X: Any) -> Any:
        """For each row of `X`, its squared distance from its reconstruction, in the columns as they were scaled."""
        errors = self._for_rows(squared_error, self._fitted_network(), X)
        errors *= self._units.error_unit
        return errors

    def summary(self) -> Summary:
        """The table "training", with a line for each stage."""
        sizes = "-".join(map(str, self._fitted_network().sizes))
        is_held_out = self._main_history.held_out_losses is not None
        columns = ["epochs", "first loss", "loss", *(["kept epoch", "held-out loss"] * is_held_out)]
        lines = []
        for history in self.history_:
            line = [len(history.losses), history.losses[0], history.losses[history.kept_epoch - 1]]
            held_out = math.nan if history.held_out_losses is None else history.held_out_losses[history.kept_epoch - 1]
            lines.append(line + [history.kept_epoch, held_out] * is_held_out)
        stages = [f"{history.stage} ({history.measure})" for history in self.history_]
        table = LabelledTable("Training, with losses per row", stages, columns, np.array(lines))
        constant = self.constant_columns_.tolist() if self._units.is_gaussian else []  # pictures have blank margins
        notes = [f"Constant, so there was nothing to learn from: {quoted(constant)}."] if constant else []
        return Summary(f"{self._description(sizes)}. The visible layer has {self._units}.", {"training": table}, notes)

    @property
    def loss_curve_(self) -> Array:
        return self._main_history.losses

    @property
    def validation_loss_curve_(self) -> Array | None:
        return self._main_history.held_out_losses

    @property
    def n_iter_(self) -> int:
        return len(self.loss_curve_)

    @property
    def visible_(self) -> str:
        return "gaussian" if self._units.is_gaussian else "bernoulli"

    @property
    def mean_(self) -> Array:
        return self._units.offset

    @property
    def scale_(self) -> Array:
        return self._units.scale

    @property
    def constant_columns_(self) -> Array:
        return np.array(self._column_names(), dtype=object)[self._units.lowest == self._units.highest]

    @property
    def _main_history(self) -> History:
        return self.history_[-1]

    @property
    def _n_features_out(self) -> int:
        return self._network.sizes[-1]

    @abstractmethod
    def _description(self, sizes: str) -> str: ...

    @abstractmethod
    def _usual_decay(self, n_rows: int) -> float: ...

    def _fitted_network(self) -> Any:
        check_is_fitted(self)
        return self._network

    def _blocks(self, X: Any, sample_weight: Any = None, *, width: int | None = None) -> MemoryBlocks:
        # Images come as bytes, which float32 holds exactly.
        is_small = type(X) is np.ndarray and X.dtype.kind in "biu" and X.itemsize <= 2
        return super()._blocks(X.astype(np.float32) if is_small else X, sample_weight, width=width or 16)

    def _training_blocks(self, X: Any) -> MemoryBlocks | StreamedBlocks:
        """A stream that fits in one window is read only once."""
        if not isinstance(stream := streamed(X), Stream):
            return self._blocks(X)
        blocks = StreamedBlocks(stream, width=16)
        if blocks.n_rows * blocks.n_columns > shuffled.WINDOW_CELLS:
            return blocks
        blocks.require_finite(matrix := blocks.take(np.arange(blocks.n_rows)))
        return MemoryBlocks(matrix, names=blocks.names, width=16)

    def _for_rows(self, function: Callable[..., Any], network: Any, X: Any) -> Array:
        blocks = self._new_blocks(X)
        return by_chunks(function, network, self._units.activities(blocks), dtype=blocks.dtype)

    def _trained_sizes(self, sizes: list[int]) -> list[int]:
        """Of all the layers that have weights of their own."""
        return sizes

    def _choose_units(self, blocks: Blocks) -> Units:
        return choose_units(blocks, self.visible, self.scale)

    def _plan(self, n_rows: int, sizes: list[int], n_epochs: Any) -> Plan:
        """The checked parameters, with each "auto" settled for that many rows and layers of those sizes."""
        require_flag("early_stopping", self.early_stopping)
        batch_size = min(128, max(16, power_of_two(1 + n_rows // 32)))
        if not is_auto(self.batch_size):
            batch_size = min(require_count("batch_size", self.batch_size), max(32, power_of_two(n_rows)))
        if is_auto(n_epochs):
            steps = math.ceil(n_rows / batch_size)
            n_steps = min(max(_USUAL_EPOCHS * steps, _FEWEST_STEPS), _MOST_STEPS)
            n_epochs = min(math.ceil(n_steps / steps), _MOST_EPOCHS)
        # Adam moves every weight at about this rate, and a unit feels the sum of the moves.
        rate = min(0.01, 0.07 / math.sqrt(max(sizes)))
        if not is_auto(self.learning_rate):
            rate = require_number("learning_rate", self.learning_rate, "above 0", lambda rate: 0 < rate < 1e38)
        share = require_number("validation_fraction", self.validation_fraction, "between 0 and 1", lambda s: 0 < s < 1)
        decay = self._usual_decay(n_rows) if is_auto(self.weight_decay) else self.weight_decay
        require_room_to_train(self._trained_sizes(sizes), batch_size)
        return Plan(
            n_epochs=require_count("n_epochs", n_epochs),
            batch_size=batch_size,
            learning_rate=rate,
            weight_decay=require_number("weight_decay", decay, "from 0 up", lambda decay: 0 <= decay < 1e38),
            held_out_share=share if self.early_stopping else 0.0,
            patience=require_count("n_iter_no_change", self.n_iter_no_change),
            verbose=bool(self.verbose),
        )


def require_sizes(hidden_sizes: Any) -> list[int]:
    """One number is one layer."""
    sizes = list(hidden_sizes) if isinstance(hidden_sizes, list | tuple | range | np.ndarray) else [hidden_sizes]
    if not sizes:
        raise InputError("hidden_sizes must give at least one layer.")
    return [require_count("Each of hidden_sizes", size) for size in sizes]


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"
