"""What a test is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from gpuburst.analyses.texts.collection import Texts
from gpuburst.analyses.word_blocks import Work, by_blocks, word_keys
from gpuburst.core.arrays import Array
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.design import Design
from gpuburst.kernels.moments import Moments, moments
from gpuburst.kernels.rows import Counts
from gpuburst.kernels.variation import Variation, variation
from gpuburst.stats import corrections, sequential, text_tests, token_tests
from gpuburst.stats.guard import guard_z


@dataclass(frozen=True)
class Sample(Counts):
    """The words to test, counted in the units of two groups, none of them empty."""

    engine: Engine
    texts: Texts  # before any were summed into units

    @classmethod
    def ungrouped(cls, engine: Engine, texts: Texts, words: Array) -> "Sample":
        """Every text is in A."""
        design = Design.of_texts(np.ones(len(texts.lengths), bool))
        return cls(texts.counts, words, texts.lengths, design, engine, texts)

    def __getstate__(self) -> dict[str, Any]:
        """Tasks work on the counts, so a cluster is sent neither tokens nor vocabulary."""
        return vars(self) | {"texts": None}

    def of(self, chosen: Array | slice) -> "Sample":
        return replace(self, words=self.words[chosen])

    @property
    def sizes(self) -> tuple[int, int]:
        return self.design.sizes

    @cached_property
    def tokens(self) -> Array:
        return np.array([self.lengths @ self.design.in_a, self.lengths @ ~self.design.in_a])

    @cached_property
    def spread(self) -> Array:
        """How many texts hold each word."""
        return self.counts.indptr[self.words + 1] - self.counts.indptr[self.words]

    @cached_property
    def moments(self) -> Moments:
        def task(device: Device, block: slice) -> Array:
            return moments(device, self.of(block))

        return Moments.of(by_blocks(self.engine, Work("Counting", self.spread, 4e-9), task))

    @cached_property
    def variation(self) -> Variation:
        work = Work("Variation", self.spread, 3e-9)
        return Variation.of(by_blocks(self.engine, work, lambda _, own: variation(self.of(own))))

    @cached_property
    def weights(self) -> Array:
        """Each word's effective number of units, over their mean. No permutation changes it."""
        return self.variation.effective_units / self.variation.effective_units.mean()

    @cached_property
    def z(self) -> Array:
        """The guard's. Where a group has one unit, only the tokens can say how clear a word is."""
        if min(self.sizes) > 1:
            return guard_z(self.variation, self.design, self.lengths)
        ratio = token_tests.log_likelihood_ratio(self.moments.counts, self.tokens)[0]
        return np.sign(self.difference("token")) * np.sqrt(ratio)

    @cached_property
    def lengths_p(self) -> float:
        """Whether the groups' units differ in length: in its logarithm, or in its inverse."""
        if np.ptp(self.lengths) == 0:
            return 1.0
        design, values = self.design, np.column_stack([np.log(self.lengths), 1 / self.lengths])
        rest = values - design.stratum_means(values)
        # No matrix product, as the library's threads would spin on and take a core from the tasks.
        variances = np.einsum("s,sv->v", design.score_spreads, design.stratum_sums(rest**2))
        z = np.einsum("u,uv->v", design.centred, rest) / np.sqrt(variances + 1e-40)
        return float(text_tests.normal_p(z).min())

    @property
    def dp_norm(self) -> Array:
        """Each word's dispersion, over the largest that these texts allow. NaN for one text."""
        largest = 1 - self.lengths.min() / self.lengths.sum()
        return self.moments.dp / (largest or np.nan)

    def keys(self, seed: int) -> Array:
        """A random stream for each word."""
        return word_keys(self.texts.vocabulary.take(self.words), seed)

    def difference(self, unit: str) -> Array:
        """A's frequency less B's: the mean of the texts' within the strata, or the pooled one."""
        if unit == "text":
            return text_tests.difference(self.variation.means)
        return text_tests.difference(self.moments.counts / self.tokens[:, None])


@dataclass(frozen=True)
class Outcome:
    p: Array
    resamples: Array | int = 0
    notes: list[str] = field(default_factory=list)
    statistic: Array | None = None  # if it is not `Sample.difference`
    direction: Array | None = None  # the same
    z: Array | None = None  # its size, if that is not the size of `Sample.z`
    undefined: int = 0  # words for which a function of the user's gave NaN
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
        """The p-value that makes a word of average weight significant when no other word is."""
        like = {"weighted": "bh", "max-t": "none"}.get(self.correction, self.correction)
        return self.alpha / corrections.penalty(n_words, like)

    def adjust(self, sample: Sample, p: Array, own: Array | slice = slice(None)) -> Array:
        if self.correction == "weighted":
            return corrections.adjust_weighted(p[own], sample.weights[own], self.alpha, len(p))
        return corrections.adjust(p[own], self.correction, len(p))

    def is_significant(self, sample: Sample, p: Array) -> Array:
        """The words above alpha sway no verdict, so they are not sorted."""
        is_small = p <= self.alpha
        own = np.flatnonzero(is_small)
        is_small[own] = self.adjust(sample, p, own) <= self.alpha
        return is_small

    def estimate(
        self, sample: Sample, count: sequential.Counter, tails: int = 1, guard: Array | None = None
    ) -> Outcome:
        resampling = sequential.Resampling(count, len(sample.words), tails, guard)
        if self.resamples or self.correction == "max-t":
            return Outcome(*resampling.fixed(self.fixed_resamples)[:2])
        cap = self.max_resamples or resampling.resamples_to_reach(self.alone(len(sample.words)))
        p, resamples, undecided = resampling.adaptive(
            cap, partial(self.is_significant, sample), self.alpha
        )
        note = f"Left undecided by the cap of {cap:,} resamples: {undecided:,}."
        return Outcome(p, resamples, [note] if undecided else [])

    def two_tailed(self, count_halves: sequential.Counter, n_words: int) -> Outcome:
        """The talk's p-value, from 2 for each resample in which A is below B and 1 for each tie."""
        resamples = self.fixed_resamples
        halves = count_halves(np.arange(n_words), range(resamples))[0]
        return Outcome(
            (1 + np.minimum(halves, 2 * resamples - halves)) / (1 + resamples), resamples
        )


class WordTest(NamedTuple):
    run: Callable[[Sample, Plan], Outcome]
    unit: Literal["text", "gap", "token"]  # what it takes to be independent
    keeps_strata: bool = False
    tails: int = 1  # 2 if p is twice the smaller tail of its resamples

    def adjusted(self, sample: Sample, plan: Plan) -> Outcome:
        outcome = self.run(sample, plan)
        if outcome.adjusted is not None:
            return outcome
        return replace(outcome, adjusted=plan.adjust(sample, outcome.p))
