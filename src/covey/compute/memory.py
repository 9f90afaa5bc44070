"""Arrays that may be too large for the machine, and arrays that start on a cache line."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from numpy.typing import DTypeLike, NDArray

from covey.errors import TooLargeError

CACHE_LINE = 64
NO_MEMORY = np.empty(0)  # stands in for working memory until a thread gets its own
_CONTAINER_LIMITS = Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes")
_NEVER_REFUSED = 2**24  # bytes; asking the system takes longer than filling less


def free_bytes() -> int:
    """The least of what the system, a container and `ulimit -v` leave."""
    process, rooms = psutil.Process(), [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        if path.is_file() and (limit := path.read_text().strip()).isdecimal():
            rooms.append(int(limit) - process.memory_info().rss)
    if hasattr(process, "rlimit") and (most := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        rooms.append(most - process.memory_info().vms)
    return max(0, min(rooms))


def aligned(size: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Like `np.empty`, but no vector straddles two cache lines."""
    memory = np.empty(size + CACHE_LINE, dtype)
    start = -memory.__array_interface__["data"][0] % CACHE_LINE // memory.itemsize
    return memory[start : start + size]


def require_room(n_floats: int, purpose: str, advice: str = "") -> None:
    """Systems grant more memory than they have, and kill the process that uses it. So refuse beforehand."""
    if 8 * n_floats > _NEVER_REFUSED and 8 * n_floats > (free := free_bytes()):
        raise _too_large(n_floats, purpose, f"{_size(free)} is free{advice}")


def large_array(shape: tuple[int, ...], purpose: str) -> NDArray[Any]:
    """An empty float64 array, or a refusal that gives its size."""
    n_floats = math.prod(shape)
    require_room(n_floats, purpose)
    try:
        return aligned(n_floats).reshape(shape)
    except MemoryError:
        raise _too_large(n_floats, purpose, "this process may not have that much") from None


def _too_large(n_floats: int, purpose: str, obstacle: str) -> TooLargeError:
    return TooLargeError(f"{purpose} would take {_size(8 * n_floats)} of memory, and {obstacle}.")


def _size(n_bytes: int) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.0f} MB"
