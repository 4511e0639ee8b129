"""Checks of the kernels behind `windows`. Their values are whole, so that sums are exact."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels import bits, edges, traces
from gpuburst.kernels.compiler import Device

STARTS, LENGTHS = np.arange(0, 600, 2), np.array([1, 2, 5, 63, 64, 65, 200])


def _traced(device: Device, kernel: Any, values: Any, *options: int) -> Array:
    found = device.empty((len(STARTS), len(LENGTHS)), np.float64)
    arrays = values, device.put(STARTS), device.put(LENGTHS)
    device.launch(kernel, *arrays, *options, found, warps=len(STARTS))
    return np.rint(device.get(found) * LENGTHS)


def _plain(count: Any, values: Array) -> Array:
    return np.array([[count(values[start:][:size]) for size in LENGTHS] for start in STARTS])


def _values(high: int, size: int = 800) -> Array:
    return np.random.default_rng(1).integers(high, size=size)


def check_frequency(device: Device) -> tuple[Array, Array]:
    flags = _values(2) == 1
    packed = bits.pack(device.xp, device.put(flags))
    return _traced(device, traces.trace_frequency, packed), _plain(np.sum, flags)


def check_mean(device: Device) -> tuple[Array, Array]:
    values = _values(1000) - 500.0
    return _traced(device, traces.trace_mean, device.put(values)), _plain(np.sum, values)


def check_types(device: Device, penalty: int) -> tuple[Array, Array]:
    tokens = _values(60)
    found = _traced(device, traces.trace_types, device.put(traces.look_back(tokens)), penalty)
    most = 1 if penalty else len(tokens)
    return found, _plain(lambda own: sum(n <= most for n in Counter(own.tolist()).values()), tokens)


def check_end_terms(device: Device) -> tuple[Array, Array]:
    sums = np.cumsum(_values(9, 3200).reshape(8, 2, 200), axis=2, dtype=np.float64)

    def term(start: int, gap: int) -> float:
        squares = (
            (sums[..., start + gap] - sums[..., start]) ** 2
            if start + gap < 200
            else 0 * sums[..., 0]
        )
        return (squares[:, 1] - squares[:, 0]).sum()

    held, gaps = device.put(sums), np.array([1, 7, 100])
    band, pairs = device.xp.zeros((20, 150)), device.xp.zeros((len(gaps), 32))
    device.launch(edges.add_band_terms, held, 30, 15, band, threads=150, layers=7)
    device.launch(edges.add_pair_terms, held, 90, device.put(gaps), pairs, threads=32, layers=2)
    expected = [term(start, gap) for start in range(30, 50) for gap in range(15, 165)]
    expected += [sum(term(start, gap) for start in range(90)) for gap in gaps]
    return np.append(device.get(band), device.get(pairs).sum(axis=1)), np.array(expected)


CHECKS = {
    "W-T matrix, frequency": check_frequency,
    "W-T matrix, mean": check_mean,
    "W-T matrix, hapax": partial(check_types, penalty=1),
    "W-T matrix, ttr": partial(check_types, penalty=0),
    "end terms of distances": check_end_terms,
}
