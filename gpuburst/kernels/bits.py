"""Counts in bit-packed indicators. Position i is bit i % 64 of word i // 64."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from gpuburst.core.arrays import DeviceArray, ceil_div
from gpuburst.kernels.compiler import Device, Kernel, Number, inline
from gpuburst.kernels.grid import LANES, lane, sum_earlier_lanes, sum_lanes, warp, warps

BLOCK = 64  # words that one warp sums
ONE = np.uint64(1)
ALL = ~np.uint64(0)


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, values: builder.ctpop(values[0])


@inline
def lowest(word: Number, size: Number) -> Number:
    """The lowest `size` bits of a word, for a size from 0 to 63."""
    return word & ((ONE << np.uint64(size)) - ONE)


@inline
def lowest_set(word: Number) -> Number:
    return popcount(~word & (word - ONE))


@inline
def highest_set(word: Number) -> Number:
    for level in range(6):
        word |= word >> (ONE << np.uint64(level))
    return popcount(word) - 1


@inline
def word_after(bits: DeviceArray, position: Number, words: Number) -> Number:
    """The 64 bits that start so many words after `position`. `bits` ends with a spare word."""
    index = np.uint64((position >> 6) + words)
    shift = np.uint64(position & 63)
    return (bits[index] >> shift) | ((bits[index + ONE] << ONE) << (np.uint64(63) - shift))


@inline
def count_before(bits: DeviceArray, sums: DeviceArray, position: Number, words: Number) -> Number:
    """The set bits before the place that lies so many words after `position`."""
    index = np.uint64((position >> 6) + words)
    return sums[index] + popcount(lowest(bits[index], position & 63))


@inline
def count_window(bits: DeviceArray, sums: DeviceArray, start: Number, window: Number) -> Number:
    return count_before(bits, sums, start + window, 0) - count_before(bits, sums, start, 0)


@inline
def slide(count: Number, entering: Number, leaving: Number, distance: Number) -> Number:
    """A window's count after it moves on by less than 64 positions."""
    return count + popcount(lowest(entering, distance)) - popcount(lowest(leaving, distance))


@Kernel
def count_blocks(bits: DeviceArray, counts: DeviceArray) -> None:
    for block in range(warp(), len(bits) // BLOCK, warps()):
        count = 0
        for index in range(lane(), BLOCK, LANES):
            count += popcount(bits[np.uint64(block * BLOCK + index)])
        count = sum_lanes(count)
        if lane() == 0:
            counts[block + 1] = count


@Kernel
def sum_words(bits: DeviceArray, before: DeviceArray, sums: DeviceArray) -> None:
    for block in range(warp(), len(before), warps()):
        count = before[block]
        stop = min(block * BLOCK + BLOCK, len(bits))
        for first in range(block * BLOCK, stop, LANES):
            index = first + lane()
            is_inside = (lane() == 0) | (index < stop)  # on the CPU a constant
            own = popcount(bits[np.uint64(index)]) if is_inside else 0
            earlier = sum_earlier_lanes(own)
            if is_inside:
                sums[np.uint64(index)] = count + earlier
            count += sum_lanes(own)


@Kernel
def count_windows(
    bits: DeviceArray, sums: DeviceArray, window: int, step: int, counts: DeviceArray
) -> None:
    per_cell = 63 // step + 1
    for first in range(warp() * per_cell, len(counts), warps() * per_cell):
        start = first * step
        count = count_window(bits, sums, start, window)
        entering = word_after(bits, start + window, 0)
        leaving = word_after(bits, start, 0)
        for index in range(lane(), min(per_cell, len(counts) - first), LANES):
            counts[np.uint64(first + index)] = slide(count, entering, leaving, index * step)


def words_for(positions: int) -> int:
    """The size of a packed array that kernels may read, spare word included."""
    return positions // 64 + 2


def pack(xp: Any, flags: DeviceArray) -> DeviceArray:
    packed = xp.zeros(words_for(len(flags)) * 8, np.uint8)
    packed[: ceil_div(len(flags), 8)] = xp.packbits(flags, bitorder="little")
    return packed.view(np.uint64)


def cumulative_sums(device: Device, bits: DeviceArray) -> DeviceArray:
    """The number of set bits before each word."""
    counts = device.xp.zeros(len(bits) // BLOCK + 1, np.int64)
    device.launch(count_blocks, bits, counts, warps=len(counts))
    sums = device.empty((len(bits),), np.int64)
    device.launch(sum_words, bits, device.xp.cumsum(counts), sums, warps=len(counts))
    return sums


def window_counts(
    device: Device, bits: DeviceArray, window: int, step: int, counts: DeviceArray
) -> None:
    """Fill `counts` with the number of set bits in each window."""
    sums = cumulative_sums(device, bits)
    cells = ceil_div(len(counts), 63 // step + 1)
    device.launch(count_windows, bits, sums, window, step, counts, warps=cells)
