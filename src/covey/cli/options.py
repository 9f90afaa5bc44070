"""Arguments that several subcommands share, and the check that the given ones go together."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from covey.errors import InputError

_MOST_FOR_STEPS = 60
TABLE_HELP = "A CSV, TSV, Excel or Parquet file, or - for standard input."

Table = Annotated[Path, Argument(metavar="TABLE", help=TABLE_HELP)]
Tables = Annotated[
    list[Path],
    Argument(
        metavar="TABLE...",
        help="CSV, TSV, Excel, Parquet or .npy files; a folder; a pattern; or - for standard input.",
    ),
]
Stream = Annotated[
    bool | None,
    Option("--stream/--no-stream", help="Read the table in blocks. Default: if it would not fit in memory."),
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Have the workers of this Dask scheduler read it.")]
Workers = Annotated[int | None, Option(min=1, metavar="N", help="Have N new processes on this machine read it.")]
Ignore = Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave a column out. Repeatable.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="Seed of the random starts.")]

Use = Annotated[list[str] | None, Option("--column", metavar="COLUMN", help="Use only this column. Repeatable.")]
Scale = Annotated[bool, Option("--scale", help="Divide each column by its standard deviation.")]
Weights = Annotated[str | None, Option(metavar="COLUMN", help="Count each row as often as this column says.")]
DropMissing = Annotated[bool, Option("--drop-missing", help="Leave out the rows that have a missing value.")]
ClusterOutput = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write the table with its clusters as CSV.")
]
ScoreOutput = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write the table with its scores as CSV.")
]
Supplementary = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Place a column on the result without fitting it. Repeatable.")
]
Scree = Annotated[Path | None, Option(metavar="FILE", help="Save the scree plot (PNG, SVG or PDF).")]
Json = Annotated[bool, Option("--json", help="Print the whole result, unrounded, as JSON.")]
Steps = Annotated[bool, Option("--steps", help=f"Show each step, to check work by hand. Up to {_MOST_FOR_STEPS} rows.")]

Decimal = Annotated[str | None, Option(metavar="MARK", help="The file's decimal mark, '.' or ','.")]
Missing = Annotated[list[str] | None, Option(metavar="WORD", help="Another value that means missing. Repeatable.")]
Text = Annotated[list[str] | None, Option(metavar="COLUMN", help="Read a column as text. Repeatable.")]
Header = Annotated[bool | None, Option("--header/--no-header", help="Whether the file has column names.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet to read from a workbook.")]


def count_or_share(components: str | float | None) -> float | None:
    """The estimators tell the two apart by type."""
    if components is None:
        return None
    with contextlib.suppress(ValueError):
        if (number := float(components)) > 0 and (number < 1 or number.is_integer()):
            return number if number < 1 else int(number)
    raise InputError(f"--components must be a whole number from 1 up or a share below 1, not {components}.")


def require_with(name: str, value: object, other_name: str, other_value: object) -> None:
    if value and not other_value:
        raise InputError(f"{name} needs {other_name}.")


def require_few_for_steps(count: int, noun: str) -> None:
    if count > _MOST_FOR_STEPS:
        raise InputError(f"--steps is for up to {_MOST_FOR_STEPS} {noun}s, and the table has {count:,}.")


def refuse_together(*groups: Mapping[str, object]) -> None:
    """Of each group of options and their values, at most one may be given."""
    for group in groups:
        if len(given := [name for name, value in group.items() if value is not None and value is not False]) > 1:
            raise InputError(f"{given[0]} and {given[1]} cannot be used together.")
