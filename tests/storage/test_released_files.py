"""Files of every version must open whole. If a test here fails, write a migration; do not replace the files."""

import json
import zipfile

import pytest
from storage.examples import EXAMPLES, SAVED, outputs

import covey
from covey.storage import VERSION
from covey.storage.kinds import KINDS, kind_of


def document(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("covey.json"))


def assert_holds(found, expected, tolerance):
    """Later releases may add attributes, and other CPUs round differently."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(found[name], value, tolerance)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair, tolerance)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=tolerance, abs=tolerance, nan_ok=True)
    else:
        assert found == expected


@pytest.mark.parametrize("file", sorted(SAVED.glob("v*/*.covey")), ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_released_file_gives_what_it_gave(file, path):
    model, (fresh, X) = covey.load(file), EXAMPLES[file.stem]()
    tolerance = 1e-5 if hasattr(model, "history_") else 1e-9  # networks compute in float32
    assert_holds(outputs(model, X), json.loads(file.with_suffix(".json").read_text()), tolerance)
    assert set(vars(model)) >= set(vars(fresh))
    if hasattr(model, "summary"):
        assert model.summary().headline == fresh.summary().headline
    if file.parent.name == f"v{VERSION}":
        covey.save(model, path)
        assert document(path) == document(file)


def test_every_kind_and_example_has_a_file_in_this_version():
    files = list((SAVED / f"v{VERSION}").glob("*.covey"))
    assert {file.stem for file in files} == set(EXAMPLES)
    assert {kind_of(type(covey.load(file))) for file in files} == set(KINDS)
