"""The permutation test of mean frequency, its guard for text length, and max-t."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from gpuburst.analyses.word_blocks import Work, count_hits
from gpuburst.analyses.word_tests import text_resampling
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.arrays import Array
from gpuburst.kernels import resampling, rows
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.weights import Permutation
from gpuburst.stats import sequential

GUARD_LEVEL = 0.05
FIRST_LOOK = 2048  # resamples, which settle most groups that are alike in length


def run(sample: Sample, plan: Plan) -> Outcome:
    length_p = test_lengths(sample, plan)
    statistics = [False, True] if length_p <= GUARD_LEVEL else [False]
    counters = [(_count_pooled if x else _count_means)(sample, plan) for x in statistics]
    outcome = plan.estimate(counters, len(sample.words))
    if length_p <= GUARD_LEVEL:
        outcome.notes.append(
            f"The groups' texts differ in length (p = {length_p:.2g}), so the guard is on: "
            "a word's p is the larger of those for its mean and its pooled frequency."
        )
    if plan.correction != "max-t":
        return outcome
    adjusted = np.max([outcome.p, *(_step_down(sample, plan, x) for x in statistics)], axis=0)
    return replace(outcome, adjusted=adjusted)


def test_lengths(sample: Sample, plan: Plan) -> float:
    """1 / length is the frequency of a word that occurs once in every text."""
    if np.ptp(sample.lengths) == 0:
        return 1.0
    once = csr_array(np.ones((1, len(sample.lengths)), sample.counts.dtype))
    count = _count_means(replace(sample, counts=once, words=np.arange(1)), plan)
    hits, resamples = 0, sequential.FIRST_RESAMPLES
    for part in (range(FIRST_LOOK), range(FIRST_LOOK, resamples)):
        hits += int(count(np.arange(1), part)[0])
        if hits > GUARD_LEVEL * (1 + resamples):
            return 1.0  # above the level, whatever the other resamples give
    return (1 + hits) / (1 + resamples)


def _count_means(sample: Sample, plan: Plan) -> sequential.Counter:
    def count(chosen: Array, resamples: range) -> Array:
        weights, places = Permutation(plan.seed, sample.in_a), None
        if resamples.start >= sequential.FIRST_RESAMPLES:
            # For the few words that go on, it is enough to deal the texts that hold them.
            is_held = np.zeros(len(sample.lengths), bool)
            is_held[sample.counts[sample.words[chosen]].indices] = True
            places = (np.cumsum(is_held) - 1).astype(np.uint32)
            weights = replace(weights, n_dealt=int(is_held.sum()))

        def task(device: Device, part: Sample, resamples: range) -> Array:
            own = rows.permutation_rows(part)
            own = own if places is None else own._replace(texts=places[own.texts])
            return resampling.count_exceedances(device, own, weights, resamples)

        return text_resampling.counter(sample, "Permuting", task)(chosen, resamples)

    return count


def _count_pooled(sample: Sample, plan: Plan) -> sequential.Counter:
    weights, shares = Permutation(plan.seed, sample.in_a), sample.lengths / sample.lengths.sum()

    def task(device: Device, part: Sample, resamples: range) -> Array:
        args = rows.pooled_rows(part), weights, shares, resamples
        return resampling.count_standardised(device, resampling.count_pooled, *args)

    return text_resampling.counter(sample, "Permuting", task)


def _step_down(sample: Sample, plan: Plan, is_pooled: bool) -> Array:
    """Westfall and Young's adjusted p-values. Each resample runs from the weakest word up."""
    order = np.argsort(rows.step_down_rows(sample, is_pooled)[0].limits[:, 3], kind="stable")
    ranked, shares = rows.step_down_rows(sample.of(order), is_pooled)
    weights, resamples = Permutation(plan.seed, sample.in_a), plan.fixed_resamples

    def task(device: Device, _: slice, piece: range) -> Array:
        return resampling.count_standardised(
            device, resampling.count_step_down, ranked, weights, shares, piece
        )

    # A fixed cost as large as the words' own keeps them in one block.
    work = Work("max-t", sample.spread, text_resampling.SECONDS_PER_ADDITION, len(ranked.values))
    hits = count_hits(sample.engine, work, range(resamples), task)
    adjusted = np.empty(len(order))
    adjusted[order] = (1 + np.maximum.accumulate(hits[::-1])[::-1]) / (1 + resamples)
    return adjusted
