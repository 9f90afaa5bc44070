"""Files as a stream: the same table as `read_table` gives, or an error that names the file."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from polars.testing import assert_frame_equal

import covey
from covey import InputError, read_table, scan
from covey.tables import delimited
from covey.tables.large import survey

ROWS = 900
TABLE = pl.DataFrame(
    {
        "town": ["Bonn"] * (ROWS // 2) + ["Köln", 'two\n"lines", quoted', None] * (ROWS // 6),
        "count": [None if row % 7 == 0 else row for row in range(ROWS)],
        "size": [row / 8 for row in range(ROWS)],
    }
)
CLEAN, PLAIN = TABLE.write_csv(), "a,b\n" + "1,2\n" * ROWS
FORMS = {
    "clean": CLEAN,
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": ("Größe in €\n\n" + CLEAN).encode("cp1252"),
    "decimal commas": TABLE.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n"),
    "carriage returns": PLAIN.replace("\n", "\r"),
    "a title and a footnote": "A title\n" * 40 + CLEAN + "\nSource: a census\n",
    "blank rows": CLEAN.replace("\nKöln", "\n,,\nKöln"),
    "an empty column": PLAIN.replace("\n", ",\n"),
    "a late code": PLAIN + "1,01234\n",
    "a late fraction": PLAIN + "1,2.5\n",
    "a late currency": PLAIN + "1,$5\n",
    "codes and a late fraction": "a,b\n" + "1,02\n" * ROWS + "1,2.5\n",
    "late words in an empty column": "a,b\n" + "1,\n" * ROWS + "1,word\n",
    "spellings": "a,b\n" + "1,basic\n" * 300 + "1,NA\n1, Basic\n" * 400,
    "names like patterns": "*,^a$\n" + "1,word\n2.5,Word\n" * ROWS,
    "an inch mark": 'a,b\n1,5" nail\n' + "1,screw\n" * ROWS,
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(delimited, "_START_BYTES", 700)


def write(name, content):
    with open(name, "wb") as file:  # noqa: PTH123
        file.write(content.encode() if isinstance(content, str) else content)
    return name


@pytest.mark.parametrize("form", FORMS)
def test_a_text_file_gives_what_read_table_gives(form):
    rows = scan(write("table.csv", FORMS[form]), block_size=1)
    assert_frame_equal(rows.collect(), read_table("table.csv"))
    assert len(list(rows)) > 2 or form == "carriage returns"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN + "1,two\n", "row 901 of b.csv has 'two'"),
        ("a,b\n" + "".join(f"1,{row}\n" for row in range(ROWS)) + "1,two\n", "row 901 of b.csv has 'two'"),
        (PLAIN + "1", "b.csv: Line 902"),
        (PLAIN + '1,"2', "b.csv: Line 902 has a quotation mark"),
        ("a,c\n1,2\n", "b.csv differ from those of a.csv: it lacks 'b' and adds 'c'"),
        ("a,b\n1,5%\n", "b.csv: Column 'b' mixes"),
        ("", "b.csv: it is empty"),
    ],
    ids=range(7),
)
def test_a_fault_names_its_file(content, message, monkeypatch):
    monkeypatch.setattr(survey, "_MOST_SPELLINGS", 50)
    with pytest.raises(InputError, match=message):
        scan([write("a.csv", PLAIN), write("b.csv", content)], block_size=1)


def test_a_row_of_totals_is_refused():
    with pytest.raises(InputError, match=r"a\.csv: Row 901 holds the totals"):
        scan(write("a.csv", "a,b\n" + "x,2\n" * ROWS + "Total,1800\n"), block_size=1)
    assert len(scan(write("a.csv", "a,b\n" + "x,2\n" * ROWS + "Total,2\n"), block_size=1)) == ROWS + 1


@pytest.mark.parametrize("kind", ["parquet", "npy"])
def test_a_cut_or_changed_file_is_named(kind, tmp_path):
    for name in "ab":
        np.save(name, np.ones((99, 2))) if kind == "npy" else TABLE.write_parquet(f"{name}.parquet")
    rows, path = scan(f"*.{kind}"), tmp_path / f"b.{kind}"
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=f"b.{kind} has changed since it was scanned"):
        rows.collect()
    with pytest.raises(InputError, match=f"b.{kind} is cut short"):
        scan(".")


def test_files_join_by_name_in_natural_order_and_in_a_type_that_holds_all():
    pl.DataFrame({"a": [1], "b": [None]}).write_parquet("part-9.parquet")
    pd.DataFrame({"b": pd.Categorical(["x"]), "a": [2.5]}, index=[7]).to_parquet("part-10.parquet", index=True)
    write("_SUCCESS", "")
    assert scan(".").collect().rows() == [(1, None), (2.5, "x")]
    assert scan(".").drop("a").collect().rows() == [(None,), ("x",)]
    pl.DataFrame({"a": ["one"], "b": ["x"]}).write_parquet("part-11.parquet")
    with pytest.raises(InputError, match=r"'a' holds String in part-11\.parquet"):
        scan(".")


def test_workbooks_and_text_files_share_their_types_and_spellings():
    for name, levels in ("a", ["basic", "Plus"]), ("b", ["Basic", "Basic"]):
        pl.DataFrame({"plan": levels, "code": ["12", "07" if name == "b" else "13"]}).write_excel(f"{name}.xlsx")
    assert scan("*.xlsx").collect().rows() == [("Basic", "12"), ("Plus", "13"), ("Basic", "12"), ("Basic", "07")]


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ("none-*.csv", "no file matches"),
        (["a.csv", "./a.csv"], "read twice"),
        (".", "b.npy is a .npy file, but a.csv is a text file"),
        (["b.npy", "c.npy"], "c.npy has 3 columns, but b.npy has 2"),
        ("d.npy", "not a numeric .npy file"),
        (5, "Expected a path"),
    ],
)
def test_what_cannot_be_one_table(paths, message):
    write("a.csv", PLAIN)
    for name, array in ("b", np.ones((2, 2))), ("c", np.ones((2, 3))), ("d", np.array([[None]])):
        np.save(name, array)
    with pytest.raises(InputError, match=message):
        scan(paths)


def test_map_may_drop_rows_and_write_gives_them_back():
    TABLE.write_parquet("a.parquet", row_group_size=100)
    rows = scan("a.parquet", block_size=500).map(pl.DataFrame.drop_nulls)
    numbers, expected = rows.drop("town"), TABLE.drop_nulls()
    weights = np.arange(len(expected))
    model = covey.KMeans(2).fit(numbers, sample_weight=weights)
    assert_array_equal(model.labels_, covey.KMeans(2).fit(expected.drop("town"), sample_weight=weights).labels_)
    for name in "b.csv", "b.parquet":
        rows.write(name)
        assert_frame_equal(read_table(name), expected)
    with pytest.raises(InputError, match="is the table being read"):
        rows.write("a.parquet")


@pytest.mark.parametrize("name", ["b.csv", "b.parquet"])
def test_an_interrupted_write_leaves_the_earlier_file(name, tmp_path):
    def interrupt(block):
        if block["size"].max() > 100:
            raise KeyboardInterrupt
        return block

    TABLE.write_parquet("a.parquet")
    with pytest.raises(KeyboardInterrupt):
        scan("a.parquet", block_size=500).map(interrupt).write(write(name, "earlier"))
    assert {path.name for path in tmp_path.iterdir()} == {"a.parquet", name}
    assert (tmp_path / name).read_text() == "earlier"


def test_methods_that_need_all_rows_say_so():
    np.save("a", np.eye(4))
    with pytest.raises(InputError, match="n_micro_clusters"):
        covey.AgglomerativeClustering().fit(scan("a.npy"))
    with pytest.raises(InputError, match="needs the table in memory"):
        covey.PCA(missing="impute").fit(scan("a.npy"))
    with pytest.raises(InputError, match="cv must be a number of folds"):
        covey.PCR(cv=[([0, 1], [2, 3])]).fit(scan("a.npy"), np.arange(4))


@pytest.mark.parametrize("kind", ["npy", "parquet"])
def test_memory_does_not_grow_with_the_table(kind, python):
    block = np.random.default_rng(0).normal(size=(50_000, 10))
    for number in range(60):
        np.save(str(number), block) if kind == "npy" else pl.DataFrame(block).write_parquet(
            f"{number}.parquet", compression="uncompressed"
        )
    code = f"""if True:
        import covey, psutil
        for files in "?.{kind}", "*.{kind}":
            rows = covey.scan(files)
            covey.PCA().fit(rows), covey.KMeans(3, tol=0.1).fit(rows)
            print(max(psutil.Process().memory_info().rss for _ in rows))
    """
    few, all_of_them = map(int, python(code).split())
    assert all_of_them - few < 60 * block.nbytes / 4
