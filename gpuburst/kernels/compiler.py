"""Compiles one Python function with numba for the CPU and with CuPy for the GPU.

docs/architecture.md lists the rules that a kernel keeps so that both compilers agree.
"""

import pickle
import types
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from gpuburst.core.arrays import Array, DeviceArray

# Inside a kernel these are machine numbers, or vectors of them, whose types the compilers infer.
Number: TypeAlias = Any

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without numba's reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}

# numba's cache misses a change to a helper in another file, so its key covers the whole layer.
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def inline(helper: Function) -> Function:
    """Let kernels call `helper`. It stays a plain function."""
    register_jitable(forceinline=True, **_OPTIONS)(helper)
    return helper


@register_jitable(forceinline=True, fastmath={"reassoc", "contract"}, **_OPTIONS)
def plus(total: Number, term: Number) -> Number:
    """A step of a sum of floats that may be taken in any order, and so in vectors."""
    return total + term


class _Cache(FunctionCache):
    """numba's cache, but quick to start. A full disk or a damaged file costs a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's own first imports all that it can compile, which is a quarter of a short command.
        try:
            return self._load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(OSError):
                self.flush()

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


def cpu_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use, for the CPU only. It runs without the GIL."""
    keyed = types.FunctionType(function.__code__, function.__globals__)
    keyed.__qualname__ = f"{function.__name__}_{_SOURCES:08x}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(keyed)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles anew
        compiled._cache = _Cache(keyed)
    return compiled


class Kernel:
    """A function that a device can launch. `cuda.translate` gives its GPU form."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function
        self.on_cpu = cpu_kernel(function)


class Device(Protocol):
    """What the code around a kernel needs to know of the place where it runs."""

    name: str
    xp: Any  # numpy or cupy
    budget: int  # bytes of working memory for one task
    cache: int  # bytes of cache that a thread has to itself
    threads: int  # how many threads one launch needs to keep the device busy
    tile: int  # resamples that a warp takes at a time

    def put(self, array: Array) -> DeviceArray: ...

    def get(self, array: DeviceArray) -> Array: ...

    def empty(self, shape: tuple[int, ...], dtype: Any) -> DeviceArray: ...

    def launch(
        self, kernel: Kernel, *args: Any, threads: int = 0, warps: int = 0, layers: int = 1
    ) -> None:
        """Run `kernel`, which has work for so many threads or warps in each layer."""

    def __enter__(self) -> object: ...

    def __exit__(self, *error: object) -> None: ...
