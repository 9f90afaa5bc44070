"""Covey finds the structure in a table."""

__version__ = "0.1.0"
