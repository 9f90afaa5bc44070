"""The sheets of a workbook, with each cell as the text that an exact export to CSV would have."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import fastexcel
import polars as pl

from covey.tables.sources import Source
from covey.tables.workbook_checks import check_workbook, damaged

# Otherwise Python prints the parser's remarks, such as that a sheet is a chart.
logging.getLogger("calamine").addHandler(logging.NullHandler())

_CODE_SIZE = 1e18  # Written out, a larger whole number would pass for a code.


class Sheet(NamedTuple):
    name: str
    is_visible: bool
    cells: pl.DataFrame  # From row 1 and the first column in use. Error cells are null.


class Workbook:
    """fastexcel gives a column one type. As text it rounds numbers to nine decimals, so sheets are parsed twice."""

    def __init__(self, source: Source) -> None:
        self.name = source.name
        content = source.file.read()
        check_workbook(content, self.name)
        with self._parsing(), ThreadPoolExecutor(2) as pool:
            self._text_reader, self._number_reader = pool.map(fastexcel.read_excel, [content, content])
        self.sheet_names = self._text_reader.sheet_names

    def sheet(self, name: str) -> Sheet:
        with self._parsing(), ThreadPoolExecutor(1) as pool:
            pending = pool.submit(lambda: _load(self._number_reader, name, "float").to_polars())
            loaded = _load(self._text_reader, name, "string")
            texts, numbers = loaded.to_polars(), pending.result()
        if texts.is_empty():
            return Sheet(name, loaded.visible == "visible", texts)
        cells = pl.DataFrame({"text": _stacked(texts), "number": _stacked(numbers)})
        text, number = pl.col("text"), pl.col("number")
        is_inexact = text.cast(pl.Float64, strict=False) != number
        if cells.select((number.is_finite() & (number.abs() >= _CODE_SIZE)).any()).item():
            is_inexact |= (number.abs() >= _CODE_SIZE) & self._is_stored_as_number(name)
        exact = cells.select(pl.when(is_inexact).then(number.cast(pl.String)).otherwise(text)).to_series()
        return Sheet(name, loaded.visible == "visible", _unstacked(_short_dates(exact, texts.height), texts.height))

    def with_decimal_commas(self, sheet: Sheet) -> pl.DataFrame:
        """The cells, with true numbers written like the numbers that the sheet stores as text."""
        texts = _stacked(sheet.cells)
        with_commas = texts.str.replace(".", ",", literal=True)
        return _unstacked(with_commas.zip_with(self._is_stored_as_number(sheet.name), texts), sheet.cells.height)

    def _is_stored_as_number(self, name: str) -> pl.Series:
        # Text converts to a float if it can, but never to a boolean.
        with self._parsing():
            return _stacked(_load(self._number_reader, name, "boolean").to_polars()).is_not_null()

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # A panic in Rust arrives as an exception whose class cannot be imported.
            if not isinstance(error, fastexcel.FastExcelError) and type(error).__name__ != "PanicException":
                raise
            raise damaged(self.name) from error


def _load(reader: fastexcel.ExcelReader, name: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
    return reader.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _short_dates(cells: pl.Series, height: int) -> pl.Series:
    """fastexcel writes dates and times alike. Drop the day of a bare time, and midnight where it is the only time."""
    at = cells.str.contains(r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?$").arg_true()
    if at.is_empty():
        return cells
    moment = pl.col("moment").str.replace("T", " ")
    is_time = moment.str.starts_with("1899-12-31")
    all_midnight = moment.str.ends_with(" 00:00:00").all().over("column")
    short = pl.when(is_time).then(moment.str.slice(11)).when(all_midnight).then(moment.str.head(10)).otherwise(moment)
    return cells.scatter(at, pl.DataFrame({"moment": cells[at], "column": at // height}).select(short).to_series())


def _stacked(cells: pl.DataFrame) -> pl.Series:
    return pl.concat(cells.get_columns(), rechunk=True)


def _unstacked(cells: pl.Series, height: int) -> pl.DataFrame:
    return pl.DataFrame({str(start): cells.slice(start, height) for start in range(0, len(cells), height)})
