"""The table of a comparison: counts, effect sizes and p-values."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack
from scipy.special import ndtr, stdtrit

from gpuburst.analyses.result import strings
from gpuburst.analyses.word_blocks import Work, by_blocks
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.arrays import Array, ascending
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.moments import Moments
from gpuburst.kernels.resampling import resampled_sums
from gpuburst.kernels.rows import Rows
from gpuburst.kernels.weights import Bootstrap
from gpuburst.stats.text_tests import pooled_z

INTERVAL_RESAMPLES = 999


def rate_ratio(counts: Any, tokens: Any) -> Array:
    """The ratio of the pooled rates, with ½ for a count of 0."""
    return np.maximum(counts[0], 0.5) / np.maximum(counts[1], 0.5) * (tokens[1] / tokens[0])


def _rows_by_group(matrix: csr_array, in_a: Array, dtype: Any) -> Rows:
    """Each row's entries in A, and then each row's in B. A zero keeps a row from being empty."""
    row = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    row = np.append(row + matrix.shape[0] * ~in_a[matrix.indices], np.arange(2 * matrix.shape[0]))
    texts, values = (np.pad(x, (0, 2 * matrix.shape[0])) for x in (matrix.indices, matrix.data))
    both = csr_array((values.astype(dtype), (row, texts)))
    return Rows(
        both.indptr.astype(np.int64), both.indices.astype(np.uint32), both.data, np.empty(0)
    )


def log_ratio_intervals(sample: Sample, seed: int) -> Array:
    """The percentile interval when each group's texts are drawn with replacement."""
    # Few texts understate their own spread, so the ranks move out to where Student's t would be.
    n = min(sample.sizes)
    tail = ndtr(stdtrit(n - 1, 0.025) * np.sqrt(n / (n - 1)))
    rank = max(0, round(tail * (1 + INTERVAL_RESAMPLES)) - 1)
    weights = Bootstrap(seed, sample.in_a, sample.sizes, (1, 1), is_pooled=False)
    dtype = np.int32 if max(sample.sizes) * int(sample.lengths.max()) < 2**31 else np.float64

    def task(device: Device, block: slice) -> Array:
        # The last row counts every token, so that its sums are the groups' lengths.
        matrix = vstack([sample.counts[sample.words[block]], csr_array(sample.lengths[None])])
        rows = _rows_by_group(matrix, sample.in_a, dtype)
        sums = resampled_sums(device, rows, weights, range(INTERVAL_RESAMPLES), np.float32)
        sums = device.get(sums).reshape(2, -1, INTERVAL_RESAMPLES)
        ratios = rate_ratio(sums[:, :-1], sums[:, -1])
        ratios.sort(axis=1)
        return np.log2(ratios[:, [rank, -1 - rank]].T, dtype=float)

    work = Work("Intervals", sample.spread + INTERVAL_RESAMPLES, 5e-9)
    return by_blocks(sample.engine, work, task)


def _order(sample: Sample, p: Array, significant: Array) -> Array:
    """Smallest p first. Among significant words of one p, the clearest difference comes first."""
    order, found = ascending(p), sample.moments
    head = order[: significant.sum()]
    z = pooled_z(found.means[:, head], found.squares[:, head], sample.sizes)
    order[: len(head)] = head[np.lexsort([-np.abs(z), p[head]])]
    return order


def make_table(
    sample: Sample,
    groups: list[str],
    outcomes: dict[str, Outcome],
    unit: str,
    plan: Plan,
    is_named: bool,
) -> pd.DataFrame:
    """`unit` is that of the first test. Intervals are for significant words and named ones."""
    first, *_ = outcomes.values()
    assert first.adjusted is not None
    order = _order(sample, first.p, first.adjusted <= plan.alpha)
    found = Moments(*(each.take(order, axis=-1) for each in sample.moments))
    adjusted, tokens = first.adjusted[order], sample.tokens
    direction = (sample.direction(unit) if first.direction is None else first.direction)[order]

    intervals = np.full((2, len(order)), np.nan)
    wanted = np.flatnonzero((adjusted <= plan.alpha) | is_named)
    if len(wanted) and min(sample.sizes) > 1:
        intervals[:, wanted] = log_ratio_intervals(sample.of(order[wanted]), plan.seed)

    columns: dict[str, Any] = {"word": strings(sample.texts.vocabulary, sample.words[order])}
    pairs = {
        "count": found.counts,
        "per_million": found.counts * (1e6 / tokens[:, None]),
        "mean_per_million": found.means * 1e6,
        "texts": found.texts,
    }
    for name, (a, b) in pairs.items():
        columns |= {f"{name}_a": a, f"{name}_b": b}
    columns |= {
        "log_ratio": np.log2(rate_ratio(found.counts, tokens)),
        "log_ratio_low": intervals[0],
        "log_ratio_high": intervals[1],
        "dp_norm": sample.dp_norm[order],
        "favours": strings([groups[1], "", groups[0]], np.sign(direction).astype(np.int8) + 1),
        "p": first.p[order],
        "p_adjusted": adjusted,
        "significant": adjusted <= plan.alpha,
        "resamples": np.broadcast_to(first.resamples, len(order))[order],
    }
    for name, outcome in list(outcomes.items())[1:]:
        assert outcome.adjusted is not None
        columns |= {f"p_{name}": outcome.p[order], f"p_adjusted_{name}": outcome.adjusted[order]}
    return pd.DataFrame(columns, copy=False)
