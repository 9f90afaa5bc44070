"""One function per picture. Each takes ``ax=``, returns the axes and leaves Matplotlib's global state alone."""

from covey.plots._biplot import biplot
from covey.plots._category_map import category_map
from covey.plots._choice import choice_of_k, gap_curve
from covey.plots._code_space import code_space
from covey.plots._colours import cluster_colour
from covey.plots._correlation_map import correlation_map
from covey.plots._cv_curve import cv_curve
from covey.plots._dendrogram import dendrogram
from covey.plots._filters import filters
from covey.plots._heatmap import clustered_heatmap
from covey.plots._imagined import imagined
from covey.plots._loss_curves import loss_curves
from covey.plots._profiles import cluster_profiles
from covey.plots._reconstructions import reconstructions
from covey.plots._scree import scree
from covey.plots._separation import separation
from covey.plots._silhouettes import silhouettes
from covey.plots._stability import stability_by_cluster

__all__ = [
    "biplot",
    "category_map",
    "choice_of_k",
    "cluster_colour",
    "cluster_profiles",
    "clustered_heatmap",
    "code_space",
    "correlation_map",
    "cv_curve",
    "dendrogram",
    "filters",
    "gap_curve",
    "imagined",
    "loss_curves",
    "reconstructions",
    "scree",
    "separation",
    "silhouettes",
    "stability_by_cluster",
]
