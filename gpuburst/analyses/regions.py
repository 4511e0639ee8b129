"""Runs the scan kernel over a store, and merges what it finds into regions."""

import numpy as np

from gpuburst.core.arrays import Array, ceil_div
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.bits import words_for
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.regions import (
    FIRST,
    LAST,
    PEAK_START,
    bytes_per_position,
    find_runs,
    merge_runs,
)
from gpuburst.store.base import CHUNK_POSITIONS, Indicator

SECONDS_PER_POSITION = 1e-10


def find_regions(
    engine: Engine,
    indicator: Indicator,
    stretches: Array,
    window: int,
    step: int,
    thresholds: tuple[int, int],
) -> list[Array]:
    """The high and the low regions, as the rows of `kernels.regions`, among all positions.

    No stretch may be shorter than the window.
    """
    first_starts, last_starts = stretches[:, 0].copy(), stretches[:, 1] - window

    def scan(device: Device, starts: range) -> list[Array]:
        own = slice(last_starts.searchsorted(starts.start), first_starts.searchsorted(starts.stop))
        skipped = ceil_div(np.maximum(starts.start - first_starts[own], 0), step)
        firsts = first_starts[own] + skipped * step - starts.start
        lasts = np.minimum(last_starts[own], starts.stop - 1) - starts.start
        sizes = np.maximum((lasts - firsts) // step + 1, 0)
        if not sizes.any():
            return [np.empty((0, 4), np.int64)] * 2
        word = starts.start // 64
        bits = indicator.read_words(word, word + words_for(int(lasts[-1]) + window))
        tails = find_runs(device, device.put(bits), firsts, sizes, window, step, thresholds)
        for runs in tails:
            runs[:, [FIRST, LAST, PEAK_START]] += starts.start
        return [merge_runs(runs, first_starts, window) for runs in tails]

    most = max(64, int(engine.budget / bytes_per_position(window)) // 64 * 64)
    positions = range(
        int(first_starts[0]) // CHUNK_POSITIONS * CHUNK_POSITIONS, last_starts[-1] + 1
    )
    seconds = len(positions) * SECONDS_PER_POSITION
    tasks = engine.split(positions, seconds, min(most, CHUNK_POSITIONS), most)
    found = engine.map(scan, tasks, f"Scanning for {indicator.name}")
    return [
        merge_runs(np.concatenate(runs), first_starts, window) for runs in zip(*found, strict=True)
    ]
