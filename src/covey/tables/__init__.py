"""Reading and writing tables, and preparing their columns for analysis."""
