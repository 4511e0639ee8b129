"""How each word's frequency varies over the units of a design. This loop stays on the CPU."""

from typing import NamedTuple

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels.compiler import cpu_kernel
from gpuburst.kernels.rows import Counts

FLAT = 1e-13  # of the sum of squares: a variance below this is rounding


class Variation(NamedTuple):
    """The first two have a row for each side. r is the frequency f less its stratum's mean."""

    means: Array  # Σ w·f, with the side's weights w
    squares: Array  # Σ w²·c·(r − Σ w·r)², with the design's inflation c
    total: Array  # Σ f
    effective_units: Array  # (Σ f)² / Σ f²
    variance: Array  # of Σ x·f over the permutations

    @classmethod
    def of(cls, sums: Array) -> "Variation":
        return cls(sums[:2], sums[2:4], *sums[4:])


@cpu_kernel
def _sum_variation(
    counts: tuple[Array, Array, Array],
    words: Array,
    strata: Array,
    by_unit: Array,
    by_stratum: Array,
    whole: Array,
    sums: Array,
) -> None:
    """Only the units that hold a word are visited. The others enter by their stratum's sums."""
    starts, units, values = counts
    for row in range(len(words)):
        entry, stop = starts[words[row]], starts[words[row] + 1]
        mean_a = mean_b = expected_a = expected_b = first_a = first_b = second_a = second_b = 0.0
        total = squared = variance = bound = 0.0
        while entry < stop:
            stratum = strata[units[entry]]
            own = own_squared = own_a = own_b = 0.0
            while entry < stop and strata[np.uint32(units[np.uint64(entry)])] == stratum:
                unit = np.uint32(units[np.uint64(entry)])
                frequency = values[np.uint64(entry)] * by_unit[unit, 0]
                own += frequency
                own_squared += frequency * frequency
                mean_a += frequency * by_unit[unit, 1]
                mean_b += frequency * by_unit[unit, 2]
                term_a, term_b = frequency * by_unit[unit, 3], frequency * by_unit[unit, 4]
                own_a += term_a
                own_b += term_b
                second_a += term_a * frequency
                second_b += term_b * frequency
                entry += 1
            mean = own * by_stratum[stratum, 0]
            expected_a += mean * by_stratum[stratum, 1]
            expected_b += mean * by_stratum[stratum, 2]
            first_a += own_a - mean * by_stratum[stratum, 3]
            first_b += own_b - mean * by_stratum[stratum, 4]
            second_a += mean * (mean * by_stratum[stratum, 3] - 2 * own_a)
            second_b += mean * (mean * by_stratum[stratum, 4] - 2 * own_b)
            variance += (own_squared - own * mean) * by_stratum[stratum, 5]
            bound += own_squared * by_stratum[stratum, 5]
            total += own
            squared += own_squared
        shift_a, shift_b = mean_a - expected_a, mean_b - expected_b
        sums[0, row], sums[1, row] = mean_a, mean_b
        sums[2, row] = max(second_a + shift_a * (shift_a * whole[0] - 2 * first_a), 0.0)
        sums[3, row] = max(second_b + shift_b * (shift_b * whole[1] - 2 * first_b), 0.0)
        sums[4, row], sums[5, row] = total, total * total / squared
        sums[6, row] = variance if variance > FLAT * bound else 0.0


def variation(counts: Counts) -> Array:
    """The rows of `Variation`. Each word's units must come stratum by stratum."""
    design, matrix = counts.design, counts.counts
    weights = np.vstack([design.side_weights, design.side_weights**2 * design.inflation]).T
    by_unit, sizes = np.column_stack([1 / counts.lengths, weights]), design.stratum_sizes
    by_stratum = np.column_stack([1 / sizes, design.stratum_sums(weights), design.score_spreads])
    tables = map(np.ascontiguousarray, (by_unit, by_stratum, by_stratum[:, 3:5].sum(axis=0)))
    sums, arrays = np.empty((7, len(counts.words))), (matrix.indptr, matrix.indices, matrix.data)
    _sum_variation(arrays, counts.words, design.strata, *tables, sums)
    return sums
