import naive
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import scipy.stats
from answers import MARKUP, REFERENCE, assert_same_cloud, assert_same_map, from_r
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from covey import CA, InputError, read_table

PATH = REFERENCE / "data" / "hair_eye.csv"
HAIR_EYE = pd.read_csv(PATH, index_col=0)


@pytest.mark.parametrize("X", [HAIR_EYE, read_table(PATH)], ids=["index", "first column"])
def test_agrees_with_factominer(X):
    model, answer = CA().fit(X), from_r("hair_eye_ca")[1]
    assert_allclose(model.eigenvalues_, answer["eig"]["eigenvalues"], rtol=1e-11)
    assert_allclose(100 * model.explained_variance_ratio_, answer["eig"]["percent_of_variance"], rtol=1e-11)
    assert_allclose(
        [model.total_inertia_, model.chi_square_], [answer["total_inertia"], answer["chi_square"]], rtol=1e-11
    )
    assert_same_cloud(model.row_coordinates_, model.row_contributions_, model.row_cos2_, answer["rows"])
    assert_same_cloud(model.transform(X), model.row_contributions(X), model.row_cos2(X), answer["rows"])
    assert_same_cloud(
        model.category_coordinates_, model.category_contributions_, model.category_cos2_, answer["categories"]
    )
    assert_allclose(model.row_masses_, HAIR_EYE.sum(axis=1) / 592)
    assert_allclose(model.category_masses_, HAIR_EYE.sum() / 592)
    assert model.p_value_ == pytest.approx(scipy.stats.chi2_contingency(HAIR_EYE).pvalue, rel=1e-9, abs=0)
    assert list(model.summary()["rows"].rows) == answer["rows"]["names"]
    assert not model.summary().notes


def test_supplementary_rows_and_columns_agree_with_factominer():
    active, answer = HAIR_EYE.iloc[:3, :3], from_r("hair_eye_supplementary")[1]
    model = CA().fit(active)
    points = [
        model.row_coordinates_,
        model.transform(HAIR_EYE.iloc[3:, :3]),
        model.supplementary(active, HAIR_EYE.iloc[:3, 3])["categories"],
    ]
    assert_same_map(np.vstack(points), answer["rows"] + answer["new_row"] + answer["new_column"])


@given(st.integers(2, 30), st.integers(2, 30), st.sampled_from([np.asarray, scipy.sparse.csr_array]))
def test_agrees_with_the_svd_and_treats_rows_and_columns_alike(n, p, form):
    generator = np.random.default_rng(n * p)
    counts = generator.uniform(1, 50, (n, p)) * (generator.random((n, p)) < 0.1)
    counts[0], counts[:, 0] = generator.uniform(1, 9, p), generator.uniform(1, 9, n)
    eigenvalues, rows, columns = naive.ca(counts)
    model, transposed = CA().fit(form(counts)), CA().fit(form(counts.T))
    assert_allclose(model.eigenvalues_, eigenvalues, rtol=1e-8)
    assert_same_map(np.vstack([model.row_coordinates_, model.category_coordinates_]), np.vstack([rows, columns]), 1e-7)
    assert_same_map(transposed.row_coordinates_, columns, 1e-7)
    assert_same_map(transposed.row_cos2_, model.category_cos2_, 1e-7)


def test_a_weight_is_a_repeated_row():
    weighted, repeated = CA().fit(HAIR_EYE, sample_weight=[2, 0, 1, 3]), CA().fit(HAIR_EYE.iloc[[0, 0, 2, 3, 3, 3]])
    assert_allclose(weighted.transform(HAIR_EYE), repeated.transform(HAIR_EYE))
    assert weighted.chi_square_ == pytest.approx(repeated.chi_square_)


def test_empty_lines_and_totals_are_set_aside_by_name():
    padded = HAIR_EYE.assign(Violet=0).reindex(["Green", *HAIR_EYE.index], fill_value=0)
    padded["Total"] = padded.sum(axis=1)
    padded.loc["All"] = padded.sum()
    model, expected = CA().fit(padded), CA().fit(HAIR_EYE)
    assert model.chi_square_ == pytest.approx(expected.chi_square_)
    assert_allclose(model.row_coordinates_, expected.row_coordinates_)
    assert_allclose(model.transform(padded), np.pad(expected.row_coordinates_, [(1, 1), (0, 0)]), atol=1e-14)
    assert [note.split(": ")[1] for note in model.summary().notes] == ["'Green'.", "'Violet'.", "'All'.", "'Total'."]
    assert "not sums of the others" in str(CA().fit(HAIR_EYE.rename(columns={"Green": "Total"})).summary())


def test_subtotals_rounded_totals_and_totals_by_any_name_are_set_aside():
    dark, light = HAIR_EYE[:2], HAIR_EYE[2:]
    sums = [
        part.sum().to_frame(name).T for part, name in ((dark, "Dark total"), (light, "Light total"), (HAIR_EYE, "合计"))
    ]
    shares = (HAIR_EYE.T / HAIR_EYE.sum(axis=1) * 100).T.round()
    for padded, plain in (
        (pd.concat([dark, sums[0], light, sums[1]]), HAIR_EYE),
        (pd.concat([HAIR_EYE, sums[2]]), HAIR_EYE),
        (shares.assign(Total=100), shares),
    ):
        assert_allclose(CA().fit(padded).eigenvalues_, CA().fit(plain).eigenvalues_)
    assert "If these are percentages" in str(CA().fit(shares).summary())


def test_labels_need_not_be_text():
    rows, columns = np.random.default_rng(0).integers(3, size=(2, 200))
    counts = pd.crosstab(rows, columns + 2020, margins=True)
    model = CA().fit(counts)
    assert (model.row_names_.tolist(), model.category_names_.tolist()) == (["0", "1", "2"], ["2020", "2021", "2022"])
    with pytest.raises(InputError, match="those of the fit were '2020'"):
        model.transform(counts.iloc[:, ::-1])
    assert "'x' holds numbers as text" in str(
        CA().fit(pd.DataFrame({"x": ["11", "20", "1300"], "y": [5, 1, 9], "z": [4, 7, 1]})).summary()
    )


def test_names_stay_as_typed_and_a_missing_one_is_shown_as_everywhere():
    names = [*MARKUP, "NA", "None", "01234", "1,300", None]
    columns = {"name": names, "<a>": list(range(1, 13)), "b": [9, 2, 4] * 4}
    for X in pl.DataFrame(columns), pd.DataFrame(columns), pd.DataFrame(columns).set_index("name"):
        model = CA().fit(X)
        assert model.row_names_.tolist() == [*names[:-1], "(missing)"]
    assert all(name in str(model.summary()) for name in MARKUP)
    assert "<none>" not in model.summary()._repr_html_()


@pytest.mark.parametrize(("offset", "dtype"), [(1e9, "f8"), (1e4, "f4")])
def test_far_from_zero(offset, dtype):
    model = CA().fit((offset + np.tile([[2, -2], [-2, 2]], (50, 1))).astype(dtype))
    assert model.chi_square_ == pytest.approx(200 * 4 / offset, rel=1e-6, abs=0)
    assert_allclose(model.row_coordinates_[:2, 0], [2 / offset, -2 / offset], rtol=1e-6)


def test_long_float32_sums():
    model = CA().fit(np.full((200_000, 2), 0.1, np.float32))
    assert (model.eigenvalues_.tolist(), model.chi_square_, model.category_masses_.tolist()) == ([0], 0, [0.5, 0.5])


def test_two_distinct_profiles_make_one_dimension():
    counts = np.tile([[1, 2, 4, 8], [7, 1, 1, 3]], (5, 1)) * np.arange(1, 11)[:, None]
    assert_allclose(CA().fit(counts).eigenvalues_, naive.ca(counts)[0][:1])
    assert_array_equal(CA(3).fit(counts).row_coordinates_[:, 1:], 0)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_a_row_does_not_depend_on_its_batch_nor_the_map_on_the_threads(form):
    counts = np.random.default_rng(0).poisson(0.2, (30_000, 40))
    model = CA(3, n_jobs=3).fit(form(counts))
    assert_array_equal(model.row_coordinates_, CA(3, n_jobs=1).fit(form(counts)).row_coordinates_)
    assert_allclose(model.transform(form(counts[7:8])), model.transform(form(counts))[7:8], atol=1e-13)


def test_columns_that_tie_give_one_sign_in_any_order_of_rows():
    generator = np.random.default_rng(0)
    for _ in range(20):
        model = CA().fit(generator.permutation([[9, 2], [2, 9], [7, 4], [4, 7], [1, 1]]))
        assert_array_equal(np.sign(model.category_coordinates_), [[1], [-1]])


@pytest.mark.parametrize(
    ("counts", "note"),
    [
        (np.outer([10, 30, 70], [3, 7, 11]), "may well be independent"),
        ([[5, 9, 0], [3, 1, 0], [0, 0, 8]], "falls into blocks"),
        ([[1, 2], [2, 9]], "below 5"),
        (10 + 20 * np.eye(3), "Dim1 and Dim2 tie"),
        ([[0.1, 0.2], [0.4, 0.3]], "only for counts"),
    ],
)
def test_notes(counts, note):
    model = CA().fit(counts)
    assert note in str(model.summary())
    assert np.isfinite(np.vstack([model.row_cos2_, model.category_coordinates_])).all()


@pytest.mark.parametrize(
    ("X", "count", "cause"),
    [
        (HAIR_EYE.replace(84, -1), None, r"Column 'Blue' is negative in row 1 \(counting"),
        (scipy.sparse.csr_array(-np.eye(3)), None, "Column 0 is negative in row 0"),
        (HAIR_EYE.replace(84, np.nan), None, r"Column 'Blue' has a missing value \(NaN\) in row 1 .* write 0"),
        (HAIR_EYE.replace(84, np.inf), None, "Column 'Blue' has an infinite value in row 1"),
        (HAIR_EYE.assign(kind="a"), None, "Column 'kind' has the text"),
        (HAIR_EYE.assign(Brown=["68", "1,119", "26", "7"]), None, "'Brown' holds numbers as text, such as '1,119'"),
        ([[1, 2], [0, 0]], None, "has 1 row and 2 columns with counts"),
        (np.zeros((3, 3)), None, "has 0 rows"),
        (HAIR_EYE, 4, "4 rows and 4 columns with counts has at most 3 components, not 4"),
    ],
)
def test_bad_input(X, count, cause):
    with pytest.raises(InputError, match=cause):
        CA(count).fit(X)
