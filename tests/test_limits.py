"""Input past a limit is refused at once, in a process that has too little memory to try."""

import io
import struct
import sys

import numpy as np
import polars as pl
import pytest
from fuzzing.tables import OLD_WORKBOOK
from storage.examples import SAVED
from workbooks import open_document, parts_of, workbook, zipped

import covey
from covey.storage.archive import read_archive, write_archive

CLEAN = [["a", "b"], [1, "x"], [2, "y"]]
TRY_EACH = """
import pathlib, resource, covey, polars, psutil
covey.read_table("sound.xlsx"), covey.load, covey.analyze
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 10**9,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in sorted(pathlib.Path("inputs").iterdir()):
    try:
        (covey.load if path.suffix == ".covey" else covey.read_table)(path)
    except covey.InputError as error:
        print(path.name, error)
"""


def edited(content, name, old, new):
    parts = parts_of(content)
    assert old in parts[name]
    return zipped(parts | {name: parts[name].replace(old, new, 1)})


def repeating(rows, columns, text="x"):
    cell = f'<table:table-cell table:number-columns-repeated="{columns}" office:value-type="string">'
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}<text:p>{text}</text:p></table:table-cell>'
    return edited(
        open_document(CLEAN), "content.xml", b"</table:table>", f"{row}</table:table-row></table:table>".encode()
    )


def far_cell_in_an_old_workbook():
    content = OLD_WORKBOOK.read_bytes()
    at = content.rindex(b"\xfd\x00\x0a\x00") + 4  # the row and column of the last text cell
    return content[:at] + struct.pack("<2H", 65_535, 65_535) + content[at + 4 :]


def packed_zeros():
    zeros = pl.DataFrame({"a": np.zeros(10**6, np.int8)})
    pl.concat([zeros] * 200, rechunk=False).write_parquet(file := io.BytesIO(), row_group_size=10**6)
    return file.getvalue()


INPUTS = {
    "columns.csv": (lambda: b"a," * 1_000_000 + b"a\n", "1,000,001 columns, and the limit is 1,000,000"),
    "cell.csv": (lambda: b"a,b\n" + b"1,x\n" * 200 + b"2," + b"x" * 50_000_000, "a row of over 32 MB"),
    "quote.csv": (lambda: b'a,b\n1,"x\n' + b"2,y\n" * 10_000_000, "quotation mark that is never closed"),
    "rows.csv": (lambda: b"a,b\n" + b"1,2\n" * 200 + b",\n" * 70_000_000, "1.1 GB of memory"),
    "rows.parquet": (packed_zeros, "1.6 GB of memory"),
    "text.xlsx": (lambda: workbook([["a"], *[["x" * 32_000]] * 70_000]), "MB of text, and the limit is 2,000 MB"),
    "cells.ods": (lambda: repeating(100_000, 900), "the limit is 50,000,000 cells"),
    "memory.ods": (lambda: repeating(100_000, 400), "GB of memory"),
    "spaces.ods": (lambda: repeating(1, 1, '<text:s text:c="2000000001"/>'), "MB of text"),
    "cut.ods": (lambda: edited(open_document(CLEAN), "content.xml", b"</table:table>", b""), "damaged"),
    "columns.xlsx": (lambda: edited(workbook(CLEAN), "xl/worksheets/sheet1.xml", b'"B3"', b'"ZZZZ3"'), "damaged"),
    "cells.xls": (far_cell_in_an_old_workbook, "damaged, or too large"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
def test_files_past_a_limit(python, tmp_path):
    (folder := tmp_path / "inputs").mkdir()
    (tmp_path / "sound.xlsx").write_bytes(workbook(CLEAN))
    for name, (make, _) in INPUTS.items():
        (folder / name).write_bytes(make())
    document, arrays = read_archive(SAVED / "v3" / "tree.covey")
    document["fields"]["names"] = [[]] * 7_000_000
    write_archive(folder / "names.covey", document, arrays)

    messages = dict(line.split(" ", 1) for line in python(TRY_EACH).splitlines())
    assert "too large for the memory" in messages.pop("names.covey")
    assert messages.keys() == INPUTS.keys()
    assert {name: message for name, message in messages.items() if INPUTS[name][1] not in message} == {}


def test_what_users_bring_is_within_the_limits():
    outline = "POLYGON (" + "1.5 2.5, " * 200_000 + ")"
    assert covey.read_table(io.BytesIO(f'id,shape\n1,"{outline}"\n2,x\n'.encode()))["shape"][0] == outline
    assert covey.read_table(OLD_WORKBOOK).rows()[1] == ("Orléans", 40, 1234.25)
    empty_to_the_end = edited(
        repeating(1_000_000, 1024, ""), "content.xml", b'1024" office:value-type="string"', b'1024"'
    )
    assert covey.read_table(io.BytesIO(empty_to_the_end)).rows() == [(1, "x"), (2, "y")]


def test_the_columns_and_levels_of_an_analysis():
    with pytest.raises(MemoryError, match="100,001 columns to analyse; the limit is 100,000"):
        covey.analyze(np.ones((2, 100_001)))
    table = pl.DataFrame({"a": np.arange(1002) / 7, "b": [f"level {row // 2}" for row in range(1002)]})
    with pytest.raises(covey.InputError, match="'b' has over 500 levels"):
        covey.analyze(table, categorical="b", no_pool="b")
