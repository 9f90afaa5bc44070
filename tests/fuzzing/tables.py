"""Odd and damaged tables. Each must be refused, or read alike by `read_table` and by `scan`."""

import csv
import io
from pathlib import Path

import numpy as np
import polars as pl
import workbooks
from answers import MARKUP
from fuzzing.damage import damaged
from polars.testing import assert_frame_equal

import covey

OLD_WORKBOOK = Path(__file__).with_name("table.xls")
ODD = [
    *MARKUP,
    *("", " ", "NA", "n/a", "-", "None", "nan", "inf", "-inf", "1e400", "1e-400", "1e300", "01234", "-0", "9" * 25),
    *("1,5", "1.234", "1,234.50", "$1,200", "12%", "(300)", "5 kg", "１２", "2024-01-31", "true", "Total", "Source: x"),
    *('"', "a,b", "a;b", "a\nb", "a\r", "\0", "\x1b[2J", "\u202e", "*", "^a$", "{}", "{0}", "%s", "cluster", "x" * 300),
]
COLUMNS = [
    lambda chance: round(chance.gauss(0, 3), 2),
    lambda chance: round(chance.gauss(0, 3), 2),
    lambda chance: chance.lognormvariate(5, 2),
    lambda chance: chance.randrange(6),
    lambda chance: chance.randrange(1000),
    lambda chance: chance.choice(["yes", "no", "Yes ", "Köln"]),
    lambda chance: chance.choice(MARKUP),
    lambda chance: f"id{chance.randrange(10**6)}",
    lambda chance: 1,
]


def rows(chance):
    """A header and some rows, of which a few cells may be odd."""
    columns = chance.choices(COLUMNS, k=chance.choice([1, 2, 3, 4, 6]))
    table = [list("abcdef"[: len(columns)])]
    table += [[cell(chance) for cell in columns] for _ in range(chance.choice([1, 2, 3, 8, 30, 130]))]
    for _ in range(chance.choice([0, 0, 1, 1, 3])):
        chance.choice([table[0], table[-1], chance.choice(table)])[chance.randrange(len(columns))] = chance.choice(ODD)
    return table


def laid_out(chance):
    """With titles, notes or blank lines."""
    table = rows(chance)
    for _ in range(chance.choice([0, 0, 1, 2])):
        extra = chance.choices([*ODD, "", "", "(mm)"], k=chance.choice([0, 1, len(table[-1])]))
        table.insert(chance.choice([0, 1, len(table), chance.randrange(len(table))]), extra)
    return table


def as_csv(table, **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(table)
    return file.getvalue()


def text(chance, folder):
    dialect = {"delimiter": chance.choice(",,;\t|"), "lineterminator": chance.choice(["\n", "\n", "\r\n", "\r"])}
    content = as_csv(laid_out(chance), **dialect, quoting=chance.choice([csv.QUOTE_MINIMAL] * 3 + [csv.QUOTE_ALL]))
    content = content.encode(chance.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]), "replace")
    options = chance.choice([{}] * 6 + [{"header": True}, {"header": False}, {"decimal": ","}, {"missing": ["1", "*"]}])
    _read(folder / "table.csv", damaged(chance, content) if chance.random() < 0.6 else content, **options)


def workbook(chance, folder):
    if (kind := chance.choice(["xlsx", "xlsx", "ods", "xls"])) == "xls":
        content = damaged(chance, OLD_WORKBOOK.read_bytes(), keep_length=True)
    else:
        content = (workbooks.workbook if kind == "xlsx" else workbooks.open_document)(laid_out(chance))
        parts = workbooks.parts_of(content)
        name = chance.choice([*parts, *[name for name in parts if "sheet1" in name or "content.xml" in name] * 9])
        inside = workbooks.zipped(parts | {name: damaged(chance, parts[name])})
        content = chance.choice([content, damaged(chance, content), inside, inside, inside])
    _read(folder / f"table.{kind}", content)


def parquet(chance, folder):
    n_rows = chance.choice([1, 8, 130])
    frame = pl.DataFrame([[cell(chance) for _ in range(n_rows)] for cell in chance.choices(COLUMNS, k=3)], orient="col")
    options = {"compression": chance.choice(["uncompressed", "snappy", "zstd"]), "use_pyarrow": chance.random() < 0.5}
    frame.write_parquet(file := io.BytesIO(), row_group_size=chance.choice([20, 1000]), **options)
    (path := folder / "table.parquet").write_bytes(damaged(chance, file.getvalue(), keep_length=chance.random() < 0.9))
    # Without checksums, two parsers may make different things of a damaged page.
    table = covey.read_table(path) if chance.random() < 0.5 else covey.scan(path).collect()
    assert len(table.rows()) == table.height > 0


def npy(chance, folder):
    cells = np.ones((chance.randint(1, 9), 3), chance.choice(["f8", ">f4", "u1", "?"]), chance.choice("CF"))
    np.save(file := io.BytesIO(), cells)
    (path := folder / "table.npy").write_bytes(damaged(chance, file.getvalue()))
    assert covey.scan(path).collect().ndim == 2


def _read(path, content, **options):
    path.write_bytes(content)
    table = covey.read_table(path, **options)
    assert table.height
    assert set(table.dtypes) <= {pl.Int64, pl.Float64, pl.String}
    try:
        scanned = covey.scan(path, **options).collect()
    except covey.InputError as error:
        raise AssertionError(f"Only the scan refuses: {error}") from None
    assert_frame_equal(scanned, table)
