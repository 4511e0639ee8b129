"""What a skilled user would write without gpuburst, tuned, and on the same cores."""

import functools
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import bottleneck
import numpy as np
from threadpoolctl import threadpool_limits

from gpuburst.core.arrays import Array, spans
from gpuburst.engine.devices import usable_cpus


def on_all_cores(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Threads over blocks also share out the steps that NumPy would run on one core."""
    with threadpool_limits(1), ThreadPoolExecutor(usable_cpus()) as pool:
        return list(pool.map(function, items))


def cumsum_counts(flags: Array, window: int) -> Array:
    sums = np.zeros(len(flags) + 1, np.int32)
    np.cumsum(flags, dtype=np.int32, out=sums[1:])
    return sums[window:] - sums[:-window]


def bottleneck_counts(flags: Array, window: int) -> Array:
    return bottleneck.move_sum(flags.astype(np.float32, copy=False), window)[window - 1 :]


def motif_flags(bases: Array, places: list[bytes], can_overlap: bool) -> Array:
    """Where a motif starts, leftmost first. Each of its places allows some letters."""
    flags = np.zeros(len(bases), bool)

    def match(block: range) -> Array:
        own = flags[block.start : block.stop]
        own[:] = True
        for shift, letters in enumerate(places):
            shifted = bases[block.start + shift : block.stop + shift]
            own &= functools.reduce(np.bitwise_or, (shifted == letter for letter in letters))
        return block.start + np.flatnonzero(own) if can_overlap else np.empty(0, int)

    starts = np.concatenate(on_all_cores(match, spans(0, len(bases) - len(places) + 1, 1 << 19)))
    close = np.flatnonzero(np.diff(starts) < len(places))
    free = 0
    for previous, start in zip(starts[close].tolist(), starts[close + 1].tolist(), strict=True):
        free = previous + len(places) if previous >= free else free
        flags[start] = start >= free
    return flags


def _long_runs(counts: Array, is_in: Array, window: int, sign: int) -> Array:
    """Rows of (first, last, peak, score), from the edges of the significant windows."""
    edges = np.flatnonzero(np.diff(is_in, prepend=False, append=False))
    is_apart = np.ones(len(edges), bool)
    is_apart[1:-1] = np.repeat(edges[2::2] - edges[1:-1:2] >= window, 2)
    firsts, stops = edges[is_apart].reshape(-1, 2).T
    best = np.ndarray.argmax if sign > 0 else np.ndarray.argmin
    pairs = zip(firsts.tolist(), stops.tolist(), strict=True)
    peaks = np.array([first + best(counts[first:stop]) for first, stop in pairs], int)
    return np.column_stack([firsts, stops - 1, peaks, sign * counts[peaks].astype(int)])


def _merged(firsts: Array, lasts: Array, peaks: Array, scores: Array, window: int) -> Array:
    if not len(firsts):
        return np.empty((0, 4), int)
    heads = np.flatnonzero(np.r_[True, firsts[1:] - lasts[:-1] > window])
    best = np.maximum.reduceat((scores << 40) - peaks, heads)
    ends = lasts[np.r_[heads[1:] - 1, -1]]
    return np.column_stack([firsts[heads], ends, -best % (1 << 40), -(-best >> 40)])


def _short_runs(counts: Array, is_in: Array, window: int, sign: int) -> Array:
    """The same from a list of the significant windows, which is faster where they are few."""
    starts = np.flatnonzero(is_in)
    return _merged(starts, starts, starts, sign * counts[starts].astype(int), window)


def scan_regions(
    count: Callable[[Array, int], Array],
    flags: Array,
    stretches: Array,
    window: int,
    limits: tuple[int, int],
    block: int,
) -> Array:
    """The start, end and peak of each region, from the counts of so many windows at a time.

    It takes the stretches to lie apart, as they do within one chromosome.
    """
    find = _long_runs if window >= 1000 else _short_runs

    def runs_in(starts: range) -> list[Array]:
        counts = count(flags[starts.start : starts.stop + window - 1], window)
        tails = (1, counts >= limits[0]), (-1, counts <= limits[1])
        origin = np.array([1, 1, 1, 0]) * starts.start
        return [find(counts, is_in, window, sign) + origin for sign, is_in in tails]

    tasks = [
        part for start, end in stretches.tolist() for part in spans(start, end - window + 1, block)
    ]
    tails = zip(*on_all_cores(runs_in, tasks), strict=True)
    runs = np.concatenate([_merged(*np.concatenate(tail).T, window) for tail in tails])
    return runs[np.argsort(runs[:, 0], kind="stable"), :3] + [0, window, 0]
