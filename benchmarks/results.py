"""Measurements as lines of a table. The manual's page is the only place that keeps them, and the chart reads it."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from suites import SUITES, Row
from timing import Measurement

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
_COLUMNS = ["Task", "Input", "Covey", "Fastest peer", "Speed-up", "Goal", "Extra MB", "Answer differs by"]
HEADING = f"| {' | '.join(_COLUMNS)} |\n{'|---' * len(_COLUMNS)}|"


class Library(NamedTuple):
    title: str
    module: str


LIBRARIES = {
    "sklearn": Library("scikit-learn", "sklearn"),
    "elkan": Library("scikit-learn, Elkan", "sklearn"),
    "ten starts": Library("scikit-learn, 10 starts", "sklearn"),
    "intelex": Library("intelex", "sklearnex"),
    "vector": Library("fastcluster, vector", "fastcluster"),
    "scipy": Library("SciPy", "scipy"),
    "bare": Library("XᵀX and eigh", "numpy"),
    "torch": Library("PyTorch", "torch"),
    "polars": Library("Polars", "polars"),
    "matplotlib": Library("Matplotlib", "matplotlib"),
} | {
    name: Library(name, name)
    for name in ("faiss", "bkmeans", "superkmeans", "fastcluster", "quitefastmst", "prince", "pandas", "seaborn", "R")
}


def as_line(row: Row, ours: Measurement, theirs: Measurement | None = None) -> str:
    # R and whole commands run in child processes, whose memory is not seen from here.
    sizes = [each.megabytes for each in (ours, theirs) if each and each.library != "R" and not row.is_process]
    cells = [row.task, str(row.table), _time(ours), "", "", "", " / ".join(f"{size:.0f}" for size in sizes), ""]
    if theirs:
        ratio, difference = theirs.median / ours.median, ours.answer / theirs.answer - 1
        cells[3:5] = f"{LIBRARIES[theirs.library].title} {_time(theirs)}", f"**{ratio:.{1 + (ratio < 1)}f}×**"
        cells[5] = f"{row.goal:.2g}×" + (", short" if ratio < row.goal else "")
        cells[7] = "" if math.isnan(difference) else f"{difference:.0e}" if difference else "0"
    return f"| {' | '.join(cells)} |"


def _time(measurement: Measurement) -> str:
    median, spread = measurement.median, (max(measurement.seconds) - min(measurement.seconds)) / 2
    return (f"{median:.3g} s" if median >= 0.9995 else f"{median * 1000:.3g} ms") + f" ±{spread / median:.0%}"


def write_docs(suite: str, lines: list[str]) -> None:
    """If the page has a place for the suite. Rows that were not measured again keep their figures."""
    from chart import draw

    page = PAGE.read_text(encoding="utf-8")
    if not _table_of(suite, page):
        return
    by_name = {tuple(_cells(line)[:2]): line for line in _table_of(suite, page)[1].splitlines() + lines}
    kept = [by_name[name] for row in SUITES[suite] if (name := (row.task, str(row.table))) in by_name]
    start, stop = _table_of(suite, page).span(1)
    page = page[:start] + "\n".join([HEADING, *kept]) + "\n" + page[stop:]
    PAGE.write_text(page, encoding="utf-8")
    ratios = {name: _ratios(table[1]) for name in SUITES if (table := _table_of(name, page))}
    draw({name: rows for name, rows in ratios.items() if rows}, PAGE.with_name("speed.png"))


def _table_of(suite: str, page: str) -> re.Match[str] | None:
    return re.search(rf"<!-- suite {suite} -->\n\n((?:\|.*\n)*)", page)


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip("|").split("|")]


def _ratios(table: str) -> list[tuple[float, bool]]:
    """With whether each falls short."""
    rows = map(_cells, table.splitlines()[2:])
    return [(float(cells[4].strip("*×")), "short" in cells[5]) for cells in rows if cells[4]]
