"""The deep belief net estimator."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from covey.blocks.lazy import row_by_row
from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import as_generator, require_count, require_number
from covey.neural.base import NeuralModel, is_auto, require_sizes
from covey.neural.belief import BeliefNet, fine_tune, pretrain, teach_labels
from covey.neural.boltzmann import Stack
from covey.neural.classifier import class_probabilities, likeliest_classes
from covey.neural.device import by_chunks, require_no_fork
from covey.neural.examples import examples_of
from covey.neural.history import History
from covey.neural.imagining import label_units
from covey.neural.labels import apart, code_of, encode_labels, known_labels
from covey.neural.sampling import imagine
from covey.tables.arrays import as_weights

_PRETRAINING_RATE = 0.01  # long steps cost an RBM likelihood, but give sparse features that classify better


class DeepBeliefNet(ClassifierMixin, NeuralModel):
    """A stack of RBMs, trained one after another without labels.

    Labels add two things. A copy of the stack gets an output layer and is fine-tuned to `predict`. A copy of the top
    RBM gets label units and learns to `generate`. The stack itself stays as it was, and serves `transform`.

    Parameters
    ----------
    hidden_sizes : int or sequence of int
        From the bottom up; the last is the code.
    n_epochs : int or "auto"
        Of fine-tuning.
    n_pretraining_epochs : int, "auto" or None
        Of each RBM. None takes `n_epochs`.
    dropout : float
        The share of hidden units, and of Bernoulli visible ones, that each step of fine-tuning leaves out.
    sam_radius : float
        Above 0, fine-tune by sharpness-aware minimisation, at twice the cost. About 1 suits nets of a million weights.
    unlabelled : "auto", None or a label
        What stands for no label, besides None, NaN and empty text. "auto" takes -1, unless the labels are -1 and one
        other, or others are negative too. It refuses to guess for -1, 0 and 1.
    visible, scale, batch_size, learning_rate, weight_decay : as for `Autoencoder`
    early_stopping, validation_fraction, n_iter_no_change, random_state, verbose : as for `Autoencoder`

    Attributes
    ----------
    classes_ : the sorted labels, if there were any
    n_labelled_ : rows that had a label
    components_ : the weights of the bottom RBM, one row for each hidden unit
    history_ : the losses of each stage of training
    loss_curve_, validation_loss_curve_, n_iter_ : of fine-tuning; without labels, of the top RBM
    visible_, mean_, scale_, constant_columns_ : as for `Autoencoder`
    """

    classes_: Array
    n_labelled_: int
    _network: Stack
    _belief: BeliefNet | None  # what labels add

    def __init__(
        self,
        hidden_sizes: Any = (256, 256),
        *,
        visible: str = "auto",
        scale: bool | str = "auto",
        n_epochs: int | str = "auto",
        n_pretraining_epochs: int | str | None = None,
        batch_size: int | str = "auto",
        learning_rate: float | str = "auto",
        weight_decay: float | str = "auto",
        dropout: float = 0.2,
        sam_radius: float = 0.0,
        unlabelled: Any = "auto",
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 10,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.hidden_sizes = hidden_sizes
        self.visible = visible
        self.scale = scale
        self.n_epochs = n_epochs
        self.n_pretraining_epochs = n_pretraining_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.dropout = dropout
        self.sam_radius = sam_radius
        self.unlabelled = unlabelled
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Pretrain on all the rows of `X`. With labels `y`, go on to learn from the rows that have one.

        With a scan or a Dask frame, `y` may name a column of `X`.
        """
        X, y = apart(X, y)
        blocks, generator = self._training_blocks(X), as_generator(self.random_state)
        sizes = [blocks.n_columns, *require_sizes(self.hidden_sizes)]
        dropout = require_number("dropout", self.dropout, "from 0 to below 1", lambda share: 0 <= share < 1)
        radius = require_number("sam_radius", self.sam_radius, "from 0 up", lambda radius: 0 <= radius < 1e38)
        n_epochs = self.n_epochs if self.n_pretraining_epochs is None else self.n_pretraining_epochs
        if self.n_pretraining_epochs not in (None, "auto"):
            require_count("n_pretraining_epochs", n_epochs)
        plan, units = self._plan(blocks.n_rows, sizes, n_epochs), self._choose_units(blocks)
        if is_auto(self.learning_rate) and not units.is_gaussian:
            plan = plan._replace(
                learning_rate=max(plan.learning_rate, _PRETRAINING_RATE * min(1, plan.batch_size / 128))
            )
        if y is not None:
            classes, codes = encode_labels(y, blocks.n_rows, self.unlabelled)
            tuning = self._plan(int((codes >= 0).sum()), [*sizes, len(classes)], self.n_epochs)
            if is_auto(self.weight_decay):  # it would wear away what pretraining found
                tuning = tuning._replace(weight_decay=0.0)

        rows, belief = examples_of(blocks, partial(units.activities, are_checked=True), generator), None
        stack, histories = pretrain(sizes[1:], rows, units, plan, generator, will_generate=y is None)
        if y is not None:
            layers, tuned = fine_tune(stack, rows.labelled(codes), len(classes), dropout, radius, tuning, generator)
            if (is_absent := codes < 0).any():
                predicted = rows.map(partial(by_chunks, likeliest_classes, layers, dtype=np.int32))
                codes = np.where(is_absent, predicted, codes)
            top, taught = teach_labels(stack, rows.labelled(codes), len(classes), plan, generator)
            belief, histories = BeliefNet(layers, top), [*histories, tuned, taught]

        self._check_columns(X, blocks, reset=True)
        self._units, self._network, self._belief, self.history_ = units, stack, belief, histories
        self.n_labelled_ = 0
        self.__dict__.pop("classes_", None)
        if y is not None:
            self.classes_, self.n_labelled_ = classes, int((~is_absent).sum())
        return self

    @row_by_row
    def predict_proba(self, X: Any) -> Any:
        """For each row of `X`, the probability of each of `classes_`."""
        probabilities = self._for_rows(class_probabilities, self._with_labels().classifier, X)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    @row_by_row
    def predict(self, X: Any) -> Any:
        """The likeliest class of each row of `X`."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of right predictions among the rows of `X` that have a label in `y`.

        `sample_weight` counts each row that many times.
        """
        X, y = apart(X, y)
        predicted = np.asarray(self.predict(X))
        labels, is_given = known_labels(y, len(predicted), self._no_label)
        weights = as_weights(sample_weight, len(predicted))
        if (labels.dtype.kind in "OU") != (predicted.dtype == object):
            raise InputError(
                f"The labels are not of the same type as the classes, such as {self.classes_.tolist()[0]!r}."
            )
        if weights is not None and not weights[is_given].any():
            raise InputError("Every row with a label has the weight 0.")
        are_right = predicted[is_given].astype(object) == labels.astype(object)
        return float(np.average(are_right, weights=None if weights is None else weights[is_given]))

    def generate(self, label: Any = None, n_samples: int = 1, *, n_steps: int = 100, random_state: Any = None) -> Array:
        """`n_samples` imagined rows of the class `label`, each from a chain of `n_steps` Gibbs steps in the top RBM.

        A net that was fitted without labels takes no label. `random_state` is the model's own unless it is given.
        """
        *below, top = self._fitted_network().machines
        held = None
        if label is not None or self._belief is not None:
            top = self._with_labels().top
            require_no_fork()
            held = np.asarray(label_units(code_of(label, self.classes_), len(self.classes_)))
        generator = as_generator(self.random_state if random_state is None else random_state)
        return imagine(tuple(below), top, held, self._units, n_samples, n_steps, generator)

    @property
    def components_(self) -> Array:
        return self._network.machines[0].components

    @property
    def _main_history(self) -> History:
        return self.history_[-1 if self._belief is None else -2]

    @property
    def _no_label(self) -> Any:
        """What "auto" came to in the fit."""
        if is_auto(self.unlabelled):
            return None if {-1, "-1"} & set(self.classes_.tolist()) else -1
        return self.unlabelled

    def _usual_decay(self, n_rows: int) -> float:
        return 0.1

    def _description(self, sizes: str) -> str:
        if self._belief is None:
            return f"Deep belief net {sizes}, without labels"
        return f"Deep belief net {sizes}, with {len(self.classes_):,} classes from {self.n_labelled_:,} labelled rows"

    def _with_labels(self) -> BeliefNet:
        self._fitted_network()
        if self._belief is None:
            raise InputError("This net was fitted without labels, so it knows no classes.")
        return self._belief
