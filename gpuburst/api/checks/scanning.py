"""Checks of the kernels that count in windows."""

from functools import partial

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels import bits, regions
from gpuburst.kernels.compiler import Device


def _indicator() -> Array:
    rates = np.repeat([0.5, 0.8, 0.2, 0.5, 0.85, 0.1], 2500)
    return np.random.default_rng(1).random(len(rates)) < rates


def _plain_counts(flags: Array, window: int, step: int) -> Array:
    return np.lib.stride_tricks.sliding_window_view(flags, window)[::step].sum(axis=1)


def check_window_counts(device: Device, window: int, step: int) -> tuple[Array, Array]:
    flags = _indicator()
    expected = _plain_counts(flags, window, step)
    counts = device.empty(expected.shape, np.int32)
    bits.window_counts(device, bits.pack(device.xp, device.put(flags)), window, step, counts)
    return device.get(counts), expected


def check_segment_counts(device: Device, window: int, step: int) -> tuple[Array, Array]:
    flags, starts, sizes = _indicator(), np.array([3, 70, 200]), np.array([1, 0, 2500])
    packed = bits.pack(device.xp, device.put(flags))
    sums = bits.cumulative_sums(device, packed)
    counts = regions.count_in_segments(device, packed, sums, starts, sizes, window, step)
    pairs = zip(starts, sizes, strict=True)
    return counts, np.concatenate([_plain_counts(flags[i:], window, step)[:n] for i, n in pairs])


def check_scan(device: Device, window: int, step: int, threshold: int) -> tuple[Array, Array]:
    flags = _indicator()
    counts = _plain_counts(flags, window, step)
    whole = np.array([0]), np.array([len(counts)])
    packed = bits.pack(device.xp, device.put(flags))
    sums, thresholds = bits.cumulative_sums(device, packed), np.full((2, 1), threshold)
    tails = regions.find_runs(device, packed, sums, *whole, window, step, thresholds)
    expected = []
    for scores in (counts, window - counts):
        found = np.flatnonzero(scores >= threshold)
        for run in np.split(found, np.flatnonzero(np.diff(found) * step > window) + 1):
            peak = run[scores[run].argmax()]
            expected.append([run[0] * step, run[-1] * step, scores[peak], peak * step])
    merged = [regions.merge_runs(runs, whole[0], window) for runs in tails]
    return np.concatenate(merged), np.array(expected)


CHECKS = {
    "window counts": partial(check_window_counts, window=1500, step=1),
    "window counts, stepped": partial(check_window_counts, window=9, step=70),
    "counts for tracks": partial(check_segment_counts, window=1100, step=5),
    "scan": partial(check_scan, window=300, step=1, threshold=165),
    "scan, short windows": partial(check_scan, window=10, step=3, threshold=9),
    "scan, long steps": partial(check_scan, window=200, step=90, threshold=110),
}
