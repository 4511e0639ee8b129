"""Monte Carlo p-values, from a fixed number of resamples or from as many as each word needs.

With L exceedances in t resamples, the adaptive p-value is the smallest max(1 + L, h) / (1 + t)
over the checkpoints that a word reaches, and it goes on only while L < h. docs/methods.md shows
that this is valid wherever it stops.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from gpuburst.core.arrays import Array

FIRST_RESAMPLES = 9_999
ENOUGH_EXCEEDANCES = 10
SMALL_ENOUGH = 1e-4
MOST_RESAMPLES = 10**12
STEPS = 1, 2, 5  # of the checkpoints within each power of ten
# With a guard and this many words, resampling does little for those that are clear either way.
MANY_WORDS = 1000
EARLY_RESAMPLES, EARLY_EXCEEDANCES = 999, 100
FINE_STEPS = 1, 2, 3, 5, 7
MARGIN = 10  # by which the clearest words then pass the correction

# Counts the exceedances of some of the words in a range of resamples, with a row for each tail.
Counter: TypeAlias = Callable[[Array, range], Array]


class Estimate(NamedTuple):
    p: Array
    resamples: Array
    undecided: int = 0  # words that the cap stopped before they were significant or clearly not


@dataclass(frozen=True)
class Resampling:
    """With two tails, p is twice the smaller. It is never below the guard's p."""

    count: Counter
    n_words: int
    tails: int = 1
    guard: Array | None = None

    @property
    def _least(self) -> Array:
        return np.zeros(self.n_words) if self.guard is None else self.guard

    def fixed(self, resamples: int) -> Estimate:
        hits = self.count(np.arange(self.n_words), range(resamples)).min(axis=0)
        p = np.clip(self.tails * (1 + hits) / (1 + resamples), self._least, 1)
        return Estimate(p, np.full(self.n_words, resamples))

    def resamples_to_reach(self, p: float) -> int:
        """The first checkpoint at which a word with no exceedance is below `p`, and may stop."""
        least = self.tails * ENOUGH_EXCEEDANCES
        floors = ((total, least / (1 + total)) for total in checkpoints(MOST_RESAMPLES))
        return next((t for t, x in floors if x < p and x <= SMALL_ENOUGH), MOST_RESAMPLES)

    def adaptive(
        self, cap: int, is_significant: Callable[[Array], Array], alpha: float
    ) -> Estimate:
        """The words with few exceedances go on together, so that their p-values stay comparable."""
        hits, resamples = (
            np.zeros((self.tails, self.n_words), np.int64),
            np.zeros(self.n_words, int),
        )
        p, least, words = np.ones(self.n_words), self._least, np.arange(self.n_words)
        is_brisk = self.guard is not None and self.n_words >= MANY_WORDS and cap > EARLY_RESAMPLES
        totals = [
            0,
            *[EARLY_RESAMPLES] * is_brisk,
            *checkpoints(cap, FINE_STEPS if is_brisk else STEPS),
        ]
        for done, total in itertools.pairwise(totals):
            is_early = is_brisk and not done
            enough = EARLY_EXCEEDANCES if is_early else ENOUGH_EXCEEDANCES
            hits[:, words] += self.count(words, range(done, total))
            fewest, resamples[words] = hits[:, words].min(axis=0), total
            estimate = self.tails * np.maximum(1 + fewest, enough) / (1 + total)
            p[words] = np.maximum(np.minimum(p[words], estimate), least[words])
            words = words[(fewest < enough) & (p[words] > least[words])]
            if not len(words):
                return Estimate(p, resamples)
            floor = p[words].max()
            if total < cap and floor > max(SMALL_ENOUGH, is_brisk * alpha / MARGIN):
                continue
            is_found, at_best = is_significant(p), p.copy()
            at_best[words] = least[words]
            if undecided := np.count_nonzero(~is_found[words]):
                undecided = np.count_nonzero((~is_found & is_significant(at_best))[words])
            small_enough = max(SMALL_ENOUGH, is_brisk * alpha * is_found.mean() / MARGIN)
            if not undecided and floor <= small_enough:
                break
        return Estimate(p, resamples, int(undecided))


def checkpoints(cap: int, steps: tuple[int, ...] = STEPS) -> Iterator[int]:
    """9,999, 19,999, 49,999, 99,999 and so on, up to and including the cap."""
    series = ((1 + FIRST_RESAMPLES) * x * 10**e - 1 for e in itertools.count() for x in steps)
    yield from itertools.takewhile(lambda total: total < cap, series)
    yield cap
