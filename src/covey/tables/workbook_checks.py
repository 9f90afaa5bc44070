"""Refusing a workbook before it is parsed. The parser ends the whole process if it cannot get the memory it wants."""

import io
import re
import subprocess
import sys
import zipfile
import zlib
from contextlib import suppress
from xml.parsers.expat import ExpatError

import psutil

from covey.compute.memory import free_bytes, require_room
from covey.errors import InputError, TooLargeError
from covey.tables.sheet_sizes import Size, sheet_sizes

_ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
WORKBOOK_MARKS = (*_ZIP_MARKS, b"\xd0\xcf\x11\xe0")
_FAULTS = zipfile.BadZipFile, zlib.error, ExpatError, EOFError, LookupError, NotImplementedError, OSError, ValueError

_MOST_BYTES = 2_000_000_000
_MOST_RATIO = 250  # Sheets of real data shrink about tenfold.
_ANY_RATIO_BYTES = 50_000_000
_MOST_CELLS = 50_000_000
_MOST_COLUMNS = 16_384  # No spreadsheet has more, and the parser's time grows with their square.
_FLOATS_PER_CELL, _COPIES_OF_TEXT = 12, 4  # while it is parsed
_LEAST_SECONDS, _BYTES_PER_SECOND = 15, 200_000  # far slower than any sound file is parsed
_REHEARSAL = f"""
import sys, fastexcel
reader = fastexcel.read_excel(sys.stdin.buffer.read())
for name in reader.sheet_names:
    try:
        if reader.load_sheet(name, header_row=None, dtypes="string").width > {_MOST_COLUMNS}:
            sys.exit(2)
    except fastexcel.FastExcelError:
        pass
"""


def damaged(name: str) -> InputError:
    return InputError(f"{name} is cut short, damaged or not a workbook; save it again as .xlsx or CSV.")


def check_workbook(content: bytes, name: str) -> None:
    encrypted = InputError(f"{name} is protected by a password; save a copy without one.")
    if not content.startswith(_ZIP_MARKS):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise encrypted
        _rehearse(content, name)
        return
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = archive.infolist()
            if any(part.flag_bits & 1 for part in parts):
                raise encrypted
            if not any(re.search(r"(?i)workbook\.(xml|bin)$|^content\.xml$", part.filename) for part in parts):
                raise InputError(f"{name} is a ZIP archive, not a workbook; unpack it and give the table's own file.")
            _check_unpacked_size(sum(part.file_size for part in parts), len(content), name)
            for size in sheet_sizes(archive):
                _check_sheet(size, name)
            if any(part.filename.lower().endswith("workbook.bin") for part in parts):
                _rehearse(content, name)
    except _FAULTS as error:
        if isinstance(error, InputError):
            raise
        raise damaged(name) from error


def _rehearse(content: bytes, name: str) -> None:
    """Only the parser can tell what a binary workbook asks of it, so it first tries in a process of its own."""
    command, silence = [sys.executable, "-P", "-c", _REHEARSAL], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=silence, stderr=silence) as child:
        try:
            with suppress(AttributeError, psutil.Error):  # only Linux has it, and a limit can only be lowered
                psutil.Process(child.pid).rlimit(psutil.RLIMIT_DATA, (free_bytes() // 2,) * 2)  # two parsers will run
            child.communicate(content, _LEAST_SECONDS + len(content) / _BYTES_PER_SECOND)
        except subprocess.TimeoutExpired:
            raise damaged(name) from None
        finally:
            child.kill()
    if child.returncode not in (0, 1):  # 1 is an exception, which the real parsing will raise again
        raise InputError(f"{name} is damaged, or too large for the memory that is free; save it again as .xlsx or CSV.")


def _check_unpacked_size(unpacked: int, packed: int, name: str) -> None:
    if unpacked > min(_MOST_BYTES, max(_ANY_RATIO_BYTES, _MOST_RATIO * packed)):
        raise TooLargeError(
            f"{name} would unpack to {unpacked / 1e6:,.0f} MB, and the limit is {_MOST_RATIO} times a workbook's size, "
            f"up to {_MOST_BYTES / 1e6:,.0f} MB; save the table as CSV."
        )


def _check_sheet(size: Size, name: str) -> None:
    if (n_cells := size.height * size.width) > _MOST_CELLS:
        raise TooLargeError(
            f"A sheet of {name} spans {size.height:,} rows and {size.width:,} columns, and the limit is "
            f"{_MOST_CELLS:,} cells; delete any stray cells far from the table, or save the table as CSV."
        )
    if size.width > _MOST_COLUMNS:
        raise damaged(name)
    if size.n_text_bytes > _MOST_BYTES:
        raise TooLargeError(
            f"A sheet of {name} holds {size.n_text_bytes / 1e6:,.0f} MB of text, and the limit is "
            f"{_MOST_BYTES / 1e6:,.0f} MB; delete the columns with long texts."
        )
    n_floats = _FLOATS_PER_CELL * n_cells + _COPIES_OF_TEXT * size.n_text_bytes // 8
    require_room(n_floats, f"A sheet of {name}", "; save the table as CSV")
