"""Array types, and index arithmetic on runs of positions."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
DeviceArray: TypeAlias = Any  # NumPy's or CuPy's


def offsets_of(lengths: Any) -> Array:
    """Where each run starts when the runs are joined, and where the last one ends."""
    offsets = np.empty(len(lengths) + 1, np.int64)
    offsets[0], offsets[1:] = 0, lengths  # a cumsum that also converts is several times as slow
    return np.cumsum(offsets, out=offsets)


def enumerate_runs(lengths: Array) -> tuple[Array, Array]:
    """For each element of the joined runs: the number of its run, and its place in that run."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - offsets_of(lengths)[run]


def spans(start: int, stop: int, size: int) -> list[range]:
    """Cut a range into pieces of `size`, and a shorter last one."""
    return [range(first, min(first + size, stop)) for first in range(start, stop, size)]


def ceil_div(dividend: Any, divisor: Any) -> Any:
    return -(-dividend // divisor)


def as_list(value: Any) -> list[Any]:
    """An option that may be absent, given once or given several times."""
    if value is None:
        return []
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if getattr(value, "ndim", 0) == 1 and hasattr(value, "tolist"):  # of NumPy or pandas
        return list(value.tolist())
    return list(value) if isinstance(value, list | tuple | range) else [value]


def ascending(values: Array) -> Array:
    """`np.argsort(values, kind="stable")` for floats of at least 0, several times as fast."""
    # With the index in its lowest bits a value sorts nearly right, and the stable sort ends that.
    index_bits = np.uint64((1 << len(values).bit_length()) - 1)
    keys = np.abs(values).view(np.uint64) & ~index_bits | np.arange(len(values), dtype=np.uint64)
    order = (np.sort(keys) & index_bits).view(np.int64)
    return order[np.argsort(values[order], kind="stable")]
