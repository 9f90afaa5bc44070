"""Principal components: moments, solvers and the estimator."""

from covey.decomposition.pca import PCA

__all__ = ["PCA"]
