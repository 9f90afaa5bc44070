import numpy as np
import pytest
from matplotlib.colors import to_hex
from sklearn.feature_extraction.text import CountVectorizer

from covey import KMeans
from covey.errors import InputError
from covey.plots import cluster_colour, cluster_profiles


def row_labels(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


@pytest.mark.parametrize(("origin", "rounding"), [(10, 1e-9), (1e9, 1e-6)])
def test_cells_are_cluster_means_less_the_overall_mean(ax, arrests, shown, origin, rounding):
    X = arrests + origin
    kmeans = KMeans(3, tol=0, random_state=0).fit(X)
    assert cluster_profiles(kmeans, group_title="Segment", ax=ax) is ax
    mesh = ax.collections[0]
    expected = (X.groupby(kmeans.labels_).mean() - X.mean())[row_labels(ax)].T
    np.testing.assert_allclose(mesh.get_array(), expected.to_numpy().ravel(), atol=rounding)
    assert mesh.norm(0) == 0.5
    values = [f"{value:+.1f}".replace("-", "−") if round(value, 1) else "0" for value in expected.to_numpy().flat]
    assert " ".join(values) in " ".join(shown())
    assert "Segment" in shown()
    headings = [to_hex(label.get_bbox_patch().get_facecolor()) for label in ax.get_xticklabels()]
    assert headings == [cluster_colour(number) for number in range(3)]


def test_a_wide_table_shows_the_columns_that_differ_most(ax, svg):
    X = np.random.default_rng(0).normal(size=(60, 200))
    X[:30, [150, 7]] += [30, 20]
    cluster_profiles(KMeans(2, random_state=0).fit(X), ax=ax)
    assert row_labels(ax)[:2] == ["x150", "x7"]
    page = svg()
    assert "The 20 of 200 columns that differ most." in page
    assert "<image" not in page


def test_the_words_of_sparse_text_can_be_named(ax):
    counts = (words := CountVectorizer()).fit_transform(["the cat cat cat", "the dog dog"] * 2)
    kmeans = KMeans(2).fit(counts)
    assert row_labels(cluster_profiles(kmeans, names=words.get_feature_names_out(), ax=ax)) == ["cat", "dog", "the"]
    with pytest.raises(InputError, match="in the order of the columns"):
        cluster_profiles(kmeans, names=words.vocabulary_, ax=ax)


@pytest.mark.parametrize("k", [1, 20, 45])
def test_few_or_many_clusters(ax, arrests, k):
    cluster_profiles(KMeans(k, n_init=1, random_state=0).fit(arrests), ax=ax).figure.canvas.draw()
    assert ax.collections[0].get_array().shape == (4 * k,)


def test_the_model_must_be_fitted(ax):
    with pytest.raises(InputError, match="needs a fitted KMeans"):
        cluster_profiles(KMeans(), ax=ax)
