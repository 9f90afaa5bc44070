"""The errors that Covey raises for input that the user can put right."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from covey.text import listed


class InputError(ValueError):
    """Bad data or a bad option. The message is one sentence that names the cause."""


class TooFewRowsError(InputError):
    """More clusters were asked for than the table has distinct rows."""


class TooManyComponentsError(InputError):
    """More components were asked for than the table can have."""


class TooLargeError(InputError, MemoryError):
    """The work is past a limit, or needs more memory than is free."""


class TotalsError(InputError):
    """The last row of a file holds totals. A caller that can set those aside may go on with the `table`."""

    def __init__(self, message: str, table: Any = None) -> None:
        super().__init__(message)
        self.table = table


class RowsError(InputError):
    """Some rows cannot be used. A caller that knows them by other names can say so in its own words."""

    def __init__(self, problem: str, rows: Sequence[int]) -> None:
        super().__init__(problem, rows)
        self.problem, self.rows = problem, rows

    @classmethod
    def in_column(cls, column: str | int, problem: str, rows: Sequence[int]) -> RowsError:
        name = repr(column).replace("{", "{{").replace("}", "}}")
        return cls(f"Column {name} {problem}", rows)

    def __str__(self) -> str:
        return self.naming("row", [str(row) for row in self.rows], " (counting from 0)")

    def moved(self, first: int) -> RowsError:
        """For rows that were counted within a part, whose own first row is `first`."""
        return type(self)(self.problem, [first + row for row in self.rows])

    def naming(self, noun: str, names: Sequence[str], remark: str = "") -> str:
        """The message, with the rows put where `problem` has {}."""
        return self.problem.format(f"{noun}{'s' * (len(names) > 1)} {listed(names)}{remark}")


class FileRowsError(RowsError):
    """The same, for users who count rows from 1."""

    def __str__(self) -> str:
        return self.naming("row", [str(row + 1) for row in self.rows])


@contextmanager
def naming(origin: str, first: int = 0) -> Iterator[None]:
    """An error about part of a table says where that is: in which file, if any, and from which of its rows on."""
    try:
        yield
    except InputError as error:
        moved = error.moved(first) if isinstance(error, RowsError) else error
        if not origin or (moved is error and origin in str(error)):
            raise moved from None
        raise (TooLargeError if isinstance(error, TooLargeError) else InputError)(f"{origin}: {moved}") from None


class MissingExtraError(ImportError):
    """An optional part of Covey is not installed. The message names the command that installs it."""

    def __init__(self, extra: str, need: str) -> None:
        folder, pip = Path(__file__).parents[2], f"{shlex.quote(sys.executable)} -m pip"
        # Covey is on no public index, so its name alone would install a stranger's package.
        where = f"{pip} install -e {shlex.quote(f'{folder}[{extra}]')}"
        if not (folder / "pyproject.toml").is_file():
            where = f'{pip} install ".[{extra}]" in the folder of Covey\'s source'
        super().__init__(f"{need}: run {where}")
