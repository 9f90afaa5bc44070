import re
from inspect import signature

import matplotlib.pyplot as plt
import pytest
import sklearn
from answers import ROOT
from sklearn import cluster, decomposition, neural_network

import covey

DOCS = ROOT / "docs"


@pytest.fixture
def no_figures():
    plt.close("all")
    yield
    plt.close("all")


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_examples_print_and_draw_what_the_docs_show(page, tmp_path, monkeypatch, capsys, no_figures):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    text, names = page.read_text("utf-8"), {}
    for code, shown in re.findall(r"```python\n(.*?)```(?:\s*```text\n(.*?)```)?", text, re.DOTALL):
        exec(code, names)
        assert capsys.readouterr().out == shown
    assert len(plt.get_fignums()) == text.count("](pictures/")


def test_the_api_page_has_every_public_name():
    listed = re.findall(r"^::: covey\.(\S+)", (DOCS / "api.md").read_text("utf-8"), re.MULTILINE)
    assert set(covey.__all__) <= set(listed)


@pytest.mark.skipif(not sklearn.__version__.startswith("1.10."), reason="the page compares with scikit-learn 1.10")
@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (decomposition.PCA, "PCA"),
        (decomposition.IncrementalPCA, "PCA"),
        (cluster.KMeans, "KMeans"),
        (cluster.MiniBatchKMeans, "OnlineKMeans"),
        (cluster.AgglomerativeClustering, "AgglomerativeClustering"),
        (cluster.BisectingKMeans, "DivisiveClustering"),
        (neural_network.BernoulliRBM, "RBM"),
    ],
)
def test_every_parameter_that_differs_from_scikit_learn_is_named(theirs, ours):
    defaults = {name: parameter.default for name, parameter in signature(getattr(covey, ours)).parameters.items()}
    if "random_state" in defaults:
        defaults["random_state"] = None  # the page gives that difference once, for all
    differing = {name for name, their in signature(theirs).parameters.items() if defaults.get(name) != their.default}
    differing |= signature(theirs).parameters.keys() - defaults.keys()
    section = (DOCS / "coming-from.md").read_text("utf-8").split(f"### {theirs.__name__}\n")[1].split("\n#")[0]
    assert differing <= set(re.findall(r"`(\w+)", section))
