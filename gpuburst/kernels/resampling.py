"""Sums each word over resampled texts, and counts the resamples that reach its statistic.

A word is a sparse row, so a resample costs one addition for each text that holds the word.
"""

from typing import Any

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, ceil_div
from gpuburst.kernels import subsets
from gpuburst.kernels.compiler import Device, Kernel, Number, inline
from gpuburst.kernels.grid import TILE, add_atomically, lane, layer, layers, warp, warps
from gpuburst.kernels.rows import Rows
from gpuburst.kernels.vectors import choose, count_true, load, numbered, spread, store
from gpuburst.kernels.weights import Permutation, Weights

MOST_RUNS = 256  # of rows in the step-down; each run looks back at all before it


@inline
def weighted_sum(
    starts: DeviceArray,
    texts: DeviceArray,
    values: DeviceArray,
    row: Number,
    weights: DeviceArray,
    tile: Number,
) -> Number:
    first = starts[row]
    total = values[np.uint64(first)] * load(weights, tile, texts[np.uint64(first)])
    for entry in range(first + 1, starts[row + 1]):
        total += values[np.uint64(entry)] * load(weights, tile, texts[np.uint64(entry)])
    return total


@inline
def tally(hits: DeviceArray, row: Number, flags: Number, tile: Number, resamples: Number) -> None:
    """Add the true lanes to a row's hits, but for the spare ones that fill up the last tile."""
    count = count_true(flags & (numbered(tile * TILE) < np.uint64(resamples)))
    if lane() == 0:
        add_atomically(hits, row, count)


@Kernel
def count_outside(
    starts: DeviceArray,
    texts: DeviceArray,
    values: DeviceArray,
    limits: DeviceArray,
    weights: DeviceArray,
    resamples: int,
    hits: DeviceArray,
) -> None:
    """Count the resamples whose sum is at most a row's low limit, and at least its high one."""
    for tile in range(layer(), len(weights), layers()):
        for row in range(warp(), len(limits), warps()):
            total = weighted_sum(starts, texts, values, row, weights, tile)
            tally(hits, 2 * row, total <= limits[row, 0], tile, resamples)
            tally(hits, 2 * row + 1, total >= limits[row, 1], tile, resamples)


@inline
def standardise(total: Number, limits: DeviceArray, row: Number) -> Number:
    """The distance of a sum from its centre, by the limits of `rows.standardised_rows`."""
    excess = total - limits[row, 0]
    return (choose(excess < 0.0, 0.0 - excess, excess) + limits[row, 1]) * limits[row, 2]


@Kernel
def count_step_down(
    starts: DeviceArray,
    texts: DeviceArray,
    values: DeviceArray,
    limits: DeviceArray,
    in_a: DeviceArray,
    n_runs: int,
    earlier: DeviceArray,
    maxima: DeviceArray,
    resamples: int,
    hits: DeviceArray,
) -> None:
    """Count the resamples in which a row, or one before it, reaches that row's observed distance.

    A warp takes a run of rows, starts from the `earlier` runs' maxima, and writes down its own.
    """
    for tile in range(layer(), len(in_a), layers()):
        for run in range(warp(), n_runs, warps()):
            largest = spread(0.0)
            for other in range(run):
                size = load(earlier, tile, other)
                largest = choose(largest < size, size, largest)
            for row in range(len(hits) * run // n_runs, len(hits) * (run + 1) // n_runs):
                total = weighted_sum(starts, texts, values, row, in_a, tile)
                size = standardise(total, limits, row)
                largest = choose(largest < size, size, largest)
                tally(hits, row, largest >= limits[row, 3], tile, resamples)
            store(maxima, tile, run, largest)


@Kernel
def sum_squares(
    starts: DeviceArray,
    texts: DeviceArray,
    values: DeviceArray,
    limits: DeviceArray,
    in_a: DeviceArray,
    n_runs: int,
    sums: DeviceArray,
) -> None:
    """Add up the squared distances of each run of rows, in each resample."""
    for tile in range(layer(), len(in_a), layers()):
        for run in range(warp(), n_runs, warps()):
            squares = spread(0.0)
            for row in range(len(limits) * run // n_runs, len(limits) * (run + 1) // n_runs):
                total = weighted_sum(starts, texts, values, row, in_a, tile)
                size = standardise(total, limits, row)
                squares += size * size
            store(sums, tile, run, squares)


@Kernel
def sum_rows(
    starts: DeviceArray,
    texts: DeviceArray,
    values: DeviceArray,
    weights: DeviceArray,
    sums: DeviceArray,
) -> None:
    for tile in range(layer(), len(weights), layers()):
        for row in range(warp(), len(sums), warps()):
            store(sums, row, tile, weighted_sum(starts, texts, values, row, weights, tile))


def count_tails(device: Device, rows: Rows, weights: Weights, resamples: range) -> Array:
    """The two counts of `count_outside`, by rows."""
    n_rows = n_sparse = len(rows.limits)
    hits = device.xp.zeros(2 * n_rows, np.int32)
    if isinstance(weights, Permutation):
        n_sparse -= subsets.rows_for_tables(device, rows, weights.n_texts, len(resamples))
    rows, common_rows = rows.split(n_sparse)
    arrays = [device.put(array) for array in rows]
    for size, tiles in weights.batches(device, resamples):
        device.launch(count_outside, *arrays, tiles, size, hits, warps=n_sparse, layers=len(tiles))
        if n_sparse < n_rows:
            subsets.count_outside(device, common_rows, tiles, size, hits[2 * n_sparse :])
    return device.get(hits).reshape(-1, 2).T


def count_exceedances(device: Device, rows: Rows, weights: Weights, resamples: range) -> Array:
    """For each row, the resamples in which its weighted sum is at or beyond one of its limits."""
    # Where the limits overlap, every resample passes one or both.
    return np.minimum(count_tails(device, rows, weights, resamples).sum(axis=0), len(resamples))


def _runs(device: Device, n_tiles: int, n_rows: int) -> int:
    """Where the resamples alone are too few to fill the device, the rows are cut into runs."""
    return min(ceil_div(4 * device.threads, n_tiles * device.tile), n_rows, MOST_RUNS)


def step_down_hits(device: Device, rows: Rows, weights: Permutation, resamples: range) -> Array:
    """As `count_step_down`."""
    hits = device.xp.zeros(len(rows.limits), np.int32)
    arrays = [device.put(array) for array in rows]
    for size, in_a in weights.batches(device, resamples):
        n_runs = _runs(device, len(in_a), len(hits))
        zeros, maxima = (device.xp.zeros((len(in_a), n_runs, device.tile)) for _ in range(2))
        args, grid = (*arrays, in_a, n_runs), {"warps": n_runs, "layers": len(in_a)}
        if n_runs > 1:  # a first pass, which counts nothing
            device.launch(count_step_down, *args, zeros, maxima, 0, hits, **grid)
        device.launch(count_step_down, *args, maxima, zeros, size, hits, **grid)
    return device.get(hits)


def summed_squares(device: Device, rows: Rows, weights: Permutation, resamples: range) -> Array:
    """For each resample, the rows' squared distances added up."""
    arrays, found = [device.put(array) for array in rows], []
    for size, in_a in weights.batches(device, resamples):
        n_runs = _runs(device, len(in_a), len(rows.limits))
        sums = device.empty((len(in_a), n_runs, device.tile), np.float64)
        device.launch(sum_squares, *arrays, in_a, n_runs, sums, warps=n_runs, layers=len(in_a))
        found.append(device.get(sums.sum(axis=1)).ravel()[:size])
    return np.concatenate(found)


def resampled_sums(
    device: Device, rows: Rows, weights: Weights, resamples: range, dtype: Any = np.float64
) -> DeviceArray:
    """Rows by resamples."""
    arrays, n_rows = [device.put(array) for array in rows[:3]], len(rows.starts) - 1
    result, done = device.empty((n_rows, len(resamples)), dtype), 0
    for size, tiles in weights.batches(device, resamples):
        sums = device.empty((n_rows, len(tiles), device.tile), dtype)
        device.launch(sum_rows, *arrays, tiles, sums, warps=n_rows, layers=len(tiles))
        result[:, done : done + size] = sums.reshape(n_rows, -1)[:, :size]
        done += size
    return result
