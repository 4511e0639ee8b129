"""Finds the runs of windows whose counts reach a threshold, without writing any count down.

A thread walks a segment of windows, a cell of up to 64 at a time. The bits that enter and leave
over a cell bound its counts, and most cells need nothing more. The low tail is the high tail of
the complement, so a "score" is the count for the one and the window less the count for the other.
"""

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, ceil_div, enumerate_runs, offsets_of
from gpuburst.kernels.bits import count_window, cumulative_sums, popcount, slide, word_at
from gpuburst.kernels.compiler import Device, Kernel, Number, inline
from gpuburst.kernels.grid import thread, threads

# The columns of a run: its first and last window starts, its best score and where that starts.
FIRST, LAST, PEAK, PEAK_START = range(4)
SHORTEST_SEGMENT = 2048  # windows; a shorter one would spend its time on its first count


@inline
def record_cell(
    runs: DeviceArray,
    run: Number,
    first_run: Number,
    start: Number,
    size: Number,
    score: Number,
    rises: Number,
    falls: Number,
    threshold: Number,
    window: Number,
    step: Number,
) -> Number:
    """Add a cell's significant windows to the open run or to a new one. Return the open run."""
    is_open = run >= first_run
    if is_open:  # noqa: SIM102 - on the GPU `and` is not sure to skip its right side
        if start - runs[run, LAST] <= window:  # noqa: SIM102
            if score - popcount(falls) >= threshold and score + popcount(rises) <= runs[run, PEAK]:
                runs[run, LAST] = start + (size - 1) * step
                return run
    first = 64
    last = -1
    best = -1  # a score, and below it the distance from the cell's end, so the first peak wins
    for index in range(size):
        distance = index * step
        moved = slide(score, rises, falls, distance)
        first = min(first, distance if moved >= threshold else 64)
        last = max(last, distance if moved >= threshold else -1)
        best = max(best, moved * 64 + 63 - distance)
    if last < 0:
        return run
    if is_open:
        is_open = start + first - runs[run, LAST] <= window
    if not is_open:
        run += 1
        runs[run, FIRST] = start + first
        runs[run, PEAK] = -1
    runs[run, LAST] = start + last
    if best >> 6 > runs[run, PEAK]:
        runs[run, PEAK] = best >> 6
        runs[run, PEAK_START] = start + 63 - (best & 63)
    return run


@Kernel
def scan_segments(
    bits: DeviceArray,
    sums: DeviceArray,
    starts: DeviceArray,
    sizes: DeviceArray,
    first_runs: DeviceArray,
    window: int,
    step: int,
    high: int,
    low: int,
    high_runs: DeviceArray,
    low_runs: DeviceArray,
    found: DeviceArray,
) -> None:
    # A cell spans at most one window length, so all its windows overlap.
    per_cell = max(1, min(64, window) // step)
    stride = per_cell * step
    in_cell = ~np.uint64(0) >> np.uint64(64 - min(64, stride))
    for segment in range(thread(), len(starts), threads()):
        start = starts[segment]
        count = count_window(bits, sums, start, window)
        first_run = first_runs[segment]
        high_run = first_run - 1
        low_run = first_run - 1
        for remaining in range(sizes[segment], 0, -per_cell):
            if stride > 64:
                count = count_window(bits, sums, start, window)
            entering = word_at(bits, start + window)
            leaving = word_at(bits, start)
            rises = entering & ~leaving & in_cell
            falls = leaving & ~entering & in_cell
            size = min(per_cell, remaining)
            if count + popcount(rises) >= high:
                high_run = record_cell(
                    high_runs, high_run, first_run, start, size,
                    count, rises, falls, high, window, step,
                )  # fmt: skip
            if window - count + popcount(falls) >= low:
                low_run = record_cell(
                    low_runs, low_run, first_run, start, size,
                    window - count, falls, rises, low, window, step,
                )  # fmt: skip
            count += popcount(rises) - popcount(falls)
            start += stride
        found[0, segment] = high_run + 1 - first_run
        found[1, segment] = low_run + 1 - first_run


def bytes_per_position(window: int) -> float:
    """Device memory that `find_runs` needs: bits and sums, and room for every possible run."""
    return 0.25 + 64 / window


def find_runs(
    device: Device,
    bits: DeviceArray,
    starts: Array,
    sizes: Array,
    window: int,
    step: int,
    thresholds: tuple[int, int],
) -> list[Array]:
    """The high and the low runs among `sizes` windows from each of `starts`, in order.

    The borders between segments cut some runs, so runs that touch still need merging.
    """
    longest = max(SHORTEST_SEGMENT, ceil_div(int(sizes.sum()), device.threads))
    whole, part = enumerate_runs(ceil_div(sizes, longest))
    starts = starts[whole] + part * longest * step
    sizes = np.minimum(longest, sizes[whole] - part * longest)
    # Runs lie more than a window apart, which bounds their number.
    first_runs = offsets_of((sizes - 1) * step // max(window + 1, step) + 1)
    tails = [device.empty((int(first_runs[-1]), 4), np.int64) for _ in thresholds]
    found = device.empty((2, len(starts)), np.int64)
    device.launch(
        scan_segments,
        *(bits, cumulative_sums(device, bits), *map(device.put, (starts, sizes, first_runs))),
        *(window, step, *thresholds, *tails, found),
        threads=len(starts),
    )
    used = [first_runs[segment] + run for segment, run in map(enumerate_runs, device.get(found))]
    return [device.get(runs[device.put(rows)]) for runs, rows in zip(tails, used, strict=True)]


def merge_runs(runs: Array, stretch_starts: Array, window: int) -> Array:
    """Join the runs that overlap or touch within a stretch. The first of equal peaks wins."""
    stretch = stretch_starts.searchsorted(runs[:, FIRST], "right")
    is_new = np.ones(len(runs), bool)
    is_new[1:] = (runs[1:, FIRST] - runs[:-1, LAST] > window) | (stretch[1:] != stretch[:-1])
    if is_new.all():
        return runs
    heads, region = np.flatnonzero(is_new), np.cumsum(is_new) - 1
    merged = runs[heads]
    merged[:, LAST] = np.maximum.reduceat(runs[:, LAST], heads)
    merged[:, PEAK] = np.maximum.reduceat(runs[:, PEAK], heads)
    is_peak = runs[:, PEAK] == merged[region, PEAK]
    peak_starts = np.where(is_peak, runs[:, PEAK_START], np.iinfo(np.int64).max)
    merged[:, PEAK_START] = np.minimum.reduceat(peak_starts, heads)
    return merged
