import subprocess
import sys

SCRIPT = """
import sys
from types import SimpleNamespace

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

before = dict(dict.items(mpl.rcParams))  # Reading the backend in the usual way would import pyplot.
from covey import CA, PCA, choose_k, gap_statistic, plots, stability

X = np.eye(3)
rows = np.random.default_rng(0).normal(size=(20, 2))
Z = [[0, 1, 1, 2], [2, 3, 2, 3]]
model = SimpleNamespace(
    components_=X, explained_variance_ratio_=[0.5, 0.3, 0.2], n_features_in_=3, transform=np.asarray,
    cluster_centers_=X, labels_=[0, 1, 2], cv_rmse_=[3, 1, 2], n_components_=1,
)
for draw, arguments in [
    (plots.scree, [model]), (plots.biplot, [model, X]), (plots.cluster_profiles, [model]),
    (plots.correlation_map, [X]), (plots.dendrogram, [Z]), (plots.clustered_heatmap, [Z, X]),
    (plots.scree, [PCA().fit(X)]), (plots.cv_curve, [model]),
    (plots.category_map, [CA().fit(X + 1)]), (plots.category_map, [CA(1).fit(X + 1)]),
    (plots.choice_of_k, [choose_k(rows, max_clusters=2)]), (plots.silhouettes, [[0.1, 0.5], [0, 1]]),
    (plots.gap_curve, [gap_statistic(rows, max_clusters=2, n_references=2)]), (plots.separation, [[1, 2], [0, 1]]),
    (plots.stability_by_cluster, [stability(rows, n_clusters=2, n_draws=2)]),
]:
    draw(*arguments, ax=Figure().subplots()).figure.draw_without_rendering()
assert "matplotlib.pyplot" not in sys.modules
assert dict(dict.items(mpl.rcParams)) == before

mpl.use("agg")
ax = plots.scree(model)
assert sys.modules["matplotlib.pyplot"].gca() is ax
"""


def test_pyplot_is_used_only_without_axes_and_settings_are_left_alone():
    # A fresh interpreter, because other tests may have imported pyplot.
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
