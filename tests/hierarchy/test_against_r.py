import numpy as np
import polars as pl
import pytest
from answers import by_first_row, from_r, outside_answer, standardised
from numpy.testing import assert_allclose, assert_array_equal

from covey import AgglomerativeClustering, DivisiveClustering, Tree, diana, dissimilarities, linkage

OUR_NAMES = {"ward.D2": "ward", "mcquitty": "weighted"}


def assert_same_trees(X, answer):
    assert answer["trees"]
    for metric, trees in answer["trees"].items():
        for name, expected in trees.items():
            method, condensed = OUR_NAMES.get(name, name), dissimilarities(X, metric)
            if method == "diana":
                matrices, model = [diana(X), diana(condensed)], DivisiveClustering().fit(X)
            else:
                matrices = [linkage(X, method, metric), linkage(condensed, method)]
                model = AgglomerativeClustering(linkage=method, metric=metric).fit(X)
            for tree in map(Tree, matrices):
                assert_allclose(tree.heights, expected["heights"], rtol=1e-10)
                assert_allclose(tree.cophenetic_correlation(X, metric), expected["cophenetic_correlation"], rtol=1e-10)
                assert bool(len(tree.inversions)) == expected["has_inversions"]
                if expected["unambiguous"]["merge"]:
                    assert_array_equal(tree.linkage_matrix[:, :2], np.sort(expected["merge"]))
                    assert tree.leaf_order.tolist() == expected["leaf_order"]
                for k, labels in expected["cuts"].items():
                    assert tree.cut(int(k)).tolist() == labels == by_first_row(model.recut(int(k)).labels_)


@pytest.mark.parametrize("name", ["usarrests_hclust", "usarrests_hclust_correlation", "usarrests_diana"])
def test_rows(name, route):
    frame, answer = from_r(name)
    assert_same_trees(standardised(frame), answer)


@pytest.mark.parametrize("name", ["usarrests_hclust_columns", "hitters_hclust_columns"])
def test_columns(name, route):
    frame, answer = from_r(name)
    assert_same_trees(standardised(frame).T, answer)


def test_the_divisive_coefficient():
    frame, answer = from_r("usarrests_diana")
    coefficients = [DivisiveClustering().fit(standardised(frame)).divisive_coefficient_]
    assert_allclose([*coefficients, Tree(diana(standardised(frame))).coefficient], answer["divisive_coefficient"])


@pytest.mark.parametrize("name", ["survey_gower", "survey_missing_gower"])
def test_gower(name):
    frame, answer = outside_answer(name)
    cells = frame.astype(object).where(frame.notna(), None)
    for X in frame, frame.convert_dtypes(), pl.DataFrame(cells.to_dict("list"), strict=False), cells.to_numpy():
        assert_allclose(dissimilarities(X, "gower"), answer["distances_condensed"], atol=1e-14)
    assert_same_trees(frame, answer)
