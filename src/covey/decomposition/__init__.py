"""PCA and its relatives, on one weighted decomposition."""

from covey.decomposition.ca import CA
from covey.decomposition.famd import FAMD
from covey.decomposition.mca import MCA
from covey.decomposition.pca import PCA
from covey.decomposition.pcr import PCR

__all__ = ["CA", "FAMD", "MCA", "PCA", "PCR"]
