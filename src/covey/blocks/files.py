"""`scan`: files as a stream."""

from collections.abc import Sequence
from itertools import accumulate
from numbers import Integral
from typing import Any

from covey import progress
from covey.blocks.local import LocalRunner
from covey.blocks.pieces import Piece, Runner
from covey.blocks.stream import Stream
from covey.errors import InputError
from covey.tables.large.listing import File, Paths, list_files
from covey.tables.large.npy import NPY_MARK, npy_contents
from covey.tables.large.survey import Options
from covey.tables.large.typed import typed_contents
from covey.tables.parts import made_up_row
from covey.tables.reading import Reading, check_names, kind_of

BLOCK_SIZE = 2**24
_KINDS = {"npy": "a .npy file", "parquet": "a Parquet file", "workbook": "a workbook", "text": "a text file"}


def scan(
    path_or_glob: Paths,
    *,
    client: Any = None,
    block_size: int = BLOCK_SIZE,
    decimal: str | None = None,
    missing: Sequence[str] = (),
    text: Sequence[str] = (),
    header: bool | None = None,
    sheet: str | None = None,
) -> Stream:
    """A table in Parquet, CSV, .npy or Excel files, which estimators take as X and read a block at a time.

    Parameters
    ----------
    path_or_glob : a file, a folder, a pattern such as "sales-*.csv", or a list of those
    client : dask.distributed.Client or None
        Its workers read the files, and so must find them at the same paths.
    block_size : int
        About how many bytes are read at a time.
    decimal, missing, text, header, sheet : as in `read_table`
    """
    if not isinstance(block_size, Integral) or block_size < 1:
        raise InputError(f"block_size must be a number of bytes, not {block_size!r}.")
    reading = Reading.of(decimal, missing, text, header)
    return scan_as(path_or_glob, reading, sheet, client=client, block_size=int(block_size))[0]


def scan_as(
    paths: Paths,
    given: Reading,
    sheet: str | None,
    usual: Reading | None = None,
    *,
    client: Any = None,
    block_size: int = BLOCK_SIZE,
) -> tuple[Stream, Reading]:
    """The stream, and how it is read, as from `read_as`."""
    files, runner = [File.at(path) for path in list_files(paths)], _runner(client)
    kind = common_kind(files, given, sheet)
    specimen: Any
    if kind == "npy":
        contents, specimen = npy_contents(files, block_size)
    elif kind == "parquet":
        from covey.tables.large.parquet import parquet_contents  # only Parquet pays for loading PyArrow

        contents, schema = parquet_contents(files, given.text, block_size)
        specimen = made_up_row(schema)
    else:
        options = Options(*given.after(usual), sheet, kind == "workbook", block_size)
        with progress.stage("Settling the types of the columns"):
            contents, schema, decimal = typed_contents(files, options, runner.call)
        check_names(given.text if contents else (), schema.names())
        specimen, given = made_up_row(schema), given.having_found(decimal if kind == "text" else None)

    pieces = [
        Piece(load, n_rows, file.name, first)
        for file, runs in contents
        for (load, n_rows), first in zip(runs, accumulate((n for _, n in runs), initial=0), strict=False)
        if n_rows
    ]
    if not pieces:
        raise InputError(f"{files[0].name} has no data rows{', nor have the other files' * (len(files) > 1)}.")
    return Stream(pieces, specimen, runner, files=[file.path for file in files], reading=given), given


def common_kind(files: Sequence[File], given: Reading, sheet: str | None) -> str:
    """Files of two kinds are more likely copies of one table than parts of it."""
    kinds = [_kind(file, given, sheet) for file in files]
    for file, kind in zip(files, kinds, strict=True):
        if kind != kinds[0]:
            raise InputError(
                f"{file.name} is {_KINDS[kind]}, but {files[0].name} is {_KINDS[kinds[0]]}; name files of one kind."
            )
    return kinds[0]


def _kind(file: File, given: Reading, sheet: str | None) -> str:
    with file.opened() as source:
        if source.file.read(len(NPY_MARK)) != NPY_MARK and file.path.suffix.lower() != ".npy":
            source.file.seek(0)
            return kind_of(source, given, sheet)
    if given != Reading.of() or sheet is not None:
        raise InputError(f"The options for reading a table do not apply to {file.name}, which is an array.")
    return "npy"


def _runner(client: Any) -> Runner:
    if client is None:
        return LocalRunner()
    if not hasattr(client, "scheduler_info"):
        raise InputError(f"client must be a dask.distributed.Client, not {type(client).__name__}.")
    from covey.blocks.cluster import DaskRunner

    return DaskRunner(client)
