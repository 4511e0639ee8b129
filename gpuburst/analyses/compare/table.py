"""The table of a comparison: counts, effect sizes and p-values."""

from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.compare.effects import log_ratio_intervals, log_ratios
from gpuburst.analyses.result import strings
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.arrays import Array, ascending
from gpuburst.kernels.moments import Moments


def _order(p: Array, z: Array) -> Array:
    """Smallest p first. Among words of one p, the clearest difference comes first."""
    by_z = ascending(1 / (1 + np.abs(z)))
    return by_z[ascending(p[by_z])]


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
    difference = sample.difference(unit)
    direction = np.sign(difference if first.direction is None else first.direction)
    z = direction * np.abs(sample.z if first.z is None else first.z) + 0.0
    statistic = difference * 1e6 if first.statistic is None else first.statistic
    order = _order(first.p, z)
    found = Moments(*(each.take(order, axis=-1) for each in sample.moments))
    adjusted, tokens = first.adjusted[order], sample.tokens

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
        "log_ratio": log_ratios(sample)[order],
        "log_ratio_low": intervals[0],
        "log_ratio_high": intervals[1],
        "dp_norm": sample.dp_norm[order],
        "favours": strings([groups[1], "", groups[0]], direction[order].astype(np.int8) + 1),
        "p": first.p[order],
        "p_adjusted": adjusted,
        "significant": adjusted <= plan.alpha,
        "resamples": np.broadcast_to(first.resamples, len(order))[order],
        "count": found.counts.sum(axis=0),
        "z": z[order],
        "statistic": statistic[order],
    }
    for name, outcome in list(outcomes.items())[1:]:
        assert outcome.adjusted is not None
        columns |= {f"p_{name}": outcome.p[order], f"p_adjusted_{name}": outcome.adjusted[order]}
        if outcome.statistic is not None and not np.isnan(outcome.statistic).all():
            columns[f"statistic_{name}"] = outcome.statistic[order]
    return pd.DataFrame(columns, copy=False)
