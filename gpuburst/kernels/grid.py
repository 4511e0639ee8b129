"""Where a thread stands in a launch. The CPU is a grid of one thread; `cuda.py` has the GPU's.

Kernels loop as `for item in range(thread(), items, threads())`, which is right on any grid.
All lanes of a warp must reach a function that spans them, such as `sum_lanes` or `count_true`.
"""

from gpuburst.core.arrays import DeviceArray
from gpuburst.kernels.compiler import Number, inline
from gpuburst.kernels.vectors import WIDTH

LANES = 1  # threads in a warp
TILE = WIDTH  # lanes of a value from `vectors.py`, each of which takes a resample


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
def sum_lanes(value: Number) -> Number:
    """The sum of an int64 or a float64 over the warp's threads, the same in each of them."""
    return value


@inline
def sum_earlier_lanes(value: Number) -> Number:
    return 0


@inline
def max_lanes(value: Number) -> Number:
    return value


@inline
def add_atomically(array: DeviceArray, index: Number, amount: Number) -> None:
    array[index] += amount
