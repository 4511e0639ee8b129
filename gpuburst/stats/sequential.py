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
FINE_FROM = 10**6  # past this, to overshoot costs more than a further checkpoint
# With a guard and this many words, resampling does little for those that are clear either way.
MANY_WORDS = 1000
EARLY_RESAMPLES, EARLY_EXCEEDANCES = 999, 100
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
        is_brisk = self.guard is not None and self.n_words >= MANY_WORDS and cap >= FIRST_RESAMPLES
        early = [EARLY_RESAMPLES] if is_brisk else []
        for done, total in itertools.pairwise([0, *early, *checkpoints(cap, is_brisk)]):
            enough = EARLY_EXCEEDANCES if total in early else ENOUGH_EXCEEDANCES
            hits = hits + self.count(words, range(done, total))
            fewest, resamples[words], own = hits.min(axis=0), total, least[words]
            estimate = self.tails * np.maximum(1 + fewest, enough) / (1 + total)
            p[words] = estimate = np.maximum(np.minimum(p[words], estimate), own)
            going = np.flatnonzero((fewest < enough) & (estimate > own))
            words, hits = words[going], hits.take(going, axis=1)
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


def checkpoints(cap: int, is_fine: bool = False) -> Iterator[int]:
    """9,999, 19,999, 49,999, 99,999 and so on, up to and including the cap."""
    decades = ((1 + FIRST_RESAMPLES) * 10**power for power in itertools.count())
    series = (
        decade * step - 1
        for decade in decades
        for step in ((1, 2, 3, 5, 7) if is_fine and decade >= FINE_FROM else (1, 2, 5))
    )
    yield from itertools.takewhile(lambda total: total < cap, series)
    yield cap
