"""Where a table's bytes come from: a file, a pipe, standard input or an open file object."""

import os
import sys
from pathlib import Path

STANDARD_INPUT = Path("-")


def is_read_from(file: Path, source: Path) -> bool:
    """Whether reading `source` reads `file`, under any name or redirected to standard input."""
    try:
        return os.path.samestat(
            file.stat(), os.fstat(sys.stdin.fileno()) if source == STANDARD_INPUT else source.stat()
        )
    except (OSError, ValueError, AttributeError):  # One is absent, or standard input is closed or is no file.
        return False
