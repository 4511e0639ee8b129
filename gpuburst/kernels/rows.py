"""Turns words' counts into the rows that resampling sums, and sums them up by group.

Sums of whole numbers are exact in any order. With limits that allow for the one rounding of each
frequency, a tie in exact arithmetic is therefore a tie on every device.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.kernels.compiler import cpu_kernel

# Up to here 31 bits keep the rounding margin under a thousandth of a standard deviation.
FEW_TEXTS = 1024


class Rows(NamedTuple):
    """Sparse rows of whole numbers, none of them empty, and two limits that judge each row."""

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
    full_scale: float,
    rows: Rows,
) -> None:
    word_starts, word_texts, word_counts = counts
    share_a = in_a.sum() / len(in_a)
    for row in range(len(words)):
        entries = slice(word_starts[words[row]], word_starts[words[row] + 1])
        texts, row_counts = word_texts[entries], word_counts[entries]
        row_texts, values = rows.texts[rows.starts[row] :], rows.values[rows.starts[row] :]
        frequency = 0.0
        for entry in range(len(texts)):
            frequency += row_counts[entry] * per_token[np.uint32(texts[entry])]
        scale = full_scale / frequency
        total = observed = np.int64(0)
        for entry in range(len(texts)):
            text = np.uint32(texts[entry])
            value = np.int64(row_counts[entry] * per_token[text] * scale + 0.5)
            row_texts[entry], values[entry] = text, value
            total += value
            observed += value * in_a[text]
        centre = total * share_a
        # Each value is off by a half at most, in the observed sum and in the resampled one.
        distance = abs(observed - centre) - len(texts) - 1
        rows.limits[row, 0] = max(np.floor(centre - distance), -1)
        rows.limits[row, 1] = min(np.ceil(centre + distance), total + 1)


def frequency_rows(counts: csr_array, words: Array, lengths: Array, in_a: Array) -> Rows:
    """Rows whose sum over group A is at or beyond a limit when the difference of the groups' mean
    frequencies is as large as the observed one."""
    is_narrow = len(lengths) <= FEW_TEXTS
    dtype, full_scale = (np.int32, 2.0**31 - 4 * FEW_TEXTS) if is_narrow else (np.int64, 2.0**46)
    starts = offsets_of(counts.indptr[words + 1] - counts.indptr[words])
    texts, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1], dtype)
    rows = Rows(starts, texts, values, np.empty((len(words), 2), dtype))
    arrays = counts.indptr, counts.indices, counts.data
    _round_frequencies(arrays, words, 1 / lengths, in_a, full_scale, rows)
    return rows


def pooled_rows(counts: csr_array, words: Array, lengths: Array, in_a: Array) -> Rows:
    """Rows of counts. Their limits are the total, and the observed squared pooled difference."""
    chosen = counts[words]
    total, count_a = chosen.sum(axis=1, dtype=np.int64), chosen @ in_a.astype(np.int64)
    share_a, share_b = lengths[in_a].sum() / lengths.sum(), lengths[~in_a].sum() / lengths.sum()
    # A resample's share is a sum of floats, so it may be off by a rounding for each text.
    tolerance = (len(lengths) + 8) * np.finfo(float).eps
    excess = np.maximum(np.abs(count_a - total * share_a) - 2 * tolerance * total, 0)
    limits = np.column_stack([total, excess**2 / (share_a * share_b) * (1 - 4 * tolerance)])
    values = chosen.data.astype(np.int32 if total.max() < 2**31 else np.int64)
    return Rows(chosen.indptr.astype(np.int64), chosen.indices.astype(np.uint32), values, limits)


class GroupSums(NamedTuple):
    """Sums over texts for each word. The first three have one row for each group."""

    counts: Array
    texts: Array
    frequencies: Array
    squares: Array  # of the frequencies, over both groups
    dp: Array  # Gries's deviation of proportions, over both groups


@cpu_kernel
def _sum_groups(
    counts: tuple[Array, Array, Array], words: Array, by_text: Array, sums: GroupSums
) -> None:
    word_starts, word_texts, word_counts = counts
    for row in range(len(words)):
        entries = slice(word_starts[words[row]], word_starts[words[row] + 1])
        texts, row_counts = word_texts[entries], word_counts[entries]
        count = count_a = texts_a = frequency_a = frequency_b = squares = 0.0
        for entry in range(len(texts)):
            text = np.uint32(texts[entry])
            in_a, frequency = by_text[text, 0], row_counts[entry] * by_text[text, 1]
            count += row_counts[entry]
            count_a += row_counts[entry] * in_a
            texts_a += in_a
            frequency_a += frequency * in_a
            frequency_b += frequency * (1 - in_a)
            squares += frequency * frequency
        # Shares sum to 1, so half their absolute differences is the sum of the positive ones.
        surplus = 0.0
        for entry in range(len(texts)):
            surplus += max(row_counts[entry] - count * by_text[np.uint32(texts[entry]), 2], 0.0)
        sums.counts[0, row], sums.counts[1, row] = count_a, count - count_a
        sums.texts[0, row], sums.texts[1, row] = texts_a, len(texts) - texts_a
        sums.frequencies[0, row], sums.frequencies[1, row] = frequency_a, frequency_b
        sums.squares[row], sums.dp[row] = squares, surplus / count


def group_sums(counts: csr_array, words: Array, lengths: Array, in_a: Array) -> GroupSums:
    n_words = len(words)
    by_group = np.empty((2, 2, n_words), np.int64)
    sums = GroupSums(by_group[0], by_group[1], np.empty((2, n_words)), *np.empty((2, n_words)))
    by_text = np.column_stack([in_a, 1 / lengths, lengths / lengths.sum()])
    _sum_groups((counts.indptr, counts.indices, counts.data), words, by_text, sums)
    return sums
