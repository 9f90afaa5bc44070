"""A result as labelled tables: one set of numbers, shown in a terminal, a notebook or JSON."""

import html
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.text import format_number, printable

_MOST_ROWS, _MOST_COLUMNS = 60, 10


@dataclass(frozen=True, repr=False, eq=False)
class LabelledTable:
    """Numbers with a name for each row and column. Printing shows the top left corner of a large table."""

    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: NDArray[Any]
    formats: dict[str, str] = field(default_factory=dict)  # format specification by column name

    def to_dict(self) -> dict[str, Any]:
        """All labels and values, ready for `json.dumps`."""
        return {"rows": list(self.rows), "columns": list(self.columns), "values": self.values.tolist()}

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)

    def _heading(self) -> str:
        sides = ((self.rows, _MOST_ROWS, "rows"), (self.columns, _MOST_COLUMNS, "columns"))
        cuts = [f"first {most} of {len(labels):,} {what}" for labels, most, what in sides if len(labels) > most]
        return f"{self.title} ({', '.join(cuts)})" if cuts else self.title

    def _lines(self) -> list[list[str]]:
        columns = self.columns[:_MOST_COLUMNS]
        lines = [["", *map(printable, columns)]]
        for name, values in zip(self.rows[:_MOST_ROWS], self.values, strict=False):
            pairs = zip(columns, values, strict=False)
            lines.append([printable(name), *(self._cell(column, value) for column, value in pairs)])
        return lines

    def _cell(self, column: str, value: float) -> str:
        return format(value, self.formats[column]) if column in self.formats else format_number(value)

    def __repr__(self) -> str:
        from rich.cells import cell_len  # a character such as 東 is two cells wide

        lines = self._lines()
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        text = io.StringIO()
        text.write(self._heading())
        for name, *cells in lines:
            text.write("\n" + name + " " * (widths[0] - cell_len(name)))
            for cell, width in zip(cells, widths[1:], strict=True):
                text.write(" " * (width + 2 - cell_len(cell)) + cell)
        return text.getvalue()

    def _repr_html_(self) -> str:
        header, *body = ([html.escape(cell) for cell in line] for line in self._lines())
        rows = ["".join(f"<th>{cell}</th>" for cell in header)]
        rows += [f"<th>{name}</th>" + "".join(f"<td>{cell}</td>" for cell in cells) for name, *cells in body]
        return (
            f'<table class="dataframe {_NO_MATHS}"><caption>{html.escape(self._heading())}</caption>'
            + "".join(f"<tr>{row}</tr>" for row in rows)
            + "</table>"
        )


# Notebooks would otherwise typeset whatever stands between two dollar signs.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """A headline, tables by key (`summary["variance"]`) and notes on what to watch out for."""

    headline: str
    tables: dict[str, LabelledTable]
    notes: Sequence[str] = ()

    def __getitem__(self, key: str) -> LabelledTable:
        return self.tables[key]

    def to_dict(self) -> dict[str, Any]:
        """Everything, uncut and unrounded, ready for `json.dumps`."""
        tables = {key: table.to_dict() for key, table in self.tables.items()}
        return {"headline": self.headline, "tables": tables, "notes": list(self.notes)}

    def __repr__(self) -> str:
        notes = [f"Note: {printable(note)}" for note in self.notes]
        return "\n\n".join([printable(self.headline), *map(repr, self.tables.values()), *notes])

    def _repr_html_(self) -> str:
        headline, *notes = (f"<p>{html.escape(printable(text))}</p>" for text in (self.headline, *self.notes))
        tables = (table._repr_html_() for table in self.tables.values())
        return f'<div class="{_NO_MATHS}">{"".join([headline, *tables, *notes])}</div>'
