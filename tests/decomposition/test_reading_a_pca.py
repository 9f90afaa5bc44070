import numpy as np
import pandas as pd
import pytest
import scipy.spatial
from answers import assert_same_cloud, assert_same_map, from_r
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from covey import PCA, InputError

NOISE = np.random.default_rng(0).normal(size=(400, 12))


def with_factors(count, n_rows=400):
    return NOISE[:n_rows] + np.repeat(np.random.default_rng(1).normal(size=(n_rows, count)), 12 // count, axis=1)


def test_contributions_and_cos2_agree_with_factominer():
    frame, answer = from_r("iris_pca")
    for count in 4, 2:
        model = PCA(count, scale=True, whiten=True).fit(frame)
        rows, columns = (
            {key: np.array(cloud[key])[:, :count] for key in ("coord", "contrib", "cos2")}
            for cloud in (answer["rows"], answer["variables"])
        )
        assert_same_map(model.row_contributions(frame), rows["contrib"])
        assert_same_map(model.row_cos2(frame), rows["cos2"])
        assert_same_cloud(model.column_correlations_, model.column_contributions_, model.column_cos2_, columns)


def test_correlations_are_those_of_columns_and_scores_without_scaling_too():
    frame, _ = from_r("usarrests_prcomp_unscaled")
    model = PCA(3).fit(frame)
    assert_allclose(model.column_correlations_, np.corrcoef(frame.T, model.transform(frame).T)[:4, 4:], atol=1e-12)


def test_weights_and_supplementary_rows_and_columns_agree_with_factominer():
    frame, answer = from_r("iris_supplementary")
    active, weights = frame.iloc[:140, :3], 1 + np.arange(140) % 3
    model, stretch = PCA(scale=True).fit(active, sample_weight=weights), np.sqrt(weights.sum() / (weights.sum() - 1))
    extra = model.supplementary(active, frame.iloc[:140, 3:], weights)
    assert_same_map(model.row_contributions(active, weights)[:10], answer["rows"]["contrib"])
    assert_same_map(model.transform(frame.iloc[140:, :3]) * stretch, answer["new_rows"]["coord"])
    assert_same_map(model.row_cos2(frame.iloc[140:, :3]), answer["new_rows"]["cos2"])
    assert_same_map(extra["correlations"], answer["numbers"])
    assert_same_map(extra["categories"].values * stretch, answer["categories"])
    assert extra["categories"].rows[0] == "Species=setosa"
    assert_array_equal(
        model.supplementary(active, frame["Species"][:140].tolist(), weights)["categories"], extra["categories"]
    )
    with pytest.raises(InputError, match="150 rows, but X has 140"):
        model.supplementary(active, frame["Species"])
    with pytest.raises(InputError, match="in another order"):
        model.supplementary(active, frame["Species"][139::-1])


@pytest.mark.parametrize("n_rows", [400, 9])
def test_distances_and_reconstruction(n_rows):
    X = with_factors(3, n_rows) * np.arange(1, 13)
    model = PCA(3, scale=True).fit(X)
    scores = model.transform(X)
    residuals = np.linalg.norm((X - model.inverse_transform(scores)) / X.std(axis=0, ddof=1), axis=1)
    mahalanobis = scipy.spatial.distance.cdist(scores, [[0, 0, 0]], "mahalanobis", VI=np.linalg.inv(np.cov(scores.T)))
    assert_allclose(model.residual_distances(X), residuals)
    assert_allclose(model.score_distances(X), mahalanobis[:, 0])
    assert model.reconstruction_error_ == pytest.approx(residuals @ residuals)
    assert model.compression_ratio_ == X.size / (scores.size + model.components_.size + 24)


@pytest.mark.parametrize(("normalize", "key"), [(True, "kaiser_converged"), (False, "raw_converged")])
def test_varimax_agrees_with_r(normalize, key):
    frame, answer = from_r("iris_varimax")
    rotated = PCA(scale=True).fit(frame).varimax(2, normalize=normalize)
    assert_same_map(rotated.loadings, answer[key]["loadings"], 1e-10)
    assert_allclose(rotated.variances, answer[key]["sum_of_squares"], rtol=1e-10)
    assert_allclose(np.corrcoef(frame.T, rotated.transform(frame).T)[:4, 4:], rotated.loadings, atol=1e-12)
    assert_allclose(np.cov(rotated.transform(frame).T), np.eye(2), atol=1e-12)
    assert list(rotated.summary()["loadings"].rows) == answer["columns"]


def test_varimax_finds_the_groups_of_columns_and_leaves_a_saddle():
    loadings = PCA(4, scale=True).fit(np.column_stack([with_factors(4), np.ones(400)])).varimax().loadings
    assert ((loadings > 0.7).sum(axis=0) == 3).all()
    assert ((np.abs(loadings) < 0.2).sum(axis=0) == 10).all()
    pair = PCA(scale=True).fit(with_factors(1)[:, :2]).varimax().loadings
    assert 0 < pair.min() < 0.3 < 0.95 < pair.max()


@pytest.mark.parametrize("count", [1, 2, 4])
def test_parallel_analysis_finds_the_factors(count):
    X = with_factors(count)
    assert PCA(scale=True).fit(X).parallel_analysis().n_components == count
    assert_allclose(PCA("parallel", scale=True).fit(X).components_, PCA(count, scale=True).fit(X).components_)
    assert PCA(1, scale=True).fit(X).parallel_analysis().n_components == count


@pytest.mark.parametrize("shape", [(40, 6), (6, 40)])
@pytest.mark.parametrize("scale", [False, True])
def test_the_thresholds_are_those_of_simulated_tables(shape, scale):
    generator = np.random.default_rng(0)
    model = PCA(scale=scale).fit(X := generator.normal(size=shape) * generator.uniform(1, 3, shape[1]))
    tables = generator.normal(size=(3000, *shape))
    tables = (tables - tables.mean(axis=1, keepdims=True)) / tables.std(axis=1, ddof=1, keepdims=True)
    variances = np.linalg.svd(tables * (1 if scale else X.std(axis=0, ddof=1)), compute_uv=False) ** 2 / (shape[0] - 1)
    thresholds = model.parallel_analysis(quantile=0.9, n_draws=3000).thresholds
    assert_allclose(thresholds, np.quantile(variances, 0.9, axis=0)[: len(thresholds)], rtol=0.02, atol=1e-12)
    assert_array_equal(thresholds, model.set_params(n_jobs=1).parallel_analysis(quantile=0.9, n_draws=3000).thresholds)


def test_unrelated_columns_are_said_to_be_so():
    summary = str(PCA(scale=True).fit(NOISE).summary(NOISE))
    assert "no component has more variance" in summary
    assert "hardly correlated" in summary
    assert not PCA(scale=True).fit(with_factors(3)).summary(with_factors(3)).notes


def test_curves_and_codes_are_noted():
    angles = np.linspace(0, 3, 400)
    X = np.column_stack([3 * np.cos(angles), 3 * np.sin(angles), NOISE[:, 0] > 0]) + NOISE[:, 1:4] * [0.1, 0.1, 0]
    notes = " ".join(PCA().fit(X).summary(X).notes)
    assert "autoencoder" in notes
    assert "Only two values in 'x2'" in notes


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("wanted", [None, 1])
def test_collinear_columns_are_named(dtype, wanted):
    frame = pd.DataFrame(NOISE[:, :6] * [1, 30, 1, 1e-6, 1, 1], columns=list("abcdef"))
    frame = frame.assign(total=frame.a + frame.b - 2 * frame.c, copy=frame.d * 1e9 + 5, near=frame.e + NOISE[:, 9] / 50)
    model = PCA(wanted, scale=True).fit(frame.assign(flat=1).astype(dtype))
    assert model.collinear_columns_ == [["a", "b", "c", "total"], ["d", "copy"]]
    assert "'a', 'b', 'c' and 'total'; 'd' and 'copy'" in str(model.summary())


@pytest.mark.parametrize("scale", [False, True])
def test_a_covariance_matrix_gives_what_its_rows_do(scale):
    frame, _ = from_r("usarrests_prcomp_scaled")
    expected = PCA(3, scale=scale).fit(frame)
    model = PCA.from_covariance(frame.cov(), 3, scale=scale, mean=frame.mean()[::-1], n_samples=50)
    assert_allclose(model.transform(frame), expected.transform(frame), atol=1e-10)
    assert_allclose(model.singular_values_, expected.singular_values_)
    assert str(model.summary()) == str(expected.summary())


@pytest.mark.parametrize("measure", [np.cov, np.corrcoef])
def test_a_matrix_read_as_data_names_the_way_to_give_it(measure):
    matrix = measure(NOISE.T * np.arange(1, 13)[:, None])
    with pytest.warns(UserWarning, match="use PCA.from_covariance"):
        model = PCA(3).fit(matrix)
    assert_allclose(model.explained_variance_, PCA(3).fit(matrix[::-1]).explained_variance_)


def test_no_component_stands_out_among_equals():
    model = PCA("parallel").fit(np.eye(12))
    assert (model.n_components_, model.parallel_analysis().n_components) == (1, 0)
    assert "no component has more variance" in str(model.summary())


def test_varimax_says_when_it_stops_early(monkeypatch):
    monkeypatch.setattr("covey.decomposition.rotation._MOST_SWEEPS", 1)
    with pytest.warns(ConvergenceWarning, match="has not settled"):
        rotation = PCA(4).fit(NOISE).varimax().rotation
    assert_allclose(rotation @ rotation.T, np.eye(4), atol=1e-14)


def test_supplementary_levels_stay_apart_and_as_typed():
    extra = pd.DataFrame({"a": ["b=c", "NA", None, "01234"] * 100, "a=b": ["c", "<none>"] * 200}, dtype=object)
    table = (model := PCA(2).fit(NOISE)).supplementary(NOISE, extra)["categories"]
    assert list(table.rows) == ["a=01234", "a=NA", "a=b=c", "a=(missing)", "a=b=<none>", "a=b=c (2)"]
    assert_allclose(table.values[3], model.transform(NOISE[2::4]).mean(axis=0))


def test_a_bare_matrix_says_what_it_lacks():
    model = PCA.from_covariance([[5, np.nan], [2, 2]])
    assert_allclose(model.explained_variance_, [6, 1])
    assert_allclose(model.components_ * 5**0.5, [[2, 1], [-1, 2]])
    assert "PCA of the matrix of 2 columns" in str(model.summary())
    with pytest.raises(InputError, match="mean="):
        model.transform([[1, 2]])
    with pytest.raises(InputError, match="n_samples"):
        model.parallel_analysis()
    assert_allclose(PCA.from_covariance([[5, 2], [2, 2]], mean=0).transform([[2, 1]]), [[5**0.5, 0]], atol=1e-14)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (np.ones((2, 3)), "square"),
        ([[1, 0.5], [0.4, 1]], "0.5 and 0.4 for 0 with 1"),
        ([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]], "negative eigenvalue -0.8"),
        ([[1, 0], [0, -1]], "negative variance"),
        ([[1, np.nan], [np.nan, 1]], "missing or infinite value for 0 with 1"),
    ],
)
def test_a_bad_matrix(matrix, cause):
    with pytest.raises(InputError, match=cause):
        PCA.from_covariance(matrix)
