"""Finds the runs of windows whose counts reach a threshold, without writing any count down.

A thread walks a segment in leaps of up to 64 words. The bits that enter and leave over a word bound
the counts of its windows, and most need nothing more. The others are judged a cell of up to 64 at a
time. The low tail is the high tail of the complement, whose "score" is the window less the count.
"""

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, ceil_div, enumerate_runs, offsets_of
from gpuburst.kernels.bits import (
    ALL,
    ONE,
    count_before,
    count_window,
    highest_set,
    lowest,
    lowest_set,
    popcount,
    slide,
    word_after,
)
from gpuburst.kernels.compiler import Device, Kernel, Number, inline
from gpuburst.kernels.grid import thread, threads

# The columns of a run: its first and last window starts, its best score and where that starts.
FIRST, LAST, PEAK, PEAK_START = range(4)
SHORTEST_SEGMENT = 2048  # windows; a shorter one would spend its time on its first count
LEAP = 64  # words, with a bit for each


@inline
def moves_at(
    bits: DeviceArray, start: Number, words: Number, window: Number, flip: Number
) -> tuple[Number, Number]:
    """The steps at which the score rises, and those at which it falls, as bits."""
    entering = word_after(bits, start + window, words) ^ flip
    leaving = word_after(bits, start, words) ^ flip
    return entering & ~leaving, leaving & ~entering


@inline
def score_at(
    bits: DeviceArray, sums: DeviceArray, start: Number, words: Number, window: Number, flip: Number
) -> Number:
    count = count_before(bits, sums, start + window, words) - count_before(bits, sums, start, words)
    return window - count if flip else count


@inline
def doubtful_words(
    bits: DeviceArray, sums: DeviceArray, start: Number, words: Number, window: Number,
    flip: Number, threshold: Number, inner: Number, record: Number,
) -> Number:  # fmt: skip
    """A bit for each word whose scores may reach `threshold`, or `record` in the first `inner`."""
    doubtful = np.uint64(0)
    for word in range(words):
        score = score_at(bits, sums, start, word, window, flip)
        rises, falls = moves_at(bits, start, word, window, flip)
        gain = popcount(lowest(rises, 16))  # by quarters, which is tight enough for short windows
        for part in range(16, 64, 16):
            risen = popcount(rises << np.uint64(48 - part))
            gain = max(gain, risen - popcount(lowest(falls, part)))
        may_matter = score + gain >= (record if word < inner else threshold)
        doubtful |= np.uint64(may_matter) << np.uint64(word)
    return doubtful


@inline
def judge_cell(
    score: Number, rises: Number, falls: Number, tested: Number, threshold: Number
) -> tuple[Number, Number]:
    """The significant windows of a cell as bits, and 64 × the best score + 63 - its place."""
    if tested == ONE:
        return np.uint64(score >= threshold), score * 64 + 63
    significant = np.uint64(0)
    best = -1
    for place in range(64):
        moved = slide(score, rises, falls, place)
        bit = tested & (ONE << np.uint64(place)) if moved >= threshold else np.uint64(0)
        significant |= bit
        best = max(best, moved * 64 + 63 - place if bit else -1)
    return significant, best


@inline
def next_window(start: Number, position: Number, step: Number) -> Number:
    """The first window from `start` on that does not start before `position`."""
    distance = max(position - start, 0)
    return start + (distance if step == 1 else (distance + step - 1) // step * step)


@inline
def scan_segment(
    bits: DeviceArray, sums: DeviceArray, start: Number, size: Number, window: Number, step: Number,
    tested: Number, flip: Number, threshold: Number, runs: DeviceArray, run: Number,
) -> Number:  # fmt: skip
    """Write the runs among `size` windows to the rows after `run`. Return the last row used."""
    stride = popcount(tested) * step
    is_aligned = (window >= 64) & (64 % step == 0)  # each word then starts with a window
    final = start + (size - 1) * step
    last = -window - 1  # the latest significant window, and the peak of its run
    peak = -1
    while start <= final:
        words = min(LEAP, ((final - start) >> 6) + 1) if step < 64 else 1
        room = (last + window - start) >> 6  # words in which a significant window joins the run
        is_open = is_aligned & (room > 0)
        inner, record = 0, peak + 1
        if is_open:
            # Before the last word that starts as significant, only a new peak matters.
            words = min(words, room)
            for word in range(words):
                score = score_at(bits, sums, start, word, window, flip)
                inner, record = max(inner, word if score >= threshold else 0), max(record, score)
        doubtful = ONE
        if step < 64:
            doubtful = doubtful_words(
                bits, sums, start, words, window, flip, threshold, inner, record
            )
        cell = start
        while doubtful:
            cell = next_window(cell, start + lowest_set(doubtful) * 64, step)
            if cell > final:
                break
            score = score_at(bits, sums, cell, 0, window, flip)
            rises, falls = moves_at(bits, cell, 0, window, flip)
            own = tested & (ALL >> np.uint64(63 - min(63, final - cell)))
            significant, best = judge_cell(score, rises, falls, own, threshold)
            if significant:
                first = cell + lowest_set(significant)
                if first - last > window:
                    if peak >= 0:
                        runs[run, LAST] = last
                    run += 1
                    runs[run, FIRST] = first
                    peak = -1
                last = cell + highest_set(significant)
                if best >> 6 > peak:
                    peak = best >> 6
                    runs[run, PEAK] = peak
                    runs[run, PEAK_START] = cell + 63 - (best & 63)
            cell += stride
            if is_aligned and significant and not is_open:
                words = 0  # a new leap can pass over the inside of this run
                break
            passed = (cell - start) >> 6
            doubtful = doubtful ^ lowest(doubtful, passed) if passed < 64 else np.uint64(0)
        start = next_window(cell, start + words * 64, step)
    if peak >= 0:
        runs[run, LAST] = last
    return run


@Kernel
def scan_segments(
    bits: DeviceArray, sums: DeviceArray, starts: DeviceArray, sizes: DeviceArray, window: int,
    step: int, tested: Number, flip: Number, thresholds: DeviceArray, first_runs: DeviceArray,
    runs: DeviceArray, found: DeviceArray,
) -> None:  # fmt: skip
    for segment in range(thread(), len(starts), threads()):
        start, size, before = starts[segment], sizes[segment], first_runs[segment] - 1
        threshold = thresholds[segment]
        used = scan_segment(
            bits, sums, start, size, window, step, tested, flip, threshold, runs, before
        )
        found[segment] = used - before


@Kernel
def count_segments(
    bits: DeviceArray, sums: DeviceArray, starts: DeviceArray, offsets: DeviceArray, window: int,
    step: int, counts: DeviceArray,
) -> None:  # fmt: skip
    per_cell = 63 // step + 1
    for segment in range(thread(), len(starts), threads()):
        for first in range(offsets[segment], offsets[segment + 1], per_cell):
            start = starts[segment] + (first - offsets[segment]) * step
            count = count_window(bits, sums, start, window)
            entering = word_after(bits, start + window, 0)
            leaving = word_after(bits, start, 0)
            for index in range(min(per_cell, offsets[segment + 1] - first)):
                counts[np.uint64(first + index)] = slide(count, entering, leaving, index * step)


def bytes_per_position(window: int) -> float:
    """Device memory that `find_runs` needs: bits and sums, and room for every possible run."""
    return 0.25 + 32 / window


def _segments(device: Device, starts: Array, sizes: Array, step: int) -> tuple[Array, Array, Array]:
    """Cut rows of windows to give each thread some. Returns their rows, starts and sizes."""
    longest = max(SHORTEST_SEGMENT, ceil_div(int(sizes.sum()), device.threads))
    if sizes.max(initial=0) <= longest:
        whole = np.flatnonzero(sizes)
        return whole, starts[whole], sizes[whole]
    whole, part = enumerate_runs(ceil_div(sizes, longest))
    before = part * longest
    return whole, starts[whole] + before * step, np.minimum(longest, sizes[whole] - before)


def count_in_segments(
    device: Device, bits: DeviceArray, sums: DeviceArray, starts: Array, sizes: Array, window: int,
    step: int,
) -> Array:  # fmt: skip
    """The counts of `sizes` windows from each of `starts`, joined."""
    _, starts, sizes = _segments(device, starts, sizes, step)
    offsets = offsets_of(sizes)
    counts = device.empty((int(offsets[-1]),), np.int64)
    segments = device.put(starts), device.put(offsets)
    device.launch(count_segments, bits, sums, *segments, window, step, counts, threads=len(starts))
    return device.get(counts)


def find_runs(
    device: Device, bits: DeviceArray, sums: DeviceArray, starts: Array, sizes: Array, window: int,
    step: int, thresholds: Array,
) -> list[Array]:  # fmt: skip
    """The high and the low runs among `sizes` windows from each of `starts`, in order.

    `thresholds` has a row for each tail, and a score for each of `starts`. The borders between
    segments cut some runs, so runs that touch still need merging.
    """
    whole, starts, sizes = _segments(device, starts, sizes, step)
    # Runs lie more than a window apart, which bounds their number.
    first_runs = offsets_of((sizes - 1) * step // max(window + 1, step) + 1)
    segments = device.put(starts), device.put(sizes)
    runs = device.empty((int(first_runs[-1]), 4), np.int64)
    outputs = device.put(first_runs), runs, device.empty((len(starts),), np.int64)
    # A bit for each window of a cell. That spans at most one window length, so they all overlap.
    tested = np.uint64(sum(1 << index * step for index in range(max(1, min(64, window) // step))))
    tails = []
    for flip, own in zip((np.uint64(0), ALL), thresholds, strict=True):
        if own.min() > window:
            tails.append(np.empty((0, 4), np.int64))
            continue
        settings = window, step, tested, flip, device.put(own[whole])
        device.launch(
            scan_segments, bits, sums, *segments, *settings, *outputs, threads=len(starts)
        )
        found = device.get(outputs[2])
        fruitful = np.flatnonzero(found)
        segment, run = enumerate_runs(found[fruitful])
        tails.append(device.get(runs.take(device.put(first_runs[fruitful[segment]] + run), 0)))
    return tails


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
