"""`covey pcr`"""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from covey import progress
from covey.cli import options
from covey.cli.status import showing_progress

_ATTRIBUTES = ("n_components", "intercept", "coef", "scaled_coef", "r2", "explained_variance_ratio", "components")


def pcr(
    table: options.Table,
    target: Annotated[str, Option(metavar="COLUMN", help="The numeric column to predict.")],
    components: Annotated[
        int | None, Option("--components", "-n", min=1, metavar="N", help="Default: the least held-out error.")
    ] = None,
    scale: Annotated[bool, Option(help="Divide each predictor by its standard deviation.")] = True,
    folds: Annotated[
        int | None, Option(min=2, metavar="N", help="10 by default; as many as rows is leave-one-out.")
    ] = None,
    shuffle: Annotated[bool, Option(help="Draw the folds at random, or take consecutive rows.")] = True,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Seed of the folds.")] = 0,
    use: options.Use = None,
    ignore: options.Ignore = None,
    weights: options.Weights = None,
    drop_missing: options.DropMissing = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the table with predictions and scores as CSV."),
    ] = None,
    curve: Annotated[Path | None, Option(metavar="FILE", help="Save the error curve (PNG, SVG or PDF).")] = None,
    json: options.Json = False,
    decimal: options.Decimal = None,
    missing: options.Missing = None,
    text: options.Text = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
) -> None:
    """Principal component regression on the numeric columns, as R's pls::pcr."""
    options.refuse_together(
        {"--components": components, "--curve": curve}, {"--components": components, "--folds": folds}
    )
    with showing_progress():
        from sklearn.model_selection import KFold

        import covey
        from covey.cli.output import check_outputs, print_json, print_summary, save_picture
        from covey.cli.pcr_tables import select_regression, with_predictions
        from covey.tables.writing import write_csv

        check_outputs(table, output, [curve])
        with progress.stage("Reading the table"):
            frame = covey.read_table(
                table, decimal=decimal, missing=missing or (), text=text or (), header=header, sheet=sheet
            )
            chosen, values = select_regression(frame, target, use or (), ignore or (), weights, drop_missing)
        with progress.stage("Fitting"):
            n_folds = max(2, min(folds or 10, len(values)))
            splitter = KFold(n_folds, shuffle=shuffle, random_state=seed if shuffle else None)
            model = covey.PCR(components or "cv", scale=scale, cv=splitter).fit(chosen.cells, values, chosen.weights)
        with progress.stage("Writing the files"):
            if curve:
                save_picture(partial(covey.plots.cv_curve, model), curve)
            if output:
                write_csv(with_predictions(model, chosen, target), output)
    if json:
        print_json(chosen, model.summary(), model, _ATTRIBUTES, target=target, cv_rmse=getattr(model, "cv_rmse_", None))
    else:
        how = f"in {n_folds:,} {'random' if shuffle else 'consecutive'} folds"
        how = f"Rows were held out {how if n_folds < len(values) else 'one by one'}." * (components is None)
        print_summary(chosen, model.summary(), [f"The target is {target!r}. {how}".strip()])
