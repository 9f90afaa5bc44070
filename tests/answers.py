"""Real tables, and R's answers for them."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "tests" / "reference"
PENGUINS = ROOT / "examples" / "penguins.csv"
USARRESTS = REFERENCE / "data" / "usarrests.csv"
MARKUP = ["$5-$10", "<none>", "R&D", "=1+1", "[red]", "_a", "東京"]


def from_r(name):
    """The columns that R analysed, and its answer."""
    answer = json.loads((REFERENCE / "expected" / f"{name}.json").read_text())
    return pd.read_csv(REFERENCE / answer["data"])[answer["columns"]], answer


def assert_same_map(ours, theirs, tolerance=1e-9):
    """Points × dimensions, whatever the sign of each dimension. R may have kept fewer."""
    theirs = np.asarray(theirs)
    ours = np.asarray(ours)[:, : theirs.shape[1]]
    assert_allclose(ours, theirs * np.sign((ours * theirs).sum(axis=0)), rtol=0, atol=tolerance)


def assert_same_cloud(coordinates, contributions, cos2, cloud, order=slice(None)):
    assert_same_map(coordinates[order], cloud["coord"])
    assert_same_map(contributions[order], cloud["contrib"])
    assert_same_map(cos2[order], cloud["cos2"])


def standardised(frame):
    return (frame - frame.mean()) / frame.std()


def outside_table(name):
    """A table whose licence keeps it out of the project."""
    path = ROOT.parent / "shared" / "reference" / "data" / name
    if not path.exists() and not os.environ.get("CI"):
        pytest.skip(f"{name} is not beside the checkout")
    return path


def outside_answer(name):
    """As `from_r`, for such a table."""
    answer = json.loads((outside_table("survey.csv").parent.parent / "expected" / f"{name}.json").read_text())
    path = outside_table(Path(answer["data"]).name)
    return pd.read_csv(path, keep_default_na=False, na_values=[""])[answer["columns"]], answer


def col(values):
    return np.array(values, float)[:, None]


def by_first_row(labels):
    """Renumbered as R's `cutree` does."""
    return pd.factorize(np.asarray(labels))[0].tolist()
