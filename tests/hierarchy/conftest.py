import pytest

from covey.hierarchy import agglomerative, line_cache, merging, spaces

# Each turns a choice that only large tables meet into one that a few rows meet.
_EARLY = [(agglomerative, "_SMALL", 2), (agglomerative, "line_work", lambda *_: 1e30), (merging, "_FEW", 2)]
_ROUTES = {
    "as it comes": [],
    "boxes": [*_EARLY, (spaces, "_FEW_COLUMNS", 100)],
    "screen": [*_EARLY, (spaces, "_FEW_COLUMNS", 0), (merging, "MOST_WORK", 1)],
    "few lines": [(line_cache, "_USUAL_FLOATS", 1), (line_cache, "_BLOCK", 1), (agglomerative, "_QUICK_COLUMNS", 2)],
    "rounds, then few lines": [
        *_EARLY,
        (agglomerative, "_SMALL", 9),
        (line_cache, "_USUAL_FLOATS", 1),
        (line_cache, "_BLOCK", 1),
    ],
}


@pytest.fixture(params=_ROUTES)
def route(request, monkeypatch):
    """Each way in which a tree can be built."""
    for change in _ROUTES[request.param]:
        monkeypatch.setattr(*change)
