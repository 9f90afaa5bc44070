"""Every route gives the SVD's answer: tall, wide and Lanczos, on dense and on sparse tables."""

import multiprocessing
import os
import pickle
import tracemalloc
import zipfile

import naive
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from answers import MARKUP
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey import CA, FAMD, MCA, PCA, PCR, InputError
from covey.decomposition import lapack, solvers

FORMS = [np.asarray, np.asfortranarray, scipy.sparse.csr_array]


@pytest.fixture
def by_lanczos(monkeypatch):
    monkeypatch.setattr(solvers, "is_by_lanczos", lambda table, request: True)


def thin_table(shape, seed=0):
    """Mostly zeros, but for a few fuller columns, of which one lies far from zero."""
    generator = np.random.default_rng(seed)
    X = generator.normal(2, 1, shape) * (generator.random(shape) < generator.choice([0.05, 0.1, 0.6], shape[1]))
    X[:, -1] = 1e6 + generator.normal(size=shape[0])
    return X


def with_singular_values(values, shape):
    generator = np.random.default_rng(0)
    left = generator.normal(size=(shape[0], len(values)))
    right = np.linalg.qr(generator.normal(size=(shape[1], len(values))))[0]
    return np.linalg.qr(left - left.mean(axis=0))[0] * values @ right.T


@given(st.integers(3, 70), st.integers(1, 70), st.booleans(), st.booleans(), st.sampled_from(["csr", "csc", "coo"]))
def test_a_sparse_table_gives_what_its_dense_copy_does(n, p, scale, weighted, form):
    X, weights = thin_table((n, p), n * p), (1 + np.arange(n)) % 4 if weighted else None
    sparse = scipy.sparse.csr_matrix(X).asformat(form)
    ours, dense = (PCA(scale=scale).fit(table, sample_weight=weights) for table in (sparse, X))
    assert_allclose(ours.explained_variance_, dense.explained_variance_, rtol=1e-7, atol=1e-13)
    assert_allclose(ours.mean_, dense.mean_, atol=1e-12)
    assert_allclose(ours.transform(sparse), ours.transform(X), atol=1e-8)
    assert_allclose(ours.residual_distances(sparse) ** 2, dense.residual_distances(X) ** 2, atol=1e-7)


@pytest.mark.usefixtures("by_lanczos")
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", [(611, 403), (403, 611)])
@pytest.mark.parametrize(("count", "scale"), [(1, False), (21, True)])
def test_lanczos_is_exact_where_no_gap_helps(form, shape, count, scale):
    X, weights = thin_table(shape), np.arange(shape[0]) % 3
    model = PCA(count, scale=scale).fit(form(X), sample_weight=weights)
    variances, axes = naive.pca(np.repeat(X, weights, axis=0), scale)
    assert_allclose(model.explained_variance_, variances[:count], rtol=1e-10)
    assert_allclose(model.explained_variance_ratio_, variances[:count] / variances.sum(), rtol=1e-10)
    assert_allclose(model.components_, naive.with_signs_of(model.components_, axes[:count]), atol=1e-8)
    assert (model.components_.max(axis=1) > -model.components_.min(axis=1)).all()


@pytest.mark.usefixtures("by_lanczos")
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "values",
    [
        np.r_[np.full(19, 5), np.linspace(4, 1, 200)],
        np.r_[9, np.full(30, 5), np.ones(200)],
        np.r_[5 + 1e-7 * np.arange(12)[::-1], np.linspace(4, 1, 200)],
        np.logspace(0, -7, 24),
        np.r_[3, 2, 1, np.zeros(21)],
        np.zeros(24),
    ],
    ids=["ties", "ties across the cut", "near ties", "faint", "low rank", "constant"],
)
@pytest.mark.parametrize("shape", [(400, 330), (330, 400)])
def test_lanczos_misses_nothing(values, form, shape):
    model = PCA(24).fit(form(with_singular_values(values, shape)))
    assert_allclose(model.singular_values_, values[:24], rtol=1e-8)
    assert_allclose(model.components_ @ model.components_.T, np.eye(24), atol=1e-9)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_few_components_of_a_large_table_need_no_copy_and_no_square_matrix(dtype):
    X = (
        with_singular_values([90, 70, 50], (1500, 1400)) + np.random.default_rng(1).normal(size=(1500, 1400)) / 9
    ).astype(dtype)
    model = PCA(3, n_jobs=2).fit(X)
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert_allclose(model.explained_variance_, np.linalg.eigvalsh(np.cov(X.T))[:-4:-1], rtol=1e-9)
    assert_array_equal(model.components_, PCA(3, n_jobs=1).fit(X).components_)


@pytest.mark.parametrize("shape", [(200_000, 100_000), (100_000, 200_000)])
def test_a_sparse_table_is_never_filled_in(shape):
    generator = np.random.default_rng(0)
    cells = generator.integers(shape[0], size=300_000), generator.integers(shape[1], size=300_000)
    X = scipy.sparse.coo_array((generator.pareto(1, 300_000), cells), shape)
    model = PCA(2).fit(X)
    assert_allclose(model.transform(X).var(axis=0, ddof=1), model.explained_variance_, rtol=1e-9)
    with pytest.raises(InputError, match=r"GB of memory.*only a few components"):
        PCA().fit(X)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", [(30, 9000), (20_000, 30)])
def test_the_thread_count_does_not_matter(form, shape):
    X = form(thin_table(shape))
    assert_array_equal(PCA(n_jobs=1).fit(X).components_, PCA(n_jobs=3).fit(X).components_)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_other_threads_and_a_forked_child_give_the_same_bits():
    X = np.random.default_rng(0).integers(1, 9, (30_000, 24))
    levels = pd.DataFrame({f"q{j}": pd.Categorical(X[:, j]) for j in range(8)})
    tables = {PCA: X, PCR: X, CA: X, MCA: levels, FAMD: levels.assign(x=X[:, -1])}

    def axes(n_jobs):
        return [kind(3, n_jobs=n_jobs).fit(table, X[:, 0]).components_.tolist() for kind, table in tables.items()]

    expected = axes(4)
    assert axes(1) == expected
    child = multiprocessing.get_context("fork").Process(target=lambda: os._exit(axes(2) != expected), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("model", [PCA(2), PCR(2), FAMD(2)], ids=repr)
def test_a_row_does_not_depend_on_its_batch_and_names_stay_as_typed(model):
    frame = pd.DataFrame(thin_table((60, 7)), columns=MARKUP)
    model.fit(frame, frame.sum(axis=1))
    place = getattr(model, "transform", None) or model.predict
    assert_allclose(place(frame[7:8]), place(frame)[7:8], atol=1e-13)
    assert all(name in str(model.summary()) for name in MARKUP)
    assert "<none>" not in model.summary()._repr_html_()


@pytest.mark.parametrize("kind", [PCA, PCR, FAMD])
def test_two_distinct_rows_make_one_component(kind):
    X = np.repeat([0.1, 0.7], 5)[:, None] * [1, 2, 3, 4]
    assert_allclose(kind(3).fit(X, X[:, 0]).explained_variance_ratio_, [1, 0, 0], rtol=1e-14)


@pytest.mark.usefixtures("by_lanczos")
def test_lanczos_gives_no_answer_that_has_not_settled(monkeypatch):
    monkeypatch.setattr("covey.decomposition.lanczos._MOST_STEPS", 2)
    with pytest.raises(InputError, match="too nearly tied"):
        PCA(2).fit(thin_table((400, 330)))


@pytest.mark.parametrize("form", FORMS)
def test_a_wide_table_has_orthonormal_axes_beyond_its_rank(form):
    model = PCA(9).fit(form(with_singular_values([1, 1e-3, 1e-9], (12, 50))))
    assert_allclose(model.singular_values_, [1, 1e-3, 1e-9, 0, 0, 0, 0, 0, 0], rtol=1e-6)
    assert_allclose(model.components_ @ model.components_.T, np.eye(9), atol=1e-12)


@pytest.mark.usefixtures("by_lanczos")
@pytest.mark.parametrize("form", FORMS)
def test_what_is_left_is_exact_beside_a_huge_column(form):
    X = thin_table((400, 330))
    X[:, 0] *= 1e9
    model = PCA(2).fit(form(X))
    assert model.reconstruction_error_ == pytest.approx(naive.pca(X)[0][2:].sum() * 399, rel=1e-6)
    assert_allclose(model.residual_distances(form(X)), model.residual_distances(X), rtol=1e-6)


def test_cutting_long_calls_short_changes_no_bit(monkeypatch):
    X = scipy.sparse.csr_array(thin_table((30, 200)))
    whole = PCA(6).fit(X).varimax().loadings
    monkeypatch.setattr("covey.decomposition.sparse._MOST_PAIRS", 7)
    monkeypatch.setattr("covey.decomposition.rotation._MOST_WORK", 1)
    assert_array_equal(PCA(6).fit(X).varimax().loadings, whole)


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, lambda matrix: matrix[::-1, ::-1]])
def test_lapack_takes_any_layout_and_leaves_its_input(layout):
    rows = np.random.default_rng(0).normal(size=(30, 50))
    products = layout(rows.T @ rows)
    values, vectors = lapack.leading_eigenpairs(products, 4)
    assert_allclose(values, np.linalg.svd(rows, compute_uv=False)[:4] ** 2)
    assert_allclose(vectors.T @ products @ vectors, np.diag(values), atol=1e-11)
    factor, order = lapack.pivoted_cholesky(products, 1e-9)
    assert_allclose(factor.T @ factor, products[np.ix_(order, order)], atol=1e-11)
    assert_allclose(lapack.triangular_inverse(factor[:, :30]) @ factor[:, : len(factor)], np.eye(30), atol=1e-11)


def test_sparse_batches_add_up():
    X, model = thin_table((90, 20)), PCA(3)
    for batch in np.split(X, [4, 9, 50]):
        model.partial_fit(scipy.sparse.csr_array(batch))
    assert_allclose(model.components_, PCA(3).fit(X).components_, atol=1e-9)


def test_repeated_cells_add_up_and_the_input_is_not_changed():
    X = scipy.sparse.csr_array(([1, 2, 3, 4], [1, 1, 0, 2], [0, 3, 4, *[4] * 30]), (32, 3))
    assert_allclose(PCA().fit(X).explained_variance_, naive.pca(X.toarray())[0], atol=1e-15)
    assert X.indices.tolist() == [1, 1, 0, 2]


def test_a_bad_sparse_table_is_refused():
    X = scipy.sparse.csr_array(np.eye(20))
    X.data[7] = np.nan
    with pytest.raises(InputError, match=r"Column 7 has a missing value .* in row 7"):
        PCA().fit(X)
    X.indices[3] = 99
    with pytest.raises(InputError, match="damaged"):
        PCA().fit(X)


@pytest.mark.parametrize("shape", [(40, 3), (5, 30), (150_000, 3)])
@pytest.mark.parametrize("model", [PCA(1), PCR(1), FAMD(1)], ids=repr)
def test_a_model_holds_no_cell_of_its_rows(model, shape, tmp_path):
    X = np.random.default_rng(0).normal(size=shape)
    covey.save(model.fit(X, X.sum(axis=1)), tmp_path / "model.covey")
    with zipfile.ZipFile(tmp_path / "model.covey") as archive:
        stored = pickle.dumps(model) + b"".join(map(archive.read, archive.namelist()))
    numbers = np.concatenate([np.frombuffer(stored, count=len(stored) // 8 - 1, offset=shift) for shift in range(8)])
    assert np.isin(model._columns.mean.origin, numbers).all()
    assert not np.isin(X, numbers).any()


def ones(*shape):
    return np.broadcast_to(1.0, shape)


def diagonal_counts(n_rows, n_columns):
    return scipy.sparse.csr_array((np.ones(n_rows), (np.arange(n_rows), np.arange(n_rows) % n_columns)))


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        (lambda: PCA().fit(ones(65_538, 65_537)), r"axes would take 206\.2 GB.* few components"),
        (lambda: PCA().partial_fit(ones(65_538, 65_537)), r"65,537 × 65,537 matrix of products would take"),
        (lambda: PCA().partial_fit(diagonal_counts(65_538, 65_537)), r"65,537 × 65,537 .* 206\.2 GB"),
        (lambda: PCA.from_covariance(ones(65_537, 65_537)), r"65,537 × 65,537 .* 206\.2 GB"),
        (lambda: PCA(n_jobs=16).fit(ones(10**6, 500)), r"500 × 500 .* 96 MB.* fewer threads"),
        (lambda: PCA(n_jobs=16).fit(ones(500, 9000)), r"500 × 500 .* 96 MB.* fewer threads"),
        (lambda: PCA(5000).fit(diagonal_counts(65_538, 65_537)), "axes would take .* few components"),
        (lambda: PCR().fit(ones(1201, 1200), np.arange(1201)), "1,200 × 1,200 .* 69 MB.* few components"),
        (lambda: CA().fit(diagonal_counts(20_000, 500)), "coordinates would take 319 MB"),
        (lambda: MCA().fit_transform((np.arange(40_000)[:, None] % 300).astype(str)), "coordinates .* 96 MB"),
    ],
)
def test_what_cannot_fit_is_refused_with_its_size(work, cause, monkeypatch):
    monkeypatch.setattr("covey.compute.memory.free_bytes", lambda: 5 * 10**7)
    with pytest.raises(InputError, match=cause):
        work()
