"""The container: an uncompressed ZIP file of one JSON document and some arrays of numbers."""

import json
import math
import os
import zipfile
from pathlib import Path
from typing import IO, Any

from numpy.lib import format as npy

from covey.compute.memory import require_room
from covey.compute.rows import Array

_DOCUMENT = "covey.json"
_NAME_OFFSET = 30  # of the first member's name in a ZIP file
_FLOATS_PER_VALUE = 10  # the memory that Python takes for a value of JSON, however short its text


class NotAModelError(Exception):
    """The file is something else altogether."""


def holds_numbers(dtype: Any) -> bool:
    return dtype.kind in "biuf" and dtype.itemsize <= 8


def write_archive(path: str | os.PathLike[str], document: dict[str, Any], arrays: dict[str, Array]) -> None:
    from covey.tables.writing import replacing  # it brings Polars, which loading may not need

    # A ZipInfo has a fixed date, so the bytes depend on the model alone.
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), json.dumps(document, allow_nan=False))
        for name, array in arrays.items():
            member = zipfile.ZipInfo(name)
            member.file_size = array.nbytes  # by which it takes 64-bit sizes
            with archive.open(member, "w") as file:
                npy.write_array(file, array, version=(1, 0), allow_pickle=False)


def read_archive(path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, Array]]:
    """Every member is read to its end, where its checksum is compared."""
    with Path(path).open("rb") as file, _opened(file) as archive:
        members = archive.infolist()
        if any(member.compress_type != zipfile.ZIP_STORED for member in members):
            raise ValueError("it has been compressed, and Covey unpacks nothing")
        size = sum(max(member.file_size, member.compress_size) for member in members)
        if size > os.fstat(file.fileno()).st_size:
            raise ValueError("its parts claim to be larger than the file")
        require_room(size // 8, "The model")
        text = archive.read(_DOCUMENT)
        require_room(size // 8 + _FLOATS_PER_VALUE * sum(map(text.count, b",[{")), "The model")
        document = json.loads(text)
        if not isinstance(document, dict):
            raise NotAModelError
        return document, {part.filename: _array(archive, part) for part in members if part.filename != _DOCUMENT}


def _opened(file: IO[bytes]) -> zipfile.ZipFile:
    start = file.read(_NAME_OFFSET + len(_DOCUMENT))
    if start[_NAME_OFFSET:] != _DOCUMENT.encode():
        raise NotAModelError
    if not zipfile.is_zipfile(file):
        raise ValueError("its end is missing")
    return zipfile.ZipFile(file)


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    with archive.open(member) as file:
        if npy.read_magic(file) != (1, 0):
            raise ValueError(f"{member.filename} is not in version 1.0 of NumPy's format")
        shape, _, dtype = npy.read_array_header_1_0(file)
        # NumPy would allocate whatever the header says.
        if not holds_numbers(dtype) or math.prod(shape) * dtype.itemsize != member.file_size - file.tell():
            raise ValueError(f"{member.filename} is not an array of numbers of the size that it claims")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False).astype(dtype.newbyteorder("="), copy=False)
