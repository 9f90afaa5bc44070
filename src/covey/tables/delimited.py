"""The cells of a CSV or TSV file, block by block."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import polars as pl

from covey.errors import InputError
from covey.tables.cells import Conventions, decimal_mark
from covey.tables.columns import RawTable, Types
from covey.tables.dialect import Dialect, records_of
from covey.tables.footnotes import MOST_NOTE_LINES, count_note_rows
from covey.tables.layout import Record, find_layout, first_records
from covey.tables.sources import Source
from covey.tables.text_blocks import TextBlocks, decoded

_BLOCK_BYTES = 1 << 23
_BLOCK_BYTES_PER_COLUMN = 1 << 12  # Each block has a cost for each column.
_START_BYTES = 1 << 16


@dataclass(frozen=True)
class Stretch:
    """Whole rows of a file, which can be read without the others."""

    dialect: Dialect
    codec: str
    start: int
    n_bytes: int
    above: int  # lines

    def __call__(self, source: Source, types: Types) -> Iterator[pl.DataFrame]:
        source.file.seek(self.start)
        return self.dialect.cells(decoded(source.file.read(self.n_bytes), self.codec), types, self.above)


class DelimitedFile:
    def __init__(self, source: Source, header: bool | None, conventions: Conventions) -> None:
        self.text, self._name, self._header_bytes = TextBlocks(source), source.name, 0
        start = next(self.text.read(_START_BYTES))[0][:20_000].decode(errors="ignore").replace("\0", "")
        if declared := re.match(r'"?sep=([,;\t|])', start):
            self.separator = declared[1]
        else:
            self.separator = _sniffed_separator(start)
        skip = int(bool(declared))

        with_notes = (block for block, _ in self.text.read(_START_BYTES))
        self.first_rows = [row for _, row in first_records(self._records(with_notes, skip=skip))]
        if not self.first_rows:
            raise InputError(f"Cannot read {source.name}: it is empty.")
        layout = find_layout(first_records(self._records(self._blocks(_START_BYTES), skip=skip)), header)
        self.layout = replace(layout, header_end=max(layout.header_end, skip))
        undecided = "." if self.separator == "," else conventions.usual_decimal
        decimal = conventions.decimal or decimal_mark(chain(*layout.sample)) or undecided
        self.dialect = Dialect(source.name, self.separator, decimal, layout.names, layout.unnamed)
        self.table = RawTable(self.layout, replace(conventions, decimal=decimal), self.cell_blocks)

    def cell_blocks(self, types: Types) -> Iterator[pl.DataFrame]:
        """Polars parses the blocks as they are, up to the first that it would reject or misread."""
        size = max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * len(types))
        blocks = self._data_blocks(size)
        for count, block in enumerate(blocks):
            if (cells := self.dialect.parsed(block, types)) is None:
                above = sum(parsed.count(b"\n") for parsed in islice(self._data_blocks(size), count))
                yield from self.dialect.rewritten(chain([block], blocks), self.layout.header_end + above)
                return
            if cells.height:
                yield cells

    def stretches(self, size: int, types: Types) -> Iterator[tuple[Stretch, Iterator[pl.DataFrame]]]:
        """Each of about `size` bytes, with its cells."""
        passed, above = 0, self.layout.header_end
        for block in self._data_blocks(max(size, _START_BYTES)):
            start, n_bytes = self.text.n_mark_bytes + self._header_bytes + passed, self.text.size_in_file(block)
            yield Stretch(self.dialect, self.text.codec, start, n_bytes, above), self.dialect.cells(block, types, above)
            passed, above = passed + n_bytes, above + block.count(b"\n")

    def _records(self, blocks: Iterable[bytes], skip: int) -> Iterator[Record]:
        return records_of(blocks, self.separator, self._name, skip=skip)

    def _blocks(self, size: int) -> Iterator[bytes]:
        for block, is_last in self.text.read(size):
            yield self._without_notes(block) if is_last else block

    def _data_blocks(self, size: int) -> Iterator[bytes]:
        skip, self._header_bytes = self.layout.header_end, 0
        for block in self._blocks(size):
            ends = [match.end() for match in islice(re.finditer(rb"\r\n?|\n|\Z", block), skip)]
            skip -= len(set(ends))
            self._header_bytes += self.text.size_in_file(block[: ends[-1]]) if ends else 0
            if block := block[ends[-1] :] if ends else block:
                yield block

    def _without_notes(self, block: bytes) -> bytes:
        lines = block[-_START_BYTES:].splitlines(keepends=True)[-MOST_NOTE_LINES:]
        # A line with an odd number of quotation marks belongs to a cell of several lines.
        whole = max((at + 1 for at, line in enumerate(lines) if line.count(b'"') % 2), default=0)
        texts = [line.decode(errors="replace") for line in lines[whole:]]
        rows = [next(csv.reader([text], delimiter=self.separator, skipinitialspace=True)) for text in texts]
        notes = count_note_rows(self.first_rows, [["…"], *rows] if whole else rows)
        return block[: -sum(map(len, lines[-notes:]))] if notes else block


def _sniffed_separator(start: str) -> str:
    if not (start.strip() and set(start) & set(";\t|")):  # sniffing takes longer than reading a small file
        return ","
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(start, delimiters=[",", ";", "\t", "|"])
    return (dialect and dialect.delimiter) or ","
