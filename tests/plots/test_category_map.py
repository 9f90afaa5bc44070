from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from answers import MARKUP, PENGUINS, REFERENCE, USARRESTS, outside_table
from matplotlib.text import Annotation
from numpy.testing import assert_allclose

from covey import CA, FAMD, MCA, PCA
from covey.errors import InputError
from covey.plots import category_map, cluster_colour
from covey.plots._levels import level_labels


@pytest.fixture
def hair():
    return pd.read_csv(REFERENCE / "data" / "hair_eye.csv")


@pytest.fixture
def penguins():
    return pd.read_csv(PENGUINS)


def point_sets(ax):
    return [line for line in ax.lines if line.get_linestyle() == "None"]


def labels(ax):
    ax.figure.canvas.draw()
    return [text for text in ax.texts if isinstance(text, Annotation) and text.get_visible()]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_ca_shows_rows_and_columns_in_principal_coordinates_on_equal_scales(ax, hair, shown):
    ca = CA().fit(hair)
    assert category_map(ca, components=(2, 1), ax=ax) is ax
    rows, columns = point_sets(ax)
    assert_allclose(rows.get_xydata(), ca.row_coordinates_[:, [1, 0]])
    assert_allclose(columns.get_xydata(), ca.category_coordinates_[:, [1, 0]])
    assert rows.get_marker() != columns.get_marker()
    assert rows.get_color() != columns.get_color()
    assert legend(ax) == ["Rows", "Columns"]
    expected = zip([*ca.row_names_, *ca.category_names_], [*rows.get_xydata(), *columns.get_xydata()], strict=True)
    assert {(label.get_text(), *label.xy) for label in labels(ax)} == {(name, *place) for name, place in expected}
    across, up = np.diff(ax.transData.transform([(0, 0), (1, 1)]), axis=0)[0]
    assert across == pytest.approx(up, rel=0.01)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Dim2 (10% of inertia)", "Dim1 (89% of inertia)")
    assert not any("Labels" in text for text in shown())


def test_an_mca_colours_categories_by_column_over_its_rows(ax, penguins):
    X = penguins[["species", "island", "sex"]]
    mca = MCA().fit(X)
    rows, *columns = point_sets(category_map(mca, X, ax=ax))
    assert_allclose(rows.get_xydata(), mca.transform(X)[:, :2])
    assert_allclose(np.vstack([points.get_xydata() for points in columns]), mca.category_coordinates_[:, :2])
    assert [points.get_color() for points in columns] == [cluster_colour(number) for number in range(3)]
    assert legend(ax) == ["species", "island", "sex", "Rows"]
    assert {"Gentoo", "Dream", "female", "sex=(missing)"} <= {label.get_text() for label in labels(ax)}


def test_groups_take_the_colours(ax, penguins):
    famd = FAMD().fit(penguins)
    category_map(famd, penguins, groups=penguins.island, group_title="Island", ax=ax)
    assert legend(ax) == ["Biscoe", "Dream", "Torgersen", "", "Categories"]
    assert ax.get_legend().get_title().get_text() == "Island"
    assert_allclose(point_sets(ax)[1].get_xydata(), famd.transform(penguins)[penguins.island == "Dream", :2])


@pytest.mark.parametrize("columns", [slice(None), slice(2, 6)])
def test_arrows_read_as_correlations_on_the_top_and_right_axes(ax, penguins, columns):
    famd = FAMD().fit(penguins.iloc[:, columns])
    tips = {label.get_text(): label.xy for label in labels(category_map(famd, ax=ax))}
    pixels = ax.transData.transform([tips[name] for name in famd.numeric_names_])
    for m, side in enumerate(ax.child_axes):
        assert_allclose(side.transData.inverted().transform(pixels)[:, m], famd.numeric_correlations_[:, m])
    assert np.abs(ax.child_axes[0].get_xticks()).max() <= 1


def test_supplementary_categories_are_hollow(ax, penguins):
    X = penguins.drop(columns="island")
    famd = FAMD().fit(X)
    extra = famd.supplementary(X, penguins[["island"]])
    hollow = point_sets(category_map(famd, supplementary=extra, max_labels=6, ax=ax))[-1]
    assert hollow.get_markerfacecolor() == "none"
    assert_allclose(hollow.get_xydata(), extra["categories"].values[:, :2])
    assert set(extra["categories"].rows) <= {label.get_text() for label in labels(ax)}


def test_the_points_that_contribute_most_are_labelled_and_a_note_says_so(ax, shown):
    ca = CA().fit(pd.read_csv(USARRESTS))
    masses = np.append(ca.row_masses_, ca.category_masses_)
    inertias = masses * np.square(np.vstack([ca.row_coordinates_, ca.category_coordinates_])[:, :2]).sum(axis=1)
    most = pd.Series(inertias, [*ca.row_names_, *ca.category_names_]).nlargest(7).index
    assert [label.get_text() for label in labels(category_map(ca, max_labels=7, ax=ax))] == list(most)
    assert sum(len(points.get_xdata()) for points in point_sets(ax)) == 54
    assert "Labels: 7 of 54 points, by contribution." in shown()


@pytest.mark.parametrize("size", [(8, 6), (4.5, 3.5)])
@pytest.mark.parametrize(("method", "table"), [(CA, None), (MCA, "tea.csv"), (FAMD, "survey_missing.csv")])
def test_labels_stay_inside_the_frame_and_apart_and_are_counted(ax, method, table, size):
    model = method().fit(pd.read_csv(outside_table(table) if table else USARRESTS))
    category_map(model, ax=ax).figure.set_size_inches(size)
    placed = labels(ax)
    boxes = [label.get_window_extent() for label in placed]
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    markers = ax.transData.transform([label.xy for label in placed])
    n_arrows = len(getattr(model, "numeric_names_", []))
    assert not any(box.count_contains(markers) for box in boxes[n_arrows:])
    count = len(boxes) - n_arrows
    total = len(model.category_names_) + len(getattr(model, "row_names_", []))
    assert count >= (15 if size == (8, 6) else 3)
    assert count == total or f"Labels: {count} of {total} points" in ax.texts[0].get_text()
    assert ax.texts[0].get_window_extent().y0 >= 0


def test_a_hundred_thousand_points_make_a_small_file(ax, svg):
    category_map(CA(2).fit(np.random.default_rng(0).poisson(9, (100_000, 5))), ax=ax)
    assert sum(len(points.get_xdata()) for points in point_sets(ax)) == 100_005
    assert len(svg()) < 500_000


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, lambda cells: pd.DataFrame(cells).to_numpy().tolist()])
def test_many_rows_are_sampled(ax, shown, table):
    rng = np.random.default_rng(0)
    X = table({"size": rng.normal(size=5000), "kind": rng.choice(["cat", "dog", "eel"], 5000).tolist()})
    assert len(point_sets(category_map(FAMD().fit(X), X, ax=ax))[0].get_xdata()) == 1500
    assert "Faint points: a random 1,500 of 5,000 rows." in shown()


def test_a_single_dimension_gives_each_point_a_line(ax, hair):
    ca = CA().fit(hair.iloc[[0, 3]])
    category_map(ca, ax=ax).figure.canvas.draw()
    names = [tick.get_text() for tick in ax.get_yticklabels()]
    rows, columns = ({names[int(y)]: x for x, y in points.get_xydata()} for points in point_sets(ax))
    assert rows == dict(zip(ca.row_names_, ca.row_coordinates_[:, 0], strict=True))
    assert columns == dict(zip(ca.category_names_, ca.category_coordinates_[:, 0], strict=True))
    assert ax.get_xlabel() == "Dim1 (100% of inertia)"


def test_a_single_dimension_keeps_the_other_points_the_arrows_and_the_rows(ax, penguins, shown):
    famd = FAMD().fit(penguins)
    category_map(famd, penguins, components=(2,), max_labels=4, max_arrows=1, ax=ax)
    assert {"(5 more)", "(rows)", "Arrows: correlation with Dim2", "Labels: 4 of 9 points, by contribution."} <= set(
        shown()
    )
    assert_allclose(point_sets(ax)[-1].get_xdata(), famd.transform(penguins)[:, 1])


def test_a_table_without_any_association_can_be_drawn(ax, shown):
    category_map(CA(2).fit(np.outer([1, 2, 3], [1, 2, 4])), ax=ax)
    assert {"x0", "x1", "x2"} <= set(shown())


@pytest.mark.parametrize("components", [(1, 2), (1,)])
def test_names_are_shown_as_typed(ax, shown, components):
    counts = pd.DataFrame(np.random.default_rng(0).integers(1, 50, (7, 7)), MARKUP, MARKUP)
    category_map(CA().fit(counts), components=components, ax=ax)
    texts = shown()
    assert [texts.count(name) for name in MARKUP] == [2] * 7


def test_columns_are_shown_as_typed_in_the_legend(ax, shown):
    category_map(MCA().fit(pd.DataFrame(np.random.default_rng(0).random((40, 7)) < 0.5, columns=MARKUP)), ax=ax)
    assert set(MARKUP) <= set(shown())


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        (["Yes", "No"], ["q=Yes", "q=No"]),
        (["18-25", "65 and over"], ["q=18-25", "q=65 and over"]),
        (["Never", "Heavy", "Occas", "Regul"], ["q=Never", "q=Heavy", "q=Occas", "q=Regul"]),
        (["milk", "lemon", "honey", "other", None], ["milk", "lemon", "honey", "q=other", "q=(missing)"]),
        (["Paris", "Rome"], ["q=Paris", "q=Rome"]),
        (["東京", "大阪"], ["東京", "大阪"]),
    ],
)
def test_a_level_goes_without_its_column_only_if_it_speaks_for_itself(levels, expected):
    assert level_labels([("born", "Paris"), *(("q", level) for level in levels)])[1:] == expected


def test_bad_arguments_are_refused_before_anything_is_drawn(ax, hair, penguins, arrests):
    ca, famd = CA().fit(hair), FAMD().fit(penguins)
    for model, options, message in [
        (MCA(), {}, "needs a fitted CA, MCA or FAMD"),
        (PCA().fit(arrests), {}, "needs a fitted CA, MCA or FAMD"),
        *[(ca, {"components": bad}, "numbers from 1 to 3") for bad in [(0, 1), (1, 4), (2, 2), (1, 2, 3), (), 2]],
        (CA(1).fit(hair), {"components": (1, 3)}, "only one"),
        (ca, {"max_labels": -1}, "max_labels must be"),
        (ca, {"X": hair}, "neither X nor groups"),
        (famd, {"X": arrests}, "rows of 8 columns, like the FAMD"),
        (famd, {"groups": penguins.sex}, "pass X too"),
        (famd, {"supplementary": famd.summary()}, "supplementary must be"),
        (famd, {"supplementary": penguins}, "supplementary must be"),
        (famd, {"supplementary": famd.supplementary(penguins, penguins.year)}, "all numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            category_map(model, ax=ax, **options)
    assert not ax.has_data()
