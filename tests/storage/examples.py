"""Small models of every kind, each with rows to try it on.

`python -m storage.examples`, run in tests/, adds those that tests/saved/ lacks. Files that are there stand for users'
files: never replace one that has been released, nor change the rows of its example.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from answers import PENGUINS, REFERENCE, USARRESTS
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from sklearn.model_selection import KFold

import covey
from covey import (
    CA,
    FAMD,
    MCA,
    PCA,
    PCR,
    RBM,
    AgglomerativeClustering,
    Autoencoder,
    DeepBeliefNet,
    DivisiveClustering,
    KMeans,
    OnlineKMeans,
    Tree,
)
from covey.storage import VERSION

SAVED = Path(__file__).parent.parent / "saved"

FRAME = pd.read_csv(USARRESTS, index_col=0).iloc[:16].astype(float)
ROWS = FRAME.to_numpy()
GAPPY = FRAME.mask(np.arange(64).reshape(16, 4) % 13 == 5)
SPARSE = csr_array(ROWS * (np.arange(64).reshape(16, 4) % 5 == 0))
SQUARE = squareform(pdist(ROWS))
COUNTS = pd.read_csv(REFERENCE / "data" / "hair_eye.csv", index_col=0).assign(Violet=0)
LEVELS = pd.DataFrame({"a": list("xyzxyzxxyyzzxyzx"), "same": "s", "b": ["東京", None, "=1", "東京"] * 4})
MIXED = pd.concat([LEVELS, GAPPY.reset_index(drop=True)], axis=1)
PREDICTORS, TARGET = FRAME.drop(columns="Murder"), FRAME["Murder"]
BIRDS = pd.read_csv(PENGUINS).iloc[3::12].replace({"body_mass_g": {3300: -1, 3800: 38000}})
WEIGHTS = np.arange(16) % 3
BITS = np.greater(ROWS, ROWS.mean(axis=0)) * 1.0
KINDS = LEVELS["b"]

EXAMPLES = {
    "pca": lambda: (PCA(2, scale=True, whiten=True).set_output(transform="pandas").fit(FRAME), FRAME),
    "pca_wide": lambda: (PCA().fit(FRAME.T), FRAME.T),
    "pca_sparse": lambda: (PCA(0.9).fit(SPARSE, sample_weight=WEIGHTS), SPARSE),
    "pca_imputing": lambda: (PCA(1, missing="impute").fit(GAPPY), GAPPY),
    "pca_of_covariance": lambda: (PCA.from_covariance(FRAME.cov(), 2, mean=FRAME.mean()), FRAME),
    "pca_of_few_rows": lambda: (PCA(1).partial_fit(ROWS[:3]), ROWS),
    "varimax": lambda: (PCA(3, scale=True).fit(FRAME).varimax(2), FRAME),
    "parallel_analysis": lambda: (PCA(scale=True).fit(FRAME).parallel_analysis(), None),
    "pcr": lambda: (PCR(cv=KFold(4)).fit(PREDICTORS, TARGET), PREDICTORS),
    "ca": lambda: (CA().fit(COUNTS), COUNTS),
    "mca": lambda: (MCA().fit(LEVELS), LEVELS),
    "famd": lambda: (FAMD(3).fit(MIXED), MIXED),
    "kmeans": lambda: (KMeans(3, init=ROWS[:3]).fit(FRAME), FRAME),
    "kmeans_cosine": lambda: (KMeans(3, init=ROWS[:3], metric="cosine").fit(csr_array(ROWS)), csr_array(ROWS)),
    "online_kmeans": lambda: (OnlineKMeans(3, batch_size=4).fit(FRAME), FRAME),
    "tree": lambda: (Tree(covey.linkage(ROWS, "centroid"), names=FRAME.index), None),
    "agglomerative": lambda: (AgglomerativeClustering(3).fit(FRAME, sample_weight=WEIGHTS), FRAME),
    "agglomerative_gower": lambda: (AgglomerativeClustering(3, linkage="average", metric="gower").fit(MIXED), MIXED),
    "agglomerative_approximate": lambda: (AgglomerativeClustering(3, n_micro_clusters=8).fit(FRAME), FRAME),
    "divisive": lambda: (DivisiveClustering(3, metric="correlation").fit(ROWS), ROWS),
    "divisive_precomputed": lambda: (DivisiveClustering(3, metric="precomputed").fit(SQUARE), SQUARE),
    "gap_statistic": lambda: (covey.gap_statistic(ROWS, max_clusters=3, n_references=4), None),
    "stability": lambda: (covey.stability(ROWS, n_clusters=2, n_draws=4), None),
    "choice_of_k": lambda: (covey.choose_k(ROWS, max_clusters=3), None),
    "segments": lambda: (covey.analyze(PENGUINS, target="species", missing="-1", log="body_mass_g").model, BIRDS),
    "segments_of_a_tree": lambda: (covey.analyze(MIXED, method="average", fill={"Rape": 0}).model, MIXED),
    "autoencoder": lambda: (Autoencoder([3, 2], n_epochs=9, early_stopping=True).fit(FRAME), FRAME),
    "autoencoder_tied": lambda: (Autoencoder(2, tied=True, loss="cross_entropy", n_epochs=9).fit(BITS), BITS),
    "rbm": lambda: (RBM(3, n_epochs=9).fit(BITS), BITS),
    "deep_belief_net": lambda: (DeepBeliefNet([3, 2], n_epochs=9).fit(FRAME, KINDS), FRAME),
}

_NEURAL_METHODS = ["predict_proba", "free_energy"]


def outputs(model, X):
    """Every public attribute, and what the model makes of `X`, as JSON data."""
    names = [name for name in dir(model) if not name.startswith("_") and hasattr(model, name)]
    if hasattr(model, "get_params"):
        names = [name for name in names if name.endswith("_")]
    found = {name: value for name in names if not callable(value := getattr(model, name))}
    methods = [] if X is None else ["transform", "predict", "scores", "row_cos2", "row_contributions", *_NEURAL_METHODS]
    found |= {name: getattr(model, name)(X) for name in methods if hasattr(model, name)}
    if X is not None and hasattr(model, "history_"):
        found["reconstruction"] = model.inverse_transform(model.transform(X))
    if X is not None and hasattr(model, "review"):
        # Its other attributes are parts that may change, as long as the answers do not.
        found = {name: found[name] for name in ("verdict", "n_clusters", "names", "labels")}
        found["assign"] = model.review(X).rows.select("cluster", "margin", "fits_nothing").to_numpy()
    return json.loads(json.dumps(found, default=_as_data))


def _as_data(value):
    return np.asarray(value).tolist() if hasattr(value, "__array__") else outputs(value, None)


if __name__ == "__main__":
    (folder := SAVED / f"v{VERSION}").mkdir(exist_ok=True)
    for name, make in EXAMPLES.items():
        if not (path := folder / f"{name}.covey").exists():
            model, X = make()
            covey.save(model, path)
            path.with_suffix(".json").write_text(json.dumps(outputs(model, X)) + "\n")
