"""At the size that the report gives them, pictures have no text that overlaps other text or leaves the figure."""

from functools import cache, partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from covey import FAMD, PCA, PCR, KMeans, linkage, plots, silhouette_samples
from covey.validation.bootstrap import Stability
from covey.validation.gap import GapStatistic

NAMES = ["annual household income after tax", "NUMBER_OF_SUPPORT_TICKETS_OPENED", "age", "share bought online (%)"]
TITLE = {"group_title": "Segment"}


@cache
def clustered(k):
    rng, n_columns = np.random.default_rng(k), min(2 * k, 24)
    values = rng.normal(size=(900, n_columns)) + rng.normal(size=(900, 2)) @ rng.normal(size=(2, n_columns))
    X = pd.DataFrame(values, columns=[f"{NAMES[j % 4]} {j}" for j in range(n_columns)])
    return X, KMeans(k, n_init=1).fit(X)


def drawing(picture, k, choice):
    (X, kmeans), rng = clustered(k), np.random.default_rng(0)
    labels, grouped = kmeans.labels_, {"groups": kmeans.labels_, **TITLE}
    mixed = X.iloc[:, :3].assign(**{f"{name}?": pd.cut(X.iloc[:, 0], 3, labels=NAMES[:3]) for name in NAMES[:2]})
    arguments, options = {
        "choice_of_k": lambda: ([choice("continuum", k, max(k, 10))], {"noun": "segment"}),
        "gap_curve": lambda: ([GapStatistic(-np.arange(k), rng.random((5, k)) / 9, "firstSEmax")], {}),
        "stability_by_cluster": lambda: ([Stability(np.arange(k), np.ones(k), rng.random((15, k)))], TITLE),
        "silhouettes": lambda: ([silhouette_samples(X, labels), labels], TITLE),
        "separation": lambda: ([X.iloc[:, 0] ** 3, labels], TITLE),
        "correlation_map": lambda: ([X], {}),
        "dendrogram": lambda: ([linkage(1e4 * X, "ward")], {"n_clusters": k, "max_leaves": 30, **grouped}),
        "cluster_profiles": lambda: ([kmeans], TITLE),
        "scree": lambda: ([PCA(min(k, 4)).fit(X)], {}),
        "cv_curve": lambda: ([PCR().fit(X[:28], 1e5 * rng.random(28))], {}),
        "biplot": lambda: ([PCA().fit(X), X], grouped),
        "category_map": lambda: ([FAMD().fit(mixed), mixed], grouped if k > 2 else {}),
    }[picture]()
    return partial(getattr(plots, picture), *arguments, **options)


SHORT = ["choice_of_k", "gap_curve", "stability_by_cluster", "silhouettes", "separation", "scree", "cv_curve"]
TALL = ["correlation_map", "dendrogram", "cluster_profiles", "biplot", "category_map"]


@pytest.mark.parametrize("k", [2, 5, 12, 50])
@pytest.mark.parametrize(("picture", "height"), [*((p, 3.2) for p in SHORT), *((p, h) for p in TALL for h in (4, 5))])
def test_text_is_whole_and_apart(ax, choice, monkeypatch, picture, height, k):
    ax.figure.set_size_inches(4.9, height)
    drawing(picture, k, choice)(ax=ax)
    boxes, draw = [], Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            boxes.append((text.get_text(), Text.get_window_extent(text, renderer).padded(-0.5)))
        draw(text, renderer)

    monkeypatch.setattr(Text, "draw", record)
    ax.figure.canvas.draw()
    assert len(boxes) > 4
    assert [text for text, box in boxes if ax.figure.bbox.count_contains(box.corners()) < 4] == []
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []
    assert ax.bbox.width > 0.5 * ax.figure.bbox.width
    assert ax.bbox.height > 0.45 * ax.figure.bbox.height
