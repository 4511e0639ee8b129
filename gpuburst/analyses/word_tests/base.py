"""What a test is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from gpuburst.analyses.texts.collection import Texts
from gpuburst.analyses.word_blocks import Work, by_blocks, word_keys
from gpuburst.core.arrays import Array
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.moments import Moments, moments
from gpuburst.kernels.rows import Counts
from gpuburst.stats import corrections, sequential
from gpuburst.stats.text_tests import difference


@dataclass(frozen=True)
class Sample(Counts):
    """The words to test, counted in two groups of texts or of units, none of them empty."""

    engine: Engine
    texts: Texts  # before any were summed into units
    text_in_a: Array

    @classmethod
    def ungrouped(cls, engine: Engine, texts: Texts, words: Array) -> "Sample":
        """Every text is in A."""
        everyone = np.ones(len(texts.lengths), bool)
        return cls(texts.counts, words, texts.lengths, everyone, engine, texts, everyone)

    def __getstate__(self) -> dict[str, Any]:
        """Tasks work on the counts, so a cluster is sent neither tokens nor vocabulary."""
        return vars(self) | {"texts": None}

    def of(self, chosen: Array | slice) -> "Sample":
        return replace(self, words=self.words[chosen])

    @cached_property
    def sizes(self) -> tuple[int, int]:
        return int(self.in_a.sum()), int((~self.in_a).sum())

    @cached_property
    def tokens(self) -> Array:
        return np.array([self.lengths[self.in_a].sum(), self.lengths[~self.in_a].sum()])

    @cached_property
    def spread(self) -> Array:
        """How many texts hold each word."""
        return self.counts.indptr[self.words + 1] - self.counts.indptr[self.words]

    @cached_property
    def moments(self) -> Moments:
        def task(device: Device, block: slice) -> Array:
            return moments(device, self.of(block))

        return Moments.of(by_blocks(self.engine, Work("Counting", self.spread, 4e-9), task))

    @property
    def dp_norm(self) -> Array:
        """Each word's dispersion, over the largest that these texts allow. NaN for one text."""
        largest = 1 - self.lengths.min() / self.lengths.sum()
        return self.moments.dp / (largest or np.nan)

    def keys(self, seed: int) -> Array:
        """A random stream for each word."""
        return word_keys(self.texts.vocabulary.take(self.words), seed)

    def direction(self, unit: str) -> Array:
        """Positive for the words that are more frequent in A, by the texts' mean or pooled."""
        found = self.moments
        return difference(found.means if unit == "text" else found.counts / self.tokens[:, None])


@dataclass(frozen=True)
class Outcome:
    p: Array
    resamples: Array | int = 0
    notes: list[str] = field(default_factory=list)
    direction: Array | None = None  # if it is not `Sample.direction`
    adjusted: Array | None = None  # if the test corrects itself


@dataclass(frozen=True)
class Plan:
    seed: int
    alpha: float
    correction: str
    resamples: int | None
    max_resamples: int | None

    @property
    def fixed_resamples(self) -> int:
        return self.resamples or min(sequential.FIRST_RESAMPLES, self.max_resamples or 2**62)

    def alone(self, n_words: int) -> float:
        """The p-value that makes a word significant when no other word is."""
        return self.alpha / (
            1 if self.correction == "max-t" else corrections.penalty(n_words, self.correction)
        )

    def estimate(self, counters: Sequence[sequential.Counter], n_words: int) -> Outcome:
        if self.resamples or self.correction == "max-t":
            return Outcome(*sequential.fixed(counters, n_words, self.fixed_resamples)[:2])
        cap = self.max_resamples or sequential.resamples_to_reach(self.alone(n_words))
        p, resamples, undecided = sequential.adaptive(
            counters, n_words, cap, lambda p: corrections.adjust(p, self.correction) <= self.alpha
        )
        note = f"Left undecided by the cap of {cap:,} resamples: {undecided:,}."
        return Outcome(p, resamples, [note] if resamples.max() == cap else [])

    def two_tailed(self, count_halves: sequential.Counter, n_words: int) -> Outcome:
        """The talk's p-value, from 2 for each resample in which A is below B and 1 for each tie."""
        resamples = self.fixed_resamples
        halves = count_halves(np.arange(n_words), range(resamples))
        return Outcome(
            (1 + np.minimum(halves, 2 * resamples - halves)) / (1 + resamples), resamples
        )


class WordTest(NamedTuple):
    run: Callable[[Sample, Plan], Outcome]
    unit: Literal["text", "gap", "token"]  # what it takes to be independent
