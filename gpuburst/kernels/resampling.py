"""Sums each word over resampled texts, and counts the resamples that reach its statistic.

A word is a sparse row, so a resample costs one addition for each text that holds the word.
"""

from typing import Any

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray
from gpuburst.kernels import subsets
from gpuburst.kernels.compiler import Device, Kernel, Number, inline
from gpuburst.kernels.grid import (
    LANES,
    TILE,
    VECTOR,
    add_atomically,
    lane,
    layer,
    layers,
    thread,
    threads,
    warp,
    warps,
)
from gpuburst.kernels.rows import Rows
from gpuburst.kernels.vectors import choose, count_true, load, numbered, spread, store
from gpuburst.kernels.weights import Permutation, Weights


@inline
def weighted_sum(
    starts: DeviceArray,
    texts: DeviceArray,
    values: DeviceArray,
    row: Number,
    weights: DeviceArray,
    tile: Number,
    slot: Number,
) -> Number:
    first = starts[row]
    total = values[np.uint64(first)] * load(weights, tile, texts[np.uint64(first)], slot)
    for entry in range(first + 1, starts[row + 1]):
        total += values[np.uint64(entry)] * load(weights, tile, texts[np.uint64(entry)], slot)
    return total


@inline
def count_wanted(flags: Number, tile: Number, slot: Number, resamples: Number) -> Number:
    """Count true lanes, leaving out the spare ones that fill up the last tile."""
    return count_true(flags & (numbered(tile * TILE + slot) < np.uint64(resamples)))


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
            count = 0
            for slot in range(lane(), TILE, LANES * VECTOR):
                total = weighted_sum(starts, texts, values, row, weights, tile, slot)
                outside = (total <= limits[row, 0]) | (total >= limits[row, 1])
                count += count_wanted(outside, tile, slot, resamples)
            add_atomically(hits, row, count)


@Kernel
def share_tokens(shares: DeviceArray, in_a: DeviceArray, group_shares: DeviceArray) -> None:
    """Add up the texts' shares of the tokens in each group of each resample."""
    for tile in range(layer(), len(in_a), layers()):
        for slot in range(thread(), TILE, threads() * VECTOR):
            share_a = spread(0.0)
            share_b = spread(0.0)
            for text in range(len(shares)):
                part = shares[text] * load(in_a, tile, text, slot)
                share_a += part
                share_b += shares[text] - part
            store(group_shares, tile, 0, slot, share_a)
            store(group_shares, tile, 1, slot, share_a * share_b)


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
            count = 0
            for slot in range(lane(), TILE, LANES * VECTOR):
                count_a = weighted_sum(starts, texts, values, row, in_a, tile, slot)
                excess = count_a - limits[row, 0] * load(group_shares, tile, 0, slot)
                reached = excess * excess >= limits[row, 1] * load(group_shares, tile, 1, slot)
                count += count_wanted(reached, tile, slot, resamples)
            add_atomically(hits, row, count)


@Kernel
def count_step_down(
    starts: DeviceArray,
    texts: DeviceArray,
    values: DeviceArray,
    limits: DeviceArray,
    in_a: DeviceArray,
    group_shares: DeviceArray,
    resamples: int,
    hits: DeviceArray,
) -> None:
    """Count the resamples in which a row, or one before it, reaches that row's statistic.

    The limits are a row's total, its rounding margin, its scale, and its squared statistic.
    """
    for tile in range(layer(), len(in_a), layers()):
        for slot in range(thread(), TILE, threads() * VECTOR):
            largest = spread(0.0)
            for row in range(len(hits)):
                total = weighted_sum(starts, texts, values, row, in_a, tile, slot)
                excess = total - limits[row, 0] * load(group_shares, tile, 0, slot)
                size = (choose(excess < 0.0, 0.0 - excess, excess) + limits[row, 1]) * limits[
                    row, 2
                ]
                largest = choose(largest < size, size, largest)
                reached = largest * largest >= limits[row, 3] * load(group_shares, tile, 1, slot)
                add_atomically(hits, row, count_wanted(reached, tile, slot, resamples))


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
            for slot in range(lane(), TILE, LANES * VECTOR):
                total = weighted_sum(starts, texts, values, row, weights, tile, slot)
                store(sums, row, tile, slot, total)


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
        by_slot = {"threads": device.tile, "layers": len(in_a)}
        device.launch(share_tokens, shares, in_a, group_shares, **by_slot)
        grid = by_slot | {"warps": len(hits) if kernel is count_pooled else 0}
        device.launch(kernel, *arrays, in_a, group_shares, size, hits, **grid)
    return device.get(hits)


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
