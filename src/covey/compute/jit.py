"""The compile decorators, and the disk cache behind them."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import config, njit, types
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.extending import overload, overload_method, register_jitable

from covey import progress
from covey.compute.waiting import interruptible

# Kernels allocate nothing, so they can do without reference counts, which are atomic and slow in a hot loop.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINE_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A compiled loop that Python calls. It compiles on first use, releases the GIL and is cached on disk."""
    dispatcher = njit(**_OPTIONS)(function)
    # Pickled by name. Numba would send its code, for each worker to compile without the cache.
    dispatcher.__reduce_ex__ = lambda _: function.__qualname__
    # LLVM calls back into Python, where Ctrl-C would be raised and lost.
    dispatcher._compile_for_args = interruptible(lambda _: True)(dispatcher._compile_for_args)
    with contextlib.suppress(RuntimeError):  # Numba's word for "no folder is writable"
        dispatcher._cache = _KernelCache(function)
    return dispatcher


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A piece of a kernel. Only compiled code can call it."""
    return njit(**_INLINE_OPTIONS)(function)


def shared[Function: Callable[..., Any]](function: Function) -> Function:
    """A formula that is plain Python to Python, and a piece of a kernel to kernels."""
    return register_jitable(**_INLINE_OPTIONS)(function)


def by_type[Function: Callable[..., Any]](function: Function) -> Any:
    """A piece of a kernel with other versions: `@piece.register(T)` marks the one for a first argument of type T."""
    versions: dict[type, Callable[..., Any]] = {}

    @functools.wraps(function)
    def choose(first: Any, *_: Any) -> Any:
        return versions.get(first.instance_class, function)

    overload(function, jit_options=_INLINE_OPTIONS, strict=False)(choose)
    vars(function)["register"] = lambda kind: lambda version: versions.setdefault(kind, version)
    return function


def kernel_method[Function: Callable[..., Any]](declaration: Function) -> Function:
    """Marks a method of a protocol. Kernels can then call it on any named tuple that defines it."""
    name = declaration.__name__

    @functools.wraps(declaration)
    def choose(self: Any, *_: Any) -> Any:
        return getattr(self.instance_class, name, None)

    overload_method(types.BaseNamedTuple, name, jit_options=_INLINE_OPTIONS, strict=False)(choose)
    return declaration


@functools.cache
def _source_digest() -> bytes:
    """A hash of every file that kernels are built from; Numba itself watches only a kernel's own file."""
    digest = hashlib.sha256()
    engine = Path(__file__).parent
    for path in sorted(engine.parent.rglob("*.py")):
        source = path.read_bytes()
        if path.parent == engine or __name__.encode() in source:
            digest.update(source)
    return digest.digest()


class _KernelCache(FunctionCache):
    """One index per signature and CPU.

    Numba numbers the entries of a shared index without a lock, so two processes that compile different
    signatures at once can leave one signature pointing at the other's machine code.
    """

    def _file_for(self, signature: Any, codegen: Any) -> Any:
        variant = repr((signature, codegen.magic_tuple(), config.BOUNDSCHECK)).encode()
        name = f"{self._impl.filename_base}-{hashlib.sha256(variant).hexdigest()[:16]}"
        return IndexDataCacheFile(self.cache_path, name, _source_digest())

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own first imports all that compiling needs. Compiled code needs only its runtime."""
        self._cache_file = self._file_for(sig, target_context.codegen())
        rtsys.initialize(target_context)
        try:
            compiled = self._load_overload(sig, target_context)
        except OSError:
            compiled = None
        if compiled is None:
            progress.step("compiling for this CPU (first run only)")
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        self._cache_file = self._file_for(sig, data.codegen)
        with contextlib.suppress(OSError):  # a full disk costs the cache, not the result
            super().save_overload(sig, data)
