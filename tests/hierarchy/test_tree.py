import itertools
import pickle
import re

import numpy as np
import pytest
from answers import MARKUP, by_first_row, col
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from covey import InputError, Tree, linkage
from covey.hierarchy.linkages import LINKAGES


@given(st.integers(0, 10**6), st.integers(4, 80), st.sampled_from(list(LINKAGES)))
def test_as_scipy(seed, n_rows, method):
    X = np.random.default_rng(seed).normal(size=(n_rows, 3))
    matrix = hierarchy.linkage(X, method)
    tree = Tree(matrix)
    assert_array_equal(tree.leaf_order, hierarchy.leaves_list(matrix))
    correlation, distances = hierarchy.cophenet(matrix, pdist(X))
    assert_array_equal(tree.cophenetic_distances(), distances)
    for given_X in (X,), (pdist(X),), (squareform(pdist(X)), "precomputed"):
        assert_allclose(tree.cophenetic_correlation(*given_X), correlation)
    assert bool(len(tree.inversions)) != hierarchy.is_monotonic(matrix)
    for height in matrix[:, 2]:
        assert tree.cut(height=height).tolist() == by_first_row(hierarchy.fcluster(matrix, height, "distance"))


@pytest.mark.parametrize("method", LINKAGES)
def test_cuts_by_count_are_exact_and_nested_despite_ties(method):
    for X in col(range(6)), np.random.default_rng(0).integers(2, size=(40, 4)):
        tree = Tree(linkage(X, method))
        cuts = [tree.cut(k) for k in range(1, len(X) + 1)]
        for k, (coarse, fine) in enumerate(itertools.pairwise(cuts), 2):
            assert len(set(fine)) == len(set(zip(coarse, fine, strict=True))) == k


def test_an_inversion():
    tree = Tree(linkage([[0, 0], [2, 0], [1, 1.8], [20, 0]], "centroid"))
    assert_allclose(tree.heights, [2, 1.8, 19.009], atol=5e-4)
    assert tree.cut(3).tolist() == [0, 0, 1, 2]
    assert tree.inversions.tolist() == [1]
    assert tree.cut(height=1.9).tolist() == [0, 1, 2, 3]


def test_the_edges_of_a_cut():
    tree = Tree(linkage(col([0, 1, 3, 7]), "single"))
    assert tree.cut(n_clusters=4).tolist() == tree.cut(height=0).tolist() == [0, 1, 2, 3]
    assert tree.cut(height=2).tolist() == [0, 0, 0, 1]
    assert tree.cut(height=np.nextafter(2, 0)).tolist() == [0, 0, 1, 2]
    assert tree.cut(1).tolist() == tree.cut(height=np.inf).tolist() == [0, 0, 0, 0]


def test_with_weights_the_heaviest_cluster_comes_first():
    matrix = linkage(col([0, 10, 11, 30]), "single")
    assert Tree(matrix, weights=1).cut(3).tolist() == [1, 0, 0, 2]
    assert Tree(matrix, weights=[1, 1, 1, 5]).cut(3).tolist() == [2, 1, 1, 0]


def test_a_deep_tree():
    tree = pickle.loads(pickle.dumps(Tree(linkage(col(np.arange(1500) ** 2), "single"))))
    assert tree.leaf_order.tolist() == [*range(1499, 1, -1), 0, 1]
    assert [int(name) for name in re.findall(r"[(,](\d+):", tree.newick())] == tree.leaf_order.tolist()
    assert tree.cophenetic_distances()[-1] == 1499**2 - 1498**2


def test_newick():
    tree = Tree(linkage(col([0, 1, 4]), "single"), names=["a", "it's", "b c"])
    assert tree.newick() == "('b c':3.0,(a:1.0,'it''s':1.0):2.0);"
    text = Tree(linkage(col(range(7)), "single")).newick(MARKUP)
    assert all(f"'{name}':" in text for name in MARKUP)


def test_the_correlation_holds_at_any_scale():
    X = np.random.default_rng(0).normal(size=(9, 2))
    found = [
        Tree(linkage(Y, "average", "sqeuclidean")).cophenetic_correlation(Y, "sqeuclidean")
        for Y in (X, X * 1e100, X / 1e100)
    ]
    assert_allclose(found, found[0])


def test_a_correlation_with_equal_heights_is_nan():
    X = col(range(6)) * 0.125
    assert np.isnan(Tree(linkage(X, "single")).cophenetic_correlation(X))


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 1, 1]], "rows of 4"),
        (np.empty((0, 4)), "rows of 4"),
        ([["a", 1, 1, 2]], "only numbers"),
        ([[0, 3, 1, 2], [1, 2, 1, 3]], "Row 0 .*does not exist"),
        ([[0, -1, 1, 2]], "does not exist"),
        ([[0.5, 1, 1, 2]], "does not exist"),
        ([[np.nan, 1, 1, 2]], "does not exist"),
        ([[0, 1, 1, 2], [1, 3, 1, 3]], "cluster 1 more than once"),
        ([[0, 1, np.nan, 2]], "height"),
        ([[0, 1, 1, 2], [2, 3, 1, 4]], "Row 1 .*number of leaves"),
    ],
)
def test_a_broken_matrix_is_refused(matrix, message):
    with pytest.raises(InputError, match=message):
        Tree(matrix)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda tree: tree.cut(), "either"),
        (lambda tree: tree.cut(2, height=1), "not both"),
        (lambda tree: tree.cut(4), "4 clusters from only 3 rows"),
        (lambda tree: tree.cut(1.5), "whole number"),
        (lambda tree: tree.cut(height=np.nan), "0 or more"),
        (lambda tree: tree.newick("ab"), "3 leaves, but 2 names"),
        (lambda tree: tree.cophenetic_correlation(np.eye(4)), "4 rows, but the tree has 3"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(InputError, match=message):
        ask(Tree(linkage(col([0, 1, 4]), "single")))
