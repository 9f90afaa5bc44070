"""Training a model, after the checks that could otherwise waste it."""

from typing import Any

from sklearn.base import clone

from covey import progress
from covey.cli.neural.labels import distinct_labels, require_classes, unlabelled_value
from covey.cli.neural.request import Request
from covey.neural import RBM, Autoencoder, DeepBeliefNet
from covey.tables.selection import Selection

_ESTIMATORS = {"autoencoder": Autoencoder, "rbm": RBM, "dbn": DeepBeliefNet}


def untrained(request: Request) -> Any:
    return _ESTIMATORS[request.command](**request.parameters())


def train(model: Any, request: Request, chosen: Selection, labels: list[Any] | None) -> None:
    if labels is not None and request.unlabelled is not None:
        model.set_params(unlabelled=unlabelled_value(request.unlabelled, labels))
    if labels is not None and request.classes:
        require_classes(request.classes, [label for label in distinct_labels(labels) if label != model.unlabelled])
    if request.likelihood:
        # Whether the rows have a likelihood depends on the units that the fit chooses, which a token one shows.
        with progress.stage("Checking the rows"):
            token = clone(model).set_params(n_components=1, n_epochs=1).fit(chosen.cells)
            token.score_samples(chosen.cells, log_partition=0.0)
    model.fit(chosen.cells, labels if isinstance(model, DeepBeliefNet) else None)
