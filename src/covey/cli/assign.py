"""`covey assign`"""

import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from covey import progress
from covey.cli import options
from covey.cli.status import showing_progress


def assign(
    model: Annotated[Path, Argument(metavar="MODEL", help="The model.covey of an analysis, or its folder.")],
    tables: options.Tables,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="A CSV or Parquet file. Default: standard output.")
    ] = None,
    stream: options.Stream = None,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    decimal: options.Decimal = None,
    missing: options.Missing = None,
    text: options.Text = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
) -> None:
    """Give new rows the segments of an earlier analysis.

    Writes the table with cluster, margin and fits_nothing, and reports unseen levels and shifts in the shares.
    """
    # A live line of progress would be mixed into rows that go to the same terminal.
    with showing_progress() if output or not sys.stdout.isatty() else nullcontext():
        from covey.blocks.opening import open_table
        from covey.cli.models import load_for
        from covey.cli.output import check_outputs
        from covey.cli.workers import client_for
        from covey.report.folder import MODEL, check_not_part_of_analysis
        from covey.tables.large.listing import list_files, require_outside
        from covey.tables.reading import Reading
        from covey.tables.writing import ROW_FORMATS, send_csv, write_parts

        model = model / MODEL if model.is_dir() else model
        if output:
            check_not_part_of_analysis(output)
        for file in (files := list_files(tables)):
            check_outputs(file, output, model=model, row_formats=ROW_FORMATS)
        if output:
            require_outside(output, tables)
        segments, reading = load_for("assign", model), Reading.of(decimal, missing, text, header)
        write = partial(write_parts, path=output) if output else partial(send_csv, file=sys.stdout.buffer)
        with client_for(scheduler, workers) as client, progress.stage("Assigning the rows"):
            table = open_table(files, reading, sheet, segments.reading, stream=stream, client=client).table
            review = segments.review_writing(table, write)
    print(review, file=sys.stdout if output else sys.stderr)
