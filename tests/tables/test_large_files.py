"""Files of several blocks: the edges leave no trace, and the file is never all in memory."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from covey.errors import InputError
from covey.tables import delimited
from covey.tables.reading import read_table

ROWS = 600
TABLE = pl.DataFrame(
    {
        "town": ["Bonn"] * (ROWS // 2) + ["Köln", 'two\n"lines", quoted', None] * (ROWS // 6),
        "count": [None if row % 7 == 0 else row for row in range(ROWS)],
        "size": [row / 8 for row in range(ROWS)],
    }
)
CLEAN = TABLE.write_csv()
PLAIN = "a,b\n" + "1,2\n" * ROWS


@pytest.fixture(params=[200, 1001])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", request.param)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES_PER_COLUMN", 0)

    def read(content):
        (tmp_path / "table.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "table.csv")

    return read


FORMS = {
    "clean": CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decimal commas": TABLE.write_csv(separator=";", decimal_comma=True),
    "a long title and a footnote": "A title\n" * 40 + CLEAN + "\nSource: a census\n",
    "blank rows": CLEAN.replace("\nKöln", "\n,,\nKöln"),
    "empty lines": CLEAN.replace("\nKöln", "\n\nKöln"),
    "a late trailing separator": CLEAN.replace(",50.125\n", ",50.125,\n"),
    "late markers": CLEAN.replace("Köln,,", "Köln,n/a,"),
}


@pytest.mark.parametrize("form", FORMS)
def test_blocks_give_the_whole_table(read, form):
    assert_frame_equal(read(FORMS[form]), TABLE)


@pytest.mark.parametrize(("last", "first"), [("01234", "2"), ("2.5", 2.0), ("$5", 2), ("-", 2)])
def test_the_last_block_settles_the_type_of_the_first(read, last, first):
    column = read(f"{PLAIN}1,{last}\n")["b"]
    assert (column[0], type(column[0]), len(column)) == (first, type(first), ROWS + 1)


@pytest.mark.parametrize(
    ("last", "message"),
    [("1\n", f"Line {ROWS + 2},"), ("1,word\n", f"row {ROWS + 1} has 'word'"), ("1,5%\n", "percentages and plain")],
)
def test_a_fault_in_the_last_block_is_found_and_placed(read, last, message):
    with pytest.raises(InputError, match=message):
        read(PLAIN + last)


def test_two_encodings_in_one_file(read):
    with pytest.raises(InputError, match="not text in UTF-8"):
        read((CLEAN + "Bonn,1,2\n" * 20_000).encode() + "Köln,1,2\n".encode("cp1252"))


PEAK_GROWTH = """
import re, sys
from covey.tables.reading import read_table
def kilobytes(key): return int(re.search(key + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
before = kilobytes("VmRSS")
read_table(sys.argv[1])
print(1024 * (kilobytes("VmHWM") - before))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_reading_takes_less_than_twice_the_table(tmp_path, monkeypatch, kind):
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")
    numbers = np.random.default_rng(0).normal(size=(500_000, 20))
    getattr(pl.DataFrame(numbers), f"write_{kind}")(tmp_path / "table")
    growth = int(subprocess.check_output([sys.executable, "-c", PEAK_GROWTH, tmp_path / "table"]))
    (tmp_path / "table").unlink()
    assert growth < 2 * numbers.nbytes + 30e6
