import io
import struct
from datetime import date, datetime, time

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from workbooks import open_document, parts_of, workbook, zipped

from covey.errors import InputError, TooLargeError, TotalsError
from covey.tables.reading import read_table

NAMES = ["city", "size", "price"]
DATA = [["Köln", 3, 1.5], ["Orléans", 40, 1234.25], ["Málaga", 5, -2.0]]
CLEAN = [NAMES, *DATA]
TABLE = pl.DataFrame(DATA, schema=NAMES, orient="row")


def read(content, **options):
    return read_table(io.BytesIO(content), **options)


def column(cells, **options):
    return read(workbook([["n", "x"], *enumerate(cells)]), **options)["x"].to_list()


def edited(old, new):
    parts, name = parts_of(workbook(CLEAN)), "xl/worksheets/sheet1.xml"
    assert old in parts[name]
    return zipped(parts | {name: parts[name].replace(old, new)})


FORMS = {
    "clean": CLEAN,
    "numbers as text": [[str(cell) for cell in row] for row in CLEAN],
    "some numbers as text": [NAMES, ["Köln", " 3", 1.5], ["Orléans", 40, "1,234.25"], ["Málaga", "5", "(2)"]],
    "text with decimal commas": [NAMES, ["Köln", 3, "1,5"], ["Orléans", 40, 1234.25], ["Málaga", 5, -2]],
    "not at A1": [[], [], *([None, None, *row] for row in CLEAN)],
    "a title beside the table": [["Prices"], [], *([None, None, *row] for row in CLEAN)],
    "notes above": [["Prices"], ["Year:", 2024], [], *CLEAN],
    "group names": [["Place", "Measures"], *CLEAN],
    "units": [NAMES, [None, "m²", "EUR"], *DATA],
    "empty rows": [NAMES, [], DATA[0], [" "], [], *DATA[1:]],
    "an empty column": [[row[0], None, *row[1:]] for row in CLEAN],
    "footnotes": [*CLEAN, [], ["Source: a census"], ["* estimated"]],
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_clean_table(form):
    assert_frame_equal(read(workbook(FORMS[form])), TABLE)


@pytest.mark.parametrize("name", ["a.XLSX", "a.xlsm", "a.xls", "a.csv", "a"])
def test_a_workbook_is_known_by_its_content(tmp_path, name):
    (tmp_path / name).write_bytes(workbook(CLEAN))
    assert_frame_equal(read_table(tmp_path / name), TABLE)


def test_an_open_document_spreadsheet():
    assert_frame_equal(read(open_document(CLEAN)), TABLE)


def test_merged_headers():
    def merge(book):
        for cells, name in {"A1:A2": "id", "B1:C1": "Before", "D1:E1": "After"}.items():
            book.worksheets()[0].merge_range(cells, name)

    table = read(workbook([[], [None, "low", "high", "low", "high"], ["a", 1, 2, 3, 4], ["b", 5, 6, 7, 8]], merge))
    assert table.columns == ["id", "Before_low", "Before_high", "After_low", "After_high"]
    assert table.rows() == [("a", 1, 2, 3, 4), ("b", 5, 6, 7, 8)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1 / 3, 1e-20, -2.5e-300, "n/a"], [1 / 3, 1e-20, -2.5e-300, None]),
        ([1e22, 3e25, 1], [1e22, 3e25, 1]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["01234", 90210, "10001"], ["01234", "90210", "10001"]),
        (["NA", "DE", "FR"], ["NA", "DE", "FR"]),
        (["None", "Mild", "#N/A"], ["None", "Mild", None]),
        ([1, "#DIV/0!", "#N/A", "#NAME?", 2.5], [1, None, None, None, 2.5]),
        ([True, False, None], ["true", "false", None]),
        ([date(2024, 1, 31), date(1999, 2, 1)], ["2024-01-31", "1999-02-01"]),
        ([datetime(2024, 1, 31, 9, 30), datetime(2024, 2, 1)], ["2024-01-31 09:30:00", "2024-02-01 00:00:00"]),
        ([time(9, 30), time(18)], ["09:30:00", "18:00:00"]),
        (["2,5", "1.234", 1.234], [2.5, 1234, 1.234]),
    ],
)
def test_cells(cells, expected):
    assert column(cells) == expected


def test_the_options_for_cells():
    assert column([1, -999, "unknown"], missing=["-999", "unknown"]) == [1, None, None]
    assert column([7, "1.10"], text=["x"]) == ["7", "1.10"]
    with pytest.raises(InputError, match=r"'1,200'.*--decimal"):
        column(["1,200", 5])
    assert column(["1,200", 5.5], decimal=".") == [1200, 5.5]
    assert column(["1,200", 5.5], decimal=",") == [1.2, 5.5]


@pytest.mark.parametrize("stray", ["pending", True, date(2024, 1, 5)])
def test_a_late_stray_value_does_not_pass(stray):
    with pytest.raises(InputError, match="'x' holds numbers, but row 1501"):
        column([1.5] * 1500 + [stray])


def test_no_header():
    content = workbook([[], *([None, *row] for row in DATA)])
    with pytest.raises(InputError, match=r"row 2 has numbers.*--no-header"):
        read(content)
    assert read(content, header=False).to_dict(as_series=False) == {
        f"column_{number}": values.to_list() for number, values in enumerate(TABLE, 1)
    }


def test_a_row_of_totals():
    with pytest.raises(TotalsError, match="Row 4 holds the totals"):
        read(workbook([*CLEAN, ["Total", 48, 1233.75]]))


def test_only_a_visible_table_counts(capfd):
    def finish(book):
        book.get_worksheet_by_name("Old").hide()
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Data!$B$2:$B$4"})
        book.add_chartsheet().set_chart(chart)

    cover = [["Prices"], [], ["Author", "Ada"], ["Year", 2024], ["Status", "Draft"]]
    content = workbook(finish=finish, Cover=cover, Old=CLEAN[:3], Empty=[], Data=CLEAN, Notes=[["Ask"], ["Ada"]])
    assert_frame_equal(read(content), TABLE)
    assert read(content, sheet="Old").height == 2
    assert capfd.readouterr().err == ""


def test_several_tables_are_settled_by_the_option():
    content = workbook(Answers=[["tea", "milk"], ["yes", "no"], ["yes", "yes"]], Prices=CLEAN, Empty=[])
    with pytest.raises(InputError, match=r"several sheets.*'Answers', 'Prices' and 'Empty' with --sheet"):
        read(content)
    assert_frame_equal(read(content, sheet="prices"), TABLE)
    with pytest.raises(InputError, match=r"no sheet 'Costs'.*'Prices'"):
        read(content, sheet="Costs")
    with pytest.raises(InputError, match=r"'Empty'.*is empty"):
        read(content, sheet="Empty")


BAD = {
    "no visible sheet with a table": lambda: workbook([]),
    "no data rows": lambda: workbook([NAMES]),
    "cut short": lambda: workbook(CLEAN)[:-200],
    "damaged": lambda: edited(b"</sheetData>", b"<row"),
    "not a workbook; save": lambda: b"\xd0\xcf\x11\xe0" + bytes(2000),
    "ZIP archive, not a workbook": lambda: zipped({"table.csv": "a,b\n1,2\n"}),
    "password": lambda: b"\xd0\xcf\x11\xe0" + bytes(1020) + "EncryptedPackage".encode("utf-16-le"),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_workbooks_are_named(message):
    with pytest.raises(InputError, match=message):
        read(BAD[message]())


def test_a_workbook_that_unpacks_to_far_more_is_refused():
    with pytest.raises(TooLargeError, match="unpack to 60 MB, and the limit is 250 times"):
        read(edited(b"<sheetData>", b" " * 60_000_000 + b"<sheetData>"))


def test_a_far_cell_is_refused_whatever_extent_is_declared():
    with pytest.raises(TooLargeError, match="1,048,576 rows and 16,384 columns, and the limit is 50,000,000 cells"):
        read(edited(b'r="C4"', b'r="XFD1048576"'))
    assert_frame_equal(read(edited(b'ref="A1:C4"', b'ref="A1:XFD1048576"')), TABLE)


def test_a_far_cell_with_only_a_format_is_harmless():
    def format_far_cell(book):
        book.worksheets()[0].write_blank("XFD1048576", None, book.add_format({"bold": True}))

    assert_frame_equal(read(workbook(CLEAN, format_far_cell)), TABLE)


def test_a_binary_sheet_of_absurd_extent_is_refused():
    extent = b"\x94\x01\x10" + struct.pack("<4I", 0, 1_048_575, 0, 16_383)
    with pytest.raises(TooLargeError, match="1,048,576 rows"):
        read(zipped({"xl/workbook.bin": "", "xl/worksheets/sheet1.bin": extent}))
