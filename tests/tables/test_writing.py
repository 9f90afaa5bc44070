import csv
from datetime import date, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from covey.tables.reading import read_table
from covey.tables.writing import replacing, write_csv


def written(frame, folder):
    write_csv(frame, folder / "out.csv")
    with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_every_reader_gets_the_table_back(tmp_path):
    frame = pl.DataFrame({"名,前": ["東京", 'a,"b"\nc', None], "x": [-1.5, None, 1e-300], "n": [-3, 2, 1]})
    path = tmp_path / "out.csv"
    write_csv(frame, path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert_frame_equal(read_table(path), frame)
    assert_frame_equal(pl.read_csv(path), frame)
    assert pd.read_csv(path).iloc[0].to_dict() == frame.row(0, named=True)


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_formulas_are_defused(tmp_path, dtype):
    cells = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "a;=1+1"]
    expected = ["'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", " '=1", "\t'=1", "a;'=1+1"]
    rows = written(pl.DataFrame({"=a": pl.Series(cells, dtype=dtype), "'=a": 1}), tmp_path)
    assert rows == [["'=a", "'=a"], *([cell, "1"] for cell in expected)]


def test_harmless_text_is_untouched(tmp_path):
    cells = ["$5-$10", "<none>", "R&D", "[red]", "_a", "-5", "-1.5e3", "-", "a=b", "a; -b", "me@example.org"]
    assert written(pl.DataFrame({"^a$": cells}), tmp_path)[1:] == [[cell] for cell in cells]


def test_any_parquet_type_is_written(tmp_path):
    frame = pl.DataFrame(
        {
            "list": [[1, 2], None],
            "array": pl.Series([[1], None], dtype=pl.Array(pl.Int8, 1)),
            "struct": [{"a": "é", "b": b"\xff"}, None],
            "binary": [b"\xff\x00", None],
            "duration": [timedelta(seconds=90), None],
            "enum": pl.Series(["x", None], dtype=pl.Enum(["x"])),
            "date": [date(2024, 1, 2), None],
            "decimal": [Decimal("-1.50"), None],
            "null": [None, None],
        }
    )
    assert written(frame, tmp_path)[1:] == [
        ["[1, 2]", "[1]", '{"a": "é", "b": "ff"}', "ff00", "PT1M30S", "x", "2024-01-02", "-1.50", ""],
        [""] * 9,
    ]


def test_a_lone_missing_value_keeps_its_row(tmp_path):
    assert written(pl.DataFrame({"a": [1, None]}), tmp_path) == [["a"], ["1"], [""]]


def test_replacing_gives_normal_permissions(tmp_path):
    (tmp_path / "plain").write_text("")
    with replacing(tmp_path / "new") as temporary:
        temporary.write_text("text")
        assert not (tmp_path / "new").exists()
    assert (tmp_path / "new").read_text() == "text"
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    def interrupted_write():
        with replacing(tmp_path / "file") as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted_write()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("file", "old")]
