"""The word tests as a skilled user would write them with NumPy and SciPy."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.sparse import issparse

from benchmarks.baselines import on_all_cores
from gpuburst.core.arrays import Array, spans

VALUES_IN_CACHE = 1 << 18


def permutation_weights(in_a: Array, resamples: int) -> Array:
    signs = np.where(in_a, 1 / in_a.sum(), -1 / (~in_a).sum()).astype(np.float32)
    return np.random.default_rng().permuted(np.tile(signs, (resamples, 1)), axis=1)


def bootstrap_weights(in_a: Array, resamples: int) -> Array:
    """Multinomial counts, which `bincount` gives faster than `multinomial` does."""
    random, n = np.random.default_rng(), len(in_a)
    rows = np.arange(resamples)[:, None] * n
    a, b = (
        np.bincount((rows + random.integers(0, n, (resamples, size))).ravel(), None, resamples * n)
        / size
        for size in (in_a.sum(), (~in_a).sum())
    )
    return (a - b).astype(np.float32).reshape(resamples, n)


def product_p(frequencies: Any, in_a: Array, resamples: int, make_weights: Any) -> Array:
    """A float32 matrix product, in blocks that fit the cache. Many texts need a sparse one."""
    signs = np.where(in_a, 1 / in_a.sum(), -1 / (~in_a).sum()).astype(np.float32)
    observed = np.abs(frequencies @ signs) - 1e-6 * (frequencies @ np.abs(signs))  # keeps ties

    def count(batch: range) -> Array:
        weights = make_weights(in_a, len(batch))
        if issparse(frequencies):
            return (np.abs(frequencies @ np.ascontiguousarray(weights.T)) >= observed[:, None]).sum(
                axis=1
            )
        hits = np.zeros(len(observed), np.int64)
        for first in range(0, len(observed), 512):
            words = slice(first, first + 512)
            differences = weights @ frequencies[words].T
            reached = np.abs(differences, out=differences) >= observed[words]
            hits[words] = reached.view(np.uint8).sum(axis=0, dtype=np.uint16)
        return hits

    batches = spans(0, resamples, 64 if issparse(frequencies) else 1000)
    return (1 + sum(on_all_cores(count, batches))) / (1 + resamples)


def overall_p(frequencies: Any, in_a: Array, resamples: int, n_words: int) -> float:
    """The overall test as a float32 product, with no guard."""
    total, squares = frequencies.sum(axis=1), (frequencies * frequencies).sum(axis=1)
    scale = total / np.sqrt(squares) / np.sqrt(squares - total**2 / len(in_a))
    top = np.argsort(-(total**2) / squares)[:n_words]
    values = frequencies[top] * scale[top, None]
    values = values.tocsr() if issparse(values) else values

    def summed(weights: Array) -> Array:
        parts = (values[x : x + 2048] @ weights.T for x in range(0, values.shape[0], 2048))
        return sum(np.einsum("wr,wr->r", part, part) for part in parts)

    batches = spans(0, resamples, 64 if issparse(values) else 500)
    found = on_all_cores(lambda batch: summed(permutation_weights(in_a, len(batch))), batches)
    observed = summed(np.where(in_a, 1 / in_a.sum(), -1 / (~in_a).sum())[None].astype(np.float32))
    return (1 + (np.concatenate(found) >= observed).sum()) / (1 + resamples)


def token_p(test: str, counts: Array, tokens: Array) -> Array:
    """`counts` has a column for each word. Only Fisher's test needs a loop."""
    if test == "fisher":
        return np.array([stats.fisher_exact([own, tokens - own]).pvalue for own in counts.T])
    observed = np.vstack([counts, tokens[:, None] - counts])
    in_all = counts.sum(axis=0) / tokens.sum()
    expected = np.vstack([np.outer(tokens, in_all), np.outer(tokens, 1 - in_all)])
    if test == "chi2":
        observed = observed + np.clip(expected - observed, -0.5, 0.5)
    return stats.power_divergence(observed, expected, ddof=2, lambda_=int(test == "chi2")).pvalue


def scipy_p(test: str, frequencies: Array, in_a: Array) -> Array:
    def run(words: range) -> Array:
        block = frequencies[words.start : words.stop]
        a, b = block[:, in_a], block[:, ~in_a]
        if test == "bootstrap-normal":
            error = block.std(axis=1) * np.sqrt(1 / a.shape[1] + 1 / b.shape[1])
            return 2 * stats.norm.sf(np.abs(a.mean(axis=1) - b.mean(axis=1)) / error)
        if test == "welch":
            return stats.ttest_ind(a, b, axis=1, equal_var=False).pvalue
        return stats.mannwhitneyu(a, b, axis=1, method="asymptotic").pvalue

    blocks = spans(0, len(frequencies), max(1, VALUES_IN_CACHE // len(in_a)))
    return np.concatenate(on_all_cores(run, blocks))


def table(counts: Any, lengths: Array, in_a: Array, p: Array) -> pd.DataFrame:
    """The rest of `compare`'s table, from the tested words' sparse counts and their p-values."""
    sides = np.column_stack([in_a, ~in_a]).astype(float)
    tokens, shares = lengths @ sides, lengths / lengths.sum()
    totals = counts @ np.hstack([sides, sides / lengths[:, None] / sides.sum(axis=0)])
    pairs = {"count": totals[:, :2], "per_million": totals[:, :2] / tokens * 1e6}
    pairs |= {"mean": totals[:, 2:] * 1e6, "texts": counts.sign() @ sides}
    columns = {
        f"{name}_{x}": pair[:, i] for name, pair in pairs.items() for i, x in enumerate("ab")
    }
    own = counts.data / np.repeat(totals[:, :2].sum(axis=1), np.diff(counts.indptr))
    dp = np.add.reduceat(np.maximum(own - shares[counts.indices], 0), counts.indptr[:-1])
    rates, adjusted = np.maximum(totals[:, :2], 0.5) / tokens, stats.false_discovery_control(p)
    intervals = np.full((len(p), 2), np.nan)
    if (is_significant := adjusted <= 0.05).any():
        intervals[is_significant] = _intervals(counts[is_significant], lengths, in_a)
    columns |= {"log_ratio": np.log2(rates[:, 0] / rates[:, 1]), "dp_norm": dp / (1 - shares.min())}
    columns |= {"low": intervals[:, 0], "high": intervals[:, 1], "p": p, "p_adjusted": adjusted}
    return pd.DataFrame(columns).sort_values("p")


def _intervals(counts: Any, lengths: Array, in_a: Array) -> Array:
    def rates(side: Array) -> Array:
        n, random = side.sum(), np.random.default_rng()
        drawn = [np.bincount(random.integers(0, n, n), None, n) for _ in range(999)]
        weights = np.array(drawn, np.float32).T
        sums = counts[:, side].astype(np.float32).toarray() @ weights
        return np.maximum(sums, 0.5) / (lengths[side].astype(np.float32) @ weights)

    return np.log2(np.sort(np.divide(*on_all_cores(rates, [in_a, ~in_a])))[:, [24, 974]])


def _reached(a: Array, b: Array, count_a: int, count: int, tokens: Array) -> int:
    observed = abs(count_a * tokens[1] - (count - count_a) * tokens[0])
    return int((np.abs(a * tokens[1] - b * tokens[0]) >= observed).sum())


def shuffle_hits(gaps: Array, count_a: int, tokens: Array, resamples: int) -> int:
    random, length = np.random.default_rng(), tokens.sum()
    places = np.cumsum(random.permuted(np.tile(gaps, (resamples, 1)), axis=1), axis=1)
    starts = random.integers(0, length, (resamples, 1))
    a = ((places > starts) & (places <= starts + tokens[0])).sum(axis=1)
    a += (places <= starts + tokens[0] - length).sum(axis=1)
    return _reached(a, len(gaps) - a, count_a, len(gaps), tokens)


def weibull_hits(fit: Array, count: int, count_a: int, tokens: Array, resamples: int) -> int:
    random, (shape, scale) = np.random.default_rng(), fit
    last = (
        scale
        * random.gamma(1 + 1 / shape, size=resamples) ** (1 / shape)
        * random.random(resamples)
    )
    a, both = (last < tokens[0]).astype(int), (last < tokens.sum()).astype(int)
    while len(going := np.flatnonzero(last < tokens.sum())):
        gaps = scale * random.weibull(shape, (len(going), count // 4 + 4))
        places = last[going, None] + np.cumsum(gaps, axis=1)
        a[going] += (places < tokens[0]).sum(axis=1)
        both[going] += (places < tokens.sum()).sum(axis=1)
        last[going] = places[:, -1]
    return _reached(a, both - a, count_a, count, tokens)
