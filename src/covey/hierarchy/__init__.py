"""Hierarchical clustering: dissimilarities, linkages, divisive trees, and what can be asked of a tree."""

from covey.hierarchy.estimators import AgglomerativeClustering, DivisiveClustering
from covey.hierarchy.functions import diana, dissimilarities, linkage
from covey.hierarchy.tree import Tree

__all__ = ["AgglomerativeClustering", "DivisiveClustering", "Tree", "diana", "dissimilarities", "linkage"]
