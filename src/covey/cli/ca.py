"""`covey ca`"""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from covey import progress
from covey.cli import options
from covey.cli.status import showing_progress

_SHARED = ("eigenvalues", "explained_variance_ratio", "total_inertia")
_POINTS = ("names", "masses", "coordinates", "contributions", "cos2")
_OF_COLUMNS = (
    "categories",
    *(f"category_{name}" for name in _POINTS),
    "column_eta2",
    "column_contributions",
    "constant_columns",
)
_ATTRIBUTES = {
    "CA": (
        *("chi_square", "degrees_of_freedom", "p_value", "empty_rows", "empty_columns"),
        *("total_rows", "total_columns"),
        *(f"{kind}_{name}" for kind in ("row", "category") for name in _POINTS),
    ),
    "MCA": _OF_COLUMNS,
    "FAMD": (*_OF_COLUMNS, *(f"numeric_{name}" for name in ("names", "correlations", "contributions", "cos2"))),
}


def ca(
    table: options.Table,
    method: Annotated[
        Literal["ca", "mca", "famd"] | None,
        Option(help="Default: ca if all columns are numbers, mca if all are categories, and otherwise famd."),
    ] = None,
    components: Annotated[
        str | None, Option("--components", "-n", metavar="N", help="How many to keep, or a share. Default: up to 5.")
    ] = None,
    row_names: Annotated[str | None, Option("--id", metavar="COLUMN", help="The column that names the rows.")] = None,
    use: options.Use = None,
    ignore: options.Ignore = None,
    supplementary: options.Supplementary = None,
    weights: options.Weights = None,
    drop_missing: options.DropMissing = False,
    output: options.ScoreOutput = None,
    scree: options.Scree = None,
    picture: Annotated[Path | None, Option("--map", metavar="FILE", help="Save the map (PNG, SVG or PDF).")] = None,
    json: options.Json = False,
    decimal: options.Decimal = None,
    missing: options.Missing = None,
    text: options.Text = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
) -> None:
    """Correspondence analysis of counts (CA), categories (MCA) or mixed columns (FAMD), as R's FactoMineR."""
    wanted = options.count_or_share(components)
    with showing_progress():
        import covey
        from covey.cli.ca_input import ca_input, despite_totals
        from covey.cli.output import (
            check_outputs,
            drawable,
            named_scores,
            place_supplementary,
            print_json,
            print_summary,
            save_picture,
        )
        from covey.tables.writing import write_csv

        check_outputs(table, output, [scree, picture])
        with progress.stage("Reading the table"):
            text, ignore = [*(text or ()), *filter(None, [row_names])], [*(ignore or ()), *(supplementary or ())]
            read = partial(
                covey.read_table, table, decimal=decimal, missing=missing or (), text=text, header=header, sheet=sheet
            )
            choose = partial(
                ca_input,
                method=method,
                naming=row_names,
                use=use or (),
                ignore=ignore,
                weights=weights,
                drop_missing=drop_missing,
            )
            given = despite_totals(read, choose)
        with progress.stage("Finding the dimensions"):
            model, chosen = given.fit(wanted), given.chosen
            extra = place_supplementary(model, given.X, chosen, supplementary or ())
        with progress.stage("Writing the files"):
            if picture:
                save_picture(partial(covey.plots.category_map, model, supplementary=drawable(extra)), picture)
            if scree:
                save_picture(partial(covey.plots.scree, model), scree)
            if output:
                write_csv(chosen.table_with(named_scores(model.transform(given.X), "Dim")), output)
    summary, name = model.summary(), type(model).__name__
    if json:
        print_json(chosen, summary, model, (*_SHARED, *_ATTRIBUTES[name]), method=name, supplementary=extra.tables)
    else:
        summary.tables.update({table.title: table for table in extra.tables.values()})
        print_summary(chosen, summary)
