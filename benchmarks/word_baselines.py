"""The word tests as a skilled user would write them with NumPy and SciPy."""

from typing import Any

import numpy as np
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


def scipy_p(test: str, frequencies: Array, in_a: Array) -> Array:
    def run(words: range) -> Array:
        block = frequencies[words.start : words.stop]
        a, b = block[:, in_a], block[:, ~in_a]
        if test == "welch":
            return stats.ttest_ind(a, b, axis=1, equal_var=False).pvalue
        return stats.mannwhitneyu(a, b, axis=1, method="asymptotic").pvalue

    blocks = spans(0, len(frequencies), max(1, VALUES_IN_CACHE // len(in_a)))
    return np.concatenate(on_all_cores(run, blocks))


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
