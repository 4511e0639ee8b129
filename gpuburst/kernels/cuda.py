"""Translates a kernel for CuPy, with the GPU's own side of the grid, vectors and maths."""

import functools
import types
import warnings
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from cupyx import jit

from gpuburst.core.arrays import DeviceArray
from gpuburst.kernels.compiler import Number

LANES = 32
VECTOR = 1
TILE = 256  # eight resamples a lane for each atomic addition

warnings.filterwarnings("ignore", "cupyx.jit.rawkernel is experimental", FutureWarning)
warnings.filterwarnings("ignore", "Decorator .* may not supported in JIT", RuntimeWarning)


def thread() -> Number:
    return np.int64(jit.grid(1))


def threads() -> Number:
    return np.int64(jit.gridsize(1))


def layer() -> Number:
    return np.int64(jit.blockIdx.y)


def layers() -> Number:
    return np.int64(jit.gridDim.y)


def add_atomically(array: DeviceArray, index: Number, amount: Number) -> None:
    if amount != 0:
        jit.atomic_add(array, index, amount)


def load(array: DeviceArray, i: Number, j: Number, slot: Number) -> Number:
    return array[i, j, slot]


def store(array: DeviceArray, i: Number, j: Number, slot: Number, value: Number) -> None:
    array[i, j, slot] = value


def spread(scalar: Number) -> Number:
    return scalar


def numbered(first: Number) -> Number:
    return np.uint64(first)


def count_true(flags: Number) -> Number:
    return np.int64(flags)


def choose(flag: Number, if_true: Number, if_false: Number) -> Number:
    return if_true if flag else if_false


def take(array: DeviceArray, index: Number) -> Number:
    return array[index]


# cupyx.jit turns `cupy.bitwise_count` into C that does not compile.
_popcll = cupy._core.create_ufunc("popcll", ("L->l",), "out0 = (long long)__popcll(in0)")


def popcount(word: Number) -> Number:
    return _popcll(word)


_OWN_FUNCTIONS = (
    *(thread, threads, layer, layers, add_atomically),
    *(load, store, spread, numbered, count_true, popcount, choose, take),
)
_OWN_NAMES = {
    "LANES": LANES,
    "VECTOR": VECTOR,
    "TILE": TILE,
    **{own.__name__: own for own in _OWN_FUNCTIONS},
    **{f"as_{x}": getattr(np, x) for x in ("int32", "uint32", "int64", "float32", "float64")},
    "exp": cupy.exp,
    "log": cupy.log,
    "exp2": cupy.exp2,
    "log2": cupy.log2,
}


@functools.cache
def translate(function: Callable[..., Any], is_helper: bool = False) -> Any:
    """A copy of `function` for `cupyx.jit`, which calls such copies of its helpers."""
    names = function.__globals__ | _OWN_NAMES
    for name in function.__code__.co_names:
        if isinstance(names.get(name), types.FunctionType):
            names[name] = translate(names[name], is_helper=True)
    copy = types.FunctionType(function.__code__, names)
    return jit.rawkernel(mode="numpy", device=is_helper)(copy)
