from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from answers import PENGUINS
from numpy.testing import assert_array_equal
from workbooks import workbook

import covey
from covey import InputError, analyze, load, read_table, save
from covey.blocks.files import scan_as
from covey.tables.reading import Reading

TABLE = read_table(PENGUINS)
RESULTS = ["cluster", "margin", "fits_nothing"]


@pytest.fixture(scope="module")
def birds():
    return analyze(TABLE, target="species")


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "ward"}, {"method": "single", "n_clusters": 5}, {"encoding": "famd", "n_clusters": 7}],
    ids=str,
)
def test_training_rows_keep_their_results_in_any_batch_and_after_saving(options, tmp_path):

    analysis = analyze(TABLE, **options)
    save(analysis, tmp_path / "model")
    model, expected = load(tmp_path / "model"), analysis.rows.select("cluster", "margin", fits_nothing="outlier")
    assert (model.verdict, model.n_clusters, repr(model)) == (
        analysis.verdict,
        analysis.n_clusters,
        repr(analysis.model),
    )
    assert model.assign(PENGUINS).select(RESULTS).equals(expected)
    assert model.assign(TABLE.reverse()).select(RESULTS).equals(expected.reverse())
    assert pl.concat(model.assign(TABLE[row]).select(RESULTS) for row in range(3, 344, 4)).equals(expected[3::4])


def test_tied_rows_of_categories_keep_their_segments_alone():
    codes = np.indices((2, 2, 3)).reshape(3, -1).T.repeat(10, axis=0)
    frame = pd.DataFrame(np.array(list("abc"))[codes], columns=list("xyz"))
    for encoding in "indicators", "famd":
        analysis = analyze(frame, n_clusters=3, encoding=encoding)
        assert [analysis.assign(frame[row : row + 1])["cluster"][0] for row in range(0, 120, 10)] == analysis.labels[
            ::10
        ].tolist()


def test_the_margin_compares_the_two_nearest_centres():
    analysis = analyze(pl.DataFrame({"x": [-1.0, 0, 1] * 10 + [9.0, 10, 11] * 9}), n_clusters=2)
    new = analysis.assign(pl.DataFrame({"x": [0, 2, 5, 9, None]}))
    assert new["margin"].to_list() == pytest.approx([1, 6 / 8, 0, 8 / 9, 0], abs=1e-4)


def test_rows_that_fit_nothing(birds):
    row = TABLE[[0] * 5].with_columns(
        body_mass_g=pl.Series([3750, 37_500, 3750, 3750, None]),
        flipper_length_mm=pl.Series([181, 181, 18, 230, None]),
        bill_length_mm=pl.Series([39.1] * 4 + [None]),
        bill_depth_mm=pl.Series([18.7] * 4 + [None]),
    )
    assert birds.assign(row)["fits_nothing"].to_list() == [False, True, True, True, True]


@pytest.mark.parametrize("shape", [(2000, 3), (100, 2000)])
def test_new_rows_from_the_same_source_raise_no_alarm(shape):
    generator = np.random.default_rng(0)
    centres = 4 * generator.normal(size=(3, shape[1]))
    old, new = (centres[generator.integers(3, size=shape[0])] + generator.normal(size=shape) for _ in "12")
    review = analyze(old).review(new)
    assert (review.rows["fits_nothing"].sum() <= 1, review.shifted) == (True, [])
    new[0, 1] += 200
    assert analyze(old).assign(new[:1])["fits_nothing"][0]


def test_unseen_levels_are_counted_and_the_other_columns_decide(birds):
    moved = TABLE.drop_nulls().with_columns(
        island=pl.when(pl.col("island") == "Biscoe").then(pl.lit("Anvers")).otherwise("island")
    )
    with pytest.warns(UserWarning, match="'island' has 163 values that the fit did not see"):
        assigned = birds.assign(moved)
    assert (assigned["cluster"] == birds.assign(TABLE.drop_nulls())["cluster"]).mean() > 0.98
    assert birds.review(moved).unseen == {"island": {"Anvers": 163}}
    assert "'Anvers' (163)" in repr(birds.review(moved))


def test_every_kind_of_missing_level_is_the_same_level(birds):
    frame = pd.read_csv(PENGUINS).iloc[[0] * 4].assign(sex=np.array([None, np.nan, pd.NA, "?"], object))
    review = birds.review(frame, missing="?")
    assert (review.unseen, review.rows["margin"].n_unique(), review.rows["margin"].is_finite().all()) == ({}, 1, True)
    assert birds.review(frame.assign(island=frame.sex), missing="?").unseen == {"island": {"(missing)": 4}}


def test_the_options_for_reading_apply_to_files_and_are_refused_for_frames(birds, tmp_path):
    TABLE.write_csv(tmp_path / "new.csv", separator=";", decimal_comma=True, null_value="lost")
    assert_array_equal(birds.assign(tmp_path / "new.csv", decimal=",", missing="lost")["cluster"], birds.labels)
    with pytest.raises(InputError, match="sheet is for reading a file"):
        birds.review(TABLE, sheet="2024")


def test_shifts_are_reported_only_beyond_chance(birds):
    assert birds.review(TABLE).shifted == birds.review(TABLE[::7]).shifted == birds.review(TABLE[-3:]).shifted == []
    review = birds.review(pl.concat([TABLE, *[TABLE.filter(species="Chinstrap")] * 2]))
    assert 2 in review.shifted
    assert "segment 2 from 19% to 41%" in repr(review)


def test_columns_in_another_order_case_or_company(birds):
    frame = pd.read_csv(PENGUINS).iloc[:, ::-1].rename(columns={"sex": " SEX"}).assign(cluster="mine")
    assigned = birds.assign(frame)
    assert_array_equal(assigned["cluster"], birds.labels)
    assert assigned.columns[-4:] == ["cluster (2)", *RESULTS]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE.drop("island", "year"), "lacks the columns 'island' and 'year'"),
        (TABLE.cast({"year": pl.String}), "'year' held numbers when analysed, but now has '2007' as text"),
        (TABLE.with_columns(year=pl.Series([1.0] * 343 + [np.inf])), "infinite value in row 344"),
    ],
)
def test_bad_tables(birds, table, cause):
    with pytest.raises(InputError, match=cause):
        birds.assign(table)


def test_new_files_are_read_as_the_first_was(tmp_path):
    lines = [
        f"{['NA', 'DE', 'FR'][n % 3]},{['01', '10', '20'][n % 3]},{-999 if n == 0 else 10 * (n % 3) + n / 99}"
        for n in range(60)
    ]
    (tmp_path / "old.csv").write_text("\n".join(["country,zone,x", *lines]))
    analysis = analyze(tmp_path / "old.csv", missing="-999", n_clusters=3)
    for row in range(3):
        (tmp_path / "new.csv").write_text(f"country,zone,x\n{lines[row]}\n")
        assigned = analysis.assign(tmp_path / "new.csv")
        assert (assigned["cluster"][0], assigned["margin"][0]) == (analysis.labels[row], analysis.rows["margin"][row])
    assert (
        analysis.assign(pd.DataFrame({"country": ["NA"], "zone": [1], "x": [-999]}))["margin"][0]
        == analysis.rows["margin"][0]
    )


def test_another_unit_is_named(birds):
    assert "'body_mass_g' is typically 4 but was 4,050" in repr(
        birds.review(TABLE.with_columns(pl.col("body_mass_g") / 1000))
    )


def test_the_rows_that_an_analysis_wrote_get_their_segments_again(tmp_path):
    generator = np.random.default_rng(0)
    columns = {
        "margin": generator.normal(size=300),
        "-x": generator.normal(size=300),
        "test": ["+ve", "-ve", "none"] * 100,
    }
    analysis = analyze(pl.DataFrame(columns | {"rate": [Decimal("-0.10"), Decimal("2.50")] * 150}), n_clusters=6)
    analysis.write(tmp_path)
    assert_array_equal(analysis.assign(tmp_path / "rows.csv")["cluster"], analysis.labels)


def test_a_few_new_rows_take_the_decimal_mark_of_the_first_file(tmp_path):
    lines = ["w;x", "8,904;33", *(f"{n % 9},5;{n}0" for n in range(30))]
    (tmp_path / "old.csv").write_text("\n".join(lines))
    (tmp_path / "new.csv").write_text("\n".join(lines[:2]))
    assert analyze(tmp_path / "old.csv").assign(tmp_path / "new.csv")["w"].to_list() == [8.904]


def test_percentages_of_a_workbook_and_of_its_export_are_the_same(tmp_path):
    generator = np.random.default_rng(0)
    rates = np.clip(generator.normal(np.repeat([5, 25], 100), 2), 1, None).round()
    table = pl.DataFrame({"rate": rates / 100, "spend": generator.normal(50, 5, 200)})
    (tmp_path / "first.xlsx").write_bytes(workbook([table.columns, *table.rows()]))
    table.with_columns(rate=pl.Series([f"{rate:.0f}%" for rate in rates])).write_csv(export := tmp_path / "export.csv")

    covey.save(first := covey.analyze(tmp_path / "first.xlsx"), tmp_path / "model.covey")
    model = covey.load(tmp_path / "model.covey")
    assert model.assign(export)["cluster"].to_list() == first.labels.tolist()
    assert model.assign(export)["rate"].to_list() == pytest.approx(rates / 100)
    in_blocks = scan_as(export, Reading.of(), None, model.reading)[0]
    assert model.assign(in_blocks).collect()["cluster"].to_list() == first.labels.tolist()
    with pytest.raises(InputError, match=r"'rate' is typically .* give 12% as 0\.12"):
        model.assign(covey.read_table(export))
    with pytest.raises(InputError, match="give 12% as 12"):
        covey.analyze(export).assign(tmp_path / "first.xlsx")
    with pytest.warns(match="Check the units: 'spend'"):
        model.assign(table.with_columns(pl.col("spend") * 100))
