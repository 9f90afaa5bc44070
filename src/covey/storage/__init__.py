"""The model file: `save` and `load`. The format is set out in docs/models.md.

    object ⇄ record ⇄ JSON and arrays ⇄ ZIP file
       kinds.py   fields.py      archive.py

A *record* is a dataclass. The names of its fields are those in the file, and their annotations are the checks that
`load` makes; `fields.py` lists what they may be. A frozen dataclass of plain data is its own record. An estimator has
a separate one, with `of(model)` and `restore()`, so that its private attributes can change while the file does not.

To add a kind:

1. Give it a line in `kinds.KINDS`.
2. Check in `__post_init__` or `restore` whatever the annotations cannot, above all indices. Any exception from those
   is reported as a damaged file.
3. Add an example to tests/storage/examples.py, and put it in tests/saved/ as that file says.

An object with a method `__covey_saved__()` is saved as whatever that returns.

Released files must load for ever. To add, rename or drop a field of a record, or a parameter of an estimator, raise
`VERSION` and add a step to `migrations.py`.
"""

import os
from typing import Any

from covey.compute.rows import Array
from covey.errors import InputError, TooLargeError
from covey.storage.archive import NotAModelError, read_archive, write_archive
from covey.storage.fields import Reader, Writer
from covey.storage.kinds import KINDS, kind_of
from covey.storage.migrations import STEPS
from covey.text import printable

__all__ = ["load", "save"]

VERSION = 3


class _TooNewError(Exception):
    """The file comes from a later release."""


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model or a result to `path`, whole or not at all. The same model gives the same bytes."""
    model = model.__covey_saved__() if hasattr(type(model), "__covey_saved__") else model
    name, writer = type(model).__name__, Writer()
    if kind_of(type(model)) is None:
        what = f"the class {model.__name__}" if isinstance(model, type) else f"an object of type {name}"
        raise InputError(f"Cannot save {what}: save takes one of Covey's own fitted models or results, then a path.")
    try:
        document = writer.write(model)
        _restored(document, writer.arrays)  # better to fail now than on the day the file is needed
    except ValueError as error:
        raise InputError(f"Cannot save this {name}: {_clause(error)}.") from error
    write_archive(path, {"version": VERSION, **document}, writer.arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """The model or result that `save` wrote to `path`. Nothing in the file is run as code."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # noqa: PTH113 (Path.is_file can raise)
        reason = "there is no such file, or no permission to read it"
        reason = "it is a folder; name the model file in it" if os.path.isdir(path) else reason  # noqa: PTH112
        raise InputError(f"Cannot read {path}: {reason}.")
    try:
        document, arrays = read_archive(path)
        return _restored(_current(document, arrays), arrays)
    except NotAModelError:
        raise InputError(f"{path} is not a Covey model file.") from None
    except _TooNewError as error:
        raise InputError(f"{path} has {_clause(error)}, which only a later release of Covey can read.") from None
    except MemoryError as error:
        raise TooLargeError(f"{path} is too large for the memory that is free.") from error
    except ImportError:  # the installation is at fault
        raise
    except Exception as error:  # ZIP, JSON, NumPy and the records each fail in ways of their own
        raise InputError(f"{path} is damaged: {_clause(error)}.") from error


def _current(document: dict[str, Any], arrays: dict[str, Array]) -> dict[str, Any]:
    """The document in today's version."""
    version, kind = document.pop("version", None), document.get("kind")
    if type(version) is not int or version < 1:
        raise ValueError("it has no format version")
    if version > VERSION:
        raise _TooNewError(f"format version {version}")
    if isinstance(kind, str) and kind not in KINDS:
        raise _TooNewError(f"a model of the kind {kind!r}")
    for older in range(version, VERSION):
        STEPS[older](document, arrays)
    return document


def _restored(document: dict[str, Any], arrays: dict[str, Array]) -> Any:
    return Reader(arrays).read(document, object, "the model", {})


def _clause(error: Exception) -> str:
    """Messages may quote the file, which can hold anything."""
    return printable(str(error)[:200]).rstrip(".") or "it ends too soon"
