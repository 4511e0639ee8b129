"""Resamples common words by table: the method of four Russians.

Seven texts have 128 subsets. With the sum of each at hand, a resample costs one addition for
every seven texts, whichever of them hold the word. Here the lanes of a vector are words.
"""

import numpy as np

from gpuburst.core.arrays import Array, ceil_div
from gpuburst.kernels.compiler import Device, cpu_kernel
from gpuburst.kernels.rows import Rows
from gpuburst.kernels.vectors import WIDTH, load, spread, store

BAND = 7  # texts
SUBSETS = 1 << BAND
FEWEST_RESAMPLES = 4 * SUBSETS  # fewer would not pay for the table


@cpu_kernel
def _name_subsets(in_a: Array, subsets: Array) -> None:
    """For each resample and band, the row of the table that holds the band's part of group A."""
    for tile in range(len(in_a)):
        for band in range(subsets.shape[1]):
            row = spread(np.int32(band * SUBSETS))
            for text in range(band * BAND, min(band * BAND + BAND, in_a.shape[1])):
                row += load(in_a, tile, text) * np.int32(1 << (text % BAND))
            store(subsets, tile, band, row)


@cpu_kernel
def _count_outside(
    rows: Rows, subsets: Array, resamples: int, table: Array, lanes: Array, hits: Array
) -> None:
    n_bands = subsets.shape[1]
    for first in range(0, len(rows.limits), WIDTH):
        lanes[:] = 0  # two rows for the limits and then the counts, and one for each text
        for lane in range(WIDTH):
            row = first + lane
            lanes[0, 0, lane], lanes[0, 1, lane] = rows.limits[row, 0], rows.limits[row, 1]
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                lanes[0, 2 + rows.texts[entry], lane] = rows.values[entry]
        for band in range(n_bands):
            store(table, 0, band * SUBSETS, spread(np.int32(0)))
            for bit in range(BAND):
                values = load(lanes, 0, 2 + band * BAND + bit)
                for row in range(band * SUBSETS, band * SUBSETS + (1 << bit)):
                    store(table, 0, row + (1 << bit), load(table, 0, row) + values)
        low, high = load(lanes, 0, 0), load(lanes, 0, 1)
        below = above = spread(np.int32(0))
        for resample in range(resamples):
            own = subsets[resample // WIDTH, :, resample % WIDTH]
            total = load(table, 0, own[0])
            for band in range(1, n_bands):
                total += load(table, 0, own[band])
            below += total <= low
            above += total >= high
        store(lanes, 0, 0, below)
        store(lanes, 0, 1, above)
        for lane in range(WIDTH):
            hits[2 * (first + lane)] += lanes[0, 0, lane]
            hits[2 * (first + lane) + 1] += lanes[0, 1, lane]


def rows_for_tables(device: Device, rows: Rows, n_texts: int, resamples: int) -> int:
    """How many of the last rows are faster by table. The table must stay in the cache."""
    table_bytes = ceil_div(n_texts, BAND) * SUBSETS * WIDTH * rows.values.itemsize
    if table_bytes > device.cache or resamples < FEWEST_RESAMPLES:
        return 0
    sparse = np.flatnonzero(np.diff(rows.starts) <= max(4, n_texts // 4))
    return (len(rows.limits) - 1 - int(sparse.max(initial=-1))) // WIDTH * WIDTH


def count_outside(device: Device, rows: Rows, in_a: Array, resamples: int, hits: Array) -> None:
    """As `resampling.count_outside`, for a whole number of vectors of rows."""
    n_bands = ceil_div(in_a.shape[1], BAND)
    subsets = device.empty((len(in_a), n_bands, WIDTH), np.int32)
    table = device.empty((1, n_bands * SUBSETS, WIDTH), np.int32)
    lanes = device.empty((1, 2 + n_bands * BAND, WIDTH), np.int32)
    _name_subsets(in_a, subsets)
    _count_outside(rows, subsets, resamples, table, lanes, hits)
