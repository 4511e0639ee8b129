"""The W-T matrix: a statistic of the windows of every length at each start.

Each kernel fills `traces[start, length]` by growing one window through the ascending `lengths`.
Each lane of a warp grows its own, and stops at every nth length, so that their stores lie together.
"""

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray
from gpuburst.kernels.bits import lowest, popcount, word_after
from gpuburst.kernels.compiler import Kernel, cpu_kernel
from gpuburst.kernels.grid import LANES, lane, warp, warps

NEVER = 2**31 - 1  # the distance back to an occurrence that there is not


@Kernel
def trace_frequency(
    bits: DeviceArray, starts: DeviceArray, lengths: DeviceArray, traces: DeviceArray
) -> None:
    for row in range(warp(), len(starts), warps()):
        start = starts[row]
        words = 0
        count = 0
        for column in range(lane(), len(lengths), LANES):
            length = lengths[column]
            while words < length >> 6:
                count += popcount(word_after(bits, start, words))
                words += 1
            rest = popcount(lowest(word_after(bits, start, words), length & 63))
            traces[row, column] = np.float64(count + rest) / np.float64(length)


@Kernel
def trace_mean(
    values: DeviceArray, starts: DeviceArray, lengths: DeviceArray, traces: DeviceArray
) -> None:
    for row in range(warp(), len(starts), warps()):
        start = starts[row]
        first = values[start]  # taken off each value, so that an offset costs no digits
        total = np.float64(0)
        size = 0
        for column in range(lane(), len(lengths), LANES):
            while size < lengths[column]:
                total += values[np.uint64(start + size)] - first
                size += 1
            traces[row, column] = first + total / np.float64(size)


@Kernel
def trace_types(
    back: DeviceArray, starts: DeviceArray, lengths: DeviceArray, penalty: int, traces: DeviceArray
) -> None:
    """A word's first occurrence adds 1, and its second takes off `penalty`: 1 for hapaxes."""
    for row in range(warp(), len(starts), warps()):
        start = starts[row]
        count = np.int64(0)
        size = 0
        for column in range(lane(), len(lengths), LANES):
            while size < lengths[column]:
                is_first = np.int64(back[np.uint64(start + size), 0] > size)
                is_early = np.int64(back[np.uint64(start + size), 1] > size)
                count += is_first - penalty * (is_early - is_first)
                size += 1
            traces[row, column] = np.float64(count) / np.float64(size)


@cpu_kernel
def _look_back(tokens: Array, latest: Array, back: Array) -> None:
    for position in range(len(tokens)):
        previous = latest[tokens[position]]
        if previous >= 0:
            back[position, 0] = position - previous
            back[position, 1] = min(position - previous + back[previous, 0], NEVER)
        latest[tokens[position]] = position


def look_back(tokens: Array) -> Array:
    """How far back each token's word last occurred, and how far the time before."""
    back = np.full((len(tokens), 2), NEVER, np.int32)
    _look_back(tokens, np.full(int(tokens.max()) + 1, -1), back)
    return back
