"""K-means: seeding, Lloyd's algorithm and the estimator."""

from covey.kmeans.estimator import KMeans

__all__ = ["KMeans"]
