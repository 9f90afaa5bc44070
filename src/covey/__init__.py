"""Covey finds the structure in a table.

Public names load on first use, so that importing Covey costs next to nothing.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from covey import plots
    from covey.analysis import Analysis, analyze
    from covey.blocks.files import scan
    from covey.decomposition import CA, FAMD, MCA, PCA, PCR
    from covey.errors import InputError
    from covey.hierarchy import AgglomerativeClustering, DivisiveClustering, Tree, diana, dissimilarities, linkage
    from covey.kmeans import KMeans, OnlineKMeans
    from covey.neural import RBM, Autoencoder, DeepBeliefNet
    from covey.storage import load, save
    from covey.tables.reading import read_table
    from covey.validation import choose_k, gap_statistic, silhouette_samples, silhouette_score, stability

__version__ = "0.1.0"
__all__ = [
    "CA",
    "FAMD",
    "MCA",
    "PCA",
    "PCR",
    "RBM",
    "AgglomerativeClustering",
    "Analysis",
    "Autoencoder",
    "DeepBeliefNet",
    "DivisiveClustering",
    "InputError",
    "KMeans",
    "OnlineKMeans",
    "Tree",
    "analyze",
    "choose_k",
    "diana",
    "dissimilarities",
    "gap_statistic",
    "linkage",
    "load",
    "plots",
    "read_table",
    "save",
    "scan",
    "silhouette_samples",
    "silhouette_score",
    "stability",
]

_MODULES = {
    "AgglomerativeClustering": "hierarchy",
    "Analysis": "analysis",
    "Autoencoder": "neural",
    "CA": "decomposition",
    "DeepBeliefNet": "neural",
    "DivisiveClustering": "hierarchy",
    "FAMD": "decomposition",
    "InputError": "errors",
    "KMeans": "kmeans",
    "MCA": "decomposition",
    "OnlineKMeans": "kmeans",
    "PCA": "decomposition",
    "PCR": "decomposition",
    "RBM": "neural",
    "Tree": "hierarchy",
    "analyze": "analysis",
    "choose_k": "validation",
    "diana": "hierarchy",
    "dissimilarities": "hierarchy",
    "gap_statistic": "validation",
    "linkage": "hierarchy",
    "load": "storage",
    "plots": "plots",
    "read_table": "tables.reading",
    "save": "storage",
    "scan": "blocks.files",
    "silhouette_samples": "validation",
    "silhouette_score": "validation",
    "stability": "validation",
}

if not (find_spec("jax") and find_spec("optax")):  # or `import *` and `help` would need the extra
    __all__ = [name for name in __all__ if _MODULES[name] != "neural"]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'covey' has no attribute {name!r}")
    module = import_module(f"covey.{_MODULES[name]}")
    return module if name == "plots" else getattr(module, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
