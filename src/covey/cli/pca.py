"""`covey pca`: its options, and which of them go together."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from covey import progress
from covey.cli import options
from covey.cli.status import showing_progress


def pca(
    table: options.Table,
    components: Annotated[
        str | None,
        Option("--components", "-n", metavar="N", help="How many to keep, a share such as 0.9, or parallel."),
    ] = None,
    scale: options.Scale = False,
    use: options.Use = None,
    ignore: options.Ignore = None,
    supplementary: options.Supplementary = None,
    weights: options.Weights = None,
    drop_missing: options.DropMissing = False,
    impute: Annotated[bool, Option("--impute", help="Fill missing values by regularised iterative PCA.")] = False,
    varimax: Annotated[bool, Option("--varimax", help="Also rotate the kept components.")] = False,
    covariance: Annotated[
        bool, Option("--covariance", help="The table is a covariance or correlation matrix, or one triangle of it.")
    ] = False,
    rows: Annotated[int | None, Option(min=2, metavar="N", help="With --covariance: the rows behind it.")] = None,
    output: options.ScoreOutput = None,
    distances: Annotated[
        bool, Option("--distances", help="Add each row's score and residual distance to the output.")
    ] = False,
    scree: options.Scree = None,
    biplot: Annotated[Path | None, Option(metavar="FILE", help="Save the biplot (PNG, SVG or PDF).")] = None,
    json: options.Json = False,
    decimal: options.Decimal = None,
    missing: options.Missing = None,
    text: options.Text = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
) -> None:
    """Principal components of the numeric columns, as R's prcomp."""
    of_rows: dict[str, object] = {
        "--supplementary": supplementary,
        "--weights": weights,
        "--drop-missing": drop_missing,
    }
    of_rows |= {"--impute": impute, "--output": output, "--biplot": biplot}
    options.refuse_together(
        {"--drop-missing": drop_missing, "--impute": impute},
        *({"--covariance": covariance, name: given} for name, given in of_rows.items()),
    )
    options.require_with("--distances", distances, "--output", output)
    options.require_with("--varimax", varimax, "--components, since it rotates those that are kept", components)
    options.require_with("--rows", rows, "--covariance", covariance)
    options.require_with("--components parallel", covariance and components == "parallel", "--rows", rows)
    wanted = components if components == "parallel" else options.count_or_share(components)
    with showing_progress():
        import covey
        from covey.cli.output import check_outputs, drawable, save_picture
        from covey.cli.pca_result import PcaResult, of_matrix, of_rows_in
        from covey.tables.writing import write_csv

        check_outputs(table, output, [scree, biplot])
        with progress.stage("Reading the table"):
            frame = covey.read_table(
                table, decimal=decimal, missing=missing or (), text=text or (), header=header, sheet=sheet
            )
        with progress.stage("Finding the components"):
            model = covey.PCA(wanted, scale=scale, missing="impute" if impute else "error")
            if covariance:
                model, chosen = of_matrix(model, frame, use or (), ignore or (), rows)
            else:
                chosen = of_rows_in(
                    model, frame, use or (), [*(ignore or ()), *(supplementary or ())], weights, drop_missing
                )
            result = PcaResult(model, chosen, not covariance, model.varimax() if varimax else None, supplementary or ())
        with progress.stage("Writing the files"):
            if biplot:
                draw = partial(covey.plots.biplot, model, chosen.cells, row_names=chosen.row_names())
                save_picture(partial(draw, supplementary=drawable(result.extra)), biplot)
            if scree:
                save_picture(partial(covey.plots.scree, model), scree)
            if output:
                write_csv(result.table(with_distances=distances), output)
    result.print(as_json=json)
