"""Writing files whole or not at all, and CSV that is safe to open in a spreadsheet."""

import codecs
import errno
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import polars as pl

from covey.errors import InputError
from covey.tables.conforming import other_type
from covey.tables.sources import is_read_from

ROW_FORMATS = (".csv", ".parquet")
# Spreadsheets in much of Europe split lines at semicolons, so a cell can also start after one.
_FORMULA_START = r"(^\s*|[;\t\r\n])([-+=@＝＋－＠])"
_HARMLESS = r"^\s*([-+]?([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?%?|-+|[+=@])\s*$"


def writable_path(path: str | os.PathLike[str]) -> Path:
    """Where `path` leads, if a file can be put there."""
    place = Path(path).resolve()
    if place.exists() and not place.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
    if not place.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist.")
    if not all(os.access(part, os.W_OK) for part in (place, place.parent) if part.exists()):
        raise InputError(f"Cannot write {path}: permission denied.")
    return place


def require_other_file(output: str | os.PathLike[str], source: Path | None) -> None:
    if source is not None and is_read_from(Path(output), source):
        raise InputError(f"{output} is the table being read; write the result somewhere else.")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary sibling of `path`, and move it onto `path` if the block succeeds."""
    with replacing_all([path]) as (temporary,):
        yield temporary


@contextmanager
def replacing_all(paths: Sequence[str | os.PathLike[str]]) -> Iterator[list[Path]]:
    """The same for files that belong together: none is moved before all are written."""
    places = [writable_path(path) for path in paths]
    # Not tempfile, whose files only their owner may read. The suffix stays for writers that choose a format by it.
    temporaries = [place.with_name(f".covey-unfinished-{secrets.token_hex(8)}{place.suffix}") for place in places]
    pairs = list(zip(temporaries, places, strict=True))
    try:
        for temporary, place in pairs:
            if place.exists():  # a private file stays private
                temporary.touch()
                shutil.copymode(place, temporary)
        yield temporaries
        # The stack goes on past an interruption, which would otherwise leave old files beside new ones.
        with ExitStack() as moves:
            for temporary, place in pairs:
                moves.callback(os.replace, temporary, place)
    except OSError as error:
        # A full disk names no file, or a temporary one. Polars has the number only in its text.
        number = error.errno or next(map(int, re.findall(r"\(os error (\d+)\)", str(error))), None)
        if number not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise OSError(number, os.strerror(number), os.path.commonpath(paths)) from None
    finally:
        for temporary in temporaries:
            temporary.unlink(missing_ok=True)


def write_csv(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write UTF-8 CSV in which text that a spreadsheet would run as a formula is led by an apostrophe."""
    _write_csv([frame], path)


def write_parts(frames: Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write frames as one table, as they come: as CSV or as Parquet, by the ending of `path`."""
    if (suffix := Path(path).suffix.lower()) not in ROW_FORMATS:
        raise InputError(f"Cannot write {path}: its name must end in {' or '.join(ROW_FORMATS)}.")
    (_write_csv if suffix == ".csv" else _write_parquet)(frames, path)


def send_csv(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """CSV to an open file, without a byte-order mark."""
    for number, frame in enumerate(frames):
        if number == 0:
            _send_header(frame, file)
        body = pl.DataFrame([_writable(column.alias("")).alias(str(place)) for place, column in enumerate(frame)])
        # A lone missing value would be a blank line, which readers skip.
        body.write_csv(file, include_header=False, null_value='""' if frame.width == 1 else "")


def _write_csv(frames: Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        # Without the byte-order mark, Excel reads the file in the system's legacy code page.
        file.write(codecs.BOM_UTF8)
        send_csv(frames, file)


def _write_parquet(frames: Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    from pyarrow.parquet import ParquetWriter  # Polars cannot add to a file that it is writing

    with replacing(path) as temporary, ExitStack() as stack:
        writer = None
        for table in map(pl.DataFrame.to_arrow, frames):
            # Looking for repeats among floats takes most of the time, and seldom finds any.
            repeating = [field.name for field in table.schema if str(field.type) not in ("float", "double")]
            writer = writer or stack.enter_context(ParquetWriter(temporary, table.schema, use_dictionary=repeating))
            writer.write_table(table if table.schema == writer.schema else _cast(table, writer.schema))


def _cast(table: Any, schema: Any) -> Any:
    from pyarrow import ArrowException

    try:
        return table.cast(schema)
    except ArrowException:
        field, own = next(pair for pair in zip(schema, table.schema, strict=True) if pair[0].type != pair[1].type)
        raise other_type(f"Column {field.name!r}", own.type, field.type) from None


def _send_header(frame: pl.DataFrame, file: IO[bytes]) -> None:
    # Names are written as a row of their own, because defusing could make two of them equal.
    names = _defused(pl.Series(frame.columns, dtype=pl.String))
    header = ",".join('"' + name.replace('"', '""') + '"' if set(name) & set(',"\r\n') else name for name in names)
    file.write(f"{header}\n".encode())
    file.flush()


def _writable(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Date, pl.Datetime, pl.Time, pl.Null):
        return column
    if dtype == pl.Duration:
        column = column.dt.to_string("iso")
    elif dtype == pl.Binary:
        column = column.bin.encode("hex")
    elif dtype not in (pl.String, pl.Categorical, pl.Enum):
        column = pl.Series([None if value is None else _as_json(value) for value in column.to_list()], dtype=pl.String)
    return _defused(column.cast(pl.String))


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda part: part.hex() if type(part) is bytes else str(part))


def _defused(texts: pl.Series) -> pl.Series:
    if not texts.str.contains(_FORMULA_START).any():
        return texts
    return texts.zip_with(texts.str.contains(_HARMLESS), texts.str.replace_all(_FORMULA_START, "${1}'${2}"))
