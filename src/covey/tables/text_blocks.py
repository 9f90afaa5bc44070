"""A text file as blocks of whole lines in UTF-8, so that a large one is never all in memory."""

import codecs
import math
import os
import re
from collections.abc import Iterator
from typing import IO

import charset_normalizer

from covey.errors import InputError
from covey.tables.limits import MOST_ROW_BYTES, too_long_a_row
from covey.tables.sources import Source

# In order of preference. The few accents and signs in a table of numbers are too little to rank encodings by:
# the library's own ranking can put Windows-1252 above valid UTF-8.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MARKS = {codecs.BOM_UTF8: "utf_8", codecs.BOM_UTF16_LE: "utf_16_le", codecs.BOM_UTF16_BE: "utf_16_be"}
# Everything up to a quoted cell that is still open. A mark within a cell, as in 5" nail, opens nothing.
_CLOSED = re.compile(rb'(?:[^",;\t|\r\n ][^,;\t|\r\n]*+|[,;\t|\r\n ]++|"[^"]*+")*+')


class TextBlocks:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._size = source.file.seek(0, os.SEEK_END)
        source.file.seek(0)
        start = source.file.read(3)
        self._mark = next((mark for mark in _MARKS if start.startswith(mark)), b"")
        self.n_mark_bytes = len(self._mark)
        self._encoding = None if not self._mark else "utf_8" if self._mark == codecs.BOM_UTF8 else "utf_16"

    @property
    def codec(self) -> str:
        """For a block of those read so far, on its own."""
        return _MARKS.get(self._mark, self._encoding or "utf_8")

    def size_in_file(self, block: bytes) -> int:
        return len(block if self.codec == "utf_8" else block.decode().encode(self.codec))

    def read(self, block_bytes: int) -> Iterator[tuple[bytes, bool]]:
        """Blocks that end outside quotation marks, each with whether it is the last."""
        pending: list[bytes] = []
        quotes = n_open = 0
        for piece, is_last in self._pieces(block_bytes):
            n_open += len(piece) if pending else 0
            if n_open > MOST_ROW_BYTES + 2 * block_bytes:
                raise too_long_a_row(self._source.name)
            pending.append(piece)
            quotes += piece.count(b'"') if b'"' in piece else 0
            if is_last or (piece.endswith((b"\n", b"\r")) and (quotes % 2 == 0 or _ends_outside_quotes(pending))):
                yield b"".join(pending), is_last
                pending, quotes, n_open = [], 0, 0

    def _pieces(self, block_bytes: int) -> Iterator[tuple[bytes, bool]]:
        file, position, decoder, rest = self._source.file, 0, None, b""
        while position < self._size:
            # The last piece is a long one, so that it holds all the notes under the table.
            file.seek(position + block_bytes)
            if (n_more := len(_rest_of_line(file))) > MOST_ROW_BYTES:
                raise too_long_a_row(self._source.name)
            end = position + block_bytes + n_more
            end = self._size if self._size - end < block_bytes / 4 else end
            file.seek(position)
            piece, is_first, is_last = file.read(end - position), position == 0, end == self._size
            if self._encoding is None and not piece.isascii():  # Until then, the encodings agree.
                self._encoding = self._encoding_of(piece)
            if self._encoding not in (None, "utf_8"):
                decoder = decoder or codecs.getincrementaldecoder(self._encoding or "")()
                try:
                    piece = rest + decoder.decode(piece, is_last).encode()
                except UnicodeError as error:
                    raise not_text(self._source.name) from error
                cut = len(piece) if is_last else piece.rfind(b"\n") + 1
                piece, rest = piece[:cut], piece[cut:]
            yield self._checked_start(piece) if is_first else piece, is_last
            position = end

    def _encoding_of(self, piece: bytes) -> str:
        whole = piece.removesuffix(b"\n") if len(piece) % 2 else piece  # In UTF-16, that byte is half a character.
        matches = charset_normalizer.from_bytes(whole, cp_isolation=_ENCODINGS, threshold=math.inf)
        if not matches:
            raise not_text(self._source.name)
        return min((match.encoding for match in matches), key=_ENCODINGS.index)

    def _checked_start(self, piece: bytes) -> bytes:
        piece = piece.removeprefix(codecs.BOM_UTF8)
        start = piece[:4096]
        is_markup = re.match(rb"(?i)\s*<(\?xml |!doctype html|html[ >]|table[ >])", start)  # Often named .xls.
        if is_markup or len(re.findall(rb"[\x00-\x08\x0e-\x1a]", start)) > len(start) / 20:
            raise InputError(
                f"{self._source.name} holds {'HTML or XML' if is_markup else 'binary data'}, not a table; "
                "save the table as CSV in UTF-8, as .xlsx or as Parquet."
            )
        return piece


def decoded(content: bytes, codec: str) -> bytes:
    return content if codec == "utf_8" else content.decode(codec).encode()


def not_text(name: str) -> InputError:
    return InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8.")


def _rest_of_line(file: IO[bytes]) -> bytes:
    line = file.readline(1 << 20)
    if line.endswith(b"\n"):
        return line
    # Old Macs end lines with a carriage return alone.
    return line[: end + 1] if (end := line.find(b"\r", 0, -1)) >= 0 else line + file.readline(MOST_ROW_BYTES)


def _ends_outside_quotes(pieces: list[bytes]) -> bool:
    """Asked only twice, since a quote that stays open would have it read the whole file over and over."""
    return len(pieces) <= 2 and bool(_CLOSED.fullmatch(b"".join(pieces)))
