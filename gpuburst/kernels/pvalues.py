"""Handles the many p-values of a calibration. These loops stay on the CPU."""

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels.compiler import cpu_kernel
from gpuburst.kernels.random import GOLDEN

BINS = 1000


@cpu_kernel
def _number_distinct(keys: Array, slots: Array, firsts: Array, numbers: Array) -> int:
    """`slots` is a hash table. One that holds a number from an earlier row is free."""
    flat, width, found = keys.reshape(keys.size), keys.shape[1], 0
    for row in range(len(keys)):
        own = found
        for cell in range(row * width, (row + 1) * width):
            slot = np.int64(np.uint64(flat[cell]) * GOLDEN >> np.uint64(40)) & (len(slots) - 1)
            while slots[slot] >= own and flat[firsts[slots[slot]]] != flat[cell]:
                slot = (slot + 1) & (len(slots) - 1)
            if slots[slot] < own:
                slots[slot], firsts[found] = found, cell
                found += 1
            numbers[cell] = slots[slot]
    return found


def distinct_in_rows(keys: Array) -> tuple[Array, Array]:
    """The flat places where a row first has a key, and for each cell its key's number in those."""
    slots = np.full(4 << keys.shape[1].bit_length(), -1, np.int32)
    firsts, numbers = np.empty((2, keys.size), np.intp)
    found = _number_distinct(keys, slots, firsts, numbers)
    return firsts[:found], numbers.reshape(keys.shape)


@cpu_kernel
def _count_small(p: Array, levels: Array, by_row: Array, by_column: Array, bins: Array) -> None:
    for row in range(len(p)):
        for value in p[row]:
            bins[min(np.uint32(value * (BINS - 1e-9)), np.uint32(BINS - 1))] += 1
        for index in range(len(levels)):
            level, columns, count = levels[index], by_column[index], 0
            for column in range(p.shape[1]):
                columns[column] += p[row, column] <= level
                count += p[row, column] <= level
            by_row[index, row] = count


def count_small(p: Array, levels: Array) -> tuple[Array, Array, Array]:
    """The p-values at or below each level, by row and by column, and a histogram of all.

    Its bin i holds those above i / BINS, up to and including (i + 1) / BINS.
    """
    by_row, by_column = (np.zeros((len(levels), size), np.int32) for size in p.shape)
    bins = np.zeros(BINS, np.int64)
    _count_small(p, levels, by_row, by_column, bins)
    return by_row, by_column, bins
