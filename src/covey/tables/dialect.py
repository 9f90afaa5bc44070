"""The cells in a block of CSV text, once the file's separator and columns are known."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import polars as pl

from covey.errors import InputError
from covey.tables.columns import Types, without_blank_rows
from covey.tables.layout import Record
from covey.tables.limits import MOST_ROW_BYTES, require_few_columns
from covey.tables.text_blocks import not_text
from covey.text import counted

_SCAN_BYTES = 1 << 16
_REWRITTEN_CELLS = 500_000

csv.field_size_limit(max(csv.field_size_limit(), MOST_ROW_BYTES))  # Its own is below what an outline on a map can take.


@dataclass(frozen=True)
class Dialect:
    source_name: str
    separator: str
    decimal: str | None
    names: list[str]
    unnamed: frozenset[str]

    @property
    def as_text(self) -> Types:
        return dict.fromkeys(self.names, pl.String)

    def cells(self, block: bytes, types: Types, above: int) -> Iterator[pl.DataFrame]:
        """Of a block that is read on its own."""
        cells = self.parsed(block, types)
        return self.rewritten([block], above) if cells is None else iter([cells] if cells.height else [])

    def parsed(self, block: bytes, types: Types) -> pl.DataFrame | None:
        """The columns have the given types if all their cells allow it, and are otherwise text."""
        start = block[:1_000_000]
        if (b"\r" in start and re.search(rb"\r[^\n]", start)) or (
            b'"' in start and f'{self.separator} "'.encode() in start
        ):
            return None
        # Polars would close a quote that the file's end cuts short.
        if not block.endswith(b"\n") and block.count(b'"') % 2:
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

    def rewritten(self, blocks: Iterable[bytes], above: int) -> Iterator[pl.DataFrame]:
        """The rows as text, by way of strict CSV and checked line by line. The file has `above` lines before them."""
        names, unnamed, width = self.names, self.unnamed, len(self.names)
        records = records_of(blocks, self.separator, self.source_name, above)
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


def records_of(
    blocks: Iterable[bytes], separator: str, source_name: str, above: int = 0, skip: int = 0
) -> Iterator[Record]:
    """The rows of `blocks` after `skip` lines; the file has `above` more lines before the first block."""
    lines = chain.from_iterable(io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="") for block in blocks)
    # Without strict, a quote that is never closed would swallow the rest of the file.
    reader = csv.reader(islice(lines, skip, None), delimiter=separator, skipinitialspace=True, strict=True)
    line = above + skip
    try:
        for row in reader:
            line = above + skip + reader.line_num
            require_few_columns(len(row), source_name)
            if any(cell.strip() for cell in row):
                yield line, row
    except csv.Error as error:
        raise InputError(
            f"Line {line + 1} has a quotation mark that is unclosed or misplaced, or an overlong field ({error})."
        ) from error
    except UnicodeError as error:
        raise not_text(source_name) from error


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
