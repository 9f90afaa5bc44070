import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.metrics
from answers import PENGUINS, outside_table
from numpy.testing import assert_allclose, assert_array_equal

from covey import InputError, analyze


def planted(n_rows, shares):
    """Clear groups behind mixed units, skew, an outlier, gaps, a category and an identifier."""
    generator = np.random.default_rng(0)
    groups = generator.choice(len(shares), n_rows, p=shares)
    values = 9 * np.eye(len(shares))[groups] + generator.normal(size=(n_rows, len(shares)))
    frame = pd.DataFrame(values * 10.0 ** np.arange(len(shares))).add_prefix("m")
    frame["m0"] = np.exp(frame["m0"] / 3)
    frame.loc[0, "m1"], frame.loc[1:5, "m2"] = 1e12, np.nan
    return frame.assign(row=range(n_rows), region=generator.choice(["n", "s"], n_rows, p=[0.95, 0.05])), groups


@pytest.mark.parametrize(("n_rows", "shares"), [(400, [0.5, 0.3, 0.2]), (30_000, [0.3, 0.25, 0.2, 0.15, 0.1])])
def test_planted_groups_are_found(n_rows, shares):
    frame, groups = planted(n_rows, shares)
    result = analyze(frame)
    assert result.n_clusters == len(shares)
    assert np.mean(result.labels == groups) > 0.98
    assert "well separated" in result.findings.assessment
    assert [segment.traits[0].label for segment in result.findings.segments] == [
        f"high m{j}" for j in range(len(shares))
    ]


def test_the_figures_are_those_of_the_rows():
    result = analyze(PENGUINS, n_clusters=3)
    findings, frame = result.findings, pd.read_csv(PENGUINS).fillna({"sex": "(missing)"})
    assert len(findings.measures) == 14
    for measure in findings.measures:
        values = frame[measure.column] if measure.level is None else frame[measure.column] == measure.level
        statistic = "mean" if measure.statistic == "share" else measure.statistic
        assert_allclose(measure.by_segment, values.groupby(result.labels).agg(statistic))
        assert measure.overall == pytest.approx(values.agg(statistic))
    expected = sklearn.metrics.silhouette_score(findings.prepared.to_numpy(), result.labels)
    assert findings.segmentation.silhouette == pytest.approx(expected, abs=1e-5)
    assert_allclose(findings.scores.var(axis=0, ddof=1), findings.pca.explained_variance_[:5], rtol=1e-4)


def test_a_path_a_frame_and_shuffled_rows_give_the_same_segments():
    expected, order = analyze(PENGUINS).labels, np.random.default_rng(0).permutation(344)
    assert_array_equal(analyze(pl.read_csv(PENGUINS, null_values="NA")).labels, expected)
    assert_array_equal(analyze(pd.read_csv(PENGUINS).iloc[order]).labels, expected[order])


def test_noise_is_not_sold_as_groups():
    assert "not as distinct groups" in analyze(np.random.default_rng(0).normal(size=(500, 6))).findings.assessment


def two_groups():
    second = np.arange(400) >= 240
    values = np.random.default_rng(0).normal(size=(400, 3)) + 12 * second[:, None]
    return pd.DataFrame(values, columns=["x", "y", "z"]), second


def test_a_figure_that_rests_on_few_values_is_withheld_and_the_gaps_are_shown():
    frame, second = two_groups()
    frame["income"] = np.where(second, np.nan, np.random.default_rng(1).normal(5e4, 1e3, 400))
    frame.loc[399, "income"] = 15e4
    findings = analyze(frame, n_clusters=2).findings
    median, missing = (measure for measure in findings.measures if measure.column == "income")
    assert median.by_segment[1] is None
    assert missing.by_segment == [0, 159 / 160]
    assert "150,000 in income" in " ".join(findings.cautions)
    assert "moves with" in findings.segments[1].traits[0].evidence


def test_one_wild_value_does_not_reverse_a_column_of_mostly_zeros():
    frame, second = two_groups()
    frame["claims"] = np.where(second & (np.arange(400) % 5 < 2), 100 + np.arange(400.0), 0)
    frame.loc[0, "claims"] = 5e5
    (claims,) = (measure for measure in analyze(frame, n_clusters=2).findings.measures if measure.column == "claims")
    assert (claims.level, claims.by_segment) == ("above 0", [1 / 240, 0.4])


def test_rows_without_values_are_counted():
    assert "For 30 rows with most values missing" in str(analyze(two_groups()[0].reindex(range(430))))


def test_slices_of_one_column_get_different_names():
    result = analyze(np.random.default_rng(0).normal(100, 10, (400, 1)), n_clusters=6)
    assert len({segment.name for segment in result.findings.segments}) == 6


def test_an_earlier_result_is_not_an_input_and_a_code_can_be_made_an_amount():
    first = analyze(two_groups()[0].assign(area_code=range(400)), numeric="area_code")
    assert first.findings.prepared.columns == ["x", "y", "z", "area_code"]
    assert analyze(first.rows).findings.prepared.columns == ["x", "y", "z"]


def test_no_elbow():
    assert "No number of segments stands out" in str(analyze(np.eye(12)))


@pytest.mark.parametrize(
    "table",
    [
        pl.DataFrame({"x": [0.1, 0.2, 5.0]}),
        pl.DataFrame({"x": ["a", "a", "a", "b", "b", "b"]}),
        pl.DataFrame({"*": list("aabbaabb"), "^x$": [1.5, 2, 7, 8, 1, 2, 9, None], "": [None, 1] * 4}),
        np.random.default_rng(0).normal(size=(12, 300)),
    ],
    ids=["three rows", "one category", "odd names", "wide"],
)
def test_odd_tables_get_a_report(table):
    result = analyze(table)
    assert sorted(set(result.labels)) == list(range(result.n_clusters))
    assert f"{result.n_clusters} segments" in result._repr_html_()
    assert result.rows.height == len(table)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_clusters": 3}, "only 2 distinct rows"),
        ({"n_clusters": 1}, "from 2 to 50"),
        ({"ignore": "y"}, "no column 'y'"),
        ({"ids": ["x"]}, "No column is left"),
        ({"random_state": -1}, "seed"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        analyze(pl.DataFrame({"x": [0.1] * 5 + [0.7] * 5}), **options)


def test_credit():
    findings = analyze(outside_table("credit_raw.csv")).findings
    roles = {column.name: column.role for column in findings.columns}
    assert (roles["ID"], roles["Gender"], roles["Cards"]) == ("id", "categorical", "numeric")
    assert {measure.level for measure in findings.measures if measure.column == "Gender"} == {"Male", "Female"}


def test_hitters_keeps_the_rows_without_a_salary():
    result = analyze(outside_table("hitters_raw.csv"))
    assert len(result.labels) == 322
    assert "59 missing cells" in str(result)
