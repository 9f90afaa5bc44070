"""`covey analyze`"""

import dataclasses
import re
import shlex
import warnings
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from covey.cli import options
from covey.cli.status import showing_progress
from covey.errors import InputError
from covey.tables.choices import option_name
from covey.text import printable

Method = Literal["kmeans", "ward", "average", "complete", "single", "weighted", "centroid", "median"]
Columns = list[str] | None


def _columns(description: str, *names: str) -> Any:
    return Option(*names, metavar="COLUMN", help=f"{description} Repeatable.")


def analyze(
    tables: options.Tables,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FOLDER", help="Where to write. Default: NAME-covey for NAME.csv."),
    ] = None,
    clusters: Annotated[
        int | None, Option("--clusters", "-k", metavar="K", help="Number of segments. Default: chosen from the data.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="Hold a column out, and compare it across the segments.")
    ] = None,
    method: Annotated[
        Method | None, Option(metavar="NAME", help="kmeans (the default) or a linkage, such as ward.")
    ] = None,
    ids: Annotated[Columns, _columns("An identifier, which names rows in the report.", "--id")] = None,
    ignore: options.Ignore = None,
    numeric: Annotated[Columns, _columns("Amounts as they are, although they look like codes.")] = None,
    categorical: Annotated[Columns, _columns("Categories, although it looks like something else.")] = None,
    log: Annotated[Columns, _columns("Take its logarithm.")] = None,
    no_log: Annotated[Columns, _columns("Take no logarithm, however skewed.", "--no-log")] = None,
    no_cap: Annotated[Columns, _columns("Leave extreme values as they are.", "--no-cap")] = None,
    no_pool: Annotated[Columns, _columns("Keep rare levels apart.", "--no-pool")] = None,
    fill: Annotated[Columns, Option(metavar="COLUMN=NUMBER", help="What a gap in it means. Repeatable.")] = None,
    encoding: Annotated[
        Literal["auto", "indicators", "famd"] | None, Option(help="How columns are weighed. Default: auto.")
    ] = None,
    seed: options.Seed = 0,
    rows: Annotated[Literal["csv", "parquet"], Option(help="The format of the rows that are written.")] = "csv",
    stream: options.Stream = None,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    decimal: options.Decimal = None,
    missing: options.Missing = None,
    text: options.Text = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
) -> None:
    """Test a table for natural groups, divide its rows into segments and write a report.

    Takes mixed columns and missing cells. Writes report.html, rows.csv, summary.json and model.covey.
    """
    arguments: dict[str, Any] = {
        "n_clusters": clusters,
        "target": target,
        "method": method,
        "ids": ids,
        "ignore": ignore,
        "numeric": numeric,
        "categorical": categorical,
        "log": log,
        "no_log": no_log,
        "no_cap": no_cap,
        "no_pool": no_pool,
        "fill": fill,
        "encoding": encoding,
        "decimal": decimal,
        "missing": missing,
        "text": text,
        "header": header,
        "sheet": sheet,
        "random_state": seed,
    }
    given = {name: value for name, value in arguments.items() if value is not None}
    with showing_progress():
        from covey import analysis
        from covey.cli.workers import client_for
        from covey.report.folder import check_folder
        from covey.tables.large.listing import list_files

        folder = output or Path(f"{_stem(tables)}-covey")
        with warnings.catch_warnings(action="ignore"):  # `analyze` gives them
            check_folder(folder, list_files(tables))
        parsed: dict[str, Any] = {**given, "fill": dict(map(_filling, fill or ()))}
        with client_for(scheduler, workers) as client:
            result = analysis.analyze(tables, **parsed, stream=stream, client=client)
            # Figures from a sample differ from those of all rows, so the command must not leave the choice open.
            given |= {"stream": True} if result.findings.whole else {} if stream is None else {"stream": False}
            report = dataclasses.replace(result, command=_command(tables, given)).write(folder, rows=rows)
    print(f"{result!r}\n\nReport: {printable(str(report))}")


def _stem(tables: list[Path]) -> str:
    """What the files' names share, as far as any pattern: "sales" for sales-*.csv, and for sales-1.csv sales-2.csv."""
    if len(tables) == 1 and tables[0].exists():
        return tables[0].resolve().name if tables[0].is_dir() else tables[0].stem
    places = zip(*(re.split(r"[*?[]", table.stem)[0] for table in tables), strict=False)
    shared = "".join(letters[0] for letters in takewhile(lambda letters: len(set(letters)) == 1, places))
    return shared.rstrip("-_. ") or "table"


def _filling(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        return name, float(value)
    except ValueError:
        raise InputError(f"--fill takes a column and a number, as in claims=0, not {text!r}.") from None


def _command(tables: list[Path], given: dict[str, Any]) -> str:
    # Only the file's name: a report that is passed on should not show the folders of its author.
    words = ["covey", "analyze", *(table.name or "." for table in tables)]
    for name, value in given.items():
        if isinstance(value, bool):
            words.append(option_name(name if value else f"no_{name}"))
        else:
            for item in value if isinstance(value, list) else [value]:
                words += [option_name(name), str(item)]
    return shlex.join(words)
