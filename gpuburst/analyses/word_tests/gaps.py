"""The inter-arrival time tests, which take the gaps between occurrences to be independent."""

from collections.abc import Callable

import numpy as np

from gpuburst.analyses.word_blocks import Work, by_blocks, count_hits
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.arrays import Array
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels import gaps as gap_kernels
from gpuburst.kernels import weibull as weibull_kernels
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.occurrences import Ragged, gaps_between
from gpuburst.kernels.random import draw
from gpuburst.stats.sequential import Counter

GapTask = Callable[[Device, Array, Array, range], Array]  # of words and their keys

START_ENTRIES = 10  # what it costs to draw where a resample starts


def fit_weibull(engine: Engine, gaps: Ragged) -> Array:
    """Shape and scale in two rows, NaN where there is no finite estimate."""
    rows = np.arange(len(gaps.sizes))
    work = Work("Fitting", gaps.sizes, 3e-8)
    return by_blocks(
        engine, work, lambda device, block: weibull_kernels.fit(device, gaps.select(rows[block]))
    )


def shuffled_gaps(sample: Sample, seed: int, is_joined: Array | bool = True) -> Ragged:
    """The gaps when the texts are joined in a random order."""
    texts = sample.texts
    keys = draw(np.array([seed], np.uint64), np.arange(len(texts.lengths), dtype=np.uint64))
    order = np.argsort(keys)
    order = order[np.broadcast_to(is_joined, len(order))[order]]
    return gaps_between(texts.positions(sample.words, order), int(texts.lengths[order].sum()))


def _counter(sample: Sample, plan: Plan, label: str, seconds: float, task: GapTask) -> Counter:
    keys = sample.keys(plan.seed)
    entries = sample.moments.counts.sum(axis=0) + START_ENTRIES

    def count(chosen: Array, resamples: range) -> Array:
        def run(device: Device, block: slice, piece: range) -> Array:
            return task(device, chosen[block], keys[chosen[block]], piece)

        return count_hits(sample.engine, Work(label, entries[chosen], seconds), resamples, run)

    return count


def _shuffle(sample: Sample, gaps: Ragged) -> GapTask:
    def task(device: Device, rows: Array, keys: Array, resamples: range) -> Array:
        args = gaps.select(rows), sample.moments.counts[0, rows], sample.tokens, keys, resamples
        return gap_kernels.shuffle_exceedances(device, *args)

    return task


def shuffled(sample: Sample, plan: Plan) -> Outcome:
    count = _counter(
        sample, plan, "Shuffling gaps", 2e-10, _shuffle(sample, shuffled_gaps(sample, plan.seed))
    )
    return plan.estimate([count], len(sample.words))


def weibull(sample: Sample, plan: Plan) -> Outcome:
    gaps = shuffled_gaps(sample, plan.seed)
    fits, shuffle = fit_weibull(sample.engine, gaps), _shuffle(sample, gaps)

    def task(device: Device, rows: Array, keys: Array, resamples: range) -> Array:
        hits, has_fit = np.empty(len(rows), np.int64), np.isfinite(fits[0, rows])
        fitted = rows[has_fit]
        args = fits[:, fitted], sample.moments.counts[:, fitted], sample.tokens, keys[has_fit]
        hits[has_fit] = weibull_kernels.drawn_exceedances(device, *args, resamples)
        hits[~has_fit] = shuffle(device, rows[~has_fit], keys[~has_fit], resamples)
        return hits

    return plan.estimate([_counter(sample, plan, "Drawing gaps", 6e-10, task)], len(sample.words))


def separate(sample: Sample, plan: Plan) -> Outcome:
    gaps_a, gaps_b = (
        shuffled_gaps(sample, plan.seed, side) for side in (sample.text_in_a, ~sample.text_in_a)
    )

    def task(device: Device, rows: Array, keys: Array, resamples: range) -> Array:
        args = gaps_a.select(rows), gaps_b.select(rows), sample.tokens, keys, resamples
        return gap_kernels.regenerated_halves(device, *args)

    return plan.two_tailed(_counter(sample, plan, "Drawing gaps", 8e-10, task), len(sample.words))
