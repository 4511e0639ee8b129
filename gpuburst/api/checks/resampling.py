"""Checks of the kernels that resample texts."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from gpuburst.core.arrays import Array
from gpuburst.kernels import resampling, rows
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.random import below, draw, resample_key
from gpuburst.kernels.weights import Bootstrap, Permutation, Weights

SEED = 2**63 + 1
RESAMPLES = range(2**33, 2**33 + 600)
COMMON_LENGTH = 600  # every length divides it, so NumPy can work in whole numbers


def example(n_texts: int, n_words: int) -> tuple[rows.Counts, Array]:
    """Counts with many ties, and their frequencies as whole numbers."""
    random = np.random.default_rng(2)
    lengths = random.choice([100, 200, 300], n_texts)
    counts = random.poisson(np.geomspace(2 / n_texts, 3, n_words)[:, None], (n_words, n_texts))
    counts[:, 0] += 1
    matrix, in_a = csr_array(counts.astype(np.int32)), np.arange(n_texts) % 3 == 0
    return rows.Counts(matrix, np.arange(n_words), lengths, in_a), counts * (
        COMMON_LENGTH // lengths
    )


def _matrix(device: Device, weights: Weights) -> Array:
    return np.hstack([device.get(x) for x in weights.matrices(device, RESAMPLES)]).astype(np.int64)


def _keys() -> Array:
    return resample_key(np.array([SEED], np.uint64), np.array(RESAMPLES, np.uint64))


def check_dealing(device: Device) -> tuple[Array, Array]:
    weights = Permutation(SEED, np.arange(19) < 7)
    expected = np.zeros((19, len(RESAMPLES)), np.int64)
    for text in range(19):
        bits = draw(_keys(), np.array([text // 2], np.uint64)) << np.uint64(32 * (text % 2))
        expected[text] = below(bits, 19 - text) < 7 - expected.sum(axis=0)
    return _matrix(device, weights), expected


def check_drawing(device: Device) -> tuple[Array, Array]:
    """The resampled sums of single texts are their weights."""
    weights = Bootstrap(SEED, np.arange(9) < 4, (3, 6), (2, -5), is_pooled=False)
    expected = np.zeros((9, len(RESAMPLES)))
    for group, (start, size) in enumerate([(0, 4), (4, 5)]):
        keys = draw(_keys(), np.array([group], np.uint64))
        for index in range(weights.draws[group]):
            drawn = start + below(draw(keys, np.array([index], np.uint64)), size)
            expected[drawn, np.arange(len(drawn))] += weights.weights[group]
    singles = rows.Rows(np.arange(10), np.arange(9, dtype=np.uint32), np.ones(9), np.empty(0))
    return device.get(resampling.resampled_sums(device, singles, weights, RESAMPLES)), expected


def _reached(distances: Array) -> Array:
    """The first column is the observed one."""
    return (distances[:, 1:] >= distances[:, :1] * (1 - 1e-13)).sum(axis=1)


def check_permutations(device: Device, n_texts: int, n_words: int) -> tuple[Array, Array]:
    counts, frequencies = example(n_texts, n_words)
    weights = Permutation(SEED, counts.in_a)
    signs = np.column_stack([counts.in_a, _matrix(device, weights)]) * n_texts - weights.sizes[0]
    hits = resampling.count_exceedances(device, rows.permutation_rows(counts), weights, RESAMPLES)
    return hits, _reached(np.abs(frequencies @ signs))


def check_pooled(device: Device, n_texts: int) -> tuple[Array, Array]:
    counts, _ = example(n_texts, 9)
    weights, tokens = Permutation(SEED, counts.in_a), counts.lengths.sum()
    labels = np.column_stack([counts.in_a, _matrix(device, weights)])
    tokens_a = counts.lengths @ labels
    excess = counts.counts @ labels * tokens - counts.counts.sum(axis=1)[:, None] * tokens_a
    args = rows.pooled_rows(counts), weights, counts.lengths / tokens, RESAMPLES
    hits = resampling.count_standardised(device, resampling.count_pooled, *args)
    return hits, _reached(np.abs(excess) / np.sqrt(tokens_a * (tokens - tokens_a)))


def check_step_down(device: Device) -> tuple[Array, Array]:
    counts, frequencies = example(20, 9)
    weights = Permutation(SEED, counts.in_a)
    signs = np.column_stack([counts.in_a, _matrix(device, weights)]) * 20 - weights.sizes[0]
    sizes = np.abs(frequencies @ signs) / frequencies.std(axis=1, keepdims=True)
    sizes[:, 1:] = np.maximum.accumulate(sizes[:, 1:])
    ranked, shares = rows.step_down_rows(counts, is_pooled=False)
    args = resampling.count_step_down, ranked, weights, shares, RESAMPLES
    return resampling.count_standardised(device, *args), _reached(sizes)


def check_bootstrap(device: Device, n_texts: int) -> tuple[Array, Array]:
    counts, frequencies = example(n_texts, 9)
    weights = Bootstrap.pooled(SEED, counts.in_a)
    signs = np.column_stack([np.where(counts.in_a, *weights.weights), _matrix(device, weights)])
    hits = resampling.count_exceedances(
        device, rows.bootstrap_rows(counts, weights), weights, RESAMPLES
    )
    return hits, _reached(np.abs(frequencies @ signs))


CHECKS = {
    "dealing texts": check_dealing,
    "drawing texts": check_drawing,
    "permutations": partial(check_permutations, n_texts=20, n_words=140),
    "permutations, many texts": partial(check_permutations, n_texts=rows.FEW_TEXTS + 1, n_words=9),
    "pooled permutations": partial(check_pooled, n_texts=20),
    "max-t": check_step_down,
    "bootstrap": partial(check_bootstrap, n_texts=20),
    "bootstrap, many texts": partial(check_bootstrap, n_texts=200),
}
