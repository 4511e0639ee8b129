"""Digests of data and of functions that are the same in every process, wherever the files lie.

Pickles will not do: they hold paths and caches, and name a function without its code.
"""

import copyreg
import dis
import functools
import hashlib
import importlib
import site
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numba.core.dispatcher import Dispatcher

from gpuburst.core.arrays import spans
from gpuburst.core.errors import GpuburstError
from gpuburst.engine.stores import without_caches
from gpuburst.store.arrays import StoredArray, strings_to_arrays
from gpuburst.store.base import Store
from gpuburst.store.flags import on_host

LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
PLAIN = (type(None), bool, int, float, complex, str, range, slice, type(...), np.generic, np.dtype)
CACHED_FUNCTION = type(functools.cache(id))
ROWS_AT_ONCE = 1 << 22
PLACE = ("path", "name", "notes", "sources", "temporary_folder", "attributes", "_arrays")


class Fingerprints:
    """Remembers those of stores, which do not change within a call."""

    def __init__(self) -> None:
        self._of_store: dict[Store, bytes] = {}

    def of(self, value: Any) -> str:
        try:
            return self._digest(value, {}).hex()
        except (TypeError, RecursionError) as error:
            raise GpuburstError(
                f"--checkpoint cannot tell this work from other work: {error}. A function of "
                "your own must not hold open files, locks or connections."
            ) from error

    def _digest(self, value: Any, seen: dict[int, tuple[Any, bytes]]) -> bytes:
        """`seen` keeps each value alive, so that no other takes its id."""
        if isinstance(value, PLAIN):
            return hashlib.sha256(repr(value).encode(errors="backslashreplace")).digest()
        if isinstance(value, bytes | bytearray | memoryview):
            return hashlib.sha256(value).digest()
        if isinstance(value, Store) and value in self._of_store:
            return self._of_store[value]
        if id(value) not in seen:
            seen[id(value)] = value, b"a value that holds itself"
            digests = [self._digest(part, seen) for part in self._parts(value)]
            if isinstance(value, set | frozenset):
                digests.sort()
            digest = hashlib.sha256(b"".join([type(value).__name__.encode(), *digests])).digest()
            seen[id(value)] = value, digest
            if isinstance(value, Store):
                self._of_store[value] = digest
        return seen[id(value)][1]

    def _parts(self, value: Any) -> Any:
        """What decides how `value` behaves."""
        if type(value) in (list, tuple, set, frozenset):
            return value
        if type(value) in (dict, types.MappingProxyType):
            return value.items()
        if isinstance(value, StoredArray):
            return (vars(value) | {"store": None},)  # it lists its chunks' checksums
        if isinstance(value, Store):
            own = {k: v for k, v in without_caches(value, vars(value)).items() if k not in PLACE}
            return own, value.stretches, sorted(value.attributes["arrays"].items())
        if isinstance(value, types.FunctionType):
            return _function_parts(value)
        if isinstance(value, types.CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, type):
            return _class_parts(value)
        if isinstance(value, types.ModuleType):
            return (value.__name__,)
        if value is np.random.mtrand._rand:  # unseeded, and held by each of SciPy's distributions
            return ()
        if isinstance(value, property):
            return (value.fget,)
        if isinstance(value, functools.cached_property):
            return (value.func,)
        if isinstance(value, pa.LargeStringArray):
            return strings_to_arrays(value.take(np.arange(len(value))))
        if type(value) is np.ndarray or (hasattr(value, "chunks") and hasattr(value, "dtype")):
            return _array_parts(value)
        if isinstance(value, Dispatcher):
            return (value.py_func,)
        if isinstance(value, CACHED_FUNCTION | staticmethod | classmethod):
            return (value.__wrapped__,)
        if hasattr(value, "__dask_tokenize__"):
            return (value.__dask_tokenize__(),)
        return _pickled_parts(value)


def _array_parts(array: Any) -> Iterator[Any]:
    """Dask and zarr arrays count by their values too, as the files behind them can change."""
    yield array.shape, array.dtype
    blocks = spans(0, array.shape[0], ROWS_AT_ONCE) if array.shape else []
    for block in (array[rows.start : rows.stop] for rows in blocks) if blocks else [array]:
        values = np.ascontiguousarray(on_host(block)).ravel()
        yield values.tolist() if values.dtype.hasobject else values.view(np.uint8).data


def _pickled_parts(value: Any) -> list[Any]:
    reduce = copyreg.dispatch_table.get(type(value))
    recipe = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(recipe, str):
        return [getattr(value, "__module__", None), recipe]
    parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
    if len(parts) > 2 and isinstance(parts[2], Mapping):
        parts[2] = sorted(without_caches(value, dict(parts[2])).items())
    return parts


def _is_users(module_name: str | None) -> bool:
    """Whether code can change while its name stays: it is not gpuburst's, nor installed."""
    module = sys.modules.get(module_name or "")
    if module is None or module_name == "__main__":
        return True
    file = getattr(module, "__file__", None)
    return bool(file) and not (
        str(file).startswith(LIBRARIES) or module.__name__.partition(".")[0] == "gpuburst"
    )


def _name_and_version(value: Any) -> tuple[Any, ...]:
    package = sys.modules.get(value.__module__.partition(".")[0])
    return value.__module__, value.__qualname__, str(getattr(package, "__version__", ""))


def _class_parts(kind: type) -> Any:
    if not _is_users(kind.__module__):
        return _name_and_version(kind)
    members = {
        name: member
        for name, member in vars(kind).items()
        if isinstance(member, types.FunctionType)
        or not (name.startswith(("__", "_abc_")) or isinstance(member, types.MemberDescriptorType))
    }
    return kind.__qualname__, kind.__bases__, members


def _names_in(code: types.CodeType, *operations: str) -> set[str]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    own = {each.argval for each in dis.get_instructions(code) if each.opname in operations}
    return own.union(*(_names_in(each, *operations) for each in inner))


def _cells(function: types.FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # not yet assigned
            yield None


def _function_parts(function: types.FunctionType) -> Any:
    code, space, cells = function.__code__, function.__globals__, [*_cells(function)]
    held = cells, function.__defaults__, function.__kwdefaults__
    if not _is_users(space.get("__name__")):
        home = sys.modules.get(function.__module__)
        if getattr(home, function.__name__, None) is function and not _is_users(
            function.__module__
        ):
            return _name_and_version(function)
        return space["__name__"], code.co_qualname, code.co_firstlineno, held
    used = [space.get(name) for name in sorted(_names_in(code, "LOAD_GLOBAL", "LOAD_NAME"))]
    imported = [_imported(name, space) for name in sorted(_names_in(code, "IMPORT_NAME"))]
    attributes = sorted(_names_in(code, "LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM"))
    modules = list(filter(_is_users_module, [*used, *cells, *imported]))
    for module in modules:  # grows by the submodules that the function names
        members = [vars(module).get(name) for name in attributes]
        modules += [each for each in filter(_is_users_module, members) if each not in modules]
        used += members
    return code, held, used, vars(function)


def _is_users_module(value: Any) -> bool:
    return isinstance(value, types.ModuleType) and _is_users(value.__name__)


def _imported(name: str, space: dict[str, Any]) -> Any:
    """What an import inside a function gives, whether or not that has run yet."""
    try:
        return importlib.import_module(name or space["__package__"])
    except ImportError:
        return None
