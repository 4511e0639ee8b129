"""The table of a comparison: counts, effect sizes and p-values."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import vstack

from gpuburst.analyses.result import strings
from gpuburst.analyses.word_blocks import Work, by_blocks
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.arrays import Array, ascending
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.resampling import resampled_sums
from gpuburst.kernels.rows import Counts, Rows
from gpuburst.kernels.weights import Bootstrap
from gpuburst.stats.text_tests import pooled_z

INTERVAL_RESAMPLES = 999
INTERVAL_RANKS = (24, 974)  # the 25th from each end, which leaves 2.5% beyond it


def log_ratio(counts: Any, tokens: Any) -> Array:
    """log₂ of the ratio of the pooled rates, with ½ for a count of 0."""
    return np.log2(
        np.maximum(counts[0], 0.5) / np.maximum(counts[1], 0.5) * (tokens[1] / tokens[0])
    )


def log_ratio_intervals(sample: Sample, seed: int) -> Array:
    """The percentile interval when each group's texts are drawn with replacement."""
    weights = Bootstrap(seed, sample.in_a, sample.sizes, (1, 1), is_pooled=False)

    def task(device: Device, block: slice) -> Array:
        # The last row counts every token, so that its sums are the groups' lengths.
        matrix = vstack([sample.counts[sample.words[block]], sample.lengths[None]], "csr")
        rows, _ = Counts(matrix, np.arange(matrix.shape[0]), sample.lengths, sample.in_a).whole()
        sides = (rows.values * (sample.in_a[rows.texts] == side) for side in (True, False))
        both = Rows(
            np.concatenate([rows.starts[:-1], rows.starts + rows.starts[-1]]),
            np.tile(rows.texts, 2),
            np.concatenate([*sides], dtype=np.float64),
            rows.limits,
        )
        sums = device.get(resampled_sums(device, both, weights, range(INTERVAL_RESAMPLES)))
        sums = sums.reshape(2, -1, INTERVAL_RESAMPLES)
        ratios = log_ratio(sums[:, :-1], sums[:, -1]).astype(np.float32)
        return np.sort(ratios, axis=1)[:, INTERVAL_RANKS].T

    work = Work("Intervals", sample.spread + INTERVAL_RESAMPLES, 1e-8)
    return by_blocks(sample.engine, work, task)


def _order(sample: Sample, p: Array, significant: Array) -> Array:
    """Smallest p first. Among significant words of one p, the clearest difference comes first."""
    order = ascending(p)
    head = order[: significant.sum()]
    if len(head) > 1:
        top = sample.of(head).moments
        order[: len(head)] = head[
            np.lexsort([-np.abs(pooled_z(top.means, top.squares, sample.sizes)), p[head]])
        ]
    return order


def make_table(
    sample: Sample,
    groups: list[str],
    outcomes: dict[str, Outcome],
    unit: str,
    plan: Plan,
    is_named: bool,
    host: Engine,
) -> pd.DataFrame:
    """`unit` is that of the first test. Intervals are for significant words and named ones."""
    first, *_ = outcomes.values()
    assert first.adjusted is not None
    described = replace(sample, engine=host)
    order = _order(described, first.p, first.adjusted <= plan.alpha)
    described, adjusted = described.of(order), first.adjusted[order]
    found, tokens = described.moments, sample.tokens
    direction = described.direction(unit) if first.direction is None else first.direction[order]

    intervals = np.full((2, len(order)), np.nan)
    wanted = np.flatnonzero((adjusted <= plan.alpha) | is_named)
    if len(wanted) and min(sample.sizes) > 1:
        intervals[:, wanted] = log_ratio_intervals(sample.of(order[wanted]), plan.seed)

    columns: dict[str, Any] = {"word": strings(sample.texts.vocabulary, described.words)}
    pairs = {
        "count": found.counts,
        "per_million": found.counts * (1e6 / tokens[:, None]),
        "mean_per_million": found.means * 1e6,
        "texts": found.texts,
    }
    for name, (a, b) in pairs.items():
        columns |= {f"{name}_a": a, f"{name}_b": b}
    columns |= {
        "log_ratio": log_ratio(found.counts, tokens),
        "log_ratio_low": intervals[0],
        "log_ratio_high": intervals[1],
        "dp_norm": found.dp / (1 - sample.lengths.min() / tokens.sum()),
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
