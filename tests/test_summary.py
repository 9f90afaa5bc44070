import html

import numpy as np
import pandas as pd
from answers import MARKUP
from rich.cells import cell_len

from covey import KMeans
from covey.summary import LabelledTable


def test_names_are_shown_as_typed_and_line_up():
    frame = pd.DataFrame(np.eye(8), columns=[*MARKUP, "\x1b[2J"])
    summary = KMeans(2).fit(frame).summary()
    for name in MARKUP:
        assert name in str(summary)
        assert f"<th>{html.escape(name)}</th>" in summary._repr_html_()
    assert "\x1b" not in str(summary)
    assert len({cell_len(line) for line in str(summary["centres"]).splitlines()[1:]}) == 1


def test_a_large_table_wraps_and_says_what_it_leaves_out(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    names = [f"name{number}" for number in range(100)]
    text = str(LabelledTable("Big", names, names, np.ones((100, 100))))
    assert text.startswith("Big (first 60 of 100 rows, first 24 of 100 columns)")
    assert max(map(len, text.splitlines())) <= 80
