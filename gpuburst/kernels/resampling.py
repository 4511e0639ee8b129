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
    """Count the resamples in which a row's sum is at or beyond one of its two limits."""
    for tile in range(layer(), len(weights), layers()):
        for row in range(warp(), len(hits), warps()):
            total = weighted_sum(starts, texts, values, row, weights, tile)
            tally(hits, row, (total <= limits[row, 0]) | (total >= limits[row, 1]), tile, resamples)


@Kernel
def share_tokens(shares: DeviceArray, in_a: DeviceArray, group_shares: DeviceArray) -> None:
    """Add up the texts' shares of the tokens in each group of each resample."""
    for tile in range(warp(), len(in_a), warps()):
        share_a = spread(0.0)
        share_b = spread(0.0)
        for text in range(len(shares)):
            part = shares[text] * load(in_a, tile, text)
            share_a += part
            share_b += shares[text] - part
        store(group_shares, tile, 0, share_a)
        store(group_shares, tile, 1, share_a * share_b)


@Kernel
def count_pooled(
    starts: DeviceArray,
    texts: DeviceArray,
    values: DeviceArray,
    limits: DeviceArray,
    in_a: DeviceArray,
    group_shares: DeviceArray,
    resamples: int,
    hits: DeviceArray,
) -> None:
    """Count the resamples whose squared pooled difference is at least a row's second limit.

    The first limit is the row's total count.
    """
    for tile in range(layer(), len(in_a), layers()):
        for row in range(warp(), len(hits), warps()):
            count_a = weighted_sum(starts, texts, values, row, in_a, tile)
            excess = count_a - limits[row, 0] * load(group_shares, tile, 0)
            reached = excess * excess >= limits[row, 1] * load(group_shares, tile, 1)
            tally(hits, row, reached, tile, resamples)


@Kernel
def count_step_down(
    starts: DeviceArray,
    texts: DeviceArray,
    values: DeviceArray,
    limits: DeviceArray,
    in_a: DeviceArray,
    group_shares: DeviceArray,
    n_runs: int,
    earlier: DeviceArray,
    maxima: DeviceArray,
    resamples: int,
    hits: DeviceArray,
) -> None:
    """Count the resamples in which a row, or one before it, reaches that row's statistic.

    The limits are a row's total, its rounding margin, its scale, and its squared statistic.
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
                excess = total - limits[row, 0] * load(group_shares, tile, 0)
                distance = choose(excess < 0.0, 0.0 - excess, excess) + limits[row, 1]
                size = distance * limits[row, 2]
                largest = choose(largest < size, size, largest)
                reached = largest * largest >= limits[row, 3] * load(group_shares, tile, 1)
                tally(hits, row, reached, tile, resamples)
            store(maxima, tile, run, largest)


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


def count_exceedances(device: Device, rows: Rows, weights: Weights, resamples: range) -> Array:
    """For each row, the resamples in which its weighted sum is at or beyond one of its limits."""
    hits = device.xp.zeros(len(rows.limits), np.int32)
    n_sparse = len(hits)
    if isinstance(weights, Permutation):
        n_sparse -= subsets.rows_for_tables(device, rows, weights.n_texts, len(resamples))
    rows, common_rows = rows.split(n_sparse)
    arrays = [device.put(array) for array in rows]
    for size, tiles in weights.batches(device, resamples):
        args = *arrays, tiles, size, hits[:n_sparse]
        device.launch(count_outside, *args, warps=n_sparse, layers=len(tiles))
        if n_sparse < len(hits):
            subsets.count_outside(device, common_rows, tiles, size, hits[n_sparse:])
    return device.get(hits)


def count_standardised(
    device: Device,
    kernel: Kernel,
    rows: Rows,
    weights: Permutation,
    shares: Array,
    resamples: range,
) -> Array:
    """Run `count_pooled` or `count_step_down`, given each text's share of the whole."""
    hits = device.xp.zeros(len(rows.limits), np.int32)
    *arrays, shares = (device.put(array) for array in (*rows, shares))
    for size, in_a in weights.batches(device, resamples):
        group_shares = device.empty((len(in_a), 2, device.tile), np.float64)
        device.launch(share_tokens, shares, in_a, group_shares, warps=len(in_a))
        args = *arrays, in_a, group_shares
        if kernel is count_step_down:
            _step_down(device, args, len(in_a), size, hits)
        else:
            device.launch(kernel, *args, size, hits, warps=len(hits), layers=len(in_a))
    return device.get(hits)


def _step_down(device: Device, args: Any, n_tiles: int, resamples: int, hits: DeviceArray) -> None:
    """Where the resamples alone are too few to fill the device, the rows are cut into runs."""
    n_runs = min(ceil_div(4 * device.threads, n_tiles * device.tile), len(hits), MOST_RUNS)
    zeros, maxima = (device.xp.zeros((n_tiles, n_runs, device.tile)) for _ in range(2))
    grid = {"warps": n_runs, "layers": n_tiles}
    if n_runs > 1:  # a first pass, which counts nothing
        device.launch(count_step_down, *args, n_runs, zeros, maxima, 0, hits, **grid)
    device.launch(count_step_down, *args, n_runs, maxima, zeros, resamples, hits, **grid)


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
