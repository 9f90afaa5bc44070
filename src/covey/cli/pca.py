"""`covey pca`"""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from covey import progress
from covey.cli import options
from covey.cli.status import showing_progress

_ATTRIBUTES = ("mean", "scale", "explained_variance", "explained_variance_ratio", "components")


def pca(
    table: options.Table,
    components: Annotated[
        float | None, Option("--components", "-n", metavar="N", help="How many to keep, or a share such as 0.9.")
    ] = None,
    scale: options.Scale = False,
    use: options.Use = None,
    ignore: options.Ignore = None,
    weights: options.Weights = None,
    drop_missing: options.DropMissing = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the table with its scores as CSV.")
    ] = None,
    scree: Annotated[Path | None, Option(metavar="FILE", help="Save the scree plot (PNG, SVG or PDF).")] = None,
    biplot: Annotated[Path | None, Option(metavar="FILE", help="Save the biplot (PNG, SVG or PDF).")] = None,
    json: options.Json = False,
    decimal: options.Decimal = None,
    missing: options.Missing = None,
    text: options.Text = None,
    header: options.Header = None,
) -> None:
    """Principal components of the numeric columns, as R's prcomp."""
    with showing_progress():
        import covey
        from covey.cli.output import check_outputs, print_json, print_summary, save_picture
        from covey.decomposition.notes import component_names
        from covey.tables.selection import select_numbers
        from covey.tables.writing import write_csv

        check_outputs(table, output, [scree, biplot])
        with progress.stage("Reading the table"):
            frame = covey.read_table(table, decimal=decimal, missing=missing or (), text=text or (), header=header)
            chosen = select_numbers(
                frame, use=use or (), ignore=ignore or (), weights=weights, drop_missing=drop_missing
            )
        with progress.stage("Finding the components"):
            wanted = options.count_or_share(components)
            model = covey.PCA(wanted, scale=scale).fit(chosen.cells, sample_weight=chosen.weights)
        with progress.stage("Writing the files"):
            if biplot:
                save_picture(partial(covey.plots.biplot, model, chosen.cells, row_names=chosen.row_names()), biplot)
            if scree:
                save_picture(partial(covey.plots.scree, model), scree)
            if output:
                scores = zip(component_names(model.n_components_), model.transform(chosen.cells).T, strict=True)
                write_csv(chosen.table_with(dict(scores)), output)
    if json:
        print_json(chosen, model.summary(), model, _ATTRIBUTES)
    else:
        print_summary(chosen, model.summary())
