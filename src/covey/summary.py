"""A result as labelled tables: one set of numbers, shown in a terminal or a notebook."""

import html
import shutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.text import format_number, printable

_MOST_ROWS, _MOST_COLUMNS = 60, 24
# Notebooks would otherwise typeset whatever stands between two dollar signs.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


@dataclass(frozen=True, repr=False, eq=False)
class LabelledTable:
    """Numbers with a name for each row and column. Printing shows the top left corner of a large table."""

    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: NDArray[Any]
    formats: dict[str, str] = field(default_factory=dict)  # format specification by column name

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
        names, *columns = zip(*lines, strict=True)
        name_width, room = max(map(cell_len, names)), shutil.get_terminal_size((120, 0)).columns
        margin = [name + " " * (name_width - cell_len(name)) for name in names]
        # Columns that do not fit the terminal continue in a panel below.
        panels = [margin]
        for cells in columns:
            width = 2 + max(map(cell_len, cells))
            if panels[-1] is not margin and cell_len(panels[-1][0]) + width > room:
                panels.append(margin)
            pairs = zip(panels[-1], cells, strict=True)
            panels[-1] = [line + " " * (width - cell_len(cell)) + cell for line, cell in pairs]
        return self._heading() + "\n" + "\n\n".join("\n".join(panel) for panel in panels)

    def _repr_html_(self) -> str:
        header, *body = ([html.escape(cell) for cell in line] for line in self._lines())
        rows = ["".join(f"<th>{cell}</th>" for cell in header)]
        rows += [f"<th>{name}</th>" + "".join(f"<td>{cell}</td>" for cell in cells) for name, *cells in body]
        return (
            f'<table class="dataframe {_NO_MATHS}"><caption>{html.escape(self._heading())}</caption>'
            + "".join(f"<tr>{row}</tr>" for row in rows)
            + "</table>"
        )


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """A headline, tables by key (`summary["variance"]`) and notes on what to watch out for."""

    headline: str
    tables: dict[str, LabelledTable]
    notes: Sequence[str] = ()
    lines: Sequence[str] = ()  # plain text that follows the tables

    def __getitem__(self, key: str) -> LabelledTable:
        return self.tables[key]

    def __repr__(self) -> str:
        notes = [f"Note: {printable(note)}" for note in self.notes]
        lines = "\n".join(map(printable, self.lines))
        return "\n\n".join(filter(None, [printable(self.headline), *map(repr, self.tables.values()), lines, *notes]))

    def _repr_html_(self) -> str:
        headline, *notes = (
            f"<p>{html.escape(printable(text))}</p>" for text in (self.headline, *self.lines, *self.notes)
        )
        tables = (table._repr_html_() for table in self.tables.values())
        return f'<div class="{_NO_MATHS}">{"".join([headline, *tables, *notes])}</div>'


class Summarised(ABC):
    """Shows itself as its summary, in a terminal and in a notebook."""

    @abstractmethod
    def summary(self) -> Summary: ...

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
