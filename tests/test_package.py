import re

import pytest
from answers import ROOT

import covey


def test_importing_and_asking_for_help_load_nothing_heavy(python):
    code = """
import contextlib, io, sys
import covey, covey.cli
for command in "", "analyze", "assign", "pca", "pcr", "ca", "kmeans", "tree", "autoencoder", "rbm", "dbn":
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()) as text:
        covey.cli.main([*command.split(), "--help"])
    assert "Usage" in text.getvalue()
print([name for name in ("numba", "sklearn", "numpy", "polars", "matplotlib") if name in sys.modules])
"""
    assert python(code) == "[]"


def test_every_public_name_loads():
    assert all(getattr(covey, name).__doc__ for name in covey.__all__)
    assert not hasattr(covey, "nothing")


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_examples_in_the_docs_print_what_the_docs_say(page, tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    names = {}
    for code, shown in re.findall(r"```python\n(.*?)```(?:\s*```text\n(.*?)```)?", page.read_text("utf-8"), re.DOTALL):
        exec(code, names)
        assert capsys.readouterr().out == shown
