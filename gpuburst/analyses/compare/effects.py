"""The ratio of the groups' rates, and its interval."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import ndtr, stdtrit

from gpuburst.analyses.word_blocks import Work, by_blocks
from gpuburst.analyses.word_tests.base import Sample
from gpuburst.core.arrays import Array
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.resampling import resampled_sums
from gpuburst.kernels.rows import Rows
from gpuburst.kernels.weights import Bootstrap

INTERVAL_RESAMPLES = 999
UNSEEN = 3  # a word that is expected more often is missed with a chance of under 5%


def _unit_weights(sample: Sample) -> Array:
    """Mantel and Haenszel's: a stratum weighs the same in both groups, which keep their tokens."""
    design, in_a = sample.design, sample.design.in_a
    share_a = design.stratum_sums(sample.lengths * in_a) / design.stratum_sums(sample.lengths)
    weights = np.where(in_a, 1 - share_a[design.strata], share_a[design.strata])
    return weights * np.where(in_a, *sample.tokens) / (weights * sample.lengths * in_a).sum()


def log_ratios(sample: Sample) -> Array:
    """A count of 0 stands as ½, or as half of what the other group's rate predicts if less."""
    counts, tokens = sample.moments.counts, sample.tokens[:, None]
    if sample.design.n_strata > 1:
        sides = np.column_stack([sample.design.in_a, ~sample.design.in_a])
        counts = (sample.counts @ (sides * _unit_weights(sample)[:, None]))[sample.words].T
    predicted = counts[::-1] * (tokens / tokens[::-1])
    counts = np.where(counts > 0, counts, np.minimum(predicted, 1) / 2)
    return np.log2(counts[0] / counts[1] * (tokens[1] / tokens[0]))


def _blocks(sample: Sample) -> tuple[Array, Array]:
    """What is drawn: each unit's block, and whether a block is in the first pool. A pair is one."""
    design = sample.design
    is_paired = design.stratum_sizes[design.strata] == 2
    is_first = ~is_paired | (np.diff(design.strata, prepend=-1) > 0)
    return np.cumsum(is_first) - 1, (design.in_a | is_paired)[is_first]


def _rows_by_group(matrix: csr_array, in_a: Array, blocks: Array, dtype: Any) -> Rows:
    """Each row's entries in A, and then each row's in B. A zero keeps a row from being empty."""
    n_rows = matrix.shape[0]
    row = np.repeat(np.arange(n_rows), np.diff(matrix.indptr)) + n_rows * ~in_a[matrix.indices]
    order = np.argsort(np.append(row, np.arange(2 * n_rows)), kind="stable")
    columns, values = (np.pad(x, (0, 2 * n_rows)) for x in (blocks[matrix.indices], matrix.data))
    starts = np.cumsum(np.append(0, np.bincount(row, minlength=2 * n_rows) + 1))
    return Rows(starts, columns[order].astype(np.uint32), values[order].astype(dtype), np.empty(0))


def _stand_ins(sample: Sample) -> Array:
    """What a resampled count of 0 stands as, for each group by words.

    For a word that a group lacks, it is what chance could hide: a few occurrences, or as many as a
    unit of the other group holds if it has any. A shorter unit holds fewer.
    """
    found, lengths = sample.moments, sample.tokens / sample.sizes
    burst = (
        found.counts / np.maximum(found.texts, 1) * np.minimum(lengths[::-1] / lengths, 1)[:, None]
    )
    return np.where(found.counts > 0, 0.5, np.maximum(burst[::-1], UNSEEN))


def log_ratio_intervals(sample: Sample, seed: int) -> Array:
    """The percentile interval when units are drawn with replacement. It is open at a count of 0."""
    # Few units understate their own spread, so the ranks move out to where Student's t would be.
    n, in_a = min(sample.sizes), sample.design.in_a
    tail = ndtr(stdtrit(n - 1, 0.025) * np.sqrt(n / (n - 1)))
    rank = max(0, round(tail * (1 + INTERVAL_RESAMPLES)) - 1)
    (blocks, pools), stand_ins = _blocks(sample), _stand_ins(sample).astype(np.float32)
    weights = Bootstrap(seed, pools, (int(pools.sum()), int((~pools).sum())), (1, 1), False)
    is_plain = sample.design.n_strata == 1
    fits = max(sample.sizes) * int(sample.lengths.max()) < 2**31
    dtype, unit_weights = np.int32 if is_plain and fits else np.float64, _unit_weights(sample)

    def task(device: Device, block: slice) -> Array:
        # The last row counts every token, so that its sums are the groups' lengths.
        matrix = vstack([sample.counts[sample.words[block]], csr_array(sample.lengths[None])])
        if not is_plain:
            matrix.data = matrix.data * unit_weights[matrix.indices]
        rows = _rows_by_group(matrix, in_a, blocks, dtype)
        sums = resampled_sums(device, rows, weights, range(INTERVAL_RESAMPLES), np.float32)
        sums = device.get(sums).reshape(2, -1, INTERVAL_RESAMPLES)
        counts, tokens = sums[:, :-1], np.maximum(sums[:, -1], 1)
        np.maximum(counts, stand_ins[:, block, None], out=counts)
        ratios = counts[0] / counts[1] * (tokens[1] / tokens[0])
        ratios.sort(axis=1)
        return np.log2(ratios[:, [rank, -1 - rank]].T, dtype=float)

    work = Work("Intervals", sample.spread + INTERVAL_RESAMPLES, 5e-9)
    ends = by_blocks(sample.engine, work, task)
    return np.where(sample.moments.counts > 0, ends, [[-np.inf], [np.inf]])
