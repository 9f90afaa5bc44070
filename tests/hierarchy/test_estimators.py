import naive
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.cluster
from answers import USARRESTS, by_first_row, col
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from covey import PCA, AgglomerativeClustering, DivisiveClustering, InputError, dissimilarities, linkage
from covey.hierarchy.linkages import LINKAGES

X, NEW = np.split(np.random.default_rng(0).normal(size=(160, 3)), [40])


@estimator_checks.parametrize_with_checks(
    [
        *(AgglomerativeClustering(3, linkage=name) for name in LINKAGES),
        AgglomerativeClustering(),
        DivisiveClustering(),
        DivisiveClustering(method="kmeans"),
    ]
)
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.parametrize("model", [AgglomerativeClustering(), DivisiveClustering()], ids=repr)
def test_scikit_learns_check_of_names(model):
    estimator_checks.check_dataframe_column_names_consistency(type(model).__name__, model)


@pytest.mark.parametrize("name", ["ward", "single", "complete", "average"])
def test_as_scikit_learn_also_at_a_threshold(name):
    theirs = sklearn.cluster.AgglomerativeClustering(4, linkage=name, compute_distances=True).fit(X)
    ours = AgglomerativeClustering(4, linkage=name).fit(X)
    assert by_first_row(ours.labels_) == by_first_row(theirs.labels_)
    assert_array_equal(ours.children_, np.sort(theirs.children_))
    assert_allclose(ours.distances_, theirs.distances_)
    line, options = col([0, 1, 3, 7]), {"n_clusters": None, "distance_threshold": 1, "linkage": name}
    models = AgglomerativeClustering(**options), sklearn.cluster.AgglomerativeClustering(**options)
    assert [model.fit(line).n_clusters_ for model in models] == [4, 4]


def test_another_cut_needs_no_other_fit():
    model = AgglomerativeClustering(2).fit(X)
    other, fresh = model.recut(5), AgglomerativeClustering(5).fit(X)
    assert other.tree_ is model.tree_
    assert (model.n_clusters_, model.labels_.max(), other.get_params()) == (2, 1, fresh.get_params())
    assert_array_equal(other.labels_, model.tree_.cut(5))
    assert_array_equal(other.predict(NEW), fresh.predict(NEW))
    assert (np.diff(np.bincount(other.labels_)) <= 0).all()
    assert_array_equal(model.recut(distance_threshold=model.distances_[-4]).labels_, fresh.labels_)


@pytest.mark.parametrize("name", LINKAGES)
def test_a_new_row_goes_where_the_linkage_would_put_it(name):
    weights, both = np.random.default_rng(1).integers(1, 6, len(X)) / 2, np.vstack([X, NEW])
    D, rows = squareform(pdist(both)), X.copy()
    model = AgglomerativeClustering(6, linkage=name).fit(rows, sample_weight=weights)
    rows[:] = 0
    clusters = naive.clusters_after(model.tree_.linkage_matrix, len(X) - 6)
    in_order = [clusters[node] for node in model.tree_.cut_nodes(6)]
    expected = [
        np.argmin(
            [
                naive.between_clusters(name, {row: 1}, each, both, D, np.r_[weights, np.ones(len(NEW))])
                for each in in_order
            ]
        )
        for row in range(len(X), len(both))
    ]
    assert model.predict(NEW).tolist() == expected
    assert model.predict(NEW[7:8]) == expected[7]
    assert model.fit(X + 1e9, sample_weight=weights).predict(NEW + 1e9).tolist() == expected
    given = model.set_params(metric="precomputed").fit(pdist(X), sample_weight=weights)
    assert given.predict(cdist(NEW, X)).tolist() == expected


@pytest.mark.parametrize("name", LINKAGES)
def test_rows_without_weight_change_nothing_and_get_a_label(name):
    weights = np.r_[np.ones(len(X)), np.zeros(len(NEW))]
    expected = AgglomerativeClustering(5, linkage=name).fit(X)
    model = AgglomerativeClustering(5, linkage=name).fit(np.vstack([X, NEW]), sample_weight=weights)
    assert_array_equal(model.labels_, expected.labels_[np.r_[: len(X), cdist(NEW, X).argmin(axis=1)]])
    assert_array_equal(model.predict(NEW), expected.predict(NEW))
    with pytest.warns(UserWarning, match="40 distinct rows"):
        assert model.recut(distance_threshold=0).predict(X).tolist() == list(range(len(X)))


@pytest.mark.parametrize("method", ["diana", "kmeans"])
def test_a_new_row_goes_down_the_splits(method):
    model = DivisiveClustering(6, method=method).fit(X)
    layout, tops = model.tree_.layout, model.tree_.cut_nodes(6).tolist()

    def gap(row, node):
        members = X[model.tree_.leaf_order[layout.starts[node] :][: layout.counts[node]]]
        return cdist([row], members).mean() if method == "diana" else np.linalg.norm(row - members.mean(axis=0))

    for row, label in zip(NEW, model.predict(NEW), strict=True):
        node = 2 * len(X) - 2
        while node not in tops:
            node = min(layout.children[node - len(X)], key=lambda child: gap(row, child))
        assert tops[label] == node
    assert not model.recut(1).predict(NEW).any()


def test_gower_keeps_its_ranges_and_levels_for_new_rows():
    frame = pd.DataFrame({"x": [0, 1, 9, 10], "level": ["a", "a", "b", "b"]})
    model = AgglomerativeClustering(linkage="average", metric="gower").fit(frame)
    new = pl.DataFrame({"x": [6.0, None, 2.0, 1e6], "level": ["a", "b", None, "b"]})
    assert model.predict(new).tolist() == [model.predict(row)[0] for row in new.iter_slices(1)] == [0, 1, 0, 1]
    with pytest.warns(UserWarning, match="'level' has 2 values that the fit did not see"):
        assert model.predict(pd.DataFrame({"x": [2, 8], "level": ["c", "d"]})).tolist() == [0, 1]
    with pytest.raises(InputError, match=r"row 1 .*missing"):
        model.predict(pl.DataFrame({"x": [1, None], "level": ["a", None]}))
    with pytest.raises(InputError, match="'x' held numbers"):
        model.predict(pl.DataFrame({"x": ["a"], "level": ["a"]}))


def test_gower_beyond_the_range_and_with_levels_that_turned_into_floats():
    model = AgglomerativeClustering(linkage="average", metric="gower")
    assert model.fit(col([1, 2, 3, 9, 10])).predict(col([-50, 11, 100])).tolist() == [0, 1, 1]
    model.fit(pd.DataFrame({"c": pd.Categorical([1, 1, 1, 2, 2]), "x": [0, 0.1, 1, 0.9, 0.8]}))
    assert model.predict(pd.DataFrame({"c": [2, None], "x": [0.1, 0.1]})).tolist() == [1, 0]


@pytest.mark.parametrize("metric", ["gower", "correlation"])
def test_the_figures_of_a_tree_follow_its_metric_and_weights(metric):
    model, rows = AgglomerativeClustering(linkage="average", metric=metric), np.vstack([X, [0, 1e3, 5]])
    expected = cophenet(model.fit(X).tree_, dissimilarities(X, metric))[0]
    assert_allclose(model.tree_.cophenetic_correlation(X), expected)
    assert_allclose(model.fit(rows, sample_weight=[3] * len(X) + [0]).tree_.cophenetic_correlation(rows), expected)


def test_on_scores_and_on_columns_with_their_names():
    states = pd.read_csv(USARRESTS, index_col=0)
    pipeline = make_pipeline(PCA(2, scale=True), AgglomerativeClustering(4)).fit(states)
    assert_allclose(pipeline[-1].tree_, linkage(pipeline[0].transform(states), "ward"))
    assert len(set(pipeline.predict(states))) == 4
    columns = AgglomerativeClustering(linkage="average", metric="correlation").fit(states.T)
    assert "(Murder:" in columns.tree_.newick()


def test_too_few_distinct_rows_are_told_of():
    with pytest.warns(UserWarning, match="only 2 distinct rows"):
        model = AgglomerativeClustering(3).fit(col([0.1] * 5 + [0.7] * 5))
    assert len(set(model.labels_)) == 3


@pytest.mark.parametrize(
    ("rows", "name", "k", "note"),
    [
        (col(np.arange(30) ** 2), "single", 4, "Single linkage trails: the last 3 fusions only add one row"),
        (col(np.arange(300) ** 2), "single", 1, "trails: the last 10 fusions only add a few rows"),
        (col([0, 1, 3, 7, 100]), "average", 2, "sets outliers apart, not groups: the last fusion only adds one row"),
        ([[0, 0], [2, 0], [1, 1.8], [20, 0]], "centroid", 3, "has 1 inversion"),
        (col([0, 1, 5, 6, 10, 11]), "single", 2, "between fusions of the same height, 4"),
        (np.vstack([X, X + 50]), "single", 2, None),
    ],
)
def test_notes(rows, name, k, note):
    summary = AgglomerativeClustering(k, linkage=name).fit(rows).summary()
    assert [note in text for text in summary.notes] == ([True] if note else [])
    assert summary["clusters"].values[:, 0].sum() == len(rows)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (AgglomerativeClustering(distance_threshold=1), "set the other to None"),
        (AgglomerativeClustering(None, distance_threshold=-1), "0 or more"),
        (AgglomerativeClustering(41), "41 clusters from only 40 rows"),
        (AgglomerativeClustering(metric="cosine"), "Ward linkage"),
        (AgglomerativeClustering(n_jobs=0), "n_jobs"),
        (DivisiveClustering(method="other"), "one of 'diana', 'kmeans'"),
        (DivisiveClustering(method="kmeans", metric="gower"), "needs centres"),
    ],
)
def test_refusals(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(X)
    assert not hasattr(model, "n_features_in_")


def test_bad_dissimilarities_for_new_rows():
    model = AgglomerativeClustering(metric="precomputed").fit(pdist(X))
    with pytest.raises(ValueError, match="expecting 40 features"):
        model.predict(X)
    with pytest.raises(InputError, match=r"NaN, infinite .* in row 1 "):
        model.predict(np.vstack([np.ones(40), np.r_[np.nan, np.ones(39)]]))
