"""Checks of the kernels that resample texts."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from gpuburst.core.arrays import Array
from gpuburst.kernels import resampling, rows
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.random import below, draw, resample_key

SEED = 2**63 + 1
MANY_TEXTS = rows.FEW_TEXTS + 1


def _dealt(device: Device, resamples: range, sizes: tuple[int, int]) -> Array:
    tiles = device.get(resampling.deal(device, SEED, resamples, sizes))
    return np.hstack(list(tiles))[:, : len(resamples)].astype(np.int64)


def check_dealing(device: Device) -> tuple[Array, Array]:
    resamples, sizes = range(2**33, 2**33 + 300), (7, 12)
    keys = resample_key(np.array([SEED], np.uint64), np.array(resamples, np.uint64))
    expected = np.zeros((sum(sizes), len(resamples)), np.int64)
    for text in range(sum(sizes)):
        word = draw(keys, np.array([text // 2], np.uint64)) << np.uint64(32 * (text % 2))
        drawn = below(word, sum(sizes) - text)
        expected[text] = drawn < sizes[0] - expected.sum(axis=0)
    return _dealt(device, resamples, sizes), expected


def check_exceedances(
    device: Device, n_texts: int, n_words: int, is_pooled: bool
) -> tuple[Array, Array]:
    """Lengths that divide 600 let NumPy work in whole numbers, and make many ties."""
    random = np.random.default_rng(2)
    lengths = random.choice([100, 200, 300], n_texts)
    counts = random.poisson(np.geomspace(2 / n_texts, 3, n_words)[:, None], (n_words, n_texts))
    counts[:, 0] += 1
    sizes, resamples = (n_texts // 3, n_texts - n_texts // 3), range(5, 605)
    in_a = np.arange(n_texts) < sizes[0]
    labels = np.column_stack([in_a, _dealt(device, resamples, sizes)])
    if is_pooled:
        tokens_a, tokens = (lengths @ labels).astype(object), int(lengths.sum())
        excess = counts @ labels * tokens - counts.sum(axis=1, keepdims=True) * tokens_a
        variance = tokens_a * (tokens - tokens_a)
        reached = excess[:, 1:] ** 2 * variance[0] >= excess[:, :1] ** 2 * variance[1:]
    else:
        distance = np.abs(counts * (600 // lengths) @ (labels * n_texts - sizes[0]))
        reached = distance[:, 1:] >= distance[:, :1]
    make_rows = rows.pooled_rows if is_pooled else rows.frequency_rows
    prepared = make_rows(csr_array(counts.astype(np.int32)), np.arange(n_words), lengths, in_a)
    shares = lengths / lengths.sum() if is_pooled else None
    hits = resampling.count_exceedances(device, prepared, SEED, resamples, sizes, shares)
    return hits, reached.sum(axis=1)


CHECKS = {
    "dealing texts": check_dealing,
    "permutations": partial(check_exceedances, n_texts=20, n_words=140, is_pooled=False),
    "permutations, many texts": partial(
        check_exceedances, n_texts=MANY_TEXTS, n_words=9, is_pooled=False
    ),
    "pooled permutations": partial(check_exceedances, n_texts=20, n_words=140, is_pooled=True),
    "pooled permutations, many texts": partial(
        check_exceedances, n_texts=MANY_TEXTS, n_words=9, is_pooled=True
    ),
}
