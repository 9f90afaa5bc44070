"""One function per picture. Each takes ``ax=``, returns the axes and leaves Matplotlib's global state alone."""

from covey.plots._biplot import biplot
from covey.plots._category_map import category_map
from covey.plots._colours import cluster_colour
from covey.plots._cv_curve import cv_curve
from covey.plots._dendrogram import dendrogram
from covey.plots._heatmap import clustered_heatmap
from covey.plots._profiles import cluster_profiles
from covey.plots._scree import scree
from covey.plots._silhouette import silhouette_by_k

__all__ = [
    "biplot",
    "category_map",
    "cluster_colour",
    "cluster_profiles",
    "clustered_heatmap",
    "cv_curve",
    "dendrogram",
    "scree",
    "silhouette_by_k",
]
