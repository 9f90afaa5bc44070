import pickle
import tracemalloc

import naive
import numpy as np
import pandas as pd
import polars as pl
import pytest
from answers import MARKUP, PENGUINS, assert_same_cloud, assert_same_map, from_r, outside_answer
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from covey import FAMD, MCA, PCA, InputError, read_table
from covey.decomposition import solvers

BIRDS = pd.read_csv(PENGUINS)
LABELS = BIRDS[["species", "island", "sex"]]
BOTH = pytest.mark.parametrize(("model", "frame"), [(MCA(), LABELS), (FAMD(), BIRDS)], ids=["MCA", "FAMD"])


def order_of(ours, theirs):
    return [list(ours).index(name) for name in theirs]


def assert_same_clouds(model, frame, answer, weights=None, order=slice(None)):
    rows = model.transform(frame), model.row_contributions(frame, weights), model.row_cos2(frame)
    assert_same_cloud(*rows, answer["rows"], slice(len(answer["rows"]["coord"])))
    categories = model.category_coordinates_, model.category_contributions_, model.category_cos2_
    assert_same_cloud(*categories, answer["categories"], order)


def random_levels(n_rows, sizes, seed=0):
    generator = np.random.default_rng(seed)
    return pd.DataFrame(
        {f"q{j}": pd.Categorical(generator.integers(size, size=n_rows)) for j, size in enumerate(sizes)}
    )


def test_mca_agrees_with_factominer():
    frame, answer = outside_answer("tea_mca")
    model = MCA().fit(frame)
    assert_allclose(model.eigenvalues_, answer["eig"]["eigenvalues"], rtol=1e-11)
    assert_allclose(100 * model.explained_variance_ratio_, answer["eig"]["percent_of_variance"], rtol=1e-11)
    assert_same_clouds(model, frame, answer, order=order_of(model.category_names_, answer["categories"]["names"]))
    assert_same_map(model.column_eta2_, answer["variables"]["eta2"])


def test_famd_agrees_with_factominer():
    frame, answer = outside_answer("survey_famd")
    model, columns = FAMD().fit(frame), order_of(frame.columns, answer["variables"]["names"])
    assert_allclose(model.eigenvalues_, answer["eig"]["eigenvalues"], rtol=1e-11)
    assert_same_clouds(model, frame, answer, order=order_of(model.category_names_, answer["categories"]["names"]))
    assert_same_cloud(
        model.numeric_correlations_, model.numeric_contributions_, model.numeric_cos2_, answer["numeric_variables"]
    )
    assert_same_map(model.column_eta2_[columns], answer["variables"]["coord"])
    assert_same_map(model.column_contributions_[columns], answer["variables"]["contrib"])


def test_mca_with_weights_gaps_and_supplementary_columns_agrees_with_factominer():
    (frame, answer), weights = from_r("penguins_mca"), 1 + np.arange(344) % 3
    model = MCA(4).fit(LABELS, sample_weight=weights)
    frame = frame.fillna({"body_mass_g": frame["body_mass_g"].mean()})  # FactoMineR forgets the weights here
    extra = model.supplementary(LABELS, frame[["year", "body_mass_g"]].astype({"year": "category"}), weights)
    assert_allclose(model.eigenvalues_, answer["eigenvalues"][:4], rtol=1e-11)
    assert_same_clouds(model, LABELS, answer, weights)
    assert_same_map(model.column_eta2_, answer["eta2"])
    assert_same_map(extra["categories"], answer["new_categories"])
    assert_same_map(extra["correlations"], answer["new_numbers"])
    assert model.categories_[-1] == ("sex", None)
    assert "level of their own in 'sex'" in str(model.summary())


def test_famd_with_weights_agrees_with_factominer():
    (frame, answer), weights = from_r("penguins_famd"), 1 + np.arange(333) % 3
    frame = frame.dropna().astype({"year": "category"})
    model = FAMD(4).fit(frame, sample_weight=weights)
    assert_allclose(model.eigenvalues_, answer["eigenvalues"], rtol=1e-11)
    assert_same_clouds(model, frame, answer, weights)
    assert_same_cloud(model.numeric_correlations_, model.numeric_contributions_, model.numeric_cos2_, answer["numbers"])
    assert_allclose(
        model.supplementary(frame, frame["island"], weights)["categories"], model.category_coordinates_[3:6]
    )


@pytest.mark.parametrize(
    ("n_rows", "sizes", "by_lanczos"),
    [(200, [2, 3, 9], False), (15, [4] * 12, False), (900, [150, 99, 3], True), (250, [99] * 4, True)],
)
def test_every_route_agrees_with_the_dense_indicators(n_rows, sizes, by_lanczos, monkeypatch):
    monkeypatch.setattr(solvers, "is_by_lanczos", lambda table, request: by_lanczos)
    frame = random_levels(n_rows, sizes).apply(lambda column: column.cat.remove_unused_categories())
    indicators = pd.get_dummies(frame).to_numpy(float)
    eigenvalues, rows, categories = naive.ca(indicators)
    model = MCA(3).fit(frame)
    assert_allclose(model.eigenvalues_, eigenvalues[:3], rtol=1e-10)
    assert_same_map(
        np.vstack([rows, categories]), np.vstack([model.transform(frame), model.category_coordinates_]), 1e-7
    )

    numbers = np.random.default_rng(1).normal(size=(n_rows, 2))
    coded = np.column_stack([numbers / numbers.std(axis=0), indicators / np.sqrt(indicators.mean(axis=0))])
    centres = indicators.T @ (coded - coded.mean(axis=0)) / indicators.sum(axis=0)[:, None]
    variances, axes = naive.pca(coded)
    model = FAMD(3).fit(frame.assign(x=numbers[:, 0] + 1e5, y=numbers[:, 1]))
    assert_allclose(model.eigenvalues_, variances[:3] * (1 - 1 / n_rows), rtol=1e-9)
    assert_allclose(model.category_cos2_, (centres @ axes[:3].T) ** 2 / (centres**2).sum(axis=1)[:, None], atol=1e-7)


def test_famd_is_pca_for_numbers_and_integers_are_numbers_unless_typed():
    numbers = BIRDS.dropna().select_dtypes("number")
    assert_allclose(FAMD().fit(numbers).eigenvalues_, PCA(scale=True).fit(numbers).explained_variance_)
    assert "year" in FAMD().fit(BIRDS).numeric_names_
    for typed in BIRDS.astype({"year": "category"}), read_table(PENGUINS).cast({"year": pl.String}):
        assert "year=2007" in FAMD().fit(typed).category_names_
    with pytest.raises(InputError, match="numbers in 'year': use FAMD"):
        MCA().fit(LABELS.assign(year=BIRDS["year"]))


@BOTH
def test_any_kind_of_table_and_any_order_of_rows(model, frame):
    expected, texts = clone(model).fit_transform(frame), list(LABELS)
    polars = read_table(PENGUINS).select(list(frame))
    for table in (
        frame.astype(dict.fromkeys(texts, "category")),
        frame.convert_dtypes(),
        frame.astype(object),
        frame.to_numpy(),
        frame.to_numpy().tolist(),
        polars,
        polars.cast(dict.fromkeys(texts, pl.Categorical)),
        polars.cast({"sex": pl.Enum(["unused", "female", "male"])}),
        polars.with_columns(pl.col("sex") == "male").rename({"island": "*"}),
    ):
        assert_allclose(clone(model).fit_transform(table), expected, atol=1e-10)
    fitted = pickle.loads(pickle.dumps(clone(model).fit(frame[::-1])))
    assert_allclose(fitted.transform(polars), expected, atol=1e-10)


@BOTH
def test_a_row_does_not_depend_on_its_batch(model, frame):
    expected = model.fit_transform(frame)
    for row in 0, 3, 200, 343:
        assert_allclose(model.transform(frame[row : row + 1]), expected[[row]], atol=1e-13)
        assert_allclose(
            model.transform(pl.DataFrame(read_table(PENGUINS)[row, list(frame)].to_dicts())),
            expected[[row]],
            atol=1e-13,
        )


@BOTH
def test_a_weight_is_a_repeated_row(model, frame):
    weights = np.where(frame["sex"].isna(), 0, np.arange(344) % 3)
    weighted, repeated = (
        clone(model).fit(frame, sample_weight=weights),
        clone(model).fit(frame.loc[frame.index.repeat(weights)]),
    )
    assert weighted.categories_ == repeated.categories_
    assert_allclose(weighted.category_coordinates_, repeated.category_coordinates_, atol=1e-10)


@BOTH
@pytest.mark.parametrize("stranger", ["Atlantis", None, np.nan, pd.NA])
def test_an_unseen_level_counts_as_the_average_one_and_is_counted(model, frame, stranger):
    model, rows = model.fit(frame), frame.iloc[[0, 0, 0]].astype({"island": object})
    shares = frame["island"].value_counts(normalize=True)
    expected = shares.to_numpy() @ model.transform(rows.assign(island=shares.index))
    with pytest.warns(UserWarning, match="'island' has 3 values that the fit did not see"):
        assert_allclose(model.transform(rows.assign(island=stranger)), [expected] * 3, atol=1e-12)


def test_every_kind_of_missing_cell_is_one_level_and_a_missing_number_is_the_mean():
    frame = pd.DataFrame(
        {"a": ["x", None, np.nan, pd.NA, "", "None"], "b": [1, 2, None, 4, 5, 9], "c": [0.1, None] * 3}, dtype=object
    )
    model = FAMD().fit(frame)
    assert model.categories_ == [("a", "None"), ("a", "x"), ("a", None)]
    assert_allclose(model.transform(frame), FAMD().fit_transform(frame.fillna({"b": 4.2})), atol=1e-12)
    assert model.constant_columns_.tolist() == ["c"]
    assert "4 missing numbers, in 'b' and 'c'" in str(model.summary())


@pytest.mark.parametrize(
    "cells", [[True, "x", False], ["low", "mid", "high", "1.5", "2.5"], [True, False], [1e-5, 2.0]]
)
def test_a_level_is_the_same_whatever_type_its_batch_gives_it(cells):
    frame = pd.DataFrame({"a": (cells * 6)[:12], "b": list("xxyyxyxxxyyx")})
    model = MCA(1).fit(frame.astype("category"))
    alone = [model.transform(pd.DataFrame([row], columns=["a", "b"])) for row in frame.to_numpy().tolist()]
    assert_allclose(np.vstack(alone), model.transform(frame), atol=1e-13)


@pytest.mark.parametrize("kind", [MCA, FAMD])
def test_shared_level_names_stay_apart(kind):
    columns = {"a": ["b_c", "b=c"], "a_b": ["c", "yes"], "a=b": ["c", "yes"], "d": ["(missing)", None]}
    model = kind().fit(pd.DataFrame(columns))
    assert len(set(model.category_names_)) == len(set(model.categories_)) == 8


@pytest.mark.parametrize("kind", [MCA, FAMD])
def test_text_stays_text(kind):
    levels = [*MARKUP, "NA", "None", "01234"]
    summary = kind().fit(pd.DataFrame({"a": levels * 2, "b": ["p"] * 5 + ["q"] * 15})).summary()
    assert all(f"a={level} " in str(summary) for level in levels)
    assert "<none>" not in summary._repr_html_()


@pytest.mark.parametrize(("offset", "dtype"), [(1e9, "f8"), (1e4, "f4")])
def test_far_from_zero(offset, dtype):
    numbers = np.tile([[2, 0], [-2, 0], [0, 1], [0, -1]], (25, 1))
    frame = pd.DataFrame((numbers + offset).astype(dtype), columns=["x", "y"]).assign(a=numbers[:, 0] > 0)
    assert_allclose(FAMD().fit(frame).eigenvalues_, [1 + (2 / 3) ** 0.5, 1, 1 - (2 / 3) ** 0.5], rtol=1e-12)


@pytest.mark.parametrize(("n_rows", "dtype"), [(1000, "f8"), (2_000_000, "f4")])
def test_a_constant_column_is_named_however_long_and_a_tiny_one_is_scaled(n_rows, dtype):
    model = FAMD().fit(pd.DataFrame({"flat": 0.1, "tiny": np.arange(n_rows) * 1e-20}, dtype=dtype))
    assert model.constant_columns_.tolist() == ["flat"]
    assert_allclose(model.eigenvalues_, [1])


@pytest.mark.parametrize("kind", [MCA, FAMD])
def test_levels_that_tie_give_one_sign_in_any_order_of_rows(kind):
    rows, generator = [list("ax"), list("by")] * 3 + [list("ay"), list("bx")], np.random.default_rng(0)
    for _ in range(20):
        coordinates = kind().fit(generator.permutation(rows).tolist()).category_coordinates_
        assert_array_equal(np.sign(coordinates), [[1, 1], [-1, -1], [1, -1], [-1, 1]])


@pytest.mark.parametrize("kind", [MCA, FAMD])
def test_two_distinct_rows_make_one_dimension_and_ties_are_noted(kind):
    assert kind().fit([list("axp"), list("byq")] * 5).n_components_ == 1
    assert "Dim1 and Dim2 tie" in str(kind().fit([list("ax"), list("ay"), list("bx"), list("by")]).summary())


def test_constant_and_repeated_columns_add_no_dimension():
    model = MCA().fit(LABELS.assign(planet="Earth", nothing=None))
    assert_array_equal(model.eigenvalues_, MCA().fit(LABELS).eigenvalues_)
    assert "without effect on the components: 'planet' and 'nothing'" in str(model.summary())
    assert MCA().fit(LABELS.assign(again=LABELS["island"])).n_components_ == model.n_components_ == 6


def test_rare_levels_are_noted():
    frame = LABELS.dropna().copy()
    frame.iloc[0, :2] = "Emperor", "Ross"
    assert "'species=Emperor'" in " ".join(MCA().fit(frame).summary().notes)
    assert "Leave identifiers out" in str(MCA(2).fit(frame.assign(tag=frame.index.astype(str))).summary())


def test_many_levels_need_no_dense_indicators():
    frame = random_levels(30_000, [6000, 6000, 4]).assign(x=np.arange(30_000) % 7)
    FAMD(1).fit(frame[:2000])
    tracemalloc.start()
    scores = (model := FAMD(2)).fit_transform(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6
    assert_allclose(scores.var(axis=0), model.eigenvalues_)
    with pytest.raises(InputError, match=r"ask for a few, or leave out 'q[01]', which has 5,9"):
        FAMD().fit(frame)


@pytest.mark.parametrize(
    ("model", "X", "cause"),
    [
        (MCA(7), LABELS, "9 levels in 3 columns has at most 6 components, not 7"),
        (MCA(), LABELS[:1], "at least 2 rows"),
        (MCA(), LABELS[:0], "empty"),
        (MCA(), [["a"], ["a"]], "same in every row"),
        (FAMD(), [[1.5, "a"]] * 3, "same in every row"),
        (FAMD(), LABELS.assign(day=pd.Timestamp("2020")), "'day' holds dates"),
        (FAMD(), pl.DataFrame({"day": [1, 2]}).cast(pl.Date), "'day' holds dates"),
        (FAMD(), pd.DataFrame({"a": ["1.5", "2.5", "n/a"]}), "numbers as text, beside 'n/a'"),
        (FAMD(), BIRDS.replace(3800, np.inf), "'body_mass_g' has an infinite value in row 1"),
    ],
)
def test_bad_input(model, X, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(X)


def test_new_rows_must_have_the_same_kinds_of_column():
    model = FAMD().fit(BIRDS.astype({"year": "category"}))
    assert_array_equal(model.transform(BIRDS), model.transform(BIRDS.astype({"year": str})))
    with pytest.raises(InputError, match="'body_mass_g' held numbers in the fit"):
        model.transform(BIRDS.assign(body_mass_g="heavy"))
