"""Hierarchical clustering: dissimilarities, linkages, divisive trees, and what can be asked of a tree."""

from covey.hierarchy.tree import Tree

__all__ = ["Tree"]
