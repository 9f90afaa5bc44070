"""The findings as one HTML page that needs no network and no scripts."""

from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from covey import __version__, plots
from covey.findings import statements
from covey.findings.chain import Findings
from covey.findings.segmentation import TREE_ROWS
from covey.plots._colours import ink_on
from covey.report.pictures import draw_pictures
from covey.text import counted, format_number, listed, percent, printable

_MOST_COLUMNS_LISTED = 100
_LONGEST_TEXT = 1500  # characters; with the limits on lists, this bounds the size of the page


def render(findings: Findings, title: str, command: str, rows_file: str = "rows.csv") -> str:
    environment = Environment(
        loader=PackageLoader("covey.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    environment.filters.update(
        counted=counted,
        percent=percent,
        number=format_number,
        listed=listed,
        colour=plots.cluster_colour,
        ink_on=ink_on,
    )
    # In a long list, the columns that were left out or changed matter most.
    columns = findings.columns
    if len(columns) > _MOST_COLUMNS_LISTED:
        columns = sorted(columns, key=lambda column: (findings.cleaned.roles[column.name].is_used, -len(column.steps)))
        columns = columns[: _MOST_COLUMNS_LISTED // 2]
    return environment.get_template("report.html").render(
        findings=findings,
        say=statements,
        trust=findings.trust,
        choice=findings.segmentation.choice,
        segments=range(len(findings.sizes)),
        n_rows=findings.n_rows,
        n_used=len(findings.model.preparation.recipes),
        columns=columns,
        loadings=findings.dimensions.loadings(findings.model.preparation.names),
        tree_rows=TREE_ROWS,
        pictures={name: Markup(url) for name, url in draw_pictures(findings).items()},
        title=title,
        rows_file=rows_file,
        command=Markup.escape(printable(command)),
        versions={"Covey": __version__} | {name: version(name) for name in ("NumPy", "SciPy", "Numba", "Polars")},
    )


def _shown(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return printable(value if len(value) <= _LONGEST_TEXT else f"{value[:_LONGEST_TEXT]}…")
