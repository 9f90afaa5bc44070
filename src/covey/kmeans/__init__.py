"""K-means: seeding, Lloyd's algorithm, its online form and the estimators."""

from covey.kmeans.estimator import KMeans
from covey.kmeans.online import OnlineKMeans

__all__ = ["KMeans", "OnlineKMeans"]
