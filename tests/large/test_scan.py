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


@pytest.mark.parametrize(("decided", "value"), [("7,5", 1.234), ("7.5", 1234)])
@pytest.mark.parametrize("order", [1, -1])
def test_a_file_that_shows_no_decimal_mark_has_that_of_the_others(decided, value, order):
    files = [write("a.csv", "k;v\n" + f"a;{decided}\n" * 30), write("b.csv", "k;v\na;1,234\n")]
    assert set(scan(files[::order]).collect()["v"]) == {7.5, value}


def test_a_file_cut_in_its_header_is_named():
    with pytest.raises(InputError, match=r"b\.csv differ"):
        scan([write("a.csv", "aa,bb\n1,2\n"), write("b.csv", "aa,b")])


def test_a_folder_says_what_it_leaves_out(tmp_path):
    (tmp_path / "earlier").mkdir()
    for name in "a.csv", "a.csv.bak", "earlier/rows.csv", "earlier/model.covey":
        write(name, PLAIN)
    with pytest.warns(UserWarning, match=r"Not read in \.: 'a\.csv\.bak';"):
        assert len(scan(".")) == ROWS
    write("b.csv.gz", "")
    with pytest.raises(InputError, match=r"b\.csv\.gz: it is compressed"):
        scan(".")


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_folders_named_for_a_column_give_it(kind, tmp_path):
    for folder in "year=2025/region=a%2Fb", "year=2026/region=__HIVE_DEFAULT_PARTITION__":
        (tmp_path / folder).mkdir(parents=True)
        getattr(pl.DataFrame({"v": [1.5, 2.5]}), f"write_{kind}")(f"{folder}/part.{kind}")
    assert scan(".").collect()[1:3].rows() == [(2.5, 2025, "a/b"), (1.5, 2026, None)]
    assert scan(".").select("year").collect()["year"].to_list() == [2025, 2025, 2026, 2026]


def test_parquet_files_lose_nothing_in_their_joint_types():
    times = [pl.Series([1], dtype=pl.Datetime(unit)) for unit in ("ms", "ns")]
    pl.DataFrame({"at": times[0], "note": pl.Series([None], dtype=pl.Float64)}).write_parquet("a.parquet")
    pl.DataFrame({"at": times[1], "note": ["late"]}).write_parquet("b.parquet")
    assert scan(".").collect().cast({"at": pl.Int64}).rows() == [(10**6, None), (1, "late")]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda block: block.to_dummies("town"), "columns of a block differ"),
        (
            lambda block: block["count"].fill_null(0).to_numpy() if block["size"][0] == 0 else np.ones(2),
            "holds float64",
        ),
        (lambda block: block.sample(fraction=np.random.default_rng().random() / 2 + 0.5), "another number of rows"),
        (lambda block: block.lazy(), r"not this polars\.LazyFrame"),
    ],
)
def test_a_mapped_function_must_keep_to_one_table(function, message):
    TABLE.write_parquet("a.parquet", row_group_size=100)
    with pytest.raises(InputError, match=message):
        scan("a.parquet", block_size=2000).map(function).collect()


def test_some_rows_in_memory_and_labels_in_a_file():
    TABLE.write_parquet("a.parquet", row_group_size=100)
    rows = scan("a.parquet", block_size=500)
    assert_frame_equal(rows.head(30), TABLE.head(30))
    assert_frame_equal(sample := rows.sample(50), TABLE.filter(pl.col("size").is_in(sample["size"].to_list())))
    assert len(sample) == 50
    labels = covey.KMeans(2).fit(rows.select("size")).labels_
    labels.write("labels.csv")
    assert read_table("labels.csv").columns == ["cluster"]
    for misuse in (lambda: labels == 0), (lambda: labels[:5]):
        with pytest.raises(InputError, match="no rows in memory"):
            misuse()


def test_an_analysis_remembers_how_its_scan_was_read():
    write("a.csv", "a,b\n" + "".join(f"{row % 9},{row % 7 or 'unknown'}\n" for row in range(60)))
    assert covey.analyze(scan("a.csv", missing="unknown")).assign("a.csv")["b"].null_count() == 9
