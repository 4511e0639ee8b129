"""The inter-arrival time tests, which take the gaps between occurrences to be independent."""

from collections.abc import Callable

import numpy as np

from gpuburst.analyses.word_blocks import BATCH, BYTES_PER_ENTRY, Work, by_blocks, count_hits
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.arrays import Array, spans
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels import gaps as gap_kernels
from gpuburst.kernels import weibull as weibull_kernels
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.joining import Joining
from gpuburst.kernels.occurrences import Ragged
from gpuburst.kernels.random import draw, resample_key
from gpuburst.stats.sequential import Counter

# Gets the gaps of each set of joined texts, the groups' counts and tokens, and the rows' keys.
GapTask = Callable[[Device, list[Ragged], Array, Array, Array, range], Array]

START_ENTRIES = 10  # what it costs to draw where a resample starts


def fit_weibull(engine: Engine, gaps: Ragged) -> Array:
    """Shape and scale in two rows, NaN where there is no finite estimate."""
    rows = np.arange(len(gaps.sizes))
    work = Work("Fitting", gaps.sizes, 3e-8)
    return by_blocks(
        engine, work, lambda device, block: weibull_kernels.fit(device, gaps.select(rows[block]))
    )


def _counter(
    sample: Sample, plan: Plan, label: str, seconds: float, task: GapTask, sets: list[Array]
) -> Counter:
    """Each batch of resamples joins the texts of each of `sets` in a new order."""
    word_keys, counts, tokens = sample.keys(plan.seed), sample.moments.counts, sample.tokens
    texts, entries, seed = sample.texts, counts.sum(axis=0) + START_ENTRIES, plan.seed
    sequences = [(texts.positions(sample.words, own), texts.lengths[own]) for own in sets]

    def run(device: Device, words: Array, resamples: range) -> Array:
        joinings = [Joining(positions.select(words), lengths) for positions, lengths in sequences]
        hits, whole = np.zeros(len(words), np.int64), resamples.stop - len(resamples) % BATCH
        at_once = BATCH * max(1, device.budget // 8 // BYTES_PER_ENTRY // entries[words].sum())
        for part in [*spans(resamples.start, whole, at_once), *spans(whole, resamples.stop, BATCH)]:
            batches = np.array(part[::BATCH], np.uint64)
            orders = resample_key(np.array([seed], np.uint64), batches)
            gaps = [
                each.gaps(draw(orders, np.array([n], np.uint64))) for n, each in enumerate(joinings)
            ]
            keys, own = (
                draw(word_keys[words], batches[:, None]),
                np.tile(counts[:, words], len(batches)),
            )
            found = task(device, gaps, own, tokens, keys.ravel(), range(min(BATCH, len(part))))
            hits += found.reshape(len(batches), -1).sum(axis=0)
        return hits

    def count(chosen: Array, resamples: range) -> Array:
        work = Work(label, entries[chosen], seconds, len(texts.lengths) // 4)
        return count_hits(
            sample.engine, work, resamples, lambda device, own, x: run(device, chosen[own], x)
        )

    return count


def _shuffle(
    device: Device, gaps: list[Ragged], counts: Array, tokens: Array, keys: Array, resamples: range
) -> Array:
    return gap_kernels.shuffle_exceedances(device, gaps[0], counts[0], tokens, keys, resamples)


def _draw(
    device: Device, gaps: list[Ragged], counts: Array, tokens: Array, keys: Array, resamples: range
) -> Array:
    """Gaps with no Weibull fit are shuffled."""
    fits, hits = weibull_kernels.fit(device, gaps[0]), np.empty(len(keys), np.int64)
    fitted, others = np.flatnonzero(np.isfinite(fits[0])), np.flatnonzero(np.isnan(fits[0]))
    args = fits[:, fitted], counts[:, fitted], tokens, keys[fitted], resamples
    hits[fitted] = weibull_kernels.drawn_exceedances(device, *args)
    unfitted = [gaps[0].select(others)], counts[:, others], tokens, keys[others], resamples
    hits[others] = _shuffle(device, *unfitted)
    return hits


def _regenerate(
    device: Device, gaps: list[Ragged], counts: Array, tokens: Array, keys: Array, resamples: range
) -> Array:
    return gap_kernels.regenerated_halves(device, gaps[0], gaps[1], tokens, keys, resamples)


def shuffled(sample: Sample, plan: Plan) -> Outcome:
    sets = [np.arange(len(sample.texts.lengths))]
    return plan.estimate(sample, _counter(sample, plan, "Shuffling gaps", 2e-10, _shuffle, sets))


def weibull(sample: Sample, plan: Plan) -> Outcome:
    sets = [np.arange(len(sample.texts.lengths))]
    return plan.estimate(sample, _counter(sample, plan, "Drawing gaps", 8e-10, _draw, sets))


def separate(sample: Sample, plan: Plan) -> Outcome:
    in_a = sample.design.in_a[sample.design.units]
    sets = [np.flatnonzero(in_a), np.flatnonzero(~in_a)]
    count = _counter(sample, plan, "Drawing gaps", 8e-10, _regenerate, sets)
    return plan.two_tailed(count, len(sample.words))
