"""Deals texts into groups at random, and counts the resamples that reach each word's statistic.

Resamples come in tiles: `weights[tile, text, slot]` belongs to resample `tile * TILE + slot`.
A word is a sparse row, so a resample costs one addition for each text that holds the word.
"""

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, ceil_div, spans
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
from gpuburst.kernels.random import below, draw, resample_key
from gpuburst.kernels.rows import Rows
from gpuburst.kernels.vectors import count_true, load, numbered, spread, store


@Kernel
def deal_texts(seed: Number, first: int, size_a: int, in_a: DeviceArray) -> None:
    """Selection sampling: a text joins A with probability (places left) / (texts left)."""
    n_texts = in_a.shape[1]
    for tile in range(layer(), len(in_a), layers()):
        for slot in range(thread(), TILE, threads() * VECTOR):
            key = resample_key(seed, numbered(first + tile * TILE + slot))
            places = spread(np.uint64(size_a))
            for text in range(0, n_texts, 2):
                bits = draw(key, np.uint64(text >> 1))  # 32 bits for each of two texts
                joins = below(bits, n_texts - text) < places
                places -= joins
                store(in_a, tile, text, slot, joins)
                if text + 1 < n_texts:
                    joins = below(bits << np.uint64(32), n_texts - text - 1) < places
                    places -= joins
                    store(in_a, tile, text + 1, slot, joins)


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


def deal(device: Device, seed: int, resamples: range, sizes: tuple[int, int]) -> DeviceArray:
    """Tiles that hold 1 where a text is in the first of two groups of the given sizes."""
    n_texts, n_tiles = sum(sizes), ceil_div(len(resamples), device.tile)
    in_a = device.empty((n_tiles, n_texts, device.tile), np.int8)
    args = np.uint64(seed), resamples.start, sizes[0], in_a
    device.launch(deal_texts, *args, threads=device.tile, layers=n_tiles)
    return in_a


def count_exceedances(
    device: Device,
    rows: Rows,
    seed: int,
    resamples: range,
    sizes: tuple[int, int],
    token_shares: Array | None,
) -> Array:
    """For each row, the permutations that reach its limits.

    With `token_shares`, the statistic is the pooled difference; without, the sum over group A.
    """
    hits = device.xp.zeros(len(rows.limits), np.int32)
    if token_shares is None:
        shares, by_table = None, subsets.rows_for_tables(device, rows, sum(sizes), len(resamples))
    else:
        shares, by_table = device.put(token_shares), 0
    n_sparse = len(hits) - by_table
    rows, common_rows = rows.split(n_sparse)
    row_arrays = [device.put(array) for array in rows]
    tiles_in_batch = max(1, device.budget // 16 // (sum(sizes) * device.tile))
    for batch in spans(resamples.start, resamples.stop, tiles_in_batch * device.tile):
        in_a = deal(device, seed, batch, sizes)
        grid = {"warps": len(hits), "layers": len(in_a)}
        if shares is None:
            device.launch(count_outside, *row_arrays, in_a, len(batch), hits[:n_sparse], **grid)
            if by_table:
                subsets.count_outside(device, common_rows, in_a, len(batch), hits[n_sparse:])
        else:
            group_shares = device.empty((len(in_a), 2, device.tile), np.float64)
            device.launch(
                share_tokens, shares, in_a, group_shares, threads=device.tile, layers=len(in_a)
            )
            device.launch(count_pooled, *row_arrays, in_a, group_shares, len(batch), hits, **grid)
    return device.get(hits)
