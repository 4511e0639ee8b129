"""Fisher's exact test, by walking the hypergeometric distribution outwards from its mode."""

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray
from gpuburst.kernels.compiler import Device, Kernel, Number, inline
from gpuburst.kernels.grid import thread, threads

TIE = 1 + 1e-11  # masses this close are equal but for rounding
NEGLIGIBLE = 1e-18


@inline
def ratio(count: Number, total: Number, size: Number, other: Number) -> Number:
    """P(count + 1) / P(count), for a group of `size` tokens."""
    return (total - count) * (size - count) / ((count + 1.0) * (other - total + count + 1.0))


@inline
def walk(
    count: Number, total: Number, size: Number, other: Number, observed: Number
) -> tuple[Number, Number]:
    """The masses above `count`, in units of its own: all, and those no larger than `observed`."""
    mass = 1.0
    whole = 0.0
    extreme = 0.0
    while mass > max(observed * NEGLIGIBLE, 1e-305):
        mass *= ratio(count, total, size, other)
        count += 1.0
        whole += mass
        extreme += mass if mass <= observed * TIE else 0.0
    return whole, extreme


@Kernel
def sum_tails(counts: DeviceArray, size_a: float, size_b: float, p: DeviceArray) -> None:
    for row in range(thread(), len(p), threads()):
        total = counts[0, row] + counts[1, row]
        mode_a = np.float64(np.int64((total + 1.0) * (size_a + 1.0) / (size_a + size_b + 2.0)))
        mode_b = total - mode_a
        observed = 1.0
        for step in range(np.int64(counts[0, row] - mode_a)):
            observed *= ratio(mode_a + step, total, size_a, size_b) if observed > 1e-305 else 0.0
        for step in range(np.int64(counts[1, row] - mode_b)):
            observed *= ratio(mode_b + step, total, size_b, size_a) if observed > 1e-305 else 0.0
        whole_a, extreme_a = walk(mode_a, total, size_a, size_b, observed)
        whole_b, extreme_b = walk(mode_b, total, size_b, size_a, observed)
        extreme = extreme_a + extreme_b + (1.0 if observed * TIE >= 1.0 else 0.0)
        p[row] = min(extreme / (1.0 + whole_a + whole_b), 1.0)


def fisher_p(device: Device, counts: Array, tokens: Array) -> Array:
    """Two-tailed: the chance of the tables that are no likelier than the observed one."""
    p = device.empty((counts.shape[1],), np.float64)
    args = device.put(counts.astype(np.float64)), float(tokens[0]), float(tokens[1]), p
    device.launch(sum_tails, *args, threads=len(p))
    return device.get(p)
