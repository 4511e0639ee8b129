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
from gpuburst.kernels.weights import Bootstrap

# Up to here 31 bits keep the rounding margin under a thousandth of a standard deviation.
FEW_TEXTS = 1024
FEW_PAIRS = 4096  # the same for the bootstrap, in the product of the groups' sizes
MOST_REPEATS = 32  # of one text in a bootstrap sample; the chance of more is under 1e-36
STEP_DOWN_SLACK = 1e-6  # two words whose statistics tie may have their scales rounded apart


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
        for entry in range(len(texts)):
            text = np.uint32(texts[entry])
            value = np.int64(row_counts[entry] * per_token[text] * scale + 0.5)
            row_texts[entry], values[entry] = text, value
            total += value
            sum_a += value * in_a[text]
        sums[0, row], sums[1, row] = total, sum_a


@dataclass(frozen=True)
class Counts:
    """Some words of a corpus whose texts are in two groups."""

    counts: csr_array  # words by texts
    words: Array  # rows of `counts`, none of them empty
    lengths: Array
    in_a: Array

    def rounded(self, dtype: Any, full_scale: float, is_of_largest: bool) -> tuple[Rows, Array]:
        """Frequencies scaled by their sum or by their largest, and each row's sums: all, and A."""
        matrix, words = self.counts, self.words
        starts = offsets_of(matrix.indptr[words + 1] - matrix.indptr[words])
        texts, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1], dtype)
        rows, sums = (
            Rows(starts, texts, values, np.empty((len(words), 2), dtype)),
            np.empty((2, len(words))),
        )
        arrays, scaling = (
            (matrix.indptr, matrix.indices, matrix.data),
            (float(full_scale), is_of_largest),
        )
        _round_frequencies(arrays, words, 1 / self.lengths, self.in_a, scaling, rows, sums)
        return rows, sums

    def summable(self) -> tuple[Rows, Array]:
        """Rounded so that the sum over any of the texts fits its type."""
        if len(self.lengths) <= FEW_TEXTS:
            return self.rounded(np.int32, 2**31 - 4 * FEW_TEXTS, False)
        return self.rounded(np.int64, 2**46, False)

    def whole(self) -> tuple[Rows, Array]:
        """The counts themselves, and each row's sums: all, and A."""
        chosen = self.counts[self.words]
        sums = (chosen @ np.column_stack([np.ones(len(self.in_a)), self.in_a])).T
        values = chosen.data.astype(np.int32 if sums.max() < 2**31 else np.int64)
        starts, texts = chosen.indptr.astype(np.int64), chosen.indices.astype(np.uint32)
        return Rows(starts, texts, values, np.empty((len(self.words), 0))), sums


def permutation_rows(counts: Counts) -> Rows:
    """The sum over group A passes a limit where the means differ as much as the observed ones."""
    rows, (total, sum_a) = counts.summable()
    centre = total * counts.in_a.mean()
    # Each value is off by a half at most, in the observed sum and in the resampled one.
    distance = np.abs(sum_a - centre) - np.diff(rows.starts) - 1
    rows.limits[:, 0] = np.maximum(np.floor(centre - distance), -1)
    rows.limits[:, 1] = np.minimum(np.ceil(centre + distance), total + 1)
    return rows


def _squared_excess(total: Array, sum_a: Array, shares: Array, in_a: Array, margin: Any) -> Array:
    """The observed statistic of `count_pooled`, lowered by what rounding could add to it."""
    share_a, share_b = shares[in_a].sum(), shares[~in_a].sum()
    # A resample's share is a sum of floats, so it may be off by a rounding for each text.
    tolerance = (len(shares) + 8) * np.finfo(float).eps
    excess = np.maximum(np.abs(sum_a - total * share_a) - 2 * tolerance * total - margin, 0)
    return excess**2 / (share_a * share_b) * (1 - 4 * tolerance)


def pooled_rows(counts: Counts) -> Rows:
    """For `count_pooled`, with the texts' shares of the tokens."""
    rows, (total, sum_a) = counts.whole()
    observed = _squared_excess(total, sum_a, counts.lengths / counts.lengths.sum(), counts.in_a, 0)
    return rows._replace(limits=np.column_stack([total, observed]))


def step_down_rows(counts: Counts, is_pooled: bool) -> tuple[Rows, Array]:
    """For `count_step_down`, and the shares to go with them: equal ones, or those of the tokens.

    A row's scale is the spread of its values around their shares, which no permutation changes.
    """
    rows, (total, sum_a) = counts.whole() if is_pooled else counts.summable()
    sizes = counts.lengths if is_pooled else np.ones(len(counts.lengths))
    shares, margin = sizes / sizes.sum(), np.diff(rows.starts) * (0 if is_pooled else 0.5)
    own = shares[rows.texts]
    residuals = rows.values - own * np.repeat(total, np.diff(rows.starts))
    elsewhere = np.maximum(shares @ shares - np.add.reduceat(own**2, rows.starts[:-1]), 0)
    variation = np.add.reduceat(residuals**2, rows.starts[:-1]) + total**2 * elsewhere
    observed = _squared_excess(total, sum_a, shares, counts.in_a, margin)
    is_flat = variation <= 1e-14 * total**2 * (shares @ shares)
    scale = np.where(is_flat, 0, 1 / np.sqrt(np.maximum(variation, 1e-300)))
    limits = np.column_stack([total, margin, scale, observed * scale**2 * (1 - STEP_DOWN_SLACK)])
    return rows._replace(limits=limits), shares


def _weighted_rows(counts: Counts, weights: Bootstrap) -> tuple[Rows, Array, Array]:
    """Rows with no limits yet, their observed sums under the weights, and the rounding margins."""
    (weight_a, weight_b), reach = weights.weights, weights.draws[0] * weights.weights[0]
    # Floats hold whole numbers exactly up to 2**53, and multiply faster than int64.
    dtype, largest = (np.int32, 2**31 - 2) if reach <= FEW_PAIRS else (np.float64, 2**52)
    rows, (total, sum_a) = counts.rounded(dtype, min(largest // reach - 1, 2**46), True)
    heaviest = MOST_REPEATS * max(weight_a, -weight_b)
    margin = np.minimum(2 * reach, np.diff(rows.starts) * heaviest) + 1
    return rows, weight_a * sum_a + weight_b * (total - sum_a), margin


def bootstrap_rows(counts: Counts, weights: Bootstrap) -> Rows:
    """The weighted sum passes a limit where it is as far from 0 as the observed one."""
    rows, observed, margin = _weighted_rows(counts, weights)
    distance = np.maximum(np.abs(observed) - margin, 0)
    rows.limits[:, 0], rows.limits[:, 1] = -distance, distance
    return rows


def sign_rows(counts: Counts, weights: Bootstrap) -> list[Rows]:
    """The weighted sum passes the first rows' limits where it is at most 0, and then below 0."""
    rows, _, margin = _weighted_rows(counts, weights)
    never = np.full(len(margin), 2**31 - 1 if rows.values.dtype == np.int32 else np.inf)
    limits = (
        np.column_stack([low, never]).astype(rows.values.dtype) for low in (margin, -margin - 1)
    )
    return [rows._replace(limits=each) for each in limits]
