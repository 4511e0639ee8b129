"""The design of a study, from which its resamples and its null's centre follow."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.kernels.weights import SAME_STRATUM, Bootstrap, Permutation

COUNTLESS = 1e100  # arrangements: so many that no p-value comes near their floor


@dataclass(frozen=True)
class Design:
    """Independent units, whose scores are exchangeable within each stratum if nothing differs.

    A word's statistic is Σ x·f, over the units' centred scores x and frequencies f. The units with
    x > 0 are one side, and those with x < 0 the other.
    """

    scores: Array  # for two groups, true in A
    strata: Array  # numbered from 0, in ascending order
    units: Array  # of each text

    @classmethod
    def of_texts(cls, scores: Array) -> "Design":
        """Each text is a unit, and all are exchangeable."""
        return cls(scores, np.zeros(len(scores), np.int64), np.arange(len(scores)))

    @cached_property
    def in_a(self) -> Array:
        return self.scores > 0

    @cached_property
    def sizes(self) -> tuple[int, int]:
        size_a = int(np.count_nonzero(self.in_a))
        return size_a, len(self.scores) - size_a

    @property
    def n_strata(self) -> int:
        return int(self.strata[-1]) + 1

    @cached_property
    def stratum_sizes(self) -> Array:
        return np.bincount(self.strata)

    def stratum_sums(self, values: Array) -> Array:
        """Over the first axis, which runs over the units."""
        return np.add.reduceat(values, offsets_of(self.stratum_sizes)[:-1])

    def stratum_means(self, values: Array) -> Array:
        """For each unit, the mean of its stratum."""
        sums = self.stratum_sums(values)
        return (sums.T / self.stratum_sizes.astype(sums.dtype)).T[self.strata]

    @cached_property
    def expected(self) -> Array:
        """Each unit's mean score over all permutations."""
        return self.stratum_means(self.scores.astype(float))

    @cached_property
    def centred(self) -> Array:
        return self.scores - self.expected

    @cached_property
    def side_weights(self) -> Array:
        """A row for each side, which sums to 1."""
        parts = np.maximum([self.centred, -self.centred], 0)
        return parts / parts.sum(axis=1, keepdims=True)

    @cached_property
    def side_sizes(self) -> Array:
        """How many units of equal weight each side is worth."""
        return 1 / (self.side_weights**2).sum(axis=1)

    @cached_property
    def inflation(self) -> Array:
        """What restores a unit's variance once its stratum's mean is taken out."""
        sizes, total = self.stratum_sizes[self.strata], len(self.strata)
        return sizes / (sizes - 1) * (total - 1) / total

    @cached_property
    def score_spreads(self) -> Array:
        """Times a stratum's Σ r², this is its part of the permutations' variance of Σ x·f."""
        return self.stratum_sums(self.centred**2) / (self.stratum_sizes - 1)

    def residuals(self, values: Array) -> Array:
        """x·(f − fit) for units by words, where the fit has the strata's means and a slope in x."""
        x = self.centred.astype(values.dtype)
        rest = values - self.stratum_means(values)
        rest -= np.outer(x, np.einsum("u,uw->w", x, rest) / (x * x).sum())
        return np.multiply(rest, x[:, None], out=rest)

    @cached_property
    def _places(self) -> Array:
        """How many units of each stratum are in A."""
        return self.stratum_sums(self.in_a.astype(np.int64))

    @property
    def arrangements(self) -> float:
        """In how many ways the groups can be permuted."""
        ways = 1.0
        for size, places in zip(self.stratum_sizes, self._places, strict=True):
            ways *= min(math.comb(size, min(places, size - places, 400)), COUNTLESS)
            if ways >= COUNTLESS:
                break
        return ways

    def permutations(self, seed: int, among: Array | slice = slice(None)) -> Permutation:
        """Permutes the groups within the strata, and gives the weights of the units `among`."""
        strata = self.strata[among]
        earlier = np.arange(len(strata)) - offsets_of(np.bincount(strata))[strata]
        places = np.where(earlier == 0, self._places[strata], SAME_STRATUM)
        return Permutation(seed, np.column_stack([self.stratum_sizes[strata] - earlier, places]))

    def bootstrap(self, seed: int) -> Bootstrap:
        """Draws both groups from all units. The sum is the means' difference times the sizes."""
        size_a, size_b = self.sizes
        return Bootstrap(seed, self.in_a, self.sizes, (size_b, -size_a), is_pooled=True)
