"""Turns words' counts into the rows that resampling sums.

Sums of whole numbers are exact in any order. With limits that allow for the one rounding of each
frequency, a tie in exact arithmetic is therefore a tie on every device.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.kernels.compiler import cpu_kernel
from gpuburst.kernels.design import Design
from gpuburst.kernels.weights import Bootstrap

# Up to here 31 bits keep the rounding margin under a thousandth of a standard deviation.
FEW_TEXTS = 1024
FEW_PAIRS = 4096  # the same for the bootstrap, in the product of the groups' sizes
MOST_REPEATS = 32  # of one text in a bootstrap sample; the chance of more is under 1e-36
SLACK = 1e-6  # standardised statistics that tie may have their scales rounded apart


class Rows(NamedTuple):
    """Sparse rows of whole numbers, none of them empty, and the limits that judge each row."""

    starts: Array
    texts: Array
    values: Array
    limits: Array

    def split(self, row: int) -> tuple["Rows", "Rows"]:
        return (
            self._replace(starts=self.starts[: row + 1], limits=self.limits[:row]),
            self._replace(starts=self.starts[row:], limits=self.limits[row:]),
        )


@cpu_kernel
def _round_frequencies(
    counts: tuple[Array, Array, Array],
    words: Array,
    per_token: Array,
    in_a: Array,
    expected: Array,
    scaling: tuple[float, bool],
    rows: Rows,
    sums: Array,
) -> None:
    word_starts, word_texts, word_counts = counts
    full_scale, is_of_largest = scaling
    for row in range(len(words)):
        entries = slice(word_starts[words[row]], word_starts[words[row] + 1])
        texts, row_counts = word_texts[entries], word_counts[entries]
        row_texts, values = rows.texts[rows.starts[row] :], rows.values[rows.starts[row] :]
        size = 0.0
        for entry in range(len(texts)):
            frequency = row_counts[entry] * per_token[np.uint32(texts[entry])]
            size = max(size, frequency) if is_of_largest else size + frequency
        scale = full_scale / size
        total = sum_a = np.int64(0)
        centre = 0.0
        for entry in range(len(texts)):
            text = np.uint32(texts[entry])
            value = np.int64(row_counts[entry] * per_token[text] * scale + 0.5)
            row_texts[entry], values[entry] = text, value
            total += value
            sum_a += value * in_a[text]
            centre += value * expected[text]
        sums[0, row], sums[1, row], sums[2, row] = total, sum_a, centre


@dataclass(frozen=True)
class Counts:
    """Some words of a corpus, counted in the units of a design."""

    counts: csr_array  # words by units
    words: Array  # rows of `counts`, none of them empty
    lengths: Array
    design: Design

    def frequencies(self, words: Array) -> Array:
        """Units by some rows of `counts`, as a dense matrix of float32."""
        dense = self.counts[words].astype(np.float32).T.toarray("C")
        return np.divide(dense, self.lengths[:, None].astype(np.float32), out=dense)

    def rounded(self, dtype: Any, full_scale: float, is_of_largest: bool) -> tuple[Rows, Array]:
        """Frequencies scaled by their sum or by their largest.

        With them come each row's sums: over all, over A, and over A in the mean permutation.
        """
        matrix, words = self.counts, self.words
        starts = offsets_of(matrix.indptr[words + 1] - matrix.indptr[words])
        texts, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1], dtype)
        rows, sums = (
            Rows(starts, texts, values, np.empty((len(words), 2), dtype)),
            np.empty((3, len(words))),
        )
        arrays, scaling = (
            (matrix.indptr, matrix.indices, matrix.data),
            (float(full_scale), is_of_largest),
        )
        by_unit = 1 / self.lengths, self.design.in_a, self.design.expected
        _round_frequencies(arrays, words, *by_unit, scaling, rows, sums)
        return rows, sums

    def summable(self) -> tuple[Rows, Array]:
        """Rounded so that the sum over any of the texts fits its type."""
        if len(self.lengths) <= FEW_TEXTS:
            return self.rounded(np.int32, 2**31 - 4 * FEW_TEXTS, False)
        return self.rounded(np.int64, 2**46, False)


def _margin(rows: Rows) -> Array:
    """Each value is off by a half at most, in the observed sum and in the resampled one."""
    return np.diff(rows.starts) + 1


def tail_rows(counts: Counts) -> Rows:
    """The sum over A passes one limit where it is at most the observed one, and one at least."""
    rows, (_, sum_a, _) = counts.summable()
    rows.limits[:, 0], rows.limits[:, 1] = sum_a + _margin(rows), sum_a - _margin(rows)
    return rows


def distance_rows(counts: Counts) -> Rows:
    """The sum over A passes a limit where it is as far from its centre as the observed one."""
    rows, (total, sum_a, centre) = counts.summable()
    distance = np.abs(sum_a - centre) - _margin(rows)
    rows.limits[:, 0] = np.maximum(np.floor(centre - distance), -1)
    rows.limits[:, 1] = np.minimum(np.ceil(centre + distance), total + 1)
    return rows


def standardised_rows(counts: Counts, deviations: Array) -> Rows:
    """The limits are a row's centre, rounding margin and scale, and its observed distance.

    Distances count in `deviations`, which are shares of the rows' totals. 0 marks a flat row.
    """
    rows, (total, sum_a, centre) = counts.summable()
    scale, margin = (deviations > 0) / (deviations * total + 1e-300), _margin(rows) / 2
    observed = np.maximum(np.abs(sum_a - centre) - margin, 0) * scale * (1 - SLACK)
    return rows._replace(limits=np.column_stack([centre, margin, scale, observed]))


def _weighted_rows(counts: Counts, weights: Bootstrap) -> tuple[Rows, Array, Array]:
    """Rows with no limits yet, their observed sums under the weights, and the rounding margins."""
    (weight_a, weight_b), reach = weights.weights, weights.draws[0] * weights.weights[0]
    # Floats hold whole numbers exactly up to 2**53, and multiply faster than int64.
    dtype, largest = (np.int32, 2**31 - 2) if reach <= FEW_PAIRS else (np.float64, 2**52)
    rows, (total, sum_a, _) = counts.rounded(dtype, min(largest // reach - 1, 2**46), True)
    heaviest = MOST_REPEATS * max(weight_a, -weight_b)
    margin = np.minimum(2 * reach, np.diff(rows.starts) * heaviest) + 1
    return rows, weight_a * sum_a + weight_b * (total - sum_a), margin


def bootstrap_rows(counts: Counts, weights: Bootstrap) -> Rows:
    """The weighted sum passes a limit where it is as far from 0 as the observed one."""
    rows, observed, margin = _weighted_rows(counts, weights)
    distance = np.maximum(np.abs(observed) - margin, 0)
    rows.limits[:, 0], rows.limits[:, 1] = -distance, distance
    return rows


def sign_rows(counts: Counts, weights: Bootstrap) -> Rows:
    """The weighted sum passes one limit where it is at most 0, and one where it is at least 0."""
    rows, _, margin = _weighted_rows(counts, weights)
    rows.limits[:, 0], rows.limits[:, 1] = margin, -margin
    return rows
