"""Adds up the counts of each unit's texts. This loop stays on the CPU."""

import numpy as np
from scipy.sparse import csr_array

from gpuburst.core.arrays import Array
from gpuburst.kernels.compiler import cpu_kernel

Matrix = tuple[Array, Array, Array]  # the starts, columns and counts of sparse rows


@cpu_kernel
def _pool(source: Matrix, units: Array, tally: Array, target: Matrix) -> None:
    starts, held, counts = target
    filled = 0
    for row in range(len(starts) - 1):
        for entry in range(np.uint64(source[0][row]), np.uint64(source[0][row + 1])):
            unit = units[np.uint32(source[1][entry])]
            held[np.uint64(filled)] = unit
            filled += tally[unit] == 0
            tally[unit] += source[2][entry]
        for entry in range(np.uint64(starts[row]), np.uint64(filled)):
            unit = np.uint32(held[entry])
            counts[entry], tally[unit] = tally[unit], 0
        starts[row + 1] = filled


def pool(counts: csr_array, units: Array) -> csr_array:
    """From words by texts to words by units. A row's units come in no order."""
    n_units, starts = int(units.max()) + 1, np.zeros_like(counts.indptr)
    target = starts, np.empty_like(counts.indices), np.empty_like(counts.data)
    source, tally = (counts.indptr, counts.indices, counts.data), np.zeros(n_units, counts.dtype)
    _pool(source, units.astype(np.uint32), tally, target)
    entries = (each[: starts[-1]] for each in target[:0:-1])
    return csr_array((*entries, starts), (counts.shape[0], n_units))
