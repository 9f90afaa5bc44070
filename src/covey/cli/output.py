"""Results of the method commands, on standard output and in files."""

import dataclasses
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TextIO

from covey.compute.rows import Array
from covey.decomposition.notes import component_names
from covey.errors import InputError
from covey.summary import LabelledTable, Summary
from covey.tables.selection import Selection
from covey.tables.sources import is_read_from
from covey.tables.writing import replacing, require_other_file, writable_path

_PICTURE_FORMATS = (".png", ".svg", ".pdf")


def check_outputs(
    table: Path | None,
    rows: Path | None,
    pictures: Sequence[Path | None] = (),
    other: Path | None = None,
    *,
    model: Path | None = None,
    row_formats: Sequence[str] = (".csv",),
) -> None:
    """Refuse a bad output path before the work, not after it. `table` and `model` are read; `other` has any name."""
    paths = [path for path in (rows, *pictures, other) if path is not None]
    for path in paths:
        require_other_file(path, table)
        if model is not None and is_read_from(path, model):
            raise InputError(f"{path} is the model being read; write the result somewhere else.")
        allowed = row_formats if path is rows else _PICTURE_FORMATS
        if path is not other and path.suffix.lower() not in allowed:
            raise InputError(f"Cannot write {path}: its name must end in {' or '.join(allowed)}.")
    if len(set(map(writable_path, paths))) < len(paths):
        raise InputError("Two results would go to the same file; give each a name of its own.")


def save_picture(draw: Callable[..., object], path: Path, width: float = 8) -> None:
    from matplotlib.figure import Figure

    figure = Figure((width, 6), layout="constrained")
    draw(ax=figure.subplots())
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=150)


def print_summary(
    selection: Selection, summary: Summary, lines: Sequence[str] = (), file: TextIO | None = None
) -> None:
    """`lines` go between the tables and the notes."""
    notes = [*selection.notes, *summary.notes]
    print(dataclasses.replace(summary, lines=[*summary.lines, *lines], notes=notes), file=file)


def print_json(selection: Selection, summary: Summary, model: Any, attributes: Sequence[str], **more: Any) -> None:
    """The fitted `attributes` go by their own names, less the last underscore."""
    result = {"rows": selection.cells.height, "columns": selection.cells.columns}
    result |= {name: getattr(model, f"{name}_") for name in attributes} | more
    print(json.dumps(result | {"notes": [*selection.notes, *summary.notes]}, default=_plain))


def place_supplementary(model: Any, X: Any, selection: Selection, names: Sequence[str]) -> Summary:
    """Where the columns `names` of the selected rows lie on the fitted components."""
    return model.supplementary(X, selection.further(names), selection.weights) if names else Summary("", {})


def drawable(supplementary: Summary) -> Summary | None:
    """Maps show only supplementary categories."""
    return supplementary if "categories" in supplementary.tables else None


def named_scores(scores: Array, prefix: str = "PC") -> dict[str, Array]:
    return dict(zip(component_names(scores.shape[1], prefix), scores.T, strict=True))


def _plain(value: Any) -> Any:
    return {"names": list(value.rows), "values": value.values} if isinstance(value, LabelledTable) else value.tolist()
