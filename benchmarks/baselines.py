"""What a skilled user would write without gpuburst, tuned, and on the same cores."""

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


def permutation_p(frequencies: Array, in_a: Array, resamples: int) -> Array:
    """A float32 matrix product, in blocks that fit the cache."""
    signs = np.where(in_a, 1 / in_a.sum(), -1 / (~in_a).sum()).astype(np.float32)
    weights = np.random.default_rng(0).permuted(np.tile(signs, (resamples, 1)), axis=1)

    def count(words: range) -> Array:
        block = frequencies[words.start : words.stop]
        observed = np.abs(block @ signs) - 1e-6 * (block @ np.abs(signs))  # a margin for ties
        hits = np.zeros(len(block), np.int64)
        for first in range(0, resamples, 1000):
            differences = weights[first : first + 1000] @ block.T
            reached = np.abs(differences, out=differences) >= observed
            hits += reached.view(np.uint8).sum(axis=0, dtype=np.uint16)
        return hits

    hits = np.concatenate(on_all_cores(count, spans(0, len(frequencies), 512)))
    return (1 + hits) / (1 + resamples)


def cumsum_counts(flags: Array, window: int) -> Array:
    sums = np.zeros(len(flags) + 1, np.int32)
    np.cumsum(flags, dtype=np.int32, out=sums[1:])
    return sums[window:] - sums[:-window]


def bottleneck_counts(flags: Array, window: int) -> Array:
    return bottleneck.move_sum(flags, window)[window - 1 :]


def scan_regions(
    count: Callable[[Array, int], Array],
    flags: Array,
    stretches: Array,
    window: int,
    limits: tuple[int, int],
    block: int,
) -> list[tuple[int, int, int]]:
    """The start, end and peak of each region, from the counts of so many windows at a time."""

    def runs_in(task: tuple[int, range]) -> list[list[int]]:
        stretch, starts = task
        counts = count(flags[starts.start : starts.stop + window - 1], window)
        runs = []
        for sign, is_in in ((1, counts >= limits[0]), (-1, counts <= limits[1])):
            edges = np.flatnonzero(np.diff(is_in, prepend=False, append=False))
            is_apart = np.ones(len(edges), bool)
            is_apart[1:-1] = np.repeat(edges[2::2] - edges[1:-1:2] >= window, 2)
            for first, stop in edges[is_apart].reshape(-1, 2).tolist():
                inside = counts[first:stop]
                peak = first + int(inside.argmax() if sign > 0 else inside.argmin())
                places = [starts.start + place for place in (first, stop - 1 + window, peak)]
                runs.append([sign, stretch, *places, sign * int(counts[peak])])
        return runs

    tasks = [
        (stretch, starts)
        for stretch, (start, end) in enumerate(stretches.tolist())
        for starts in spans(start, end - window + 1, block)
    ]
    merged: list[list[int]] = []
    for run in sorted(run for runs in on_all_cores(runs_in, tasks) for run in runs):
        if not merged or merged[-1][:2] != run[:2] or run[2] > merged[-1][3]:
            merged.append(run)
        else:
            best = max(merged[-1], run, key=lambda each: each[5])
            merged[-1][3:] = [run[3], *best[4:]]
    return sorted((start, end, peak) for _, _, start, end, peak, _ in merged)
