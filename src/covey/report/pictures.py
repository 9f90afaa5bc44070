"""The report's pictures, drawn by the functions that users call."""

import base64
import io
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from covey import plots
from covey.findings.chain import Findings
from covey.findings.dimensions import category_model

_WIDTH = 4.9  # inches: two abreast on a desktop, and still legible on a phone
_GROUP = "Segment"
# Text stays text, so that the reader's own fonts draw any script; a fixed salt makes the page reproducible.
_SVG_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "covey"}

Drawings = dict[str, tuple[Callable[..., Axes], float]]  # each with its height


def draw_pictures(findings: Findings) -> dict[str, str]:
    """As data URLs. A picture that the table does not allow is absent."""
    drawings = _of_segments(findings) | _of_dimensions(findings)
    if findings.target and findings.target.regression:
        drawings["regression"] = partial(plots.cv_curve, findings.target.regression.pcr), 3.4
    # The reader's page must not depend on the style that the caller has chosen for their own plots.
    with matplotlib.style.context(["default", _SVG_STYLE]):
        return {name: _as_data_url(draw, height) for name, (draw, height) in drawings.items()}


def _of_segments(findings: Findings) -> Drawings:
    trust, choice, count = findings.trust, findings.segmentation.choice, len(findings.sizes)
    curve = partial(plots.choice_of_k, choice, chosen=count if count in choice.ks else None, noun="segment")
    tree = partial(
        plots.dendrogram, trust.tree, n_clusters=trust.tree_depth, max_leaves=20, names=[""] * len(trust.labels)
    )
    drawings: Drawings = {
        "silhouette_by_k": (curve, 3.3),
        "explained_by_k": (partial(curve, measure="explained"), 3.3),
        "tree": (partial(tree, groups=trust.labels, group_title=_GROUP), 4),
        "stability": (partial(plots.stability_by_cluster, trust.stability, group_title=_GROUP), 3.3),
        "silhouettes": (partial(plots.silhouettes, trust.widths, trust.labels, group_title=_GROUP), 3.3),
    }
    if closest := trust.closest:
        drawings["separation"] = partial(plots.separation, closest.positions, closest.labels, group_title=_GROUP), 4
    return drawings


def _of_dimensions(findings: Findings) -> Drawings:
    dimensions, preparation, rows = findings.dimensions, findings.model.preparation, findings.samples.capped
    groups: dict[str, Any] = {"groups": findings.placed.labels[findings.samples.searched_rows], "group_title": _GROUP}
    drawings: Drawings = {}
    if dimensions.pca.n_components_ > 1:
        drawings["scree"] = partial(plots.scree, dimensions.pca, parallel=dimensions.chance, dropped=False), 4.4
        weighted = dimensions.weighted(rows, preparation.names)
        drawings["biplot"] = partial(plots.biplot, dimensions.pca, weighted, max_arrows=6, **groups), 4.4
    fitted = preparation.capped(findings.samples.fitted)
    if np.count_nonzero(varies := preparation.is_number & (np.fmax.reduce(fitted) > np.fmin.reduce(fitted))) > 1:
        numbers, names = fitted[:, varies], np.array(preparation.names, dtype=object)[varies].tolist()
        drawings["correlations"] = partial(plots.correlation_map, numbers, names=names, max_columns=16), 4.6
    if mapped := category_model(rows, preparation, dimensions.weights):
        drawings["categories"] = partial(plots.category_map, *mapped, max_labels=14, max_arrows=0, **groups), 4.6
    return drawings


def _as_data_url(draw: Callable[..., Axes], height: float) -> str:
    figure, svg = Figure((_WIDTH, height), layout="constrained"), io.BytesIO()
    draw(ax=figure.subplots())
    # Laid out once here, the figure is spared the trial drawing that saving would make for the purpose.
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
