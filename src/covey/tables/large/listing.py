"""Which files a path, a pattern or a folder stands for."""

import glob
import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from covey.errors import InputError
from covey.tables.conforming import difference
from covey.tables.sources import Source, opened
from covey.text import quoted

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_TABLE_ENDINGS = {".csv", ".tsv", ".parquet", ".pq", ".npy", ".xlsx", ".xlsm", ".xls"}
_PACKED_ENDINGS = {".gz", ".bz2", ".xz", ".zst", ".zip"}


class File(NamedTuple):
    """A file as it was when first seen, since every pass must read the same rows."""

    path: Path  # absolute, for workers
    name: str
    n_bytes: int
    changed: int

    @classmethod
    def at(cls, path: Path) -> File:
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot scan {path}: it is a pipe or a device, which cannot be read twice.")
        with opened(path):
            status = path.stat()
        return cls(path.absolute(), str(path), status.st_size, status.st_mtime_ns)

    @contextmanager
    def opened(self) -> Iterator[Source]:
        with opened(self.path) as source:
            self._require_unchanged()
            yield source._replace(name=self.name)
            self._require_unchanged()

    def _require_unchanged(self) -> None:
        status = self.path.stat()
        if (status.st_size, status.st_mtime_ns) != (self.n_bytes, self.changed):
            raise InputError(f"{self.name} has changed since it was scanned; scan it again.")


class Contents(NamedTuple):
    """The runs of rows in a file: for each, a function that yields them in parts, and their number."""

    file: File
    runs: list[tuple[Callable[[], Iterator[Any]], int]]


def list_files(paths: Paths) -> list[Path]:
    """Those of a pattern or a folder come in natural order, with part-9 before part-10."""
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not (isinstance(given, list | tuple) and given and all(isinstance(path, str | os.PathLike) for path in given)):
        raise InputError(f"Expected a path, a pattern such as sales-*.csv or a list of paths, not {paths!r:.60}.")
    files = [file for path in given for file in _files_of(Path(path))]
    seen: dict[Path, Path] = {}
    for file in files:
        if seen.setdefault(file.resolve(), file) is not file:
            raise InputError(f"{file} would be read twice.")
    return files


def require_same_columns(names: Sequence[str], name: str, first_names: Sequence[str], first_name: str) -> None:
    """Their order does not matter."""
    if problem := difference(names, first_names):
        raise InputError(f"The columns of {name} differ from those of {first_name}: it {problem}.")


def require_outside(output: Path, paths: Sequence[Path]) -> None:
    """Or the next run would read the output as part of the table."""
    place = output.resolve()
    for path in paths:
        if path.resolve() in place.parents or (not path.exists() and place.match(str(path.resolve()))):
            raise InputError(f"{output} would become part of the table {path}; write the result somewhere else.")


def _files_of(path: Path) -> list[Path]:
    if path.is_dir():
        return _tables_in(path)
    if path.exists() or not re.search(r"[*?[]", str(path)):
        return [path]
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)), key=_naturally)  # noqa: PTH207
    if not matches:
        raise InputError(f"Cannot read {path}: no file matches that pattern.")
    return list(dict.fromkeys(file for match in matches for file in (_files_of(match) if match.is_dir() else [match])))


def _tables_in(folder: Path) -> list[Path]:
    # Spark and Excel leave files of their own under such names.
    inside = [file for file in folder.rglob("*") if not any(p[0] in "._~" for p in file.relative_to(folder).parts)]
    analyses = {file.parent for file in inside if file.name == "model.covey"} - {folder}
    files = sorted((file for file in inside if file.parent not in analyses and not file.is_dir()), key=_naturally)
    tables = [file for file in files if file.suffix.lower() in _TABLE_ENDINGS]
    others = [file for file in files if file.suffix.lower() not in _TABLE_ENDINGS]
    for file in others:
        if file.suffix.lower() in _PACKED_ENDINGS and Path(file.stem).suffix.lower() in _TABLE_ENDINGS:
            raise InputError(f"Cannot read {file}: it is compressed; unpack it first.")
    advice = f"name files with other endings by a pattern, such as '{folder / '*'}{others[0].suffix}'" if others else ""
    if not tables:
        advice = f"; {advice}" if others else ""
        raise InputError(
            f"Cannot read {folder}: it is a folder without CSV, TSV, Excel, Parquet or .npy files{advice}."
        )
    if others:
        names = quoted([str(file.relative_to(folder)) for file in others])
        warnings.warn(f"Not read in {folder}: {names}; {advice}.", stacklevel=1)
    return tables


def _naturally(path: Path) -> list[Any]:
    return [[int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]+)", str(path)))], str(path)]
