"""What can be saved. A file names a kind, and only this table turns that name into a class."""

from typing import NamedTuple


class Kind(NamedTuple):
    """Classes are given as text, "defining module:name", so that only those in a file are imported."""

    model: str
    record: str | None = None  # if the model is not a dataclass to be stored as it is


# The keys are in users' files, and never change.
KINDS = {
    "pca": Kind("covey.decomposition.pca:PCA", "covey.storage.components:SavedPCA"),
    "pcr": Kind("covey.decomposition.pcr:PCR", "covey.storage.components:SavedPCR"),
    "varimax": Kind("covey.decomposition.rotation:Varimax", "covey.storage.components:SavedVarimax"),
    "parallel_analysis": Kind("covey.decomposition.parallel:ParallelAnalysis"),
    "ca": Kind("covey.decomposition.ca:CA", "covey.storage.maps:SavedCA"),
    "mca": Kind("covey.decomposition.mca:MCA", "covey.storage.maps:SavedMixed"),
    "famd": Kind("covey.decomposition.famd:FAMD", "covey.storage.maps:SavedMixed"),
    "kmeans": Kind("covey.kmeans.estimator:KMeans", "covey.storage.kmeans:SavedKMeans"),
    "online_kmeans": Kind("covey.kmeans.online:OnlineKMeans", "covey.storage.kmeans:SavedOnlineKMeans"),
    "tree": Kind("covey.hierarchy.tree:Tree", "covey.storage.trees:SavedTree"),
    "agglomerative": Kind("covey.hierarchy.estimators:AgglomerativeClustering", "covey.storage.trees:SavedCut"),
    "divisive": Kind("covey.hierarchy.estimators:DivisiveClustering", "covey.storage.trees:SavedCut"),
    "gap_statistic": Kind("covey.validation.gap:GapStatistic"),
    "stability": Kind("covey.validation.bootstrap:Stability"),
    "choice_of_k": Kind("covey.validation.choice:ChoiceOfK"),
    "segments": Kind("covey.findings.model:SegmentModel"),
    "autoencoder": Kind("covey.neural.autoencoder:Autoencoder", "covey.storage.neural:SavedAutoencoder"),
    "rbm": Kind("covey.neural.rbm:RBM", "covey.storage.neural:SavedRBM"),
    "deep_belief_net": Kind("covey.neural.dbn:DeepBeliefNet", "covey.storage.neural:SavedDeepBeliefNet"),
}


def kind_of(cls: type) -> str | None:
    """None for a subclass too, whose own state and behaviour would be lost."""
    name = f"{cls.__module__}:{cls.__qualname__}"
    return next((key for key, kind in KINDS.items() if kind.model == name), None)
