import json
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from answers import PENGUINS, USARRESTS, from_r
from numpy.testing import assert_allclose

from covey import progress
from covey.cli import status


def test_pca_gives_the_answer_of_prcomp(covey):
    _, answer = from_r("usarrests_prcomp_scaled")
    result = json.loads(covey("pca usarrests.csv --scale --json -o scores.csv --scree s.png --biplot b.svg"))
    assert result["columns"] == answer["columns"]
    assert result["notes"] == ["Not numeric, so left out: 'State'."]
    assert_allclose(np.sqrt(result["explained_variance"]), answer["sdev"])
    assert_allclose(np.abs(pl.read_csv("scores.csv")[:, 5:]), np.abs(answer["scores"]))
    assert Path("s.png").read_bytes().startswith(b"\x89PNG")
    assert "California" in Path("b.svg").read_text()
    text = covey("pca usarrests.csv --scale -n 0.8")
    assert "86.8%" in text
    assert "PC3" not in text


def test_kmeans_gives_the_best_partition_of_r(covey):
    frame, answer = from_r("usarrests_kmeans")
    result = json.loads(covey("kmeans usarrests.csv -k 4 --scale --json -o rows.csv"))
    assert result["inertia"] == pytest.approx(answer["by_k"]["4"]["tot_withinss"])
    assert pl.read_csv("rows.csv")["cluster"].to_list() == result["labels"]
    assert_allclose(result["original_centers"], frame.groupby(np.array(result["labels"])).mean())
    text = covey("kmeans usarrests.csv -k 2 --scale --init random-partition --starts 5")
    assert "Inertia 102.8624" in text
    assert text.count("UrbanPop") == 2


def test_dropped_rows_are_counted_and_keep_their_place(covey):
    text = covey("kmeans penguins.csv -k 3 --starts 3 --drop-missing --column body_mass_g -o rows.csv")
    assert "Left out for missing values: 2 of 344 rows" in text
    assert pl.read_csv("rows.csv")["cluster"].is_null().arg_true().to_list() == [3, 271]


@pytest.mark.parametrize(("command", "key"), [("pca", "explained_variance"), ("kmeans -k 2", "original_centers")])
def test_a_weight_column_repeats_rows(covey, command, key):
    Path("weighted.csv").write_text("x,y,w\n1,2,3\n2,1,1\n8,9,2\n7,5,1\n")
    Path("repeated.csv").write_text("x,y\n1,2\n1,2\n1,2\n2,1\n8,9\n8,9\n7,5\n")
    results = (
        json.loads(covey(f"{command} {table} --scale --json")) for table in ("weighted.csv --weights w", "repeated.csv")
    )
    assert_allclose(*(result[key] for result in results))


def test_analyze_reads_csv_and_parquet_alike_and_can_be_reproduced(covey):
    pl.read_csv(PENGUINS, null_values="NA").write_parquet("birds.parquet")
    options = "--clusters 3 --id year --ignore sex --seed 5"
    assert "penguins.csv, 344 rows" in covey(f"analyze penguins.csv {options}")
    covey(f"analyze birds.parquet -o out {options}")
    assert f"covey analyze penguins.csv {options}" in Path("penguins-covey/report.html").read_text("utf-8")
    for name in "rows.csv", "summary.json", "model.covey":
        assert Path("out", name).read_bytes() == Path("penguins-covey", name).read_bytes()
    roles = json.loads(Path("out/summary.json").read_text())["columns"]
    assert (roles["year"], roles["sex"]) == ("id", "ignored")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("analyze absent.csv", "absent.csv"),
        ("analyze empty.csv", "no data rows"),
        ("analyze word.csv", "Column 'y' holds numbers, but row 3 has 'oops'"),
        ("analyze penguins.csv -o usarrests.csv", "not a folder"),
        ("analyze penguins.csv --ignore beak", "no column 'beak'"),
        ("analyze typed.parquet --missing none", "do not apply to Parquet"),
        ("analyze penguins.csv --numeric sex", "'sex' does not hold numbers"),
        ("analyze penguins.csv --fill sex", "--fill takes a column and a number"),
        ("analyze penguins.csv --fill sex=0", "--fill is for numeric columns"),
        ("analyze penguins.csv --target sex --ignore sex", "given to both --target and --ignore"),
        ("analyze usarrests.csv --target State", "must hold numbers or categories"),
        ("assign absent.covey penguins.csv", "absent.covey"),
        ("assign penguins.csv penguins.csv", "not a Covey model file"),
        ("pca infinite.csv", "Column 'x' has an infinite value in row 2"),
        ("pca penguins.csv", "Column 'bill_length_mm' has a missing value in row 4"),
        ("pca usarrests.csv -n 5", "at most 4 components"),
        ("pca usarrests.csv --column State", "'State' does not hold numbers"),
        ("pca usarrests.csv -o usarrests.csv", "is the table being read"),
        ("pca usarrests.csv -o nowhere/scores.csv", "folder does not exist"),
        ("pca usarrests.csv --scree a.png --biplot a.png", "same file"),
        ("pca usarrests.csv --scree a.doc", "must end in"),
        ("kmeans penguins.csv -k 4 --column year", "only 3 distinct rows"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(covey, line, cause):
    pl.DataFrame({"x": [1, 2, 3]}).write_parquet("typed.parquet")
    Path("empty.csv").write_text("x,y\n")
    Path("word.csv").write_text("x,y\n1,2\n3,4\n5,oops\n7,8\n")
    Path("infinite.csv").write_text("x,y\n1,2\ninf,4\n5,6\n")
    *_, message = covey(line, code=2).splitlines()
    assert message.startswith("Error: ")
    assert cause in message
    assert Path("usarrests.csv").read_bytes() == USARRESTS.read_bytes()


def test_only_long_work_logs_progress(capsys, monkeypatch):
    with status.showing_progress(), progress.stage("Clustering"):
        progress.step("step 1")
        monkeypatch.setattr(status, "_QUIET_SECONDS", 0)
        progress.step("step 2")
    assert capsys.readouterr() == ("", "Clustering, step 2\n")


@pytest.mark.parametrize("name", ["*", "^a$"])
@pytest.mark.parametrize(
    "line",
    [
        "ca table.csv --ignore kind",
        "ca table.csv --drop-missing --method mca",
        "ca table.csv --id NAME --ignore kind",
        "ca table.csv --text NAME --supplementary NAME",
        "ca table.csv --column NAME --column kind --text NAME --method ca",
        "ca table.parquet --text NAME",
        "kmeans table.csv -k 3 --start NAME",
        "kmeans table.csv -k 2 --weights NAME -o out.csv",
        "pcr table.csv --target NAME -o out.csv",
        "pca table.csv --supplementary NAME -o out.csv",
        "tree table.csv -k 2 --metric gower",
    ],
)
def test_a_name_that_looks_like_a_pattern_is_only_a_name(covey, line, name):
    def output(name):
        rows = [(1 + row % 3, row * 7 % 11, row * 5 % 13, "xy"[row % 2]) for row in range(24)]
        table = pl.DataFrame(rows, [name, "b", "c", "kind"], orient="row")
        table.write_csv("table.csv")
        table.write_parquet("table.parquet")
        return covey(line.replace("NAME", shlex.quote(name)) + " --json")

    assert output(name) == output("NAME").replace("NAME", name)
