import io
import json
import sys
from pathlib import Path

import pandas as pd
import pytest
from answers import PENGUINS

from covey import KMeans, save


@pytest.fixture
def analysed(covey):
    covey("analyze penguins.csv --target species -o out")
    return pd.read_csv("out/rows.csv")


def test_rows_go_to_a_file_or_to_standard_output(covey, analysed):
    assert "344 rows assigned" in covey("assign out/model.covey penguins.csv -o new.csv")
    for source in "new.csv", io.StringIO(covey("assign out penguins.csv")):
        rows = pd.read_csv(source)
        assert rows.equals(analysed.rename(columns={"outlier": "fits_nothing"})[rows.columns])
        assert list(rows)[-3:] == ["cluster", "margin", "fits_nothing"]


def test_no_input_and_no_part_of_an_analysis_is_overwritten(covey, analysed):
    Path("model.csv").write_bytes(Path("out/model.covey").read_bytes())
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert "being read" in covey("assign out penguins.csv -o penguins.csv", 2)
    assert "being read" in covey("assign model.csv penguins.csv -o model.csv", 2)
    assert "belongs to an analysis" in covey("assign out penguins.csv -o out/rows.csv", 2)
    assert "lacks the columns 'island'" in covey("assign out usarrests.csv -o model.csv", 2)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_another_kind_of_model_is_refused(covey):
    save(KMeans(2).fit([[0], [1], [5]]), "kmeans.covey")
    assert "holds a KMeans" in covey("assign kmeans.covey penguins.csv", 2)


def test_a_workbook_and_standard_input_give_the_files_result(covey, analysed, monkeypatch):
    pd.read_csv(PENGUINS).to_excel("birds.xlsx", sheet_name="Birds", index=False, startrow=2, startcol=1)
    covey("analyze birds.xlsx --target species --sheet Birds")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PENGUINS.read_bytes())))
    covey("analyze - --target species")
    for folder in "birds-covey", "table-covey":
        assert pd.read_csv(f"{folder}/rows.csv").equals(analysed)


def test_the_reports_command_gives_the_same_files(covey):
    options = "--method ward --categorical year --log body_mass_g --no-cap bill_length_mm --fill bill_depth_mm=17"
    covey(f"analyze penguins.csv {options} --encoding famd -o first")
    command = Path("first/report.html").read_text("utf-8").partition("<pre>covey ")[2].partition("</pre>")[0]
    covey(command)
    assert all(path.read_bytes() == Path("penguins-covey", path.name).read_bytes() for path in Path("first").iterdir())
    summary = json.loads(Path("first/summary.json").read_text())
    assert (summary["method"], summary["encoding"], summary["columns"]["year"]) == ("ward", "famd", "categorical")
