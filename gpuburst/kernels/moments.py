"""Each word's sums over the texts of two groups, and the ranks of its frequencies."""

from typing import NamedTuple

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, offsets_of
from gpuburst.kernels.compiler import Device, Kernel, Number, inline
from gpuburst.kernels.grid import LANES, lane, sum_lanes, warp, warps
from gpuburst.kernels.rows import Counts

# A sort key holds a row, a frequency in 49 binary places, and a group. That tells any two
# frequencies apart in texts of up to 23 million tokens.
FREQUENCY_SCALE = 2.0**49
ROW_SHIFT = 51
MOST_RANKED_ROWS = 1 << (63 - ROW_SHIFT)


class Moments(NamedTuple):
    """All but the last have one row for each group."""

    counts: Array
    texts: Array  # that hold the word
    means: Array  # of the texts' frequencies
    squares: Array  # the sum of the frequencies' squared distances from that mean
    dp: Array  # Gries's deviation of proportions, over both groups

    @classmethod
    def of(cls, sums: Array) -> "Moments":
        tallies = sums[:4].astype(np.int64)
        return cls(tallies[:2], tallies[2:], sums[4:6], sums[6:8], sums[8])


@Kernel
def sum_groups(
    firsts: DeviceArray,
    stops: DeviceArray,
    texts: DeviceArray,
    counts: DeviceArray,
    by_text: DeviceArray,
    size_a: int,
    size_b: int,
    sums: DeviceArray,
) -> None:
    """A row of `by_text` is 1 for group A, 1 / length, and the text's share of the tokens."""
    for row in range(warp(), len(firsts), warps()):
        count = 0.0
        count_a = 0.0
        texts_a = 0.0
        mean_a = 0.0
        mean_b = 0.0
        for entry in range(firsts[row] + lane(), stops[row], LANES):
            text, own = np.uint32(texts[np.uint64(entry)]), np.float64(counts[np.uint64(entry)])
            count += own
            count_a += own * by_text[text, 0]
            texts_a += by_text[text, 0]
            mean_a += own * by_text[text, 1] * by_text[text, 0]
            mean_b += own * by_text[text, 1] * (1.0 - by_text[text, 0])
        count, count_a, texts_a = sum_lanes(count), sum_lanes(count_a), sum_lanes(texts_a)
        texts_b = stops[row] - firsts[row] - texts_a
        mean_a, mean_b = sum_lanes(mean_a) / max(size_a, 1), sum_lanes(mean_b) / max(size_b, 1)
        squares_a = (size_a - texts_a) * mean_a * mean_a / LANES
        squares_b = (size_b - texts_b) * mean_b * mean_b / LANES
        surplus = 0.0  # shares sum to 1, so the positive differences are half of the absolute ones
        for entry in range(firsts[row] + lane(), stops[row], LANES):
            text, own = np.uint32(texts[np.uint64(entry)]), np.float64(counts[np.uint64(entry)])
            from_a, from_b = own * by_text[text, 1] - mean_a, own * by_text[text, 1] - mean_b
            squares_a += from_a * from_a * by_text[text, 0]
            squares_b += from_b * from_b * (1.0 - by_text[text, 0])
            surplus += max(own - count * by_text[text, 2], 0.0)
        squares_a, squares_b = sum_lanes(squares_a), sum_lanes(squares_b)
        surplus = sum_lanes(surplus)
        if lane() == 0:
            sums[0, row], sums[1, row] = count_a, count - count_a
            sums[2, row], sums[3, row] = texts_a, texts_b
            sums[4, row], sums[5, row] = mean_a, mean_b
            sums[6, row], sums[7, row] = squares_a, squares_b
            sums[8, row] = surplus / count


def _entries(device: Device, counts: Counts) -> list[DeviceArray]:
    """Where the words' entries start and stop, and the part of the matrix that holds them."""
    matrix = counts.counts
    firsts, stops = (matrix.indptr[counts.words + i].astype(np.int64) for i in (0, 1))
    stop = stops.max(initial=0)
    first = firsts.min(initial=stop)
    arrays = firsts - first, stops - first, matrix.indices[first:stop], matrix.data[first:stop]
    return [device.put(array) for array in arrays]


def moments(device: Device, counts: Counts) -> Array:
    """The rows of `Moments`."""
    n_words, lengths, design = len(counts.words), counts.lengths, counts.design
    by_text = device.put(np.column_stack([design.in_a, 1 / lengths, lengths / lengths.sum()]))
    sums = device.empty((9, n_words), np.float64)
    args = *_entries(device, counts), by_text, *design.sizes, sums
    device.launch(sum_groups, *args, warps=n_words)
    return device.get(sums)


@Kernel
def write_keys(
    firsts: DeviceArray,
    stops: DeviceArray,
    texts: DeviceArray,
    counts: DeviceArray,
    lengths: DeviceArray,
    in_a: DeviceArray,
    starts: DeviceArray,
    keys: DeviceArray,
) -> None:
    for row in range(warp(), len(firsts), warps()):
        place = starts[row] - firsts[row]
        for entry in range(firsts[row] + lane(), stops[row], LANES):
            text = np.uint32(texts[np.uint64(entry)])
            # A division rounds equal fractions alike, where a product with 1 / length might not.
            frequency = np.int64(counts[np.uint64(entry)] / lengths[text] * FREQUENCY_SCALE)
            keys[np.uint64(place + entry)] = row << ROW_SHIFT | frequency << 1 | in_a[text]


@inline
def share_start(keys: DeviceArray, first: Number, stop: Number, share: Number) -> Number:
    """Where a lane's share of a row starts, moved on so that it cuts no set of ties."""
    entry = first + (stop - first) * share // LANES
    while (entry > first) & (entry < stop):
        if keys[np.uint64(entry)] >> 1 != keys[np.uint64(entry - 1)] >> 1:
            break
        entry += 1
    return entry


@Kernel
def sum_ranks(
    starts: DeviceArray, keys: DeviceArray, size_a: int, n_texts: int, sums: DeviceArray
) -> None:
    """The mid-ranks of group A, and t³ - t over the sets of t tied texts. Zeros are the first."""
    for row in range(warp(), len(starts) - 1, warps()):
        first, stop = starts[row], starts[row + 1]
        begin = share_start(keys, first, stop, lane())
        zeros = np.float64(n_texts - (stop - first))
        ranked = zeros + (begin - first)
        held_a = 0.0
        ranks = 0.0
        ties = 0.0
        tied = 0.0
        tied_a = 0.0
        for entry in range(begin, share_start(keys, first, stop, lane() + 1)):
            tied += 1.0
            tied_a += keys[np.uint64(entry)] & 1
            following = keys[np.uint64(entry + 1)] if entry + 1 < stop else -1
            if following >> 1 != keys[np.uint64(entry)] >> 1:
                ranks += tied_a * (ranked + 0.5 * (tied + 1.0))
                ties += tied * tied * tied - tied
                ranked += tied
                held_a += tied_a
                tied = 0.0
                tied_a = 0.0
        ranks, ties, held_a = sum_lanes(ranks), sum_lanes(ties), sum_lanes(held_a)
        if lane() == 0:
            sums[0, row] = ranks + (size_a - held_a) * 0.5 * (zeros + 1.0)
            sums[1, row] = ties + zeros * zeros * zeros - zeros


def rank_sums(device: Device, counts: Counts) -> Array:
    """The two rows of `sum_ranks`, for at most `MOST_RANKED_ROWS` words."""
    n_words, indptr = len(counts.words), counts.counts.indptr
    starts = offsets_of(indptr[counts.words + 1] - indptr[counts.words])
    keys, sums = device.empty((int(starts[-1]),), np.int64), device.empty((2, n_words), np.float64)
    in_a = counts.design.in_a
    by_text = device.put(counts.lengths.astype(float)), device.put(in_a.astype(np.int64))
    starts = device.put(starts)
    device.launch(write_keys, *_entries(device, counts), *by_text, starts, keys, warps=n_words)
    keys.sort()
    sizes = counts.design.sizes[0], len(in_a)
    device.launch(sum_ranks, starts, keys, *sizes, sums, warps=n_words)
    return device.get(sums)
