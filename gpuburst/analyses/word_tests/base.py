"""What a test is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from gpuburst.core.arrays import Array
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.rows import GroupSums, group_sums
from gpuburst.stats import sequential
from gpuburst.stats.corrections import benjamini_hochberg


@dataclass(frozen=True)
class Sample:
    """The texts of two groups, none of them empty, and the words to test."""

    counts: csr_array
    words: Array  # rows of `counts`
    lengths: Array
    in_a: Array

    @cached_property
    def sizes(self) -> tuple[int, int]:
        return int(self.in_a.sum()), int((~self.in_a).sum())

    @cached_property
    def tokens(self) -> Array:
        return np.array([self.lengths[self.in_a].sum(), self.lengths[~self.in_a].sum()])

    @cached_property
    def sums(self) -> GroupSums:
        return group_sums(self.counts, self.words, self.lengths, self.in_a)

    @cached_property
    def means(self) -> Array:
        return self.sums.frequencies / np.array(self.sizes)[:, None]


@dataclass(frozen=True)
class Plan:
    engine: Engine
    seed: int
    alpha: float
    resamples: int | None
    max_resamples: int | None

    def adjust(self, p: Array) -> Array:
        return benjamini_hochberg(p)

    def alone(self, n_words: int) -> float:
        """The p-value that makes a word significant when no other word is."""
        return self.alpha / n_words

    def estimate(self, counters: Sequence[sequential.Counter], n_words: int) -> "Outcome":
        if self.resamples:
            return Outcome(*sequential.fixed(counters, n_words, self.resamples)[:2])
        cap = self.max_resamples or sequential.resamples_to_reach(self.alone(n_words))
        p, resamples, undecided = sequential.adaptive(
            counters, n_words, cap, lambda p: self.adjust(p) <= self.alpha
        )
        note = f"Left undecided by the cap of {cap:,} resamples: {undecided:,}."
        return Outcome(p, resamples, [note] if resamples.max() == cap else [])


@dataclass(frozen=True)
class Outcome:
    p: Array
    resamples: Array
    notes: list[str] = field(default_factory=list)
