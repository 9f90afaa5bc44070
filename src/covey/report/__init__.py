"""Findings, rendered: as one offline HTML page, as JSON and for the terminal."""
