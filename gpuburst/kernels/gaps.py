"""Resamples the gaps between a word's occurrences.

Each word has a random stream of its own, and the lanes of a vector are resamples. No kernel
needs scratch memory: a shuffle is never carried out, as only two of its partial sums matter.
"""

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, ceil_div, offsets_of
from gpuburst.kernels.compiler import Device, Kernel, Number, inline
from gpuburst.kernels.grid import TILE, layer, layers, warp, warps
from gpuburst.kernels.occurrences import Ragged
from gpuburst.kernels.random import below, draw, resample_key
from gpuburst.kernels.resampling import tally
from gpuburst.kernels.vectors import any_own, as_int64, as_uint32, choose, numbered, spread, take

ONE = np.uint32(1)


@inline
def enter_circle(
    ends: DeviceArray, first: Number, stop: Number, bits: Number
) -> tuple[Number, Number]:
    """The gap that a uniform position falls in, and its distance from the next occurrence."""
    position = ends[first] + as_int64(below(bits, ends[stop] - ends[first]))
    gap = spread(first)
    size = stop - first
    while size > 1:
        later = gap + (size >> 1)
        gap = choose(take(ends, later) <= position, later, gap)
        size -= size >> 1
    return gap, take(ends, gap + 1) - 1 - position


@inline
def shuffled_arrivals(
    gaps: DeviceArray,
    ends: DeviceArray,
    first: Number,
    stop: Number,
    key: Number,
    few: Number,
    many: Number,
) -> tuple[Number, Number]:
    """Where the word has occurred `few` + 1 times, and `many` + 1 times, from a uniform start.

    That start cuts one gap. Selection sampling says which of the others come among the first few.
    """
    cut, wait = enter_circle(ends, first, stop, draw(key, np.uint64(0)))
    cut_index = as_uint32(cut - first)
    near, far = as_uint32(wait), as_uint32(wait)
    few_left, many_left = spread(np.uint32(few)), spread(np.uint32(many))
    others = stop - first - 1
    for pair in range(0, others, 2):
        bits = draw(key, np.uint64(pair + 1))
        for half in range(2):  # a constant, so that the compilers unroll it
            index = pair + half
            if index == others:
                break
            gap = choose(
                cut_index == np.uint32(index), gaps[stop - 1], gaps[np.uint64(first + index)]
            )
            place = as_uint32(below(bits, others - index))
            near = choose(place < few_left, near + gap, near)
            few_left = choose(place < few_left, few_left - ONE, few_left)
            far = choose(place < many_left, far + gap, far)
            many_left = choose(place < many_left, many_left - ONE, many_left)
            bits = bits << np.uint64(32)
    return near, far


@Kernel
def count_shuffled(
    starts: DeviceArray,
    gaps: DeviceArray,
    ends: DeviceArray,
    limits: DeviceArray,
    tokens_a: int,
    keys: DeviceArray,
    first: int,
    resamples: int,
    hits: DeviceArray,
) -> None:
    """Count the shuffles that give group A at most a word's low limit, or at least its high one."""
    for tile in range(layer(), (resamples + TILE - 1) // TILE, layers()):
        for word in range(warp(), len(hits), warps()):
            low, high = limits[word, 0], limits[word, 1]
            begin, stop = starts[word], starts[word + 1]
            # A limit that no count can reach gets a bound that no position can pass.
            near_bound = tokens_a if low >= 0 else 1 << 32
            far_bound = tokens_a if high <= stop - begin else 0
            key = resample_key(keys[word], numbered(first + tile * TILE))
            near, far = shuffled_arrivals(gaps, ends, begin, stop, key, max(low, 0), high - 1)
            tally(hits, word, (near >= near_bound) | (far < far_bound), tile, resamples)


@inline
def regenerate(
    starts: DeviceArray,
    gaps: DeviceArray,
    ends: DeviceArray,
    row: Number,
    key: Number,
    length: Number,
) -> Number:
    """How often a word occurs in `length` tokens when its gaps are drawn with replacement."""
    first, stop = starts[row], starts[row + 1]
    count = spread(0)
    if stop > first:
        _, position = enter_circle(ends, first, stop, draw(key, np.uint64(0)))
        drawn = 0
        while any_own(position < length):
            count += position < length
            drawn += 1
            bits = draw(key, np.uint64(drawn))
            position += take(gaps, first + as_int64(below(bits, stop - first)))
    return count


@Kernel
def count_regenerated(
    starts: DeviceArray,
    gaps: DeviceArray,
    ends: DeviceArray,
    tokens_a: int,
    tokens_b: int,
    keys: DeviceArray,
    first: int,
    resamples: int,
    hits: DeviceArray,
) -> None:
    """Count 2 where a word is rarer in A than in B, and 1 for a tie. B's rows follow A's."""
    for tile in range(layer(), (resamples + TILE - 1) // TILE, layers()):
        for word in range(warp(), len(hits), warps()):
            key = resample_key(keys[word], numbered(first + tile * TILE))
            key_a, key_b = draw(key, np.uint64(0)), draw(key, np.uint64(1))
            a = regenerate(starts, gaps, ends, word, key_a, tokens_a) * tokens_b
            b = regenerate(starts, gaps, ends, word + len(hits), key_b, tokens_b) * tokens_a
            tally(hits, word, a < b, tile, resamples)
            tally(hits, word, a <= b, tile, resamples)


def run_by_word(
    device: Device, kernel: Kernel, *args: object, keys: Array, resamples: range
) -> Array:
    """Launch a kernel whose last arguments are the words' keys, the resamples and the hits."""
    hits = device.xp.zeros(len(keys), np.int32)
    inputs = [device.put(each) if isinstance(each, np.ndarray) else each for each in (*args, keys)]
    grid = {"warps": len(keys), "layers": ceil_div(len(resamples), device.tile)}
    device.launch(kernel, *inputs, resamples.start, len(resamples), hits, **grid)
    return device.get(hits)


def shuffle_exceedances(
    device: Device, gaps: Ragged, count_a: Array, tokens: Array, keys: Array, resamples: range
) -> Array:
    """The shuffles in which the groups' frequencies differ at least as much as they do."""
    # The count of A whose difference is as large on the other side, in whole numbers.
    whole, rest = np.divmod(
        gaps.sizes.astype(np.uint64) * np.uint64(tokens[0]), np.uint64(tokens.sum())
    )
    twice, rest = np.divmod(2 * rest.astype(np.int64), tokens.sum())
    mirror = 2 * whole.astype(np.int64) + twice - count_a
    low, high = np.minimum(count_a, mirror), np.maximum(count_a, mirror + (rest > 0))
    args = *gaps, offsets_of(gaps.values), np.column_stack([low, high]), int(tokens[0])
    hits = run_by_word(device, count_shuffled, *args, keys=keys, resamples=resamples)
    return np.where(high - low <= 1, len(resamples), hits)


def regenerated_halves(
    device: Device, gaps_a: Ragged, gaps_b: Ragged, tokens: Array, keys: Array, resamples: range
) -> Array:
    """As `count_regenerated`."""
    values = np.concatenate([gaps_a.values, gaps_b.values])
    starts = offsets_of(np.concatenate([gaps_a.sizes, gaps_b.sizes]))
    args = starts, values, offsets_of(values), int(tokens[0]), int(tokens[1])
    return run_by_word(device, count_regenerated, *args, keys=keys, resamples=resamples)
