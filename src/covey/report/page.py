"""The findings as one HTML page that needs no network and no scripts."""

import base64
import io
from collections.abc import Callable
from functools import partial
from importlib.metadata import version

import matplotlib.style
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from covey import __version__, plots
from covey.findings.chain import Findings
from covey.findings.segmentation import N_STARTS
from covey.findings.statements import separation
from covey.plots._colours import ink_on
from covey.text import counted, percent, printable

_MOST_COLUMNS_LISTED = 200
# Text stays text, so that the reader's own fonts draw any script; a fixed salt makes the page reproducible.
_SVG_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "covey"}


def render(findings: Findings, title: str, command: str) -> str:
    environment = Environment(
        loader=PackageLoader("covey.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    environment.filters.update(
        counted=counted, percent=percent, separation=separation, colour=plots.cluster_colour, ink_on=ink_on
    )
    # In a long list, the columns that were left out matter most.
    columns = findings.columns
    if len(columns) > _MOST_COLUMNS_LISTED:
        columns = sorted(columns, key=lambda column: column.role in ("numeric", "categorical"))[:_MOST_COLUMNS_LISTED]
    return environment.get_template("report.html").render(
        findings=findings,
        segmentation=findings.segmentation,
        columns=columns,
        n_used=sum(column.role in ("numeric", "categorical") for column in findings.columns),
        n_starts=N_STARTS,
        pictures=_pictures(findings),
        title=title,
        command=command,
        versions={"Covey": __version__} | {name: version(name) for name in ("NumPy", "Numba", "Polars")},
    )


def _pictures(findings: Findings) -> dict[str, str]:
    segmentation, pca = findings.segmentation, findings.pca
    kmeans, n_lines = segmentation.kmeans, min(findings.prepared.width, 20)
    drawings = {
        "profiles": (partial(plots.cluster_profiles, kmeans, group_title="Segment"), max(3, 1.2 + 0.27 * n_lines)),
        "silhouettes": (partial(plots.silhouette_by_k, segmentation.silhouettes, chosen=segmentation.n_clusters), 4),
        "scree": (partial(plots.scree, pca, parallel=False, dropped=False), 4),
    }
    if pca.n_components_ > 1:
        biplot = partial(plots.biplot, pca, findings.prepared, groups=kmeans.labels_, group_title="Segment")
        drawings["biplot"] = biplot, 5.6
    # The reader's page must not depend on the style that the caller has chosen for their own plots.
    with matplotlib.style.context(["default", _SVG_STYLE]):
        return {name: _as_data_url(draw, height) for name, (draw, height) in drawings.items()}


def _as_data_url(draw: Callable[..., Axes], height: float) -> str:
    figure, svg = Figure((7, height), layout="constrained"), io.BytesIO()
    draw(ax=figure.subplots())
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
