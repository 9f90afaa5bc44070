"""`covey analyze` and `covey assign` on many files, in blocks and on workers."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import psutil
import pytest
from answers import PENGUINS
from polars.testing import assert_frame_equal

import covey
from covey.blocks import opening
from covey.cli import main
from covey.cli.workers import client_for
from covey.findings import whole

BIRDS = covey.read_table(PENGUINS)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """In a folder with the penguins in birds/, as three files of which one is empty."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "birds").mkdir()
    for number, part in enumerate([BIRDS[:200], BIRDS[:0], BIRDS[200:]]):
        part.write_csv(f"birds/part-{number}.csv")

    def run(line, code=0):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        out, err = capsys.readouterr()
        assert stop.value.code == code, err
        return err if code else out

    return run


@pytest.mark.parametrize("table", ["birds", "birds/*.csv --stream", "birds/part-0.csv birds/part-2.csv"])
def test_many_files_give_the_rows_of_one(run, table, tmp_path):
    BIRDS.write_csv("one.csv")
    run("analyze one.csv -o one")
    run(f"analyze {table} -o many")
    assert (tmp_path / "many/rows.csv").read_bytes() == (tmp_path / "one/rows.csv").read_bytes()
    assert json.loads((tmp_path / "many/summary.json").read_text()) == json.loads(
        (tmp_path / "one/summary.json").read_text()
    )
    assert run(f"assign one {table}") == run("assign one one.csv")


def test_a_table_that_would_not_fit_is_streamed_and_counted_whole(run, monkeypatch, tmp_path):
    generator = np.random.default_rng(0)
    table = pl.DataFrame(generator.normal(size=(9000, 3)) + 9 * (np.arange(9000) >= 3000)[:, None], list("abc"))
    table = table.with_columns(id=pl.format("row-{}", pl.int_range(9000)), c=pl.when(pl.col("c") > -2).then("c"))
    table[8765, "a"] = 1000.0
    table.select("id", *"abc").write_parquet("long.parquet", row_group_size=1000)
    monkeypatch.setattr(opening, "free_bytes", lambda: 10**6)
    monkeypatch.setattr(whole, "_MOST_ROWS", 1000)
    monkeypatch.setattr(covey.blocks.files.scan_as, "__kwdefaults__", {"client": None, "block_size": 30_000})

    assert "count all 9,000 rows; all other figures come from 1,000" in run("analyze long.parquet")
    run("analyze long.parquet --rows parquet")
    summary, rows = (
        json.loads((tmp_path / "long-covey/summary.json").read_text()),
        pl.read_parquet("long-covey/rows.parquet"),
    )
    assert not (tmp_path / "long-covey/rows.csv").exists()
    assert (
        (summary["rows"], summary["cluster_sizes"])
        == (9000, np.bincount(rows["cluster"]).tolist())
        == (9000, [6000, 3000])
    )
    assert (summary["outliers"], summary["preparation"]["c"]["missing"]) == (
        rows["outlier"].sum(),
        table["c"].null_count(),
    )
    page = (tmp_path / "long-covey/report.html").read_text()
    assert all(text in page for text in ("row-8765", "--stream", "in rows.parquet"))
    assert "9,000 rows assigned" in run("assign long-covey long.parquet -o new.parquet")
    assert_frame_equal(pl.read_parquet("new.parquet")["id", "cluster"], rows["id", "cluster"])


def test_a_scheduler_and_its_absence(run, client, monkeypatch):
    expected = run("analyze birds -o one")
    assert run(f"analyze birds -o one --scheduler {client.scheduler.address}") == expected
    assert run(f"assign one birds --scheduler {client.scheduler.address}") == run("assign one birds")
    assert "cannot be used together" in run("assign one birds --scheduler here --workers 2", 2)
    assert "No Dask scheduler answers" in run("assign one birds --scheduler nonsense://", 2)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "[distributed]" in run("assign one birds --workers 2", 2)


def listening(processes):
    return {each.laddr for process in processes for each in process.net_connections() if each.status == "LISTEN"}


def test_local_workers_listen_on_loopback_alone_and_need_keys():
    def family():
        return [psutil.Process(), *psutil.Process().children(recursive=True)]

    before = listening(family())
    with client_for(None, 1) as client:
        assert {address.ip for address in listening(family()) - before} == {"127.0.0.1"}
        assert client.scheduler.address.startswith("tls://")
    assert listening(family()) <= before


def test_without_those_options_dask_is_not_loaded(run, python):
    code = """if True:
        import sys, covey
        covey.analyze("birds", stream=True).rows.write("rows.parquet")
        print({"dask", "distributed"} & set(sys.modules))
    """
    assert python(code) == "set()"


def test_a_fault_in_a_late_file_leaves_no_output(run, tmp_path):
    run("analyze birds -o one")
    BIRDS.with_columns(bill_depth_mm=pl.when(pl.int_range(344) == 9).then(np.inf)).write_csv("birds/part-3.csv")
    assert "part-3.csv: Column 'bill_depth_mm' has an infinite value in row 10." in run(
        "assign one birds --stream -o new.csv", 2
    )
    assert {path.name for path in tmp_path.iterdir()} == {"birds", "one"}
    assert "is the table being read" in run("assign one birds -o birds/part-2.csv", 2)
    for table in "birds", "birds/*.csv":
        assert "would become part of the table" in run(f"assign one {table} -o birds/new.csv", 2)


def test_a_run_that_is_stopped_leaves_no_output(run, tmp_path):
    run("analyze birds -o one")
    for number in range(40):
        pl.concat([BIRDS] * 100).write_parquet(f"birds/{number}.parquet")
    command = [sys.executable, "-m", "covey", "assign", "one", "birds/*.parquet", "--stream", "-o", "new.csv"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not any(path.stat().st_size for path in tmp_path.glob(".covey-*")):
            time.sleep(0.005)
        process.send_signal(signal.SIGTERM)
    assert (process.returncode, {path.name for path in tmp_path.iterdir()}) == (143, {"birds", "one"})
