"""What a neural command found, and how it is printed."""

import dataclasses
import sys
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from covey.cli.neural.request import Request
from covey.cli.output import print_json, print_summary
from covey.tables.selection import Selection
from covey.tables.writing import send_csv

_ATTRIBUTES = ("visible", "n_iter", "loss_curve", "validation_loss_curve", "classes", "n_labelled")


@dataclass
class Outcome:
    request: Request
    model: Any
    chosen: Selection
    lines: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)  # what the lines say, for JSON
    rows: pl.DataFrame | None = None  # those that went to no file

    def print(self) -> None:
        summary = self.model.summary()
        summary = dataclasses.replace(summary, notes=[*summary.notes, *self.notes])
        if self.request.json:
            attributes = [name for name in _ATTRIBUTES if hasattr(self.model, f"{name}_")]
            history = [dataclasses.asdict(stage) for stage in self.model.history_]
            results = None if self.rows is None else _as_lists(self.rows)
            print_json(self.chosen, summary, self.model, attributes, history=history, **self.figures, results=results)
            return
        if self.rows is not None:
            send_csv([self.rows], sys.stdout.buffer)
        print_summary(self.chosen, summary, self.lines, sys.stdout if self.rows is None else sys.stderr)


def _as_lists(rows: pl.DataFrame) -> dict[str, list[Any]]:
    return {column.name: column.to_list() for column in rows}
