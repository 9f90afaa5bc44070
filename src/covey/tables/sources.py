"""Where a table's bytes come from: a file, a pipe, standard input or an open file object."""

import io
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from covey.errors import InputError
from covey.tables.forks import require_working_polars

STANDARD_INPUT = Path("-")
_MOST_BYTES_IN_MEMORY = 1 << 24


class Source(NamedTuple):
    file: IO[bytes]  # It can be read again from position 0.
    name: str  # What messages call it.


@contextmanager
def opened(origin: str | os.PathLike[str] | IO[bytes]) -> Iterator[Source]:
    """Open `origin`. What can be read only once is copied, to a temporary file if it is large."""
    require_working_polars()
    with ExitStack() as stack:
        file: IO[bytes]
        if not isinstance(origin, str | os.PathLike):
            file, name = origin, label if isinstance(label := getattr(origin, "name", None), str) else "the file"
            if isinstance(file, io.TextIOBase) or not hasattr(file, "read"):
                raise InputError(f"A table is read from a path or a file opened as binary, not {type(file).__name__}.")
        elif Path(origin) == STANDARD_INPUT:
            file, name = getattr(sys.stdin, "buffer", io.BytesIO()), "standard input"
        else:
            file, name = stack.enter_context(_open(Path(origin))), str(Path(origin))

        mode = _mode(file)
        if stat.S_ISCHR(mode):
            kind = "a terminal" if file.isatty() else "empty or a device"
            raise InputError(f"Cannot read {name}: it is {kind}; name a file, or pipe a table into the command.")
        if not stat.S_ISREG(mode) or file.tell():
            copy = stack.enter_context(tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY))
            shutil.copyfileobj(file, copy)
            file = copy
        if not file.seek(0, os.SEEK_END):
            raise InputError(f"Cannot read {name}: it is empty.")
        file.seek(0)
        yield Source(file, name)


def is_read_from(file: Path, source: Path) -> bool:
    """Whether reading `source` reads `file`, under any name or redirected to standard input."""
    try:
        status = os.fstat(sys.stdin.fileno()) if source == STANDARD_INPUT else source.stat()
        return os.path.samestat(file.stat(), status)
    except OSError, ValueError, AttributeError:  # One is absent, or standard input is closed or is no file.
        return False


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        reason = "it is a folder, not a file" if path.is_dir() else str(error.strerror).lower()
        raise InputError(f"Cannot read {path}: {reason}.") from error


def _mode(file: IO[bytes]) -> int:
    """The kind of file. The descriptor of a wrapper such as gzip's would tell of other bytes than it gives."""
    raw = getattr(file, "raw", file)
    return os.fstat(raw.fileno()).st_mode if isinstance(raw, io.FileIO) else 0
