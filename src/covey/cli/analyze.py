"""`covey analyze`"""

import dataclasses
import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from covey import progress
from covey.cli import options
from covey.cli.status import showing_progress
from covey.text import printable


def analyze(
    table: options.Table,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FOLDER", help="Where to write. Default: NAME-covey for NAME.csv."),
    ] = None,
    clusters: Annotated[
        int | None, Option("--clusters", "-k", metavar="K", help="Number of segments. Default: the best of 2 to 10.")
    ] = None,
    ids: Annotated[list[str] | None, Option("--id", metavar="COLUMN", help="An identifier. Repeatable.")] = None,
    ignore: options.Ignore = None,
    numeric: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="An amount, although it looks like a code. Repeatable.")
    ] = None,
    seed: options.Seed = 0,
    decimal: options.Decimal = None,
    missing: options.Missing = None,
    text: options.Text = None,
    header: options.Header = None,
) -> None:
    """Divide a table's rows into segments and write a report.

    Takes mixed columns and missing cells. Writes report.html, rows.csv and summary.json.
    """
    given = {
        "clusters": clusters,
        "id": ids,
        "ignore": ignore,
        "numeric": numeric,
        "decimal": decimal,
        "missing": missing,
        "text": text,
        "header": header,
        "seed": seed,
    }
    with showing_progress():
        from covey import analysis
        from covey.tables.reading import read_table

        folder = output or Path(f"{table.stem}-covey")
        analysis.check_folder(folder, table)
        with progress.stage("Reading the table"):
            frame = read_table(table, decimal=decimal, missing=missing or (), text=text or (), header=header)
        result = analysis.analyze(
            frame, n_clusters=clusters, ids=ids or (), ignore=ignore or (), numeric=numeric or (), random_state=seed
        )
        result = dataclasses.replace(result, source=table, command=_command(table, given))
        report = result.write(folder)
    print(f"{result!r}\n\nReport: {printable(str(report))}")


def _command(table: Path, given: dict[str, Any]) -> str:
    # Only the file's name: a report that is passed on should not show the folders of its author.
    words = ["covey", "analyze", table.name]
    for name, value in given.items():
        if isinstance(value, bool):
            words.append(f"--{name}" if value else f"--no-{name}")
        elif value is not None:
            for item in value if isinstance(value, list) else [value]:
                words += [f"--{name}", str(item)]
    return shlex.join(words)
