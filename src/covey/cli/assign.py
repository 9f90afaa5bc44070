"""`covey assign`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from covey import progress
from covey.cli import options
from covey.cli.status import showing_progress


def assign(
    model: Annotated[Path, Argument(metavar="MODEL", help="The model.covey of an analysis, or its folder.")],
    table: options.Table,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the rows here, not to standard output.")
    ] = None,
    decimal: options.Decimal = None,
    missing: options.Missing = None,
    text: options.Text = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
) -> None:
    """Give new rows the segments of an earlier analysis.

    Writes the table as CSV with cluster, margin and fits_nothing, and reports unseen levels and shifts in the shares.
    """
    with showing_progress():
        from covey.cli.models import load_for
        from covey.cli.output import check_outputs
        from covey.report.folder import MODEL, check_not_part_of_analysis
        from covey.tables.writing import send_csv, write_csv

        model = model / MODEL if model.is_dir() else model
        if output:
            check_not_part_of_analysis(output)
        check_outputs(table, output, model=model)
        segments = load_for("assign", model)
        with progress.stage("Assigning the rows"):
            review = segments.review(table, decimal=decimal, missing=missing, text=text, header=header, sheet=sheet)
        if output:
            write_csv(review.rows, output)
    if not output:
        send_csv(review.rows, sys.stdout.buffer)
    print(review, file=sys.stdout if output else sys.stderr)
