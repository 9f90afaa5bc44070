"""Answers from memory, files and a cluster, against naive ones and against one another."""

import os
import pickle
import signal

import dask.array as da
import numpy as np
import polars as pl
import pytest
from answers import PENGUINS
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import cluster, decomposition
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import covey
from covey import FAMD, MCA, PCA, PCR, AgglomerativeClustering, InputError, KMeans, OnlineKMeans
from covey.blocks import StreamedBlocks
from covey.blocks.cluster import DaskRunner
from covey.decomposition import solvers
from covey.neural import shuffled

pytestmark = pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")

RANDOM = np.random.default_rng(0)
GROUPS = np.sort(RANDOM.choice(4, 1500, p=[0.4, 0.3, 0.2, 0.1]))  # sorted, so that no block is typical
X = RANDOM.normal(size=(4, 5))[GROUPS] * 8 + RANDOM.normal(size=(1500, 5))
Y = X @ np.arange(5) + RANDOM.normal(size=1500)
WEIGHTS = RANDOM.integers(0, 4, 1500) * (np.arange(1500) > 300)  # some blocks have no weight at all
BIRDS = covey.read_table(PENGUINS).sort("species", "sex")


def assert_alike(found, expected, *names):
    for name in names:
        assert_allclose(getattr(found, name), getattr(expected, name), 1e-9, 1e-11, err_msg=name)


def test_pca_is_scikit_learns(source):
    rows, theirs = source(X + 1e6), decomposition.PCA(3, svd_solver="full").fit(X)
    pca = PCA(3).fit(rows)
    assert_allclose(pca.explained_variance_, theirs.explained_variance_, 1e-9)
    assert_allclose(pca.transform(rows), theirs.transform(X), atol=1e-8)
    assert_allclose(pca.inverse_transform(pca.transform(rows)), theirs.inverse_transform(theirs.transform(X)) + 1e6)


def test_pca_with_weights_and_faint_components(source):
    faint = X * [1, 1, 1e-3, 1e-6, 1e-6] @ np.linalg.qr(X[:5])[0]
    pca, expected = (PCA().fit(rows, sample_weight=WEIGHTS) for rows in (source(faint), faint))
    assert_allclose(pca.explained_variance_, expected.explained_variance_, 1e-7)
    assert pca.n_samples_ == np.count_nonzero(WEIGHTS)
    assert str(pca.summary(source(faint))).count("\n") == str(expected.summary(faint)).count("\n")


@pytest.mark.parametrize("by_lanczos", [False, True])
@pytest.mark.parametrize("shape", [(30, 200), (240, 200)])
def test_pca_by_its_other_routes(source, shape, by_lanczos, monkeypatch):
    table = np.random.default_rng(1).normal(size=shape) * 0.7 ** np.arange(shape[1]) + 5
    expected = np.linalg.svd(table - table.mean(axis=0), compute_uv=False)[:2] ** 2 / (shape[0] - 1)
    monkeypatch.setattr(solvers, "is_by_lanczos", lambda *_: by_lanczos)
    assert_allclose(PCA(2).fit(source(table)).explained_variance_, expected, 1e-8)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_pcr(source, weights):
    rows = source(X)
    pcr, expected = (PCR(cv=4).fit(table, Y, sample_weight=weights) for table in (rows, X))
    assert_alike(pcr, expected, "coef_", "intercept_", "cv_rmse_", "r2_")
    assert_allclose(pcr.predict(rows), expected.predict(X))


def test_columns_of_the_table_as_target_and_weights(frame_source):
    rows = frame_source(pl.DataFrame(X).with_columns(y=Y, w=WEIGHTS))
    if isinstance(rows, pl.DataFrame):
        pcr = PCR(cv=3).fit(rows.drop("y", "w"), rows["y"], rows["w"])
    else:
        pcr = PCR(cv=3).fit(rows, "y", "w")
    assert_alike(pcr, PCR(cv=3).fit(X, Y, WEIGHTS), "coef_", "cv_rmse_")
    assert len(pcr.feature_names_in_) == 5


@pytest.mark.parametrize("by_lanczos", [False, True])
@pytest.mark.parametrize("method", [MCA, FAMD])
def test_mixed_tables_whose_blocks_lack_levels(frame_source, method, by_lanczos, monkeypatch):
    table, weights = BIRDS.with_columns(nest=pl.format("nest {}", pl.int_range(344) // 2)), np.arange(344) % 3
    table = table if method is FAMD else table.select(pl.col(pl.String))
    expected = method(2).fit(table, sample_weight=weights)
    monkeypatch.setattr(solvers, "is_by_lanczos", lambda *_: by_lanczos)
    model = method(2)
    scores = model.fit_transform(frame_source(table), sample_weight=weights)
    assert (model.categories_, model.summary().notes) == (expected.categories_, expected.summary().notes)
    assert_allclose(scores, expected.transform(table), atol=1e-7)
    assert_allclose(model.category_cos2_, expected.category_cos2_, atol=1e-7)


def test_lloyd_from_given_centres_is_scikit_learns(source):
    model, theirs = (kind(6, init=X[::250], n_init=1, tol=0) for kind in (KMeans, cluster.KMeans))
    model.fit(rows := source(X))
    assert_alike(model, theirs.fit(X), "cluster_centers_", "inertia_", "n_iter_", "labels_")
    assert_allclose(model.transform(rows), cdist(X, theirs.cluster_centers_))
    assert model.score(rows) == pytest.approx(-theirs.inertia_)


@pytest.mark.parametrize("init", [np.vstack([X[:2], [[1e3] * 5] * 2]), np.arange(1500) % 4], ids=["empty", "labels"])
def test_lloyd_from_awkward_starts(source, init):
    model, expected = (KMeans(4, init=init).fit(rows, sample_weight=WEIGHTS) for rows in (source(X), X))
    assert_alike(model, expected, "cluster_centers_", "within_ss_", "cluster_sizes_", "total_ss_", "labels_")


def test_a_short_table_gets_the_same_seeds(source):
    assert_alike(KMeans(7, n_init=3).fit(source(X)), KMeans(7, n_init=3).fit(X), "labels_", "start_inertias_")


@pytest.mark.parametrize("model", [KMeans(5), OnlineKMeans(5, batch_size=50)], ids=repr)
def test_seeding_finds_one_far_row(source, small_samples, model):
    table = np.vstack([X[:700], [[500] * 5], X[700:]])
    labels = np.asarray(model.fit(source(table)).labels_)
    assert_array_equal(labels, np.insert(GROUPS, 700, 4))


def test_too_few_distinct_rows(source, small_samples):
    with pytest.raises(InputError, match="3 clusters from only 2 distinct rows"):
        KMeans(3).fit(source(np.repeat([[0.1, 1], [0.7, 2]], [999, 1], axis=0)))


def test_a_tree_of_micro_clusters(source, small_samples, tmp_path):
    model = AgglomerativeClustering(4, n_micro_clusters=30).fit(rows := source(X))
    assert_array_equal(model.labels_, GROUPS)
    assert_array_equal(model.recut(2).predict(rows), model.recut(2).labels_)
    assert_allclose(model.distances_[-3:], covey.linkage(X, "ward")[-3:, 2], 0.01)
    assert model.tree_.weights.sum() == len(X)
    assert all("approximate" in text for text in (model.summary().headline, repr(model.tree_)))
    covey.save(model, tmp_path / "tree.covey")
    assert_array_equal(covey.load(tmp_path / "tree.covey").predict(X), GROUPS)


def test_a_pipeline_is_saved_and_pickled(source, tmp_path):
    pipeline = make_pipeline(PCA(3), KMeans(4, n_init=5)).fit(rows := source(X))
    assert_array_equal(pipeline.predict(rows), GROUPS)
    covey.save(pipeline[-1], tmp_path / "model.covey")
    assert str(covey.load(tmp_path / "model.covey").summary()) == str(pipeline[-1].summary())
    assert_array_equal(pickle.loads(pickle.dumps(pipeline)).predict(X), GROUPS)


@pytest.mark.parametrize("model", [PCA(), KMeans(2), KMeans(2, init=X[:2]), PCR()], ids=lambda m: type(m).__name__)
def test_a_bad_cell_is_named_where_it_is(source, model):
    table = X.copy()
    table[760, 3] = np.inf
    with pytest.raises(InputError, match=r"(part-10\.\w+: |Partition 5: )?Column \S*3'? has an infinite") as caught:
        model.fit(source(table), Y)
    assert f"in row {760 if str(caught.value).startswith('Column') else 10} " in str(caught.value)


def test_neural_models_learn_from_all_of_a_sorted_stream(source, monkeypatch):
    monkeypatch.setattr(shuffled, "WINDOW_CELLS", 3000)
    rows, options = source(X), {"n_epochs": 12, "batch_size": 16, "learning_rate": 0.02}
    coder = covey.Autoencoder(3, activation="linear", early_stopping=True, **options).fit(rows)
    best = PCA(3, scale=True).fit(X).reconstruction_error_ / len(X)
    assert best <= -coder.score(rows) < 1.5 * best
    net = covey.DeepBeliefNet(16, **options).fit(rows, np.where(np.arange(1500) % 3, GROUPS, -1))
    assert (net.n_labelled_, net.score(rows, GROUPS) > 0.98) == (1000, True)
    assert net.fit(rows, np.where(np.arange(1500) % 9, -1, GROUPS)).score(rows, GROUPS) > 0.9


def test_every_window_of_shuffled_rows_is_typical(tmp_path, monkeypatch):
    np.save(tmp_path / "rows.npy", X)
    monkeypatch.setattr(shuffled, "WINDOW_CELLS", 1600)
    rows = shuffled.ShuffledRows(
        StreamedBlocks(covey.scan(tmp_path, block_size=4000)), lambda some: some.matrix, np.random.default_rng(0)
    )
    cells, places = zip(*map(rows.window, range(rows.n_windows)), strict=True)
    assert_array_equal(np.sort(np.concatenate(places)), np.arange(1500))
    assert_array_equal(np.vstack(cells), X[np.concatenate(places)].astype(np.float32))
    assert all(abs(np.mean(GROUPS[own] == 0) - np.mean(GROUPS == 0)) < 0.08 for own in places)


def test_a_short_stream_gives_the_same_network(source):
    rbm, expected = (covey.RBM(4, n_epochs=2).fit(rows) for rows in (source(X), X))
    assert_allclose(rbm.components_, expected.components_, atol=1e-4)
    assert_allclose(rbm.score_samples(source(X), 0), expected.score_samples(X, 0), 1e-3)


def test_an_analysis_and_new_rows(frame_source, tmp_path):
    rows = frame_source(BIRDS)
    result, expected = (covey.analyze(table, target="species") for table in (rows, BIRDS))
    assert repr(result) == repr(expected)
    assert_array_equal(result.labels, expected.labels)
    result.write(tmp_path / "out", rows="parquet")
    assert_array_equal(pl.read_parquet(tmp_path / "out" / "rows.parquet")["PC1"], expected.rows["PC1"])
    assert repr(covey.load(tmp_path / "out" / "model.covey").review(rows)) == repr(expected.review(BIRDS))


def test_the_answer_does_not_depend_on_where_the_rows_are(client, small_samples, tmp_path):
    np.save(tmp_path / "rows.npy", X)
    sources = covey.scan(tmp_path / "rows.npy", block_size=999), da.from_array(X, (37, 5))
    assert_alike(*(KMeans(9).fit(rows) for rows in sources), "cluster_centers_", "start_inertias_")


def test_results_stay_lazy_and_keep_their_model(client):
    def never(block):
        raise AssertionError

    model, rows = KMeans(4).fit(X), da.from_array(X, (500, 5))
    assert model.transform(rows.map_blocks(never, meta=X[:0])).shape == (1500, 4)
    labels, expected = model.predict(rows), model.labels_
    model.set_params(n_clusters=2).fit(X)
    assert isinstance(labels, da.Array)
    assert_array_equal(labels.compute(), expected)


def test_only_summaries_travel_and_seeding_takes_two_passes(client, monkeypatch):
    rows, sizes, gather = (
        da.random.default_rng(0).normal(size=(400_000, 8), chunks=(50_000, 8)).persist(),
        [],
        DaskRunner._gather,
    )

    def measured(self, graph, keys):
        results = gather(self, graph, keys)
        sizes.append(len(pickle.dumps(results)) + sum(len(node.value) for key, node in graph.items() if "job" in key))
        return results

    monkeypatch.setattr(DaskRunner, "_gather", measured)
    PCA().fit(rows)
    assert len(sizes) == 1
    model = KMeans(40, tol=0.1, n_init=1).fit(rows)
    assert len(sizes) <= 1 + 2 + model.n_iter_ + 2
    assert max(sizes[:1] + sizes[3:]) < 100_000 < sum(sizes[1:3]) < rows.nbytes / 5


def test_a_killed_worker_changes_nothing(client, tmp_path):
    def die_once(block, block_id=None):
        count = tmp_path / str(block_id[0])
        with count.open("a") as file:
            file.write(".")
        if block_id[0] == 33 and count.read_text() == "..":
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    rows, before = da.from_array(X, (40, 5)), set(client.nthreads())
    expected, model = (KMeans(4, init=X[:4]).fit(table) for table in (rows, rows.map_blocks(die_once, meta=X[:0])))
    assert before - set(client.nthreads())
    assert_array_equal(model.cluster_centers_, expected.cluster_centers_)
    assert (model.inertia_, adjusted_rand_score(model.predict(X), expected.predict(X))) == (expected.inertia_, 1)
