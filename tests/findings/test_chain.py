import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.metrics
from answers import PENGUINS, assert_same_map, by_first_row, col, outside_table
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster, linkage

from covey import FAMD, InputError, analyze
from covey.findings.encoding import group_encoding
from covey.findings.rules import find_rules
from covey.tables.preparation import Numbers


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
    assert (result.verdict, set(result.findings.trust.words)) == ("groups", {"distinct group"})
    assert [traits[0].label for traits in result.findings.profiles.traits] == [f"high m{j}" for j in range(len(shares))]


def test_groups_in_one_column_beside_related_noise_and_how_to_undo_their_weight():
    generator = np.random.default_rng(0)
    groups, noise = (
        np.repeat([0, 1, 2], [250, 150, 100]),
        generator.normal(size=(500, 1)) + generator.normal(size=(500, 10)),
    )
    table = np.column_stack([noise, 8 * groups + generator.normal(size=500)])
    assert_array_equal(analyze(table).labels, groups)
    finer = analyze(table, n_clusters=5)
    assert pd.Series(groups).groupby(finer.labels).nunique().max() == 1
    assert "5 segments of a table with 3 natural groups" in str(finer)
    assert "this method does not follow them" in str(analyze(table, method="ward", encoding="indicators"))


def test_a_wide_group_beside_two_tight_ones_is_kept_whole():
    generator = np.random.default_rng(0)
    groups = np.repeat([0, 1, 2], [600, 200, 100])
    values = np.choose(
        groups, [generator.uniform(0, 60, 900), generator.normal(68, 0.5, 900), generator.normal(74, 0.5, 900)]
    )
    assert np.mean(analyze(values[:, None]).labels == groups) > 0.99


def test_gaps_make_no_groups_of_their_own_and_mislead_few_rows():
    frame, second = two_groups()
    result = analyze(frame.mask(np.random.default_rng(1).random(frame.shape) < 0.25))
    assert (result.verdict, result.n_clusters) == ("groups", 2)
    is_empty = result.rows.select("x", "y", "z").to_numpy() != result.rows.select("x", "y", "z").to_numpy()
    assert_array_equal(result.labels[~is_empty.all(axis=1)], second[~is_empty.all(axis=1)])
    assert result.rows["margin"].filter(is_empty.all(axis=1)).max() < 0.02


@pytest.mark.parametrize("method", ["ward", "average", "complete", "single", "centroid"])
def test_a_linkage_gives_scipys_cut_and_no_segment_to_an_outlier(method):
    values = np.random.default_rng(0).normal(size=(90, 4)) + 7 * np.eye(4)[np.arange(90) % 3]
    theirs = fcluster(linkage((values - values.mean(axis=0)) / values.std(axis=0), method), 3, "maxclust")
    ours = analyze(values[:, :3], method=method, encoding="indicators").labels
    assert by_first_row(ours) == (by_first_row(theirs) if method == "ward" else [0, 1, 2] * 30)
    values[0] = 1e3
    assert np.bincount(analyze(values, method=method, n_clusters=3).labels).min() >= 29


def test_the_figures_are_those_of_the_rows():
    result = analyze(PENGUINS, n_clusters=3)
    findings, frame = result.findings, pd.read_csv(PENGUINS).fillna({"sex": "(missing)"})
    assert len(findings.profiles.measures) == 14
    for measure in findings.profiles.measures:
        values = frame[measure.column] if measure.level is None else frame[measure.column] == measure.level
        statistic = "mean" if measure.statistic == "share" else measure.statistic
        assert_allclose(measure.by_segment, values.groupby(result.labels).agg(statistic))
        assert measure.overall == pytest.approx(values.agg(statistic))
    for number, rule in enumerate(findings.rules):
        query = " and ".join(
            re.sub(r"is (not )?(.*)", lambda m: f"{'!=' if m[1] else '=='} {m[2]!r}", c) for c in rule.conditions
        )
        meets, belongs = frame.eval(query.replace("≥", ">=").replace(",", "")), result.labels == number
        scores = sklearn.metrics.precision_score, sklearn.metrics.recall_score, sklearn.metrics.accuracy_score
        assert_allclose([rule.precision, rule.recall, rule.accuracy], [score(belongs, meets) for score in scores])
    assert all(result.labels[example.row] == example.segment for example in findings.typical.rows)


def test_the_dimensions_are_famds_and_the_silhouette_is_scikit_learns():
    frame = pd.read_csv(PENGUINS).dropna().reset_index(drop=True)
    result = analyze(frame, encoding="indicators")
    assert_same_map(result.rows.select("^PC.$").to_numpy()[:, :3], FAMD(3).fit_transform(frame), 0.1)
    expected = sklearn.metrics.silhouette_score(result.findings.samples.capped, result.labels)
    assert result.findings.trust.widths.mean() == pytest.approx(expected)


def test_a_path_a_frame_and_shuffled_rows_give_the_same_segments():
    expected, order = analyze(PENGUINS).labels, np.random.default_rng(0).permutation(344)
    assert_array_equal(analyze(pl.read_csv(PENGUINS, null_values="NA")).labels, expected)
    assert_array_equal(analyze(pd.read_csv(PENGUINS).iloc[order]).labels, expected[order])


def test_noise_is_not_sold_as_groups_and_a_continuum_gets_slices():
    generator = np.random.default_rng(0)
    noise = analyze(generator.normal(size=(500, 6)))
    assert (noise.verdict, set(noise.findings.trust.words)) == ("none", {"arbitrary"})
    assert "do not base decisions" in str(noise)
    slices = analyze(3 * generator.normal(size=(500, 1)) + generator.normal(size=(500, 6)))
    assert (slices.verdict, set(slices.findings.trust.words)) == ("continuum", {"stable slice"})
    assert slices.n_clusters >= 3


def test_unusual_rows_are_found_with_their_reasons():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(100 + 10 * generator.normal(size=(1000, 1)) + generator.normal(size=(1000, 4))).add_prefix("m")
    frame.loc[0], frame.loc[1, "m2"], frame.loc[2:11, "m3"] = [110, 110, 110, 92], 1e6, -950
    frame.loc[12] = [125, 125, 125, np.nan]
    result = analyze(frame)
    assert result.rows["outlier"].arg_true().to_list() == list(range(12))
    reasons = {example.row: example.cells for example in result.findings.unusual.rows}
    assert reasons[1][:2] == ["m2", "1,000,000"]
    assert reasons[0][:2] == ["m3", "92"]
    assert float(reasons[0][2].removeprefix("about ")) == pytest.approx(110, abs=3)
    assert "11 of them have an unusually low m3" in str(result)


def test_a_few_different_rows_among_many_copies_are_not_missed():
    result = analyze(np.repeat(np.float32([0.1, 0.7, 3]), [150_000, 150_000, 1])[:, None], n_clusters=3)
    assert np.bincount(result.labels).tolist() == [150_000, 150_000, 1]
    assert result.rows["margin"].min() == 1  # every row is at its centre, which long float32 sums would miss


def two_groups():
    second = np.arange(400) >= 240
    values = np.random.default_rng(0).normal(size=(400, 3)) + 12 * second[:, None]
    return pd.DataFrame(values, columns=["x", "y", "z"]), second


def test_a_figure_that_rests_on_few_values_is_withheld_and_the_gaps_are_shown():
    frame, second = two_groups()
    frame["income"] = np.where(second, np.nan, np.random.default_rng(1).normal(5e4, 1e3, 400))
    frame.loc[399, "income"] = 15e4
    findings = analyze(frame, n_clusters=2).findings
    median, missing = (measure for measure in findings.profiles.measures if measure.column == "income")
    assert median.by_segment[1] is None
    assert missing.by_segment == [0, 159 / 160]
    assert findings.unusual.rows[0].cells[:2] == ["income", "150,000"]
    assert "moves with" in findings.profiles.traits[1][0].evidence


def test_one_wild_value_does_not_reverse_a_column_of_mostly_zeros():
    frame, second = two_groups()
    frame["claims"] = np.where(second & (np.arange(400) % 5 < 2), 100 + np.arange(400.0), 0)
    frame.loc[0, "claims"] = 5e5
    (claims,) = (
        measure for measure in analyze(frame, n_clusters=2).findings.profiles.measures if measure.column == "claims"
    )
    assert (claims.level, claims.by_segment) == ("above 0", [1 / 240, 0.4])


def test_rows_without_values_are_counted():
    assert "For 30 rows with most values missing" in str(analyze(two_groups()[0].reindex(range(430))))


def test_slices_of_one_column_get_different_names():
    result = analyze(np.random.default_rng(0).normal(100, 10, (400, 1)), n_clusters=6)
    assert len(set(result.model.names)) == 6


def test_an_earlier_result_is_not_an_input_and_a_code_can_be_made_an_amount():
    first = analyze(two_groups()[0].assign(area_code=range(400)), numeric="area_code")
    assert first.model.preparation.names == ["x", "y", "z", "area_code"]
    assert analyze(first.rows).model.preparation.names == ["x", "y", "z"]


def test_no_elbow():
    assert "no number of segments stands out" in analyze(np.eye(12))._repr_html_()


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


@pytest.mark.parametrize("target", ["*", "^x$"])
def test_names_that_look_like_patterns_in_every_role(target):
    frame = (
        two_groups()[0]
        .set_axis(["^x$", "^.*$", ""], axis=1)
        .assign(**{"*": list("ab") * 200, "^a$": list("cccd") * 100})
    )
    frame.iloc[0, 1], frame.iloc[1:60, 2] = 1e3, np.nan
    frame.insert(0, "^id$", [f"r{number}" for number in range(400)])
    result = analyze(frame, target=target)
    assert "r0" in result._repr_html_()
    assert "'e' (400)" in repr(result.review(frame.assign(**{"^a$": "e"})))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_clusters": 3}, "only 2 distinct rows"),
        ({"n_clusters": 1}, "from 2 to 50"),
        ({"ignore": "y"}, "no column 'y'"),
        ({"ids": ["x"]}, "No column is left"),
        ({"random_state": -1}, "seed"),
        ({"method": "dbscan"}, "method must be one of 'kmeans', 'single'"),
        ({"method": "ward", "n_clusters": 3}, "only 2 distinct rows"),
        ({"log": "x"}, "--log is for numeric columns"),
        ({"decimal": ","}, "already in memory"),
        ({"fill": 0}, "fill must give a number for each column"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        analyze(pl.DataFrame({"x": [0.1] * 5 + [0.7] * 5}), **options)


def test_credit():
    findings = analyze(outside_table("credit_raw.csv")).findings
    roles = {column.name: column.role for column in findings.columns}
    assert (roles["ID"], roles["Gender"], roles["Cards"]) == ("id", "categorical", "numeric")
    assert [measure.level for measure in findings.profiles.measures if measure.column == "Gender"] == ["Male"]


def test_hitters_keeps_the_rows_without_a_salary():
    result = analyze(outside_table("hitters_raw.csv"))
    assert len(result.labels) == 322
    assert "59 missing cells" in str(result)


@pytest.mark.parametrize("name", ["credit_raw", "hitters_raw", "tea", "survey_missing"])
def test_textbook_tables_are_continua_whose_rows_keep_their_segments(name, tmp_path):
    result = analyze(path := outside_table(f"{name}.csv"))
    assert result.verdict == "continuum"
    assert result.write(tmp_path).stat().st_size < 1e6
    assert_array_equal(result.assign(path)["cluster"], result.labels)
    assert (result.findings.segmentation.encoding.kind == "famd") == (name in ("tea", "survey_missing"))


def test_a_long_normal_table_has_next_to_no_unusual_rows():
    assert analyze(np.random.default_rng(0).normal(size=(200_000, 8))).rows["outlier"].sum() <= 2


def test_copies_of_rows_are_no_evidence():
    assert all(
        analyze(np.random.default_rng(seed).normal(size=(30, 3)).repeat(25, 0)).verdict != "groups" for seed in range(3)
    )


def test_a_share_is_of_the_known_values():
    frame, second = two_groups()
    frame["claims"] = np.where(second, np.where(np.arange(400) % 2, np.nan, np.arange(400.0)), 0)
    claims = next(measure for measure in analyze(frame).findings.profiles.measures if measure.column == "claims")
    assert (claims.level, claims.by_segment) == ("above 0", [0, 1])


def test_of_two_segments_with_the_same_traits_the_stronger_is_very_much_so():
    values = np.random.default_rng(0).normal(size=(1000, 1)) + np.repeat([0, 10, 20], [600, 300, 100])[:, None]
    assert analyze(values).model.names == ["low x0", "high x0", "very high x0"]


def test_far_from_zero():
    result = analyze(rows := 1.7e9 + col([0, 1, 10, 11]), n_clusters=2)
    assert by_first_row(result.labels) == by_first_row(result.assign(rows)["cluster"]) == [0, 0, 1, 1]
    assert_allclose(result.findings.trust.widths, [0.9048, 0.8947, 0.8947, 0.9048], atol=1e-4)


def test_a_constant_column_is_named_and_a_tiny_one_counts():
    result = analyze(pl.DataFrame({"same": np.full(100, 0.1), "tiny": np.arange(100) * 1e-20}), n_clusters=2)
    assert "same (the same in every row)" in str(result)
    assert result.rows["PC1"].var() == pytest.approx(1, abs=0.02)
    assert by_first_row(result.labels) == [0] * 50 + [1] * 50


def test_the_signs_of_the_scores_do_not_depend_on_the_order_of_the_rows():
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(12, 1)) * [1, -1] + generator.normal(size=(12, 2))
    orders = [generator.permutation(12) for _ in range(3)]
    first, *others = (analyze(rows[order]).rows["PC1", "PC2"].to_numpy()[np.argsort(order)] for order in orders)
    assert_allclose(others, [first] * 2, atol=1e-5)


def test_the_dimensions_of_a_wide_table_are_exact():
    findings = analyze(np.random.default_rng(0).normal(size=(60, 600)), n_clusters=2).findings
    expected = np.linalg.eigvalsh(np.cov(findings.samples.capped.T))[::-1]
    assert_allclose(findings.dimensions.pca.explained_variance_[:2], expected[:2])


def test_the_directions_of_the_widest_table_take_little_memory():
    rows = np.random.default_rng(0).normal(size=(16, 100_000))
    assert group_encoding(rows, np.arange(16) % 2, keep_rest=True).axes.shape == (100_000, 3)


@pytest.mark.parametrize(
    ("rows", "method", "count"),
    [
        (col([0] * 6 + [10, 11, 20]), "complete", 4),
        (np.array([[0, 0.1], [2, 0], [1, 1.8], [20, 0]]), "centroid", 3),
        (col(range(6)), "single", 3),
        (col([0, 1, 3, 7]), "single", 4),
    ],
    ids=["identical rows", "inversion", "ties", "a segment for each row"],
)
def test_awkward_trees_give_the_number_asked_for_and_keep_copies_together(rows, method, count):
    labels = analyze(rows, method=method, n_clusters=count).labels
    assert set(labels) == set(range(count))
    assert len(np.unique(np.c_[rows, labels], axis=0)) == len(np.unique(rows, axis=0))


def test_a_matrix_of_dissimilarities_is_not_taken_for_rows():
    with pytest.raises(InputError, match="--metric precomputed"):
        analyze(pd.DataFrame([[0, 1, 5], [1, 0, 4], [5, 4, 0]], list("abc"), list("abc")))


def test_levels_that_columns_share_stay_apart():
    table = pl.DataFrame({"a": ["b = c", "yes"] * 6, "a = b": ["c"] * 6 + ["yes"] * 6})
    result = analyze(table, n_clusters=4)
    assert len(set(result.model.preparation.names)) == 4
    assert by_first_row(result.labels) == [0, 1] * 3 + [2, 3] * 3


def test_a_rule_gives_a_range_from_its_lower_bound_and_a_single_value_as_that():
    table = pl.DataFrame({"orders": np.arange(600) % 6 + 1.0})
    recipe, orders = Numbers("orders", None, None, 0, 1, False, False, 1), table["orders"].to_numpy()
    labels = np.select([orders == 2, (orders == 4) | (orders == 5)], [0, 1], 2)
    rules = find_rules(table, [recipe], labels, np.arange(600), 2)
    assert [rule.conditions for rule in rules] == [["orders is 2"], ["orders ≥ 4", "orders < 6"]]
