"""The baselines as a skilled user would port them to CuPy, with their data on the device."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from gpuburst.core.arrays import DeviceArray, spans

VALUES_AT_ONCE = 1 << 27


@cache
def _random(xp: Any) -> Any:
    return xp.random.default_rng(0)


def _batches(resamples: int, size: int) -> list[int]:
    return list(map(len, spans(0, resamples, max(1, VALUES_AT_ONCE // size))))


def _deals(xp: Any, in_a: DeviceArray, resamples: int, n_words: int) -> Iterator[DeviceArray]:
    """Resamples by texts, in batches."""
    random, labels = _random(xp), in_a.astype(np.float32)
    for size in _batches(resamples, max(n_words, len(in_a))):
        yield labels[xp.argsort(random.random((size, len(in_a)), np.float32))]


def deal(xp: Any, in_a: DeviceArray, resamples: int) -> DeviceArray:
    return sum(each.sum(axis=0) for each in _deals(xp, in_a, resamples, 1)) / resamples


def draw(xp: Any, n_texts: int, resamples: int) -> DeviceArray:
    random, total = _random(xp), 0
    for size in _batches(resamples, n_texts):
        cells = random.integers(0, n_texts, (size, n_texts)) + n_texts * xp.arange(size)[:, None]
        total += xp.bincount(cells.ravel(), minlength=cells.size).reshape(size, -1).sum(axis=0)
    return total / resamples


def permute(xp: Any, values: DeviceArray, in_a: DeviceArray, resamples: int) -> DeviceArray:
    """`values` are texts by words, each word centred on its mean."""
    observed, hits = xp.abs(in_a.astype(np.float32) @ values) * (1 - 1e-4), 0
    for deals in _deals(xp, in_a, resamples, values.shape[1]):
        hits += (xp.abs(deals @ values) >= observed).sum(axis=0)
    return hits / resamples


def summed_squares(xp: Any, values: DeviceArray, in_a: DeviceArray, resamples: int) -> DeviceArray:
    batches = _deals(xp, in_a, resamples, values.shape[1])
    return sum(((deals @ values) ** 2).sum(keepdims=True)[0] for deals in batches) / resamples


def step_down(xp: Any, values: DeviceArray, in_a: DeviceArray, resamples: int) -> DeviceArray:
    """CuPy has no running maximum, so this one doubles its reach in each pass."""
    observed, hits = xp.abs(in_a.astype(np.float32) @ values) * (1 - 1e-4), 0
    for deals in _deals(xp, in_a, resamples, values.shape[1]):
        sizes = xp.abs(deals @ values)
        for reach in (1 << level for level in range((values.shape[1] - 1).bit_length())):
            sizes[:, reach:] = xp.maximum(sizes[:, reach:], sizes[:, :-reach])
        hits += (sizes >= observed).sum(axis=0)
    return hits / resamples


def resampled_sums(xp: Any, values: DeviceArray, in_a: DeviceArray, resamples: int) -> DeviceArray:
    batches = _deals(xp, in_a, resamples, values.shape[1])
    return sum((deals @ values).sum(axis=0) for deals in batches) / resamples


def moments(xp: Any, a: DeviceArray, b: DeviceArray) -> DeviceArray:
    return xp.stack((*(x.mean(axis=0) for x in (a, b)), *(x.var(axis=0) * len(x) for x in (a, b))))


def rank_sums(xp: Any, values: DeviceArray, in_a: DeviceArray) -> DeviceArray:
    """`values` are words by texts."""
    ordered, is_first = xp.sort(values), xp.ones(values.shape, bool)
    is_first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    run = xp.cumsum(is_first.ravel()) - 1
    ranks = xp.flatnonzero(is_first) % len(in_a) + (xp.bincount(run) + 1) / 2
    return (ranks[run].reshape(values.shape) * in_a[xp.argsort(values)]).sum(axis=1)


def fisher(xp: Any, counts: DeviceArray, size_a: int, size_b: int) -> DeviceArray:
    total, k = counts.sum(axis=0)[:, None], xp.arange(int(counts.sum(axis=0).max()) + 1.0)
    ratios = (total - k + 1) * (size_a - k + 1) / (xp.maximum(k, 1) * (size_b - total + k))
    logs = xp.cumsum(xp.log(xp.maximum(ratios, 1e-300)), axis=1)
    masses = xp.exp(logs - logs.max(axis=1, keepdims=True))
    observed = masses[xp.arange(len(masses)), counts[0]][:, None]
    return (masses * (masses <= observed * (1 + 1e-9))).sum(axis=1) / masses.sum(axis=1)


def shuffle(xp: Any, gaps: DeviceArray, excess: int, tokens: int, resamples: int) -> DeviceArray:
    """`gaps` are words by occurrences. Each group has half of the tokens."""
    random, shares = _random(xp), xp.zeros(len(gaps))
    for word in range(len(gaps)):
        order = xp.argsort(random.random((resamples, gaps.shape[1]), np.float32))
        places = xp.cumsum(gaps[word][order], axis=1) + random.integers(0, tokens, (resamples, 1))
        in_a = (places % tokens < tokens // 2).sum(axis=1)
        shares[word] = (xp.abs(in_a - gaps.shape[1] // 2) >= excess).mean()
    return shares


def regenerate(xp: Any, gaps: DeviceArray, tokens: int, resamples: int) -> DeviceArray:
    """Both groups have these gaps, and a fifth more draws than gaps are sure to fill them."""
    random, shares = _random(xp), xp.zeros(len(gaps))
    for word in range(len(gaps)):
        drawn = random.integers(0, gaps.shape[1], (2, resamples, gaps.shape[1] * 6 // 5), np.int32)
        a, b = (xp.cumsum(gaps[word][drawn], axis=2) < tokens).sum(axis=2)
        shares[word] = (a < b).mean() + (a == b).mean() / 2
    return shares


def fit_weibull(xp: Any, gaps: DeviceArray) -> DeviceArray:
    logs = xp.log(gaps / gaps.mean())
    shape, mean = 1.28 / logs.std(axis=1), logs.mean(axis=1)
    for _ in range(5):
        weights = xp.exp(shape[:, None] * logs)
        total = weights.sum(axis=1)
        centre, square = ((weights * x).sum(axis=1) / total for x in (logs, logs * logs))
        shape += (1 / shape + mean - centre) / (square - centre**2 + shape**-2)
    return shape


def weibull_counts(xp: Any, fits: Any, draws: int, ends: tuple[int, ...], resamples: int) -> Any:
    """For each word, its counts before each of `ends`, from a fixed number of draws."""
    random = _random(xp)
    for shape, scale in fits:
        gaps = scale * random.standard_exponential((resamples, draws), np.float32) ** (1 / shape)
        biased = scale * random.standard_gamma(1 + 1 / shape, resamples) ** (1 / shape)
        gaps[:, 0] = biased * random.random(resamples)
        places = xp.cumsum(gaps, axis=1)
        yield [(places < end).sum(axis=1) for end in ends]


def window_counts(xp: Any, flags: DeviceArray, window: int) -> DeviceArray:
    sums = xp.zeros(len(flags) + 1, np.int32)
    sums[1:] = xp.cumsum(flags, dtype=np.int32)
    return sums[window:] - sums[:-window]


def count_regions(xp: Any, flags: DeviceArray, window: int, high: int, low: int) -> DeviceArray:
    """It finds the regions' edges, and spares itself their peaks."""
    counts, regions = window_counts(xp, flags, window), 0
    for is_in in (counts >= high, counts <= low):
        edges = xp.flatnonzero(is_in[1:] != is_in[:-1])[int(is_in[0]) :]
        regions += 1 + (edges[2::2] - edges[1:-1:2] >= window).sum()
    return regions


def trace_means(xp: Any, values: DeviceArray, starts: DeviceArray, longest: int) -> DeviceArray:
    places = xp.arange(longest)
    return xp.cumsum(values[starts[:, None] + places], axis=1) / (places + 1)


def trace_types(xp: Any, back: DeviceArray, starts: DeviceArray, longest: int) -> DeviceArray:
    places = xp.arange(longest)
    return xp.cumsum(back[starts[:, None] + places] > places, axis=1) / (places + 1)


def end_terms(xp: Any, edges: DeviceArray, n_starts: int, gaps: DeviceArray) -> DeviceArray:
    """Starts by gaps."""
    starts, terms = xp.arange(n_starts)[:, None], 0
    for head, tail in edges:
        ends = starts + gaps
        terms += (tail[ends] - tail[starts]) ** 2 - (head[ends] - head[starts]) ** 2
    return terms
