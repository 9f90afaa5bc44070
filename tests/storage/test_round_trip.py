import copy
import io
import time

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal, assert_equal
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from storage.examples import EXAMPLES, FRAME, GAPPY, MIXED, PREDICTORS, ROWS, SQUARE, TARGET, outputs

import covey
from covey import FAMD, PCA, PCR, AgglomerativeClustering, DivisiveClustering, InputError, KMeans, Tree, plots
from covey.hierarchy.linkages import LINKAGES

SINGLE = (ROWS + 1e4).astype(np.float32)
SOME_SINGLE = FRAME.astype({"Rape": np.float32})
NUMBERED = pd.DataFrame(ROWS, columns=[1990, 2000, 2010, 2020])


def fitted(model, X, *others):
    return lambda: (clone(model).fit(X, *others), X)


def by_lanczos():
    X = np.random.default_rng(0).standard_normal((1100, 1100)) * 0.9 ** np.arange(1100)
    return PCA(2).fit(X), X[:5]


CASES = EXAMPLES | {
    "lanczos": by_lanczos,
    "float32": fitted(PCA(), SINGLE),
    "some float32": fitted(PCA("parallel"), SOME_SINGLE),
    "constant": fitted(PCA(), np.ones((5, 2))),
    "numbered columns": fitted(PCA(), NUMBERED),
    "imputing without gaps": lambda: (PCA(missing="impute").fit(FRAME), GAPPY),
    "varimax with gaps": lambda: (PCA(2, missing="impute").fit(GAPPY).varimax(), GAPPY),
    "pcr of a number": fitted(PCR(2, scale=False), PREDICTORS, TARGET),
    "pcr of no components": fitted(PCR(), ROWS, np.arange(16) % 2),
    "famd of numbers": fitted(FAMD(), FRAME),
    "kmeans in float32": fitted(KMeans(3, init="random").set_output(transform="polars"), SINGLE),
    "kmeans from labels": fitted(KMeans(2, init=[0, 1] * 8), NUMBERED),
    "bisecting": fitted(DivisiveClustering(4, method="kmeans"), FRAME),
    "threshold": fitted(AgglomerativeClustering(None, distance_threshold=np.inf), ROWS),
    "condensed": lambda: (AgglomerativeClustering(3, metric="precomputed").fit(pdist(ROWS)), SQUARE),
    "gower without values": fitted(DivisiveClustering(metric="gower"), MIXED.assign(empty=np.nan)),
    **{name: fitted(AgglomerativeClustering(4, linkage=name), ROWS) for name in LINKAGES},
    **{
        name: fitted(AgglomerativeClustering(4, linkage="complete", metric=name), ROWS)
        for name in ("sqeuclidean", "cityblock", "cosine", "absolute_correlation")
    },
}


@pytest.mark.parametrize("name", CASES)
def test_a_loaded_model_is_the_same_to_the_bit(name, reloaded, path):
    model, X = CASES[name]()
    loaded = reloaded(model)
    assert type(loaded) is type(model)
    assert set(vars(loaded)) >= set(vars(model))
    assert_equal(outputs(loaded, X), outputs(model, X))
    if hasattr(model, "get_params") and name != "pcr":
        assert_equal(loaded.get_params(), model.get_params())
    if hasattr(model, "transform"):
        assert type(loaded.transform(X)) is type(model.transform(X))
    if hasattr(model, "summary"):
        assert repr(loaded.summary()) == repr(model.summary())
    first = path.read_bytes()
    covey.save(loaded, path)
    assert path.read_bytes() == first


@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("pca_imputing", lambda model, _, ax: plots.scree(model, ax=ax)),
        ("pca", lambda model, X, ax: plots.biplot(model, X, ax=ax)),
        ("ca", lambda model, _, ax: plots.category_map(model, ax=ax)),
        ("pcr", lambda model, _, ax: plots.cv_curve(model, ax=ax)),
        ("agglomerative", lambda model, _, ax: plots.dendrogram(model, ax=ax)),
    ],
)
def test_a_loaded_model_draws_the_same_picture(name, draw, reloaded):
    model, X = EXAMPLES[name]()
    pictures = io.BytesIO(), io.BytesIO()
    for one, picture in zip((model, reloaded(model)), pictures, strict=True):
        draw(one, X, Figure().subplots()).figure.savefig(picture, format="raw", dpi=40)
    assert pictures[0].getvalue() == pictures[1].getvalue()


def test_the_bytes_do_not_depend_on_the_time(path, monkeypatch):
    covey.save(EXAMPLES["famd"]()[0], path)
    first = path.read_bytes()
    monkeypatch.setattr(time, "time", lambda: 1e9)
    covey.save(EXAMPLES["famd"]()[0], path)
    assert path.read_bytes() == first


def test_partial_fit_goes_on_after_every_batch(reloaded):
    steady, interrupted = PCA(2), PCA(2)
    for first in range(0, 16, 2):
        steady.partial_fit(SOME_SINGLE[first : first + 2])
        interrupted = reloaded(interrupted.partial_fit(SOME_SINGLE[first : first + 2]))
        if first == 0:
            with pytest.raises(NotFittedError):
                interrupted.transform(FRAME)
    assert_equal(outputs(interrupted, FRAME), outputs(steady, FRAME))


def test_what_a_model_could_not_do_it_still_cannot(reloaded):
    with pytest.raises(InputError, match="need the columns' means"):
        reloaded(PCA.from_covariance(FRAME.cov())).transform(FRAME)
    with pytest.raises(InputError, match="kept too little"):
        reloaded(PCA.from_covariance(FRAME.cov(), n_samples=16)).partial_fit(FRAME)
    with pytest.raises(InputError, match="those of the fit were"):
        reloaded(PCA().fit(NUMBERED)).transform(NUMBERED.iloc[:, ::-1])


def test_parameters_set_after_the_fit_do_not_change_it(reloaded):
    model = AgglomerativeClustering(3).fit(ROWS).set_params(n_clusters=9, linkage="single", metric="cosine")
    loaded = reloaded(model)
    assert (loaded.get_params(), repr(loaded.summary())) == (model.get_params(), repr(model.summary()))
    assert_array_equal(loaded.recut(5).predict(ROWS + 9), model.recut(5).predict(ROWS + 9))


def test_varimax_outlives_a_new_fit_of_its_pca(reloaded):
    pca = PCA(2).fit(ROWS)
    scores = (rotated := pca.varimax()).transform(ROWS)
    pca.fit(ROWS[:8, :3])
    assert_array_equal(reloaded(rotated).transform(ROWS), scores)


def test_a_deep_tree_needs_no_recursion(reloaded):
    i = np.arange(1500)
    tree = Tree(np.column_stack([i + 1, np.where(i, 1500 + i, 0), i + 1, i + 2]))
    assert reloaded(tree).newick() == tree.newick()


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_a_generator_becomes_a_seed_and_is_not_used_up(make, reloaded):
    model = KMeans(3, random_state=make(5)).fit(ROWS)
    twin, loaded = copy.deepcopy(model.random_state), reloaded(model)
    assert type(loaded.random_state) is int
    assert reloaded(model).random_state == loaded.random_state
    assert model.random_state.random() == twin.random()


def test_a_frame_of_centres_keeps_its_meaning(reloaded):
    model = KMeans(3, init=FRAME.iloc[:3, ::-1]).fit(FRAME)
    assert_array_equal(reloaded(model).init, ROWS[:3])


def test_a_list_of_folds_is_kept(reloaded):
    model = PCR(cv=list(KFold(3, shuffle=True, random_state=0).split(ROWS))).fit(PREDICTORS, TARGET)
    assert_array_equal(clone(reloaded(model)).fit(PREDICTORS, TARGET).cv_rmse_, model.cv_rmse_)


@pytest.mark.parametrize(("cv", "text"), [(KFold(3), "unsaved KFold"), (KFold(3).split(ROWS), "unsaved generator")])
def test_a_splitter_is_not_kept_and_a_new_fit_says_so(cv, text, reloaded):
    loaded = reloaded(PCR(cv=cv).fit(PREDICTORS, TARGET))
    assert loaded.cv == text
    with pytest.raises(InputError, match=text):
        loaded.fit(PREDICTORS, TARGET)


def test_only_fitted_objects_of_covey_are_saved(path):
    class Mine(PCA):
        pass

    path.write_text("as it was")
    altered = KMeans(2).fit(ROWS)
    altered.cluster_centers_ = altered.cluster_centers_[:, :2]
    for model, message in [
        (PCA(), "this PCA: it has not been fitted"),
        (DivisiveClustering(), "has not been fitted"),
        (PCA, "the class PCA"),
        (Mine().fit(ROWS), "of type Mine"),
        (make_pipeline(PCA()).fit(ROWS), "of type Pipeline"),
        ("model.covey", "then a path"),
        (altered, "'cluster_centers_' has 2 columns, not 4"),
    ]:
        with pytest.raises(InputError, match=message):
            covey.save(model, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["as it was"]


def test_loading_imports_only_what_the_kind_needs(python, path):
    covey.save(KMeans(2).fit(ROWS), path)
    heavy = "matplotlib", "polars", "covey.decomposition", "covey.hierarchy", "covey.findings"
    assert python(f"import covey, sys; covey.load('{path.name}'); print(set({heavy}) & set(sys.modules))") == "set()"
