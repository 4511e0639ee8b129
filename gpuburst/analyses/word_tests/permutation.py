"""The permutation test of the difference in mean frequency, with its guard for text length."""

import functools
import itertools

import numpy as np
from scipy.sparse import csr_array

from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.arrays import Array, ceil_div
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.resampling import count_exceedances
from gpuburst.kernels.rows import frequency_rows, pooled_rows
from gpuburst.stats import sequential

GUARD_LEVEL = 0.05
SECONDS_PER_ADDITION = 1.2e-11
ADDITIONS_PER_DRAW = 12
BYTES_PER_ENTRY = 24


def run(sample: Sample, plan: Plan) -> Outcome:
    counters = [functools.partial(_count, sample, plan, False)]
    length_p = _test_lengths(sample, plan)
    if length_p <= GUARD_LEVEL:
        counters.append(functools.partial(_count, sample, plan, True))
    outcome = plan.estimate(counters, len(sample.words))
    if length_p <= GUARD_LEVEL:
        outcome.notes.append(
            f"The groups' texts differ in length (p = {length_p:.2g}), so the guard is on: "
            "a word's p is the larger of those for its mean and its pooled frequency."
        )
    return outcome


def _test_lengths(sample: Sample, plan: Plan) -> float:
    """1 / length is the frequency of a word that occurs once in every text."""
    once = csr_array(np.ones((1, len(sample.lengths)), sample.counts.dtype))
    count = functools.partial(
        _count, Sample(once, np.arange(1), sample.lengths, sample.in_a), plan, False
    )
    return float(sequential.fixed([count], 1, sequential.FIRST_RESAMPLES).p[0])


def _distinct(counts: csr_array, words: Array) -> tuple[Array, Array]:
    """The words that need resampling, shortest rows first, and the one that speaks for each word.

    Words that occur in the same single text have the same p-value, whatever their counts.
    """
    spread = counts.indptr[words + 1] - counts.indptr[words]
    lone = np.flatnonzero(spread == 1)
    lone_texts = counts.indices[counts.indptr[words[lone]]]
    speaker_of_text = np.empty(counts.shape[1], np.intp)
    speaker_of_text[lone_texts] = lone
    speakers = np.arange(len(words))
    speakers[lone] = speaker_of_text[lone_texts]
    kept = np.flatnonzero(speakers == np.arange(len(words)))
    # Rows of one length in a run let the CPU predict where each ends.
    kept = kept[np.argsort(np.minimum(spread[kept], 255).astype(np.uint8), kind="stable")]
    places = np.empty(len(words), np.intp)
    places[kept] = np.arange(len(kept))
    return words[kept], places[speakers]


def _count(sample: Sample, plan: Plan, is_pooled: bool, chosen: Array, resamples: range) -> Array:
    engine, n_texts = plan.engine, len(sample.lengths)
    words, places = _distinct(sample.counts, sample.words[chosen])
    make_rows = pooled_rows if is_pooled else frequency_rows
    shares = sample.lengths / sample.lengths.sum() if is_pooled else None

    # Each block of words deals the texts again, so it should be large beside that work.
    dealing = ADDITIONS_PER_DRAW * n_texts
    entries = int((sample.counts.indptr[words + 1] - sample.counts.indptr[words]).sum())
    wanted = max(len(engine.devices), ceil_div(entries * BYTES_PER_ENTRY, engine.budget))
    n_blocks = max(1, min(wanted, entries // (8 * dealing)))
    seconds = (entries + n_blocks * dealing) * len(resamples) * SECONDS_PER_ADDITION
    pieces = engine.split(resamples, seconds, engine.tile, blocks=n_blocks)

    def count(device: Device, task: tuple[int, range]) -> Array:
        block, piece = task
        rows = make_rows(sample.counts, words[block::n_blocks], sample.lengths, sample.in_a)
        return count_exceedances(device, rows, plan.seed, piece, sample.sizes, shares)

    tasks = list(itertools.product(range(n_blocks), pieces))
    hits = np.zeros(len(words), np.int64)
    label = f"Resampling {len(chosen):,} words up to {resamples.stop:,} times"
    for (block, _), found in zip(tasks, engine.map(count, tasks, label), strict=True):
        hits[block::n_blocks] += found
    return hits[places]
