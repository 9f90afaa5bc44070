"""Refusing a workbook before it is parsed. The parser ends the whole process if it cannot get the memory it wants."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator

from covey.errors import InputError, TooLargeError

_ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
WORKBOOK_MARKS = (*_ZIP_MARKS, b"\xd0\xcf\x11\xe0")

_MOST_BYTES = 2_000_000_000
_MOST_RATIO = 250  # Sheets of real data shrink about tenfold.
_ANY_RATIO_BYTES = 50_000_000
_MOST_CELLS = 50_000_000
_PIECE_BYTES = 1 << 20
_FAR_CELL = re.compile(rb' r="[A-Z](?:[A-Z]|[0-9]{7})')  # Up to Z999999, no sheet can pass the limit.
# A cell that has only a format closes its own tag, and takes no memory.
_COLUMN = re.compile(rb' r="([A-Z]+)[^/>]*>')
_ROW = re.compile(rb' r="[A-Z]+([0-9]{1,12})[^/>]*>')


def damaged(name: str, content: bytes) -> InputError:
    # The parser has its own limit for .ods, and gives no reason when it refuses.
    too_large = "past the limit of 100,000,000 cells, " if b"opendocument" in content[:200] else ""
    return InputError(f"{name} is {too_large}cut short, damaged or not a workbook; save it again as .xlsx or CSV.")


def check_workbook(content: bytes, name: str) -> None:
    encrypted = InputError(f"{name} is protected by a password; save a copy without one.")
    if not content.startswith(_ZIP_MARKS):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise encrypted
        return
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = archive.infolist()
            if any(part.flag_bits & 1 for part in parts):
                raise encrypted
            if not any(re.search(r"(?i)workbook\.(xml|bin)$|^content\.xml$", part.filename) for part in parts):
                raise InputError(f"{name} is a ZIP archive, not a workbook; unpack it and give the table's own file.")
            _check_unpacked_size(sum(part.file_size for part in parts), len(content), name)
            for part in parts:
                # Reading a part to its end also shows that the size it declares is true.
                has_far_cells = any(_FAR_CELL.search(piece) for piece in _pieces(archive, part))
                if re.search(r"(?i)sheets/sheet[^/]*\.bin$", part.filename):
                    _check_extent(*_binary_extent(_pieces(archive, part)), name)
                elif has_far_cells and "sheets/" in part.filename:
                    _check_extent(*_xml_extent(_pieces(archive, part)), name)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise damaged(name, content) from error


def _check_unpacked_size(unpacked: int, packed: int, name: str) -> None:
    if unpacked > min(_MOST_BYTES, max(_ANY_RATIO_BYTES, _MOST_RATIO * packed)):
        raise TooLargeError(
            f"{name} would unpack to {unpacked / 1e6:,.0f} MB, and the limit is {_MOST_RATIO} times a workbook's size, "
            f"up to {_MOST_BYTES / 1e6:,.0f} MB; save the table as CSV."
        )


def _check_extent(height: int, width: int, name: str) -> None:
    if height * width > _MOST_CELLS:
        raise TooLargeError(
            f"A sheet of {name} spans {height:,} rows and {width:,} columns, and the limit is {_MOST_CELLS:,} cells; "
            "delete any stray cells far from the table, or save the table as CSV."
        )


def _pieces(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """They overlap, so that each tag is whole in one of them."""
    overlap = b""
    with archive.open(part) as file:
        while piece := file.read(_PIECE_BYTES):
            yield overlap + piece
            overlap = piece[-1000:]


def _xml_extent(pieces: Iterator[bytes]) -> tuple[int, int]:
    """The last row and column with a value. The extent that the sheet declares is often wrong."""
    height, width = 0, 0
    for piece in pieces:
        height = max([height, *map(int, set(_ROW.findall(piece)))])
        width = max([width, *map(_column_number, set(_COLUMN.findall(piece)))])
    return height, width


def _binary_extent(pieces: Iterator[bytes]) -> tuple[int, int]:
    """The extent that an .xlsb sheet declares in its first records."""
    declared = re.search(rb"(?s)\x94\x01\x10(.{16})", next(pieces, b"")[:1000])
    _, last_row, _, last_column = struct.unpack("<4I", declared[1] if declared else bytes(16))
    return last_row + 1, last_column + 1


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:8])))
