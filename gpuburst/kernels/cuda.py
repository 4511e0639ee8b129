"""Translates a kernel for CuPy, with the GPU's own side of the grid, vectors and maths."""

import functools
import threading
import types
import warnings
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from cupyx import jit

from gpuburst.core.arrays import DeviceArray
from gpuburst.kernels.compiler import Number

LANES = TILE = 32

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


def lane() -> Number:
    return np.int64(jit.threadIdx.x) & (LANES - 1)


# `jit.shfl_sync` asks the driver for the size of a warp, so it compiles only beside a GPU.
_from_lane = cupy._core.create_ufunc(
    "from_lane", ("ll->l", "dl->d"), "out0 = __shfl_sync(0xffffffff, in0, (int)(in1))"
)


def sum_lanes(value: Number) -> Number:
    for level in range(5):
        value += _from_lane(value, lane() ^ (1 << level))
    return _from_lane(value, 0)  # however each lane has rounded


def sum_earlier_lanes(value: Number) -> Number:
    total = value
    for level in range(5):
        other = _from_lane(total, max(lane() - (1 << level), 0))
        if lane() >= 1 << level:
            total += other
    return total - value


def max_lanes(value: Number) -> Number:
    for level in range(5):
        other = _from_lane(value, lane() ^ (1 << level))
        value = max(value, other)
    return value


def add_atomically(array: DeviceArray, index: Number, amount: Number) -> None:
    if amount != 0:
        jit.atomic_add(array, index, amount)


def load(array: DeviceArray, i: Number, j: Number) -> Number:
    return array[i, j, lane()]


def store(array: DeviceArray, i: Number, j: Number, value: Number) -> None:
    array[i, j, lane()] = value


def spread(scalar: Number) -> Number:
    return scalar


def numbered(first: Number) -> Number:
    return np.uint64(first + lane())


_votes = cupy._core.create_ufunc(
    "votes", ("?->l",), "out0 = (long long)__popc(__ballot_sync(0xffffffff, in0))"
)


def count_true(flags: Number) -> Number:
    return _votes(flags)


def any_own(flag: Number) -> Number:
    return flag


def choose(flag: Number, if_true: Number, if_false: Number) -> Number:
    return if_true if flag else if_false


def take(array: DeviceArray, index: Number) -> Number:
    return array[index]


# cupyx.jit turns `cupy.bitwise_count` into C that does not compile.
_popcll = cupy._core.create_ufunc("popcll", ("L->l",), "out0 = (long long)__popcll(in0)")


def popcount(word: Number) -> Number:
    return _popcll(word)


_OWN_FUNCTIONS = (
    *(thread, threads, layer, layers, lane, add_atomically),
    *(sum_lanes, sum_earlier_lanes, max_lanes),
    *(load, store, spread, numbered, count_true, any_own, popcount, choose, take),
)
_OWN_NAMES = {
    "LANES": LANES,
    "TILE": TILE,
    **{own.__name__: own for own in _OWN_FUNCTIONS},
    **{f"as_{x}": getattr(np, x) for x in ("int32", "uint32", "int64", "float32", "float64")},
    **{name: getattr(cupy, name) for name in ("exp", "log", "log2", "sqrt")},
    "decay": cupy.exp,
    # `cupy.exp2` is a general power. These two are single instructions.
    "exp2": cupy._core.create_ufunc("exp2f", ("f->f",), "out0 = exp2f(in0)"),
    "quick_log2": cupy._core.create_ufunc("quick_log2", ("f->f",), "out0 = __log2f(in0)"),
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


_launching = threading.Lock()


def launch(function: Callable[..., None], grid: Any, block: Any, args: tuple[Any, ...]) -> None:
    """One thread at a time, as CuPy does not guard a kernel's first launch, which compiles it."""
    with _launching:
        translate(function)(grid, block, args)
