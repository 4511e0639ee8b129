"""What is kept of the p-values: far less than all of them, unless they are asked for."""

from typing import NamedTuple

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels.pvalues import BINS, count_small
from gpuburst.stats import uniformity

LEVELS = {"05": 0.05, "01": 0.01, "001": 0.001}


class Tally(NamedTuple):
    """Of one test, for some words in all splits."""

    distances: Array  # two-sided and anti-conservative, by words
    by_word: Array  # false positives: levels by words
    by_split: Array  # and levels by splits
    histogram: Array
    p: Array  # words by splits, with no splits unless they are to be kept

    @classmethod
    def of(cls, p: Array, keeps_p: bool) -> "Tally":
        counts = count_small(p, np.array(list(LEVELS.values())))
        return cls(uniformity.distances(p), *counts, p if keeps_p else np.empty((len(p), 0)))


class Totals:
    """The fields of `Tally` for the whole study, with nulls and tests as their first two axes.

    `by_split` and `histograms` have a third: the first so many words, for each of `stops`.
    """

    def __init__(self, shape: tuple[int, int], stops: list[int], splits: int, keeps_p: bool):
        self.stops = np.array(stops)
        self.distances = np.empty((*shape, 2, max(stops)))
        self.by_word = np.empty((*shape, len(LEVELS), max(stops)), np.int32)
        self.by_split = np.zeros((*shape, len(stops), len(LEVELS), splits), np.int32)
        self.histograms = np.zeros((*shape, len(stops), BINS), np.int64)
        self.p = np.empty((*shape, max(stops), splits * keeps_p))

    def add(self, null: int, test: int, block: range, tally: Tally) -> None:
        """No block may pass one of `stops`."""
        words = slice(block.start, block.stop)
        self.distances[null, test, :, words] = tally.distances
        self.by_word[null, test, :, words] = tally.by_word
        self.p[null, test, words] = tally.p
        for row in np.flatnonzero(self.stops >= block.stop):
            self.by_split[null, test, row] += tally.by_split
            self.histograms[null, test, row] += tally.histogram
