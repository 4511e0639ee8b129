"""A task and its items, packed for workers. Large arrays travel apart, so that they go once."""

import functools
import io
import pickle
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import cloudpickle
from numba.core.dispatcher import Dispatcher

from gpuburst.core.errors import GpuburstError
from gpuburst.engine.fingerprints import CACHED_FUNCTION
from gpuburst.engine.stores import is_on_disk, lean_state
from gpuburst.engine.threads import Task
from gpuburst.kernels.compiler import Kernel
from gpuburst.store.arrays import StoredArray
from gpuburst.store.base import Store

LARGE_BYTES = 1 << 18
MOST_BUFFERS = 16  # every task depends on each, which costs the scheduler time

Stores: TypeAlias = dict[Path, dict[str, str]]  # with the digests of their arrays


class _Packer(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=5, buffer_callback=self._stays_inside)
        self.buffers: list[memoryview] = []
        self.stores: Stores = {}

    def _stays_inside(self, buffer: pickle.PickleBuffer) -> bool:
        if is_large := buffer.raw().nbytes >= LARGE_BYTES and len(self.buffers) < MOST_BUFFERS:
            self.buffers.append(buffer.raw())
        return not is_large

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, StoredArray):
            self.stores.setdefault(value.store, {})
        elif isinstance(value, Store) and is_on_disk(value):
            self.stores[value.path] = value.attributes["arrays"]
            return object.__new__, (type(value),), lean_state(value)
        elif isinstance(value, Kernel | Dispatcher):
            # A copy would be compiled anew, where the worker's own is in numba's cache.
            function = value.function if isinstance(value, Kernel) else value.py_func
            if (
                function.__module__.startswith("gpuburst.")
                and "<" not in function.__code__.co_qualname
            ):
                return pkgutil.resolve_name, (f"{function.__module__}:{function.__name__}",)
        elif isinstance(value, CACHED_FUNCTION):
            return functools.cache, (value.__wrapped__,)
        return super().reducer_override(value)


def pack(task: Task, items: Sequence[Any]) -> tuple[bytes, list[memoryview], Stores]:
    """The pickle, the large buffers that it leaves out, and the stores that it names."""
    packer = _Packer(file := io.BytesIO())
    try:
        packer.dump((task, items))
    except (pickle.PicklingError, TypeError) as error:
        raise GpuburstError(
            f"The work cannot be sent to the cluster: {error}. A function of your own must not "
            'hold open files, locks or connections. Or use scheduler="local".'
        ) from error
    return file.getvalue(), packer.buffers, packer.stores


@dataclass
class Parcel:
    """A worker opens it once, and what it held lasts as long as Dask keeps the parcel."""

    pickled: bytes
    stores: Stores
    opened: tuple[Task, Sequence[Any]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self.pickled, self.stores)

    def __sizeof__(self) -> int:
        return len(self.pickled)
