"""How good a clustering is."""

from covey.validation.silhouette import silhouette_samples, silhouette_score

__all__ = ["silhouette_samples", "silhouette_score"]
