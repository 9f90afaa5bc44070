import math
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from covey.errors import InputError
from covey.tables.reading import read_table

CLEAN = "city,size,price\nKöln,3,1.5\nOrléans,40,1234.25\nMálaga,5,-2.0\n"
TABLE = pl.DataFrame({"city": ["Köln", "Orléans", "Málaga"], "size": [3, 40, 5], "price": [1.5, 1234.25, -2.0]})


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


@pytest.fixture
def column(read):
    def column(cells, **options):
        return read("n,x\n" + "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells)), **options)["x"].to_list()

    return column


FORMS = {
    "clean": CLEAN,
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", ", "),
    "space before a quote": CLEAN.replace(",1234.25", ', "1,234.25"'),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on data only": CLEAN.replace("\n", ",\n").replace("price,", "price"),
    "trailing separator on header only": CLEAN.replace("price", "price,"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Prices\n\n" + CLEAN,
    "padded notes": "Prices,,\nYear:,2024,\n,,\n" + CLEAN,
    "group names": "Place,Measures,\n" + CLEAN,
    "a name for each group": "Place,Measures,Measures\n" + CLEAN,
    "a name merged over two rows": CLEAN.replace("city,size,price", "city,Measures,\n,size,price"),
    "units": CLEAN.replace("price\n", "price\n,m²,EUR\n"),
    "units in brackets": CLEAN.replace("price\n", "price\n(name),(rooms),[a night]\n"),
    "groups and units": "Place,Measures,\n" + CLEAN.replace("price\n", "price\n-,kg,$\n"),
    "footnote": CLEAN + "Source: Office of Statistics, 2024\n",
    "footnotes after a gap": CLEAN + "\nProvisional\n* Estimated, not counted\n",
    "padded footnotes": CLEAN + ",,\nNotes,,\n1) Prices include tax,,\n,,\n",
    "a sentence below": CLEAN + "All prices are in euros,,\n",
    "spaces around names": CLEAN.replace("city,size", " city ,size  "),
    "no last line end": CLEAN.rstrip(),
    "utf-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "rule of dashes": CLEAN.replace("price\n", "price\n,-,-\n"),
    "padding with NUL": CLEAN.replace("Köln", "Köln\0"),
    "blank rows": CLEAN.replace("\nOr", "\n\n  \n,,\nOr") + ",,\n\n",
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_clean_table(read, form):
    assert_frame_equal(read(FORMS[form]), TABLE)


def test_a_path_is_not_a_pattern(read):
    assert_frame_equal(read(CLEAN, name="[a]*.CSV"), TABLE)


def test_penguins_have_missing_numbers_and_missing_sex():
    table = read_table(Path(__file__).parents[2] / "examples" / "penguins.csv")
    assert table.shape == (344, 8)
    assert table["body_mass_g"].dtype == pl.Int64
    assert table.null_count().row(0) == (0, 0, 2, 2, 2, 2, 11, 0)


def test_values_that_only_look_missing_stay_text(read):
    table = read("country,pain,postcode,age\nNA,None,01234,NA\nDE,Mild,90210,31\nFR,None,10001,42\n")
    assert table.row(0) == ("NA", "None", "01234", None)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.50", "$1,200", "(300)", "-$5", "−2", "1 000"], [1234.5, 1200, -300, -5, -2, 1000]),
        (["1.234,5", "2,5 €", "1.000"], [1234.5, 2.5, 1000]),
        (["12%", "0", "7.5 %"], [12, 0, 7.5]),
        (["1", "n/a", "-", "", "NaN", "2"], [1, None, None, None, None, 2]),
        (["1.5", "inf", "-inf"], [1.5, math.inf, -math.inf]),
        (["9007199254740993", "NA"], [9007199254740993, None]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["01/02/2024", "03.04.2024"], ["01/02/2024", "03.04.2024"]),
        (["male", " Male", "male ", "FEMALE", "female", "female"], ["male"] * 3 + ["female"] * 3),
        (["café", "cafe\u0301"], ["café", "café"]),
        (["male", "ｍａｌｅ", "Male.", "male", "U.S.", "U.S."], ["male"] * 4 + ["U.S."] * 2),
        (["M", "Ｍ", "M.", "M", "m", "m"], ["M"] * 4 + ["m"] * 2),
        (["１２", "３.５"], [12, 3.5]),
        (["39.1 mm", "40mm", "n/a", "1,200 mm"], [39.1, 40, None, 1200]),
        (["EUR 5", "2.5 EUR"], [5, 2.5]),
        (["1", "#DIV/0!", "#VALUE!"], [1, None, None]),
        (["M", "F", "NA"], ["M", "F", None]),
        (["1.5", "07"], [1.5, 7]),
        (["NA", ""], [None, None]),
    ],
)
def test_cells(column, cells, expected):
    assert column(cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["$5-$10", "<none>", "R&D", "=1+1", "[red]", "_a", "東京"],
        ["AA", "Aa", "aa"] * 4,
        ["ab3x", "AB3X", "kQz", "KqZ"] * 4,
        ["abc", "ABC", "def", "ghi", "jkl"],
        ["NA", "EMEA", "APAC"],
        ["m²", "m2", "wait", "wait...", "v1", "v1."] * 4,
        ["4g", "5g", "1 year", "6 months"],
        ["red", "green", "blue", "7"],
    ],
)
def test_text_stays_as_typed(column, cells):
    assert column(cells) == cells


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [("7", "01234", "01234"), ("7", "2.5", 2.5), ("7", "9" * 20, "9" * 20), ("1.5", "NA", None), ("1.5", "nan", None)],
)
def test_the_last_row_counts_as_much_as_the_first(column, first, last, expected):
    assert column([first] * 3000 + [last])[-1] == expected


def test_a_stray_word_is_named_and_has_two_ways_out(column):
    cells = ["1.5"] * 3000 + ["pending"]
    with pytest.raises(InputError, match=r"'x'.*row 3001 has 'pending'.*--missing.*--text"):
        column(cells)
    assert column(cells, missing=["pending"])[-2:] == [1.5, None]
    assert column(cells, text=["x"]) == cells


def test_a_frequent_word_does_not_turn_measurements_into_text(column):
    with pytest.raises(InputError, match="'unknown'"):
        column(["1.5", "2.5", "3.5"] + ["unknown"] * 10)


def test_a_number_can_mean_missing(column):
    assert column(["-999", "-999.0", "1.5"], missing=["-999"]) == [None, None, 1.5]


def test_an_ambiguous_decimal_mark_is_settled_by_the_option(read):
    content = "a;b\nx;1.234\ny;2.500\n"
    with pytest.raises(InputError, match=r"'b' has '1.234' in row 1.*--decimal"):
        read(content)
    assert read(content, decimal=".")["b"].to_list() == [1.234, 2.5]
    assert read(content, decimal=",")["b"].to_list() == [1234, 2500]


def test_a_first_row_of_numbers_is_settled_by_the_option(read):
    content = "x,1,2.5\ny,3,4.5\n"
    with pytest.raises(InputError, match="--no-header"):
        read(content)
    assert read(content, header=False).rows() == [("x", 1, 2.5), ("y", 3, 4.5)]
    assert read(content, header=True).columns == ["x", "1", "2.5"]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (",a\nx,1\ny,2\n", ["row_name", "a"]),
        (",a\n0,x\n1,y\n", ["row_name", "a"]),
        ("a,b\nx,1,2\ny,3,4\n", ["row_name", "a", "b"]),
        ("a,a,a_2,a\n1,2,3,4\n", ["a", "a_3", "a_2", "a_4"]),
        ("a,,c\n1,2,3\n4,5,6\n", ["a", "column_2", "c"]),
        ("land,2019,2020,2021\nx,1,5,2\n", ["land", "2019", "2020", "2021"]),
        ("^a$,*,cell\n1,x,3\n", ["^a$", "*", "cell"]),
        ("a\n1\n2\n", ["a"]),
        ("a,A, a \n1,2,3\n", ["a", "A", "a_2"]),
        (",,a\n,x,1\n,y,2\n", ["row_name", "a"]),
        ("Title,,\na,a,b\n1,2,3\n", ["a", "a_2", "b"]),
        ("Title\na,b\n1,2\n3,4\n", ["a", "b"]),
    ],
)
def test_column_names(read, content, names):
    assert read(content).columns == names


@pytest.mark.parametrize(
    "header",
    [
        ",,Before,,After,\nid,town,low,high,low,high",
        "id,town,Before,,After,\n,,low,high,low,high",
        "id,town,Before,Before,After,After\nid,town,low,high,low,high",
        ",,Before,Before,After,After\n,town,low,high,low,high\nid,,,,,",
        "Survey\n\nid,town,Before,,After,\n,,low,high,low,high\n,,kg,kg,kg,kg",
    ],
)
def test_groups_tell_repeated_names_apart(read, header):
    table = read(f"{header}\na,x,1,2,3,4\nb,y,5,6,7,8\n")
    assert table.columns == ["id", "town", "Before_low", "Before_high", "After_low", "After_high"]
    assert table.rows() == [("a", "x", 1, 2, 3, 4), ("b", "y", 5, 6, 7, 8)]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("id,mass,mass,size,age\n,kg,lb,cm,years", ["id", "mass_kg", "mass_lb", "size", "age"]),
        ("id,mass,,size,\n,(kg),(lb),(cm),(in)", ["id", "mass_kg", "mass_lb", "size_cm", "size_in"]),
        ("id,Sales,,Cost,\n,2023,2024,2023,2024", ["id", "Sales_2023", "Sales_2024", "Cost_2023", "Cost_2024"]),
        (",2023,,2024,\nid,low,high,low,high", ["id", "2023_low", "2023_high", "2024_low", "2024_high"]),
        (",Sizes,,Times,\nid,m,l,s,h", ["id", "m", "l", "s", "h"]),
    ],
)
def test_units_and_years_in_a_two_row_header(read, header, names):
    table = read(f"{header}\na,1,2,3,4\nb,5,6,7,8\n")
    assert (table.columns, table.height) == (names, 2)


def test_a_two_row_header_over_text(read):
    table = read("id,Tea,,Coffee,\n,home,work,home,work\n" + "a,yes,no,no,yes\nb,no,no,yes,yes\n" * 2)
    assert (table.columns, table.height) == (["id", "Tea_home", "Tea_work", "Coffee_home", "Coffee_work"], 4)


@pytest.mark.parametrize(
    ("content", "last"),
    [
        (CLEAN + "Bonn,,\n", "Bonn"),
        (CLEAN + "* Bonn,7,\n", "* Bonn"),
        ("remark,a\nit was very good,1\nit was not good,2\nit was all right,\n", "it was all right"),
        ("remark\nfine\nNote: too late\n", "Note: too late"),
        (CLEAN + '"Bonn\n\nNote: on the Rhine",1,2\n', "Bonn\n\nNote: on the Rhine"),
    ],
)
def test_a_last_row_with_few_values_is_no_footnote(read, content, last):
    assert read(content)[-1, 0] == last


def test_a_row_of_na_is_data_and_a_blank_row_is_not(read):
    assert read("a,b\n1,2.5\nNA,NA\n,\n3,4\n").rows() == [(1, 2.5), (None, None), (3, 4)]


def test_a_row_named_total_that_is_no_sum_is_data(read):
    assert read("firm,sales\nBP,5\nShell,7\nTotal,4\n").height == 3


def test_names_are_not_patterns(read):
    table = read('^a$,*,^b$\n"x,y",1.5,1.5\nz,2.5,\n,,\n')
    assert table.rows(named=True)[1] == {"^a$": "z", "*": 2.5, "^b$": None}
    assert read("^a$,b\n" + "1.5,1\n" * 200 + "nan,1\n").row(-1) == (None, 1)


def test_quotes_and_line_breaks_in_text_lose_no_row(read):
    assert read('a,b\n5" pipe,1\n6" pipe,2\n"x\ny",\n').rows() == [('5" pipe', 1), ('6" pipe', 2), ("x\ny", None)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("a,b\n", {}, "no data rows"),
        ("a,b\n1,2\n3\n4,5\n", {}, "Line 3.*1 field "),
        ("a,b\n1,2\n3,4,5\n6,7\n", {}, "Line 3.*3 fields"),
        ("a,b\n" + "1,2\n" * 500 + "3\n", {}, "Line 502"),
        ('a,b\n1,"x\n2,y\n', {}, "Line 2.*quotation mark"),
        ("a,b\nstones,hands\n1,2\n3,4\n", {}, "row 1 has 'stones'.*second header"),
        ("a,b\nx,unknown\ny,1\nz,2\n", {}, "row 1 has 'unknown'.*--missing"),
        ("a,b\nx,1\ny,2\nz,3\nlast", {}, "Line 5.*1 field "),
        ("a,b\nx,1 kg\ny,2 g\n", {}, "mixes currencies or units.*--text"),
        ("a,b\nx,1 kg\ny,2 kg\nz,heavy\n", {}, "row 3 has 'heavy'"),
        ("a,b\nx,1\ny,2\nTotal,3\nSource: a census\n", {}, "Row 3 holds the totals"),
        ("<html><table><tr><td>1", {}, "HTML"),
        (CLEAN, {"sheet": "Data"}, "--sheet is for workbooks"),
        ("a,b\nx,$1\ny,€2\n", {}, "mixes currencies"),
        ('a,b\n1.5,"1,5"\n2.5,3.5\n', {}, "does not fit the decimal mark"),
        (bytes(range(256)) * 9, {}, "save"),
        ("a,b\nx,1\ny,2\nTotal,3\n", {}, "Row 3 holds the totals"),
        (bytes(100), {}, "binary"),
        (b"PK\x03\x04...", {}, "damaged or not a workbook"),
        (CLEAN, {"text": ["town"]}, "'town'"),
        (CLEAN, {"decimal": ";"}, "--decimal"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_named(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_a_folder_and_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "absent.csv")


def test_parquet_keeps_its_types_and_must_be_whole(read, tmp_path):
    table = pl.DataFrame({"a": pl.Series([1, 2], dtype=pl.Int8), "b": [" NA", "1"]})
    table.write_parquet(tmp_path / "source")
    content = (tmp_path / "source").read_bytes()
    assert_frame_equal(read(content, name="[a].PARQUET"), table)
    assert read(content, text=["a"])["a"].to_list() == ["1", "2"]
    with pytest.raises(InputError, match="cut short"):
        read(content[:-20], name="a.parquet")


def test_reading_loads_no_heavy_library(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    code = (
        "import sys; from covey.tables.reading import read_table; read_table('a.csv');"
        "print({'numba', 'sklearn', 'pandas', 'fastexcel'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "set()"
