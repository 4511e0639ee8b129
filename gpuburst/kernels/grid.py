"""Where a thread stands in a launch. The CPU is a grid of one thread; `cuda.py` has the GPU's.

Kernels loop as `for item in range(thread(), items, threads())`, which is right on any grid.
"""

from gpuburst.core.arrays import DeviceArray
from gpuburst.kernels.compiler import Number, inline
from gpuburst.kernels.vectors import WIDTH

LANES = 1  # threads in a warp
VECTOR = WIDTH  # lanes of a value from `vectors.py` that one thread holds
TILE = WIDTH  # resamples that a warp takes at a time


@inline
def thread() -> Number:
    return 0


@inline
def threads() -> Number:
    return 1


@inline
def layer() -> Number:
    return 0


@inline
def layers() -> Number:
    return 1


@inline
def lane() -> Number:
    return thread() & (LANES - 1)


@inline
def warp() -> Number:
    return thread() // LANES


@inline
def warps() -> Number:
    return threads() // LANES


@inline
def add_atomically(array: DeviceArray, index: Number, amount: Number) -> None:
    array[index] += amount
