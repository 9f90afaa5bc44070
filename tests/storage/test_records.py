"""A dataclass of plain data needs only its line in the table of kinds."""

import math
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

import numpy as np
import pytest
from numpy.testing import assert_equal
from storage.examples import ROWS

import covey
from covey import InputError, KMeans
from covey.compute.rows import Array
from covey.estimator import Estimator
from covey.storage.archive import read_archive, write_archive
from covey.storage.kinds import KINDS, Kind


@dataclass(frozen=True)
class Numbers:
    values: Annotated[Array, "rows"]
    limits: list[float]


@dataclass(frozen=True)
class Levels:
    kind: Literal["text", "flag"]
    counts: dict[str, int]


@dataclass(frozen=True)
class Twin(Levels):
    pass


@dataclass(frozen=True)
class Result:
    columns: list[Numbers | Levels]
    best: int
    model: Estimator | None = None
    either: Levels | Twin | None = None
    n_columns: int = field(init=False)

    def __post_init__(self):
        object.__setattr__(self, "n_columns", len(self.columns))
        if self.best >= self.n_columns:
            raise ValueError("the best column is not there")


COLUMNS = [Numbers(np.arange(3), [math.nan, -math.inf]), Levels("text", {"b": 2, "array": 1}), Numbers(np.ones(2), [])]


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(KINDS, "result", Kind(f"{__name__}:Result"))


def test_a_registered_dataclass_comes_back_whole(reloaded):
    result = Result(COLUMNS, np.int64(1), KMeans(2).fit(ROWS))
    loaded = reloaded(result)
    assert list(map(type, loaded.columns)) == [Numbers, Levels, Numbers]
    assert_equal(list(map(vars, loaded.columns)), list(map(vars, COLUMNS)))
    assert (loaded.best, loaded.n_columns, list(loaded.columns[1].counts)) == (1, 3, ["b", "array"])
    assert_equal(loaded.model.predict(ROWS), result.model.labels_)


def test_an_object_may_name_another_to_be_saved_in_its_place(reloaded):
    class Wrapper:
        def __covey_saved__(self):
            return Result(COLUMNS, 2)

    assert reloaded(Wrapper()).best == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"best": 0.5}, "'best' has the wrong type"),
        ({"columns": [Levels("other", {})]}, "'kind' has the wrong type"),
        ({"columns": [Levels("text", {1: 1})]}, "keys are not text"),
        ({"columns": [Numbers(ROWS, [])]}, "wrong number of axes"),
        ({"model": print}, "holds an object of type builtin_function"),
        ({"either": Twin("text", {})}, "more than one type"),
    ],
)
def test_what_would_not_load_is_not_saved(changes, message, reloaded, path):
    with pytest.raises(InputError, match=message):
        reloaded(replace(Result(COLUMNS, 0), **changes))
    assert not path.exists()


def test_its_own_checks_report_a_damaged_file(path):
    covey.save(Result(COLUMNS, 0), path)
    document, arrays = read_archive(path)
    document["fields"]["best"] = 3
    write_archive(path, document, arrays)
    with pytest.raises(InputError, match="is damaged: the best column is not there"):
        covey.load(path)
