"""Monte Carlo p-values, from a fixed number of resamples or from as many as each word needs.

With L exceedances in t resamples, the adaptive p-value is the smallest max(1 + L, h) / (1 + t)
over the checkpoints that a word reaches, and it goes on only while L < h. docs/methods.md shows
that this is valid wherever it stops.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from gpuburst.core.arrays import Array

FIRST_RESAMPLES = 9_999
ENOUGH_EXCEEDANCES = 10
SMALL_ENOUGH = 1e-4
MOST_RESAMPLES = 10**12

# Counts the exceedances of one statistic for some of the words, in a range of resamples.
Counter: TypeAlias = Callable[[Array, range], Array]


class Estimate(NamedTuple):
    p: Array
    resamples: Array
    undecided: int = 0  # words that the cap stopped before they were significant or clearly not


def fixed(counters: Sequence[Counter], n_words: int, resamples: int) -> Estimate:
    """(1 + L) / (1 + N), for the statistic that makes it largest."""
    hits = np.max([count(np.arange(n_words), range(resamples)) for count in counters], axis=0)
    return Estimate((1 + hits) / (1 + resamples), np.full(n_words, resamples))


def resamples_to_reach(p: float) -> int:
    """The first checkpoint at which a word with no exceedance is below `p`, and may stop."""
    floors = ((total, ENOUGH_EXCEEDANCES / (1 + total)) for total in checkpoints(MOST_RESAMPLES))
    return next((t for t, floor in floors if floor < p and floor <= SMALL_ENOUGH), MOST_RESAMPLES)


def checkpoints(cap: int) -> Iterator[int]:
    """9,999, 19,999, 49,999, 99,999 and so on, up to and including the cap."""
    series = ((1 + FIRST_RESAMPLES) * x * 10**e - 1 for e in itertools.count() for x in (1, 2, 5))
    yield from itertools.takewhile(lambda total: total < cap, series)
    yield cap


def adaptive(
    counters: Sequence[Counter], n_words: int, cap: int, is_significant: Callable[[Array], Array]
) -> Estimate:
    """A word's p-value is the largest among the statistics of `counters`."""
    hits = np.zeros((len(counters), n_words), np.int64)
    p = np.ones(hits.shape)
    going = np.ones(hits.shape, bool)
    resamples = np.zeros(n_words, np.int64)
    for done, total in itertools.pairwise([0, *checkpoints(cap)]):
        for count, own_hits, own_p, own_going in zip(counters, hits, p, going, strict=True):
            words = np.flatnonzero(own_going)
            if len(words):
                own_hits[words] += count(words, range(done, total))
                estimate = np.maximum(1 + own_hits[words], ENOUGH_EXCEEDANCES) / (1 + total)
                own_p[words] = np.minimum(own_p[words], estimate)
                resamples[words] = total
        word_p = p.max(axis=0)
        significant = is_significant(word_p)
        going &= hits < ENOUGH_EXCEEDANCES
        going &= p > np.where(going, 0, p).max(axis=0)  # else another statistic has decided
        going &= ~(significant & (word_p <= SMALL_ENOUGH))
        if not going.any():
            break
    return Estimate(word_p, resamples, int((going.any(axis=0) & ~significant).sum()))
