"""The cells of a CSV or TSV file, block by block."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import clevercsv
import numpy as np
import polars as pl

from covey.errors import InputError
from covey.tables.cells import Conventions, decimal_mark
from covey.tables.columns import RawTable, Types, without_blank_rows
from covey.tables.footnotes import MOST_NOTE_LINES, count_note_rows
from covey.tables.layout import Record, find_layout, first_records
from covey.tables.sources import Source
from covey.tables.text_blocks import TextBlocks
from covey.text import counted

_BLOCK_BYTES = 1 << 23
_BLOCK_BYTES_PER_COLUMN = 1 << 12  # Each block has a cost for each column.
_START_BYTES = 1 << 16
_SCAN_BYTES = 1 << 16
_REWRITTEN_CELLS = 500_000


def delimited_table(source: Source, header: bool | None, conventions: Conventions) -> RawTable:
    file = _DelimitedFile(source, header, conventions)
    return RawTable(file.layout, replace(conventions, decimal=file.decimal), file.cell_blocks)


class _DelimitedFile:
    def __init__(self, source: Source, header: bool | None, conventions: Conventions) -> None:
        self.text = TextBlocks(source)
        start = next(self.text.read(_START_BYTES))[0][:20_000].decode(errors="ignore").replace("\0", "")
        if declared := re.match(r'"?sep=([,;\t|])', start):
            self.separator = declared[1]
        else:
            dialect = clevercsv.Sniffer().sniff(start, delimiters=[",", ";", "\t", "|"]) if start.strip() else None
            self.separator = (dialect and dialect.delimiter) or ","
        skip = int(bool(declared))

        with_notes = (block for block, _ in self.text.read(_START_BYTES))
        self.first_rows = [row for _, row in first_records(self._records(with_notes, skip=skip))]
        if not self.first_rows:
            raise InputError(f"Cannot read {source.name}: it is empty.")
        layout = find_layout(first_records(self._records(self._blocks(_START_BYTES), skip=skip)), header)
        self.layout = replace(layout, header_end=max(layout.header_end, skip))
        undecided = "." if self.separator == "," else conventions.usual_decimal
        self.decimal = conventions.decimal or decimal_mark(chain(*layout.sample)) or undecided
        self.as_text = dict.fromkeys(layout.names, pl.String)

    def cell_blocks(self, types: Types) -> Iterator[pl.DataFrame]:
        """Polars parses the blocks as they are, up to the first that it would reject or misread."""
        size = max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * len(types))
        blocks = self._data_blocks(size)
        for count, block in enumerate(blocks):
            if (cells := self._parse(block, types)) is None:
                above = sum(parsed.count(b"\n") for parsed in islice(self._data_blocks(size), count))
                yield from self._rewritten(self._records(chain([block], blocks), self.layout.header_end + above))
                return
            if cells.height:
                yield cells

    def _blocks(self, size: int) -> Iterator[bytes]:
        for block, is_last in self.text.read(size):
            yield self._without_notes(block) if is_last else block

    def _data_blocks(self, size: int) -> Iterator[bytes]:
        skip = self.layout.header_end
        for block in self._blocks(size):
            ends = [match.end() for match in islice(re.finditer(rb"\r\n?|\n|\Z", block), skip)]
            skip -= len(set(ends))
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

    def _parse(self, block: bytes, types: Types) -> pl.DataFrame | None:
        """The columns have the given types if all their cells allow it, and are otherwise text."""
        start = block[:1_000_000]
        if (b"\r" in start and re.search(rb"\r[^\n]", start)) or (
            b'"' in start and f'{self.separator} "'.encode() in start
        ):
            return None
        # Polars would parse a postcode such as 01234 as an integer, and 1.234 as a fraction whatever the mark.
        unsafe: dict[type[pl.DataType], bool] = {
            pl.Int64: pl.Int64 in types.values() and _may_have_leading_zero(block),
            pl.Float64: self.decimal == "," and (self.separator == "," or b"." in block),
        }
        types = {name: pl.String if unsafe.get(kind) else kind for name, kind in types.items()}
        cells = self._parse_as(block, types)
        return self._parse_as(block, self.as_text) if cells is None and types != self.as_text else cells

    def _parse_as(self, block: bytes, types: Types) -> pl.DataFrame | None:
        try:
            cells = pl.read_csv(
                block,
                has_header=False,
                schema=types,
                separator=self.separator,
                decimal_comma=self.decimal == "," and self.separator != ",",
                null_values={name: "NA" for name, kind in types.items() if kind != pl.String} or None,
            )
        except pl.exceptions.PolarsError:
            return None
        if cells.to_series(-1).has_nulls():
            # Polars pads short lines with nulls, so only a count of the separators shows that none is short.
            texts = [column for column in cells if column.dtype == pl.String] if b'"' in block else []
            quoted = pl.concat(texts).alias("").str.count_matches(self.separator, literal=True).sum() if texts else 0
            separators = np.count_nonzero(np.frombuffer(block, np.uint8) == ord(self.separator))
            if separators - int(quoted) != cells.height * (cells.width - 1):
                return None
        filled = without_blank_rows(cells)
        # Once parsed as numbers, a row of NA, which is data, looks like a blank row, which is not.
        return filled if filled.height == cells.height or types == self.as_text else None

    def _rewritten(self, records: Iterator[Record]) -> Iterator[pl.DataFrame]:
        """The rows as text, by way of strict CSV and checked line by line."""
        names, unnamed = self.layout.names, self.layout.unnamed
        width = len(names)
        needed = max((at + 1 for at, name in enumerate(names) if name not in unnamed), default=width)
        while True:
            output = io.StringIO()
            writer = csv.writer(output)
            for line, row in islice(records, max(200, _REWRITTEN_CELLS // width)):
                if len(row) < needed or any(cell.strip() for cell in row[width:]):
                    raise InputError(
                        f"Line {line}, which starts with {row[0][:30]!r}, has {counted(len(row), 'field')} where the "
                        f"table has {width}; correct or delete it, and quote any text that contains {self.separator!r}."
                    )
                writer.writerow(row[:width] + [""] * (width - len(row)))
            if not output.tell():
                return
            yield pl.read_csv(output.getvalue().encode(), has_header=False, schema=self.as_text)

    def _records(self, blocks: Iterable[bytes], above: int = 0, skip: int = 0) -> Iterator[Record]:
        """The rows of `blocks` after `skip` lines; the file has `above` more lines before the first block."""
        lines = chain.from_iterable(io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="") for block in blocks)
        # Without strict, a quote that is never closed would swallow the rest of the file.
        reader = csv.reader(islice(lines, skip, None), delimiter=self.separator, skipinitialspace=True, strict=True)
        line = above + skip
        try:
            for row in reader:
                line = above + skip + reader.line_num
                if any(cell.strip() for cell in row):
                    yield line, row
        except csv.Error as error:
            raise InputError(
                f"Line {line + 1} has a quotation mark that is unclosed or misplaced, or an overlong field ({error})."
            ) from error
        except UnicodeError as error:
            raise self.text.not_text() from error


def _may_have_leading_zero(content: bytes) -> bool:
    """Whether any field may start with 0 and another digit. A regular expression would outlast the parsing."""
    codes = np.frombuffer(content, np.uint8)
    for start in range(0, len(codes), _SCAN_BYTES):
        piece = codes[start : start + _SCAN_BYTES + 2]
        before, first, second = piece[:-2], piece[1:-1], piece[2:]
        # Line ends, tabs, spaces and quotes all come before the comma in ASCII.
        starts_field = (before <= ord(",")) | (before == ord(";")) | (before == ord("|"))
        if (starts_field & (first == ord("0")) & (second >= ord("0")) & (second <= ord("9"))).any():
            return True
    return False
