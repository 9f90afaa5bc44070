"""How large the sheets of a zipped workbook will be once they are parsed, which its parts' sizes do not tell."""

import re
import struct
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from xml.parsers import expat

_PIECE_BYTES = 1 << 20
_FAR_CELL = re.compile(rb' r="[A-Z](?:[A-Z]|[0-9]{7})')  # Up to Z999999, no sheet can pass the limit.
# A cell that has only a format closes its own tag, and takes no memory.
_COLUMN = re.compile(rb' r="([A-Z]+)[^/>]*>')
_ROW = re.compile(rb' r="[A-Z]+([0-9]{1,12})[^/>]*>')
_SHARED_TEXT = re.compile(rb' t="s"[^<]*<[^>]*>([0-9]{1,12})')
_LEAST_CELL_BYTES = 20
_HARMLESS_BYTES = 500_000_000


@dataclass
class Size:
    """What cannot be large is left at 0."""

    height: int = 0
    width: int = 0
    n_text_bytes: int = 0  # A file stores a repeated text once, and the parser copies it into each cell.


def sheet_sizes(archive: zipfile.ZipFile) -> Iterator[Size]:
    parts = archive.infolist()
    shared = b"".join(archive.read(part) for part in parts if part.filename.lower().endswith("sharedstrings.xml"))
    longest = max(lengths := list(map(len, re.split(rb"</(?:\w+:)?si>", shared))))
    for part in parts:
        # Reading a part to its end also shows that the size it declares is true.
        has_far_cells = any(_FAR_CELL.search(piece) for piece in _pieces(archive, part))
        if part.filename in ("content.xml", "META-INF/manifest.xml"):
            yield from _OpenDocument(archive, part).sizes
        elif re.search(r"(?i)sheets/sheet[^/]*\.bin$", part.filename):
            yield Size(*_binary_extent(_pieces(archive, part)))
        elif "sheets/" in part.filename:
            size = Size(*_xml_extent(_pieces(archive, part))) if has_far_cells else Size()
            if longest * part.file_size / _LEAST_CELL_BYTES > _HARMLESS_BYTES:
                uses = Counter(number for piece in _pieces(archive, part) for number in _SHARED_TEXT.findall(piece))
                size.n_text_bytes = sum(count * lengths[int(number)] for number, count in uses.items())
            yield size


class _OpenDocument:
    """Rows, cells and spaces may be repeated. Parsing also finds XML that is cut short, on which fastexcel hangs."""

    def __init__(self, archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> None:
        self.sizes = [Size()]
        self._row = self._column = self._n_rows = self._n_copies = 0
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.CharacterDataHandler = self._enter, lambda text: self._add_text(len(text))
        with archive.open(part) as file:
            parser.ParseFile(file)

    def _enter(self, tag: str, attributes: dict[str, str]) -> None:
        size = self.sizes[-1]
        if tag == "table:table":
            self.sizes.append(Size())
            self._row = 0
        elif tag == "table:table-row":
            self._n_rows = abs(int(attributes.get("table:number-rows-repeated", 1)))
            self._row, self._column = self._row + self._n_rows, 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            n_columns = abs(int(attributes.get("table:number-columns-repeated", 1)))
            self._column, self._n_copies = self._column + n_columns, 0
            if values := [value for name, value in attributes.items() if name.startswith(("office:", "table:formula"))]:
                size.height, size.width = self._row, max(size.width, self._column)
                self._n_copies = self._n_rows * n_columns
                self._add_text(max(map(len, values)))
        elif tag == "text:s":
            self._add_text(abs(int(attributes.get("text:c", 1))))

    def _add_text(self, length: int) -> None:
        self.sizes[-1].n_text_bytes += length * self._n_copies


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
