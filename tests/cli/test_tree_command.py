import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from answers import MARKUP, by_first_row, from_r, outside_answer, outside_table, standardised
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from covey import PCA

TRIANGLE = "obs,A,B,C,D\nA,0,,,\nB,0.3,0,,\nC,0.4,0.5,0,\nD,0.7,0.8,0.45,0\n"
SIX_POINTS = "x1,x2,group\n1,4,1\n1,3,2\n0,4,1\n5,1,1\n6,2,2\n4,0,2\n"


def heights(result):
    return np.array(result["linkage_matrix"])[:, 2]


@pytest.mark.parametrize(
    ("options", "name", "metric", "method"),
    [
        ("", "usarrests_hclust", "euclidean", "ward.D2"),
        ("--linkage centroid", "usarrests_hclust", "euclidean", "centroid"),
        ("--metric correlation", "usarrests_hclust_correlation", "correlation", "average"),
        ("--columns --linkage complete", "usarrests_hclust_columns", "euclidean", "complete"),
        ("--divisive", "usarrests_diana", "euclidean", "diana"),
    ],
)
def test_the_answers_of_r(covey, options, name, metric, method):
    answer = from_r(name)[1]
    expected = answer["trees"][metric][method]
    result = json.loads(covey(f"tree usarrests.csv --scale -k 3 --json -o out.csv {options}"))
    assert_allclose(heights(result), expected["heights"])
    assert by_first_row(result["labels"]) == expected["cuts"]["3"]
    assert pl.read_csv("out.csv")["cluster"].to_list() == result["labels"]
    assert result["cophenetic_correlation"] == pytest.approx(expected["cophenetic_correlation"])
    assert result.get("divisive_coefficient") == pytest.approx(answer.get("divisive_coefficient"))


def test_gower_reads_categories_and_missing_cells(covey):
    expected = outside_answer("survey_missing_gower")[1]["trees"]["gower"]["average"]
    result = json.loads(covey(f"tree {outside_table('survey_missing.csv')} --metric gower --json"))
    assert_allclose(heights(result), expected["heights"])
    assert result["labels"] is None


def test_gower_leaves_out_names_and_can_drop_rows(covey):
    assert "free text: 'State'" in covey("tree usarrests.csv --metric gower")
    result = json.loads(covey("tree penguins.csv --metric gower --drop-missing --weights year -k 3 --json"))
    assert (result["rows"], result["labels"].count(None), len(result["columns"])) == (333, 11, 7)


def test_scores_and_a_cut_by_height(covey):
    matrix = hierarchy.linkage(PCA(2).fit_transform(standardised(from_r("usarrests_hclust")[0])), "ward")
    result = json.loads(covey("tree usarrests.csv --scale --components 2 --height 5 --json"))
    assert_allclose(heights(result), matrix[:, 2])
    assert by_first_row(result["labels"]) == by_first_row(hierarchy.fcluster(matrix, 5, "distance"))
    assert "Bisecting k-means" in covey("tree usarrests.csv --divisive --bisect")


def test_it_says_when_a_linkage_trails_or_inverts(covey):
    assert "Single linkage trails" in covey("tree usarrests.csv --linkage single")
    assert "5 inversions" in covey("tree usarrests.csv --scale --linkage centroid")
    assert "trails" not in (text := covey("tree usarrests.csv -k 2"))
    assert "'Assault' alone holds" in text


def test_files_and_text_show_names_as_typed(covey):
    pd.DataFrame({"name": MARKUP, "x": [1, 2, 4, 8, 16, 32, 70], "y": [3, 1, 4, 1, 5, 9, 2]}).to_csv(
        "t.csv", index=False
    )
    text = covey("tree t.csv -k 2 --steps --dendrogram d.svg --heatmap h.png --newick t.nwk")
    assert all(name in text and name in Path("t.nwk").read_text("utf-8") for name in MARKUP)
    assert "$5-$10" in Path("d.svg").read_text("utf-8")
    covey("tree t.csv --columns -k 2 --heatmap columns.png")
    assert Path("h.png").read_bytes()[:4] == Path("columns.png").read_bytes()[:4] == b"\x89PNG"


def test_the_steps_of_a_textbook_exercise(covey):
    Path("d.csv").write_text(TRIANGLE)
    text = covey("tree d.csv --metric precomputed --linkage complete --steps --heatmap h.png")
    assert [line for line in text.splitlines() if line.startswith("Step")] == [
        "Step 1: fuse A and B at 0.3",
        "Step 2: fuse C and D at 0.45",
        "Step 3: fuse {A, B} and {C, D} at 0.8",
    ]
    assert "{A, B} 0 0.5 0.8" in " ".join(text.split())
    assert "Step 1: split into {A, B, C} and D at 0.8" in covey("tree d.csv --metric precomputed --divisive --steps")


@pytest.mark.parametrize("name", ["single", "complete", "average", "weighted", "centroid", "median", "ward"])
def test_each_step_takes_the_least_of_the_matrix_before_it(covey, name):
    pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (7, 3)), columns=list("xyw")).to_csv("t.csv", index=False)
    parts = covey(f"tree t.csv --weights w --linkage {name} --steps").split("\n\n")
    for size, matrix, step in zip(range(7, 1, -1), parts[::2], parts[1::2], strict=False):
        values = np.array([line.split()[-size:] for line in matrix.splitlines()[2:]], float)
        assert squareform(values).min() == pytest.approx(float(step.split()[-1]), rel=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        "A,B,C,D\n0,.3,.4,.7\n.3,0,.5,.8\n.4,.5,0,.45\n.7,.8,.45,0",
        ",A,B,C\nB,0.3,,\nC,0.4,0.5,\nD,0.7,0.8,0.45",
        ",A,B,C,D\nA,-,0.3,0.4,0.7\nB,,-,0.5,0.8\nC,,,-,0.45\nD,,,,-",
        ",A,B,C,D\nA,0,0,0,0\nB,0.3,0,0,0\nC,0.4,0.5,0,0\nD,0.7,0.8,0.45,0",
        ",B,A,C,D\nA,0.3,0,0.4,0.7\nB,0,0.3,0.5,0.8\nC,0.5,0.4,0,0.45\nD,0.8,0.7,0.45,0",
        "D,C,note,B,A,town\n.7,.4,x,.3,0,A\n.8,.5,y,0,.3,B\n.45,0,x,.5,.4,C\n0,.45,y,.8,.7,D",
        "town,a,b,c,d\nA,0,,,\nB,0.3,0,,\nC,0.4,0.5,0,\nD,0.7,0.8,0.45,0",
    ],
)
def test_dissimilarities_as_people_type_them(covey, text):
    Path("d.csv").write_text(text)
    result = json.loads(covey("tree d.csv --metric precomputed --linkage complete -k 2 --json -o out.csv"))
    assert heights(result).tolist() == [0.3, 0.45, 0.8]
    assert pl.read_csv("out.csv").rows() == [("A", 0), ("B", 0), ("C", 1), ("D", 1)]


def test_steps_tell_of_ties_and_of_rows_without_weight(covey):
    Path("t.csv").write_text("obs,x,w\n1,0,1\n2,1,1\n3,2,1\n4,9,0\n")
    assert "identifiers: 'obs'" in covey("tree t.csv")
    text = covey("tree t.csv --column x --weights w --steps")
    assert "fuse 3 and 4 at 0, since one has no weight" in text
    assert "fuse 1 and 2 at 1, tied with 1 other pair" in text


def test_clusters_are_described_in_the_units_of_the_table(covey):
    text = " ".join(covey("tree penguins.csv --metric gower -k 3").split())
    assert "species: Gentoo 0 1 0" in text
    assert "body_mass_g 3,701 5,076 3,733" in text


def test_the_steps_of_kmeans_tell_of_an_empty_cluster(covey):
    Path("e.csv").write_text("x,s\n0,a\n10,a\n1,b\n2,b\n8,c\n9,c\n")
    text = covey("kmeans e.csv -k 3 --start s --steps")
    assert "Cluster 0 is empty, so it takes row 1" in text
    assert "No row moved.\n\nK-means" in text


def test_the_steps_of_kmeans(covey):
    Path("k.csv").write_text(SIX_POINTS)
    text = " ".join(covey("kmeans k.csv -k 2 --start group --steps").split())
    assert "Step 1: centres from the means of the clusters x1 x2 0 2 3 1 3.667 1.667" in text
    assert "2 rows moved: 2 and 4. Step 2" in text
    assert "Sum of squares 5.333333. No row moved. K-means" in text
    text = " ".join(covey("kmeans k.csv -k 2 --ignore group --start-row 2 --start-row 1 --steps").split())
    assert "Step 1: centres from the start x1 x2 0 1 3 1 1 4" in text
    for rule in "k-means++", "random", "random-partition":
        steps, result = covey(f"kmeans usarrests.csv -k 3 --scale --init {rule} --steps").split("K-means:")
        assert f"Sum of squares {result.split('Inertia ')[1].split(';')[0]}. No row moved." in steps


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tree usarrests.csv -k 2 --height 1", "--clusters and --height cannot"),
        ("tree usarrests.csv --divisive --linkage single", "--linkage and --divisive cannot"),
        ("tree usarrests.csv --metric gower --scale", "--metric gower and --scale cannot"),
        ("tree usarrests.csv --linkage centroid --metric manhattan", "plain Euclidean"),
        ("tree usarrests.csv -k 5 --columns", "5 clusters from only 4 columns"),
        ("tree usarrests.csv -o out.csv", "give --clusters or --height"),
        ("tree usarrests.csv --newick usarrests.csv", "the table being read"),
        ("tree usarrests.csv --metric precomputed", "4 columns of numbers and 50 rows"),
        ("tree penguins.csv", "--drop-missing"),
        ("tree penguins.csv --drop-missing --steps", "up to 60 rows"),
        ("tree flat.csv --metric correlation", "same in rows 2 and 3,"),
        ("tree square.csv --scale", "pass --metric precomputed"),
        ("kmeans k.csv -k 3 --start group", "2 clusters, not 3"),
        ("kmeans k.csv -k 2 --start-row 1", "2 different rows"),
        ("kmeans k.csv -k 2 --start-row 1 --start-row 9", "Row 9 is not"),
        ("kmeans k.csv -k 2 --steps --starts 5", "--steps and --starts cannot"),
    ],
)
def test_refusals(covey, line, message):
    Path("k.csv").write_text(SIX_POINTS)
    Path("flat.csv").write_text("a,b,c\n1,2,4\n.1,.1,.1\n.7,.7,.7\n")
    Path("square.csv").write_text("a,b,c\n0,1,5\n1,0,4\n5,4,0\n")
    assert message in covey(line, 2)


def test_kmeans_by_cosine_groups_directions_and_gives_means_in_the_tables_units(covey):
    Path("mix.csv").write_text("a,b\n1,0\n90,3\n8,1\n0,2\n1,70\n")
    result = json.loads(covey("kmeans mix.csv -k 2 --metric cosine --json"))
    assert result["labels"] == [0, 0, 0, 1, 1]
    assert_allclose(result["original_centers"], [[33, 4 / 3], [0.5, 36]])
    assert_allclose(np.linalg.norm(result["cluster_centers"], axis=1), 1)
    assert "Directions" in covey("kmeans mix.csv -k 2 --metric cosine")
