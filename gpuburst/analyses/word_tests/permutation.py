"""The permutation tests of mean frequency, and max-t."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gpuburst.analyses.word_blocks import Work, count_hits
from gpuburst.analyses.word_tests import text_resampling
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.arrays import Array
from gpuburst.kernels import resampling, rows
from gpuburst.kernels.compiler import Device
from gpuburst.stats import sequential
from gpuburst.stats.corrections import adjust
from gpuburst.stats.text_tests import normal_p


def guarded(sample: Sample, plan: Plan) -> Outcome:
    """Twice the smaller tail, or the guard's p-value if that is larger."""
    count, guard = _counter(sample, plan, rows.tail_rows, tails=2), normal_p(sample.z)
    outcome = plan.estimate(sample, count, tails=2, guard=guard)
    if plan.correction != "max-t":
        return outcome
    # Where units are not exchangeable, the permuted maxima say nothing of the guard's.
    adjusted = np.max([outcome.p, _max_t(sample, plan), adjust(guard, "holm")], axis=0)
    return replace(outcome, adjusted=adjusted)


def plain(sample: Sample, plan: Plan) -> Outcome:
    """The absolute difference (Lijffijt 2013, §4.4.5)."""
    outcome = plan.estimate(sample, _counter(sample, plan, rows.distance_rows, tails=1))
    if plan.correction != "max-t":
        return outcome
    return replace(outcome, adjusted=np.maximum(outcome.p, _max_t(sample, plan)))


def _counter(
    sample: Sample, plan: Plan, make_rows: Callable[[rows.Counts], rows.Rows], tails: int
) -> sequential.Counter:
    tally = resampling.count_tails if tails == 2 else resampling.count_exceedances

    def count(chosen: Array, resamples: range) -> Array:
        weights, places = sample.design.permutations(plan.seed), None
        if resamples.start >= sequential.FIRST_RESAMPLES:
            # For the few words that go on, it is enough to deal the units that hold them.
            is_held = np.zeros(len(sample.lengths), bool)
            is_held[sample.counts[sample.words[chosen]].indices] = True
            places = (np.cumsum(is_held) - 1).astype(np.uint32)
            weights = sample.design.permutations(plan.seed, among=is_held)

        def task(device: Device, part: Sample, resamples: range) -> Array:
            own = make_rows(part)
            own = own if places is None else own._replace(texts=places[own.texts])
            return tally(device, own, weights, resamples)

        return text_resampling.counter(sample, "Permuting", task, tails=tails)(chosen, resamples)

    return count


def _max_t(sample: Sample, plan: Plan) -> Array:
    """Westfall and Young's adjusted p-values. Each resample runs from the weakest word up."""
    deviations = np.sqrt(sample.variation.variance) / sample.variation.total
    order = np.argsort(rows.standardised_rows(sample, deviations).limits[:, 3], kind="stable")
    ranked = rows.standardised_rows(sample.of(order), deviations[order])
    weights, resamples = sample.design.permutations(plan.seed), plan.fixed_resamples

    def task(device: Device, _: slice, piece: range) -> Array:
        return resampling.step_down_hits(device, ranked, weights, piece)

    # A fixed cost as large as the words' own keeps them in one block.
    work = Work("max-t", sample.spread, text_resampling.SECONDS_PER_ADDITION, len(ranked.values))
    (hits,) = count_hits(sample.engine, work, range(resamples), task)
    adjusted = np.empty(len(order))
    adjusted[order] = (1 + np.maximum.accumulate(hits[::-1])[::-1]) / (1 + resamples)
    return adjusted
