"""The steps of a neural command, in an order that loses no training."""

from typing import Any

import polars as pl

from covey import progress
from covey.cli.models import load_for
from covey.cli.neural.labels import read_labels
from covey.cli.neural.outcome import Outcome
from covey.cli.neural.pictures import picture_paths, require_fitting_shape, save_pictures
from covey.cli.neural.request import Request
from covey.cli.neural.results import imagined_rows, row_results
from covey.cli.neural.rows import read_rows
from covey.cli.neural.training import train, untrained
from covey.cli.neural.wording import naming_options
from covey.cli.output import check_outputs
from covey.report.folder import check_not_part_of_analysis
from covey.storage import save
from covey.tables.writing import write_csv


def carry_out(request: Request) -> Outcome:
    check_outputs(request.table, request.output, picture_paths(request), request.save, model=request.model)
    for path in filter(None, (request.output, request.save)):
        check_not_part_of_analysis(path)
    shape = request.image_shape()
    model = load_for(request.command, request.model) if request.model else untrained(request)
    if request.seed is not None:
        model.set_params(random_state=request.seed)
    with progress.stage("Reading the table"):
        chosen = read_rows(request, model)
        labels = read_labels(chosen, request.label) if request.table and request.label is not None else None
    require_fitting_shape(shape, chosen.cells.width)

    outcome = Outcome(request, model, chosen)
    with naming_options():
        if not request.model:
            train(model, request, chosen, labels)
            if request.save:
                save(model, request.save)
            else:
                outcome.notes.append("The model was not saved; --save FILE keeps it.")
        _find_rows(outcome, labels)
        save_pictures(request, model, chosen, labels)
    return outcome


def _find_rows(outcome: Outcome, labels: list[Any] | None) -> None:
    request, chosen = outcome.request, outcome.chosen
    with progress.stage("Applying the model"):
        results = row_results(outcome, labels) if request.table else {}
    if not request.writes_rows:
        return
    if request.generate:
        with progress.stage("Imagining"):
            rows = imagined_rows(request, outcome.model, chosen.cells.columns)
    elif request.json and not request.output:
        rows = pl.DataFrame({name: chosen.spread(values) for name, values in results.items()})
    else:
        rows = chosen.table_with(results)
    if request.output:
        write_csv(rows, request.output)
    else:
        outcome.rows = rows
