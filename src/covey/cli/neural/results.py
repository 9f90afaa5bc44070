"""What each kind of model says about rows: columns of results, and figures for the whole table."""

from typing import Any

import numpy as np
import polars as pl

from covey import progress
from covey.cli.neural.labels import are_labelled, distinct_labels, places_among, require_classes
from covey.cli.neural.outcome import Outcome
from covey.cli.neural.request import Request
from covey.cli.neural.rows import inputs_for
from covey.compute.rows import Array
from covey.errors import InputError
from covey.estimator import as_generator
from covey.neural import RBM, Autoencoder
from covey.text import counted, distinct, format_number, quoted


def row_results(outcome: Outcome, labels: list[Any] | None) -> dict[str, Array]:
    """The columns that the rows gain. Their figures go into the `outcome`."""
    request, model = outcome.request, outcome.model
    X, results = inputs_for(model, outcome.chosen), dict[str, Array]()
    if has_classes := hasattr(model, "classes_"):
        results |= _predictions(outcome, X, labels)
    elif labels is not None and request.command == "dbn":
        outcome.notes.append("The net was trained without labels, so it has no accuracy.")
    if request.writes_rows and not request.generate and (request.codes or not has_classes):
        prefix = "hidden" if isinstance(model, RBM) else "code"  # numbered from 0, as the plots number the units
        results |= {f"{prefix}{unit}": values for unit, values in enumerate(model.transform(X).T)}
    if isinstance(model, Autoencoder):
        results |= _with_mean(outcome, "reconstruction_error", model.reconstruction_error(X))
    if isinstance(model, RBM):
        results |= _with_mean(outcome, "free_energy", model.free_energy(X))
    if request.likelihood:
        results |= _likelihoods(outcome, X)
    if request.reconstruct:
        cells = zip(outcome.chosen.cells.columns, model.inverse_transform(model.transform(X)).T, strict=True)
        results |= {f"reconstructed_{name}": values for name, values in cells}
    return results


def imagined_rows(request: Request, model: Any, names: list[str]) -> pl.DataFrame:
    """Under the model's column names, and then the class, if it has classes."""
    if not hasattr(model, "classes_"):
        if request.classes:
            raise InputError("--class needs a net that was trained with labels.")
        return pl.DataFrame(model.generate(n_samples=request.generate), names, orient="row")
    classes = model.classes_.tolist()
    classes = require_classes(request.classes, classes) if request.classes else classes
    generator = as_generator(model.random_state)  # one for all, or each class would get the same noise
    cells = np.concatenate([model.generate(label, request.generate, random_state=generator) for label in classes])
    column = pl.Series(distinct([*names, request.label or "class"])[-1], np.repeat(classes, len(cells) // len(classes)))
    return pl.DataFrame(cells, names, orient="row").hstack([column])


def _predictions(outcome: Outcome, X: Any, labels: list[Any] | None) -> dict[str, Array]:
    classes, probabilities = outcome.model.classes_.tolist(), outcome.model.predict_proba(X)
    likeliest = probabilities.argmax(axis=1)
    if labels is not None:
        _add_accuracy(outcome, labels, likeliest)
    by_class = {f"probability_{label}": values for label, values in zip(classes, probabilities.T, strict=True)}
    return {"predicted": np.array(classes)[likeliest]} | by_class


def _add_accuracy(outcome: Outcome, labels: list[Any], likeliest: Array) -> None:
    classes = outcome.model.classes_.tolist()
    places, is_labelled = places_among(labels, classes), are_labelled(labels, classes, outcome.model.unlabelled)
    n_right, n_labelled = int((places == likeliest).sum()), int(is_labelled.sum())
    if not n_labelled:
        outcome.notes.append("No row has a label, so there is no accuracy.")
        return
    share = f"{n_right / n_labelled:.1%} ({n_right:,} of {counted(n_labelled, 'labelled row')})"
    if outcome.request.model:
        outcome.lines.append(f"Accuracy on this table: {share}.")
        outcome.figures |= {"accuracy": n_right / n_labelled, "n_scored": n_labelled}
    else:
        outcome.lines.append(f"Accuracy on the training rows: {share}. That is no test; use --model on other rows.")
        outcome.figures["training_accuracy"] = n_right / n_labelled
        if lone := [classes[place] for place in np.flatnonzero(np.bincount(places[places >= 0]) == 1)]:
            outcome.notes.append(f"Classes of a single row, which may be slips in the labels: {quoted(lone)}.")
    if unknown := [labels[row] for row in np.flatnonzero(is_labelled & (places < 0))]:
        outcome.notes.append(
            f"Counted as wrong, since the net has no such class: {quoted(distinct_labels(unknown))}, "
            f"in {counted(len(unknown), 'row')}."
        )


def _likelihoods(outcome: Outcome, X: Any) -> dict[str, Array]:
    model = outcome.model
    with progress.stage("Estimating the likelihood"):
        value, error = model.log_partition()
    outcome.figures |= {"log_partition": value, "log_likelihood_se": error}
    remark = f", with standard error {format_number(error, 2)} from the annealing"
    likelihoods = _with_mean(outcome, "log_likelihood", model.score_samples(X, value), remark)
    return likelihoods | {"log_likelihood_se": np.full(len(X), error)}


def _with_mean(outcome: Outcome, name: str, values: Array, remark: str = "") -> dict[str, Array]:
    mean = outcome.figures[f"mean_{name}"] = float(values.mean())
    where = "this table" if outcome.request.model else "the training rows"
    outcome.lines.append(f"Mean {name.replace('_', ' ')} on {where}: {format_number(mean, may_be_year=False)}{remark}.")
    return {name: values}
