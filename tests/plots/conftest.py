import io
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from answers import REFERENCE, standardised
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from covey.hierarchy import Tree
from covey.validation.choice import ChoiceOfK

DATA = REFERENCE / "data"


@pytest.fixture
def ax():
    figure = Figure(figsize=(7, 5), layout="constrained")
    FigureCanvasAgg(figure)
    return figure.subplots()


@pytest.fixture
def svg(ax):
    """Renders the figure as the report does."""

    def render():
        buffer = io.StringIO()
        with mpl.rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(buffer, format="svg")
        return buffer.getvalue()

    return render


@pytest.fixture
def shown(svg):
    """Gives every piece of text in the rendered figure. Parsing also proves the SVG well formed."""
    return lambda: [text.text for text in ElementTree.fromstring(svg()).iterfind(".//{*}text")]


@pytest.fixture
def arrests():
    return standardised(pd.read_csv(DATA / "usarrests.csv", index_col=0))


@pytest.fixture
def hitters():
    return standardised(pd.read_csv(DATA / "hitters.csv"))


@pytest.fixture
def choice():
    """Makes a choice among 2 to ``most`` clusters, whose silhouettes peak at the number chosen."""

    def make(verdict="groups", chosen=3, most=6):
        ks = np.arange(2, most + 1)
        scores = 0.6 / (1 + abs(ks - chosen)), 1 - 1 / ks, 2 / ks
        references = np.outer([0.3, 0.2, 0.25], 1 / ks), np.outer([0.7, 0.8, 0.6], 1 - 1 / ks)
        return ChoiceOfK(verdict, chosen if verdict == "groups" else 1, chosen, 100, ks, *scores, *references)

    return make


@pytest.fixture
def chain():
    """Makes the deepest tree there is: leaf i + 1 joins all before it at height i + 1."""

    def make(n_leaves):
        i = np.arange(n_leaves - 1)
        return Tree(np.column_stack([i + 1, np.where(i, n_leaves + i - 1, 0), i + 1, i + 2]))

    return make
