"""Workbooks, built in memory."""

import io
import zipfile
from datetime import date, datetime, time

import xlsxwriter

FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm", time: "hh:mm"}


def workbook(rows=None, finish=lambda book: None, **sheets):
    """Text that starts with # is written as an error."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, cells in (sheets or {"Data": rows}).items():
            sheet = book.add_worksheet(name)
            for row, values in enumerate(cells):
                for column, value in enumerate(values):
                    if type(value) in FORMATS:
                        sheet.write(row, column, value, book.add_format({"num_format": FORMATS[type(value)]}))
                    elif str(value).startswith("#"):
                        sheet.write_formula(row, column, "=1/0", None, value)
                    else:
                        sheet.write(row, column, value)
        finish(book)
    return file.getvalue()


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def open_document(rows):
    def cell(value):
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    cells = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<office:spreadsheet><table:table table:name="Data">{cells}</table:table></office:spreadsheet>',
    }
    return zipped(parts)
