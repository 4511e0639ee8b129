"""Checks of the kernels that resample texts."""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from gpuburst.core.arrays import Array
from gpuburst.kernels import resampling, rows
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.design import Design
from gpuburst.kernels.random import below, draw, resample_key
from gpuburst.kernels.weights import Bootstrap, Weights

SEED = 2**63 + 1
RESAMPLES = range(2**33, 2**33 + 600)
COMMON_LENGTH = 600  # every length divides it, so NumPy can work in whole numbers


def _design(n_texts: int, n_strata: int) -> Design:
    texts = np.arange(n_texts)
    return Design(texts % 3 == 0, texts * n_strata // n_texts, texts)


def example(n_texts: int, n_words: int, n_strata: int = 1) -> tuple[rows.Counts, Array]:
    """Counts with many ties, and their frequencies as whole numbers."""
    random = np.random.default_rng(2)
    lengths = random.choice([100, 200, 300], n_texts)
    counts = random.poisson(np.geomspace(2 / n_texts, 3, n_words)[:, None], (n_words, n_texts))
    counts[:, 0] += 1
    matrix, design = csr_array(counts.astype(np.int32)), _design(n_texts, n_strata)
    frequencies = counts * (COMMON_LENGTH // lengths)
    return rows.Counts(matrix, np.arange(n_words), lengths, design), frequencies


def _matrix(device: Device, weights: Weights) -> Array:
    return np.hstack([device.get(x) for x in weights.matrices(device, RESAMPLES)]).astype(np.int64)


def _keys() -> Array:
    return resample_key(np.array([SEED], np.uint64), np.array(RESAMPLES, np.uint64))


def check_dealing(device: Device) -> tuple[Array, Array]:
    design, expected = _design(19, 3), np.zeros((19, len(RESAMPLES)), np.int64)
    for text in range(19):
        bits = draw(_keys(), np.array([text // 2], np.uint64)) << np.uint64(32 * (text % 2))
        own = design.strata == design.strata[text]
        places = design.in_a[own].sum() - expected[own].sum(axis=0)
        expected[text] = below(bits, own[text:].sum()) < places
    return _matrix(device, design.permutations(SEED)), expected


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


def _permuted(device: Device, counts: rows.Counts, frequencies: Array) -> Array:
    """Σ x·f, as observed and then in each resample. Its values are exact enough to tie."""
    labels = np.column_stack(
        [counts.design.in_a, _matrix(device, counts.design.permutations(SEED))]
    )
    return frequencies @ labels - (frequencies @ counts.design.expected)[:, None]


def check_tails(device: Device, n_texts: int, n_words: int) -> tuple[Array, Array]:
    counts, frequencies = example(n_texts, n_words, 2)
    args, sums = (
        (counts.design.permutations(SEED), RESAMPLES),
        _permuted(device, counts, frequencies),
    )
    expected = [(sums[:, 1:] <= sums[:, :1]).sum(axis=1), (sums[:, 1:] >= sums[:, :1]).sum(axis=1)]
    return resampling.count_tails(device, rows.tail_rows(counts), *args), np.array(expected)


def check_distances(device: Device) -> tuple[Array, Array]:
    counts, frequencies = example(20, 9, 2)
    args = rows.distance_rows(counts), counts.design.permutations(SEED), RESAMPLES
    expected = _reached(np.abs(_permuted(device, counts, frequencies)))
    return resampling.count_exceedances(device, *args), expected


def _standardised(device: Device) -> tuple[tuple[Any, ...], Array]:
    counts, frequencies = example(20, 9, 2)
    deviations = frequencies.std(axis=1)
    own = rows.standardised_rows(counts, deviations / frequencies.sum(axis=1))
    sizes = np.abs(_permuted(device, counts, frequencies)) / deviations[:, None]
    return (own, counts.design.permutations(SEED), RESAMPLES), sizes


def check_step_down(device: Device) -> tuple[Array, Array]:
    args, sizes = _standardised(device)
    sizes[:, 1:] = np.maximum.accumulate(sizes[:, 1:])
    return resampling.step_down_hits(device, *args), _reached(sizes)


def check_squares(device: Device) -> tuple[Array, Array]:
    args, sizes = _standardised(device)
    found, expected = resampling.summed_squares(device, *args), (sizes[:, 1:] ** 2).sum(axis=0)
    return np.isclose(found, expected, 1e-5, 0), np.ones(len(RESAMPLES), bool)


def check_bootstrap(device: Device, n_texts: int) -> tuple[Array, Array]:
    counts, frequencies = example(n_texts, 9)
    weights = counts.design.bootstrap(SEED)
    signs = np.column_stack([np.where(weights.in_a, *weights.weights), _matrix(device, weights)])
    hits = resampling.count_exceedances(
        device, rows.bootstrap_rows(counts, weights), weights, RESAMPLES
    )
    return hits, _reached(np.abs(frequencies @ signs))


CHECKS = {
    "dealing texts": check_dealing,
    "drawing texts": check_drawing,
    "permutations": partial(check_tails, n_texts=20, n_words=140),
    "permutations, many texts": partial(check_tails, n_texts=rows.FEW_TEXTS + 1, n_words=9),
    "plain permutations": check_distances,
    "max-t": check_step_down,
    "overall test": check_squares,
    "bootstrap": partial(check_bootstrap, n_texts=20),
    "bootstrap, many texts": partial(check_bootstrap, n_texts=200),
}
