import base64
import html
import json
import multiprocessing
import os
import re
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from answers import MARKUP, PENGUINS, col

from covey import InputError, analyze, load
from covey.findings.examples import naming_column
from covey.report import folder
from covey.tables.roles import role_of


@pytest.fixture(scope="module")
def penguins():
    return analyze(PENGUINS)


def pictures(page):
    return [base64.b64decode(data) for data in re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page)]


def test_the_files_agree(penguins, tmp_path):
    settings = dict(matplotlib.rcParams.copy())
    page = penguins.write(tmp_path / "new" / "folder").read_text("utf-8")
    rows, summary = (
        pl.read_csv(tmp_path / "new/folder/rows.csv"),
        json.loads((tmp_path / "new/folder/summary.json").read_text()),
    )
    assert rows[:, :8].equals(pl.read_csv(PENGUINS, null_values="NA"))
    assert rows.columns[8:] == ["cluster", "outlier", "margin", "PC1", "PC2", "PC3", "PC4", "PC5"]
    assert rows["cluster"].to_list() == penguins.labels.tolist()
    assert (summary["rows"], summary["n_clusters"]) == (344, penguins.n_clusters)
    assert summary["cluster_sizes"] == np.bincount(penguins.labels).tolist()
    assert (summary["columns"]["island"], summary["columns"]["body_mass_g"]) == ("categorical", "numeric")
    assert all(f"{size} rows" in page for size in summary["cluster_sizes"])
    assert (summary["verdict"], summary["outliers"]) == ("groups", rows["outlier"].sum())
    assert load(tmp_path / "new/folder/model.covey").labels.tolist() == penguins.labels.tolist()
    sections = ["verdict", "segments", "choice", "trust", "dimensions", "unusual", "preparation", "reproduce"]
    assert re.findall(r'<section id="(\w+)"', page) == sections
    assert len(pictures(page)) == 10
    assert not re.search(r"https?:|<script|<link", page)
    assert str(PENGUINS.parent) not in page
    assert dict(matplotlib.rcParams.copy()) == settings


def test_text_stays_text(tmp_path):
    levels, attack = [*MARKUP, "\x1b[2J"], '<script>alert("x")</script>'
    result = analyze(pl.DataFrame({attack: levels * 10, "cluster": np.tile(np.arange(8.0), 10)}), n_clusters=8)
    page = result.write(tmp_path).read_text("utf-8")
    drawn = " ".join(text for picture in pictures(page) for text in ElementTree.fromstring(picture).itertext())
    for level in MARKUP:
        assert f": {html.escape(level)}</th>" in page
        assert level in drawn
        assert level in str(result)
    assert "<script" not in page + result._repr_html_()
    assert "\x1b" not in page + str(result)
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert list(rows)[:3] == [attack, "cluster (2)", "cluster"]
    assert rows[attack][3] == "'=1+1"


def test_a_report_and_a_model_show_no_identifier_or_ignored_column_unless_asked(tmp_path):
    frame = pd.read_csv(PENGUINS).assign(note=lambda f: "secret " + f.species)
    frame.insert(0, "contact", [f"bird{number}@example.org" for number in range(344)])
    analyze(frame, ignore="note").write(tmp_path)
    for name in "report.html", "summary.json", "model.covey":
        assert not re.search(b"example.org|secret", (tmp_path / name).read_bytes())
    assert "example.org" in analyze(frame, ids="contact")._repr_html_()


@pytest.mark.parametrize(
    ("name", "pattern", "is_shown"),
    [
        ("customer", "C{:05}", True),
        ("id", "{}", True),
        ("row_name", "Town {}x", True),
        ("row_name", "bird{}@example.org", False),
        ("patient", "Ann {} Lee", False),
        ("contact", "0770090{:04}", False),
        ("account", "{}", False),
    ],
)
def test_unasked_only_serial_numbers_and_row_names_name_rows(name, pattern, is_shown):
    column = pl.Series(name, map(pattern.format, range(200)))
    assert role_of(column).kind == "id"
    assert (naming_column(column.to_frame(), {name: role_of(column)}) is not None) == is_shown


def test_a_deep_tree_is_reported_and_saved(tmp_path):
    result = analyze(rows := col(np.arange(1500) ** 2), method="single", n_clusters=2, no_log="x0")
    assert "How the rows join up" in result.write(tmp_path).read_text("utf-8")
    assert load(tmp_path / "model.covey").assign(rows)["cluster"].to_list() == result.labels.tolist()


def test_an_interruption_between_two_files_does_not_mix_old_with_new(penguins, tmp_path, monkeypatch):
    def interrupted_once(source, target):
        move(source, target)
        if target.name == "model.covey":
            raise KeyboardInterrupt

    analyze(PENGUINS, n_clusters=4).write(tmp_path / "mixed")
    penguins.write(tmp_path / "whole")
    move = os.replace
    monkeypatch.setattr(os, "replace", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        penguins.write(tmp_path / "mixed")
    mixed, whole = ({p.name: p.read_bytes() for p in (tmp_path / name).iterdir()} for name in ("mixed", "whole"))
    assert mixed == whole


def test_the_files_do_not_depend_on_the_threads_or_on_a_writable_home(python, tmp_path):
    code = f"""
import covey, hashlib, pathlib, polars as pl
table = covey.read_table({str(PENGUINS)!r}).sample(60_000, with_replacement=True, seed=0)
covey.analyze(table, target="body_mass_g").write("out")
print([hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(pathlib.Path("out").iterdir())])
"""
    (blocked := tmp_path / "blocked").touch()  # a file in place of the folder stops root too
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR"], blocked / "home")
    assert python(code, OMP_NUM_THREADS=1) == python(code, OMP_NUM_THREADS=3, **nowhere)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_fork_in_which_polars_would_hang_is_refused(penguins, monkeypatch):
    def refuse():
        for call in analyze, penguins.assign:
            with pytest.raises(RuntimeError, match="start workers with 'spawn'"):
                call(PENGUINS)
        os._exit(0)

    monkeypatch.setattr("covey.tables.forks._PATIENCE", 0.1)
    (child := multiprocessing.get_context("fork").Process(target=refuse, daemon=True)).start()
    child.join(30)
    assert child.exitcode == 0


def test_only_an_earlier_analysis_is_replaced(penguins, tmp_path):
    first = penguins.write(tmp_path / "ours").read_bytes()
    (tmp_path / "ours" / "rows.parquet").write_text("my own")
    assert penguins.write(tmp_path / "ours").read_bytes() == first
    assert (tmp_path / "ours" / "rows.parquet").read_text() == "my own"
    with pytest.raises(InputError, match="is the table being read"):
        analyze(tmp_path / "ours" / "rows.csv").write(tmp_path / "ours")
    (tmp_path / "report.html").write_text("my own")
    with pytest.raises(InputError, match="not from an earlier analysis"):
        penguins.write(tmp_path)
    assert (tmp_path / "report.html").read_text() == "my own"


def test_a_failed_write_leaves_the_earlier_files_whole(penguins, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    analyze(PENGUINS, n_clusters=4).write(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(folder, "write_parts", full_disk)
    with pytest.raises(OSError, match="No space"):
        penguins.write(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
