"""The end terms of the exact distances, which docs/windows.md derives.

`edges[stretch, 0]` holds the cumulative sums from a stretch's first start, and `edges[stretch, 1]`
those from the position after its last start.
"""

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray
from gpuburst.kernels.compiler import Kernel, Number, cpu_kernel, inline
from gpuburst.kernels.grid import layer, layers, thread, threads

GROUP = 4  # stretches whose sums fit the first cache together
ZERO = np.int64(0)  # CUDA has no `min` for a shape, and a cast leaves its type as it is


@inline
def end_term(edges: DeviceArray, stretch: Number, start: Number, end: Number) -> Number:
    """The squared sum of a window at the tail, less that of the same window at the head."""
    head = edges[stretch, 0, np.uint64(end)] - edges[stretch, 0, np.uint64(start)]
    tail = edges[stretch, 1, np.uint64(end)] - edges[stretch, 1, np.uint64(start)]
    return tail * tail - head * head


@Kernel
def add_band_terms(edges: DeviceArray, first: int, gap: int, terms: DeviceArray) -> None:
    """`terms[i, j]` gains the end terms of the window of `gap + j` at `first + i`.

    The stretches come in whole groups.
    """
    for group in range(0, len(edges), GROUP):
        for row in range(layer(), terms.shape[0], layers()):
            start = first + row
            width = min(terms.shape[1] + ZERO, edges.shape[2] - start - gap)
            for column in range(thread(), width, threads()):
                total = terms[row, np.uint64(column)]
                for member in range(GROUP):
                    total += end_term(edges, group + member, start, start + gap + column)
                terms[row, np.uint64(column)] = total


@Kernel
def add_pair_terms(edges: DeviceArray, shorter: int, gaps: DeviceArray, terms: DeviceArray) -> None:
    """`terms[i]` gains partial sums of the end terms of windows of `gaps[i]`, up to `shorter`."""
    width = terms.shape[1] + ZERO
    for stretch in range(len(edges)):
        for first in range(0, shorter, width):
            for row in range(layer(), len(gaps), layers()):
                gap = gaps[row]
                for column in range(thread(), min(width, shorter - first), threads()):
                    start = first + column
                    terms[row, np.uint64(column)] += end_term(edges, stretch, start, start + gap)


@inline
def distance(scatter: Array, shorter: Number, gap: Number, end_terms: Number) -> Number:
    """D(shorter, shorter + gap), times the number of starts."""
    longer = shorter + gap
    between = scatter[np.uint64(longer)] - scatter[np.uint64(shorter)] - scatter[np.uint64(gap)]
    return np.maximum(between * gap + end_terms, 0.0) / (shorter * longer)


@cpu_kernel
def add_band(
    terms: Array, first: int, gap: int, sums: Array, scatter: Array, weight: float, matrix: Array
) -> None:
    """Add a tile of `add_band_terms` to the running `sums`, and their distances to `matrix`."""
    shortest = len(scatter) - len(matrix)
    for row in range(len(terms)):
        shorter = first + row + 1
        width = min(len(sums), len(scatter) - shorter - gap)
        for column in range(width):
            sums[column] += terms[row, column]
        if shorter >= shortest:
            upper = matrix[shorter - shortest, shorter - shortest + gap :]
            for column in range(width):
                upper[column] += weight * distance(scatter, shorter, gap + column, sums[column])


@cpu_kernel
def mirror(matrix: Array, first: int, stop: int) -> None:
    """Fill the rows from `first` to `stop` up to the diagonal, from the upper triangle."""
    for tile in range(0, stop, 32):
        for row in range(first, stop):
            for column in range(tile, min(tile + 32, row)):
                matrix[row, np.uint64(column)] = matrix[np.uint64(column), row]
