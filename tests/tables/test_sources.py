import gzip
import io
import json
import os
import sys
import threading

import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from covey.cli import main
from covey.errors import InputError
from covey.tables import sources
from covey.tables.reading import read_table
from covey.tables.writing import require_other_file

TABLE = pl.DataFrame({"a": [1, 4, 2, 8], "b": [3, 1, 7, 9], "c": [5, 2, 2, 6]})
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes and terminals with names")


def saved_as(kind):
    file = io.BytesIO()
    if kind == "excel":
        with xlsxwriter.Workbook(file) as book:
            TABLE.write_excel(book, "Data")
    else:
        getattr(TABLE, f"write_{kind}")(file)
    return file.getvalue()


@pytest.fixture
def pipe(monkeypatch):
    """Put bytes in a pipe that is also standard input."""
    reading, writing = os.pipe()

    def fill(content):
        os.write(writing, content)
        os.close(writing)
        return reading

    with os.fdopen(reading) as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        yield fill


@pytest.mark.parametrize("kind", ["csv", "parquet", "excel"])
@pytest.mark.parametrize("bytes_in_memory", [10, 1_000_000])
def test_standard_input(pipe, monkeypatch, kind, bytes_in_memory):
    monkeypatch.setattr(sources, "_MOST_BYTES_IN_MEMORY", bytes_in_memory)
    pipe(saved_as(kind))
    assert_frame_equal(read_table("-"), TABLE)


@posix_only
@pytest.mark.parametrize("kind", ["csv", "parquet", "excel"])
def test_process_substitution(pipe, kind):
    assert_frame_equal(read_table(f"/dev/fd/{pipe(saved_as(kind))}"), TABLE)


@posix_only
def test_a_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[saved_as("csv")], daemon=True).start()
    assert_frame_equal(read_table(tmp_path / "pipe"), TABLE)


def test_open_files_are_read_from_their_position_and_left_open(tmp_path):
    (tmp_path / "a").write_bytes(b"1,2,3\n" + saved_as("csv"))
    (tmp_path / "a.gz").write_bytes(gzip.compress(saved_as("parquet")))
    with (tmp_path / "a").open("rb") as plain, gzip.open(tmp_path / "a.gz") as packed:
        plain.readline()
        for file in plain, packed:
            assert_frame_equal(read_table(file), TABLE)
            assert not file.closed
    with pytest.raises(InputError, match="opened as binary"):
        read_table(io.StringIO("a\n1\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "standard input: it is empty"),
        (b"\n\n", "standard input: it is empty"),
        (b"a,b\n", "standard input has no"),
    ],
)
def test_messages_say_standard_input(pipe, content, message):
    pipe(content)
    with pytest.raises(InputError, match=message):
        read_table("-")


@posix_only
def test_a_terminal_is_not_waited_for(monkeypatch):
    ours, theirs = os.openpty()
    with os.fdopen(ours), os.fdopen(theirs) as terminal:
        monkeypatch.setattr(sys, "stdin", terminal)
        with pytest.raises(InputError, match="standard input: it is a terminal"):
            read_table("-")


def test_the_file_behind_standard_input_is_not_an_output(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).write_bytes(saved_as("csv"))
    with (tmp_path / "a").open() as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        require_other_file(tmp_path / "b", sources.STANDARD_INPUT)
        with pytest.raises(InputError, match="is the table being read"):
            require_other_file(tmp_path / "a", sources.STANDARD_INPUT)
        assert_frame_equal(read_table("-"), TABLE)


@pytest.mark.parametrize("command", ["pca", "pcr --target c -n 1", "ca", "kmeans -k 2", "tree"])
def test_commands_read_a_sheet_from_standard_input(pipe, capsys, command):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        TABLE.head(3).write_excel(book, "Old")
        TABLE.write_excel(book, "New")
    pipe(file.getvalue())
    with pytest.raises(SystemExit) as stop:
        main([*command.split(), "-", "--sheet", "New", "--json"])
    assert (stop.value.code, json.loads(capsys.readouterr().out)["rows"]) == (0, 4)
